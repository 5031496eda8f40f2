"""Draws plain pairs from the facets of data/examples."""

import random
from functools import cache
from typing import NamedTuple

from memsift import data

ASIDE_SHARE = 0.2
# How often each way of following a statement is drawn.
MOVES = {"holds": 24, "changes": 17, "ends": 9, "repeats": 11, "beside": 17, "third": 10, "other": 12}

Facet = dict[str, list[str]]


class Pair(NamedTuple):
    """An earlier and a later statement, and one of RELATIONS."""

    earlier: str
    later: str
    relation: str


def facet_pairs(count: int, rng: random.Random) -> list[Pair]:
    """So many pairs, some with an opening or an ending around a statement."""
    pairs: list[Pair] = []
    while len(pairs) < count:
        if pair := _draw(rng.choices(list(MOVES), list(MOVES.values()))[0], rng):
            pairs.append(Pair(_with_aside(pair.earlier, rng), _with_aside(pair.later, rng), pair.relation))
    return pairs


@cache
def _facets() -> list[Facet]:
    files = sorted(data.ROOT.glob("examples/facets/*.txt"))
    blocks = [block for file in files for block in f"\n{file.read_text(encoding='utf-8')}".split("\n= ")[1:]]
    return [_lines(f"count: {block}") for block in blocks]


@cache
def _asides() -> Facet:
    return _lines((data.ROOT / "examples" / "facets" / "asides.txt").read_text(encoding="utf-8"))


def _lines(text: str) -> Facet:
    found: Facet = {}
    for name, _, choices in (line.partition(": ") for line in filter(str.strip, text.split("\n"))):
        found.setdefault(name, []).extend(choice.strip() for choice in choices.split(" | "))
    return found


def _draw(move: str, rng: random.Random) -> Pair | None:
    facet = rng.choice(_facets())
    value, new, third = rng.sample(facet["values"], 3)

    def say(line: str, now: str, old: str, of: Facet = facet) -> str:
        text = rng.choice(of.get(line, [""])).replace("{}", now).replace("{old}", old).rstrip(".!")
        return text[:1].upper() + text[1:]

    many = facet["count"] == ["many"]
    earlier = say("changes" if rng.random() < 0.2 and move != "third" else "holds", value, third)
    if move == "other":
        other = rng.choice(_facets())
        if set(other["values"]) & set(facet["values"]):
            return None
        later, relation = say(rng.choice(("holds", "changes", "ends")), *rng.sample(other["values"], 2), other), "both"
    elif move == "third":
        later, relation = say(rng.choice(("changes", "ends")), new, third) if many else "", "both"
    elif move == "beside":
        later, relation = say(move, rng.choice((value, new)), value), "both"
    elif move == "repeats":
        later, relation = say("holds", value, third), "repeats"
    else:
        later, relation = say(move, new, value), "both" if many and move == "holds" else "replaces"
    return Pair(earlier, later, relation) if later and later != earlier and value.lower() in earlier.lower() else None


def _with_aside(text: str, rng: random.Random) -> str:
    if rng.random() < ASIDE_SHARE:
        text = f"{rng.choice(_asides()['openings'])} {text}"
    return f"{text}, {rng.choice(_asides()['endings']).rstrip('.!')}" if rng.random() < ASIDE_SHARE else text
