"""One run's results, in a folder: `report.md` to read, `report.json` for programs, and plots."""

import json
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sarstream.errors import BadInput
from sarstream.evaluation import plots
from sarstream.text import printable


@dataclass(frozen=True)
class Spread:
    """A figure over repeated runs. It prints as their mean and standard deviation."""

    runs: tuple[float, ...]
    digits: int = 2

    @classmethod
    def of(cls, runs: Iterable[float], digits: int = 2) -> "Spread":
        return cls(tuple(map(float, runs)), digits)

    @property
    def mean(self) -> float:
        return statistics.fmean(self.runs)

    @property
    def deviation(self) -> float:
        return statistics.stdev(self.runs) if len(self.runs) > 1 else 0.0

    def __str__(self) -> str:
        mean = f"{self.mean:.{self.digits}f}"
        return f"{mean} ± {self.deviation:.{self.digits}f}" if len(self.runs) > 1 else mean


Cell = str | int | float | Spread | None


def accuracy(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Return the percentage of labels that agree."""
    return 100 * float(np.mean(np.asarray(truth) == np.asarray(predicted)))


def accuracy_by_class(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    truth, predicted = np.asarray(truth), np.asarray(predicted)
    return {str(name): accuracy(name, predicted[truth == name]) for name in np.unique(truth)}


class Report:
    """Each result has a `name`, which is its key in `report.json` and its plot's file name.

    Tables and notes also go to `console`, as they come.
    """

    def __init__(self, folder: Path, title: str, console: Console | None = None) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
        except OSError as error:
            raise BadInput(
                f"Cannot write reports to {folder}: {error.strerror}. Name another with --out."
            ) from error
        self.folder = folder
        self.results: dict[str, Any] = {}
        self._console = console or Console(quiet=True)
        self._blocks = [f"# {_markdown(title)}"]

    def record(self, name: str, value: Any) -> None:
        """Keep a value for `report.json` alone."""
        self.results[name] = value

    def note(self, text: str) -> None:
        self.results.setdefault("notes", []).append(text)
        self._blocks.append(_markdown(text))
        self._console.print(Text(printable(text)), soft_wrap=True)

    def table(
        self, name: str, title: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]
    ) -> None:
        """Add a table whose first column names its rows."""
        rows = list(rows)
        self.results[name] = {
            str(row[0]): dict(zip(header[1:], row[1:], strict=True)) for row in rows
        }
        texts = [[_text(cell) for cell in row] for row in (header, *rows)]
        lines = [f"| {' | '.join(map(_markdown, row))} |" for row in texts]
        lines.insert(1, "|---" * len(header) + "|")
        self._blocks += [f"## {_markdown(title)}", "\n".join(lines)]

        table = Table()
        for index, heading in enumerate(texts[0]):
            table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
        for row in texts[1:]:
            table.add_row(*map(Text, row))
        self._console.print(Text(f"\n{title}", "bold"), table)

    def lines(
        self,
        name: str,
        title: str,
        x: Sequence[float],
        series: Mapping[str, ArrayLike],
        *,
        xlabel: str,
        ylabel: str,
        log: str = "",
    ) -> None:
        """Plot series shaped (len(x),) or (runs, len(x)). `log` is "x", "y" or "xy"."""
        self.results[name] = {"x": x, "series": series}
        path = self._picture(name, title)
        plots.lines(path, title, x, series, xlabel=xlabel, ylabel=ylabel, log=log)

    def bars(self, name: str, title: str, values: Mapping[str, float], *, xlabel: str) -> None:
        self.results[name] = values
        plots.bars(self._picture(name, title), title, values, xlabel=xlabel)

    def confusion(self, name: str, title: str, truth: ArrayLike, predicted: ArrayLike) -> None:
        """Plot how often each true class (a row) was given each label (a column)."""
        truth, predicted = np.ravel(truth), np.ravel(predicted)
        rows, columns = np.unique(truth), np.union1d(truth, predicted)
        counts = np.zeros((len(rows), len(columns)), np.int64)
        np.add.at(counts, (rows.searchsorted(truth), columns.searchsorted(predicted)), 1)
        self.results[name] = {"true": rows, "predicted": columns, "counts": counts}
        plots.matrix(self._picture(name, title), title, counts, rows.tolist(), columns.tolist())

    def save(self) -> None:
        results = json.dumps(self.results, default=_jsonable, ensure_ascii=False, indent=1)
        for name, text in ("json", results), ("md", "\n\n".join(self._blocks)):
            (self.folder / f"report.{name}").write_text(f"{text}\n", "utf-8", "backslashreplace")

    def _picture(self, name: str, title: str) -> Path:
        self._blocks.append(f"![{_markdown(title)}]({name}.png)")
        return self.folder / f"{name}.png"


def _text(cell: Cell) -> str:
    if cell is None:
        return ""
    return f"{cell:.2f}" if isinstance(cell, float) else printable(cell)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def _jsonable(value: Any) -> Any:
    if isinstance(value, Spread):
        return {"mean": value.mean, "deviation": value.deviation, "runs": value.runs}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
