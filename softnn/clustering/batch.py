"""`fuzzy_kmeans`: checks its input, guards against collapse, and calls the driver."""

import warnings
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from softnn.clustering.driver import Solution, choose_step, solve
from softnn.clustering.fuzziness import has_merged, safe_fuzziness
from softnn.clustering.kernels import HARD
from softnn.clustering.problems import Problems, kind_for
from softnn.clustering.sparse_points import SparseBatch, holds_sparse
from softnn.clustering.starts import plus_plus_starts
from softnn.clustering.step import Step
from softnn.core.arrays import Array
from softnn.core.device import computing_on
from softnn.core.errors import InputError, check_choice, check_count

_MOST_RETRIES = 3
_COLLAPSED = 0.05  # every centre is within this part of the radius from the mean


class CollapseWarning(UserWarning):
    """With this `m`, every point belongs to every cluster alike."""


class FuzzyResult(NamedTuple):
    """The best restart of each problem. These are tensors where the batch was one."""

    memberships: Any  # (b, n, k)
    centers: Any  # (b, k, d)
    objective: Any  # (b,) Σ weight × membership ** m × squared distance
    n_iter: Any  # (b,)
    m: Any  # (b,)


def fuzzy_kmeans(
    batch: Any,
    n_clusters: int,
    *,
    m: float | str = "auto",
    init: Any = "k-means++",
    n_init: int = 10,
    max_iter: int = 100,
    tol: float = 1e-4,
    hard: bool = False,
    sample_weight: Any = None,
    device: Any = "auto",
    random_state: Any = None,
) -> FuzzyResult:
    """Cluster each problem of `batch` (b, n, d) on its own. `FuzzyKMeans` describes the options.

    A sparse batch is a list of SciPy matrices (n, d), or one such matrix, or a COO array (b, n, d).
    `init` may be centres of shape (k, d), (b, k, d) or (b, restarts, k, d), and `sample_weight`
    has the shape (n,) or (b, n).
    """
    points: Any = SparseBatch.of(batch) if holds_sparse(batch) else as_floats(batch, "batch")
    _check_options(points, n_clusters, m, n_init, max_iter, tol)
    weights = _as_weights(sample_weight, points.shape[:2])
    mean_weights = weights.mean(axis=1)
    problems = kind_for(points).centred(points, weights / mean_weights[:, None])
    starts = _starts(problems, init, n_clusters, n_init, random_state)

    every, automatic = np.arange(len(weights)), m == "auto"
    fuzziness = safe_fuzziness(problems, n_clusters) if automatic else np.full(len(every), float(m))
    fitted_with = np.full(len(every), HARD) if hard else fuzziness
    with computing_on(device):
        step = choose_step(problems, n_clusters, device)
        best = solve(step, every, starts, fitted_with, int(max_iter), float(tol))
        if automatic and not hard:
            _part_merged_centres(step, starts, fuzziness, best, int(max_iter), float(tol))
        elif not hard and n_clusters > 1:
            _warn_of_collapse(problems, best, float(m))
        memberships = step.memberships(best.centres, fuzziness)

    centres = best.centres * problems.radii[:, None, None] + problems.origins[:, None]
    result = FuzzyResult(
        memberships,
        centres.astype(points.dtype),
        best.objective * problems.radii**2 * mean_weights,
        best.n_iter,
        fuzziness,
    )
    if _is_tensor(batch):
        import torch

        return FuzzyResult(*(torch.from_numpy(array).to(batch.device) for array in result))
    return result


def memberships_of(points: Any, centres: Array, m: float, device: Any) -> Array:
    """The memberships (n, k) of new points."""
    problems = _around(centres, points, None)
    with computing_on(device):
        step = choose_step(problems, len(centres), device)
        return step.memberships(problems.into_frame(centres[None]), np.array([float(m)]))[0]


def objective_of(points: Any, centres: Array, m: float, sample_weight: Any, device: Any) -> float:
    problems = _around(centres, points, sample_weight)
    with computing_on(device):
        step = choose_step(problems, len(centres), device)
        run = np.zeros(1, np.int64), problems.into_frame(centres[None]), np.array([float(m)])
        return float(step.objectives(*run)[0] * problems.radii[0] ** 2)


def _around(centres: Array, points: Any, sample_weight: Any) -> Problems:
    """New points in the frame of the centres, not in their own."""
    frame = Problems.centred(centres[None].astype(float), np.ones((1, len(centres))))
    batch: Any = SparseBatch.of(points) if sparse.issparse(points) else points[None]
    weights = _as_weights(sample_weight, batch.shape[:2])
    return kind_for(batch)(batch, weights, frame.origins, frame.radii)


