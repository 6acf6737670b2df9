"""Diagnoses sorted by code, so that finding a disease's onsets costs only as much as it has records."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from causalmeta.cohorts.study.coding import Coding
from causalmeta.cohorts.study.records import NEVER, Events


class Diagnoses:
    def __init__(
        self, events: Sequence[Events], people: int, coding: Coding, wanted: Collection[str], everything: bool
    ) -> None:
        """Holds the codes under those `wanted`, and with `everything` all other diagnoses."""
        self.people = people
        lists = {id(part.codes): part.codes for part in events}
        codes = [
            code
            for code in sorted(set().union(*lists.values()))
            if (everything and coding.is_diagnosis(code)) or any(each in wanted for each in coding.above(code))
        ]
        self.under: dict[str, list[int]] = defaultdict(list)
        for number, code in enumerate(codes):
            for each in coding.above(code):
                self.under[each].append(number)
        self.categories = sorted({coding.category(code) for code in codes if coding.is_diagnosis(code)})

        # A counting sort, a part at a time, so that all the events are never copied at once.
        place, other = {code: number for number, code in enumerate(codes)}, len(codes)
        kind = np.min_scalar_type(other)
        numbers = {key: np.array([place.get(code, other) for code in each], kind) for key, each in lists.items()}
        counts = np.zeros(other + 1, np.int64)
        for part in events:
            counts += np.bincount(numbers[id(part.codes)][part.code], minlength=other + 1)
        self.starts = np.cumsum(counts) - counts
        self.person, self.day = np.empty((2, self.starts[-1]), np.int32)
        filled = self.starts.copy()
        for part in events:
            number = numbers[id(part.codes)][part.code]
            rows = np.flatnonzero(number != other)
            rows = rows[np.argsort(number[rows], kind="stable")]
            own = np.bincount(number[rows], minlength=other + 1)
            places = np.repeat(filled - (np.cumsum(own) - own), own) + np.arange(len(rows))
            self.person[places], self.day[places] = part.person[rows], part.day[rows]
            filled += own

    def records(self, codes: Sequence[str]) -> int:
        return sum(span.stop - span.start for span in self._spans(codes))

    def onsets(self, codes: Sequence[str]) -> np.ndarray:
        """The day of each person's first record, `NEVER`, or `UNDATED` if one without a date could be first."""
        onset = np.full(self.people, NEVER, np.int32)
        for span in self._spans(codes):
            np.minimum.at(onset, self.person[span], self.day[span])
        return onset

    def _spans(self, codes: Sequence[str]) -> list[slice]:
        return [slice(*self.starts[number : number + 2]) for code in codes for number in self.under.get(code, ())]
