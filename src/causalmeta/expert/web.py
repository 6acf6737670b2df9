"""The interview as one web page, served on the loopback address to whoever holds this run's token."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any

from flask import Flask, Response, abort, jsonify, render_template_string, request
from werkzeug.serving import WSGIRequestHandler, make_server

from causalmeta.data.errors import InputError
from causalmeta.expert.interview import ENOUGH, Interview
from causalmeta.expert.outcome import conclude, flat_map

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
ACTIONS = ("first", "second", "unsure", "undo", "finish")
UNMOVED = "You gave no preference, so the map and the list show only the centre of the diseases."


class _Page:
    """What the page shows, and what its buttons do."""

    def __init__(self, interview: Interview, description: str) -> None:
        self.interview, self.description = interview, description
        self.turn = 0
        """Counts changes. An action names the turn it was meant for, so a second click or an old tab does nothing."""
        self.map: dict[str, Any] | None = None
        """Made only at the end, after which nothing can change, so that it cannot steer an answer."""

    def state(self) -> dict[str, Any]:
        interview, question = self.interview, self.interview.question
        names = [question.first, question.second] if question and not self.map else []
        advice = ENOUGH if interview.settled and names else ""
        return {
            "turn": self.turn,
            "target": {"name": interview.space.target, "description": self.description},
            "options": [{"name": name, "description": interview.space.description(name)} for name in names],
            "answered": len(interview.answers),
            "length": interview.length,
            "advice": UNMOVED if self.map and not interview.answers.decided else advice,
            "map": self.map,
        }

    def act(self, action: str, turn: object) -> bool:
        """False if the action came too late."""
        interview, question = self.interview, self.interview.question
        if turn != self.turn or self.map:
            return False
        if action == "finish":
            self.map = flat_map(interview.space, conclude(interview.chooser, interview.answers, interview.posterior))
        elif action == "undo":
            interview.undo()
        elif question:
            interview.answer({"first": question.first, "second": question.second}.get(action))
        else:
            return False
        self.turn += 1
        return True


def create_app(interview: Interview, description: str, token: str, on_finish: Callable[[], None]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=1_000)
    page, one_at_a_time, nonce = _Page(interview, description), threading.Lock(), secrets.token_urlsafe()

    @app.before_request
    def admit() -> None:
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            abort(403, "Requests from other sites are refused.")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "Open the whole address that the command printed. It changes on every run.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; "
            "img-src data:; frame-ancestors 'none'"
        )
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        return response

    @app.get("/")
    def index() -> str:
        html, style, script, drawing = (
            files("causalmeta.expert").joinpath("page", name).read_text("utf-8")
            for name in ("index.html", "style.css", "interview.js", "map.js")
        )
        return render_template_string(html, style=style, script=drawing + script, nonce=nonce)

    @app.get("/state")
    def state() -> Response:
        with one_at_a_time:
            return jsonify(page.state())

    @app.post("/act")
    def act() -> tuple[Response, int]:
        body = request.get_json()
        if not isinstance(body, dict) or body.get("action") not in ACTIONS:
            abort(400)
        with one_at_a_time:
            try:
                done = page.act(body["action"], body.get("turn"))
            except (InputError, OSError) as error:
                return jsonify(page.state() | {"error": f"That was not saved: {error}"}), 500
            response = jsonify(page.state())
            if page.map:
                response.call_on_close(on_finish)
        return response, 200 if done else 409

    return app


class _Quiet(WSGIRequestHandler):
    def log_request(self, *_: object, **__: object) -> None:
        """A log of requests would repeat the token."""


def ask_on_page(interview: Interview, description: str = "", port: int = 0, browser: bool = False) -> None:
    """Serve until the expert finishes, or the command is interrupted. Port 0 takes any free one."""
    token = secrets.token_urlsafe(24)
    app = create_app(interview, description, token, lambda: threading.Thread(target=server.shutdown).start())
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Cannot serve on port {port}: {error.strerror}. Choose another.") from None
    with listener, suppress(KeyboardInterrupt):
        server = make_server(HOST, port, app, threaded=True, request_handler=_Quiet, fd=listener.fileno())
        address = f"http://{HOST}:{listener.getsockname()[1]}/?token={token}"
        log.warning("Open %s\nEach answer is saved to %s. Ctrl+C stops.", address, interview.file.path)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever(poll_interval=0.1)
