"""The [engine] table of each engine."""

from typing import Annotated, Literal

from pydantic import Field

from sarstream.runtime.engines.base import SettingsTable


class InmfSettings(SettingsTable):
    rank: int = Field(128, ge=1, le=1024)
    p: float = Field(0.5, gt=0, le=1)
    lam: float = Field(1e-4, ge=0, le=1e6)
    solver: Literal["cd", "mu"] = "cd"
    batch_size: int = Field(256, ge=1)
    sweeps: int = Field(8, ge=1, le=1000)
    max_iter: int = Field(20, ge=1, le=10_000)
    rehearsals: int = Field(2, ge=0, le=100)
    metric: Literal["basis", "codes"] = "basis"
    C: float = Field(10.0, gt=0, le=1e6)
    gamma: float | None = Field(None, gt=0, le=1e3)
    weights: dict[str, Annotated[float, Field(ge=0, le=1e3)]] | None = None
    tol: float = Field(0.02, ge=1e-4, le=0.5)
    max_support: int = Field(16_000, ge=100, le=1_000_000)


class DictionarySettings(SettingsTable):
    """The classifier's parameters, and two more for learning from a stream."""

    atoms_per_class: int = Field(ge=1, le=1024)
    max_atoms: int = Field(ge=1, le=2048)
    gamma: float = Field(gt=0, le=1e4)
    alpha: float = Field(ge=1e-6, le=1e6)
    beta: float = Field(ge=1e-6, le=1e6)
    lam: float = Field(ge=0, le=1)
    whitening: float = Field(ge=0, le=1000)
    rescale: bool
    max_support: int = Field(ge=2, le=10_000)
    max_iter: int = Field(ge=1, le=1000)
    warm_iter: int = Field(ge=1, le=1000)  # Iterations in a retrain that is not a refresh.
    max_samples: int = Field(ge=2, le=100_000)  # Above this, the oldest samples are left out.
