"""An interview with a person. The terminal and the web page are two views of it."""

from collections import deque

from causalmeta.expert.answer_file import AnswerFile
from causalmeta.expert.answers import Answer, Answers
from causalmeta.expert.belief import Belief
from causalmeta.expert.place import questions_possible, start
from causalmeta.expert.questions import Chooser, Question
from causalmeta.expert.settings import ExpertSettings

QUICK_UNDOS = 10
ENOUGH = "More questions are unlikely to help much. You can finish now."


class Interview:
    """One expert on one target, carrying on from their answers in `file`.

    Questions depend on this expert's answers alone, so that experts who are pooled later are independent.
    """

    def __init__(self, chooser: Chooser, settings: ExpertSettings, file: AnswerFile, expert: str) -> None:
        self.chooser, self.space, self.file, self.expert = chooser, chooser.space, file, expert
        self.posterior = settings.posterior
        held = file.read().about(self.space.target)
        for answer in held:
            self.space.pair(answer)  # an unknown disease is refused now, not once the expert has spent their time
        self.answers = held.by(expert)
        self.length = max(questions_possible(self.space, settings), len(self.answers))
        self.question: Question | None = None
        """None once the budget is spent."""
        self.settled = False
        """Whether more questions are unlikely to help."""
        self._prior = start(self.space, settings.posterior, chooser.seed)
        self._first_gain = chooser.gain(self._prior.draws(0), Answers())
        self._recent: deque[Belief] = deque(maxlen=QUICK_UNDOS)
        self._prepare()

    def answer(self, closer: str | None) -> None:
        """Record the answer to the open question, on disk first. None is "can't tell"."""
        if self.question is None or closer not in (self.question.first, self.question.second, None):
            raise ValueError(f"'{closer}' does not answer the open question.")
        answer = Answer(self.space.target, self.expert, self.question.first, self.question.second, closer)
        self.file.add(Answers((answer,)))
        self.answers = Answers((*self.answers, answer))
        self._recent.append(self._after(self._recent[-1], answer))
        self._prepare()

    def undo(self) -> None:
        """Take back the last answer, if there is one."""
        if self.answers:
            self.file.remove(self.answers.rows[-1])
            self.answers = Answers(self.answers.rows[:-1])
            self._recent.pop()
            self._prepare()

    def _after(self, belief: Belief, answer: Answer) -> Belief:
        comparison = self.space.comparison(answer)
        return belief.updated(comparison) if comparison else belief

    def _prepare(self) -> None:
        if not self._recent:
            self._recent.append(self._prior)
            for answer in self.answers:
                self._recent.append(self._after(self._recent[-1], answer))
        draws = self._recent[-1].draws(0)
        questions = self.chooser.choose(draws, self.answers) if len(self.answers) < self.length else []
        self.question = questions[0] if questions else None
        self.settled = self.chooser.settled(draws, self.answers, self._first_gain)
