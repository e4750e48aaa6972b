"""What an experiment is given: the user's choices, a report to write to, and a way to run jobs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

from sarstream.evaluation.experiments import EXPERIMENTS
from sarstream.evaluation.report import Report

Result = TypeVar("Result")


@dataclass(frozen=True)
class Study:
    experiment: str
    data: Path
    report: Report
    quick: bool = False
    jobs: int = 1
    repeats: int | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)

    def seeds(self, usual: int) -> range:
        """Return a seed for each repeat: as many as were asked for, or else the `usual` number."""
        return range(self.repeats or (1 if self.quick else usual))

    def map(
        self, function: Callable[..., Result], calls: Iterable[tuple[Any, ...]], doing: str
    ) -> list[Result]:
        """Return `function(*call)` for each call, in parallel and with a progress bar."""
        tasks = [delayed(function)(*call) for call in calls]
        results = Parallel(self.jobs, return_as="generator")(tasks)
        return list(track(results, doing, len(tasks), console=Console(stderr=True)))

    def run(self) -> None:
        """Run the experiment, and save its report."""
        choices = {"experiment": self.experiment, "quick": self.quick, "overrides": self.overrides}
        self.report.record("run", choices)
        if self.quick:
            self.report.note("This is a quick run on part of the data. Do not quote its figures.")
        resolve_name(f"{__package__}.{EXPERIMENTS[self.experiment].function}")(self)
        self.report.save()
