"""Sentences that cannot stand alone, with their orphans: the words where that is felt."""

import random
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memsift import data
from training.grades import Graded
from training.variation import JOINTS

_MARKED = re.compile("⟨(.+?)⟩")
# The graders let many a loose "this" pass, so their sentences show what stands alone only if they have none.
_POINTS = re.compile(r"(?i)\b(?:this|that|these|those|there|here|it|them)\b")
_NOUN_PHRASE = re.compile(r"(?i)\b(the|an?|my|our) (?!lot|few|bit|little|couple)([a-z]{3,})\b")
_WHOLE_PHRASE = re.compile(
    r"(?i)\b(?:the|an?|my|our) (?:[a-z]+ )?[a-z]{3,}(?=[.,!]|$| (?:is|was|has|in|at|for|to|with|on|since|from)\b)"
)
_PLACE = re.compile(r"\b(?:in|at|to) [A-Z][a-z]+")
_ONE, _SEVERAL = ("this", "this", "that"), ("these", "those")
_UNFINISHED = ("the", "my", "our", "a", "of", "for", "with", "as", "because", "and")
_GOING_ON = ("which", "as", "because", "like", "so", "with", "than", "where")
DRAWN, RUN_ON = 5000, 0.2


class Marked(NamedTuple):
    """A sentence and the spans of its orphans. None says that nobody has looked for any."""

    text: str
    orphans: Sequence[tuple[int, int]] | None


def read_orphans() -> list[str]:
    """The written examples, with their marks."""
    files = sorted(data.ROOT.glob("examples/orphans/*.txt"))
    return [line for file in files for line in file.read_text(encoding="utf-8").split("\n") if line]


def lessons(written: list[str], graded: list[Graded], rng: random.Random) -> list[Marked]:
    """One epoch. Writers' orphans come with their style, so graded sentences are shown both whole and with one made."""
    whole = [each.text for each in graded if each.leans is False and not _POINTS.search(each.text)]
    drawn = rng.choices(whole, [len(text) for text in whole], k=2 * DRAWN)
    at_hand = {noun for text in written if "⟨" not in text for noun in re.findall(r"\bth(?:is|ese) (\w+)", text)}
    texts = [_run_on(text, rng.choice(whole), rng) if rng.random() < RUN_ON else text for text in written]
    texts += drawn[:DRAWN] + [_with_orphan(text, at_hand, rng) for text in drawn[DRAWN:]]
    found = [*map(unmarked, texts), *(Marked(each.text, None) for each in rng.sample(graded, DRAWN))]
    return rng.sample(found, len(found))


def unmarked(text: str) -> Marked:
    """An example without its marks, and where they stood."""
    orphans = [(orphan.start() - 2 * at, orphan.end() - 2 * at - 2) for at, orphan in enumerate(_MARKED.finditer(text))]
    return Marked(_MARKED.sub(r"\1", text), orphans)


def _run_on(text: str, before: str, rng: random.Random) -> str:
    """After another clause, unless a pronoun could then find its noun there."""
    has_pronoun = re.search(r"(?i)⟨(?:it|they|them|he|she|her|him|there|one)\b", text)
    return text if has_pronoun else before.rstrip(".!?") + rng.choice(JOINTS) + text


def _with_orphan(text: str, at_hand: Collection[str], rng: random.Random) -> str:
    """With a word that points at nothing, or broken off at either end. "This year" and the like are `at_hand`."""
    words, way = text.split(" "), rng.random()
    phrases = [phrase for phrase in _NOUN_PHRASE.finditer(text) if phrase[2].lower() not in at_hand]
    ends = [at for at, word in enumerate(words) if at > 3 and word in _UNFINISHED]
    starts = [at for at, word in enumerate(words) if at > 2 and word in _GOING_ON and 3 <= len(words) - at < 9]
    wholes = list(_WHOLE_PHRASE.finditer(text))
    if way < 0.3 and wholes:
        return _pointing(text, rng.choice(wholes).span(), rng.choice(_ONE))
    if way < 0.7 and phrases:
        phrase = rng.choice(phrases)
        return _pointing(text, phrase.span(1), rng.choice(_SEVERAL if re.search("[^s]s$", phrase[2]) else _ONE))
    if way < 0.8 and len(re.findall(" [A-Z][a-z]", text)) == 1:
        return _PLACE.sub("⟨there⟩", text)
    if 0.8 <= way < 0.9 and ends:
        at = rng.choice(ends)
        return " ".join([*words[:at], f"⟨{words[at]}⟩"]) + rng.choice(("", "", ":"))
    if way >= 0.9 and starts:
        at = rng.choice(starts)
        return " ".join([f"⟨{words[at]}⟩", *words[at + 1 :]])
    return text


def _pointing(text: str, span: tuple[int, int], pointer: str) -> str:
    start, end = span
    return f"{text[:start]}⟨{pointer.title() if text[start].isupper() else pointer}⟩{text[end:]}"
