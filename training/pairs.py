"""Fits the pair model. `memsift.models.pairs` runs the same network without Torch."""

import random
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from memsift.models.hub import model_file
from memsift.models.pairs import MAX_TOKENS, echoes
from memsift.transforms.schemas import RELATIONS
from memsift.transforms.search.options import RecallOptions
from training import lora, teacher
from training.facets import Pair, facet_pairs
from training.pair_examples import Vectors, histories, read_pairs, strangers, unlabelled

BASE = RecallOptions().reranker
RANK, RATE, BATCH_PAIRS = 48, 1.2e-3, 32
HELD_OUT_ONE_IN = 30
FACET_PAIRS, STRANGERS = 3000, 1500  # drawn afresh for each epoch
TAUGHT_PAIRS, TAUGHT_EPOCHS = 45_000, 2
# The teacher has learnt from pairs that were written to be changes, and sees too many in those that only look alike.
TAUGHT_ODDS = torch.tensor([0.2, 0.5, 1.0])


class Lesson(NamedTuple):
    """A pair, and the share of each of RELATIONS that is to be learnt for it."""

    earlier: str
    later: str
    shares: Sequence[float]


class Network(nn.Module):
    """The adapted reranker, with an output for each of RELATIONS."""

    def __init__(self, vectors: Vectors) -> None:
        super().__init__()
        self.vectors, self.bert = vectors, lora.adapted_bert(BASE, range(6), RANK)
        self.echo = nn.Embedding.from_pretrained(torch.zeros(2, self.bert.config.hidden_size), freeze=False)
        self.outputs = nn.Linear(self.bert.config.hidden_size, len(RELATIONS))
        self.likeness = nn.Linear(1, len(RELATIONS))
        self.tokenizer = Tokenizer.from_file(str(model_file(BASE, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    def forward(self, pairs: Sequence[Sequence[str]]) -> Tensor:
        encodings = self.tokenizer.encode_batch([tuple(pair[:2]) for pair in pairs])
        lengths, tokens = list(map(len, encodings)), lora.embedded(self.bert, encodings)
        tokens = tokens + self.echo(torch.tensor([flag for encoding in encodings for flag in echoes(encoding)]))
        pooled = lora.means(lora.through(self.bert.encoder.layer, tokens, lengths), lengths)
        earlier, later = (torch.from_numpy(self.vectors.of([pair[side] for pair in pairs])) for side in (0, 1))
        cosines = (earlier * later).sum(1, keepdim=True)
        return self.outputs(functional.dropout(pooled, 0.1, self.training)) + self.likeness(10 * (cosines - 0.5))


class Course:
    """The labelled pairs, and how a model is trained on them."""

    def __init__(self) -> None:
        self.rng, self.vectors, pairs = random.Random(0), Vectors(), read_pairs()
        self.unseen = [pair for pair in pairs if zlib.crc32(pair.earlier.encode()) % HELD_OUT_ONE_IN == 0]
        self.seen = sorted(set(pairs) - set(self.unseen))

    def labelled(self, facets: int = FACET_PAIRS) -> list[Lesson]:
        drawn = strangers(self.seen, STRANGERS, self.vectors, self.rng) + facet_pairs(facets, self.rng)
        return [_lesson(pair) for pair in self.seen + drawn]

    def taught_by(self, model: nn.Module) -> list[Lesson]:
        """Further pairs, with the model's verdicts."""
        pairs = unlabelled(self.seen, TAUGHT_PAIRS, self.vectors, self.rng)
        verdicts = functional.normalize(lora.shares(model, pairs, BATCH_PAIRS) * TAUGHT_ODDS, p=1).tolist()
        return [Lesson(*pair, shares) for pair, shares in zip(pairs, verdicts, strict=True)]

    def polish(self, model: nn.Module, taught: list[Lesson], epochs: int) -> None:
        """Go on more slowly, and mostly with the labels."""
        unchanged, sample = list(map(_lesson, histories(self.vectors))), self.rng.sample
        lessons = [
            self.labelled(3 * FACET_PAIRS)
            + sample(taught, len(taught) // 6)
            + sample(unchanged, len(unchanged) * 2 // 3)
            for _ in range(epochs)
        ]
        before = [(weight, weight.detach().clone()) for weight in model.parameters() if weight.requires_grad]
        self.train(model, lessons, 0.7 * RATE)
        for weight, earlier in before:  # a blend of the two states makes fewer sure mistakes than either
            weight.data.lerp_(earlier, 0.35)

    def train(self, model: nn.Module, epochs: Sequence[list[Lesson]], rate: float) -> None:
        def loss(batch: Sequence[Lesson]) -> Tensor:
            shares = torch.tensor([lesson.shares for lesson in batch])
            return functional.cross_entropy(model(batch), shares, label_smoothing=0.01)

        def quality() -> str:
            shares = lora.shares(model, self.unseen, BATCH_PAIRS)
            target = torch.tensor([RELATIONS.index(pair.relation) for pair in self.unseen])
            noticed = (shares[target == 0, 0] > shares[target != 0, 0].quantile(0.98)).float().mean()
            return f"right {(shares.argmax(1) == target).float().mean():.3f}, changes noticed at 2% wrong {noticed:.3f}"

        self.vectors.add(text for lessons in epochs for lesson in lessons for text in lesson[:2])
        shuffled = [lora.batches(self.rng.sample(each, len(each)), BATCH_PAIRS) for each in epochs]
        lora.train(model, shuffled, loss, rate, quality)


def _lesson(pair: Pair) -> Lesson:
    return Lesson(pair.earlier, pair.later, [float(pair.relation == name) for name in RELATIONS])


def fit(output: Path, epochs: int) -> None:
    """Train the teacher, then the shipped model on the labels and on the teacher's verdicts, and write its adapter."""
    torch.manual_seed(0)
    course, larger = Course(), teacher.Teacher()
    course.train(larger, [course.labelled()], teacher.RATE)
    taught, network = course.taught_by(larger), Network(course.vectors)
    course.train(network, [course.labelled() + taught for _ in range(TAUGHT_EPOCHS)], RATE)
    course.polish(network, taught, epochs)
    lora.save(network, BASE, output)
