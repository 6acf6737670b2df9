"""answers.csv. Answers name diseases, so one interview serves every embedding method."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from causalmeta.data.cells import BLANKS
from causalmeta.data.columns import Table
from causalmeta.data.errors import InputError, Problems, listing
from causalmeta.data.files import PathLike
from causalmeta.data.names import fold
from causalmeta.data.tables import TableLike, read_table, write_table

log = logging.getLogger(__name__)

COLUMNS = ("target", "expert", "first", "second", "closer")
CANNOT_TELL = "can't tell"
UNSURE = {CANNOT_TELL, "can’t tell", "cant tell", "cannot tell", "don't know", "don’t know", "unsure", "?"}
SIDES = {"first": 0, "1": 0, "second": 1, "2": 1}
SIMULATED_EXPERT = "simulated expert"
"""How the name of every simulated expert starts."""
MAX_ROWS = 100_000


@dataclass(frozen=True)
class Answer:
    target: str
    expert: str
    """Empty if unnamed."""
    first: str
    second: str
    closer: str | None
    """`first` or `second`; None if the expert could not tell."""
    origin: str = field(default="an answer", compare=False)
    """File and row, for messages."""

    @property
    def question(self) -> tuple[str, str, frozenset[str]]:
        """The same for any two answers of one expert to one question, whichever way round it was put."""
        return fold(self.target), fold(self.expert), frozenset((fold(self.first), fold(self.second)))

    def named(self, name: str) -> "Answer":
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
    def decided(self) -> bool:
        """Whether any answer is other than "can't tell"."""
        return any(answer.closer for answer in self)

    def about(self, target: str) -> "Answers":
        return Answers(tuple(answer for answer in self if fold(answer.target) == fold(target)))

    def by(self, expert: str) -> "Answers":
        return Answers(tuple(answer for answer in self if fold(answer.expert) == fold(expert)))

    def frame(self) -> pl.DataFrame:
        rows = [(a.target, a.expert or None, a.first, a.second, a.closer or CANNOT_TELL) for a in self]
        return pl.DataFrame(rows, schema=dict.fromkeys(COLUMNS, pl.String), orient="row")

    def checksum(self) -> str:
        return hashlib.sha256(self.frame().write_csv().encode()).hexdigest()


def is_simulated(expert: str) -> bool:
    return fold(expert).startswith(SIMULATED_EXPERT)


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
        found = answers if isinstance(answers, Answers) else parse_answers(read_table(one, COLUMNS))
        name = names.setdefault(Path(one).resolve(), str(one)) if isinstance(one, PathLike) else f"table {number}"
        unnamed = expert or (name if len(sources) > 1 else "")
        rows += [answer.named(unnamed) for answer in found if answer]
    return once_each(rows)


def write_answers(answers: Answers, path: PathLike) -> None:
    write_table(answers.frame(), path)


def parse_answers(table: Table) -> list[Answer | None]:
    """One entry per row; None where `closer` is blank, which is a question still open."""
    if len(table) > MAX_ROWS:
        raise InputError(f"{table.name} has {len(table):,} rows, and the limit for answers is {MAX_ROWS:,}.")
    target, first, second, closer = (table.text(column) for column in COLUMNS if column != "expert")
    expert = table.text("expert").fill_null("") if table.find("expert") else [""] * len(table)
    for column in (target, first, second):
        table.refuse(column.is_null() & closer.is_not_null(), column.name, "blank. Name the disease.")
    answers, problems = [], Problems()
    for row, about, who, one, other, reply in zip(table.rows, target, expert, first, second, closer, strict=True):
        with problems.gather():
            answer = Answer(about, who, one, other, reply, f"{table.name}, row {row}")
            answers.append(_interpret(answer) if reply else None)
    if problems.found:
        raise InputError(*problems.found[:10])
    return answers


def _interpret(answer: Answer) -> Answer | None:
    """Turn `closer` from what was typed into one of the two names."""
    options, reply = (answer.first, answer.second), fold(answer.closer or "")
    folded = [fold(option) for option in options]
    if len({fold(answer.target), *folded}) < 3:
        raise InputError(f"{answer.origin}: target, first and second must be three different diseases.")
    if reply in folded:
        return replace(answer, closer=options[folded.index(reply)])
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
