import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tests.serving.cpp_session import CppSession, SessionError
from tests.serving.models import (
    FEATURES,
    exported,
    generative_model,
    image_model,
    linear_model,
    photographs,
)

BOTH_KINDS = pytest.mark.parametrize("make_model", [linear_model, generative_model])


def example(row):
    features = {"feature": {"features": {"float_list": {"value": row}}}}
    return tf.train.Example(features=features).SerializeToString()


@BOTH_KINDS
def test_answers_are_the_trained_models(make_model):
    answer = CppSession(exported(make_model)).run("serving_default", features=FEATURES)
    expected = make_model().predict(FEATURES)
    np.testing.assert_allclose(answer["probabilities"], expected, atol=1e-4)
    np.testing.assert_allclose(answer["probabilities"].sum(axis=1), 1, atol=1e-5)
    top = np.argsort(-answer["probabilities"], kind="stable")[:, :5]
    assert (answer["classes"] == np.take(make_model().classifier.class_names, top)).all()
    assert (answer["scores"] == np.take_along_axis(answer["probabilities"], top, 1)).all()


@BOTH_KINDS
def test_a_row_has_one_answer_on_every_call_and_in_any_batch(make_model):
    def answer(rows):
        session = CppSession(exported(make_model))
        return session.run("serving_default", features=rows)["probabilities"]

    assert generative_model().classifier.calibration.passes > 1
    whole = answer(FEATURES)
    np.testing.assert_array_equal(answer(FEATURES), whole)
    np.testing.assert_allclose(answer(FEATURES[::-1])[::-1], whole, atol=1e-5)
    np.testing.assert_allclose(np.vstack([answer(row[None]) for row in FEATURES]), whole, atol=1e-5)
    assert answer(FEATURES[:0]).shape == (0, 20)


@BOTH_KINDS
@pytest.mark.parametrize(
    "row",
    [[1.0], [1.0] * 15, [1.0] * 17, [1.0] * 15 + [np.nan], [1.0] * 15 + [-np.inf]],
    ids=["width 1", "narrow", "wide", "nan", "infinity"],
)
def test_a_bad_row_is_an_error(make_model, row):
    session = CppSession(exported(make_model))
    with pytest.raises(SessionError, match="INVALID_ARGUMENT"):
        session.run("serving_default", features=np.array([row]))
    with pytest.raises(SessionError, match="INVALID_ARGUMENT"):
        session.run("serving_examples", examples=[example(row)])


@pytest.mark.parametrize("shape", [(16,), (1, 1, 16)])
def test_a_wrong_rank_is_an_error(shape):
    with pytest.raises(SessionError, match="INVALID_ARGUMENT"):
        CppSession(exported(linear_model)).run("serving_default", features=np.ones(shape))


def test_photographs_get_the_answers_of_their_features_in_training():
    rows = photographs()[1].problem.train
    files = [tf.io.read_file(str(path)).numpy() for path in rows.images]
    answer = CppSession(exported(image_model)).run("serving_images", image_bytes=files)
    expected = image_model().predict(rows.features)
    np.testing.assert_allclose(answer["probabilities"], expected, atol=1e-3)


@pytest.mark.parametrize("contents", [b"", b"no image", b"\xff\xd8\xff\xe0 cut short"])
def test_a_broken_image_is_an_error(contents):
    with pytest.raises(SessionError, match="INVALID_ARGUMENT"):
        CppSession(exported(image_model)).run("serving_images", image_bytes=[contents])


def test_warm_up_requests_cover_every_signature_and_replay():
    folder = exported(image_model)
    records = tf.data.TFRecordDataset(str(folder / "assets.extra/tf_serving_warmup_requests"))
    requests = [
        prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
        for record in records.as_numpy_iterator()
    ]
    names = [request.model_spec.signature_name for request in requests]
    assert names == ["serving_default", "serving_examples", "serving_images"]
    session = CppSession(folder)
    for name, request in zip(names, requests, strict=True):
        assert session.signatures[name].method_name == "tensorflow/serving/predict"
        assert session.replay(request)["probabilities"].sum() == pytest.approx(1, abs=1e-5)
