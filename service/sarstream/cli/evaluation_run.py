"""The ways in which `sarstream evaluate` gets a model and scores it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sarstream.cli.output import found_chips, tracked
from sarstream.client import Client
from sarstream.datasets.batches import load, read_each
from sarstream.datasets.found import FoundChips
from sarstream.errors import BadInput, Conflict, NotFound, SarstreamError, UnreadableModel
from sarstream.evaluation import scoring
from sarstream.evaluation.experiments.trials import Answers
from sarstream.evaluation.folds import cross_validate
from sarstream.evaluation.report import Report
from sarstream.evaluation.scoring import LabelledChip
from sarstream.formats import Array, ChipReader
from sarstream.records import Scale
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset


@dataclass
class EvaluationRun:
    """Each public method writes the whole report, and returns the accuracy."""

    report: Report
    found: FoundChips  # The test chips, and every file that was left out.
    scale: Scale | None
    band: str | None
    by: list[str]

    def cross_validate(self, preset: Preset, folds: int, group: str | None) -> float:
        self.found.check_lone(())
        chips = self._read(self.found, preset.make_reader(training=True))
        answers = cross_validate(self.report, preset, chips, folds, group)
        return self._finish(answers, chips)

    def train(self, preset: Preset, training: FoundChips) -> float:
        self.found.failed += training.failed
        reader = preset.make_reader(training=True)
        chips = self._read(training, reader)
        models = list(scoring.train(preset, chips))
        training.check_lone(str(chip.label) for chip in self.found.chips)
        self.report.note(f"The model is the preset {preset.name}, on {len(chips):,} chips.")
        tests = self._tests(models[-1], replace(reader, training=False))
        self.found.skipped += training.skipped
        learned = ((str(upload["name"]), chip.pixels) for upload, chip in chips)
        return self._score(models, scoring.without_duplicates(self.report, tests, learned))

    def score_file(self, path: Path) -> float:
        model = Model.load(path)
        self.report.note(
            f"The model is the file {path}. It does not hold its training chips, so duplicates "
            "of them are not left out."
        )
        return self._score([model], self._tests(model, model.reader))

    def score_service(self, client: Client, version: int | None) -> float:
        if (version := version or client.model()["version"]) is None:
            raise Conflict("The service has no model yet. Send chips of two classes first.")
        *_, model = models = _versions(client, version)
        self.report.note(f"The model is version {version} of {client.url}.")
        self.report.record("version", version)
        tests, learned = self._tests(model, model.reader), self._samples(client, model.reader)
        return self._score(models, scoring.without_duplicates(self.report, tests, learned))

    def _tests(self, model: Model, reader: ChipReader) -> list[LabelledChip]:
        self.found.check_lone(model.classes)
        return self._read(self.found, reader)

    def _read(self, files: FoundChips, reader: ChipReader) -> list[LabelledChip]:
        chips, failed = tracked(found_chips(files), "Reading"), self.found.failed
        uploads = load(chips, failed, self.scale, self.band, lambda: reader.bands)
        if usable := list(read_each(uploads, failed, reader)):
            return usable
        raise BadInput("No chip could be read. See the causes above.")

    def _samples(self, client: Client, reader: ChipReader) -> Iterator[tuple[str, Array]]:
        """Yield the chips that the service has learned from, which include its pool."""
        for file in client.sample_files():
            name = f"sample {file['id']}"
            try:
                if file["role"] != "check":
                    yield name, reader.read_stored(file).pixels
            except SarstreamError as error:
                self.found.failed.append((name, str(error)))

    def _score(self, models: list[Model], tests: list[LabelledChip]) -> float:
        return self._finish(scoring.score(self.report, models, tests), tests)

    def _finish(self, answers: Answers, tests: list[LabelledChip]) -> float:
        for key in self.by:
            scoring.by_metadata(self.report, answers, tests, key)
        accuracy = scoring.summarise(self.report, answers)
        self.report.record("skipped", {str(path): why for path, why in self.found.skipped})
        self.report.record("failed", {str(path): why for path, why in self.found.failed})
        self.report.save()
        return accuracy


def _versions(client: Client, last: int) -> list[Model]:
    """Return some kept models that lead up to a version, and then that version.

    They are downloaded, since a busy service may prune a version in the middle of a test.
    """
    models = [Model.from_bytes(client.download(last))]
    kept = client.versions(kept=True)
    older = sorted(v["version"] for v in kept if v["version"] < last and not v["outdated"])
    for version in older[:: len(older) // scoring.CURVE_POINTS + 1]:
        with suppress(NotFound, UnreadableModel):
            model = Model.from_bytes(client.download(version))
            if model.preset.fingerprint == models[-1].preset.fingerprint:
                models.insert(-1, model)
    return models
