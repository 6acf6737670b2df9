"""answers.csv. Answers name diseases, so one interview serves every embedding method."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.core.errors import InputError, Problems, listing
from causalmeta.core.names import fold
from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.cells import BLANKS
from causalmeta.io.columns import Table
from causalmeta.io.tables import TableLike, read_table, reading
from causalmeta.io.workbooks import sheet_names

log = logging.getLogger(__name__)

COLUMNS = ("target", "expert", "first", "second", "closer")
CANNOT_TELL = "can't tell"
UNSURE = {CANNOT_TELL, "can’t tell", "cant tell", "cannot tell", "don't know", "don’t know", "unsure", "?"}
SIDES = {"first": 0, "1": 0, "second": 1, "2": 1}
CLOSEST_SHEET, QUESTIONS_SHEET = "closest", "questions"
YES, NO = ("yes", "y", "x", "1", "true", "✓"), ("no", "n", "0", "false")
SIMULATED_EXPERT = "simulated expert"
"""How the name of every simulated expert starts."""
MODEL_LABELLED = "model-labelled"
"""How the name of a language model that answers as an expert starts."""
MAX_ROWS = 100_000


@dataclass(frozen=True)
class Answer:
    target: str
    expert: str
    """Empty if unnamed."""
    first: str
    """Empty, like `second`, where the expert named `closer` as one of the closest of all sources."""
    second: str
    closer: str | None
    """`first` or `second`; None if the expert could not tell."""
    origin: str = field(default="an answer", compare=False)
    """File and row, for messages."""
    labels_used: int = 0
    """How many of the target's own labels a simulated expert's judgement rests on."""

    @property
    def pairwise(self) -> bool:
        return bool(self.first)

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.first, self.second) if self.pairwise else (self.closer or "",)

    @property
    def question(self) -> tuple[str, str, frozenset[str]]:
        """The same for any two answers of one expert to one question, whichever way round it was put."""
        return fold(self.target), fold(self.expert), frozenset(map(fold, self.sources))

    def named(self, name: str) -> Answer:
        """With `name` for its expert, unless they have one. A simulated expert stays marked as such."""
        if name and fold(self.expert) in ("", SIMULATED_EXPERT):
            return replace(self, expert=f"{self.expert} {name}".strip())
        return self


@dataclass(frozen=True)
class Answers:
    """In the order given, by any number of experts, about any number of targets."""

    rows: tuple[Answer, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Answer]:
        return iter(self.rows)

    def __repr__(self) -> str:
        return f"Answers({len(self)} about {listing(self.targets) or 'nothing'})"

    @property
    def targets(self) -> list[str]:
        return _distinct(answer.target for answer in self)

    @property
    def experts(self) -> list[str]:
        return _distinct(answer.expert for answer in self)

    @property
    def simulated(self) -> bool:
        return any(map(is_simulated, self.experts))

    @property
    def model_labelled(self) -> bool:
        return any(expert.lower().startswith(MODEL_LABELLED) for expert in self.experts)

    @property
    def decided(self) -> bool:
        """Whether any answer is other than "can't tell"."""
        return any(answer.closer for answer in self)

    @property
    def closest(self) -> list[str]:
        """The sources that were named."""
        return _distinct(answer.sources[0] for answer in self if not answer.pairwise)

    @property
    def pairs(self) -> Answers:
        return Answers(tuple(answer for answer in self if answer.pairwise))

    @property
    def labels_used(self) -> int:
        return max((answer.labels_used for answer in self), default=0)

    def opening(self, count: int) -> Answers:
        return Answers(self.rows[:count])

    def about(self, target: str) -> Answers:
        return Answers(tuple(answer for answer in self if fold(answer.target) == fold(target)))

    def by(self, expert: str) -> Answers:
        return Answers(tuple(answer for answer in self if fold(answer.expert) == fold(expert)))

    def frame(self) -> pl.DataFrame:
        rows = [(a.target, a.expert or None, a.first or None, a.second or None, a.closer or CANNOT_TELL) for a in self]
        frame = pl.DataFrame(rows, schema=dict.fromkeys(COLUMNS, pl.String), orient="row")
        return frame.with_columns(labels_used=pl.Series([a.labels_used for a in self])) if self.labels_used else frame

    def checksum(self) -> str:
        return hashlib.sha256(self.frame().write_csv().encode()).hexdigest()


def is_simulated(expert: str) -> bool:
    return fold(expert).startswith(SIMULATED_EXPERT)


def check_name(expert: str) -> None:
    if is_simulated(expert):
        raise InputError(f"The name '{SIMULATED_EXPERT}' marks simulated answers. Choose another.")


def naming(target: str, like: str | Sequence[str], expert: str = "") -> Answers:
    """The answers of someone who names `like` as the sources closest to `target`."""
    names = [name for name in (str(name).strip() for name in ([like] if isinstance(like, str) else like)) if name]
    if not names:
        raise InputError(f"`like` names no source. List those closest to {target}, as in A,B,C.")
    return Answers(tuple(Answer(target, expert, "", "", name, "like") for name in _distinct(names)))


def read_answers(source: TableLike | Sequence[TableLike], expert: str = "") -> Answers:
    """Read a file, frame, filled questionnaire or result of `elicit`, or pool a list of them.

    Unnamed answers are those of `expert`. Without one, each source in a pool is a different person's, who is named
    after it.
    """
    sources = list(source) if isinstance(source, list | tuple) else [source]
    rows: list[Answer] = []
    names: dict[Path, str] = {}
    for number, one in enumerate(sources, start=1):
        answers = getattr(one, "answers", one)
        found = answers if isinstance(answers, Answers) else _read_one(one)
        name = names.setdefault(as_path(one).resolve(), str(one)) if isinstance(one, PathLike) else f"table {number}"
        unnamed = expert or (name if len(sources) > 1 else "")
        rows += [answer.named(unnamed) for answer in found if answer]
    return once_each(rows)


def _read_one(source: TableLike) -> list[Answer | None]:
    is_workbook = isinstance(source, PathLike) and as_path(source).suffix.lower() == ".xlsx"
    with reading(source):
        sheets = sheet_names(as_path(source)) if is_workbook else []
    if not {CLOSEST_SHEET, QUESTIONS_SHEET} <= set(sheets):
        return parse_answers(read_table(source, COLUMNS))
    marked = _parse_marks(read_table(source, ["target", "source", "closest"], sheet=CLOSEST_SHEET))
    return [*marked, *parse_answers(read_table(source, COLUMNS, sheet=QUESTIONS_SHEET))]


def _parse_marks(table: Table) -> list[Answer]:
    """A questionnaire's list of sources, in which the closest are marked."""
    marks = table.values("closest").fill_null("no")
    table.refuse(~marks.is_in([*YES, *NO]), "closest", "write yes, or leave it blank.", marks)
    target, source = table.text("target"), table.text("source")
    for column in (target, source):
        table.refuse(column.is_null() & marks.is_in(YES), column.name, "blank. Name the disease.")
    rows = zip(table.rows, target, table.optional_text("expert"), source, marks, strict=True)
    return [Answer(to, who, "", "", name, f"{table.name}, row {row}") for row, to, who, name, on in rows if on in YES]


