"""New people's event codes and years, read in the terms that a model was fitted on."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from causalmeta.core.cohort import Cohort, History
from causalmeta.core.disclosure import MIN_CELL
from causalmeta.core.errors import InputError, listing
from causalmeta.core.event_codes import bare_code, coding_system, enclosing_codes
from causalmeta.learners.predictor_features import is_another_coding

LIFETIME = 130
ICD = {"icd9", "icd10"}
IMPOSSIBLE = 1e-6
"""A chance so small that another convention is the likelier explanation."""


def commonest_codes(cohort: Cohort, most: int | None) -> tuple[str, ...]:
    """In alphabetical order. Never one that few people have, since its name would stand in a model and in z.csv."""
    history = cohort.history
    people = np.bincount(history.totals(len(cohort)).indices, minlength=len(history.codes))
    by_frequency = sorted(zip(-people, history.codes, strict=True))[:most]
    return tuple(sorted(code for count, code in by_frequency if -count >= MIN_CELL))


def code_places(given: Sequence[str], codes: Sequence[str], vocabulary: str) -> np.ndarray:
    """Where each given code stands among the model's, or -1. `E11.9` counts as `E11` unless the model has it too."""
    exact = {code: place for place, code in enumerate(codes)}
    bare = {bare_code(code): place for code, place in exact.items()}
    # Beside a V1, V10 is a serial number and not a category that V100 falls in.
    numbered = {code[0] for code in codes if re.fullmatch(r"[A-Z]\d", code)}

    def place(code: str) -> int:
        wider = [bare_code(code)] if code[:1] in numbered else enclosing_codes(code, vocabulary)
        return exact[code] if code in exact else next((bare[each] for each in wider if each in bare), -1)

    return np.array([place(code) for code in given], np.int32)


def unreadable_events(history: History, places: np.ndarray, codes: Sequence[str]) -> np.ndarray:
    """Mask of the events whose codes may be the model's own in another system, spelling or detail."""
    odd = {code for found in _doubtful(list(_unknown(history, places)), codes).values() for code in found}
    return np.array([code in odd for code in history.codes], bool)[history.code]


def _unknown(history: History, places: np.ndarray) -> dict[str, int]:
    events = np.bincount(history.code, minlength=len(places))
    return {history.codes[code]: int(events[code]) for code in np.flatnonzero((places < 0) & (events > 0))}


def _doubtful(unknown: Sequence[str], codes: Sequence[str]) -> dict[str, list[str]]:
    systems = {coding_system(code) for code in codes}
    divided = {wider for code in codes for wider in enclosing_codes(code)[1:]}
    words = [code for code in codes if not coding_system(code) and not re.search(r"\d", code)]
    return {
        "is less detailed than the model's": [code for code in unknown if bare_code(code) in divided],
        "belongs to another revision of ICD than the model's": [
            code for code in unknown if systems & ICD and coding_system(code) not in {*systems, "", "either"}
        ],
        "is spelt otherwise than the model's": [
            code
            for code in unknown
            if get_close_matches(code, words, 1, 0.85) or any(word in code.split() for word in words)
        ],
    }


def refuse_other_codes(history: History, places: np.ndarray, codes: Sequence[str], other_share: float) -> None:
    """Codes that the model lacks are ignored, unless they may be its own in another system, spelling or detail.

    `other_share` of the training events had codes that were too rare to keep.
    """
    unknown = _unknown(history, places)
    causes = _doubtful(list(unknown), codes)
    if len(history) == sum(unknown.values()):
        systems = {coding_system(code) for code in codes}
        many = len(np.unique(history.person)) * -np.log(max(other_share, 0.5)) > -np.log(IMPOSSIBLE)
        foreign = [code for code in unknown if not coding_system(code) and (not other_share or "" not in systems)]
        causes["and all others are none of the model's"] = (
            list(unknown) if many or not (systems & ICD or other_share) else foreign
        )
    for cause, odd in causes.items():
        usual = min(other_share, 0.49) if len(history) > 100 else 0.0
        if is_another_coding(sum(unknown[code] for code in odd), len(history), usual):
            raise InputError(
                f"Event code '{odd[0]}' {cause} ({listing(codes, 5)}), so it would be ignored. "
                "Code the events as the model's were, and remove those that are none of its codes."
            )


def years_back(history: History, people: int, last_year: int, recent_share: float) -> np.ndarray:
    """How long before the last year of history each event lies. `recent_share` of people had one in that year."""
    if not history.last_year_inferred:
        last_year = history.last_year
    back = last_year - history.year.astype(np.int32)
    if len(back) and back.min() < 0:
        raise InputError(
            f"longitudinal_data has events in year {history.year.max()}, but the model's history ends with "
            f"{last_year}. Remove events from the index date on; for a later index date, shift the years back."
        )
    ended_early = history.last_year < last_year and (1 - recent_share) ** people < IMPOSSIBLE
    if ended_early or is_another_coding(int((back > LIFETIME).sum()), len(back), 0.0):
        raise InputError(
            f"The years of longitudinal_data run from {history.year.min()} to {history.last_year}, but the model's "
            f"history ends with {last_year}. Number them so that {last_year} is the last year before the index date."
        )
    return back
