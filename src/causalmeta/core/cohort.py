"""People, their predictors and histories, and their labels for every task."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from scipy import sparse

from causalmeta.core.eligibility import Restriction
from causalmeta.core.errors import InputError
from causalmeta.core.names import fold, position, repeated
from causalmeta.core.outcomes import FollowUp, Outcomes

Role = Literal["source", "target"]


@dataclass(frozen=True)
class Task:
    """A disease to predict."""

    name: str
    role: Role
    description: str = ""
    group: str = ""
    """A clinical family, such as respiratory; figures colour by it."""
    codes: tuple[str, ...] = ()
    """The event codes that record this disease in a history, where they are not just its name."""
    only: Restriction | None = None


@dataclass(frozen=True)
class History:
    """Events before the index date, as parallel arrays with one entry per (person, year, code)."""

    person: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    """Row numbers of the cohort."""
    year: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int16))
    code: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    """Positions in `codes`."""
    count: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    codes: tuple[str, ...] = ()
    last_year: int = 0
    """The last year before the index date. It stays the same in any subset of the people."""
    last_year_inferred: bool = field(default=False, compare=False)
    """Whether `last_year` is merely the latest that any event has."""

    def __len__(self) -> int:
        return len(self.person)

    def take(self, rows: np.ndarray, people: int) -> Self:
        renumbered = np.full(people, -1, np.int32)
        renumbered[rows] = np.arange(len(rows))
        person = renumbered[self.person]
        kept = person >= 0
        return replace(self, person=person[kept], year=self.year[kept], code=self.code[kept], count=self.count[kept])

    def totals(self, people: int) -> sparse.csr_array:
        """Events per person and code, over all years."""
        return sparse.csr_array((self.count, (self.person, self.code)), shape=(people, len(self.codes)))


@dataclass(frozen=True)
class Cohort:
    ids: np.ndarray
    """Identifiers, as text. They never enter a log, a message or a model."""
    predictors: Mapping[str, np.ndarray]
    """Floats with NaN for blank, or lower-case category names with "" for blank."""
    tasks: tuple[Task, ...]
    labels: np.ndarray
    """(people, tasks) float32: 0, 1, or NaN where the person does not count for the task. See `outcomes_of`."""
    history: History = field(default_factory=History)
    environment: np.ndarray | None = None
    """A label per person, such as the centre or survey cycle."""
    id_column: str = "PATIENT_ID"
    title: str = ""
    """What the data are, for captions."""
    simulated: bool = False
    follow_up: FollowUp | None = None
    sampling_weights: np.ndarray | None = None
    """How many people each stands for, where the labelled ones were chosen on purpose."""
    vocabulary: str = ""
    """The coding system of tasks and events, "icd10" or "icd9", where the source knows it."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """Of event codes and predictors, where they have one."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Of predictors, where they are known."""

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return (
            f"Cohort({len(self):,} {'simulated ' * self.simulated}people, {len(self.predictors)} predictors, "
            f"{len(self.history.codes)} event codes, {len(self.sources)} sources, {len(self.targets)} targets)"
        )

    @property
    def task_names(self) -> list[str]:
        return [task.name for task in self.tasks]

    @property
    def sources(self) -> list[str]:
        return [task.name for task in self.tasks if task.role == "source"]

    @property
    def targets(self) -> list[str]:
        return [task.name for task in self.tasks if task.role == "target"]

    def task(self, name: str) -> Task:
        return self.tasks[position(name, self.task_names, "task")]

    def labels_of(self, name: str) -> np.ndarray:
        return self.labels[:, position(name, self.task_names, "task")]

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.labels, self.follow_up)

    def outcomes_of(self, name: str) -> Outcomes:
        """The labels with their times, without which the lost would pass for controls."""
        return self.outcomes[:, position(name, self.task_names, "task")]

    def take(self, people: np.ndarray) -> Self:
        """The people picked by a mask, or by distinct row numbers."""
        rows = np.arange(len(self))[people]
        return replace(
            self,
            ids=self.ids[rows],
            predictors={name: values[rows] for name, values in self.predictors.items()},
            labels=self.labels[rows],
            history=self.history.take(rows, len(self)),
            environment=None if self.environment is None else self.environment[rows],
            follow_up=None if self.follow_up is None else self.follow_up[rows],
            sampling_weights=None if self.sampling_weights is None else self.sampling_weights[rows],
        )

    def rows_of(self, people: Self) -> np.ndarray:
        """Where some of its own people stand in it."""
        rows = {person: row for row, person in enumerate(self.ids.tolist())}
        return np.array([rows[person] for person in people.ids.tolist()], int)

    def with_labels(self, name: str, labels: np.ndarray) -> Self:
        changed = self.labels.copy()
        changed[:, position(name, self.task_names, "task")] = labels
        return replace(self, labels=changed)

    def with_roles(self, sources: Sequence[str], targets: Sequence[str]) -> Self:
        """Only the named tasks, in the named roles."""
        roles = roles_of(sources, targets)
        columns = [position(name, self.task_names, "task") for name in roles]
        tasks = tuple(replace(self.task(name), role=role) for name, role in roles.items())
        outcomes = self.outcomes[:, columns]
        return replace(self, tasks=tasks, labels=outcomes.labels, follow_up=outcomes.follow_up)

    def event_counts(self, endpoints: Sequence[str]) -> sparse.csr_array:
        """(people, endpoints) counts of earlier events. An endpoint is a task or an event code."""
        task_codes = {fold(task.name): task.codes for task in self.tasks}
        codes = [fold(code) for code in self.history.codes]
        belongs = np.zeros((len(codes), len(endpoints)), np.int32)
        for column, endpoint in enumerate(endpoints):
            belongs[:, column] = np.isin(codes, [fold(code) for code in task_codes.get(fold(endpoint)) or [endpoint]])
        return self.history.totals(len(self)) @ sparse.csr_array(belongs)

    def checksum(self) -> str:
        """Of the contents, so that it is the same for every file format."""
        digest = hashlib.sha256(repr((self.task_names, list(self.predictors), self.history.codes)).encode())
        history = self.history
        for values in (self.labels, history.person, history.year, history.code, history.count):
            digest.update(values.tobytes())
        if self.follow_up is not None:
            digest.update(self.follow_up.years.tobytes() + self.follow_up.died.tobytes())
        for values in self.predictors.values():
            digest.update("\x1f".join(values).encode() if is_categorical(values) else values.tobytes())
        return digest.hexdigest()


def roles_of(sources: Sequence[str], targets: Sequence[str]) -> dict[str, Role]:
    if twice := repeated([*sources, *targets]):
        raise InputError(f"'{twice[0]}' is named twice. A disease is either a source or a target.")
    return {name: "source" if name in sources else "target" for name in (*sources, *targets)}


def is_categorical(values: np.ndarray) -> bool:
    return values.dtype.kind != "f"
