"""The Gaussian-process prior on f(x, w), written as random weights on products of cosines.

With cosines cos(i s) and cos(j t) of the inputs mapped into (0, π), a stationary kernel becomes independent weights
whose variances are its spectral density (Solin and Särkkä, 2020). The basis then never moves when the lengthscales
do, and every product of two basis functions is a sum of four cosine products, so no sum over rows is quadratic in it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

ORDERS = 24
"""cos(i s) cos(j t) is kept if (i + 1)(j + 1) is at most this: the terms of most prior variance."""
MARGIN = 0.1
"""The share of (0, π) left empty at each end, where all cosines are flat."""
LATENT = np.linspace(-3.5, 3.5, 64)
"""The values at which w's standard normal prior is discretised."""
LOG_PRIOR = -0.5 * LATENT**2 - np.log(np.exp(-0.5 * LATENT**2).sum())
SMOOTHNESS = 20.0
"""ν of the Matérn kernel: all but the RBF, whose spectral density would underflow."""


def cosines(values: np.ndarray, orders: int) -> np.ndarray:
    """(orders, rows), with the range of `values` mapped between the margins."""
    angles = np.pi * (MARGIN + (1 - 2 * MARGIN) * (values - values.min()) / np.ptp(values))
    return np.polynomial.chebyshev.chebvander(np.cos(angles), orders - 1).T


@dataclass(frozen=True)
class Basis:
    orders: np.ndarray
    """(2, terms): i and j of each term."""
    lines: np.ndarray
    """(terms, 2): the weights that give straight lines from -1/2 to 1/2 across x and across w."""
    products: sparse.csr_array
    """Maps sums of cosine products, flattened from (orders of w, orders of x), to the flattened Gram matrix."""
    latent: np.ndarray
    """(nodes, orders of w): the cosines at `LATENT`."""

    @property
    def x_orders(self) -> int:
        return int(self.orders[0].max()) + 1

    def log_variances(self, kernel: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the cosine weights and the two slopes, (fits, terms + 2), and their derivatives by `kernel`.

        `kernel` is (fits, 4): the logarithms of the Matérn variance, its lengthscales in x and w, and the linear
        kernel's variance. `spans` is (fits, 2): the ranges of x and w.
        """
        frequencies = np.arange(ORDERS) * np.pi * (1 - 2 * MARGIN) / spans[:, :, None]
        stretch = (np.exp(kernel[:, 1:3, None]) * frequencies) ** 2 / (2 * SMOOTHNESS)
        shares = (1 + stretch) ** -(SMOOTHNESS + 0.5) * np.where(np.arange(ORDERS), 2, 1)
        shares /= shares.sum(axis=2, keepdims=True)
        slopes = -(2 * SMOOTHNESS + 1) * stretch / (1 + stretch)
        slopes -= (shares * slopes).sum(axis=2, keepdims=True)

        i, j = self.orders
        curved = kernel[:, :1] + np.log(shares[:, 0, i] * shares[:, 1, j])
        derivatives = np.zeros((len(kernel), len(i) + 2, 4))
        derivatives[:, :-2, 0] = derivatives[:, -2:, 3] = 1
        derivatives[:, :-2, 1], derivatives[:, :-2, 2] = slopes[:, 0, i], slopes[:, 1, j]
        return np.hstack([curved, kernel[:, 3:] + 2 * np.log(spans)]), derivatives


@cache
def make_basis(conditional: bool) -> Basis:
    """The marginal model is the conditional one without the terms in x."""
    x_orders = ORDERS if conditional else 1
    i, j = orders = np.array([(i, j) for i in range(x_orders) for j in range(ORDERS // (i + 1))]).T
    ramp = np.linspace(-0.5, 0.5, 200)
    line = np.linalg.lstsq(cosines(ramp, ORDERS).T, ramp)[0]
    lines = np.column_stack([line[i] * (j == 0) * conditional, line[j] * (i == 0)])

    width = 2 * x_orders - 1
    sums = [np.abs(j[:, None] + b * j) * width + np.abs(i[:, None] + a * i) for a in (1, -1) for b in (1, -1)]
    places = (np.tile(np.arange(len(i) ** 2), 4), np.ravel(sums))
    products = sparse.csr_array((np.full(4 * len(i) ** 2, 0.25), places), (len(i) ** 2, (2 * ORDERS - 1) * width))
    return Basis(orders, lines, products, cosines(LATENT, 2 * ORDERS - 1).T)
