"""The result of searching folders and manifests for chips."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypedDict

from sarstream.errors import BadInput
from sarstream.labels import class_key
from sarstream.records import Role, Scale

Omission = tuple[Path | str | None, str]  # What was left out, and why.


class Origin(TypedDict):
    """How an exported sample first reached a service."""

    name: str | None
    source: str | None
    arrived: str | None


class ChipFile(NamedTuple):
    path: Path
    label: str | None
    scale: Scale | None = None
    meta: Mapping[str, str] = {}
    name: str | None = None  # Of a chip that was cut from a scene: the scene's path and the box.
    # Only an export states these.
    band: str | None = None
    role: Role = "train"
    origin: Origin | None = None


@dataclass
class FoundChips:
    chips: list[ChipFile] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)  # Files that are not chips.
    failed: list[Omission] = field(default_factory=list)  # Files that look like unusable chips.
    seen: set[str] = field(default_factory=set)  # The absolute paths of all those files.
    lone: str | None = None  # A label that is only the name of the folder that was named.

    def check_lone(self, classes: Iterable[str]) -> None:
        """Refuse a lone folder's name, such as `unsorted`, unless it is one of these classes."""
        if self.lone and class_key(self.lone) not in map(class_key, classes):
            raise BadInput(
                f"The chips in the folder {self.lone!r} have no label: it has no class folders, "
                "and its name is not a known class. Name their class with --label, or say where "
                "it is in their paths with --label-from."
            )

    def keep(self, *roles: Role) -> None:
        """Skip an export's chips of the other roles."""
        others = [chip for chip in self.chips if chip.role not in roles]
        self.skipped += [(chip.path, f"Its role is {chip.role}.") for chip in others]
        self.chips = [chip for chip in self.chips if chip.role in roles]
