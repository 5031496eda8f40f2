"""Whether a text names a person, or only holds a word that is spelt like their name."""

import re
from collections.abc import Sequence

import polars as pl

from memsift.data import words
from memsift.store.snapshot import Snapshot

_EDGE = r"[^\w--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_START = r"""(?:^|[.!?:;]\s|\n)[\s"'“‘(*_>-]*"""
_DETERMINER = r"(?i:the|an?|our|your|my|their|its|each|every|another|no)"
_DATED = r"(?i:in|on|by|until|till|since|before|after|during|early|mid|late|next|last|this|\d+(?:st|nd|rd|th)?(?: of)?)"
_ADDRESSED = r"(?i:thanks|thank you|thx|cheers|hi|hey|hello|bye|sorry|ask|asked|tell|told|cc|ping|met|call|called)"
_VERB = (
    r"(?:is|was|has|had|does|did|will|would|can|could|should|might|must|\w+n['’]t|just|also|still|never|always"
    r"|said|told|went|got|left|made|took|came|gave|sent|wrote|found|bought|thought|knew|broke|won|lost|quit|\w{2,}ed)"
)
# A present tense is told from a plural by the word after it: "Rose plays golf", but "Rose petals are pink".
_PRESENT = r"(?:\w{2,}[^s\W]s\s+(?:[^aw\s]|a(?:[^r]|r[^e])|w(?:[^e]|e[^r])))"
_MONTHS = ("april", "may", "june", "july", "august", "jan", "mar", "summer", "autumn")


def holds_word(names: Sequence[str], column: str) -> pl.Expr:
    """Whether the column holds one of the names as a whole word, in any case and whatever it means there."""
    return _whole(pl.col(column), f"(?i:{'|'.join(map(pl.escape_regex, names))})") if names else pl.lit(False)


def names_person(store: Snapshot, scope: str, names: Sequence[str], column: str = "text") -> pl.Expr:
    """Whether the column names the person who has these names. The first is their whole name."""
    text = _without_namesakes(pl.col(column), names[0]) if names else pl.col(column)
    found = [
        _as_a_name(text, name) if _is_a_word(store, scope, name) else _whole(text, _any_case(name)) for name in names
    ]
    return pl.any_horizontal(found) if found else pl.lit(False)


def _is_a_word(store: Snapshot, scope: str, name: str) -> bool:
    """Whether it is an everyday word too: a known one, or one that this scope writes after "the" in lower case."""
    word = name.lower()
    if word in words("people/word_names") or word in words("search/stop_words"):
        return True
    as_noun = _whole(pl.col("text"), rf"(?i:the|an?|our|your) {pl.escape_regex(word)}")
    return word.isalpha() and store.count("messages", pl.col("scope") == scope, as_noun) > 0


def _as_a_name(text: pl.Expr, name: str) -> pl.Expr:
    """An everyday word is a name after @, with a capital inside a sentence, or where only a name could stand."""
    any_case, capitalised = _any_case(name), pl.escape_regex(name.title())
    other_uses = [rf"\b{_DETERMINER}\s+(?:[A-Z]\w*\s+)?{any_case}\b"]
    if name.lower() in _MONTHS:
        other_uses += [rf"\b{_DATED}[\s-]+{any_case}\b", rf"\b{any_case}\s+\d"]
    text = text.str.replace_all("|".join(other_uses), "_")
    joined = r"\s+(?:and|&)\s+(?:I|i|me|[A-Z]\w*)\b"
    acts = rf"{any_case}(?:['’](?:s|ll|d)\b|[,:]|\s+{_VERB}\b|\s+{_PRESENT}|{joined}|[?!.]*\s*$)"
    patterns = (
        rf"@{any_case}\b",
        rf"""[\w,)&][ \t]+["“(]?{capitalised}\b""",
        rf"{_START}{acts}",
        rf"\b{_ADDRESSED},?\s+{any_case}\b",
        rf"\b(?i:and|but|so|when|if|because|think|guess|heard)\s+{any_case}\s+(?:{_VERB}\b|{_PRESENT})",
    )
    return text.str.contains("|".join(patterns))


def _without_namesakes(text: pl.Expr, whole_name: str) -> pl.Expr:
    """For Ana Reis, "Ana Lopes" is someone else."""
    first, *others = whole_name.split()
    if not others or not first.isalpha() or "'s" in whole_name:
        return text
    own = text.str.replace_all(
        rf"\b({pl.escape_regex(first)})( (?:{'|'.join(map(_any_case, others))})\b)", "${1}  ${2}"
    )
    namesake = rf"\b{pl.escape_regex(first)} \p{{Lu}}\p{{Ll}}+\b"
    days = r"\b((?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)\b"
    return own.str.replace_all(days, " ${1}").str.replace_all(namesake, "_")


def _any_case(name: str) -> str:
    spaced = r"\s+".join(map(pl.escape_regex, re.split(r"\s+", name)))
    return f"(?i:{spaced})"


def _whole(text: pl.Expr, pattern: str) -> pl.Expr:
    return text.str.contains(rf"(?:^|{_EDGE})(?:{pattern})(?:$|{_EDGE})")
