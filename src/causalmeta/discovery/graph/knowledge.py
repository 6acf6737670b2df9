"""What the user knows beforehand: edges that exist, edges that do not, and what came first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import position
from causalmeta.discovery.graph.dags import ancestry

Edges = Iterable[tuple[str, str]]


@dataclass(frozen=True)
class Knowledge:
    """Boolean (variables, variables) matrices."""

    required: np.ndarray
    forbidden: np.ndarray
    before: np.ndarray
    """[i, j]: no path leads from j to i. It includes all that the required edges imply."""

    @classmethod
    def of_times(cls, times: np.ndarray) -> Self:
        """Each variable's time, NaN if it is unknown. Variables of one time may cause each other."""
        before = times[:, None] < times[None]
        return cls(np.zeros_like(before), np.zeros_like(before), before)

    @classmethod
    def named(
        cls, names: Sequence[str], require: Edges = (), forbid: Edges = (), order: Sequence[Sequence[str]] = ()
    ) -> Self:
        """`order` lists groups of variables, the earliest first."""
        times = np.full(len(names), np.nan)
        for time, group in enumerate(order):
            for name in group:
                if not np.isnan(times[variable := position(name, names, "variable")]):
                    raise InputError(f"The time order names '{name}' twice. Give each variable one place.")
                times[variable] = time
        required, forbidden = _matrix(names, require), _matrix(names, forbid)
        if (required & forbidden).any():
            cause, effect = np.argwhere(required & forbidden)[0]
            raise InputError(f"The edge {names[cause]} -> {names[effect]} is required and forbidden. Drop one.")
        before = ancestry(required | cls.of_times(times).before)
        if before.diagonal().any():
            looped = listing(names[variable] for variable in np.flatnonzero(before.diagonal()).tolist())
            raise InputError(f"The required edges and the time order form a cycle through {looped}. Drop one of them.")
        return cls(required, forbidden, before)


def _matrix(names: Sequence[str], edges: Edges) -> np.ndarray:
    matrix = np.zeros((len(names), len(names)), bool)
    for edge in edges:
        if isinstance(edge, str) or len(edge) != 2:
            raise InputError(f"{edge!r} is no edge. Give a list of (cause, effect) pairs.")
        cause, effect = (position(name, names, "variable") for name in edge)
        if cause == effect:
            raise InputError(f"'{names[cause]}' cannot cause itself. An edge joins two different variables.")
        matrix[cause, effect] = True
    return matrix
