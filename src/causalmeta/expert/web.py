"""The interview as one web page, served on the loopback address to whoever holds this run's token."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files

from flask import Flask, Response, abort, jsonify, render_template_string, request
from werkzeug.serving import WSGIRequestHandler, make_server

from causalmeta.core.errors import InputError
from causalmeta.expert.interview import Interview, Subject
from causalmeta.expert.sitting import ACTIONS, Sitting

log = logging.getLogger(__name__)

HOST = "127.0.0.1"


def create_app(interview: Interview, subject: Subject, token: str, on_close: Callable[[], None]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=10_000)
    page, one_at_a_time, nonce = Sitting(interview, subject), threading.Lock(), secrets.token_urlsafe()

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
            for name in ("index.html", "style.css", "interview.js", "show.js")
        )
        return render_template_string(html, style=style, script=drawing + script, nonce=nonce)

    @app.get("/state")
    def state() -> Response:
        with one_at_a_time:
            return jsonify(page.state())

    @app.post("/act")
    def act() -> tuple[Response, int]:
        body = request.get_json()
        if not isinstance(body, dict) or not any(body.get("action") in actions for actions in ACTIONS.values()):
            abort(400)
        with one_at_a_time:
            try:
                done = page.act(body["action"], body.get("turn"), str(body.get("text", "")))
            except (InputError, OSError) as error:
                return jsonify(page.state() | {"error": f"That was not saved: {error}"}), 500
            response = jsonify(page.state())
            if page.step == "closed":
                response.call_on_close(on_close)
        return response, 200 if done else 409

    return app


class _Quiet(WSGIRequestHandler):
    def log_request(self, *_: object, **__: object) -> None:
        """A log of requests would repeat the token."""


def ask_on_page(interview: Interview, subject: Subject, port: int = 0, browser: bool = False) -> None:
    """Serve until the expert closes the interview, or the command is interrupted. Port 0 takes any free one."""
    token = secrets.token_urlsafe(24)
    app = create_app(interview, subject, token, lambda: threading.Thread(target=server.shutdown).start())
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
