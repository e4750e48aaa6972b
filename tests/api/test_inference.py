import base64
import io

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException

from tests.serving import chips

TEST = chips(2, seed=1)
STACK = np.stack([np.load(io.BytesIO(data)) for data, _ in TEST])


@pytest.fixture
def client(trained):
    with triton.InferenceServerClient(f"127.0.0.1:{trained.port}") as opened:
        yield opened


def tensor(datatype, binary, name="chips"):
    files = [data if binary else base64.b64encode(data) for data, _ in TEST]
    array = np.array(files, object) if datatype == "BYTES" else STACK
    made = triton.InferInput(name, array.shape, datatype)
    made.set_data_from_numpy(array, binary_data=binary)
    return made


def test_health_and_metadata(client, trained):
    version = str(trained.model()["version"])
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("sarstream") and client.is_model_ready("sarstream", version)
    assert not client.is_model_ready("other") and not client.is_model_ready("sarstream", "99999")
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    metadata = client.get_model_metadata("sarstream", version)
    assert metadata["versions"][-1] == version
    assert [output["name"] for output in metadata["outputs"]] == ["label", "confidence", "unknown"]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("datatype", ["FP32", "BYTES"])
def test_infer_answers_as_classify_does(client, trained, datatype, binary):
    expected = trained.classify(TEST)["predictions"]
    asked = [
        triton.InferRequestedOutput(name, binary) for name in ("unknown", "label", "confidence")
    ]
    result = client.infer("sarstream", [tensor(datatype, binary)], outputs=asked, request_id="r1")
    labels = [x.decode() if binary else x for x in result.as_numpy("label")]
    assert labels == [p["label"] for p in expected]
    assert result.as_numpy("confidence") == pytest.approx([p["confidence"] for p in expected])
    assert result.as_numpy("unknown").tolist() == [p["unknown"] for p in expected]
    assert result.get_response()["id"] == "r1"


def test_a_versioned_url_asks_that_version(client, trained):
    old = str(trained.model()["version"])
    trained.learn(TEST)
    result = client.infer("sarstream", [tensor("FP32", True)], model_version=old)
    assert result.get_response()["model_version"] == old
    assert result.as_numpy("label").shape == (len(TEST),)


def test_errors_reach_the_client_with_their_cause(client):
    with pytest.raises(InferenceServerException, match="Name it 'chips'"):
        client.infer("sarstream", [tensor("FP32", True, "images")])
    wrong = tensor("FP32", True)
    wrong.set_shape([2, 64, 64])
    with pytest.raises(InferenceServerException, match="not a FP32 tensor of shape"):
        client.infer("sarstream", [wrong])
