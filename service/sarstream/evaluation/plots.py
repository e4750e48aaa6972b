"""The few kinds of plot that reports use, as PNG files. Labels are drawn as plain text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

FONT = "DejaVu Sans"
LONGEST_NAME = 28
MOST_NAMES = 120  # Past this, names no longer fit along an axis.
MOST_COUNTS = 25  # Past this many classes, counts no longer fit in their cells.


def lines(
    path: Path,
    title: str,
    x: Sequence[float],
    series: Mapping[str, ArrayLike],
    *,
    xlabel: str,
    ylabel: str,
    log: str = "",
) -> None:
    """Draw each series' mean over its runs, shaped (runs, len(x)), in a band of one deviation."""
    with _axes(path, title, (7, 4.2), series) as axes:
        for name, values in series.items():
            runs = np.atleast_2d(np.asarray(values, float))
            mean, deviation = runs.mean(axis=0), runs.std(axis=0, ddof=int(len(runs) > 1))
            axes.plot(x, mean, marker="o" if len(x) <= 30 else "", markersize=4, label=name)
            axes.fill_between(x, mean - deviation, mean + deviation, alpha=0.15)
        axes.set(xlabel=xlabel, ylabel=ylabel, **{f"{axis}scale": "log" for axis in log})
        axes.grid(alpha=0.3)
        if len(series) > 1:
            axes.legend()


def bars(path: Path, title: str, values: Mapping[str, float], *, xlabel: str) -> None:
    height = 1.3 + 0.25 * min(len(values), MOST_NAMES)
    with _axes(path, title, (7, height), values) as axes:
        drawn = axes.barh(range(len(values)), list(values.values()))
        if len(values) <= MOST_NAMES:
            axes.set_yticks(range(len(values)), map(_legible, values))
            axes.bar_label(drawn, fmt="%.4g", padding=3, fontsize=8)
        axes.margins(x=0.08)
        axes.set(xlabel=xlabel, ylim=(len(values) - 0.4, -0.6))


def matrix(
    path: Path, title: str, counts: NDArray[np.int64], rows: Sequence[str], columns: Sequence[str]
) -> None:
    """Draw a confusion matrix, shaded by each cell's share of its row."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    width, height = (min(3 + 0.4 * len(names), 20) for names in (columns, rows))
    with _axes(path, title, (max(width, 6), height), [*rows, *columns]) as axes:
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set(xlabel="Predicted class", ylabel="True class")
        if len(columns) <= MOST_NAMES:
            slanted: dict[str, Any] = {"rotation": 45, "rotation_mode": "anchor", "ha": "right"}
            axes.set_xticks(range(len(columns)), map(_legible, columns), **slanted)
            axes.set_yticks(range(len(rows)), map(_legible, rows))
        for row, column in np.argwhere(counts) if len(columns) <= MOST_COUNTS else ():
            colour = "white" if shares[row, column] > 0.5 else "black"
            count = str(counts[row, column])
            axes.text(column, row, count, ha="center", va="center", color=colour, fontsize=8)


@contextmanager
def _axes(
    path: Path, title: str, size: tuple[float, float], names: Iterable[str]
) -> Iterator[Axes]:
    fonts = sorted({_font(c) or FONT for c in title + "".join(names)} - {FONT})
    with matplotlib.rc_context({"text.parse_math": False, "font.family": [FONT, *fonts]}):
        figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(title)
        axes = figure.subplots()
        yield axes
        _plain_log_ticks(axes)
        figure.savefig(path, dpi=110)


def _plain_log_ticks(axes: Axes) -> None:
    """Matplotlib writes a logarithmic axis in mathtext, which is switched off here."""
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")


@cache
def _font(character: str) -> str | None:
    """Return an installed font that can draw the character, the default one if it can."""
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != FONT):
        regular = font.weight == 400 and font.style == "normal" and "Last Resort" not in font.name
        if regular and font_manager.get_font(font.fname).get_char_index(ord(character)):
            return font.name
    return None


def _legible(name: str) -> str:
    """Escape the characters that no font can draw, and shorten a long name."""
    name = "".join(c if _font(c) else ascii(c)[1:-1] for c in name)
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