def _part_merged_centres(
    step: Step, starts: Array, m: Array, best: Solution, max_iter: int, tol: float
) -> None:
    """The bound rules out only a collapse of all centres. Where some merge, lower `m` in place."""
    merged, lowered = np.flatnonzero(has_merged(best.centres)), m.copy()
    for _ in range(_MOST_RETRIES):
        if len(merged) == 0:
            return
        lowered[merged] = (1 + lowered[merged]) / 2
        retried = solve(step, merged, starts[merged], lowered[merged], max_iter, tol)
        parted = ~has_merged(retried.centres)
        for old, new in zip((*best, m), (*retried, lowered[merged]), strict=True):
            old[merged[parted]] = new[parted]
        merged = merged[~parted]


def _warn_of_collapse(problems: Problems, best: Solution, m: float) -> None:
    k = best.centres.shape[1]
    collapsed = (best.centres**2).sum(axis=2).max(axis=1) < _COLLAPSED**2
    if collapsed.any() and (safe := safe_fuzziness(problems, k)[collapsed].min()) < m:
        warnings.warn(
            f"With m={m:g} the centres have merged, so every membership is about 1/k. "
            f"This data needs a lower m: use m={1 + float(f'{safe - 1:.2g}'):g}, or m='auto'.",
            CollapseWarning,
            stacklevel=3,
        )


def _is_tensor(values: Any) -> bool:
    return hasattr(values, "detach")


def from_tensor(values: Any) -> Any:
    if not _is_tensor(values):
        return values
    values = values.detach().cpu()
    return (values.float() if values.element_size() < 4 else values).numpy()


def as_batch(points: Any) -> Any:
    """One problem's points (n, d), dense or sparse, as a batch."""
    return [points] if sparse.issparse(points) else points[None]


def as_floats(values: Any, name: str) -> Array:
    """float32 stays float32, and all else becomes float64."""
    try:
        array = np.asarray(from_tensor(values))
        return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of numbers ({error}).") from None


def _check_options(points: Array, k: Any, m: Any, n_init: Any, max_iter: Any, tol: Any) -> None:
    if points.ndim != 3 or 0 in points.shape:
        raise InputError(
            f"The batch must have the shape (problems, points, dimensions), not {points.shape}. "
            "For one problem, pass points[None] or use FuzzyKMeans."
        )
    for option, value in (("n_clusters", k), ("n_init", n_init), ("max_iter", max_iter)):
        check_count(option, value)
    if k > points.shape[1]:
        raise InputError(
            f"n_samples={points.shape[1]} is fewer than n_clusters={k}. Ask for fewer clusters."
        )
    if not (m == "auto" if isinstance(m, str) else isinstance(m, Real) and 1 < float(m) < np.inf):
        raise InputError(
            f"m must be 'auto' or a number above 1, not {m!r}. For hard k-means, pass hard=True."
        )
    if not (isinstance(tol, Real) and float(tol) >= 0):
        raise InputError(f"tol must be a number of 0 or more, not {tol!r}.")


def _as_weights(given: Any, shape: tuple[int, ...]) -> Array:
    if given is None:
        return np.ones(shape)
    weights = as_floats(given, "sample_weight").astype(float)
    if weights.shape not in (shape, shape[1:]):
        raise InputError(f"sample_weight has the shape {weights.shape}, but needs {shape[1:]}.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any(axis=-1).all()):
        raise InputError("sample_weight must be finite and not negative, and not all zero.")
    return np.broadcast_to(weights, shape)


def _starts(problems: Problems, init: Any, k: int, n_init: int, random_state: Any) -> Array:
    b, _, d = problems.points.shape
    if isinstance(init, str):
        check_choice("init", init, ("k-means++",))
        return plus_plus_starts(problems, int(k), int(n_init), np.random.default_rng(random_state))
    centres = as_floats(init.toarray() if sparse.issparse(init) else init, "init")
    if centres.shape[-2:] != (k, d) or centres.ndim > 4 or centres.shape[:-2][:1] not in ((), (b,)):
        raise InputError(
            f"init has the shape {centres.shape}, but needs {k} centres of {d} numbers."
        )
    if not np.isfinite(centres).all():
        raise InputError("init holds NaN or infinity. Give finite centres.")
    return problems.into_frame(centres.reshape(b if centres.ndim > 2 else 1, -1, k, d))
