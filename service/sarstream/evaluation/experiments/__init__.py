"""What `sarstream reproduce` can run. An experiment is a function of a `Study`."""

from typing import NamedTuple


class Experiment(NamedTuple):
    function: str  # "module:name" in this package, imported only when it runs.
    summary: str
    needs_data: bool = True


EXPERIMENTS = {
    "sar-paper": Experiment("dang.paper:run", "Dang et al.'s Tables 3 to 5 and Figures 5 to 9"),
    "sar-paper-sweep": Experiment("dang.sweep:run", "Their λ, C and γ, swept on training chips"),
    "sar": Experiment(
        "sar:run", "The sar preset on MSTAR, under each of the next fifteen protocols"
    ),
    "standard": Experiment("sar:run", "Ten classes, learned at 17° and tested at 15°"),
    "variants": Experiment("sar:run", "The same, with BMP2 and T72 variants in the test"),
    "eoc1": Experiment("sar:run", "Four classes, learned at 17° and tested at 30°"),
    "eoc2": Experiment("sar:run", "Four classes, tested on five other T72 configurations"),
    "new-classes": Experiment("sar:run", "Classes added two at a time"),
    "few-chips": Experiment("sar:run", "Ten chips a class"),
    "rare-class": Experiment("sar:run", "Classes of ten chips among common ones"),
    "new-vehicle": Experiment("sar:run", "Ten chips of a vehicle that was unknown"),
    "shifts": Experiment("sar:run", "Test chips shifted by up to 8 pixels"),
    "renderings": Experiment("sar:run", "Learned on one rendering, tested on the others"),
    "clutter": Experiment("sar:run", "Test chips with another class's clutter"),
    "ground": Experiment("sar:run", "Test chips on darker, brighter and noisy ground"),
    "duplicates": Experiment("sar:run", "Every training chip five times, slightly changed"),
    "calibration": Experiment("sar:run", "Confidence against accuracy"),
    "unknown": Experiment("sar:run", "Withheld vehicles, SLICY, speckle and blank chips"),
    "ground-cover": Experiment("sensors:ground_cover", "Sentinel-1 ground cover, in five folds"),
    "ships": Experiment("sensors:ships", "Sentinel-1 ships, in five folds"),
    "simulated": Experiment("sensors:simulated", "Simulated ground cover and aircraft", False),
    "pool": Experiment("few_labels:mstar", "A few labels and a pool, on MSTAR"),
    "pool-sentinel1": Experiment("few_labels:sentinel1", "The same on ground cover and ships"),
    "pool-optical": Experiment("few_labels:optical", "The same on UC Merced"),
    "optical": Experiment("optical:run", "The optical preset on UC Merced, split by image"),
    "optical-paper": Experiment("sun:run", "Sun et al. on UC Merced, as published and by image"),
}
