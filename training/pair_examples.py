"""The labelled pairs, and further pairs of the examples' statements for a teacher to judge."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from memsift import data
from memsift.models.encoder import EncoderOptions, load_encoder
from memsift.transforms.schemas import TIERS
from training.conversations import LOGS, read_conversations
from training.facets import Pair

# Statements from different groups both hold, unless they are so alike that they may be about one thing.
STRANGERS_LIKENESS = (0.2, 0.42)
NEIGHBOURS = 6
ORDINARY_CHAT = (LOGS, "catchup", "friends", "penpals", "helper", "pairing")
HISTORY_LIKENESS = (0.3, 0.75)  # above it, many are repeats


class Vectors(dict[str, np.ndarray]):
    """The base encoder's vector of each text that was added."""

    def __init__(self) -> None:
        self.stand_ins: dict[str, str] = {}  # for a text, another whose vector will do

    def add(self, texts: Iterable[str]) -> None:
        wanted = {self.stand_ins.get(text, text) for text in texts}
        if new := sorted(text for text in wanted if text not in self):
            self.update(zip(new, load_encoder(EncoderOptions(runtime="onnx")).encode(new), strict=True))

    def of(self, texts: Sequence[str]) -> np.ndarray:
        self.add(texts)
        return np.stack([self[self.stand_ins.get(text, text)] for text in texts])


def read_pairs() -> list[Pair]:
    """The labelled pairs."""
    pairs, earlier = [], ""
    for file in sorted(data.ROOT.glob("examples/pairs/*.txt")):
        for line in filter(str.strip, file.read_text(encoding="utf-8").split("\n")):
            if line.startswith(" "):
                relation, later = line.split(maxsplit=1)
                pairs.append(Pair(earlier.rstrip(".!"), later.rstrip(".!"), relation))  # as claims end
            else:
                earlier = line
    return pairs


def strangers(pairs: list[Pair], count: int, vectors: Vectors, rng: random.Random) -> list[Pair]:
    """Pairs in which the later statement changes some other fact, so that a word of change alone proves nothing."""
    earlier = sorted({pair.earlier for pair in pairs})
    matrix, found, (least, most) = vectors.of(earlier), [], STRANGERS_LIKENESS
    changes = rng.sample([pair for pair in pairs if pair.relation == "replaces"], count)
    for pair, later in zip(changes, vectors.of([pair.later for pair in changes]), strict=True):
        likeness = matrix @ later
        if len(
            near := np.flatnonzero(
                (likeness > least) & (likeness < most) & (matrix @ vectors.of([pair.earlier])[0] < most)
            )
        ):
            found.append(Pair(earlier[rng.choice(near)], pair.later, "both"))
    return found


def histories(vectors: Vectors) -> list[Pair]:
    """Each stored sentence of ordinary chat after the two likest that its speaker has said. Nearly always both hold."""
    stored = read_conversations().filter(pl.col("verdict").is_in(TIERS), pl.col("source").is_in(ORDINARY_CHAT))
    stored = stored.with_columns(pl.col("text").str.strip_chars_end(".!")).filter(pl.col("speaker") != "@User")
    found, (least, most) = [], HISTORY_LIKENESS
    vectors.add(stored["text"])
    for texts in stored.group_by("file", "speaker", maintain_order=True).agg("text")["text"].to_list():
        likeness = np.tril(vectors.of(texts) @ vectors.of(texts).T, -1)
        for later, row in zip(texts, likeness, strict=True):
            found += [Pair(texts[at], later, "both") for at in np.argsort(-row)[:2] if least < row[at] < most]
    return found


def unlabelled(pairs: list[Pair], count: int, vectors: Vectors, rng: random.Random) -> list[tuple[str, str]]:
    """Statements of one group in new orders, and those of different groups or of conversations that are most alike."""
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.earlier].append(pair.later)
    within = [
        tuple(rng.sample([first, *later], 2)) for first, later in groups.items() for _ in range(len(later) // 2 + 1)
    ]
    stored = read_conversations().filter(pl.col("verdict").is_in(TIERS))["text"].str.strip_chars_end(".!")
    grouped = sorted({text for pair in pairs for text in pair[:2]})
    found = {
        *within,
        *_alike(list(groups), grouped, vectors),
        *_alike(grouped, [pair.later for pair in pairs if pair.relation == "replaces"], vectors, each=1),
        *_alike(stored.to_list(), stored.to_list(), vectors, each=1),
    }
    new = sorted(found - {pair[:2] for pair in pairs})
    return rng.sample(new, min(count, len(new)))


def _alike(earlier: list[str], later: list[str], vectors: Vectors, each: int = NEIGHBOURS) -> list[tuple[str, str]]:
    """Each earlier statement with the later ones that are nearest, itself aside."""
    found, others = [], vectors.of(later)
    vectors.add(earlier)
    for start in range(0, len(earlier), 1024):
        block = earlier[start : start + 1024]
        likeness = vectors.of(block) @ others.T
        nearest = np.argpartition(-likeness * (likeness < 0.999), each, axis=1)[:, :each]
        found += [(text, later[place]) for text, places in zip(block, nearest, strict=True) for place in places]
    return found
