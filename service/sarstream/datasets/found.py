"""The result of searching folders and manifests for chips."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sarstream.records import Scale

Omission = tuple[Path | str | None, str]  # What was left out, and why.


class ChipFile(NamedTuple):
    path: Path
    label: str | None
    scale: Scale | None = None  # From the manifest.


@dataclass
class FoundChips:
    chips: list[ChipFile] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)  # Files that are not chips.
    failed: list[Omission] = field(default_factory=list)  # Files that look like unusable chips.
