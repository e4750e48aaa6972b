"""A pattern such as `{label}/*/*` or `**/{label}_x*`, which says where a path holds the class."""

import re
from pathlib import Path

from sarstream.datasets.file_index import absolute
from sarstream.errors import BadInput

WILDCARDS = {"{label}": "([^/]+?)", "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class LabelPattern:
    def __init__(self, text: str) -> None:
        self.text = text
        if text.count("{label}") != 1:
            raise BadInput(
                f"The pattern {text!r} must hold {{label}} once, as in '{{label}}/*/*' or "
                "'**/{label}_*'."
            )
        pieces = re.split(r"(\{label\}|\*\*/?|[*?])", text.replace("\\", "/").removeprefix("./"))
        self._regex = "".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)

    def label(self, path: Path, root: Path) -> str | None:
        """Match the path below the folder `root` or, for a file named itself, the path's end."""
        if path == root:
            found = re.fullmatch(f".*/{self._regex}", Path(absolute(path)).as_posix())
        else:
            found = re.fullmatch(self._regex, path.relative_to(root).as_posix())
        return found[1] if found else None
