"""`sarstream reproduce`: run a published protocol, and write its tables and plots."""

from pathlib import Path
from typing import Annotated

import typer

from sarstream.cli.options import SettingsOption
from sarstream.cli.output import say
from sarstream.errors import BadInput
from sarstream.evaluation.experiments import EXPERIMENTS

CATALOGUE = "\n\n".join(f"{name}: {entry.summary}" for name, entry in EXPERIMENTS.items())


def reproduce(
    experiment: Annotated[str, typer.Argument(help=f"One of these.\n\n{CATALOGUE}")],
    data: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="The data set's folder.")
    ] = None,
    out: Annotated[Path, typer.Option(help="Reports go to OUT/EXPERIMENT.")] = Path("reports"),
    quick: Annotated[bool, typer.Option("--quick", help="Run once, on part of the data.")] = False,
    repeats: Annotated[
        int | None, typer.Option(min=1, help="Repeats, in place of the protocol's number.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes to run at once.", show_default="one a core")
    ] = None,
    settings: SettingsOption = None,
) -> None:
    """Run a published protocol; write tables and plots."""
    if experiment not in EXPERIMENTS:
        raise BadInput(
            f"There is no experiment {experiment!r}. Choose one of: {', '.join(EXPERIMENTS)}."
        )
    if EXPERIMENTS[experiment].needs_data and data is None:
        raise BadInput(
            f"The experiment {experiment} needs a data set. Name its folder with --data."
        )
    if data and not EXPERIMENTS[experiment].needs_data:
        raise BadInput(f"The experiment {experiment} makes its own chips. Leave out --data.")

    from rich.console import Console

    from sarstream.evaluation.experiments.study import Study
    from sarstream.evaluation.report import Report
    from sarstream.runtime.presets import read_overrides

    overrides = read_overrides(settings) if settings else {}
    report = Report(out / experiment, EXPERIMENTS[experiment].summary, Console())
    Study(experiment, data or Path(), report, quick, jobs or -1, repeats, overrides).run()
    say(f"Wrote {report.folder / 'report.md'}, with its JSON and plots.")
