"""Who can get a disease."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from causalmeta.core.errors import InputError
from causalmeta.core.names import fold


@dataclass(frozen=True)
class Restriction:
    """Only people with one of `values` of a predictor count for the task, and get a risk."""

    predictor: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.predictor}={'|'.join(self.values)}"

    def admits(self, predictors: Mapping[str, np.ndarray]) -> np.ndarray:
        column = next((values for name, values in predictors.items() if fold(name) == fold(self.predictor)), None)
        if column is None:
            raise InputError(f"Only people with {self} can get this disease, and '{self.predictor}' is missing.")
        return np.isin(levels_of(column), self.values)


def levels_of(column: np.ndarray) -> np.ndarray:
    return np.char.mod("%.15g", column) if column.dtype.kind == "f" else column.astype(str)
