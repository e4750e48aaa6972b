"""Run the manual's code blocks as a user would, on simulated chips and a real service."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import typer.main

from sarstream.cli import app
from sarstream.datasets import mstar
from sarstream.runtime.presets import load_preset, read_overrides
from tests import files
from tests.datasets.cds import class_folders, write_cds
from tests.serving import environment, run

BLOCK = re.compile(r"(?ms)^```(sh|python|toml|csv)\n(.*?)^```")
# These set up the user's machine or shell, and are not the product's interface.
SET_UP = ("make ", "docker ", "source ", "export ", "#")
# These run for minutes or until they are stopped, and have their own tests. Here they are parsed.
ONLY_PARSED = re.compile(r"sarstream (serve|demo|reproduce)\b|.*postgresql://")
# What the Python examples expect their reader to have.
PYTHON_VARIABLES = """
import numpy
from sarstream.evaluation.simulator import simulate
images, labels = simulate(4)
other_images, stack = images[:2], numpy.stack(images)
"""


def code_blocks(root):
    """Map each page of the manual to its code blocks, as [language, code]."""
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    found = {page.name: BLOCK.findall(page.read_text()) for page in pages}
    return {name: blocks for name, blocks in found.items() if blocks}


def write_user_files(folder):
    """Write the files and folders that the examples name."""
    for seed, name in enumerate(["chips", "train", "test", "UCMerced_LandUse/Images"]):
        class_folders(folder / name, 4, seed, classes=2)
    (folder / "chips/tank").rename(folder / "chips/T72")
    (folder / "chips/truck").rename(folder / "chips/BMP2")
    pictures = "chip.png", "new.png", "a.png", "b.png", "images/0002.png"
    contents = {
        name: files.png(files.eight_bit(files.amplitude(seed=10 + k)))
        for k, name in enumerate(pictures)
    }
    in_decibels = 42112, "s", 0, '<GDALMetadata><Item name="UNITS">dB</Item></GDALMetadata>'
    for seed, name in enumerate(["new/0001.tif", "images/0001.tif"], 20):
        contents[name] = files.tiff(
            20 * np.log10(files.amplitude(seed=seed) + 1) + 30, extratags=[in_decibels]
        )
    contents["tank.jpg"] = files.pillow(files.eight_bit(files.amplitude(seed=30)), "JPEG")
    contents["labels.csv"] = b"file,label\na.png,T72\n"
    files.tree(folder, contents)
    (folder / "sentinel1").mkdir()
    splits = "train", "standard", "eoc1-train", "eoc1"
    write_cds(folder / "MSTAR", 2, views={view for name in splits for view in mstar.SPLITS[name]})
    for parent in ("data", "mstar"):
        (folder / parent).mkdir()
        (folder / parent / "JPEG").symlink_to(folder / "MSTAR")


class Reader:
    """A user with their files in `folder`, and a service that has learned `chips/`."""

    def __init__(self, folder, server, store):
        self.folder, self.server = folder, server.emptied()
        self.environment = environment({"SARSTREAM_URL": server.url, "no_proxy": "127.0.0.1"})
        self.environment["PATH"] = f"{Path(sys.executable).parent}:{self.environment['PATH']}"
        write_user_files(folder)
        (folder / "models").symlink_to(store)
        chips = [(path.read_bytes(), path.parent.name) for path in folder.glob("chips/*/*")]
        version = server.learn(sorted(chips))["model_version"]
        (folder / "model.npz").write_bytes(server.http.get(f"/versions/{version}/file").content)

    def follow(self, blocks):
        """Run a page's Python and then its other blocks. Return what the Python printed."""
        python = "\n".join(code for language, code in blocks if language == "python")
        printed = python and self._run(
            sys.executable, "-c", PYTHON_VARIABLES + self._localised(python)
        )
        for language, code in blocks:
            if language == "sh":
                for line in code.splitlines():
                    self._shell(self._localised(line))
            elif language == "toml":
                (self.folder / "mine.toml").write_text(code)
                load_preset("sar", read_overrides(self.folder / "mine.toml"))
            elif language == "csv":
                (self.folder / "list.csv").write_text(code)
                done = run("send", "--manifest", self.folder / "list.csv", "--url", self.server.url)
                assert done.returncode == 0, done.stderr
        return printed

    def _localised(self, code):
        """Point an example at this service and this folder, and at nothing else."""
        code = re.sub(r"(localhost|127\.0\.0\.1):8000", f"127.0.0.1:{self.server.port}", code)
        return code.replace("/backups/", "backups/").replace("export chips/", "export exported/")

    def _shell(self, line):
        if ONLY_PARSED.match(line):
            _, name, *arguments = shlex.split(line.replace(" &", ""), comments=True)
            arguments = [
                str(self.folder / a) if (self.folder / a).exists() else a for a in arguments
            ]
            typer.main.get_command(app).commands[name].make_context(name, arguments)
        elif line and not line.startswith(SET_UP):
            self._run("bash", "-c", line.replace("curl ", "curl --fail-with-body "))

    def _run(self, *command):
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}\n{done.stderr}"
        return done.stdout
