"""A client for the service. Failures are the exceptions in `sarstream.errors`."""

import base64
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NotRequired, Self, TypedDict, Unpack, cast

import httpx
import tenacity

from sarstream import answers
from sarstream.answers import Status
from sarstream.errors import BadInput, Conflict, SarstreamError, Unavailable
from sarstream.formats import Array, Scale, to_npy
from sarstream.text import plain

DEFAULT_URL = "http://127.0.0.1:8000"
ERRORS = {error.status: error for error in SarstreamError.__subclasses__()}
LONGEST_PAUSE = 30.0

# A file's bytes, its path, pixels, or named bytes.
Source = bytes | Path | Array | tuple[str, bytes]


class Receipt(TypedDict):
    id: int
    label: str
    duplicate: bool


class Added(TypedDict):
    samples: list[Receipt]
    model_version: int | None
    late: bool  # `wait` ran out: stored, but not learned yet


class Prediction(answers.Prediction):
    explanation: NotRequired[dict[str, Any]]


class Classified(TypedDict):
    model_version: int
    predictions: list[Prediction]


class Sample(TypedDict):
    id: int
    label: str
    name: str | None
    source: str | None
    scale: Scale | None
    arrived: str
    sha256: str
    predicted: str | None


class Match(TypedDict, total=False):
    label: str
    source: str
    since: datetime
    until: datetime


class Client:
    """`url` defaults to SARSTREAM_URL and `key` to SARSTREAM_KEY. Threads may share a client.

    A request that the service did not take is tried again, and so is one whose answer was lost,
    if repeating it can do no harm.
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
                mounts={"all://127.0.0.1": None, "all://localhost": None},  # never by a proxy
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
        chips: Iterable[Source],
        labels: str | Sequence[str] = (),
        *,
        source: str | None = None,
        scale: Scale | None = None,
        wait: bool = False,
    ) -> Added:
        """Store chips, all or none, under one label, one each, or their Phoenix headers'."""
        query = _given(source=source, scale=scale, wait=wait)
        form = {"label": [labels] if isinstance(labels, str) else list(map(str, labels))}
        answer = self._ask("POST", "/samples", query, files=_files(chips), data=form)
        return cast(Added, answer.json() | {"late": answer.status_code == 202})

    def classify(
        self,
        chips: Iterable[Source],
        *,
        top: int = 5,
        scale: Scale | None = None,
        version: int | None = None,
        explain: bool = False,
    ) -> Classified:
        query = _given(top=top, scale=scale, version=version, explain=explain)
        return cast(Classified, self._ask("POST", "/classify", query, files=_files(chips)).json())

    def model(self) -> Status:
        return cast(Status, self._ask("GET", "/model").json())

    def pin(self, version: int) -> Status:
        return cast(Status, self._ask("PUT", "/model/pin", json={"version": version}).json())

    def unpin(self) -> Status:
        return cast(Status, self._ask("DELETE", "/model/pin").json())

    def rebuild(
        self,
        preset: str | None = None,
        settings: Mapping[str, Any] | None = None,
        wait: bool = False,
    ) -> Status:
        body = {"preset": preset, "settings": settings}
        answer = self._ask("POST", "/model/rebuild", {"wait": wait}, json=body, repeatable=False)
        return cast(Status, answer.json())

    def versions(self, *, kept: bool = False) -> Iterator[dict[str, Any]]:
        """Yield the versions, newest first."""
        return self._pages("/versions", "versions", {"kept": kept})

    def download(self, version: int | None = None) -> bytes:
        """Return a version, or the serving one, as a file for `Model.from_bytes`."""
        if (version := version or self.model()["version"]) is None:
            raise Conflict("There is no model yet. Send chips of two classes first.")
        return self._ask("GET", f"/versions/{version}/file").content

    def samples(self, **match: Unpack[Match]) -> Iterator[Sample]:
        return self._pages("/samples", "samples", match)

    def suspects(self) -> Iterator[dict[str, Any]]:
        """Yield the samples whose labels look wrong, the most suspect first."""
        return self._pages("/samples/suspects", "samples", {})

    def sample(self, id: int) -> Sample:
        return cast(Sample, self._ask("GET", f"/samples/{id}").json())

    def sample_file(self, id: int) -> bytes:
        return self._ask("GET", f"/samples/{id}/file").content

    def sample_files(self) -> Iterator[dict[str, Any]]:
        """Yield every sample's `id`, `label`, `scale` and original `data`."""
        for file in self._pages("/samples/files", "samples", {}):
            yield file | {"data": base64.b64decode(file["data"])}

    def sample_image(self, id: int) -> bytes:
        return self._ask("GET", f"/samples/{id}/image").content

    def relabel(self, id: int, to: str, *, wait: bool = False) -> Sample:
        answer = self._ask("PATCH", f"/samples/{id}", {"wait": wait}, json={"label": to})
        return cast(Sample, answer.json())

    def delete(self, id: int, *, wait: bool = False) -> Sample:
        answer = self._ask("DELETE", f"/samples/{id}", {"wait": wait}, repeatable=False)
        return cast(Sample, answer.json())

    def relabel_matching(self, to: str, *, wait: bool = False, **match: Unpack[Match]) -> int:
        """Return how many samples were relabelled."""
        query, body = {**match, "wait": wait}, {"label": to}
        return int(
            self._ask("PATCH", "/samples", query, json=body, repeatable=False).json()["changed"]
        )

    def delete_matching(self, *, wait: bool = False, **match: Unpack[Match]) -> int:
        """Return how many samples were deleted."""
        query = {**match, "wait": wait}
        return int(self._ask("DELETE", "/samples", query, repeatable=False).json()["changed"])

    def _pages(self, path: str, field: str, query: Mapping[str, Any]) -> Iterator[Any]:
        cursor = None
        while True:
            page = self._ask("GET", path, _given(**query, limit=1000, cursor=cursor)).json()
            yield from page[field]
            if (cursor := page["next"]) is None:
                return

    def _ask(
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


def _files(chips: Iterable[Source]) -> list[tuple[str, tuple[str, bytes]]]:
    if isinstance(chips, bytes | str | Path) or getattr(chips, "ndim", 3) < 3:
        raise BadInput("`chips` is one chip. Put it in a list.")
    return [("files", _named(chip, position)) for position, chip in enumerate(chips)]


def _named(chip: Source, position: int) -> tuple[str, bytes]:
    if isinstance(chip, tuple):
        return plain(chip[0])[-1000:], chip[1]
    if isinstance(chip, Path | str):
        return plain(Path(chip).name), Path(chip).read_bytes()
    return f"chip-{position}", chip if isinstance(chip, bytes) else to_npy(chip)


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
