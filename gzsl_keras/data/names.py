"""When two names, of classes, columns or files, are the same."""

import difflib
import unicodedata
from collections.abc import Iterable
from pathlib import Path

# Zero-width space, word joiner and byte-order mark, which copying and pasting leaves behind.
_INVISIBLE = dict.fromkeys([0x200B, 0x2060, 0xFEFF])


def clean_text(text: str) -> str:
    """The text as it is shown: accents composed, and single spaces between words only."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, stray spaces or Unicode form."""
    return clean_text(unicodedata.normalize("NFKC", name).casefold())


def suggestion(name: str, known: Iterable[str]) -> str:
    """Words to end a message with, proposing the nearest of `known`. Empty if none is near."""
    by_key = {name_key(candidate): candidate for candidate in known}
    nearest = difflib.get_close_matches(name_key(name), by_key, n=1)
    return f"; did you mean {by_key[nearest[0]]!r}?" if nearest else ""


def listing(names: Iterable[object], most: int = 8) -> str:
    """The first names, joined for a message, with a count of the others."""
    words = [str(name) for name in names]
    others = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + others


def folder_name(path: Path) -> str:
    """The name that the user typed, even of a link. "." and ".." give the folder's own."""
    return path.name if path.name not in ("", "..") else path.resolve().name
