import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from gzsl_keras.measures.calibration import Calibration
from gzsl_keras.measures.calibration_search import (
    balance,
    best_offset,
    own_temperatures,
    weigh_heads,
)
from gzsl_keras.measures.fold_scores import FoldScores, JoinedScores, mean_metrics

SEEN = np.arange(8) % 2 == 0
LABELS = np.arange(4000) % 8


def scores(seed, signal=2.0, bias=0.0, passes=1):
    """Gaussian scores, which are exact log-likelihoods once multiplied by `signal`."""
    noise = np.random.default_rng(seed).normal(size=(len(LABELS), passes, 8))
    return (noise + signal * np.eye(8)[LABELS, None] + bias * SEEN).astype(np.float32)


def joined(values):
    return [JoinedScores(log_softmax(values[:, 0], axis=1), LABELS, SEEN)]


def weighed(heads, search):
    folds = [FoldScores(heads, LABELS, SEEN)]
    return weigh_heads(folds, own_temperatures(folds), search)


def test_heads_and_dropout_passes_are_averaged_as_in_equation_1():
    # At temperature 2, odds of 9 and 1 become 3 and 1, so the passes give 3/4 and 1/2. At
    # temperature 1/2, odds of 1/2 become 1/4, which is 1/5.
    heads = {"v": np.log([[[9, 1], [1, 1]]]), "s": np.log([[[1, 2]]])}
    found = Calibration({"v": 2.0, "s": 0.5}).joined(heads)
    assert np.exp(found)[0] == pytest.approx([0.4125, 0.5875])


@given(st.floats(0.05, 20), st.floats(0.05, 20), st.floats(-30, 30), st.floats(0.05, 20))
def test_probabilities_sum_to_one_and_the_final_temperature_changes_no_prediction(
    first, second, offset, final
):
    heads = {"a": 50 * scores(0)[:50], "b": scores(1)[:50]}
    calibration = Calibration({"a": first, "b": second}, offset=offset, final_temperature=final)
    before = calibration.joined(heads)
    probabilities = np.exp(calibration.balanced(before, SEEN))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    shifted = before - offset * SEEN
    chosen = shifted[np.arange(50), probabilities.argmax(axis=1)]
    np.testing.assert_allclose(chosen, shifted.max(axis=1), atol=1e-4)


@given(st.integers(0, 1000), st.floats(-5, 5))
def test_the_offset_undoes_a_bias_toward_seen_classes(seed, bias):
    assert best_offset(joined(scores(seed, bias=bias))) == pytest.approx(bias, abs=0.45)


@pytest.mark.parametrize("unseen_rows", [10, 100, 2000])
def test_the_offset_falls_well_inside_a_gap_between_seen_and_unseen_rows(unseen_rows):
    rows = SEEN[LABELS] | (np.arange(len(LABELS)) < 2 * unseen_rows)
    values = log_softmax(scores(0, signal=15, bias=4)[rows, 0], axis=1)
    folds = [JoinedScores(values, LABELS[rows], SEEN)]
    offset = best_offset(folds)
    assert mean_metrics(folds, Calibration({}, offset=offset)).harmonic == pytest.approx(1)
    assert np.abs(folds[0].curve().offsets - offset).min() > 1


def test_a_stray_row_does_not_move_the_offset():
    values = scores(0, bias=2)
    clean = best_offset(joined(values))
    values[0] *= 1e6
    assert best_offset(joined(values)) == pytest.approx(clean, abs=0.05)


def test_the_offset_follows_the_log_odds_of_the_unseen_share():
    folds = joined(2 * scores(0))
    for share in (0.1, 0.5, 0.9):
        assert best_offset(folds, share) == pytest.approx(np.log(share / (1 - share)), abs=0.6)


def test_temperatures_make_overconfident_scores_honest():
    folds = joined(10 * scores(0))
    calibration, _ = balance(folds, Calibration({}))
    assert calibration.final_temperature == pytest.approx(5, rel=0.15)
    assert mean_metrics(folds, calibration).ece < 0.03 < mean_metrics(folds, Calibration({})).ece
    by_loss = weighed({"a": 10 * scores(0)}, "loss")
    assert by_loss.temperatures["a"] == pytest.approx(5, rel=0.1)


def test_dropout_passes_are_kept_only_where_they_pay():
    def passes_kept(values):
        return weighed({"a": values}, "ausuc").passes

    assert passes_kept(scores(0, signal=1, passes=9)) == 8
    assert passes_kept(np.repeat(scores(0, signal=1), 9, axis=1)) == 0


def test_a_blend_keeps_independent_heads_and_drops_a_misleading_one():
    heads = {"a": scores(0, 1.5), "b": scores(1, 1.5), "wrong": scores(2, -1)}
    calibration = weighed(heads, "blend")
    assert calibration.weights == {"a": 0.5, "b": 0.5}


def test_with_few_stand_ins_a_head_that_helps_in_one_fold_only_is_left_out():
    folds = [
        FoldScores({"steady": scores(seed, 1.5), "lucky": scores(9 + seed, luck)}, LABELS, SEEN)
        for seed, luck in enumerate([4, 0, 0])
    ]
    own = {"steady": 1.0, "lucky": 1.0}
    assert weigh_heads(folds, own, "blend").weights == {"steady": 1}
    assert "lucky" in weigh_heads(folds[:1], own, "blend").weights
