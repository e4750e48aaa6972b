"""Figures 6, 7 and 8: the time of one update, and how far the factors drift over many."""

from collections.abc import Sequence
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import IncrementalPCA

from sarstream.evaluation.experiments.dang.common import LabelledVectors, factorisers
from sarstream.evaluation.report import Cell, Report, Spread
from sarstream.learning import LpINMF
from sarstream.runtime.presets import Preset

FIRST, ADDED = 200, 498
TIMED = 50
EVERY = 6  # Updates between two measurements of the errors, which cost more than an update.


class UpdateRun(NamedTuple):
    milliseconds: dict[str, float]
    errors: dict[str, list[tuple[float, float]]]


def vector_angle_error(V: NDArray[Any], W: NDArray[Any], H: NDArray[Any]) -> float:
    """Sum the angles between the atoms W (r, d) and those of VH⁺ (equations 22 and 24)."""
    true = np.linalg.pinv(H) @ V
    lengths = np.linalg.norm(W, axis=1) * np.linalg.norm(true, axis=1)
    cosines = np.einsum("ij,ij->i", W, true) / np.maximum(lengths, np.finfo(np.float32).tiny)
    return float(np.arccos(cosines.clip(-1, 1)).sum())


def root_mean_square_error(V: NDArray[Any], H: NDArray[Any], projection: NDArray[Any]) -> float:
    """Sum over the atoms the RMS gap between the codes H (n, r) and W⁺V (equations 23 and 25)."""
    return float(np.sqrt(np.mean((H - V @ projection.astype(V.dtype)) ** 2, axis=0)).sum())


def measure(preset: Preset, train: LabelledVectors, seed: int) -> UpdateRun:
    rank = preset.engine["rank"]
    first = max(train.scaled(FIRST), 2 * rank)
    V = train.shuffled(seed).V[: first + train.scaled(ADDED)]

    pca = IncrementalPCA(rank).partial_fit(V[:first])
    pca_times = [_update(pca, v) for v in V[first : first + TIMED]]
    run = UpdateRun({"IPCA": float(np.mean(pca_times))}, {})
    for prefix, basis in factorisers(preset, seed).items():
        times, run.errors[f"{prefix}INMF"] = _follow(basis, V, first)
        run.milliseconds[f"{prefix}INMF"] = float(np.mean(times[:TIMED]))
    return run


def _update(estimator: Any, v: NDArray[Any]) -> float:
    began = process_time()
    estimator.partial_fit(v[None])
    return 1000 * (process_time() - began)


def _follow(
    basis: LpINMF, V: NDArray[Any], first: int
) -> tuple[list[float], list[tuple[float, float]]]:
    """Add samples one at a time. Return each update's time, and the errors along the way."""
    H, times, errors = basis.fit(V[:first]).codes_, [], []
    for n in range(first + 1, len(V) + 1):
        times.append(_update(basis, V[n - 1]))
        # The atoms were rescaled to unit length, and B = HHᵀ shows what that did to the old codes.
        energy = np.maximum(basis.B_.diagonal() - basis.codes_[0] ** 2, 0)
        H = np.vstack([H * np.sqrt(energy / np.maximum((H**2).sum(axis=0), 1e-30)), basis.codes_])
        if (n - first) % EVERY == 0:
            angles = vector_angle_error(V[:n], basis.components_, H)
            errors.append((angles, root_mean_square_error(V[:n], H, basis.projection())))
    return times, errors


def write(report: Report, rendering: str, runs: Sequence[UpdateRun]) -> None:
    times = {m: Spread.of(run.milliseconds[m] for run in runs) for m in runs[0].milliseconds}
    errors = {m: np.array([run.errors[m] for run in runs]) for m in runs[0].errors}
    report.bars(
        f"figure-6-{rendering}",
        f"Figure 6 on {rendering}: time to take in one chip",
        {method: spread.mean for method, spread in times.items()},
        xlabel="CPU milliseconds",
    )
    added = range(EVERY, EVERY * errors["INMF"].shape[1] + 1, EVERY)
    for index, name in enumerate(["vector angle error, radians", "root-mean-square error"]):
        report.lines(
            f"figure-{7 + index}-{rendering}",
            f"Figure {7 + index} on {rendering}: {name}",
            list(added),
            {method: found[..., index] for method, found in errors.items()},
            xlabel="Chips added",
            ylabel="Sum over the atoms",
        )
    rows: list[list[Cell]] = [["IPCA", times["IPCA"], None, None, None, None]]
    for method, found in errors.items():
        ends = (Spread.of(found[:, at, error]) for error in (0, 1) for at in (0, -1))
        rows.append([method, times[method], *ends])
    header = ["Method", "CPU ms a chip", "VAE, first", "VAE, last", "RMSE, first", "RMSE, last"]
    report.table(f"updates-{rendering}", f"Figures 6 to 8 on {rendering}, in numbers", header, rows)
