"""Protocols for the `sar` preset on MSTAR. Each is a list of figures, measured on some trials."""

from collections.abc import Callable, Mapping
from pathlib import Path

from sarstream.evaluation.experiments import alterations, measures, trials
from sarstream.evaluation.experiments.trials import ChipSet, Training, Trial

# A name, then a measure and the trials whose answers it takes.
Measurement = tuple[str, Callable[..., float], *tuple[Trial, ...]]

TRAIN, TEST = ChipSet("train"), ChipSet("standard")
ALL = Training(TRAIN, trials.shuffled)
PAIRS = Training(TRAIN, trials.two_classes_at_a_time)
SEVEN = Training(ChipSet("unknown-train"), trials.shuffled)
SEVEN_CROPPED = Training(ChipSet("unknown-train", alterations.cropped), trials.shuffled)

STANDARD = Trial(ALL, TEST)
VARIANTS = Trial(ALL, ChipSet("variants"))
EOC1 = Trial(Training(ChipSet("eoc1-train"), trials.shuffled), ChipSet("eoc1"))
EOC2 = Trial(Training(ChipSet("eoc2-train"), trials.shuffled), ChipSet("eoc2"))
FEW = Trial(Training(TRAIN, trials.few_of_each), TEST)
RARE = Trial(Training(TRAIN, trials.few_of_some), TEST)
ONE = Trial(Training(TRAIN, trials.one_of_each), TEST)
NEW = Trial(Training(TRAIN, trials.new_vehicle_last), TEST)
REPEATED = Trial(Training(ChipSet("train", alterations.five_times), trials.in_few_batches), TEST)
UNKNOWN = Trial(SEVEN, TEST)


def _recognition(trial: Trial) -> list[Measurement]:
    return [("Accuracy, %", measures.accuracy, trial), ("Flagged, %", measures.flagged, trial)]


def _against_standard(change: str, trial: Trial) -> list[Measurement]:
    return [
        (f"{change}: accuracy, %", measures.accuracy, trial),
        (f"{change}: points lost", measures.loss, STANDARD, trial),
        (f"{change}: flagged, %", measures.flagged, trial),
    ]


def _altered(alteration: alterations.Alteration, training: Training = ALL) -> Trial:
    return Trial(training, ChipSet("standard", alteration))


def _on_other_ground(change: str, alteration: alterations.Alteration) -> list[Measurement]:
    trial = _altered(alteration)
    calibration = f"{change}: calibration error", measures.calibration_error, trial
    return [*_against_standard(change, trial), calibration]


def across(renderings: Mapping[Path, str]) -> list[Measurement]:
    """Return the protocol that tests the standard model on each of these renderings."""
    figures: list[Measurement] = []
    for rendering, name in renderings.items():
        trial = Trial(ALL, ChipSet("standard", rendering=rendering))
        figures += _against_standard(f"Tested on {name}", trial)
        figures.append((f"Tested on {name}: chips", measures.chips, trial))
    return figures


PROTOCOLS: dict[str, list[Measurement]] = {
    "standard": _recognition(STANDARD),
    "variants": [
        *_recognition(VARIANTS),
        ("Variants alone: flagged, %", measures.flagged_unseen, STANDARD, VARIANTS),
    ],
    "eoc1": _recognition(EOC1),
    "eoc2": _recognition(EOC2),
    "new-classes": [
        *(
            (
                f"{2 * n + 2} classes: accuracy, %",
                measures.accuracy_on_learned,
                Trial(PAIRS, TEST, n),
            )
            for n in range(4)
        ),
        *_against_standard("10 classes", Trial(PAIRS, TEST)),
    ],
    "few-chips": _recognition(FEW),
    "rare-class": [
        ("Rare classes: accuracy, %", measures.accuracy_on_rare, RARE),
        ("The same classes when all are rare, %", measures.accuracy_on_rare, FEW, RARE),
        ("Common classes: accuracy, %", measures.accuracy_on_common, RARE),
        ("Rare classes: flagged, %", measures.flagged_rare, RARE),
        ("Common classes: flagged, %", measures.flagged_common, RARE),
    ],
    "new-vehicle": [
        ("The new vehicle: named and not flagged, %", measures.rare_and_known, NEW),
        ("The other withheld vehicles flagged, %", measures.flagged_withheld, NEW),
    ],
    "shifts": _against_standard("Shifted", _altered(alterations.shifted)),
    "clutter": _against_standard("Other clutter", _altered(alterations.other_clutter)),
    "ground": [
        *_on_other_ground("Half as bright", alterations.darker_ground),
        *_on_other_ground("Twice as bright", alterations.brighter_ground),
        *_on_other_ground("Noise added", alterations.noisy),
    ],
    "duplicates": [
        *_recognition(REPEATED),
        ("Calibration error", measures.calibration_error, REPEATED),
    ],
    "calibration": [
        ("With variants: calibration error", measures.calibration_error, VARIANTS),
        ("With variants: mean confidence, %", measures.mean_confidence, VARIANTS),
        ("With variants: accuracy, %", measures.accuracy, VARIANTS),
        ("Standard: calibration error", measures.calibration_error, STANDARD),
        ("Ten chips a class: calibration error", measures.calibration_error, FEW),
        ("One chip a class: calibration error", measures.calibration_error, ONE),
        ("One chip a class: confidence when wrong, %", measures.confidence_when_wrong, ONE),
    ],
    "unknown": [
        ("AUROC", measures.auroc, UNKNOWN),
        ("Known classes flagged, %", measures.flagged_known, UNKNOWN),
        ("Withheld vehicles flagged, %", measures.flagged_withheld, UNKNOWN),
        ("Speckle flagged, %", measures.flagged, _altered(alterations.speckle, SEVEN)),
        ("Clutter alone flagged, %", measures.flagged, _altered(alterations.clutter_alone, SEVEN)),
        ("Blank chips flagged, %", measures.flagged, _altered(alterations.blank, SEVEN)),
        (
            "All cropped alike: SLICY flagged, %",
            measures.flagged,
            Trial(SEVEN_CROPPED, ChipSet("slicy", alterations.cropped)),
        ),
        (
            "All cropped alike: known classes flagged, %",
            measures.flagged_known,
            _altered(alterations.cropped, SEVEN_CROPPED),
        ),
    ],
}
