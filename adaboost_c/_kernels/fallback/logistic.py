"""Softmax over rows: LogitBoost's step, and the log loss that calibration minimises."""

import numpy as np
from numpy.typing import NDArray


def log_loss(
    totals: NDArray[np.float64],
    labels: NDArray[np.int32],
    weights: NDArray[np.float64] | None,
    scale: float,
    smoothing: float,
) -> tuple[float, float, float]:
    """The summed loss of softmax(scale * totals), and its two derivatives in the scale."""
    scores = np.stack([np.zeros(len(totals)), totals[:, 0]]) if totals.shape[1] == 1 else totals.T
    gaps = scores - scores.max(axis=0)
    off = smoothing / (len(gaps) - 1)
    aim = (1 - smoothing - off) * gaps[labels, np.arange(len(labels))] + off * gaps.sum(axis=0)
    odds = np.exp(np.maximum(scale * gaps, -300))
    norm = odds.sum(axis=0)
    mean = (odds * gaps).sum(axis=0) / norm
    variance = (odds * gaps * gaps).sum(axis=0) / norm - mean * mean
    terms = np.stack([np.log(norm) - scale * aim, mean - aim, variance])
    loss, slope, curvature = (terms if weights is None else terms * weights).sum(axis=1).tolist()
    return loss, slope, curvature


def advance(
    shares: NDArray[np.float64],
    leaves: NDArray[np.int32],
    labels: NDArray[np.uint16],
    weights: NDArray[np.float64],
    values: NDArray[np.float64],
    growth: NDArray[np.float64],
) -> float:
    """Multiply each row's class probabilities by its leaf's growth, and normalise them."""
    shares *= growth[leaves]
    np.maximum(shares / shares.sum(axis=1, keepdims=True), 1e-40, out=shares)
    is_true = labels[:, None] == np.arange(shares.shape[1])
    true = shares[is_true]
    others = shares.sum(axis=1, where=~is_true, keepdims=True)
    rest = np.where(is_true, others, np.maximum(1 - shares, true[:, None]))
    kept = slice(shares.shape[1] - values.shape[1] // 2, None)
    values[:, ::2] = (weights[:, None] * shares * rest)[:, kept]
    values[:, 1::2] = (weights[:, None] * np.where(is_true, rest, shares))[:, kept]
    return float(-np.sum(weights * np.log(true)))
