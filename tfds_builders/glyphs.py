"""A built-in data set of rendered accented letters, which needs no download."""

import string
import unicodedata
from collections import Counter
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from gzsl_keras.data.task import Origin, Task
from gzsl_keras.errors import InputError
from tfds_builders.benchmark_builder import BenchmarkBuilder
from tfds_builders.content import Content

SIDE = 24
# Letters are drawn larger and then reduced, so that they can move by fractions of a pixel.
OVERSAMPLING = 3
COPIES_PER_FONT = 3
UNSEEN_SHARE = 0.2
SEEN_TEST_SHARE = 0.2
# Every letter and mark occurs in this many classes, and in all but one of that many seen ones.
MIN_CLASSES_PER_PART = 3
FONTS = (
    *(
        f"DejaVu{family}{style}.ttf"
        for family, slant in (("Sans", "Oblique"), ("SansMono", "Oblique"), ("Serif", "Italic"))
        for style in ("", "-Bold", f"-{slant}", f"-Bold{slant}")
    ),
    *(f"STIXGeneral{style}.ttf" for style in ("", "Bol", "Italic", "BolIta")),
)


class GzslGlyphs(BenchmarkBuilder):
    """Rendered data: accented Latin letters, each described by its letter and its mark."""

    def origin(self) -> Origin:
        return Origin(self.benchmark_name, f"rendered data: letters of {SIDE} x {SIDE} pixels")

    def _feature_width(self) -> int:
        return SIDE * SIDE

    def _source_files(self, source: Path) -> list[Path]:
        raise InputError("glyphs is rendered, not read from files: leave out --source")

    def _read_content(self) -> Content:
        rng = np.random.default_rng(0)
        fonts = [Path(matplotlib.get_data_path(), "fonts", "ttf", name) for name in FONTS]
        classes = _accented_letters(fonts)
        parts = sorted(set("".join(classes)))
        semantics = [[part in pair for part in parts] for pair in classes]
        unseen = _choose_unseen(classes, rng)

        faces = [ImageFont.truetype(font, 0.68 * SIDE * OVERSAMPLING) for font in fonts]
        features = np.concatenate([_render(pair, face, rng) for pair in classes for face in faces])
        per_class = len(fonts) * COPIES_PER_FONT
        labels = np.repeat(np.arange(len(classes)), per_class)
        ranks = np.concatenate([rng.permutation(per_class) for _ in classes])
        test = unseen[labels] | (ranks < SEEN_TEST_SHARE * per_class)
        task = Task.from_arrays(
            features[~test],
            labels[~test],
            [_class_name(pair) for pair in classes],
            semantics,
            test_features=features[test],
            test_labels=labels[test],
        )
        return Content.from_task(task)


def _accented_letters(fonts: list[Path]) -> list[str]:
    """The letters with one mark that every font has, decomposed into letter and mark."""
    codes = set.intersection(*(set(FT2Font(str(font)).get_charmap()) for font in fonts))
    decomposed = {unicodedata.normalize("NFD", chr(code)) for code in codes}
    pairs = sorted(p for p in decomposed if len(p) == 2 and p[0] in string.ascii_letters)
    while True:  # Dropping a rare mark can make a letter rare, and the reverse.
        uses = Counter("".join(pairs))
        common = [p for p in pairs if all(uses[part] >= MIN_CLASSES_PER_PART for part in p)]
        if common == pairs:
            return pairs
        pairs = common


def _choose_unseen(classes: list[str], rng: np.random.Generator) -> np.ndarray:
    """bool [classes]. Every letter and mark stays in seen classes, or it could not be learned."""
    unseen = np.zeros(len(classes), bool)
    uses = Counter("".join(classes))
    for index in rng.permutation(len(classes)):
        spare = all(uses[part] >= MIN_CLASSES_PER_PART for part in classes[index])
        if spare and unseen.sum() < round(UNSEEN_SHARE * len(classes)):
            unseen[index] = True
            uses.subtract(classes[index])
    return unseen


def _render(pair: str, face: ImageFont.FreeTypeFont, rng: np.random.Generator) -> np.ndarray:
    """float32 [COPIES_PER_FONT, SIDE * SIDE] in [0, 1], each slightly turned and moved."""
    side = SIDE * OVERSAMPLING
    image = Image.new("L", (side, side))
    character = unicodedata.normalize("NFC", pair)
    ImageDraw.Draw(image).text((side / 2, 0.73 * side), character, 255, face, anchor="ms")
    copies = []
    for _ in range(COPIES_PER_FONT):
        x, y = rng.uniform(-OVERSAMPLING, OVERSAMPLING, 2)
        moved = image.rotate(rng.uniform(-5, 5), Image.Resampling.BILINEAR, translate=(x, y))
        copies.append(np.asarray(moved.reduce(OVERSAMPLING), np.float32).ravel() / 255)
    return np.stack(copies)


def _class_name(pair: str) -> str:
    letter, mark = pair[0], pair[1]
    mark_name = unicodedata.name(mark).removeprefix("COMBINING ").replace(" ACCENT", "")
    return f"{letter} with {mark_name.lower()}"
