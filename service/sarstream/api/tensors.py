"""The Open Inference Protocol's tensors, as JSON or with its binary extension."""

import base64
import math
import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sarstream.api.json_input import parse_array, parse_json
from sarstream.errors import BadInput
from sarstream.operations.uploads import check_count, split_stacks
from sarstream.records import Prediction, Scale, Upload, upload

INPUT = "chips"
OUTPUTS = {"label": "BYTES", "confidence": "FP32", "unknown": "BOOL"}
HEADER_LENGTH = "inference-header-content-length"
_NUMERIC = {
    f"{name}{bits}": np.dtype(f"<{code}{bits // 8}")
    for name, code, widths in (
        ("UINT", "u", (8, 16, 32, 64)),
        ("INT", "i", (8, 16, 32, 64)),
        ("FP", "f", (16, 32, 64)),
    )
    for bits in widths
}
_LENGTH = struct.Struct("<I")
_Shape = Annotated[list[Annotated[int, msgspec.Meta(ge=0)]], msgspec.Meta(max_length=5)]


class _Strict(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    pass


class ChipParameters(_Strict, frozen=True):
    """The URL, the request and its tensor may each state these."""

    scale: Scale | None = None
    band: str | int | None = None


class _InputParameters(ChipParameters, frozen=True):
    binary_data_size: int | None = None


class _OutputParameters(_Strict, frozen=True):
    binary_data: bool | None = None


class _RequestParameters(ChipParameters, frozen=True):
    binary_data_output: bool = False


class _Input(_Strict, frozen=True):
    name: str
    shape: _Shape
    datatype: str
    data: msgspec.Raw = msgspec.Raw(b"[]")
    parameters: _InputParameters = _InputParameters()


class _Output(_Strict, frozen=True):
    name: str
    parameters: _OutputParameters = _OutputParameters()


class InferenceRequest(_Strict, frozen=True):
    inputs: list[_Input]
    id: str | None = None
    outputs: list[_Output] = []
    parameters: _RequestParameters = _RequestParameters()


def read(
    body: bytes, header_length: int | None, in_url: ChipParameters, bands: Sequence[str]
) -> tuple[InferenceRequest, list[Upload]]:
    split = len(body) if header_length is None else header_length
    request = parse_json(body[:split], InferenceRequest, "an inference request")
    if [tensor.name for tensor in request.inputs] != [INPUT]:
        raise BadInput(f"The model has one input. Name it {INPUT!r}.")
    if unknown := {output.name for output in request.outputs} - OUTPUTS.keys():
        raise BadInput(f"There is no output {unknown.pop()!r}. Ask for {', '.join(OUTPUTS)}.")
    [tensor] = request.inputs
    binary = None if tensor.parameters.binary_data_size is None else memoryview(body)[split:]
    try:
        chips = _files(tensor, binary) if tensor.datatype == "BYTES" else _arrays(tensor, binary)
    except (ValueError, TypeError, OverflowError, struct.error) as error:
        raise BadInput(
            f"The data is not a {tensor.datatype} tensor of shape {tensor.shape}: {error}."
        ) from None
    places = in_url, request.parameters, tensor.parameters
    scale, band = _stated("scale", places), _stated("band", places)
    return request, split_stacks((upload(data, scale=scale, band=band) for data in chips), bands)


def _stated(name: str, places: Sequence[ChipParameters]) -> Any:
    values = {str(value) for place in places if (value := getattr(place, name)) is not None}
    if len(values) > 1:
        raise BadInput(f"`{name}` is given as {' and '.join(sorted(values))}. Give it once.")
    return next(iter(values), None)


def _files(tensor: _Input, binary: memoryview | None) -> list[bytes]:
    check_count(count := math.prod(tensor.shape))
    if binary is None:
        text = bytes(tensor.data)
        check_count(max(text.count(b",") + 1, text.count(b"[") // (len(tensor.shape) + 1)))
        texts = np.array(parse_json(text, list[Any], "a list of files in base64"), object)
        files = [base64.b64decode(text, validate=True) for text in texts.ravel()]
    else:
        files = list(islice(_length_prefixed(binary), count + 1))
    if len(files) != count:
        raise ValueError("it holds another number of files")
    return files


def _length_prefixed(binary: memoryview) -> Iterator[bytes]:
    end = 0
    while end < len(binary):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(binary, end)[0]
        yield bytes(binary[start:end])


def _arrays(tensor: _Input, binary: memoryview | None) -> list[NDArray[Any]]:
    if (dtype := _NUMERIC.get(tensor.datatype)) is None:
        raise BadInput(f"Chips are not {tensor.datatype}. Send BYTES or {', '.join(_NUMERIC)}.")
    values = parse_array(tensor.data, dtype) if binary is None else np.frombuffer(binary, dtype)
    return [values.reshape(tensor.shape)]


def write(
    request: InferenceRequest, predictions: Sequence[Prediction], **about: str
) -> tuple[bytes, bytes]:
    """Return the answer's JSON, and the binary data that follows it."""
    outputs, binary = [], b""
    for asked in request.outputs or map(_Output, OUTPUTS):
        datatype = OUTPUTS[asked.name]
        values: list[Any] = [dict(prediction)[asked.name] for prediction in predictions]
        output: dict[str, Any] = {"name": asked.name, "datatype": datatype, "shape": [len(values)]}
        as_binary = asked.parameters.binary_data
        if request.parameters.binary_data_output if as_binary is None else as_binary:
            binary += (packed := _pack(datatype, values))
            output["parameters"] = {"binary_data_size": len(packed)}
        else:
            output["data"] = values
        outputs.append(output)
    if request.id is not None:
        about["id"] = request.id
    return msgspec.json.encode({**about, "outputs": outputs}), binary


def _pack(datatype: str, values: list[Any]) -> bytes:
    if datatype == "BYTES":
        return b"".join(_LENGTH.pack(len(text)) + text for text in map(str.encode, values))
    return np.array(values, _NUMERIC.get(datatype, bool)).tobytes()
