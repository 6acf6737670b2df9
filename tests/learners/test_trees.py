from dataclasses import dataclass, field

import numpy as np
import pytest

from causalmeta.learners.base import Weights
from causalmeta.learners.trees import flatten, unflatten


@dataclass(frozen=True)
class Line:
    slopes: np.ndarray
    intercept: float | None = None


@dataclass(frozen=True)
class State:
    pooled: Line = field(metadata={"stored_as": "global"})
    own: Line | None = None
    network: Weights | None = None


@dataclass(frozen=True)
class Diagnostics:
    converged: bool


def test_a_state_and_its_diagnostics_are_named_by_path_and_come_back_typed():
    arrays = flatten((State(Line(np.ones(1), 0.5), network={"mlp.0.bias": np.zeros(1)}), Diagnostics(False)))
    assert list(arrays) == ["global.slopes", "global.intercept", "network.mlp.0.bias", "converged"]
    state, diagnostics = unflatten(tuple[State, Diagnostics], arrays)
    assert state == State(Line(np.ones(1), 0.5), None, {"mlp.0.bias": np.zeros(1)})
    assert type(state.pooled.intercept) is float and diagnostics.converged is False


def test_a_dict_is_a_tree_too():
    weights = {"a": np.ones(2), "a.b": np.zeros(3)}
    np.testing.assert_equal(unflatten(Weights, flatten(weights)), weights)


def test_arrays_without_names_are_refused_since_one_would_replace_the_other():
    with pytest.raises(TypeError, match="dataclass or a dict"):
        flatten((np.ones(2), np.zeros(3)))
