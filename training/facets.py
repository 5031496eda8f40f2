"""Draws plain pairs from the facets of data/examples."""

import random
import re
from functools import cache
from typing import NamedTuple

from memsift import data
from memsift.transforms.english.lexicon import inflections

ASIDE_SHARE, FILLER_SHARE = 0.12, 0.2
# How often each way of following a statement is drawn.
MOVES = {"holds": 27, "changes": 10, "ends": 12, "again": 14, "beside": 14, "third": 6, "other": 17}
LONG_LIST = 20  # a facet with so many values has more to teach, and is drawn more often

_SLOT = re.compile(r"\{(old)? ?(did|done|doing|what)?\}")
_BEFORE_VERB = re.compile(r"\b(?:I|[Ww]e)(?:'ve|'m|'re|'d)? ")

Facet = dict[str, list[str]]


class Pair(NamedTuple):
    """An earlier and a later statement, and one of RELATIONS."""

    earlier: str
    later: str
    relation: str


def facet_pairs(count: int, rng: random.Random) -> list[Pair]:
    """So many pairs."""
    facets = [(facet, subject) for subject in _subjects() for facet in subject]
    weights = [3 if len(facet["values"]) >= LONG_LIST else 1 for facet, _ in facets]
    pairs: list[Pair] = []
    while len(pairs) < count:
        [move], [(facet, subject)] = rng.choices(list(MOVES), list(MOVES.values())), rng.choices(facets, weights)
        siblings = [other for other in subject if other is not facet]
        if pair := _draw(move, facet, siblings, rng):
            pairs.append(pair)
    return pairs


def padded(text: str, rng: random.Random) -> str:
    """Now and then with an opening, an ending or a filler. A model would go by such words if only some writers did."""
    if rng.random() < FILLER_SHARE:
        text = _BEFORE_VERB.sub(rf"\g<0>{rng.choice(_asides()['fillers'])} ", text, count=1)
    if rng.random() < ASIDE_SHARE / 2:
        text = f"{rng.choice(_asides()['openings'])} {text}"
    if rng.random() < ASIDE_SHARE and "?" not in text:
        text = f"{text}, {rng.choice(_asides()['endings']).rstrip('.!')}"
    return text


@cache
def _subjects() -> list[list[Facet]]:
    """The facets of each subject. One that stands under none is a subject of its own."""
    subjects = []
    for file in sorted(data.ROOT.glob("examples/facets/*.txt")):
        alone, *runs = (
            [_lines(f"count: {block}") for block in run.split("\n= ")[1:]]
            for run in f"\n{file.read_text(encoding='utf-8')}".split("\n# ")
        )
        subjects += [*([facet] for facet in alone), *runs]
    return subjects


@cache
def _asides() -> Facet:
    return _lines((data.ROOT / "examples" / "facets" / "asides.txt").read_text(encoding="utf-8"))


def _lines(text: str) -> Facet:
    found: Facet = {}
    for name, _, choices in (line.partition(": ") for line in filter(str.strip, text.split("\n"))):
        found.setdefault(name, []).extend(choice.strip() for choice in choices.split(" | "))
    return found


def _draw(move: str, facet: Facet, siblings: list[Facet], rng: random.Random) -> Pair | None:
    value, many = rng.choice(facet["values"]), facet["count"] == ["many"]
    others = [other for other in facet["values"] if other != value]
    alike = [other for other in others if _long_words(other) & _long_words(value)]
    new, third = rng.sample(alike if len(alike) > 1 and rng.random() < 0.5 else others, 2)

    def say(lines: tuple[str, ...], now: str, old: str, of: Facet = facet) -> tuple[str, str]:
        line, template = rng.choice([(line, each) for line in lines for each in of.get(line, ())] or [("", "")])
        text = _SLOT.sub(lambda slot: _form(old if slot[1] else now, slot[2]), template).rstrip(".!")
        return line, text[:1].upper() + text[1:]

    stating = ("holds", "tells")
    opens_with_change = rng.random() < 0.2 and move != "third" and "changes" in facet
    _, earlier = say(("changes",) if opens_with_change else stating, value, third)
    relation = "both"
    if move == "other":
        other = rng.choice(siblings or rng.choice(_subjects()))
        apart = siblings or not set(other["values"]) & set(facet["values"])
        _, later = say((*stating, "changes", "ends") if apart else (), *rng.sample(other["values"], 2), other)
    elif move == "third":
        _, later = say(("changes", "ends") if many else (), new, third)
    elif move == "beside":
        _, later = say((move,), new if many else rng.choice((value, new)), value)
    elif move == "again":
        line, later = say(stating, value, third)
        relation = "repeats" if line == "holds" else "both"
    else:
        _, later = say(stating if move == "holds" else (move,), new, value)
        relation = "both" if many and move == "holds" else "replaces"
    names_value = _form(value, "what").lower() in earlier.lower()
    return Pair(earlier, later, relation) if later and later != earlier and names_value else None


def _long_words(value: str) -> set[str]:
    return {word for word in value.split() if len(word) > 3}


def _form(value: str, slot: str | None) -> str:
    verb, _, rest = value.partition(" ")
    if slot in (None, "what"):
        return rest or value if slot else value
    stem = verb.removesuffix("e")
    return f"{_verbs().get(verb, {'doing': f'{stem}ing'}).get(slot) or f'{stem}ed'} {rest}"


@cache
def _verbs() -> dict[str, dict[str, str]]:
    forms = inflections().filter(word_class="verb").select("base", "past", "participle", "gerund").fill_null("")
    return {
        base: {"did": past.split("/")[0], "done": (done or past).split("/")[0], "doing": doing.split("/")[0]}
        for base, past, done, doing in forms.iter_rows()
    }
