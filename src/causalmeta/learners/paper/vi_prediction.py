"""Encoding and prediction for the variational learners, which need none of the libraries that train them."""

import numpy as np

from causalmeta.learners.base import Inputs, Weights
from causalmeta.learners.paper.gaussian_logits import design_of, gaussian_draws
from causalmeta.learners.paper.vi_settings import VariationalSettings


def encode(weights: Weights, inputs: Inputs, settings: VariationalSettings) -> Inputs:
    if settings.task_parameters == "network":
        return inputs
    from causalmeta.learners.paper.network import encode_people

    features = encode_people(weights, inputs, settings).tabular
    return Inputs.of(np.pad(features, ((0, 0), (0, 1)), constant_values=weights["constant"][0]))


def predict(weights: Weights, posterior: Weights, encoded: Inputs, settings: VariationalSettings) -> np.ndarray:
    if settings.task_parameters == "network":
        from causalmeta.learners.paper.variational import predict_network

        return predict_network(posterior, encoded, settings)
    design = design_of(encoded.tabular)
    return gaussian_draws(design @ posterior["mean"], design**2 @ np.exp(2 * posterior["log_sd"]))
