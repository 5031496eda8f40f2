"""Fits the pair model. `memsift.models.pairs` runs the same network without Torch."""

import random
import zlib
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from memsift import data
from memsift.models.encoder import EncoderOptions, load_encoder
from memsift.models.hub import model_file
from memsift.models.pairs import MAX_TOKENS
from memsift.transforms.schemas import RELATIONS
from memsift.transforms.search.options import RecallOptions
from training import lora
from training.facets import Pair, facet_pairs

BASE = RecallOptions().reranker
RANK, RATE, BATCH_PAIRS = 24, 1.2e-3, 32
HELD_OUT_ONE_IN = 20
FACET_PAIRS = 7000  # drawn afresh for each epoch
# Statements from different groups both hold, unless they are so alike that they may be about one thing.
STRANGERS_LIKENESS, STRANGERS_SHARE = (0.2, 0.42), 0.1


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


def with_strangers(pairs: list[Pair], vectors: dict[str, np.ndarray], rng: random.Random) -> list[Pair]:
    """Add pairs in which the later statement changes some other fact, so that a word of change alone proves nothing."""
    earlier = sorted({pair.earlier for pair in pairs})
    matrix, changes = np.stack([vectors[text] for text in earlier]), [p for p in pairs if p.relation == "replaces"]
    strangers = []
    for pair in rng.sample(changes, int(len(pairs) * STRANGERS_SHARE)):
        likeness, (least, most) = matrix @ vectors[pair.later], STRANGERS_LIKENESS
        if len(
            near := np.flatnonzero((likeness > least) & (likeness < most) & (matrix @ vectors[pair.earlier] < most))
        ):
            strangers.append(Pair(earlier[rng.choice(near)], pair.later, "both"))
    return pairs + strangers


class Network(nn.Module):
    """The adapted reranker, with an output for each of RELATIONS."""

    def __init__(self) -> None:
        super().__init__()
        self.bert = lora.adapted_bert(BASE, range(6), RANK)
        self.outputs = nn.Linear(self.bert.config.hidden_size, len(RELATIONS))
        self.likeness = nn.Linear(1, len(RELATIONS))
        self.tokenizer = Tokenizer.from_file(str(model_file(BASE, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    def forward(self, pairs: list[Pair], vectors: dict[str, np.ndarray]) -> Tensor:
        encodings = [self.tokenizer.encode(pair.earlier, pair.later) for pair in pairs]
        embedded = [
            self.bert.embeddings(torch.tensor([each.ids]), torch.tensor([each.type_ids]))[0] for each in encodings
        ]
        pooled = torch.stack([state.mean(0) for state in lora.through(self.bert.encoder.layer, embedded)])
        cosines = torch.tensor([[float(vectors[pair.earlier] @ vectors[pair.later])] for pair in pairs])
        return self.outputs(functional.dropout(pooled, 0.1, self.training)) + self.likeness(10 * (cosines - 0.5))


def fit(output: Path, epochs: int) -> None:
    """Train, and write the adapter."""
    torch.manual_seed(0)
    rng, pairs, network = random.Random(0), read_pairs(), Network()
    vectors: dict[str, np.ndarray] = {}

    def embed(these: list[Pair]) -> None:
        texts = sorted({text for pair in these for text in pair[:2]} - vectors.keys())
        vectors.update(zip(texts, load_encoder(EncoderOptions(runtime="onnx")).encode(texts), strict=True))

    embed(pairs)
    unseen = [pair for pair in pairs if zlib.crc32(pair.earlier.encode()) % HELD_OUT_ONE_IN == 0]
    seen = sorted(set(pairs) - set(unseen))

    def batches() -> list[list[Pair]]:
        chosen = with_strangers(seen, vectors, rng) + facet_pairs(FACET_PAIRS, rng)
        embed(chosen)
        rng.shuffle(chosen)
        return [chosen[start : start + BATCH_PAIRS] for start in range(0, len(chosen), BATCH_PAIRS)]

    def targets(batch: list[Pair]) -> Tensor:
        return torch.tensor([RELATIONS.index(pair.relation) for pair in batch])

    def loss(batch: list[Pair]) -> Tensor:
        return functional.cross_entropy(network(batch, vectors), targets(batch), label_smoothing=0.02)

    def quality() -> str:
        shares, target = network(unseen, vectors).softmax(1), targets(unseen)
        noticed = (shares[target == 0, 0] > shares[target != 0, 0].quantile(0.95)).float().mean()
        return f"right {(shares.argmax(1) == target).float().mean():.3f}, changes noticed at 5% wrong {noticed:.3f}"

    lora.train(network, [batches() for _ in range(epochs)], loss, RATE, quality)
    lora.save(network, BASE, output)
