"""Simulated chips, saved as users have them: in class folders, or in the layout of MSTAR's CDs."""

import numpy as np
from PIL import Image

from sarstream.datasets import mstar
from sarstream.evaluation import simulator

VIEWS = sorted({view for split in mstar.SPLITS.values() for view in split})
LABELS = sorted({view.label for view in VIEWS})


def eight_bit(chip):
    return np.round(chip / chip.max() * 255).astype(np.uint8)


def save(chip, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(eight_bit(chip)).save(path, **options)
    return path


def class_folders(root, per_class, seed, classes=3):
    chips, labels = simulator.simulate(per_class, classes=classes, seed=seed)
    for index, (chip, label) in enumerate(zip(chips, labels, strict=True)):
        save(chip, root / label / f"{index}.png")
    return root


def folder_of(view):
    if view.serial.startswith("A"):
        return f"MSTAR_PUBLIC_T_72_VARIANTS/{view.depression}_DEG/COL2/SCENE1/{view.serial}"
    if view.serial:
        return f"MSTAR_PUBLIC_TARGETS/TARGETS/{view.depression}_DEG/{view.label}/SN_{view.serial}"
    return f"MSTAR_PUBLIC_MIXED/{view.depression}_DEG/COL2/SCENE1/{view.label}"


def write_cds(root, per_view, suffix="png", views=VIEWS):
    """Write one rendering. Poses span a narrow arc, so that a few chips teach a class."""
    for view in views:
        rng = np.random.default_rng(VIEWS.index(view))
        shape = simulator.class_shape(LABELS.index(view.label), 28)
        for index in range(per_view):
            chip = simulator.render(shape, rng.uniform(0.3, 0.6), 88, rng)
            save(chip, root / folder_of(view) / f"HB{view.depression}{index:03}.000.{suffix}")
    return root
