"""Which inputs are most worth labelling."""

import csv
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_keras.adaptation.clusters import central_rows
from gzsl_keras.adaptation.knowledge import unit
from gzsl_keras.adaptation.pool import sampled
from gzsl_keras.adaptation.recall import answered, centred_pool, embedded, recalled
from gzsl_keras.errors import InputError
from gzsl_keras.files.atomic import atomic_path
from gzsl_keras.storage.model_parts import ModelParts

POOL_ROWS, CANDIDATES = 6000, 2000
LEAST_NEED = 0.01  # Lets the count be reached where the model is sure of everything.


@dataclass(frozen=True, eq=False)
class Suggestions:
    """The inputs to label, the most useful first.

    Attributes:
        inputs: As `classify` names them: a file's path, `FILE:ROW`, or a position from 0.
        features: [inputs, width].
        guesses: The class that the model gives each now.
    """

    inputs: list[str]
    features: np.ndarray
    guesses: list[str]

    def save(self, path: str | Path) -> None:
        """Writes a CSV file that `add_examples` reads, once its column `label` is filled in."""
        if Path(path).exists():
            raise InputError(f"{path} exists, and may hold labels: choose another file")
        # No absolute path is a spreadsheet's formula.
        places = [name if name.isdecimal() else str(Path(name).absolute()) for name in self.inputs]
        if all(not place.isdecimal() and Path(place).is_file() for place in places):
            rows = [["image", "label"], *([place, ""] for place in places)]
        else:
            columns = (f"features[{index}]" for index in range(self.features.shape[1]))
            rows = [["id", "label", *columns]]
            rows += [[p, "", *map(str, x)] for p, x in zip(places, self.features, strict=True)]
        with atomic_path(Path(path)) as staged, staged.open("w", encoding="utf-8", newline="") as f:
            csv.writer(f).writerows(rows)


def suggest(model: ModelParts, inputs: Any, count: int) -> Suggestions:
    """Rows at the centres of the groups that labelled rows account for least."""
    if count < 1:
        raise InputError(f"--count must be at least 1, not {count}")
    classifier, (knowledge, rules) = model.classifier, recalled(model.classifier)
    pool = sampled(model, inputs, max(POOL_ROWS, count))
    probabilities, novelty, _ = answered(model, pool.features)
    rows = centred_pool(classifier, embedded(classifier, pool.features), novelty)
    labelled = knowledge.trained + knowledge.examples
    means = unit(knowledge.centred(rules).labelled_sums(rules))
    fit = (rows @ means[labelled > 0].T).max(axis=1, initial=0)
    # A label helps where the model doubts, and where the likely class has few.
    need = LEAST_NEED + 1 - probabilities.max(axis=1) + probabilities @ (1 / (1 + labelled))
    seeds = np.random.default_rng(0).permutation(len(rows))[: max(CANDIDATES, count)]
    chosen = [seed for seed, _ in islice(central_rows(rows, seeds, fit, need), count)]
    guesses = [classifier.class_names[each] for each in probabilities[chosen].argmax(axis=1)]
    return Suggestions(pool.names[chosen].tolist(), pool.features[chosen], guesses)
