"""The look that all plots share, and turning one into a PNG."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

SEEN, UNSEEN, INK, FAINT = "#2f6fb2", "#e07a1f", "#1f2933", "#9aa5b1"
DOTS_PER_INCH = 150
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A dollar in a name is a dollar.
    "text.color": INK,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": INK,
    "axes.titlesize": 10.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceff3",
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


@contextmanager
def canvas(width: float, height: float) -> Iterator[Figure]:
    """A figure, in inches, that neither needs a display nor heeds the user's matplotlibrc."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # A script that the font lacks is drawn as boxes, about which a user can do nothing.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        yield Figure((width, height), DOTS_PER_INCH, layout="constrained")


def png(figure: Figure, **options: Any) -> bytes:
    """Call it inside `canvas`, since ticks take their style only when they are drawn."""
    image = io.BytesIO()
    figure.savefig(image, format="png", **options)
    return image.getvalue()
