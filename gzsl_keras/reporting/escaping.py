"""Keeping users' text as text in other formats."""

import re

LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def spreadsheet_text(cell: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run as a formula."""
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def markdown_text(text: str) -> str:
    """One line of Markdown, fit for a table's cell, that shows `text` as it is."""
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(text.split()))


def latex_text(text: str) -> str:
    """One line of LaTeX, fit for a table's cell, that shows `text` as it is."""
    # Two hyphens, as in a flag, would be set as one dash.
    return re.sub(r"-(?=-)", "-{}", " ".join(text.split()).translate(LATEX_ESCAPES))
