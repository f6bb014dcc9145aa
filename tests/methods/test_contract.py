"""What every method must do. Each is trained once here, and checked in several ways."""

import functools
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

from gzsl_keras.errors import InputError
from gzsl_keras.methods import METHODS, method_class
from gzsl_keras.methods.settings import settings_of
from gzsl_keras.protocol import train
from gzsl_keras.training.run import Run
from gzsl_keras.updates import add_classes
from tests.tasks import make_task, quick

TASK = make_task()
FEATURES = TASK.test.features
# `auto` is made of these, and has tests of its own.
NAMES = [*(name for name in METHODS if name != "auto"), "tests.methods.own_method:RidgeRegression"]
RELOAD = """
import sys, pathlib, gzsl_keras.classifier, keras, numpy
folder = pathlib.Path(sys.argv[1])
for path in folder.glob("*.keras"):
    model = keras.saving.load_model(path)
    numpy.save(path.with_suffix(".npy"), model.predict(numpy.load(folder / "features.npy")))
"""


@functools.cache
def trained(name):
    return train(quick(method_class(name)), TASK, seed=3)


@pytest.fixture(scope="module")
def reloaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    np.save(folder / "features.npy", FEATURES)
    for index, name in enumerate(NAMES):
        trained(name).classifier.save(folder / f"{index}.keras")
    subprocess.run([sys.executable, "-c", RELOAD, folder], check=True)
    return {name: np.load(folder / f"{index}.npy") for index, name in enumerate(NAMES)}


@pytest.mark.parametrize("name", NAMES)
def test_it_beats_chance_on_interleaved_unseen_classes(name):
    figures = trained(name).result.test
    assert figures["zsl"] > 2 / 5
    assert min(figures["unseen"], figures["seen"]) > 3 / 20


@pytest.mark.parametrize("name", NAMES)
def test_it_repeats_under_a_seed(name):
    # One round and one fold leave nothing to choose but the closed forms' settings.
    model, method = trained(name), quick(method_class(name))
    chosen = {k: v for k, v in model.result.chosen[method.name].items() if k != "steps"}
    again = type(method)(**model.result.settings | chosen).fit(TASK.problem, Run(seed=3))
    first = model.classifier.scorers[method.name]
    for head, scores in again(FEATURES).items():
        np.testing.assert_array_equal(scores, first(FEATURES)[head])


@pytest.mark.parametrize("name", NAMES)
def test_memory_keras_file_and_saved_model_agree(name, reloaded, tmp_path):
    expected = trained(name).predict(FEATURES)
    np.testing.assert_allclose(expected.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(reloaded[name], expected, atol=1e-6)
    trained(name).classifier.export(tmp_path / "1")
    loaded = tf.saved_model.load(str(tmp_path / "1"))
    served = loaded.signatures["serving_default"](features=FEATURES)["probabilities"]
    np.testing.assert_allclose(served, expected, atol=1e-4)


@pytest.mark.parametrize(
    "name", [name for name in NAMES if "gan" not in name and "gzsl" not in name]
)
def test_an_added_class_scores_like_an_unseen_one_or_is_refused(name):
    twin = TASK.problem.semantics[1:2] + 1e-5
    if name == "cada-vae":
        with pytest.raises(InputError, match="cannot add classes"):
            add_classes(trained(name), ["twin"], twin)
        return
    probabilities = add_classes(trained(name), ["twin"], twin).predict(FEATURES)
    np.testing.assert_allclose(probabilities[:, -1], probabilities[:, 1], atol=5e-3)


@pytest.mark.parametrize("name", METHODS)
def test_settings_have_help_and_presets_and_search_spaces_name_real_ones(name):
    kind = method_class(name)
    assert all(setting.rules.help for setting in settings_of(kind))
    for preset, settings in kind.presets.items():
        assert vars(kind.preset(preset)).items() >= settings.items()
    for setting, values in kind().search_space().items():
        assert [getattr(kind(**{setting: value}), setting) for value in values] == list(values)
