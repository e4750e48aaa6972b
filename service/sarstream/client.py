"""A client for the service. Failures are the exceptions in `sarstream.errors`."""

import base64
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack, cast

import httpx
import tenacity

from sarstream.errors import BadInput, Conflict, SarstreamError, Unavailable
from sarstream.formats import Array, as_file, as_list
from sarstream.records import (
    Added,
    Classified,
    Operation,
    OperationKind,
    Role,
    Sample,
    SampleFile,
    SampleWithHistory,
    Scale,
    Status,
    Suggested,
    Suspect,
    Undone,
    Upload,
    Version,
)
from sarstream.text import printable

DEFAULT_URL = "http://127.0.0.1:8000"
ERRORS = {error.status: error for error in SarstreamError.__subclasses__()}
LONGEST_PAUSE = 30.0
_FULL_PAGES = {"limit": 1000}

# A file's path, its bytes, an array of pixels, or a pair of a name and bytes or an array.
ChipToSend = str | Path | bytes | Array | tuple[str, bytes | Array]


class AddResult(Added):
    late: bool  # True if the chips are stored, but not in use yet despite `wait`.


class Conditions(TypedDict, total=False):
    label: str
    source: str
    since: datetime
    until: datetime
    name: str
    sha256: str
    meta: Mapping[str, str]
    predicted: str
    role: Role | Literal["any"]


