"""Predictors, event codes and sources that give a task's label away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaln, log_ndtr, logsumexp

from causalmeta.core.cohort import Cohort, Task, is_categorical
from causalmeta.core.event_codes import enclosing_codes
from causalmeta.core.names import fold

SAMPLE = 2_000
MANY = 50
"""With this many cases, and controls, separation needs no further evidence."""
# A strong measurement can honestly reach an AUROC of 0.99; a yes-or-no fact or a category cannot.
LEAKY_MEASUREMENT_AUROC = 0.998
LEAKY_CATEGORY_AUROC = 0.97
FEW_VALUES = 10
ONE_SLIP_AMONG = 10
# With few labels, what a strong honest predictor would often show by luck is no leak.
HONEST_ODDS_RATIO = 10
HONEST_DISTANCE = 3.0
"""Between the means of cases and controls, in standard deviations: an AUROC of 0.98."""
SAME_PEOPLE = 0.9
"""Of those who have either of two diseases, the share with both at which they are one."""
REMOVE = "Remove whatever was recorded from the index date on."


@dataclass(frozen=True)
class _Groups:
    """Rows of a task's cases and controls. People lost to follow-up are neither."""

    cases: np.ndarray
    controls: np.ndarray
    tries: int
    """How many columns are looked at, each of which may separate by chance."""


def leakage_problems(cohort: Cohort, tasks: Sequence[str]) -> list[str]:
    totals = cohort.history.totals(len(cohort))
    holders, within = totals.tocsc(), _codes_within(cohort)
    predictors = {name: _ranked(values) for name, values in cohort.predictors.items()}
    columns = {task.name: column for column, task in enumerate(cohort.tasks)}
    problems = []
    for task in map(cohort.task, tasks):
        cases, controls = _cases_and_controls(cohort, columns[task.name])
        if not cases.any():
            continue
        own = sorted({code for name in task.codes or [task.name] for code in within.get(_own_key(name), ())})
        if _marks_cases(holders[:, own].indices, cases, controls):
            code = next(code for code in own if cases[holders[:, [code]].indices].any())
            problems.append(
                f"Leakage: cases of '{task.name}' have its own code '{cohort.history.codes[code]}' in their history. "
                f"{REMOVE} Whoever had the disease before does not count, so leave their label blank."
            )
        else:
            own = []
        if not controls.any():
            continue
        rows = [_spread_sample(np.flatnonzero(people)) for people in (cases, controls)]
        of_cases, of_controls = totals[rows[0]], totals[rows[1]]
        groups = _Groups(rows[0], rows[1], len(predictors) + len(np.unique(of_cases.indices)))
        leaks = [f"predictor '{name}'" for name, ranked in predictors.items() if _separates(*ranked, groups)]
        codes = _leaky_codes(of_cases, of_controls, groups.tries)
        leaks += [f"event code '{cohort.history.codes[code]}'" for code in codes if code not in own]
        problems += [
            f"Leakage: {leak} separates the cases of '{task.name}' from its controls almost perfectly. {REMOVE}"
            for leak in leaks
        ]
        if task.role == "target":
            problems += [
                f"Leakage: source '{source}' is the same disease as target '{task.name}', "
                "so the model would have seen the target's labels. Remove that source."
                for source in twin_sources(cohort, task)
            ]
    return problems


def _cases_and_controls(cohort: Cohort, column: int) -> tuple[np.ndarray, np.ndarray]:
    outcomes = cohort.outcomes[:, column]
    labels = np.ascontiguousarray(outcomes.labels)
    return labels == 1, (labels == 0) & ~outcomes.lost


