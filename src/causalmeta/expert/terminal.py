"""The interview in a terminal. It talks on standard error, which leaves standard output to the result."""

import signal
import sys
from contextlib import suppress

from causalmeta.data.names import fold
from causalmeta.expert.answers import UNSURE
from causalmeta.expert.interview import ENOUGH, Interview

KEYS = "1 or 2, ? if you can't tell, u to undo, q to stop"


def ask_in_terminal(interview: Interview, description: str = "") -> None:
    """Until the budget is spent, the expert stops, or the input ends."""
    if interview.question is None:
        _say("This interview is complete. A larger --budget extends it, and --expert starts another person's.")
        return
    _say(f"Placing {_named(interview.space.target, description)}. Each answer is saved to {interview.file.path}.")
    if interview.answers:
        _say(f"Carrying on after {len(interview.answers)} answers.")
    signal.siginterrupt(signal.SIGINT, True)  # polars' handler restarts reads, so Ctrl+C would wait for Enter
    with suppress(KeyboardInterrupt):
        while _take_turn(interview):
            pass
    _say("")


def _take_turn(interview: Interview) -> bool:
    space, question = interview.space, interview.question
    if question is None:
        if not sys.stdin.isatty() or _reply("\nThat was the last question. Enter to finish, u to undo: ") != "u":
            return False
        interview.undo()
        return True
    options = {"1": question.first, "2": question.second}
    _say(
        f"\n[{len(interview.answers) + 1}/{interview.length}] Which is closer in its causes to {_named(space.target)}?"
    )
    for key, name in options.items():
        _say(f"  {key}  {_named(name, space.description(name))}")
    if interview.settled:
        _say(ENOUGH)
    reply = _reply(f"{KEYS}: ")
    options = {fold(name): name for name in options.values()} | options
    if reply in ("q", "quit"):
        return False
    if reply in ("u", "undo"):
        _say("Undone." if interview.answers else "There is nothing to undo.")
        interview.undo()
    elif reply in options or reply in UNSURE:
        interview.answer(options.get(reply))
    else:
        _say(f"Not understood. Type {KEYS}, then Enter.")
    return True


def printable(text: str) -> str:
    """Control characters in a name would act on the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _named(name: str, description: str = "") -> str:
    return printable(f"{name} ({description})" if description else name)


def _reply(prompt: str) -> str:
    _say(prompt, end="")
    try:
        return fold(input())  # a notebook replaces input(), and has no standard input
    except EOFError:
        return "q"


def _say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)
