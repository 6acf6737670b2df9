"""Encoding and prediction for the variational learners, which need none of the libraries that train them."""

import numpy as np

from causalmeta.learners.base import Inputs
from causalmeta.learners.paper.gaussian_logits import design_of, gaussian_draws
from causalmeta.learners.paper.states import MeanField, VariationalState
from causalmeta.learners.paper.vi_settings import VariationalSettings


def encode(state: VariationalState, inputs: Inputs, settings: VariationalSettings) -> Inputs:
    if state.constant is None:
        return inputs
    from causalmeta.learners.paper.network import encode_people

    features = encode_people(state, inputs, settings).tabular
    return Inputs.of(np.pad(features, ((0, 0), (0, 1)), constant_values=state.constant[0]))


def predict(
    state: VariationalState, posterior: MeanField, encoded: Inputs, settings: VariationalSettings
) -> np.ndarray:
    if settings.task_parameters == "network":
        from causalmeta.learners.paper.variational import predict_network

        return predict_network(posterior, encoded, settings)
    design = design_of(encoded.tabular)
    return gaussian_draws(design @ posterior.mean, design**2 @ np.exp(2 * posterior.log_sd))
