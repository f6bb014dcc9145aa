from dataclasses import dataclass, field

import numpy as np
import pytest

from gzsl_keras.data.encoders.feature_cache import cached_features
from gzsl_keras.errors import InputError


@dataclass
class NumberReader:
    """Stands in for an encoder: a file's one feature is the number written in it."""

    preset: str = "first"
    stop_at: str | None = None
    encoded: list = field(default_factory=list)
    width = 1

    def fingerprint(self):
        return self.preset

    def encode_batches(self, paths):
        for path in paths:
            if path.name == self.stop_at:
                raise KeyboardInterrupt
            self.encoded.append(path.name)
            yield np.array([[float(path.read_text())]], np.float32)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("GZSL_CACHE_DIR", str(tmp_path / "cache"))
    for number, name in enumerate("abc"):
        (tmp_path / name).write_text(str(number))
    return [tmp_path / name for name in "abc"]


def test_only_new_content_is_encoded_again(files):
    cached_features(NumberReader(), files)
    files[0] = files[0].rename(files[0].with_name("moved"))
    files[1].write_text("7")
    encoder = NumberReader()
    assert cached_features(encoder, [*files, files[1]]).tolist() == [[0], [7], [2], [7]]
    assert encoder.encoded == ["b"]


def test_another_encoder_shares_nothing(files):
    cached_features(NumberReader(), files)
    other = NumberReader("second")
    cached_features(other, files)
    assert other.encoded == ["a", "b", "c"]


def test_an_interrupted_extraction_continues(files):
    with pytest.raises(KeyboardInterrupt):
        cached_features(NumberReader(stop_at="c"), files)
    encoder = NumberReader()
    assert cached_features(encoder, files).tolist() == [[0], [1], [2]]
    assert encoder.encoded == ["c"]


def test_runs_at_once_end_with_the_same_features(files):
    class Overtaken(NumberReader):
        def encode_batches(self, paths):
            cached_features(NumberReader(), files)
            return (batch + 0.001 for batch in super().encode_batches(paths))

    assert cached_features(Overtaken(), files).tolist() == [[0], [1], [2]]


def test_a_damaged_cache_is_named_and_not_used(files, tmp_path):
    cached_features(NumberReader(), files)
    cache = tmp_path / "cache" / "features" / "first.sqlite"
    cache.write_bytes(cache.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"first\.sqlite: the feature cache cannot be used"):
        cached_features(NumberReader(), files)
