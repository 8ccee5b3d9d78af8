"""The model card's pictures, as SVG."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vst_annotator.learning.feature_map import TOP_RANK, Link
from vst_annotator.learning.metrics import Evaluation

# Users' names are shown as they are, in the browser's own fonts, and the same input gives the same file.
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "vst", "font.size": 8}
_BLUE = "#1f5fa8"
_MOST_CURVES = 10


def evaluation_plot(evaluation: Evaluation) -> bytes:
    """Answers against the truth, ROC curves, and the probabilities against how often they came true."""
    with rc_context(_STYLE):
        side = max(3.2, 1.6 + 0.26 * len(evaluation.values))
        figure = Figure((side + 7.8, side), layout="constrained")
        left, middle, right = figure.subplots(1, 3, width_ratios=(side + 0.6, 3, 3))
        _confusion(left, evaluation)
        _roc(middle, evaluation)
        _reliability(right, evaluation)
        return _svg(figure)


def map_plot(links: Sequence[Link]) -> bytes:
    titles = [f"{link.term}: {link.value}" if link.value else link.term for link in links]
    columns, rows = list(dict.fromkeys(titles)), sorted({link.feature for link in links})
    ranks = np.zeros((len(rows), len(columns)), int)
    for title, link in zip(titles, links, strict=True):
        ranks[rows.index(link.feature), columns.index(title)] = link.rank
    with rc_context(_STYLE):
        figure = Figure((3.4 + 0.32 * len(columns), 2.2 + 0.17 * len(rows)), layout="constrained")
        _grid(figure.subplots(), ranks, ranks / TOP_RANK, rows, columns)
        return _svg(figure)


def _confusion(axes: Axes, evaluation: Evaluation) -> None:
    counts, names = evaluation.confusion, evaluation.values
    _grid(
        axes, counts, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), names, [*names, "no answer"]
    )
    axes.set(xlabel="Answer", ylabel="Label")


def _grid(
    axes: Axes, numbers: np.ndarray, shades: np.ndarray, rows: Sequence[str], columns: Sequence[str]
) -> None:
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.set_yticks(range(len(rows)), [textwrap.shorten(name, 60) for name in rows])
    axes.set_xticks(range(len(columns)), [name[:36] for name in columns], rotation=35, ha="right")
    for row, column in np.argwhere(numbers):
        colour = "white" if shades[row, column] > 0.55 else "black"
        axes.text(
            column,
            row,
            f"{numbers[row, column]:.1f}".removesuffix(".0"),
            ha="center",
            va="center",
            color=colour,
        )


def _roc(axes: Axes, evaluation: Evaluation) -> None:
    """The commonest values, each with a dot where the model's answers lie."""
    by_value = evaluation.by_value
    values = [evaluation.positive_value] if evaluation.positive_value in by_value else list(by_value)
    shown = sorted(values, key=lambda value: -by_value[value].count)[:_MOST_CURVES]
    axes.plot((0, 1), (0, 1), color="grey", linewidth=0.8)
    curves, labels = [], []
    for value in (value for value in values if value in shown):
        figures = by_value[value]
        curves += axes.plot(*figures.roc.T, linewidth=1)
        axes.scatter(
            1 - figures.specificity, figures.sensitivity, 12, color=curves[-1].get_color(), clip_on=False
        )
        labels.append(f"{value[:24]} ({figures.auc:.2f})")
    if curves:
        axes.legend(curves, labels, loc="lower right", fontsize=6, frameon=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="1 − specificity", ylabel="Sensitivity")
    axes.set_aspect("equal")


def _reliability(axes: Axes, evaluation: Evaluation) -> None:
    stated, observed, counts = evaluation.reliability.T
    axes.plot((0, 1), (0, 1), color="grey", linewidth=0.8)
    axes.scatter(stated, observed, 8 + 160 * counts / counts.max(initial=1), _BLUE, clip_on=False, zorder=3)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Stated probability (area: cases)", ylabel="Share right")
    axes.set_aspect("equal")


def _svg(figure: Figure) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()
