import numpy as np

from tfds_builders.loading import load_benchmark


def test_unseen_glyphs_combine_seen_parts_and_a_linear_model_learns_them():
    task = load_benchmark("glyphs")
    problem, seen = task.problem, task.problem.seen
    assert "rendered" in task.origin.features
    assert not task.origin.official
    assert "e with acute" in problem.class_names
    assert (~seen).sum() == round(len(seen) / 5)
    assert (problem.semantics.sum(axis=1) == 2).all()
    assert problem.semantics[seen].sum(axis=0).min() >= 2
    assert set(task.test.labels) == set(range(len(seen)))

    pixels = problem.train.features
    ridge = pixels.T @ pixels + 10 * np.eye(24 * 24)
    weights = np.linalg.solve(ridge, pixels.T @ problem.semantics[problem.train.labels])
    unseen = task.test.select(~seen[task.test.labels])
    scores = unseen.features @ weights @ problem.semantics[~seen].T
    assert (np.flatnonzero(~seen)[scores.argmax(axis=1)] == unseen.labels).mean() > 0.4
