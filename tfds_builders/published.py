"""The six benchmarks whose features and splits Xian et al. published."""

from dataclasses import replace
from typing import ClassVar

from tensorflow_datasets.datasets.oxford_flowers102 import oxford_flowers102_dataset_builder

from tfds_builders.content import Content
from tfds_builders.downloads import CUB_SENTENCES, CVPR18
from tfds_builders.mat_builder import PROPOSED, STANDARD, Counts, MatBuilder, Variant

SENTENCES = Variant(
    name="sentences",
    description="The proposed split, with the CNN-RNN sentence vectors of Reed et al. (2016).",
    split_source=CUB_SENTENCES,
    split_file=CUB_SENTENCES.name,
    semantic_width=1024,
)


class GzslFlo(MatBuilder):
    """Oxford Flowers-102 (Nilsback and Zisserman, 2008), with sentence vectors."""

    COUNTS = Counts(102, 20, 1024, train=5631, test_seen=1403, test_unseen=1155)
    ARCHIVE = CVPR18
    BUILDER_CONFIGS: ClassVar[list[Variant]] = [PROPOSED]

    def _read_content(self) -> Content:
        # FLO's files name no class, but number them as Oxford does.
        oxford = oxford_flowers102_dataset_builder.Builder(data_dir=self.data_dir_root)
        names = tuple(oxford.info.features["label"].names)
        return replace(super()._read_content(), class_names=names)


class GzslCub(MatBuilder):
    """Caltech-UCSD Birds-200-2011 (Wah et al., 2011), with attributes or sentence vectors."""

    COUNTS = Counts(200, 50, 312, train=7057, test_seen=1764, test_unseen=2967)
    BUILDER_CONFIGS: ClassVar[list[Variant]] = [PROPOSED, SENTENCES, STANDARD]


class GzslSun(MatBuilder):
    """SUN Attributes (Patterson and Hays, 2012): scenes."""

    COUNTS = Counts(717, 72, 102, train=10320, test_seen=2580, test_unseen=1440)


class GzslAwa1(MatBuilder):
    """Animals with Attributes (Lampert, Nickisch and Harmeling, 2009)."""

    COUNTS = Counts(50, 10, 85, train=19832, test_seen=4958, test_unseen=5685)


class GzslAwa2(MatBuilder):
    """Animals with Attributes 2 (Xian, Lampert, Schiele and Akata, 2018)."""

    COUNTS = Counts(50, 10, 85, train=23527, test_seen=5882, test_unseen=7913)


class GzslApy(MatBuilder):
    """Attribute Pascal and Yahoo (Farhadi et al., 2009): objects."""

    COUNTS = Counts(32, 12, 64, train=5932, test_seen=1483, test_unseen=7924)
