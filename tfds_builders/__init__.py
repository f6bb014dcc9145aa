"""TFDS builders of the benchmarks. Importing this package registers them as `gzsl_<name>`."""

import gzsl_keras  # noqa: F401  First, because it keeps TensorFlow away from Google Cloud.
from tfds_builders.benchmark_builder import BenchmarkBuilder
from tfds_builders.glyphs import GzslGlyphs
from tfds_builders.imagenet import GzslImagenet
from tfds_builders.published import GzslApy, GzslAwa1, GzslAwa2, GzslCub, GzslFlo, GzslSun

BUILDERS: dict[str, type[BenchmarkBuilder]] = {
    "apy": GzslApy,
    "awa1": GzslAwa1,
    "awa2": GzslAwa2,
    "cub": GzslCub,
    "flo": GzslFlo,
    "glyphs": GzslGlyphs,
    "imagenet": GzslImagenet,
    "sun": GzslSun,
}
