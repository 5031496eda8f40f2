"""Fits the appraiser. `memsift.models.appraiser` runs the same network without Torch."""

import random
import zlib
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from memsift import data
from memsift.models.hub import model_file
from memsift.models.selector import CASES, SELECTOR, cases
from memsift.transforms.guards.context import SETTINGS
from training import grades, lora
from training.grades import Graded
from training.selector import BASE, HIDDEN_WORDS, MAX_TOKENS, MISTYPED, RANK, SHARED_LAYERS
from training.variation import adorned, mistyped
from training.word_labels import unlabelled

RATE, DECAY, BATCH_ROWS = 8e-4, 0.3, 48
HELD_OUT_ONE_IN = 40
TAUGHT = 60_000
RECASED, ADORNED = 0.15, 0.3


class Network(nn.Module):
    """The adapted encoder. Its outputs are the worth anywhere, what each of SETTINGS adds to that, and `leans`."""

    def __init__(self) -> None:
        super().__init__()
        self.bert = lora.adapted_bert(BASE, range(SHARED_LAYERS, 6), RANK)
        self.case = nn.Embedding.from_pretrained(torch.zeros(CASES, self.bert.config.hidden_size), freeze=False)
        self.outputs = nn.Linear(self.bert.config.hidden_size, len(SETTINGS) + 2)
        self.tokenizer = Tokenizer.from_file(str(model_file(BASE, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    def forward(self, batch: Sequence[Graded]) -> Tensor:
        """For each sentence, the logits of its worth and of `leans`."""
        encodings = self.tokenizer.encode_batch([each.text for each in batch])
        capitals = [
            case for each, encoding in zip(batch, encodings, strict=True) for case in cases(each.text, encoding)
        ]
        lengths, layers = list(map(len, encodings)), self.bert.encoder.layer
        with torch.no_grad():
            tokens = lora.through(layers[:SHARED_LAYERS], lora.embedded(self.bert, encodings), lengths)
        if self.training:  # no single word should decide
            tokens = tokens * (torch.rand(len(tokens), 1) >= HIDDEN_WORDS)
        tokens = lora.through(layers[SHARED_LAYERS:], tokens + self.case(torch.tensor(capitals)), lengths)
        logits = self.outputs(functional.dropout(lora.means(tokens, lengths), 0.1, self.training))
        here = logits[range(len(batch)), [1 + SETTINGS.index(each.setting) for each in batch]]
        return torch.stack([logits[:, 0] + here, logits[:, -1]], dim=1)

    def loss(self, batch: Sequence[Graded]) -> Tensor:
        target = torch.tensor([[each.worth, bool(each.leans)] for each in batch])
        weights = torch.tensor([[1, 0.5 * (each.leans is not None)] for each in batch])
        return functional.binary_cross_entropy_with_logits(self(batch), target, weights)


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
        worth = torch.cat([network(batch)[:, 0] for batch in lora.batches(unseen, BATCH_ROWS)]).sigmoid()
        return f"worth off by {(worth - torch.tensor([each.worth for each in unseen])).abs().mean():.3f}"

    lessons = [[_varied(each, rng) for each in rng.sample(seen + taught, len(seen + taught))] for _ in range(epochs)]
    lora.train(network, [lora.batches(each, BATCH_ROWS) for each in lessons], network.loss, RATE, quality, DECAY)
    lora.save(network, BASE, output)
