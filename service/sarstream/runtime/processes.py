"""What every process of the service does first."""

import multiprocessing
import os
import signal
import threading

import numpy as np
from threadpoolctl import threadpool_limits

from sarstream.runtime.presets import Preset
from sarstream.runtime.trainer import Trainer


def warm_up(preset: Preset) -> None:
    """Learn and classify a little noise, so that no request waits for a kernel to compile."""
    noise = np.random.default_rng(0).integers(1, 255, (4, 64, 64), dtype=np.uint8)
    images = [*noise[:2], *noise[2:].astype(np.float32)]
    threadpool_limits(1)  # a process is one core's worth: more workers use more
    trainer = Trainer(preset)
    trainer.learn(images, ["a", "b", "a", "b"])
    if model := trainer.retrain():
        model.classify(images)


def end_with_parent(by: signal.Signals) -> None:
    """Signal this process when its parent ends, however that happens."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os.kill(os.getpid(), by)

        threading.Thread(target=watch, daemon=True).start()
