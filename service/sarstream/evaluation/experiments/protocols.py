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
UNKNOWN = Trial(SEVEN, TEST)


def _against_standard(change: str, trial: Trial) -> list[Measurement]:
    return [
        (f"{change}: accuracy, %", measures.accuracy, trial),
        (f"{change}: points lost", measures.loss, STANDARD, trial),
    ]


def _altered(alteration: alterations.Alteration, training: Training = ALL) -> Trial:
    return Trial(training, ChipSet("standard", alteration))


def across(renderings: Mapping[Path, str]) -> list[Measurement]:
    """Return the protocol that tests the standard model on each of these renderings."""
    figures: list[Measurement] = []
    for rendering, name in renderings.items():
        trial = Trial(ALL, ChipSet("standard", rendering=rendering))
        figures += _against_standard(f"Tested on {name}", trial)
        figures.append((f"Tested on {name}: chips", measures.chips, trial))
    return figures


PROTOCOLS: dict[str, list[Measurement]] = {
    "standard": [("Accuracy, %", measures.accuracy, STANDARD)],
    "variants": [("Accuracy, %", measures.accuracy, VARIANTS)],
    "eoc1": [("Accuracy, %", measures.accuracy, EOC1)],
    "eoc2": [("Accuracy, %", measures.accuracy, EOC2)],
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
    "few-chips": [("Accuracy, %", measures.accuracy, FEW)],
    "rare-class": [
        ("Rare classes: accuracy, %", measures.accuracy_on_rare, RARE),
        ("The same classes when all are rare, %", measures.accuracy_on_rare, FEW, RARE),
        ("Common classes: accuracy, %", measures.accuracy_on_common, RARE),
    ],
    "shifts": _against_standard("Shifted", _altered(alterations.shifted)),
    "clutter": [
        *_against_standard("As bright as before", _altered(alterations.other_clutter_levelled)),
        *_against_standard("At its own brightness", _altered(alterations.other_clutter)),
    ],
    "calibration": [
        ("With variants: calibration error", measures.calibration_error, VARIANTS),
        ("With variants: mean confidence, %", measures.mean_confidence, VARIANTS),
        ("With variants: accuracy, %", measures.accuracy, VARIANTS),
        ("Standard: calibration error", measures.calibration_error, STANDARD),
        ("Ten chips a class: calibration error", measures.calibration_error, FEW),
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
