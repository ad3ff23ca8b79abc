"""The report's figures, as images inside the page. Users' words stand beside them, in HTML."""

import base64
import io
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.spatial import ConvexHull, QhullError

from softnn.core.arrays import Array
from softnn.metrics.decisions import confidence_bins
from softnn.report.rendering import COLOURS

_GREY = "#6b7480"


def _axes(x: str = "", y: str = "", size: tuple[float, float] = (3.6, 3.0)) -> Any:
    figure = Figure(size)
    left, bottom = (0.68 if y else 0.5) / size[0], (0.55 if x else 0.3) / size[1]
    axes = figure.add_axes((left, bottom, 0.93 - left, 0.96 - bottom))
    axes.set(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_GREY)
    axes.tick_params(colors=_GREY, labelsize=9)
    return axes


def _image(axes: Any) -> str:
    buffer = io.BytesIO()
    axes.figure.savefig(buffer, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return Markup("data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode())


def _square(x: str, y: str) -> Any:
    axes = _axes(x, y)
    axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.8, linestyle=":")
    return axes


def trend(names: list[str], shares: Array, once: Array, is_thin: Array, colour: str) -> str:
    """Periods with too few texts are left out. The dashes count each form letter once."""
    shown = slice(is_thin.argmin(), len(names) - is_thin[::-1].argmin())
    names, shares, once, is_thin = names[shown], shares[shown], once[shown], is_thin[shown]
    axes, places = _axes(size=(3.2, 1.7)), np.arange(len(names))
    full, marker = ~is_thin, "o" if len(names) < 30 else None
    if np.abs(shares - once)[full].max(initial=0) > 0.01:
        axes.plot(places[full], once[full], color=_GREY, linestyle="--", linewidth=1.2)
    axes.plot(places[full], shares[full], color=colour, marker=marker, markersize=4, linewidth=2)
    n_ticks = 3 if len(names) % 2 or len(names) > 4 else 2
    ticks = np.unique(np.linspace(0, len(names) - 1, n_ticks).round().astype(int))
    axes.set_xticks(ticks, [names[tick].removeprefix("week to ") for tick in ticks])
    top = 1.15 * max(shares[full].max(initial=0.01), once[full].max(initial=0))
    axes.set(ylim=(0, top), xlim=(-0.12 * len(names), 1.12 * len(names) - 1))
    axes.yaxis.set(
        major_locator=MaxNLocator(4, steps=[1, 2, 5]),
        major_formatter=PercentFormatter(1, 0 if top > 0.03 else 1),
    )
    return _image(axes)


def true_against_predicted(true: Array, predicted: Array) -> str:
    axes, shown = _square("true share", "predicted share"), (true > 0) | (predicted > 0.05)
    points = true[shown][:4000], predicted[shown][:4000]
    axes.scatter(*points, 6, COLOURS[0], alpha=0.25, lw=0, rasterized=True)
    return _image(axes)


def calibration(confidence: Array, right: Array) -> str:
    bins = confidence_bins(confidence)
    groups = pd.DataFrame({"confidence": confidence, "right": right}).groupby(bins)
    means, axes = groups.mean(), _square("confidence", "how often it was right")
    axes.scatter(*means.T.to_numpy(float), 12 + 250 * groups.size() / len(bins), COLOURS[0])
    return _image(axes)


def precision_against_coverage(curve: pd.DataFrame, threshold: float) -> str:
    axes = _axes("texts that get an answer", "answers that are right")
    chosen, curve = curve[curve["threshold"] >= threshold][-1:], curve[curve["coverage"] >= 0.05]
    axes.plot(
        *curve[:: len(curve) // 300 + 1][["coverage", "precision"]].T.to_numpy(), color=COLOURS[0]
    )
    axes.plot(chosen["coverage"], chosen["precision"], "o", color=COLOURS[5])
    axes.set(xlim=(0, 1.02), ylim=(min(0.9, curve["precision"].min() - 0.02), 1.005))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(
            major_locator=MaxNLocator(5, steps=[1, 2, 5]), major_formatter=PercentFormatter(1, 0)
        )
    return _image(axes)


def training_curve(losses: list[float], x: str, y: str) -> str:
    axes = _axes(x, y)
    axes.plot(np.arange(len(losses)) + 1, losses, color=COLOURS[0], marker="o", markersize=3)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _image(axes)


def factor_map(points: Array, themes: Array) -> str:
    """Each hull holds the four fifths of a theme's texts that lie nearest its middle."""
    axes = _axes("first factor", "second factor", (6.0, 4.4))
    for theme in np.unique(themes):
        own, colour = points[themes == theme], COLOURS[theme]
        middle = np.median(own, axis=0)
        distances = np.linalg.norm(own - middle, axis=1)
        core = own[distances <= np.quantile(distances, 0.8)]
        axes.scatter(*own.T, 6, colour, alpha=0.45, lw=0, rasterized=True)
        ring = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": colour}
        axes.text(*middle, str(theme + 1), weight="bold", ha="center", va="center", bbox=ring)
        try:
            axes.fill(
                *core[ConvexHull(core).vertices].T, facecolor=(colour, 0.08), edgecolor=colour
            )
        except QhullError:  # fewer than three texts, or all on one line
            continue
    low, high = np.quantile(points, [0.005, 0.995], axis=0)
    margin = (high - low) / 15 + 1e-6
    xlim, ylim = zip(low - margin, high + margin, strict=True)
    axes.set(xlim=xlim, ylim=ylim)
    return _image(axes)
