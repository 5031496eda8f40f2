"""Fits the appraiser. `memsift.models.appraiser` runs the same network without Torch."""

import copy
import random
import zlib
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from memsift import data
from memsift.models.hub import model_file
from memsift.models.selector import CASES, SELECTOR, cases
from memsift.transforms.guards.context import SETTINGS
from training import grades, lora, orphans
from training.grades import Graded
from training.orphans import Marked
from training.selector import BASE, HIDDEN_WORDS, MAX_TOKENS, MISTYPED, RANK, SHARED_LAYERS
from training.variation import adorned, mistyped
from training.word_labels import unlabelled

RATE, DECAY, BATCH_ROWS = 8e-4, 0.3, 48
HELD_OUT_ONE_IN = 40
TAUGHT = 60_000
RECASED, ADORNED = 0.15, 0.3
ORPHAN_EPOCHS, ORPHAN_BATCH_ROWS, ORPHAN_DECAY, HOLDING = 2, 32, 0.02, 0.3


class Network(nn.Module):
    """The adapted encoder. Its outputs are the worth anywhere, and what each of SETTINGS adds to that.

    `orphan` says of each token whether the sentence points there at something that it does not hold.
    """

    def __init__(self) -> None:
        super().__init__()
        self.bert = lora.adapted_bert(BASE, range(SHARED_LAYERS, 6), RANK)
        self.case = nn.Embedding.from_pretrained(torch.zeros(CASES, self.bert.config.hidden_size), freeze=False)
        self.outputs = nn.Linear(self.bert.config.hidden_size, len(SETTINGS) + 1)
        self.orphan = nn.Linear(self.bert.config.hidden_size, 1)
        nn.init.constant_(self.orphan.bias, -4)  # few tokens are orphans
        self.tokenizer = Tokenizer.from_file(str(model_file(BASE, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    def read(self, texts: Sequence[str], hidden_words: float = 0) -> tuple[Tensor, Sequence[Tensor], list[Encoding]]:
        """Each text's outputs, the logit of `orphan` for each of its tokens, and those tokens."""
        encodings = self.tokenizer.encode_batch(list(texts))
        capitals = [case for text, encoding in zip(texts, encodings, strict=True) for case in cases(text, encoding)]
        lengths, layers = list(map(len, encodings)), self.bert.encoder.layer
        with torch.no_grad():
            tokens = lora.through(layers[:SHARED_LAYERS], lora.embedded(self.bert, encodings), lengths)
        tokens = tokens * (torch.rand(len(tokens), 1) >= hidden_words)
        tokens = lora.through(layers[SHARED_LAYERS:], tokens + self.case(torch.tensor(capitals)), lengths)
        logits = self.outputs(functional.dropout(lora.means(tokens, lengths), 0.1, self.training))
        return logits, self.orphan(functional.dropout(tokens, 0.1, self.training))[:, 0].split(lengths), encodings

    def forward(self, batch: Sequence[Graded]) -> Tensor:
        """For each sentence, the logit of its worth. In training no single word should decide."""
        logits = self.read([each.text for each in batch], HIDDEN_WORDS * self.training)[0]
        here = logits[range(len(batch)), [1 + SETTINGS.index(each.setting) for each in batch]]
        return logits[:, 0] + here

    def loss(self, batch: Sequence[Graded]) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self(batch), torch.tensor([each.worth for each in batch]))


def _orphan_loss(logits: Tensor, encoding: Encoding, spans: Sequence[tuple[int, int]]) -> Tensor:
    """Some token of an orphan has to be flagged, and none outside one, which matters less beside an orphan."""
    inside = torch.tensor([any(start <= at < end for start, end in spans) and at < to for at, to in encoding.offsets])
    outside = functional.softplus(logits[~inside].logsumexp(0))
    return 0.3 * outside + functional.softplus(-logits[inside].logsumexp(0)) if inside.any() else outside


def learn_orphans(network: Network, graded: list[Graded], rng: random.Random) -> None:
    """Train `orphan`, while the other outputs are held to what they were."""
    before, written = copy.deepcopy(network).eval(), orphans.read_orphans()
    unseen = [orphans.unmarked(text) for text in written if zlib.crc32(text.encode()) % HELD_OUT_ONE_IN == 0]
    seen = [text for text in written if zlib.crc32(text.encode()) % HELD_OUT_ONE_IN]

    def loss(batch: Sequence[Marked]) -> Tensor:
        texts = [each.text for each in batch]
        with torch.no_grad():
            held = before.read(texts)[0]
        outputs, logits, encodings = network.read(texts)
        rows = zip(logits, encodings, batch, strict=True)
        missed = sum(
            _orphan_loss(each, tokens, example.orphans) for each, tokens, example in rows if example.orphans is not None
        )
        return missed / len(batch) + HOLDING * (outputs - held).square().sum(1).mean()

    def quality() -> str:
        found = [bool(logits.max() > 0) for logits in network.read([each.text for each in unseen])[1]]
        right = sum(flagged == bool(each.orphans) for flagged, each in zip(found, unseen, strict=True))
        return f"{right / len(unseen):.3f} of sentences right"

    epochs = [lora.batches(orphans.lessons(seen, graded, rng), ORPHAN_BATCH_ROWS) for _ in range(ORPHAN_EPOCHS)]
    lora.train(network, epochs, loss, RATE, quality, ORPHAN_DECAY)


def _varied(example: Graded, rng: random.Random) -> Graded:
    text = mistyped(unlabelled(example.text), rng).text if rng.random() < MISTYPED else example.text
    if rng.random() < RECASED:  # some writers of examples never use capitals or full stops, and others always
        text = text.lower().rstrip(".") if text[0].isupper() else f"{text[0].upper()}{text[1:].rstrip('.')}."
    if rng.random() < ADORNED:
        text = adorned(text, rng)
    return example._replace(text=text)


def fit(output: Path, epochs: int) -> None:
    """Train the teacher, then go on from the selector's adapter with both kinds of grade, and write the result."""
    torch.manual_seed(0)
    rng, examples = random.Random(0), grades.read_grades()
    unseen = [each for each in examples if zlib.crc32(each.text.encode()) % HELD_OUT_ONE_IN == 0]
    seen = [each for each in examples if zlib.crc32(each.text.encode()) % HELD_OUT_ONE_IN]
    taught = grades.graded_by(grades.trained_teacher(seen, rng), grades.ungraded(seen, TAUGHT, rng))
    network = Network()
    selector = output.with_stem(SELECTOR)
    lora.go_on_from(network, selector if selector.exists() else data.ROOT / "weights" / selector.name)

    def quality() -> str:
        worth = torch.cat([network(batch) for batch in lora.batches(unseen, BATCH_ROWS)]).sigmoid()
        return f"worth off by {(worth - torch.tensor([each.worth for each in unseen])).abs().mean():.3f}"

    lessons = [[_varied(each, rng) for each in rng.sample(seen + taught, len(seen + taught))] for _ in range(epochs)]
    lora.train(network, [lora.batches(each, BATCH_ROWS) for each in lessons], network.loss, RATE, quality, DECAY)
    learn_orphans(network, seen, rng)
    lora.save(network, BASE, output)
