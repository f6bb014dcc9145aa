"""Unlabelled rows, examples and suggestions."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import gzsl_keras as gzsl
from gzsl_keras.adaptation.pool import sampled
from gzsl_keras.protocol import train
from tests.adaptation import worlds
from tests.adaptation.worlds import (
    NAMES,
    POOL,
    TASK,
    TEST,
    UNSEEN,
    accuracy,
    draw,
    harmonic,
    trained,
)
from tests.serving import models

STRANGERS = np.repeat(np.random.default_rng(5).normal(size=(24, worlds.WIDTH)), 30, axis=0)
STRANGERS = 1.5 * STRANGERS + 1.7 * np.random.default_rng(6).normal(size=STRANGERS.shape)
UNTIDY = {
    "ten rows": POOL[0][::72],
    "one class": draw(UNSEEN[:1], 200)[0],
    "seen classes": draw(np.arange(worlds.SEEN), 20)[0],
    "unequal": draw(UNSEEN, 300 // np.arange(1, 13) ** 2)[0],
    "half strangers": np.vstack([POOL[0], STRANGERS]),
}


def test_unlabelled_rows_raise_h_are_marked_and_reach_the_export(tmp_path):
    adapted = trained().adapt(POOL[0])
    assert harmonic(adapted) > harmonic(trained()) + 0.08
    moved = [each.name for each in adapted.result.classes if each.unlabelled_rows]
    assert len(moved) > 8 and set(moved) <= set(NAMES[worlds.SEEN :])
    assert "adapted with unlabelled rows" in adapted.result.data.features
    assert moved[0] in repr(adapted) and trained().classifier.correction is None
    adapted.export(tmp_path / "1")
    served = tf.saved_model.load(str(tmp_path / "1")).signatures["serving_default"](
        features=TEST[0]
    )
    np.testing.assert_allclose(served["probabilities"], adapted.predict(TEST[0]), atol=1e-3)
    # What was stored goes on learning as what was in memory does.
    again = [each.add_examples(*draw(UNSEEN, 1)) for each in (adapted, gzsl.load(tmp_path))]
    np.testing.assert_allclose(*(each.predict(TEST[0]) for each in again), atol=1e-5)


@pytest.mark.parametrize("pool", UNTIDY)
def test_an_untidy_pool_does_no_harm(pool):
    assert harmonic(trained().adapt(UNTIDY[pool])) > harmonic(trained()) - 0.01


def test_a_class_keeps_its_rows_when_a_stranger_fits_its_description_better():
    impostor = worlds.SEMANTICS[40] @ np.linalg.lstsq(worlds.SEMANTICS, worlds.MEANS)[0]
    pool = np.vstack([POOL[0], draw([40], 30, seed=7)[0] - worlds.MEANS[40] + 1.5 * impostor])
    assert accuracy(trained().adapt(pool), [40]) >= accuracy(trained(), [40])


def test_rows_of_no_class_stay_none_of_these_after_adapting_to_them():
    flagged = STRANGERS[trained().classify(STRANGERS).none_of_these]
    adapted = trained().adapt(np.vstack([POOL[0], flagged]))
    assert len(flagged) > 50 and adapted.classify(flagged).none_of_these.mean() > 0.8


def test_a_long_stream_is_sampled_evenly():
    rows = np.repeat(np.arange(20_000, dtype=np.float32)[:, None], worlds.WIDTH, axis=1)
    pool = sampled(trained(), rows, most=1000)
    assert pool.total == 20_000 and len(set(pool.names)) == 1000
    np.testing.assert_array_equal(pool.features[:, 0], pool.names.astype(int))
    assert np.histogram(pool.features[:, 0], bins=5)[0].min() > 160


def test_more_examples_help_more_and_leave_other_unseen_classes_alone():
    one, five = (harmonic(trained().add_examples(*draw(UNSEEN, rows))) for rows in (1, 5))
    assert harmonic(trained()) + 0.02 < one < five
    before = trained().predict(TEST[0])[:, UNSEEN[1:]]
    after = trained().add_examples(*draw(UNSEEN[:1], 3)).predict(TEST[0])[:, UNSEEN[1:]]
    np.testing.assert_allclose(*(p / p.sum(1, keepdims=True) for p in (before, after)), atol=1e-3)


def test_examples_make_a_class_that_has_no_description():
    fewer = trained().remove_classes(NAMES[40])
    model = fewer.add_examples(draw([40], 5)[0], [NAMES[40]] * 5)
    assert model.class_names[-1] == NAMES[40] and accuracy(model, [40]) > 0.7
    assert accuracy(model, np.arange(40)) > accuracy(fewer, np.arange(40)) - 0.02
    assert model.result.retired == []


def test_a_class_added_later_takes_its_cluster_and_the_others_keep_theirs():
    adapted = trained().remove_classes(NAMES[44]).adapt(POOL[0])
    grown = adapted.add_classes({NAMES[44]: worlds.SEMANTICS[44]})
    others = UNSEEN[UNSEEN != 44]
    assert accuracy(grown, others) > accuracy(adapted, others) - 0.02
    assert grown.result.classes[-1].unlabelled_rows > 5
    assert accuracy(grown, [44]) > accuracy(trained(), [44])


def test_suggested_rows_beat_random_ones_and_return_through_their_file(tmp_path):
    features, labels = POOL
    found = trained().suggest(features, count=12)
    found.save(path := tmp_path / "labels.csv")
    with pytest.raises(gzsl.InputError, match="may hold labels"):
        found.save(path)
    header, *rows = csv.reader(path.read_text().splitlines())
    filled = [[row[0], NAMES[labels[int(row[0])]], *row[2:]] for row in rows[:-1]]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *filled, rows[-1]])
    model = trained().add_examples(path)
    assert sum(each.examples for each in model.result.classes) == 11
    for seed in range(3):
        chosen = np.random.default_rng(seed).choice(len(labels), 12, replace=False)
        assert harmonic(model) > harmonic(trained().add_examples(features[chosen], labels[chosen]))


def test_a_model_made_from_names_alone_learns():
    model, everyone = worlds.from_names(), np.arange(worlds.CLASSES)
    before, adapted = accuracy(model, everyone), model.adapt(POOL[0])
    assert accuracy(adapted, everyone) > before + 0.05
    assert accuracy(model.add_examples(*draw(everyone, 2)), everyone) > before + 0.05
    assert accuracy(model.add_examples(*draw([0], 1)), everyone) > before - 0.02
    assert not model.classify(STRANGERS).none_of_these.any()
    known, strange = (adapted.classify(x).none_of_these.mean() for x in (TEST[0], STRANGERS))
    assert strange > 2 * known and known < 0.06


def test_a_model_of_seen_classes_alone_takes_every_update():
    model = trained().remove_classes(NAMES[worlds.SEEN :])
    np.testing.assert_array_equal(model.adapt(POOL[0]).predict(TEST[0]), model.predict(TEST[0]))
    assert model.classify(TEST[0][TEST[1] < worlds.SEEN]).none_of_these.mean() < 0.1
    assert accuracy(model.add_examples(draw([40], 5)[0], [NAMES[40]] * 5), [40]) > 0.7


def test_test_rows_count_only_when_asked_and_then_without_their_labels():
    model = train(worlds.METHOD, TASK, transductive=True, shots=2)
    assert model.result.test.harmonic > harmonic(trained()) + 0.08
    assert "transductive" in model.result.data.features and not model.result.changes
    np.testing.assert_allclose(
        model.predict(TEST[0]), trained().adapt(TEST[0]).predict(TEST[0]), atol=1e-5
    )
    assert len({draw.harmonic for draw in model.result.shots.draws}) > 1
    assert "With 2 examples of each unseen class" in repr(model)


def test_scarce_training_rows_are_taken_as_examples():
    rows, scarce = TASK.problem.train, draw(UNSEEN, 1)
    both = worlds.task(np.vstack([rows.features, scarce[0]]), np.append(rows.labels, scarce[1]))
    model = train(worlds.METHOD, replace(both, test=None))
    assert harmonic(model) == pytest.approx(harmonic(trained().add_examples(*scarce)), abs=1e-3)
    assert model.result.aids == ["examples of unseen classes"]


@pytest.mark.parametrize(
    "update, cause",
    [
        (lambda model: model.add_examples(TEST[0]), "labels too"),
        (lambda model: model.add_examples(TEST[0][:2], [0]), "2 examples"),
        (lambda model: model.add_examples(TEST[0][:1], [48]), "between 0 and 47"),
        (lambda model: model.adapt(TEST[0][:, :5]), "48 features"),
        (lambda model: model.adapt(np.full((5, 48), 3e38)), "too large"),
        (lambda model: model.suggest(TEST[0], 0), "at least 1"),
        (lambda _: train(worlds.METHOD, TASK, shots=25), "more test rows"),
        (lambda _: train(worlds.METHOD, replace(TASK, test=None), transductive=True), "test rows"),
    ],
)
def test_bad_input_is_named(update, cause):
    with pytest.raises(gzsl.InputError, match=cause):
        update(trained())


def test_photographs_are_suggested_by_path_and_labelled_in_place(tmp_path):
    folder, model = models.photographs()[0], models.image_model()
    model.adapt(folder / "test").suggest(folder / "test", 4).save(path := tmp_path / "labels.csv")
    header, *rows = csv.reader(path.read_text().splitlines())
    names = [Path(row[0]).parent.name for row in rows]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *zip([row[0] for row in rows], names, strict=True)])
    taught = {each.name: each.examples for each in model.add_examples(path).result.classes}
    assert all(taught[name] == names.count(name) for name in model.class_names)
