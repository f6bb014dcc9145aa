"""The one model that is evaluated, saved and served."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import gzsl_keras.networks.stored_classes  # noqa: F401
from gzsl_keras.data.readers.table_files import is_frame
from gzsl_keras.data.rows import Rows, rows_per_chunk
from gzsl_keras.encoders.image_encoder import ImageEncoder
from gzsl_keras.errors import InputError
from gzsl_keras.measures.calibration import Calibration, by_head
from gzsl_keras.measures.fold_scores import select_passes
from gzsl_keras.measures.metrics import Outcomes
from gzsl_keras.measures.thresholds import Thresholds
from gzsl_keras.networks.answers import novelty, prediction_sets
from gzsl_keras.networks.class_columns import ClassColumns
from gzsl_keras.networks.memory import Correction, Memory
from gzsl_keras.networks.scorer import Composite, Scorer
from gzsl_keras.networks.seen_margins import SeenMargins


@keras.saving.register_keras_serializable(package="gzsl_keras")
class Classifier(Composite):
    """Maps raw features [batch, width] to calibrated probabilities [batch, classes].

    Args:
        scorers: By name, each with its preprocessing. A head is known as "scorer.head".
        calibration: Or its fields.
        class_names: In the order of the probabilities.
        seen: Whether each class had training examples.
        semantic_width: Of the semantics, which are kept so that classes can be added.
        image_encoder: Makes the features, if they come from photographs.
        margins: By which a seen class is spared part of the offset.
        thresholds: Of the prediction sets and of novelty, or their fields.
        columns: Which of the scorers' classes each is, once some were edited or removed.
        memory: What updates need. Scoring reads it only through a `correction`.
        correction: What examples and unlabelled rows have changed.
    """

    def __init__(
        self,
        scorers: dict[str, Scorer],
        calibration: Calibration | dict[str, Any],
        class_names: Sequence[str],
        seen: Sequence[bool],
        semantic_width: int,
        image_encoder: ImageEncoder | None = None,
        margins: SeenMargins | None = None,
        thresholds: Thresholds | dict[str, Any] | None = None,
        columns: ClassColumns | None = None,
        memory: Memory | None = None,
        correction: Correction | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.scorers = scorers
        self.calibration = (
            Calibration(**calibration) if isinstance(calibration, dict) else calibration
        )
        self.class_names = tuple(class_names)
        self.seen = np.array(seen, bool)
        self.semantics = self.add_weight((len(seen), semantic_width), "zeros", trainable=False)
        self.source_encoder = image_encoder
        self.margins = margins
        self.thresholds = (
            Thresholds(**thresholds) if isinstance(thresholds, dict) else thresholds or Thresholds()
        )
        self.columns = columns
        self.memory = memory
        self.correction = correction
        self.built = True

    @classmethod
    def of(
        cls,
        scorers: dict[str, Scorer],
        calibration: Calibration,
        class_names: Sequence[str],
        seen: np.ndarray,
        semantics: np.ndarray,
        image_encoder: ImageEncoder | None = None,
    ) -> "Classifier":
        if any(scorer.image_encoder is not None for scorer in scorers.values()):
            image_encoder = None  # The fine-tuned one takes its place.
        made = cls(scorers, calibration, class_names, list(seen), semantics.shape[1], image_encoder)
        made.semantics.assign(semantics)
        return made

    def replaced(self, semantics: np.ndarray | None = None, **changes: Any) -> "Classifier":
        """A classifier that shares this one's layers, but for `changes` to its arguments."""
        made = Classifier(**self._arguments() | changes)
        made.semantics.assign(self.semantics.numpy() if semantics is None else semantics)
        return made

    @property
    def width(self) -> int:
        """Features per row."""
        return self._first_scorer.preprocessing.width

    @property
    def image_encoder(self) -> ImageEncoder | None:
        """What turns photographs into this classifier's features, if anything does."""
        tuned = self._first_scorer.image_encoder
        return self.source_encoder if tuned is None else tuned

    @property
    def _first_scorer(self) -> Scorer:
        return next(iter(self.scorers.values()))

    def call(self, features: tf.Tensor) -> tf.Tensor:
        return self._scored(features, self._head_scores(features, self.scorers))[0]

    def outputs(self, scorers: Mapping[str, Any], features: tf.Tensor) -> dict[str, tf.Tensor]:
        """All that is served for each row. `scorers` may be cheaper equals of its own."""
        scores, thresholds = self._head_scores(features, scorers), self.thresholds
        raw = self.calibration.raw if thresholds.raw_scores else self.calibration.joined
        probabilities, change = self._scored(features, scores)
        return {
            "probabilities": probabilities,
            **novelty(raw(scores, keras.ops), change, thresholds, self.seen, self.correction),
            "in_set": prediction_sets(probabilities, thresholds, self.seen, self.correction),
        }

    def joined(self, features: tf.Tensor) -> tf.Tensor:
        """The method's own log-probabilities [batch, classes], before any offset or correction."""
        return self.calibration.joined(self._head_scores(features, self.scorers), keras.ops)

    def _head_scores(self, features: tf.Tensor, scorers: Mapping[str, Any]) -> dict[str, tf.Tensor]:
        passes = self.calibration.passes
        scores = by_head({name: each(features, passes=passes) for name, each in scorers.items()})
        return scores if self.columns is None else self.columns.of_heads(scores)

    def _scored(
        self, features: tf.Tensor, scores: Mapping[str, tf.Tensor]
    ) -> tuple[tf.Tensor, tf.Tensor | float]:
        """The probabilities, and what updates have added to the scores."""
        own, relief = self.calibration.relative(scores, keras.ops), self.relief(self.calibration)
        change = self._change(features, own, relief)
        own = own if self.correction is None else own + change
        return tf.nn.softmax(self.calibration.final_logits(own, self.seen, relief)), change

    def _change(self, features: tf.Tensor, own: tf.Tensor, relief: np.ndarray) -> tf.Tensor | float:
        if self.memory is None or self.correction is None:
            return 0.0
        return self.correction(self.memory.space(features), own + relief)

    def relief(self, calibration: Calibration) -> np.ndarray:
        """[classes]: the part of the offset that each is spared, under this model's heads."""
        same_heads = calibration.joins_like(self.calibration)
        if self.margins is None or self.seen.all() or not (calibration.kept_share and same_heads):
            return np.zeros(len(self.seen), np.float32)
        return self.margins.relief(calibration.offset, calibration.kept_share, len(self.seen))

    def predict(self, features: Any, *args: Any, **kwargs: Any) -> np.ndarray:
        """Probabilities [rows, classes]. An array is checked first, and needs no tracing."""
        if isinstance(features, tf.data.Dataset):
            return super().predict(features, *args, **kwargs)
        if is_frame(features):
            raise InputError("a Keras model knows no column names: give the table to TrainedModel")
        return np.concatenate(list(self.predict_chunks(np.asarray(features, np.float32))))

    def predict_chunks(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """Probabilities for features [rows, width], a few rows at a time."""
        self.check_features(features)
        for start in range(0, len(features), self.chunk_rows):
            probabilities = self(features[start : start + self.chunk_rows]).numpy()
            if not (finite := np.isfinite(probabilities).all(axis=1)).all():
                raise InputError(f"row {start + finite.argmin() + 1} is too large to score")
            yield probabilities

    def check_features(self, features: np.ndarray) -> None:
        if features.ndim != 2 or features.shape[1] != self.width or not len(features):
            raise InputError(
                f"the model takes rows of {self.width} features, not shape {features.shape}"
            )
        if not (finite := np.isfinite(features).all(axis=1)).all():
            raise InputError(f"row {finite.argmin() + 1} holds NaN or infinity")

    def outcomes(self, rows: Rows, calibrations: Mapping[str, Calibration]) -> dict[str, Outcomes]:
        """Scores `rows` once, in chunks, and judges the scores under each of `calibrations`."""
        listed = list(calibrations.values())
        # Equal calibrations are judged once, under the index of the first.
        first = {name: listed.index(each) for name, each in calibrations.items()}
        parts: dict[int, list[Outcomes]] = {index: [] for index in first.values()}
        passes = max(each.passes for each in listed)
        for features, labels in rows.chunks(self.chunk_rows):
            self.check_features(features)
            heads = by_head(
                {
                    name: scorer.every_pass(scorer.preprocessing(features), passes)
                    for name, scorer in self.scorers.items()
                }
            )
            if self.columns is not None:
                heads = {head: each.numpy() for head, each in self.columns.of_heads(heads).items()}
            for index, chunks in parts.items():
                calibration = listed[index]
                joined = calibration.relative(select_passes(heads, calibration.passes))
                relief = self.relief(calibration)
                if calibration.joins_like(self.calibration):
                    joined += np.asarray(self._change(features, joined, relief), np.float32)
                balanced = calibration.balanced(joined, self.seen, relief)
                chunks.append(Outcomes.of(balanced, labels, self.seen))
        return {name: Outcomes.concatenate(parts[index]) for name, index in first.items()}

    @property
    def chunk_rows(self) -> int:
        return rows_per_chunk(len(self.class_names))

    def get_config(self) -> dict[str, Any]:
        # Keras marks a layer as shared when it meets it again, which is too late for a Sequential
        # that has copied its configuration. Such a model would save and never load. So all are
        # met once beforehand.
        keras.saving.serialize_keras_object(dict(self.scorers))
        return self._arguments()

    def _arguments(self) -> dict[str, Any]:
        return {
            "scorers": dict(self.scorers),
            "calibration": asdict(self.calibration),
            "class_names": list(self.class_names),
            "seen": self.seen.tolist(),
            "semantic_width": self.semantics.shape[1],
            "image_encoder": self.source_encoder,
            "margins": self.margins,
            "thresholds": asdict(self.thresholds),
            "columns": self.columns,
            "memory": self.memory,
            "correction": self.correction,
        }
