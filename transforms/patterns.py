"""Pieces from which expressions over chat text are built."""

import re
from collections.abc import Iterable

import polars as pl

from memsift.data import words

SECRET_MARKER = r"\[secret:[a-z_]+\]"
ATTACHMENT_NOTE = r"\[(?i:photo|image|picture|video|audio|voice|file|attach|sticker|gif|document|link)[^\[\]\n]*\]"
LIST_BULLET = r"(?:[-*•–]|\d{1,2}[.)])[ \t]+"
EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\x{FE0F}\x{200D}]"


def any_of(entries: Iterable[str]) -> str:
    """A group that matches one of the literal entries, the longest first."""
    escaped = (re.sub(r"([.^$*+?()\[\]{}|\\])", r"\\\1", entry) for entry in sorted(entries, key=len, reverse=True))
    return f"(?:{'|'.join(escaped)})"


def listed(name: str) -> str:
    """A group that matches one entry of a packaged word list."""
    return any_of(words(name))


def same_as_previous(*columns: str) -> pl.Expr:
    """Whether a row agrees with the one before it in all of `columns`."""
    return pl.all_horizontal(pl.col(column).eq_missing(pl.col(column).shift()) for column in columns)
