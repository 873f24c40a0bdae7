"""The logistic regression behind the edits' probabilities and supp_entity's."""

import numpy as np
from scipy.optimize import minimize

from coref_cnn.common.arrays import Array, sigmoid


def fit_logistic(signs: Array, right: Array, voices: Array, prior: Array, pull: float) -> Array:
    """Each row of `signs` counts by its voice, and the weights are pulled towards `prior`."""

    def loss(weights: Array) -> tuple[float, Array]:
        scores, away = signs @ weights, weights - prior
        value = voices @ (np.logaddexp(0, scores) - right * scores) + pull * away @ away / 2
        return value, signs.T @ (voices * (sigmoid(scores) - right)) + pull * away

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x)