def parse_answers(table: Table) -> list[Answer | None]:
    """One entry per row; None where `closer` is blank, which is a question still open."""
    if len(table) > MAX_ROWS:
        raise InputError(f"{table.name} has {len(table):,} rows, and the limit for answers is {MAX_ROWS:,}.")
    target, first, second, closer = (table.text(column) for column in COLUMNS if column != "expert")
    pairwise = first.is_not_null() | second.is_not_null()
    for column, needed in ((target, True), (first, pairwise), (second, pairwise)):
        table.refuse(column.is_null() & closer.is_not_null() & needed, column.name, "blank. Name the disease.")
    used = np.nan_to_num(table.numbers("labels_used")) if table.find("labels_used") else np.zeros(len(table))
    table.refuse((used < 0) | (used % 1 > 0), "labels_used", "not a count. Write it as 1200.")
    answers, problems = [], Problems()
    rows = zip(table.rows, target, table.optional_text("expert"), first, second, closer, used, strict=True)
    for row, about, who, one, other, reply, labels in rows:
        with problems.gather():
            answer = Answer(about, who, one or "", other or "", reply, f"{table.name}, row {row}", int(labels))
            answers.append(_interpret(answer) if reply else None)
    if problems.found:
        raise InputError(*problems.found[:10])
    return answers


def _interpret(answer: Answer) -> Answer | None:
    """Turn `closer` from what was typed into one of the two names."""
    options, reply = (answer.first, answer.second), fold(answer.closer or "")
    if not answer.pairwise:
        return None if reply in UNSURE else answer
    folded = [fold(option) for option in options]
    if len({fold(answer.target), *folded}) < 3:
        raise InputError(f"{answer.origin}: target, first and second must be three different diseases.")
    if reply in folded:
        return replace(answer, closer=options[folded.index(reply)])
    for option in options:
        if reply.endswith(f" ({fold(option)})"):  # a title with its code, as questionnaires offer it
            return replace(answer, closer=option)
    # Beside a disease that is itself called 1 or 2, a bare number could mean either a name or a side.
    if reply in SIDES and not (reply.isdigit() and SIDES.keys() & folded):
        return replace(answer, closer=options[SIDES[reply]])
    if reply in UNSURE:
        return replace(answer, closer=None)
    if reply in BLANKS:
        return None
    raise InputError(
        f"{answer.origin}: closer is '{answer.closer}'. Write '{options[0]}', '{options[1]}' or \"{CANNOT_TELL}\"."
    )


def once_each(answers: Iterable[Answer]) -> Answers:
    """One answer per expert and question: repeats are no new evidence, and opposite answers cancel."""
    groups: dict[object, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(answer.question, []).append(answer)
    kept, repeats, conflicts = [], [], []
    for group in groups.values():
        decided = {fold(answer.closer): answer for answer in group if answer.closer}
        if len(decided) > 1:
            conflicts.append(" against ".join(answer.origin for answer in decided.values()))
            kept.append(replace(group[0], closer=None))
        else:
            repeats += [answer.origin for answer in group[1:]]
            kept.append(next((answer for answer in group if answer.closer), group[0]))
    if repeats:
        log.warning("Repeated answers count once: %s.", listing(repeats, 3))
    if conflicts:
        log.warning(
            'Contradictory answers of one expert count as "%s": %s. If they came from two people, name them in the '
            "column 'expert'.",
            CANNOT_TELL,
            listing(conflicts, 3),
        )
    return Answers(tuple(kept))


def _distinct(names: Iterable[str]) -> list[str]:
    return list({fold(name): name for name in names}.values())
