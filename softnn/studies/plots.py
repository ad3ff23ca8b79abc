"""The plots of the papers' studies, as PNG."""

import io

import pandas as pd
from matplotlib.figure import Figure

from softnn.report.rendering import COLOURS


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=120)
    return buffer.getvalue()


def box_plot(errors: pd.DataFrame) -> bytes:
    sets = list(errors.groupby("topics", sort=False))
    figure = Figure((9, 3 * len(sets)), layout="constrained")
    for axes, (topics, table) in zip(
        figure.subplots(len(sets), squeeze=False)[:, 0], sets, strict=True
    ):
        by_method = dict(list(table.groupby("method", sort=False)["error"]))
        axes.boxplot(
            list(by_method.values()), tick_labels=list(by_method), orientation="horizontal"
        )
        axes.set(xlabel="mean absolute error of a corpus", xlim=(0, None))
        axes.set_title(str(topics), parse_math=False)
        axes.invert_yaxis()
    return _png(figure)


def scree_plot(scree: pd.DataFrame) -> bytes:
    sets = list(scree.groupby("topics", sort=False))
    figure = Figure((4.5 * len(sets), 3.2), layout="constrained")
    for axes, (topics, table) in zip(
        figure.subplots(1, len(sets), squeeze=False)[0], sets, strict=True
    ):
        for (recipe, line), marker in zip(table.groupby("recipe", sort=False), "os", strict=True):
            axes.plot(line["component"], 100 * line["variance"], marker=marker, label=recipe)
        axes.set(xlabel="principal component", ylabel="variance, %", ylim=(0, None))
        axes.set_title(str(topics), fontsize=9, parse_math=False)
        axes.legend()
    return _png(figure)


def accuracy_plot(table: pd.DataFrame) -> bytes:
    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    for (method, line), marker, colour in zip(
        table.groupby("method", sort=False), "os^D", COLOURS, strict=False
    ):
        axes.plot(line["words"], line["accuracy"], marker=marker, color=colour, label=method)
    axes.set(xlabel="words in the vocabulary", ylabel="accuracy", xscale="log")
    axes.legend()
    return _png(figure)
