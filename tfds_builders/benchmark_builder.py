"""The base of every builder: where prepared data lives, and how it is written."""

import abc
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from filelock import FileLock
from tqdm import tqdm

from gzsl_keras.data.task import Origin
from gzsl_keras.errors import InputError
from tfds_builders.content import Content, Shard
from tfds_builders.digests import digest_of_files

Examples = Iterator[tuple[int, dict[str, Any]]]


class BenchmarkBuilder(tfds.core.ShardBasedBuilder):
    """A data set of `features` and `label`, with the class table in `info.metadata`.

    It writes shard by shard. TFDS's usual `GeneratorBasedBuilder` sorts a split in memory when
    shuffling is off, which ImageNet's 10 GB do not allow.

    Args:
        source: A folder or zip file to read instead of downloading.
        data_dir: TFDS's folder. By default `TFDS_DATA_DIR`, or `~/tensorflow_datasets`.
    """

    VERSION = tfds.core.Version("1.0.0")

    def __init__(
        self,
        *,
        source: str | os.PathLike[str] | None = None,
        data_dir: str | os.PathLike[str] | None = None,
        config: str | tfds.core.BuilderConfig | None = None,
        **kwargs: Any,
    ) -> None:
        self.source = None if source is None else Path(source).expanduser().resolve()
        self.variant: str | None = getattr(config, "name", config) or self.default_variant()
        # TFDS itself reads the variable only once, on import.
        root = Path(data_dir or tfds.core.constants.get_default_data_dir()).expanduser()
        folder = root
        if self.source is not None:
            if not self.source.exists():
                raise InputError(f"{source}: no such file or folder")
            # TFDS finds prepared data by name alone, so each set of files gets its own folder.
            sources = root / "gzsl_sources"
            folder = sources / digest_of_files(self._source_files(self.source), sources / "digests")
        super().__init__(data_dir=folder, config=config, **kwargs)
        self._original_state.update(source=self.source, data_dir=root)  # What TFDS pickles.

    @classmethod
    def default_variant(cls) -> str | None:
        return cls.BUILDER_CONFIGS[0].name if cls.BUILDER_CONFIGS else None

    @property
    def benchmark_name(self) -> str:
        """As on the command line: `cub`, or `cub/sentences`."""
        name = self.name.removeprefix("gzsl_")
        return name if self.variant == self.default_variant() else f"{name}/{self.variant}"

    @abc.abstractmethod
    def origin(self) -> Origin:
        """What the features are. The data must be prepared."""

    @abc.abstractmethod
    def _source_files(self, source: Path) -> list[Any]:
        """The paths, on disk or in a zip file, of everything that is read from `source`."""

    @abc.abstractmethod
    def _read_content(self) -> Content:
        """Reads and checks the source, downloading it if need be."""

    def _feature_width(self) -> int | None:
        """The width, where it is known before any file is opened."""
        return None

    def is_prepared(self) -> bool:
        # TFDS's own check logs a warning about a folder that does not exist yet.
        return self.data_path.exists() and super().is_prepared()

    def download_and_prepare(self, **kwargs: Any) -> None:
        """Prepares the data unless it is there. Of several processes, one works and others wait."""
        folder = Path(self.data_dir)
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.parent / ".lock"):
                for killed in folder.parent.glob(f"{tfds.core.constants.INCOMPLETE_PREFIX}*"):
                    shutil.rmtree(killed)
                if self.is_prepared() and not self.info.splits:  # By the process waited for.
                    self.info.read_from_directory(folder)
                super().download_and_prepare(**kwargs)
        except (OSError, tf.errors.OpError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"cannot prepare {folder}: {cause}") from error

    def _info(self) -> tfds.core.DatasetInfo:
        features = tfds.features.Tensor(
            shape=(self._feature_width(),), dtype=np.float32, encoding=tfds.features.Encoding.BYTES
        )
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            features=tfds.features.FeaturesDict({"features": features, "label": np.int64}),
            supervised_keys=("features", "label"),
            disable_shuffling=True,
            metadata=tfds.core.MetadataDict(),
        )

    def _shard_iterators_per_split(
        self, dl_manager: tfds.download.DownloadManager
    ) -> dict[str, list[Callable[[], Examples]]]:
        content = self._read_content()
        rows = sum(len(content.labels(split)) for split in content.splits)
        needed, free = rows * content.width * 4, shutil.disk_usage(self.data_dir).free
        if needed > free:
            raise OSError(f"it needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free")
        self.info.metadata.update(
            class_names=content.class_names,
            semantics=content.semantics.tolist(),
            seen_classes=np.unique(content.labels("train")).tolist(),
            validation_classes=content.validation_classes,
            feature_width=content.width,
        )
        self._progress.reset(total=rows)
        return {
            split: [partial(self._examples, shard) for shard in shards]
            for split, shards in content.splits.items()
        }

    def _download_and_prepare(self, *args: Any, **kwargs: Any) -> None:
        with tqdm(desc="Writing", unit=" rows", leave=False, delay=1, disable=None) as progress:
            self._progress = progress
            super()._download_and_prepare(*args, **kwargs)

    def _examples(self, shard: Shard) -> Examples:
        rows = zip(shard.read(shard.positions), shard.labels, strict=True)
        for key, (features, label) in enumerate(rows):
            yield key, {"features": features, "label": label}
        self._progress.update(len(shard.labels))

    # TFDS prints these two messages to standard output, which may have to be one JSON object.
    def _log_download_bytes(self) -> None:
        print(f"Preparing {self.benchmark_name}, once, in {self.data_dir}", file=sys.stderr)

    def _log_download_done(self) -> None:
        pass
