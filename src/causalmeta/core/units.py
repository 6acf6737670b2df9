"""Units that convert into each other whatever is measured. mg/dL and mmol/L do not."""

import numpy as np

from causalmeta.core.errors import InputError
from causalmeta.core.names import fold

FAMILIES: tuple[dict[str, float], ...] = (
    {"year": 365.25, "yr": 365.25, "y": 365.25, "a": 365.25, "month": 30.4375, "mo": 30.4375, "week": 7, "day": 1},
    {"mmhg": 1, "kpa": 7.500617},
    {"kg": 1, "g": 1e-3, "lb": 0.45359237},
    {"m": 100, "cm": 1, "mm": 0.1, "in": 2.54},
    {"g/l": 1, "g/dl": 10, "mg/dl": 1e-2, "mg/l": 1e-3, "μg/l": 1e-6, "ug/l": 1e-6, "ng/ml": 1e-6},
    {"mmol/l": 1, "μmol/l": 1e-3, "umol/l": 1e-3, "nmol/l": 1e-6},
)


def converted(values: np.ndarray, given: str, wanted: str, predictor: str) -> np.ndarray:
    """Unchanged where either unit is unknown."""
    source, target = _plain(given), _plain(wanted)
    if not source or not target or source == target:
        return values
    for sizes in FAMILIES:
        if source in sizes and target in sizes:
            return values * (sizes[source] / sizes[target])
    raise InputError(f"Predictor '{predictor}' is in {given}, but the model was fitted on {wanted}. Convert it.")


def _plain(unit: str) -> str:
    return "".join(character for character in fold(unit) if character not in " []^").replace("²", "2").removesuffix("s")
