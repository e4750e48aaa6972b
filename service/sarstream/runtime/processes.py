"""What every process of the service does first."""

import multiprocessing
import os
import signal
import threading

import numpy as np
from threadpoolctl import threadpool_limits

from sarstream import formats
from sarstream.runtime.presets import Preset
from sarstream.runtime.trainer import Trainer


def warm_up(preset: Preset, *, learning: bool) -> None:
    """Work on a little noise, so that no request waits for a kernel to compile.

    A server needs only the features' kernels: loading a model warms that model's.
    """
    noise = np.random.default_rng(0).integers(1, 255, (64, 64), dtype=np.uint8)
    files = [formats.to_npy(image) for image in (noise, noise.T.astype(np.float32))]
    images = [formats.decode(file, "amplitude", radar=preset.radar).pixels for file in files]
    images += [image[::-1].copy() for image in images]  # numba compiles writable arrays apart
    preset.make_features().transform(images)
    if learning:
        trainer = Trainer(preset)
        trainer.learn(images, ["a", "b", "a", "b"])
        trainer.retrain()
    threadpool_limits(1)  # a process is one core's worth: more workers use more


def end_with_parent(by: signal.Signals) -> None:
    """Signal this process when its parent ends, however that happens."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os.kill(os.getpid(), by)

        threading.Thread(target=watch, daemon=True).start()