class Client:
    """Talks to a running service. Threads may share a client.

    A request that the service did not accept is tried again. So is one whose answer was lost, if
    repeating it can do no harm. A refusal raises a subclass of `SarstreamError`.

    Parameters
    ----------
    url : str or None, default=None
        The service's address. None means SARSTREAM_URL, or else http://127.0.0.1:8000.
    key : str or None, default=None
        The key to send, if the service has keys. None means SARSTREAM_KEY.
    retries : int, default=5
        How many more times to try a request that failed.
    timeout : float, default=120
        The seconds to wait for an answer.

    Examples
    --------
    >>> from sarstream import Client, simulate
    >>> images, labels = simulate(5, classes=2)  # Ten arrays of shape (96, 96).
    >>> with Client() as client:
    ...     added = client.add(images, labels, wait=True)
    ...     answer = client.classify(images[:1])
    >>> len(added["samples"]), answer["predictions"][0]["label"] == labels[0]
    (10, True)
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 5,
        timeout: float = 120,
    ) -> None:
        url = url or os.environ.get("SARSTREAM_URL") or DEFAULT_URL
        key = (key or os.environ.get("SARSTREAM_KEY", "")).strip()
        if not key.isprintable():
            raise BadInput("The key holds a control character. Copy it again.")
        try:
            self._http = httpx.Client(
                base_url=url if "://" in url else f"http://{url}",
                headers={b"Authorization": f"Bearer {key}".encode()} if key else None,
                timeout=httpx.Timeout(timeout, connect=5),
                mounts={"all://127.0.0.1": None, "all://localhost": None},  # Bypass any proxy.
            )
        except httpx.InvalidURL as error:
            raise BadInput(f"The URL is wrong: {error}. Give one like {DEFAULT_URL}.") from None
        self.url = str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")
        self._retries = retries

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def add(
        self,
        chips: Iterable[ChipToSend],
        labels: str | Sequence[str] = (),
        *,
        source: str | None = None,
        scale: Scale | None = None,
        band: str | int | None = None,
        meta: Mapping[str, str] | None = None,
        role: Role = "train",
        wait: bool = False,
    ) -> AddResult:
        """Store labelled chips. If one is refused, none is stored.

        A chip is a path, a file's bytes, a (name, bytes) pair or an array (H, W). `labels` is one
        label for all, or one for each. A Phoenix file without a label takes its header's.
        With `wait`, this returns once a model has learned the chips. The role "check" holds them
        out to score each version, and the role "pool" takes no labels.
        """
        query = _query(source=source, scale=scale, band=band, meta=meta, wait=wait)
        form = {"label": [labels] if isinstance(labels, str) else list(map(str, labels))}
        return self._add(role, query, files=_files(chips), data=form)

    def add_uploads(
        self, uploads: Sequence[Upload], *, role: Role = "train", wait: bool = False
    ) -> AddResult:
        """Like `add`, for chips that each have their own label, source, scale and metadata."""
        files = [("files", ("chip", as_file(chip["data"]))) for chip in uploads]
        details = [json.dumps(_given(**{**chip, "data": None})) for chip in uploads]
        return self._add(role, {"wait": wait}, files=files, data={"details": details})

    def classify(
        self,
        chips: Iterable[ChipToSend],
        *,
        top: int = 5,
        scale: Scale | None = None,
        band: str | int | None = None,
        version: int | None = None,
        explain: bool = False,
        keep: Literal["unsure"] | None = None,
    ) -> Classified:
        """Classify chips, which are given as for `add`. The predictions keep their order.

        With keep="unsure", the unknown and doubtful chips also go into the pool.
        """
        query = _given(top=top, scale=scale, band=band, version=version, explain=explain, keep=keep)
        return cast(
            Classified, self._request("POST", "/classify", query, files=_files(chips)).json()
        )

    def model(self) -> Status:
        """Return the serving version, the stored classes and the number of pending changes."""
        return cast(Status, self._request("GET", "/model").json())

    def pin(self, version: int) -> Status:
        """Serve a kept version from now on, while learning goes on."""
        return cast(Status, self._request("PUT", "/model/pin", json={"version": version}).json())

    def unpin(self) -> Status:
        """Serve the latest version again, unless it is held back."""
        return cast(Status, self._request("DELETE", "/model/pin").json())

    def rebuild(
        self,
        preset: str | None = None,
        settings: Mapping[str, Any] | None = None,
        wait: bool = False,
    ) -> Status:
        """Learn again from the stored samples, with another preset or settings if given."""
        body = {"preset": preset, "settings": settings}
        answer = self._request(
            "POST", "/model/rebuild", {"wait": wait}, json=body, repeatable=False
        )
        return cast(Status, answer.json())

    def versions(self, *, kept: bool = False) -> Iterator[Version]:
        """Yield the versions, newest first."""
        return self._pages("/versions", "versions", {"kept": kept, **_FULL_PAGES})

    def download(self, version: int | None = None) -> bytes:
        """Return a version, or the serving one, as a file for `Model.from_bytes`."""
        if (version := version or self.model()["version"]) is None:
            raise Conflict("There is no model yet. Send chips of two classes first.")
        return self._request("GET", f"/versions/{version}/file").content

    def samples(self, **conditions: Unpack[Conditions]) -> Iterator[Sample]:
        """Yield the samples that meet every condition, oldest first."""
        return self._pages("/samples", "samples", {**conditions, **_FULL_PAGES})

    def suspects(self) -> Iterator[Suspect]:
        """Yield the samples whose labels look wrong, the most suspect first."""
        return self._pages("/samples/suspects", "samples", _FULL_PAGES)

    def sample(self, id: int) -> SampleWithHistory:
        """Return one sample's record, with what was done to it."""
        return cast(SampleWithHistory, self._request("GET", f"/samples/{id}").json())

    def sample_file(self, id: int) -> bytes:
        """Return the bytes that were sent for a sample."""
        return self._request("GET", f"/samples/{id}/file").content

    def sample_files(self) -> Iterator[SampleFile]:
        """Yield the record of every sample in any role, with the bytes that were sent as `data`."""
        for file in self._pages("/samples/files", "samples", {"role": "any"}):
            yield file | {"data": base64.b64decode(file["data"])}

    def sample_image(self, id: int) -> bytes:
        """Return a sample as a PNG to look at."""
        return self._request("GET", f"/samples/{id}/image").content

    def relabel(self, id: int, to: str, *, wait: bool = False) -> Sample:
        """Move one sample to another class, which may be new."""
        answer = self._request("PATCH", f"/samples/{id}", {"wait": wait}, json={"label": to})
        return cast(Sample, answer.json())

    def delete(self, id: int, *, erase: bool = False, wait: bool = False) -> Sample:
        """Move one sample to the trash, or `erase` it at once, and return what it was."""
        query = {"erase": erase, "wait": wait}
        answer = self._request("DELETE", f"/samples/{id}", query, repeatable=False)
        return cast(Sample, answer.json())

    def relabel_matching(
        self, to: str, *, wait: bool = False, **conditions: Unpack[Conditions]
    ) -> int:
        """Relabel the samples that meet every condition, and return their number."""
        query, body = _edit_query(conditions, wait=wait), {"label": to}
        return int(
            self._request("PATCH", "/samples", query, json=body, repeatable=False).json()["changed"]
        )

    def delete_matching(
        self, *, erase: bool = False, wait: bool = False, **conditions: Unpack[Conditions]
    ) -> int:
        """Delete the samples that meet every condition, and return their number."""
        query = _edit_query(conditions, erase=erase, wait=wait)
        return int(self._request("DELETE", "/samples", query, repeatable=False).json()["changed"])

    def next_to_label(self, count: int = 10) -> list[Suggested]:
        """Return the pool samples that are most worth labelling. `relabel` labels one."""
        return list(self._request("GET", "/pool/next", {"count": count}).json()["samples"])

    def skip(self, id: int) -> Sample:
        """Leave a sample in the pool without a label, and do not suggest it again."""
        return cast(Sample, self._request("POST", f"/pool/{id}/skip").json())

    def history(self, kind: OperationKind | None = None) -> Iterator[Operation]:
        """Yield what each request did, newest first."""
        return self._pages("/history", "operations", {"kind": kind, **_FULL_PAGES})

    def undo(self, operation: int, *, wait: bool = False) -> Undone:
        """Reverse an operation. Samples that have changed since are left alone, as `skipped`."""
        path = f"/history/{operation}/undo"
        return cast(Undone, self._request("POST", path, {"wait": wait}, repeatable=False).json())

    def empty_trash(self) -> int:
        """Erase all the samples that were deleted, and return their number."""
        return int(self._request("DELETE", "/trash", repeatable=False).json()["changed"])

    def _add(self, role: Role, query: dict[str, Any], **body: Any) -> AddResult:
        path, query = ("/pool", query) if role == "pool" else ("/samples", query | {"role": role})
        answer = self._request("POST", path, query, **body)
        return cast(AddResult, answer.json() | {"late": answer.status_code == 202})

    def _pages(self, path: str, field: str, query: Mapping[str, Any]) -> Iterator[Any]:
        cursor = None
        while True:
            page = self._request("GET", path, _query(**query, cursor=cursor)).json()
            yield from page[field]
            if (cursor := page["next"]) is None:
                return

    def _request(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        repeatable: bool = True,
        **body: Any,
    ) -> httpx.Response:
        def send() -> httpx.Response:
            return self._http.request(method, path, params=query, **body).raise_for_status()

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: _may_retry(error, repeatable)),
            stop=tenacity.stop_after_attempt(self._retries + 1),
            wait=_pause,
            reraise=True,
        )
        try:
            return retrying(send)
        except httpx.HTTPStatusError as error:
            raise _problem(error.response, self.url) from None
        except httpx.RequestError as error:
            raise Unavailable(
                f"No answer from {self.url}: {str(error).rstrip('.') or type(error).__name__}. "
                "Start the service with `sarstream serve`, or name it with --url or SARSTREAM_URL."
            ) from error


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _query(meta: Mapping[str, str] | None = None, **options: Any) -> dict[str, Any]:
    return _given(**options) | {f"meta.{key}": value for key, value in (meta or {}).items()}


