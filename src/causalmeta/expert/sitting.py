"""What the web page shows at each step of an interview, and what its controls do."""

import logging
from dataclasses import asdict
from typing import Any, Literal

from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold
from causalmeta.expert.interview import ENOUGH, Interview, Subject
from causalmeta.expert.outcome import LISTED, conclude, percent
from causalmeta.expert.terminal import printable
from causalmeta.expert.titles import Disease

log = logging.getLogger(__name__)

Step = Literal["who", "naming", "asking", "result", "closed"]
ACTIONS: dict[Step, tuple[str, ...]] = {
    "who": ("resume", "identify"),
    "naming": ("name", "unname", "ask", "finish"),
    "asking": ("first", "second", "unsure", "undo", "rename", "more", "finish"),
    "result": ("more", "rename", "close"),
    "closed": (),
}
REPEATABLE = ("name", "unname")
"""These mean the same whenever they arrive."""


class Sitting:
    def __init__(self, interview: Interview, subject: Subject) -> None:
        self.interview, self.subject = interview, subject
        self.turn = 0
        """Counts changes. An action names the turn it was meant for, so a second click or an old tab does nothing."""
        self.step: Step = "who" if interview.answers and not interview.expert else self._opening()
        """Answers without a name may be someone else's, so the page asks before it lets anyone change them."""
        self.last = ""
        """The latest change, in words."""
        self.result: dict[str, Any] | None = None

    def state(self) -> dict[str, Any]:
        interview, question = self.interview, self.interview.question if self.step == "asking" else None
        sources = sorted(interview.space.diseases.values(), key=lambda disease: fold(disease.label))
        options = [question.first, question.second] if question else []
        return {
            "turn": self.turn,
            "step": self.step,
            "target": _shown(self.subject.disease),
            "note": self.subject.note,
            "expert": interview.expert,
            "sources": list(map(_shown, sources)) if self.step == "naming" else [],
            "named": [_shown(interview.space.disease(name)) for name in interview.answers.closest],
            "options": [_shown(interview.space.disease(name)) for name in options],
            "answers": len(interview.answers),
            "asked": interview.asked,
            "length": interview.length,
            "extensible": interview.extensible,
            "last": self.last,
            "advice": ENOUGH if interview.settled and question else "",
            "result": self.result if self.step in ("result", "closed") else None,
        }

    def act(self, action: str, turn: object, text: str = "") -> bool:
        """False if the action came too late. `text` is the source or the person that it names."""
        if action not in ACTIONS[self.step] or (turn != self.turn and action not in REPEATABLE):
            return False
        if action in ("first", "second", "unsure") and not self.interview.question:
            return False
        self.last = self._answer(action, text) or self._move(action, text)
        self.turn += 1
        return True

    def _answer(self, action: str, source: str) -> str:
        """Change the answers, and say how; "" if the action is of another kind."""
        interview = self.interview
        if action in REPEATABLE and source not in interview.space.names:
            raise InputError(f"'{source}' is not one of the sources.")
        if action == "name":
            return f"Saved: {interview.in_words(interview.name(source))}"
        if action == "unname":
            interview.unname(source)
            return f"Removed from the closest: {interview.space.disease(source).title}."
        if action == "undo":
            return f"Undone: {interview.in_words(undone)}" if (undone := interview.undo()) else "Nothing to undo."
        if action in ("first", "second", "unsure") and interview.question:
            return f"Saved: {interview.in_words(interview.answer(asdict(interview.question).get(action)))}"
        return ""

    def _move(self, action: str, expert: str) -> str:
        if action == "identify":
            if not expert.strip():
                raise InputError("Type your name first.")
            self.interview.hand_to(printable(expert).strip())
        elif action == "more":
            self.interview.extend()
        elif action == "finish":
            self.result = self._conclusion()
            log.warning("The expert has finished. The page stays open until they close the interview, or Ctrl+C.")
        steps: dict[str, Step] = {
            "ask": "asking",
            "more": "asking",
            "rename": "naming",
            "finish": "result",
            "close": "closed",
        }
        self.step = steps.get(action) or self._opening()
        return ""

    def _opening(self) -> Step:
        return "asking" if self.interview.asked else "naming"

    def _conclusion(self) -> dict[str, Any]:
        interview = self.interview
        outcome = conclude(interview.chooser, interview.answers, interview.posterior, self.subject.disease)
        if not interview.answers:
            basis = "You have given no answers, so there is no ranking."
        elif not interview.answers.decided:
            basis = "You gave no preference, so there is no ranking."
        else:
            basis = f"From {outcome.basis}. The bars show each disease's {outcome.meaning}."
        if interview.others:
            others = listing(other or "an unnamed expert" for other in interview.others)
            basis += f" The answers of {others} are left out here; the terminal and the predictions pool everyone's."
        ranking = outcome.ranking[:LISTED] if interview.answers.decided else ()
        return {
            "basis": basis,
            "ranking": [_shown(e.disease) | {"chance": e.chance, "percent": percent(e.chance)} for e in ranking],
            "text": "\n".join(outcome.report()) + "\n",
        }


def _shown(disease: Disease) -> dict[str, Any]:
    return {"name": disease.name, "title": disease.title, "detail": disease.detail}
