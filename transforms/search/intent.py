"""What kind of request a text is, which says how likely it is that any memory bears on it."""

import re
from collections.abc import Collection
from functools import cache
from typing import Literal

import polars as pl

from memsift.data import words
from memsift.transforms.search.terms import terms

Intent = Literal["personal", "open", "general", "small_talk"]

_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
_PERSONAL = re.compile(
    r"\b(?:my|mine|our|ours|(?:am|did|was|have|had|are|were|haven't|didn't) (?:i|we)|about (?:me|us)"
    r"|(?:wh\w+|how \w+).*\b(?:do|will) (?:i|we)|^do (?:i|we)|should we|remember|remind me"
    r"|(?:i|we)(?:'m|'re|'ve| am| are| have| had| was| were| said| told| \w+[^e]ed))\b"
)
_OF_THE_ASSISTANT = re.compile(r"^(?:wh\w+|how old)(?:'s| is| are) your?\b(?: \w+)?\W*$")
_TASKS = (
    "write|generate|translate|define|explain|convert|calculate|compute|solve|round|proofread|rephrase|rewrite|shorten"
    "|spell|name|sort|fix|make|implement|compose|create|come up with|give me an?|tell me an?"
)
# A task that brings all it needs, or a question about the world: its subject is "a" thing, or things at large.
_GENERAL = re.compile(
    rf"^(?:please |(?:can|could|would) you (?:please )?)?(?:{_TASKS})\b"
    r"|^how (?:to|(?:do|can|would) (?:i|you|one))\b"
    r"|^(?:(?:what|why|when|where|how(?: \w+)?) )?(?:is|are|does|do|can|what's) an? "
    r"|\b(?:the|some|common) (?:difference|meaning|definition|origin|capital|rules|benefits|symptoms|formula"
    r"|plural|population|history|plot|square root|sum)s? (?:of|between|for)\b"
    r"|\b(?:mean|stand for|usually|are there in an? [\w ]+)\W*$"
    r"|^(?:why |how )?(?:do|can|are) (?!(?:the|this|that|these|those|any|all|there|i|we|you|they)\b)\w+ \w"
    r"|^how does (?!the\b).* work\W*$|^how many .* in an? \w+\W*$"
    r"|\bthe (?:largest|smallest|deepest|tallest|longest|highest|hottest|coldest)\b"
    r"|^who (?:invented|discovered|painted|composed)\b"
    r"|\d ?(?:[×*+÷^]|x|times|plus|minus|divided by|% of|to the power of) ?\d"
)


def intent(text: str, own_terms: Collection[str], *, names_someone: bool) -> Intent:
    """The kind of a request, given its search terms and whether it names a person whom the store knows."""
    plain = _QUOTED.sub("", text).replace("’", "'").lower().strip()
    if names_someone or _PERSONAL.search(plain):
        return "personal"
    if _small_talk().issuperset(own_terms) or _OF_THE_ASSISTANT.search(plain):
        return "small_talk"
    return "general" if _GENERAL.search(plain) else "open"


@cache
def _small_talk() -> frozenset[str]:
    return frozenset(terms(pl.Series([" ".join(words("search/small_talk"))]))[0])