def _spread_sample(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // SAMPLE + 1]


def _own_key(code: str) -> str:
    return fold(enclosing_codes(code)[0])


def _codes_within(cohort: Cohort) -> dict[str, list[int]]:
    """For each code or category, the history's codes that fall in it."""
    within: dict[str, list[int]] = {}
    for place, code in enumerate(cohort.history.codes):
        for wider in enclosing_codes(code, cohort.vocabulary):
            within.setdefault(fold(wider), []).append(place)
    return within


def _marks_cases(holders: np.ndarray, cases: np.ndarray, controls: np.ndarray) -> bool:
    """In a study of recurrence, controls have had the disease about as often."""
    in_cases, in_controls = (people[np.unique(holders)].sum() / max(people.sum(), 1) for people in (cases, controls))
    return in_cases > 3 * in_controls


def twin_sources(cohort: Cohort, target: Task) -> Iterator[str]:
    cases, controls = _cases_and_controls(cohort, cohort.task_names.index(target.name))
    of_cases = cohort.labels[_spread_sample(np.flatnonzero(cases))]
    shared = (of_cases == 1).sum(axis=0) > SAME_PEOPLE * (~np.isnan(of_cases)).sum(axis=0)
    codes = set(map(_own_key, target.codes or [target.name]))
    for column, task in enumerate(cohort.tasks):
        if task.role != "source":
            continue
        if codes == set(map(_own_key, task.codes or [task.name])) and task.only == target.only:
            yield task.name
        elif shared[column]:
            ill, well = _cases_and_controls(cohort, column)
            table = np.array([[(ours & theirs).sum() for theirs in (ill, well)] for ours in (cases, controls)])
            if _is_copy(table, SAME_PEOPLE, np.log(len(cohort.sources))):
                yield task.name


def _leaky_codes(cases: sparse.csr_array, controls: sparse.csr_array, tries: int) -> Iterator[int]:
    # Counts can only separate the classes if most of one class has the code.
    shares = [np.bincount(counts.indices, minlength=counts.shape[1]) / counts.shape[0] for counts in (cases, controls)]
    groups = _Groups(np.arange(cases.shape[0]), cases.shape[0] + np.arange(controls.shape[0]), tries)
    common = np.flatnonzero(np.maximum(*shares) > 0.5)
    columns = np.vstack([counts[:, common].toarray() for counts in (cases, controls)], dtype=float).T
    for code, column in zip(common, columns, strict=True):
        if _separates(*_ranked(column), groups):
            yield int(code)


def _ranked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.unique(values.astype(str) if is_categorical(values) else values, return_inverse=True)


def _separates(levels: np.ndarray, ranks: np.ndarray, groups: _Groups) -> bool:
    held, level = np.unique(ranks[np.concatenate([groups.cases, groups.controls])], return_inverse=True)
    cases, controls = (np.bincount(part, minlength=len(held)) for part in np.split(level, [len(groups.cases)]))
    levels, log_tries = levels[held], np.log(max(groups.tries, 1))
    many = min(cases.sum(), controls.sum()) >= MANY
    excess = cases / cases.sum() - controls / controls.sum()
    if is_categorical(levels) or len(levels) <= FEW_VALUES:
        if many:
            return _category_auroc(cases, controls) >= LEAKY_CATEGORY_AUROC
        return _marks_class(excess > 0, cases, controls, log_tries + (len(levels) - 2) * np.log(2))
    # One value is a yes-or-no fact of its own, such as a blank age at diagnosis or zero days in hospital.
    telling = np.abs(excess).argmax()
    is_fact = 0.5 + abs(excess[telling]) / 2 >= LEAKY_CATEGORY_AUROC
    marked = (np.arange(len(levels)) == telling) == (excess[telling] > 0)
    if is_fact and (many or _marks_class(marked, cases, controls, log_tries)):
        return True
    known = ~np.isnan(levels)
    return _measurement_separates(levels[known], cases[known], controls[known], groups.tries)


def _marks_class(marked: np.ndarray, cases: np.ndarray, controls: np.ndarray, log_tries: float) -> bool:
    table = np.array([[counts[marked].sum(), counts[~marked].sum()] for counts in (cases, controls)])
    # One case that a copy misses would cost a few cases more than the whole allowance.
    forgiven = table[0, 1] > 0 and table[0].sum() >= ONE_SLIP_AMONG
    auroc = ((np.diag(table) + np.array([forgiven, 0])) / table.sum(axis=1)).mean()
    # All of a few cases may honestly share a risk factor that many controls have too.
    return auroc >= LEAKY_CATEGORY_AUROC and _is_copy(table, 0.6, log_tries)


def _is_copy(table: np.ndarray, overlap: float, log_tries: float) -> bool:
    """Whether two yes-or-no facts agree beyond luck, and beyond what a strong risk factor would show.

    `table` counts [[both, first only], [second only, neither]]. The tests are Fisher's, at two odds ratios.
    """
    (both, first), (second, neither) = table
    rarer = min(both, neither)
    if not rarer or rarer < overlap * (rarer + first + second):
        return False
    shift = np.arange(-rarer, min(first, second) + 1)
    log_ways = -sum(gammaln(cell + 1) for cell in (both + shift, first - shift, second - shift, neither + shift))

    def log_chance(odds_ratio: float) -> float:
        log_weights = log_ways + shift * np.log(odds_ratio)
        return logsumexp(log_weights[shift >= 0]) - logsumexp(log_weights)

    return log_chance(1) + log_tries < np.log(1e-3) and log_chance(HONEST_ODDS_RATIO) < np.log(0.025)


def _measurement_separates(levels: np.ndarray, cases: np.ndarray, controls: np.ndarray, tries: int) -> bool:
    sizes = np.array([cases.sum(), controls.sum()])
    if sizes.min() < 3 or (auroc := 0.5 + abs(_auroc(cases, controls) - 0.5)) < LEAKY_MEASUREMENT_AUROC:
        return False
    if sizes.min() >= MANY or (auroc == 1 and _chance_of_parting(sizes, HONEST_DISTANCE) < 1e-3):
        return True
    groups = [np.repeat(levels, counts) for counts in (cases, controls)]
    spread = np.sqrt(sum(group.var(ddof=1) for group in groups) / 2)
    distance = abs(groups[0].mean() - groups[1].mean()) / max(spread, np.finfo(float).eps * np.ptp(levels))
    error = np.sqrt((1 / sizes).sum() + distance**2 / 8 * (1 / (sizes - 1)).sum())
    return distance - 3 * error > HONEST_DISTANCE and tries * _chance_of_parting(sizes, 0.0) < 1e-3


def _chance_of_parting(sizes: np.ndarray, distance: float) -> float:
    """That every case lies above every control, where both are normal and `distance` standard deviations apart."""
    (cases, controls), cut = sizes, np.linspace(-8, 8, 801)
    return float(np.diff(np.exp(controls * log_ndtr(cut))) @ np.exp(cases * log_ndtr(distance - cut[:-1])))


def _category_auroc(cases: np.ndarray, controls: np.ndarray) -> float:
    """Each person is scored by the others of their category, or many small categories would always separate."""
    people = cases + controls
    _, rank = np.unique(np.concatenate([(cases - 0.5) / people, (cases + 0.5) / people]), return_inverse=True)
    of_cases, of_controls = np.split(rank, 2)
    return _auroc(np.bincount(of_cases, cases, len(rank)), np.bincount(of_controls, controls, len(rank)))


def _auroc(cases: np.ndarray, controls: np.ndarray) -> float:
    """From the number of cases and of controls at each score, in rising order."""
    return float(cases @ (np.cumsum(controls) - controls / 2) / (cases.sum() * controls.sum()))
