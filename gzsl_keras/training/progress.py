"""One progress bar, with the time left, over all the fits of a run."""

import sys
from collections.abc import Callable

from tqdm import tqdm


class Progress(tqdm):
    """Counts fits, and fractions of the one under way."""

    def __init__(self, fits: int, visible: bool) -> None:
        super().__init__(
            total=fits,
            disable=not visible,
            bar_format="{desc} {percentage:3.0f}%|{bar:20}| {elapsed} gone, {remaining} left",
            mininterval=0.2 if sys.stderr.isatty() else 10,
            miniters=0,
            smoothing=0,
            leave=False,
        )
        self.started_fits = 0

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        """A log file cannot be redrawn, so it gets whole lines."""
        if sys.stderr.isatty():
            return super().display(msg, pos)
        if msg is None:
            print(self, file=sys.stderr)
        return False

    def next_fit(self, label: str) -> Callable[[float], None]:
        """Begins a fit, and returns the function that is told the fraction of it that is done."""
        done = self.started_fits
        self.started_fits += 1
        self.set_description_str(label, refresh=False)

        def advance(fraction: float) -> None:
            self.update(min(done + fraction, self.total) - self.n)

        advance(0)
        return advance
