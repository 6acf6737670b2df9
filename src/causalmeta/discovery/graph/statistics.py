"""What the encoder reads: statistics of each variable and each ordered pair, which ignore row order and units.

Arrays hold variables in their first axis and rows in their last. In a pair statistic, [i, j] treats i as the cause.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from causalmeta.discovery.graph.simulator import MOST_BINARY_ROWS, MOST_ROWS

BASIS = 5
VARIABLE_STATISTICS = 15
PAIR_STATISTICS = 38


@dataclass(frozen=True)
class _Table:
    x: np.ndarray
    """(variables, rows), standardised, with the longer tail upwards."""
    basis: np.ndarray
    """(variables, BASIS, rows): x, then waves in its rank, orthonormal. A binary variable has x alone."""
    gram: np.ndarray
    """(variables × BASIS,) squared: the correlations of the bases."""
    ranks: np.ndarray
    """(variables, rows), standardised."""
    levels: np.ndarray
    weights: np.ndarray
    rows: float
    evidence: float
    """The number of rows, up to the most that the network was trained on."""

    @property
    def degrees(self) -> np.ndarray:
        return np.minimum(self.levels - 1, BASIS)

    def surprise(self, gain: np.ndarray, degrees: np.ndarray | float) -> np.ndarray:
        """How far a χ² statistic, given per row, lies above chance, on a compressed scale."""
        chi2 = self.evidence * np.maximum(gain, 0) + degrees * (1 - self.evidence / self.rows)
        return np.arcsinh((np.sqrt(chi2) - np.sqrt(degrees)) / 2)

    def signed(self, estimate: np.ndarray) -> np.ndarray:
        """The same for a statistic whose error falls as the root of the rows."""
        return np.arcsinh(self.evidence**0.5 * estimate / 2) / 2


def _standard(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    x = x - (x @ weights)[..., None]
    return x / np.sqrt(x * x @ weights + 1e-12)[..., None]


def _prepare(values: np.ndarray, counts: np.ndarray) -> _Table:
    weights = counts / counts.sum()
    x = _standard((values / np.ptp(values, axis=0)).T, weights)
    x *= np.where(x * x * x @ weights < -1e-9, -1, 1)[:, None]
    ranks, levels = np.empty(x.shape, np.float32), np.empty(len(x))
    for variable, column in enumerate(x):
        level = np.unique(column, return_inverse=True)[1]
        shares = np.bincount(level, weights)
        ranks[variable], levels[variable] = (shares.cumsum() - shares / 2)[level], len(shares)
    x = _standard(np.where(levels[:, None] > 2, np.clip(x, -6, 6), x), weights).astype(np.float32)
    weights = weights.astype(np.float32)
    basis = np.cos(ranks[:, None] * np.arange(BASIS, dtype=np.float32)[:, None] * np.float32(np.pi))
    basis -= (basis @ weights)[..., None]
    basis[:, 0] = x
    basis *= (np.arange(BASIS) < levels[:, None] - 1)[..., None]
    own = (basis * weights) @ basis.swapaxes(1, 2) + np.diag([0] + [1e-3] * (BASIS - 1))
    basis = np.linalg.inv(np.linalg.cholesky(own)).astype(np.float32) @ basis
    flat = basis.reshape(-1, len(weights))
    gram = ((flat * weights) @ flat.T).astype(float)
    np.fill_diagonal(gram, 1)
    rows = float(counts.sum())
    evidence = min(rows, MOST_BINARY_ROWS if (levels == 2).all() else MOST_ROWS)
    return _Table(x, basis, gram, _standard(ranks, weights), levels, weights, rows, evidence)


def _shape(residuals: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Skew and peakedness, both zero for a Gaussian, and the negentropy that they imply (Hyvärinen 1998)."""
    skew = 2.72 * (residuals * np.exp(-0.5 * residuals * residuals)) @ weights
    peak = 3.33 * (0.7979 - abs(residuals) @ weights)
    return skew, peak, skew**2 + peak**2


