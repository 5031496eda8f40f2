"""Fits the pair model. `memsift.models.pairs` runs the same network without Torch."""

import random
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from memsift.models.hub import model_file
from memsift.models.int8_graph import ECHO_STEPS
from memsift.models.pairs import MAX_TOKENS
from memsift.transforms.schemas import RELATIONS
from memsift.transforms.search.options import RecallOptions
from training import lora, teacher
from training.facets import Pair, facet_pairs, padded
from training.pair_examples import Vectors, histories, read_pairs, strangers, unlabelled

BASE = RecallOptions().reranker
RANK, RATE, BATCH_PAIRS = 48, 1e-3, 48
HELD_OUT_ONE_IN = 30
TAUGHT_PAIRS = 45_000
# So many of each kind are drawn afresh for each epoch.
WRITTEN, FACETS, TAUGHT, STRANGERS, HISTORIES = 15_000, 20_000, 14_000, 1_000, 1_500
# The teacher has learnt from pairs that were written to be changes, and sees too many in those that only look alike.
TAUGHT_ODDS = torch.tensor([0.5, 0.7, 1.0])
ECHO_PACE = 4  # the few weights that say which words the texts share have far to go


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
        words = self.bert.embeddings.word_embeddings.weight.detach()
        self.words = functional.normalize(words - words.mean(0))
        self.echo = nn.Embedding.from_pretrained(torch.zeros(len(ECHO_STEPS) + 1, words.shape[1]), freeze=False)
        self.outputs = nn.Linear(self.bert.config.hidden_size, len(RELATIONS))
        self.likeness = nn.Linear(1, len(RELATIONS))
        self.tokenizer = Tokenizer.from_file(str(model_file(BASE, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    def forward(self, pairs: Sequence[Sequence[str]]) -> Tensor:
        encodings = self.tokenizer.encode_batch([tuple(pair[:2]) for pair in pairs])
        lengths, tokens = list(map(len, encodings)), lora.embedded(self.bert, encodings)
        tokens = tokens + ECHO_PACE * self.echo(torch.cat(list(map(self._echoes, encodings))))
        pooled = lora.means(lora.through(self.bert.encoder.layer, tokens, lengths), lengths)
        earlier, later = (torch.from_numpy(self.vectors.of([pair[side] for pair in pairs])) for side in (0, 1))
        cosines = (earlier * later).sum(1, keepdim=True)
        return self.outputs(functional.dropout(pooled, 0.1, self.training)) + self.likeness(10 * (cosines - 0.5))

    def _echoes(self, pair: Encoding) -> Tensor:
        words, side = self.words[pair.ids], torch.tensor(pair.type_ids)
        nearest = (words @ words.T).masked_fill(side[:, None] == side, -1).amax(1)
        return torch.bucketize(nearest, torch.tensor(ECHO_STEPS))


class Course:
    """The labelled pairs, and how a model is trained on them."""

    def __init__(self) -> None:
        self.rng, self.vectors, pairs = random.Random(0), Vectors(), read_pairs()
        self.unseen = [pair for pair in pairs if zlib.crc32(pair.earlier.encode()) % HELD_OUT_ONE_IN == 0]
        self.seen = sorted(set(pairs) - set(self.unseen))

    def labelled(self, written: int, facets: int) -> list[Lesson]:
        drawn = strangers(self.seen, STRANGERS, self.vectors, self.rng) + facet_pairs(facets, self.rng)
        return [_lesson(pair) for pair in self.rng.sample(self.seen, min(written, len(self.seen))) + drawn]

    def taught_by(self, model: nn.Module) -> list[Lesson]:
        """Further pairs, with the model's verdicts."""
        pairs = unlabelled(self.seen, TAUGHT_PAIRS, self.vectors, self.rng)
        verdicts = functional.normalize(lora.shares(model, pairs, BATCH_PAIRS) * TAUGHT_ODDS, p=1).tolist()
        return [Lesson(*pair, shares) for pair, shares in zip(pairs, verdicts, strict=True)]

    def epochs(self, taught: list[Lesson], count: int) -> list[list[Lesson]]:
        """For each epoch, a fresh mix of all kinds of pair."""
        unchanged, sample = list(map(_lesson, histories(self.vectors))), self.rng.sample
        mixes = (
            self.labelled(WRITTEN, FACETS) + sample(taught, TAUGHT) + sample(unchanged, HISTORIES) for _ in range(count)
        )
        return [list(map(self._padded, mix)) for mix in mixes]

    def _padded(self, lesson: Lesson) -> Lesson:
        """Padding hardly moves a vector, so it is not worth encoding again."""
        texts = [padded(text, self.rng) for text in lesson[:2]]
        self.vectors.stand_ins.update((new, old) for new, old in zip(texts, lesson, strict=False) if new != old)
        return Lesson(*texts, lesson.shares)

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
    course.train(larger, [course.labelled(len(course.seen), FACETS // 6)], teacher.RATE)
    network = Network(course.vectors)
    course.train(network, course.epochs(course.taught_by(larger), epochs), RATE)
    network.echo.weight.data *= ECHO_PACE
    lora.save(network, BASE, output)
