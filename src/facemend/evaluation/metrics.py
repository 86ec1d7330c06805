"""Image metrics on uint8 RGB pictures, over the whole picture unless they say otherwise."""

from collections.abc import Mapping, Sequence

import numpy as np
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

BEST_PSNR = 100.0  # For a picture that is exactly right, whose infinite PSNR would swamp a mean.


def pixel_scores(truth: np.ndarray, result: np.ndarray) -> dict[str, float]:
    """PSNR, SSIM (7 x 7 window), NCC (Pearson's correlation) and L1 (mean absolute error, 0 to 255).

    SSIM is also given with twice the true data range, as DEGNet's code takes it, which scores higher.
    """
    with np.errstate(divide="ignore"):
        psnr = min(BEST_PSNR, peak_signal_noise_ratio(truth, result))
    true, got = truth.astype(np.float32), result.astype(np.float32)
    return {
        "psnr": float(psnr),
        "ssim": float(structural_similarity(true, got, data_range=255, channel_axis=2)),
        "ssim range 2": float(structural_similarity(true, got, data_range=2 * 255, channel_axis=2)),
        "ncc": float(np.corrcoef(true.ravel(), got.ravel())[0, 1]),
        "l1": float(np.abs(true - got).mean()),
    }


def mask_rank(mask: np.ndarray) -> int:
    """The rank of a bool mask as a matrix of 1 and -1 (FCENet's Figure 4)."""
    return int(np.linalg.matrix_rank(2.0 * mask - 1))


def hole_psnr(truth: np.ndarray, result: np.ndarray, hole: np.ndarray) -> float:
    with np.errstate(divide="ignore"):
        return float(min(BEST_PSNR, peak_signal_noise_ratio(truth[hole > 0], result[hole > 0])))


def frechet_distance(ones: np.ndarray, others: np.ndarray) -> float:
    """Between the Gaussians that fit two sets of features, each N x D."""
    first, second = ((each - each.mean(axis=0)) / np.sqrt(max(1, len(each) - 1)) for each in (ones, others))
    # The trace of the root of the covariances' product is the nuclear norm of this.
    shared = np.linalg.norm(first @ second.T, "nuc")
    return float(
        np.square(ones.mean(axis=0) - others.mean(axis=0)).sum() + (first**2).sum() + (second**2).sum() - 2 * shared
    )


def column_means(scores: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {metric: float(np.mean([each[metric] for each in scores])) for metric in scores[0]}
