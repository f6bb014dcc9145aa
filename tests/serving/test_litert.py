"""Answers without TensorFlow, the backbone's one place, and the file for a device."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import gzsl_keras as gzsl
from gzsl_keras.encoders.image_decoding import decode_image
from gzsl_keras.encoders.pillow_decoding import decode_pixels
from gzsl_keras.serving import lite_export
from gzsl_keras.serving.push import push
from gzsl_keras.storage.litert import LiteFiles, Program
from tests.commands import ROOT
from tests.serving.models import FEATURES, exported, image_model, linear_model, photographs, run

PREDICT = """
import sys
from trainers.gzsl import main
main()
assert not {"tensorflow", "keras"} & set(sys.modules)
"""


def test_predict_needs_no_tensorflow_and_gives_the_answers_of_keras(tmp_path):
    rows = photographs()[1].test
    np.save(tmp_path / "rows.npy", rows.features)
    copy = shutil.copytree(exported(image_model), tmp_path / "copy")
    inputs = [tmp_path / "rows.npy", *rows.images]
    command = [sys.executable, "-c", PREDICT, "predict", copy, *inputs, "--json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for record, answer in zip(json.loads(done.stdout), image_model().classify(inputs), strict=True):
        assert record.keys() == answer.to_record().keys()
        assert record["top"][0]["class"] == answer.top[0].name
        assert record["top"][0]["probability"] == pytest.approx(answer.top[0].probability, abs=1e-3)


def files_of_every_kind():
    noise = np.random.default_rng(0).integers(256, size=(45, 70, 4), dtype=np.uint8)
    picture = Image.fromarray(noise)
    modes = {"JPEG": "RGB L CMYK", "PNG": "1 L LA P RGB RGBA", "WEBP": "RGB RGBA"}
    kinds = [(kind, mode, {}) for kind, names in modes.items() for mode in names.split()]
    kinds += [("JPEG", "RGB", {"progressive": True}), ("PNG", "L", {"transparency": 7})]
    for orientation in range(10):
        (tags := Image.Exif())[0x0112] = orientation
        kinds += [(kind, "RGB", {"exif": tags}) for kind in modes]
    kinds += [("JPEG", "RGB", {"exif": b"Exif\0\0", "xmp": b'tiff:Orientation="6"'})]
    for kind, mode, options in kinds:
        picture.convert(mode).save(buffer := io.BytesIO(), kind, **options)
        yield buffer.getvalue()


def test_both_decoders_give_the_same_pixels_and_refuse_the_same_files():
    spec = [tf.TensorSpec([], tf.string)]
    decode = tf.function(lambda file: decode_image(file, 50), spec, autograph=False)
    for number, contents in enumerate(files_of_every_kind()):
        # The libraries round CMYK differently.
        atol = 1.5 if Image.open(io.BytesIO(contents)).mode == "CMYK" else 0.1
        np.testing.assert_allclose(
            decode_pixels(contents, 50), decode(contents), 0, atol, err_msg=number
        )
        for bad in (contents[: len(contents) // 2], contents[1:]):
            with pytest.raises(gzsl.InputError):
                decode_pixels(bad, 50)


def test_the_backbone_is_stored_once_for_each_runtime_and_shared(tmp_path):
    first = push(exported(image_model), tmp_path / "model")
    result = gzsl.publish(gzsl.load(first).add_classes({"new": [1, 2, 3]}), first.parent)
    kernel = max(image_model().classifier.image_encoder.get_weights(), key=np.size)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    holders = [
        path for path in files if kernel.tobytes() in path.read_bytes() or path.match("encoder.*")
    ]
    assert sorted(path.name[:9] for path in holders) == ["encoder.t"] * 2 + ["variables"] * 2
    assert len({path.stat().st_ino for path in holders}) == 2
    # Keras gets it back: in the run, and in a version that is alone.
    paths = photographs()[1].test.images[:2]
    in_run = gzsl.TrainedModel.load(result.run_dir).predict(paths)
    shutil.rmtree(first)
    alone = gzsl.TrainedModel.load(Path(result.saved_model).rename(tmp_path / "alone"))
    assert (
        alone.classifier.image_encoder.fingerprint()
        == image_model().classifier.image_encoder.fingerprint()
    )
    np.testing.assert_allclose(alone.predict(paths), in_run, atol=1e-5)
    with pytest.raises(gzsl.InputError, match="backbone is gone"):
        gzsl.load(result.run_dir).predict(paths)


def test_a_backbone_is_converted_once(monkeypatch):
    exported(image_model)
    monkeypatch.delattr(lite_export, "_convert")
    assert lite_export._converted_backbone(image_model().classifier.image_encoder).exists()


def test_a_model_that_litert_gets_wrong_answers_through_keras(tmp_path, monkeypatch):
    answer = Program.__call__
    monkeypatch.setattr(Program, "__call__", lambda self, rows: answer(self, rows[::-1]))
    version = Path(run(linear_model(), tmp_path).saved_model)
    assert not list(version.glob("*.tflite"))
    np.testing.assert_array_equal(
        gzsl.load(version).predict(FEATURES), linear_model().predict(FEATURES)
    )


def test_a_changed_file_is_not_trusted(tmp_path):
    version = shutil.copytree(exported(linear_model), tmp_path / "1")
    with (version / "model.tflite").open("ab") as file:
        file.write(b"more")
    assert gzsl.load(version).lite is None
    shutil.copytree(exported(linear_model), version, dirs_exist_ok=True)
    opened = gzsl.load(version)
    with zipfile.ZipFile(version / "assets.extra/model.keras", "a") as archive:
        archive.writestr("other", "text")
    with pytest.raises(gzsl.InputError, match="and nothing else"):
        gzsl.load(version)
    shutil.rmtree(version)
    assert opened.predict(FEATURES).shape == (20, 20)
    with pytest.raises(gzsl.InputError, match="removed or replaced"):
        opened.recalibrate()


def test_a_file_with_a_loop_is_refused_and_not_run(tmp_path):
    def looping(rows):
        return tf.while_loop(lambda x: tf.reduce_sum(x) < 9, lambda x: [x + 1], [rows])

    version = shutil.copytree(exported(linear_model), tmp_path / "1")
    with pytest.raises(gzsl.InputError, match="more than plain arithmetic"):
        lite_export._convert(looping, tf.TensorSpec([1, 16]), version / "model.tflite")
    LiteFiles(version).record_checked()
    with pytest.raises(gzsl.InputError, match="more than plain arithmetic"):
        gzsl.load(version)


def test_one_file_for_a_device_takes_pixels_and_is_smaller_in_int8(tmp_path):
    rows = photographs()[1].test
    image_model().export_litert(tmp_path / "int8.tflite", int8=True)
    program = Program(tmp_path / "int8.tflite")
    pixels = [decode_pixels(Path(path).read_bytes(), 32)[None] for path in rows.images]
    features = np.concatenate([program(each)["features"] for each in pixels])
    np.testing.assert_allclose(features, rows.features, atol=0.05 * rows.features.max())
    assert program(pixels[0])["probabilities"].shape == (1, 10)
    assert (
        program.path.stat().st_size
        < 0.5 * (exported(image_model) / "encoder.tflite").stat().st_size
    )
    with pytest.raises(gzsl.InputError, match="exists"):
        image_model().export_litert(program.path)