def _edit_query(conditions: Mapping[str, Any], **options: Any) -> dict[str, Any]:
    """Refuse a condition without a value, since leaving it out would change more samples."""
    for name, value in conditions.items():
        if value is None or value == {}:
            raise BadInput(f"The condition `{name}` is {value}. Give it a value, or leave it out.")
    return _query(**conditions, **options)


def _files(chips: Iterable[ChipToSend]) -> list[tuple[str, tuple[str, bytes]]]:
    return [("files", _named(chip, position)) for position, chip in enumerate(as_list(chips))]


def _named(chip: ChipToSend, position: int) -> tuple[str, bytes]:
    if isinstance(chip, tuple):
        return printable(chip[0])[-1000:], as_file(chip[1])
    if isinstance(chip, Path | str):
        return printable(Path(chip).name), Path(chip).read_bytes()
    return f"chip-{position}", as_file(chip)


def _may_retry(error: BaseException, repeatable: bool) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in ((429, 502, 503, 504) if repeatable else (429, 503))
    lost = httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError
    return isinstance(error, lost if repeatable else (httpx.ConnectError, httpx.ConnectTimeout))


def _pause(state: tenacity.RetryCallState) -> float:
    """Back off at random, for at least as long as Retry-After asks."""
    error = state.outcome and state.outcome.exception()
    asked = (
        error.response.headers.get("Retry-After", "")
        if isinstance(error, httpx.HTTPStatusError)
        else ""
    )
    backoff = tenacity.wait_random_exponential(0.25, min=0.1, max=LONGEST_PAUSE)(state)
    return min(backoff + (int(asked) if asked.isdecimal() else 0), LONGEST_PAUSE)


def _problem(response: httpx.Response, url: str) -> SarstreamError:
    kind = ERRORS.get(response.status_code, SarstreamError)
    if not response.headers.get("Content-Type", "").startswith("application/problem+json"):
        return kind(
            f"{url} answered {response.status_code} {response.reason_phrase}, and not as "
            "sarstream does. Check the URL and any proxy before the service."
        )
    problem = response.json()
    return kind(
        problem["detail"], **{k: problem[k] for k in ("position", "conflicts") if k in problem}
    )
