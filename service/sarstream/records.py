"""The records that pass between the store, the operations, the HTTP API and the client.

They are typed dictionaries, so the same record is a store's result, a JSON answer and the value
that the client returns. docs/api.md explains the fields.
"""

from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict  # Before Python 3.12, pydantic cannot use typing's.

Scale = Literal["amplitude", "intensity", "db"]
Role = Literal["train", "check", "pool"]
KeyKind = Literal["read", "ingest", "write"]
OperationKind = Literal[
    "add", "relabel", "merge", "delete", "undo", "erase", "pin", "unpin", "rebuild"
]


class _Format:
    """Gives a text field its format in the OpenAPI document, without importing pydantic."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, str]:
        return {"type": "string", "format": self.name}


Time = Annotated[str, _Format("date-time")]  # ISO 8601, in UTC.


class SampleDetails(TypedDict):
    """What a sender says about a chip, apart from its label. It stays with the sample."""

    name: str | None
    source: str | None
    scale: Scale | None
    band: str | None  # The one band to take from the file, by name or by number from 1.
    meta: dict[str, str]


class Upload(SampleDetails):
    """A chip on its way in, from a request, a folder or a Python call."""

    label: str | None
    data: Any  # A file's bytes, an array of pixels, or a `Chip` that was already read.
    arrived: Time | None  # When it first arrived, if it comes from an export.


class Sample(SampleDetails):
    """A stored sample. `predicted` is the label that it got before it was learned."""

    id: int
    label: str | None  # None in the pool.
    role: Role
    arrived: Time
    sha256: str
    predicted: str | None


class SampleFile(Sample):
    """A stored sample with the bytes that were sent, which JSON holds in base64."""

    data: Annotated[bytes, _Format("byte")]


class Suspect(Sample):
    """A stored sample, how wrong its label looks from 0 to 1, and the nearest other class."""

    suspicion: float
    suggested: str


def upload(
    data: Any,
    name: str | None = None,
    label: str | None = None,
    scale: Scale | None = None,
    source: str | None = None,
    *,
    band: str | None = None,
    meta: dict[str, str] | None = None,
    arrived: str | None = None,
) -> Upload:
    details = SampleDetails(name=name, source=source, scale=scale, band=band, meta=meta or {})
    return {**details, "data": data, "label": label, "arrived": arrived}


class SamplePage(TypedDict):
    samples: list[Sample]
    next: int | None
    total: int


class SuspectPage(TypedDict):
    samples: list[Suspect]
    next: int | None
    total: int


class FilePage(TypedDict):
    samples: list[SampleFile]
    next: int | None


class Receipt(TypedDict):
    """Where a chip is stored, and whether it was there already."""

    id: int
    label: str | None
    duplicate: bool


class VersionNotice(TypedDict):
    """A version that is not serving although it is the latest or pinned, and the reason."""

    version: int
    reason: str


class Waited(TypedDict):
    """What an answer gains with `wait=true`, if the version that has the change is held back."""

    held_back: NotRequired[VersionNotice]


class Added(Waited):
    samples: list[Receipt]
    model_version: int | None


class Changed(Waited):
    changed: int


class ChangedSample(Sample, Waited):
    """A sample that was just relabelled or deleted."""


class Undone(Changed):
    skipped: int  # The samples that were left alone.


class Operation(TypedDict):
    """What one request did, when, and with which kind of key."""

    id: int
    kind: OperationKind
    time: Time
    key: KeyKind | None
    count: int
    conditions: dict[str, Any]
    details: dict[str, Any]


class OperationPage(TypedDict):
    operations: list[Operation]
    next: int | None


class SampleEvent(Operation):
    """An operation, with the label and the role that it gave one sample. A delete gives neither."""

    label: str | None
    role: Role | None


class SampleWithHistory(Sample):
    history: list[SampleEvent]


class Trash(TypedDict):
    samples: int
    expires: Time | None  # When the first of them will be erased.


class SourceCount(TypedDict):
    source: str
    samples: int


class Sources(TypedDict):
    sources: list[SourceCount]


class Neighbour(TypedDict):
    id: int
    label: str | None  # None in the pool.
    distance: float


class Suggested(Sample):
    """A pool sample that is worth labelling. `suggested` comes from the model, not a person."""

    suggested: str | None
    neighbours: list[Neighbour]


class Suggestions(TypedDict):
    samples: list[Suggested]


class PoolSize(TypedDict):
    samples: int
    inferred: int


class Explanation(TypedDict):
    """Why a chip got its label. The pictures are PNG files, as `data:` URLs."""

    image: str
    seen: str | None
    reconstruction: str | None
    nearest: list[Neighbour]


class Prediction(TypedDict):
    """The answer for one chip."""

    label: str
    confidence: float
    unknown: bool
    novelty: float
    few_chips: bool  # Whether the label's class has too few training chips to be relied on.
    scores: dict[str, float]
    explanation: NotRequired[Explanation]
    kept: NotRequired[int]  # With keep=unsure, the id under which the chip is stored.


class Classified(TypedDict):
    model_version: int
    predictions: list[Prediction]


class Share(TypedDict):
    samples: int
    accuracy: float | None


class CheckScore(Share):
    """A version's accuracy on the check set, in all and for each class."""

    classes: dict[str, Share]


class Disagreement(TypedDict):
    """The share of a source's recent labels that the model did not predict."""

    source: str | None
    samples: int
    disagreement: float


class Input(TypedDict):
    """What every chip of the service is."""

    scale: Scale | None
    bands: list[str]
    calibrated: bool


class Status(TypedDict):
    """The state of the service. `version` is the one that is serving."""

    version: int | None
    latest: int | None
    pinned: bool
    error: str | None
    unreadable: VersionNotice | None
    held_back: VersionNotice | None
    preset: str
    input: Input
    choices: dict[str, Any]
    samples: int
    pending: int
    classes: dict[str, int]
    accuracy: float | None
    pool: PoolSize
    operation: int  # The id of the newest one, or 0.
    check: CheckScore
    sources: list[Disagreement]


class Figures(TypedDict):
    """What the learner measured when it published a version."""

    preset: str
    samples: int
    classes: int
    accuracy: float | None
    reconstruction_error: float
    support_vectors: int
    folded: int  # How many chips the basis has been updated with.
    skipped: int
    update_seconds: float
    retrain_seconds: float


class Version(Figures):
    """A model version. While it is `kept`, it can be pinned, asked and downloaded."""

    version: int
    created: Time
    kept: bool
    check: CheckScore | None
    held_back: bool
    outdated: bool  # It learned samples that were deleted or relabelled later.


class VersionPage(TypedDict):
    versions: list[Version]
    next: int | None


class Outcome(TypedDict):
    label: str
    predicted: str
    count: int


class Confusion(TypedDict):
    outcomes: list[Outcome]


class Basis(TypedDict):
    model_version: int
    atoms: list[str]
