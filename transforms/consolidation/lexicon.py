"""Word lists as regex pieces and look-up tables."""

import re
from collections.abc import Iterable
from functools import cache

import polars as pl

from memsift.data import words

# Spelt out because Unicode classes make a regex many times slower to compile and to run.
EDGE = r"(?-u:\b)"
WORD = r"[^ ,;:!?()]+"
CAPITALISED = r"(?-i:\p{Lu})[^ ,.;:!?()'\"]*(?:'(?-i:[A-Z])[a-z]+)?"


def either(entries: Iterable[str]) -> str:
    """A regex for any one of the entries, the longest first."""
    ordered = sorted(entries, key=lambda entry: (-len(entry), entry))
    return "(?:" + "|".join(re.escape(entry).replace("\\ ", " ") for entry in ordered) + ")"


@cache
def synonyms(*lists: str) -> dict[str, str]:
    """Each word of lists whose entries read `head = other = other`, mapped to its head."""
    entries = [entry.split(" = ") for name in lists for entry in words(name)]
    return {word: entry[0] for entry in entries for word in entry}


def listed(*lists: str) -> str:
    """A regex for any word of the named lists."""
    return either(synonyms(*lists))


def among(text: pl.Expr, *lists: str) -> pl.Expr:
    """Whether lower-case text is a word of the named lists."""
    return text.is_in(list(synonyms(*lists)))


def name_key(name: pl.Expr) -> pl.Expr:
    """A name without case, accents or a leading @, so that it matches however it was typed."""
    return name.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]|^@", "").str.to_lowercase().str.strip_chars()
