"""What each update gains on a data set's test rows, as the exported SavedModel answers.

Every second test row is the pool of unlabelled rows and examples, and the others are measured.
"""

import argparse
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

import gzsl_keras as gzsl
from gzsl_keras.cli.datasets import add_dataset_flags, load_task
from gzsl_keras.cli.process import one_line_errors, start_tensorflow
from gzsl_keras.data.rows import Rows
from gzsl_keras.frameworks import tf
from gzsl_keras.measures.metrics import Outcomes, class_weights, measure
from tfds_builders.loading import load_benchmark

DRAWS = 3


@dataclass(frozen=True)
class Served:
    """A model's exported outputs on some rows, with their labels among its classes, or -1."""

    outputs: dict[str, np.ndarray]
    labels: np.ndarray
    seen: np.ndarray

    @classmethod
    def of(cls, model: gzsl.TrainedModel, rows: Rows, names: np.ndarray) -> "Served":
        with tempfile.TemporaryDirectory() as folder:
            model.export(Path(folder) / "1")
            loaded = tf.saved_model.load(f"{folder}/1")
            outputs = loaded.signatures["serving_default"](features=rows.features[:])
        own = {name: index for index, name in enumerate(model.class_names)}
        labels = np.array([own.get(name, -1) for name in names[rows.labels]])
        return cls({k: v.numpy() for k, v in outputs.items()}, labels, model.classifier.seen)

    @property
    def harmonic(self) -> float:
        listed = self.labels >= 0
        scores = np.log(self.outputs["probabilities"][listed] + 1e-30)
        figures = measure(Outcomes.of(scores, self.labels[listed], self.seen), self.seen)
        return 100 * (figures.harmonic or 0.0)

    def by_side(self, values: np.ndarray) -> str:
        weights, of_seen = class_weights(self.labels), self.seen[self.labels]
        unseen, seen = (np.average(values[s], weights=weights[s]) for s in (~of_seen, of_seen))
        return f"{100 * unseen:.1f} of unseen, {100 * seen:.1f} of seen"


def lines(model: gzsl.TrainedModel, task: gzsl.Task) -> Iterator[str]:
    assert task.test is not None
    names, random = np.array(task.problem.class_names), np.random.default_rng(0)
    pool, measured = (task.test.select(np.arange(len(task.test)) % 2 == half) for half in (0, 1))
    features, labels = pool.features[:], pool.labels
    unseen = np.flatnonzero(~task.problem.seen)

    def harmonic(updated: gzsl.TrainedModel) -> float:
        return Served.of(updated, measured, names).harmonic

    def taught(rows: np.ndarray) -> float:
        return harmonic(model.add_examples(features[rows], names[labels[rows]]))

    whole = Served.of(model, task.test, names)
    sets = whole.outputs["in_set"]
    yield f"covered by the sets: {whole.by_side(sets[np.arange(len(sets)), whole.labels])}"
    yield f"classes in a set: {sets.sum(axis=1).mean():.1f}"
    yield f"none of these: {whole.by_side(whole.outputs['none_of_these'])}"
    yield f"H as trained: {harmonic(model):.1f}"
    pools = {
        "the whole pool": features,
        "ten rows": random.permutation(features)[:10],
        "one class": features[labels == unseen[0]],
        "seen classes only": features[~np.isin(labels, unseen)],
        "very unequal shares": features[
            random.random(len(pool)) < random.random(len(names))[labels] ** 3
        ],
        "a fifth of the pool": random.permutation(features)[: len(pool) // 5],
        "the pool and as many rows of shuffled features": np.vstack(
            [features, random.permuted(features, axis=1)]
        ),
    }
    for name, rows in pools.items():
        yield f"H adapted to {name}: {harmonic(model.adapt(rows)):.1f}"
    for half in (0, 1):
        fewer = model.remove_classes(names[unseen[half::2]].tolist())
        served = Served.of(fewer, task.test, names)
        left_out, listed = (served.outputs["novelty"][(served.labels < 0) == x] for x in (1, 0))
        auroc = mannwhitneyu(left_out, listed).statistic / (len(left_out) * len(listed))
        yield (
            f"with half {half + 1} of the unseen classes unlisted: AUROC {100 * auroc:.1f}, "
            f"H {harmonic(fewer):.1f}, adapted {harmonic(fewer.adapt(features)):.1f}"
        )
    of_unseen = np.flatnonzero(np.isin(labels, unseen))
    for count in (1, 5):
        draws = (Rows(of_unseen, labels[of_unseen]).sample(count, seed) for seed in range(DRAWS))
        mean = np.mean([taught(rows.features[:]) for rows in draws])
        yield f"H with {count} examples of each unseen class: {mean:.1f}"
    suggested, drawn = [], []
    for _ in range(DRAWS):
        offered = random.permutation(len(pool))[: len(pool) * 4 // 5]
        chosen = model.suggest(features[offered], len(unseen)).inputs
        suggested.append(taught(offered[np.array(chosen, int)]))
        drawn.append(taught(offered[: len(unseen)]))
    yield (
        f"H with {len(unseen)} labels: {np.mean(suggested):.1f} as suggested, "
        f"{np.mean(drawn):.1f} at random"
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.updating", description=__doc__)
    parser.add_argument("model", help="trained on the data set")
    add_dataset_flags(parser)
    flags = parser.parse_args()
    start_tensorflow()
    with one_line_errors():
        logging.getLogger("gzsl_keras").setLevel(logging.ERROR)
        for line in lines(gzsl.load(flags.model), load_task(flags, load_benchmark)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