def _fisher(correlation: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(correlation, -0.999, 0.999))


def _linear(table: _Table) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Correlations: plain, given any one other variable, and given all the others."""
    size = len(table.x)
    pairs, unexplained = [], []
    plain = table.gram[::BASIS, ::BASIS]
    for correlation in (plain, (table.ranks * table.weights) @ table.ranks.T):
        precision = np.linalg.inv(correlation + 1e-4 * np.eye(size))
        scale = np.sqrt(precision.diagonal())
        unexplained.append(np.log(scale))
        for z in (_fisher(correlation), _fisher(-precision / np.outer(scale, scale))):
            pairs += [z, table.surprise(z**2, 1)]
    rest = np.sqrt(np.maximum(1 - plain**2, 1e-6))
    given = abs(_fisher((plain[:, :, None] - plain[:, None] * plain[None]) / (rest[:, None] * rest[None])))
    itself = np.eye(size, dtype=bool)
    given = np.where(itself[:, None] | itself[None], abs(_fisher(plain))[..., None], given)
    weakest = given.min(axis=2)
    return unexplained, [*pairs, weakest, table.surprise(weakest**2, 1), table.surprise(given.max(axis=2) ** 2, 1)]


def _bivariate(table: _Table) -> list[np.ndarray]:
    """Each variable regressed on each other, by a line and by a curve: the gain, and what the residuals look like."""
    size, weights = len(table.x), table.weights
    blocks = table.gram.reshape(size, BASIS, size, BASIS)
    explained = np.minimum(np.stack([blocks[:, 0, :, 0] ** 2, (blocks[..., 0] ** 2).sum(axis=1)]), 0.999)
    slopes = np.stack([blocks[..., 0] * (np.arange(BASIS) == 0)[:, None], blocks[..., 0]]).astype(np.float32)
    scale = ((1 - explained) ** -0.5).astype(np.float32)
    skew, peak, negentropy, uneven = np.empty((4, 2, size, size))
    for cause, basis in enumerate(table.basis):
        residuals = (table.x - slopes[:, cause].swapaxes(1, 2) @ basis) * scale[:, cause, :, None]
        skew[:, cause], peak[:, cause], negentropy[:, cause] = _shape(residuals, weights)
        uneven[:, cause] = ((abs(residuals) @ (basis * weights).T) ** 2).sum(axis=-1)
    uneven /= np.maximum(1 - (0.7979 - peak / 3.33) ** 2, 0.02)
    gain, degrees = -np.log1p(-explained), table.degrees[:, None]
    fit = _shape(table.x, weights)[2][:, None] + gain / 2 + negentropy
    dependence = (blocks**2).sum(axis=(1, 3))
    bend = gain[1] - gain[0]
    return [
        *table.signed(2 * (fit - fit.swapaxes(1, 2))),
        *table.surprise(uneven, degrees),
        *table.signed(np.sqrt(uneven) - np.sqrt(uneven).swapaxes(1, 2)),
        *table.surprise(2 * negentropy, 2),
        2 * peak[1],
        2 * np.sqrt(uneven[1]),
        np.sqrt(gain[1]),
        table.surprise(bend, degrees - 1),
        table.signed(np.sqrt(abs(bend)) - np.sqrt(abs(bend.T))),
        table.surprise(dependence, degrees * degrees.T),
    ]


def _additive(table: _Table) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each variable regressed on curves of all the others: what each adds, and what the residuals still depend on."""
    size, weights, degrees = len(table.x), table.weights, table.degrees[:, None]
    ridge = 1e-3 + np.tile([0.05] + [0.3] * (BASIS - 1), size) * degrees.sum() / table.rows
    precision = np.linalg.inv(table.gram + np.diag(ridge)).reshape(size, BASIS, size, BASIS).swapaxes(1, 2)
    each = np.arange(size)
    left = np.linalg.inv(precision[each, each])
    # One inverse serves every regression: [i, j] holds the coefficients of basis i for basis j, and their covariance.
    slopes = -precision @ left
    covariance = precision[each, each][:, None] + slopes @ precision.swapaxes(2, 3) + 1e-6 * np.eye(BASIS)
    slopes[each, each], covariance[each, each] = 0, np.eye(BASIS)
    solved = np.linalg.solve(covariance, slopes)
    variance = left[:, 0, 0]
    gain = np.log1p(np.maximum((slopes[..., 0] * solved[..., 0]).sum(axis=-1), 0) / variance)
    straight = np.log1p(slopes[..., 0, 0] ** 2 / covariance[..., 0, 0] / variance)
    dependence = -(slopes * slopes.transpose(1, 0, 3, 2)).sum(axis=(2, 3))

    flat = table.basis.reshape(size * BASIS, -1)
    residuals = _standard(table.x - slopes[..., 0].swapaxes(0, 1).reshape(size, -1).astype(np.float32) @ flat, weights)
    uneven = ((flat @ (_standard(abs(residuals), weights) * weights).T).reshape(size, BASIS, size) ** 2).sum(axis=1)
    interplay = np.empty((size, size, size))
    squares = (table.ranks**2).T
    for cause, ranks in enumerate(table.ranks):
        product = residuals * ranks
        interplay[cause] = ((product * weights) @ table.ranks.T) ** 2 / ((product**2 * weights) @ squares + 1e-9)
    interplay[:, each, each] = 0
    skew, peak, negentropy = _shape(residuals, weights)
    variables = [np.log(variance) / 3, 2 * skew, 2 * peak, table.surprise(2 * negentropy, 2)]
    return variables, [
        np.sqrt(gain),
        table.surprise(gain, degrees),
        table.surprise(straight, 1),
        table.surprise(gain - straight, degrees - 1),
        table.signed(np.sqrt(gain) - np.sqrt(gain.T)),
        np.sqrt(abs(dependence)),
        table.surprise(abs(dependence), degrees * degrees.T),
        table.surprise(uneven, degrees),
        2 * np.sqrt(uneven),
        table.surprise(interplay.max(axis=2), 2),
    ]


