"""Against the real `tensorflow_model_server`, where it is installed."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from gzsl_keras.serving.push import push
from gzsl_keras.serving.requests import sample_requests
from tests.serving.models import exported, image_model, photographs

SERVER = shutil.which("tensorflow_model_server")
CONFIGURATION = Path(__file__).resolve().parents[2] / "saved_models"
NAME, PATIENCE_SECONDS = "an_gzsl_glyphs", 60

pytestmark = pytest.mark.skipif(SERVER is None, reason="tensorflow_model_server is not installed")


@pytest.fixture(scope="module")
def server():
    """The model's folder and a stub, with the project's own configuration files."""
    # Not pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch)
        push(exported(image_model), output / NAME)
        (output / NAME / ".partial-left").mkdir()
        models = (CONFIGURATION / "models.config").read_text().replace("/models/", f"{output}/")
        (output / "models.config").write_text(models)
        flags = [
            # The server binds any port to every interface, so it gets none.
            "--port=0",
            "--rest_api_port=0",
            f"--grpc_socket_path={output}/grpc",
            f"--model_config_file={output}/models.config",
            "--enable_batching=true",
            f"--batching_parameters_file={CONFIGURATION}/batching.config",
        ]
        with subprocess.Popen([SERVER, *flags]) as process:
            try:
                with grpc.insecure_channel(f"unix:{output}/grpc") as channel:
                    grpc.channel_ready_future(channel).result(PATIENCE_SECONDS)
                    yield output / NAME, prediction_service_pb2_grpc.PredictionServiceStub(channel)
            finally:
                process.kill()


def ask(stub, signature, **inputs):
    request = predict_pb2.PredictRequest(
        model_spec={"name": NAME, "signature_name": signature},
        inputs={name: tf.make_tensor_proto(value) for name, value in inputs.items()},
    )
    return stub.Predict(request, timeout=PATIENCE_SECONDS)


def test_every_signature_gives_the_models_answers(server):
    rows = photographs()[1].test
    requests = sample_requests(image_model().classifier, rows.features)
    requests["serving_images"] = {"image_bytes": [Path(path).read_bytes() for path in rows.images]}
    for signature, inputs in requests.items():
        answer = tf.make_ndarray(ask(server[1], signature, **inputs).outputs["probabilities"])
        np.testing.assert_allclose(answer, image_model().predict(rows.features), atol=1e-3)


@pytest.mark.parametrize("row", [[1.0], [np.nan] * 64])
def test_a_bad_row_is_an_error(server, row):
    with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
        ask(server[1], "serving_default", features=np.array([row], np.float32))


def test_a_pushed_version_is_served(server):
    folder, stub = server
    features = photographs()[1].test.features
    number = int(push(exported(image_model), folder).name)
    for _ in range(PATIENCE_SECONDS):
        served = ask(stub, "serving_default", features=features).model_spec.version.value
        if served == number:
            break
        time.sleep(1)
    assert served == number
