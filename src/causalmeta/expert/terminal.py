"""The interview in a terminal. It talks on standard error, which leaves standard output to the result."""

import re
import signal
import sys
from contextlib import suppress

from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.expert.answers import UNSURE
from causalmeta.expert.interview import ENOUGH, Interview, Subject
from causalmeta.expert.titles import Disease

KEYS = "1 or 2, ? if you can't tell, a name to search, u to undo, q to stop"
LISTED_AT_ONCE = 20


def ask_in_terminal(interview: Interview, subject: Subject) -> None:
    """Until the budget is spent, the expert stops, or the input ends."""
    target, carry_on = subject.disease, "A larger --budget extends it, and --expert starts another person's."
    if interview.question is None and interview.length:
        _say(f"This interview is complete. {carry_on}")
        return
    _say(f"Interview of {interview.expert or 'an unnamed expert'} about {target.label}.")
    _say(f"Each answer is saved to {interview.file.path}.")
    if interview.answers:
        _say(f"Carrying on after {len(interview.answers)} answers. If they are not yours, stop, and give --expert.")
    if not interview.answers.closest:
        _say(f"First name the diseases closest in their causes to {target.title}; about three tell most.", before="\n")
        if len(interview.space.names) <= LISTED_AT_ONCE:
            _say("; ".join(disease.label for disease in _search(interview, "")))
        _say(f"Type part of a name to search the {len(interview.space.names)}, or * to list them. Or go straight on.")
    signal.siginterrupt(signal.SIGINT, True)  # polars' handler restarts reads, so Ctrl+C would wait for Enter
    with suppress(KeyboardInterrupt):
        while _take_turn(interview, target):
            pass
    _say("The same command carries on." if interview.question else "To go on later, raise --budget.", before="\n")


def _take_turn(interview: Interview, target: Disease) -> bool:
    question = interview.question
    options = {"1": question.first, "2": question.second} if question else {}
    if question:
        number = f"[{interview.asked + 1}/{interview.length}]"
        _say(f"{number} Which is closer in its causes to {target.title}?", before="\n")
        for key, name in options.items():
            _say(f"  {key}  {interview.space.disease(name).label}")
        if interview.settled:
            _say(ENOUGH)
        reply = _reply(KEYS)
    elif interview.length and not sys.stdin.isatty():
        return False
    else:
        more = ", m for more" * interview.extensible
        reply = _reply(f"No question is left. Enter to finish{more}, a name to search, u to undo") or "q"
    if reply in ("q", "quit"):
        return False
    if reply in ("u", "undo"):
        undone = interview.undo()
        _say(f"Undone: {interview.in_words(undone)}" if undone else "There is nothing to undo.")
    elif question and (reply in options or reply in UNSURE):
        _say(f"Saved: {interview.in_words(interview.answer(options.get(reply)))}")
    elif not question and reply == "m":
        interview.extend()
    elif reply == "*" or len(reply) > 1 or reply in map(fold, interview.space.names):
        _name_closest(interview, reply.strip("*"))
    else:
        _say(f"Not understood. Type {KEYS}, then Enter.")
    return True


def _search(interview: Interview, text: str) -> list[Disease]:
    return sorted((d for d in interview.space.diseases.values() if d.matches(text)), key=lambda d: fold(d.label))


def _name_closest(interview: Interview, text: str) -> None:
    found = {str(number): disease for number, disease in enumerate(_search(interview, text), start=1)}
    if not found:
        _say(f"No source matches '{text}'. * lists them all.")
        return
    for number, disease in found.items():
        _say(f"  {number:>3}  {disease.label}{' [named]' * (disease.name in interview.answers.closest)}")
    picks = re.findall(r"[^,\s]+", _reply("Which of these are among the closest? Their numbers, or Enter for none"))
    if not set(picks) <= found.keys():
        _say("None was named: give numbers from the list.")
        return
    try:
        for pick in picks:
            _say(f"Saved: {interview.in_words(interview.name(found[pick].name))}")
    except InputError as error:
        _say(str(error))


def printable(text: str) -> str:
    """Control characters in a name would act on the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _reply(prompt: str) -> str:
    _say(prompt, end=": ")
    try:
        return fold(input())  # a notebook replaces input(), and has no standard input
    except EOFError:
        return "q"


def _say(text: str, before: str = "", end: str = "\n") -> None:
    print(before + printable(text), end=end, file=sys.stderr, flush=True)
