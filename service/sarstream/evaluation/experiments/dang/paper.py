"""All of the paper's tables and figures, on each rendering of MSTAR."""

from itertools import islice

from threadpoolctl import threadpool_limits

from sarstream.evaluation.experiments.dang import recognition, updates
from sarstream.evaluation.experiments.dang.common import LabelledVectors, read
from sarstream.evaluation.experiments.study import Study
from sarstream.runtime.presets import Preset, load_preset

REPEATS = 10


def run(study: Study) -> None:
    preset, seeds = load_preset("sar-paper", study.overrides), study.seeds(REPEATS)
    data = read(study, preset, "train", "variants")
    calls = [(preset, *sets, seed) for sets in data.values() for seed in seeds]
    results = iter(study.map(_repeat, calls, "Repeating"))
    study.report.note(f"Means and standard deviations are over {len(seeds)} random order(s).")
    for rendering, (_, test) in data.items():
        recognised, updated = zip(*islice(results, len(seeds)), strict=True)
        recognition.write(study.report, rendering, recognised, test.labels)
        updates.write(study.report, rendering, updated)


def _repeat(
    preset: Preset, train: LabelledVectors, test: LabelledVectors, seed: int
) -> tuple[recognition.RecognitionRun, updates.UpdateRun]:
    with threadpool_limits(1):  # Idle threads spin, which would count as CPU time.
        return recognition.measure(preset, train, test, seed), updates.measure(preset, train, seed)