def _coincidences(table: _Table) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For binary pairs, counts of joint events, which stay meaningful where events are too rare for correlations."""
    binary = table.levels == 2
    events = ((table.x > 0) & binary[:, None]).astype(np.float32)
    together = table.evidence * ((events * table.weights) @ events.T).astype(float)
    totals = together.diagonal()
    expected = np.outer(totals, totals) / table.evidence + 1e-9
    deviance = np.maximum(2 * (xlogy(together, together / expected) - together + expected), 0)
    pairs = [np.log((together + 0.5) / (expected + 0.5)) / 2, np.arcsinh(deviance**0.5 / 2), np.log1p(expected) / 4]
    return [binary, np.log1p(totals) / 5], pairs


def statistics(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(variables, VARIABLE_STATISTICS) and (variables, variables, PAIR_STATISTICS). Rows occur `counts` times."""
    table = _prepare(values, counts)
    size = len(table.x)
    skew, peak, negentropy = _shape(table.x, table.weights)
    variables = [2 * skew, 2 * peak, table.surprise(2 * negentropy, 2), 2 / np.sqrt(table.levels)]
    variables += [np.full(size, np.log(table.evidence / 400) / 2), np.full(size, np.log(size / 7))]
    variables.append(np.full(size, float(size <= 3)))
    pairs = _bivariate(table)
    for part in (_linear, _additive, _coincidences):
        of_variables, of_pairs = part(table)
        variables += of_variables
        pairs += of_pairs
    off_diagonal = 1 - np.eye(size, dtype=np.float32)[..., None]
    return np.stack(variables, axis=-1).astype(np.float32), np.stack(pairs, axis=-1).astype(np.float32) * off_diagonal
