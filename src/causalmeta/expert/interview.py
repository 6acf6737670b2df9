"""An interview with a person. The terminal and the web page are two views of it."""

from dataclasses import dataclass

from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.expert.answer_file import AnswerFile
from causalmeta.expert.answers import Answer, Answers, check_name
from causalmeta.expert.belief import Belief
from causalmeta.expert.place import MAX_ANSWERS, comparisons, questions_possible, start
from causalmeta.expert.questions import Chooser, Question
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.space import Comparison
from causalmeta.expert.titles import Disease

QUICK_UNDOS = 10
MORE_QUESTIONS = 10
ENOUGH = "More questions are unlikely to help much. You can finish now."


@dataclass(frozen=True)
class Subject:
    """The target, as the expert is told of it."""

    disease: Disease
    note: str = ""


class Interview:
    """One expert on one target, carrying on from their answers in `file`.

    Questions depend on this expert's answers alone, so that experts who are pooled later are independent.
    """

    def __init__(self, chooser: Chooser, settings: ExpertSettings, file: AnswerFile, expert: str) -> None:
        self.chooser, self.space, self.file = chooser, chooser.space, file
        self.posterior = settings.posterior
        self.question: Question | None = None
        """None once the budget is spent."""
        self.settled = False
        """Whether more questions are unlikely to help."""
        self._budget = questions_possible(self.space, settings)
        self._prior = start(self.space, settings.posterior, chooser.seed)
        self._first_gain = chooser.gain(self._prior.draws(0), Answers())
        self._recent: dict[tuple[Comparison, ...], Belief] = {}
        self.hand_to(expert)

    @property
    def asked(self) -> int:
        """Named sources use none of the budget."""
        return len(self.answers.pairs)

    @property
    def extensible(self) -> bool:
        return self.asked < self._longest

    @property
    def _longest(self) -> int:
        return min(self.space.pairs, MAX_ANSWERS[self.posterior] - len(self.answers.closest))

    def hand_to(self, expert: str) -> None:
        """Carry on with this expert's own answers, who may have none."""
        check_name(expert)
        held = self.space.spelt(self.file.read().about(self.space.target))
        for answer in held:
            self.space.pair(answer)  # an unknown disease is refused now, not once the expert has spent their time
        self.expert, self.answers = expert, held.by(expert)
        self.others = [other for other in held.experts if fold(other) != fold(expert)]
        """Who else has answers about this target in the file."""
        self.length = max(self._budget, self.asked)
        self._prepare()

    def name(self, source: str) -> Answer:
        """Record `source` as one of the closest."""
        answer = Answer(self.space.target, self.expert, "", "", source)
        if source not in self.answers.closest:
            if len(self.answers.closest) + 1 >= len(self.space.names):
                raise InputError("Not every disease can be among the closest.")
            self._record(answer)
        return answer

    def unname(self, source: str) -> None:
        for answer in self.answers:
            if answer.sources == (source,):
                self._drop(answer)

    def answer(self, closer: str | None) -> Answer:
        """Record the answer to the open question. None is "can't tell"."""
        if self.question is None or closer not in (self.question.first, self.question.second, None):
            raise ValueError(f"'{closer}' does not answer the open question.")
        answer = Answer(self.space.target, self.expert, self.question.first, self.question.second, closer)
        self._record(answer)
        return answer

    def undo(self) -> Answer | None:
        """Take back the last answer, if there is one."""
        if not self.answers:
            return None
        self._drop(last := self.answers.rows[-1])
        return last

    def extend(self) -> None:
        """Add questions, if the budget is spent."""
        if self.question is None:
            self.length = min(self.asked + MORE_QUESTIONS, self._longest)
            self._prepare()

    def in_words(self, answer: Answer) -> str:
        titles = [self.space.disease(name).title for name in answer.sources]
        if not answer.pairwise:
            return f"{titles[0]} is among the closest."
        if answer.closer is None:
            return "can't tell between {} and {}.".format(*titles)
        return "{} is closer than {}.".format(*(titles if answer.closer == answer.first else titles[::-1]))

    def _record(self, answer: Answer) -> None:
        self.file.add(Answers((answer,)))  # on disk first
        self.answers = Answers((*self.answers, answer))
        self._prepare()

    def _drop(self, answer: Answer) -> None:
        def same(found: Answer) -> bool:
            return self.space.spelt(Answers((found,))).rows[0].question == answer.question

        self.file.add(Answers(), replacing=same)
        self.answers = Answers(tuple(kept for kept in self.answers if not same(kept)))
        self._prepare()

    def _belief(self) -> Belief:
        """Goes on from the latest belief that the present answers build on."""
        evidence = tuple(comparisons(self.space, self.answers, [fold(self.expert)], self.posterior))
        done = max((len(known) for known in self._recent if known == evidence[: len(known)]), default=0)
        belief = self._recent.get(evidence[:done], self._prior)
        for count in range(done + 1, len(evidence) + 1):
            self._recent[evidence[:count]] = belief = belief.updated(evidence[count - 1])
            if len(self._recent) > QUICK_UNDOS:
                del self._recent[next(iter(self._recent))]
        return belief

    def _prepare(self) -> None:
        draws = self._belief().draws(0)
        questions = self.chooser.choose(draws, self.answers) if self.asked < self.length else []
        self.question = questions[0] if questions else None
        self.settled = self.chooser.settled(draws, self.answers, self._first_gain)
