from dataclasses import replace

import numpy as np
import pytest

from gzsl_keras.data.rows import Rows
from gzsl_keras.data.task import Task
from gzsl_keras.methods.spread import Spread, usual_distances
from gzsl_keras.networks.gaussians import mixed_gaussians
from gzsl_keras.protocol import train
from gzsl_keras.training.fitting import Fitting
from tests.tasks import make_task


def faults_that_keep_the_mean(repeats=1):
    """Each fault makes two of six signals noisy, which its attributes name."""
    random = np.random.default_rng(0)
    attributes = np.array([np.eye(6)[i] + np.eye(6)[j] for i in range(6) for j in range(i)])
    labels = np.repeat(np.delete(np.arange(15), [0, 5, 14]), 100)
    test_labels = np.repeat(np.arange(15), 40)

    def draw(labels):
        return random.normal(size=(len(labels), 6)) * (1 + 19 * attributes[labels])

    names = [f"fault {index}" for index in range(15)]
    return Task.from_arrays(
        draw(labels),
        labels,
        names,
        np.tile(attributes, repeats),
        test_features=draw(test_labels),
        test_labels=test_labels,
    )


@pytest.mark.parametrize("repeats", [1, 30], ids=["attributes", "wide semantics"])
def test_it_tells_apart_seen_and_unseen_classes_whose_means_are_all_equal(repeats):
    task = faults_that_keep_the_mean(repeats)
    model = train(Spread(folds=1), task)
    figures, semantics = model.result.test, task.problem.semantics
    again = model.remove_classes("fault 14").add_classes(["fault 14"], semantics[14:])
    assert again.evaluate(task).zsl == pytest.approx(figures["zsl"])
    assert figures["zsl"] > 0.8
    assert figures["harmonic"] > 0.5
    assert Spread().suits(task.problem)
    assert not Spread().suits(make_task(width=100).problem)


def test_signals_far_beyond_any_fault_are_none_of_these():
    task = faults_that_keep_the_mean()
    model, rows = train(Spread(), task), task.test.features
    assert model.classify(rows).none_of_these.mean() < 0.1
    assert model.classify(100 * rows).none_of_these.mean() > 0.9


def test_a_mixture_of_two_points_has_the_spread_between_them():
    means, covariances = mixed_gaussians(
        np.array([[1.0, 1.0]]), np.array([[0.0, 0.0], [2.0, 4.0]]), np.zeros((2, 2, 2))
    )
    assert means.tolist() == [[1, 2]]
    assert covariances.tolist() == [[[1, 2], [2, 4]]]


def test_a_drifting_class_is_allowed_farther_rows_than_the_same_rows_shuffled():
    random = np.random.default_rng(0)
    drifting = random.normal(size=(200, 8)).cumsum(axis=0)
    in_order, shuffled = usual_distances([drifting, random.permutation(drifting)], 1.0)
    assert in_order > shuffled + 1


@pytest.mark.parametrize("kept", [1, 2])
def test_classes_of_few_rows_and_a_constant_feature_give_finite_scores(kept):
    task = make_task(transform=lambda x: np.c_[x, np.ones(len(x))])
    rows = task.problem.train.sample(per_class=kept)
    problem = replace(task.problem, train=Rows(rows.features, rows.labels))
    assert np.isfinite(Spread().fit(problem, Fitting())(task.test.features)["density"]).all()
