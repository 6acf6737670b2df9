from types import SimpleNamespace

import pytest
import torch

from causalmeta.core.errors import DivergedError
from causalmeta.learners.paper.network_settings import MetaSettings
from causalmeta.learners.paper.outer_loop import Group, meta_train

SMALL = SimpleNamespace(labels=100)


def test_training_stops_early_and_restores_the_best_weights():
    x, checked = torch.zeros(1, requires_grad=True), []

    def validation_loss():
        checked.append(x.item())
        return (x[0] - 1.8) ** 2

    meta_train([Group([x], 0.1)], lambda: -x[0], validation_loss, SMALL, MetaSettings(outer_steps=100, patience=3))
    assert len(checked) == 2 + 3
    assert checked[-1] > 3
    assert x.item() == checked[1]


def test_a_loss_that_is_not_finite_is_an_error():
    x = torch.ones(1, requires_grad=True)
    with pytest.raises(DivergedError, match="Lower the learning rates"):
        meta_train([Group([x], 0.5)], lambda: x[0].log(), lambda: x[0], SMALL, MetaSettings())
