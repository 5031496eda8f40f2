"""The graded sentences, and further ones that a teacher grades."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
import torch
from torch import Tensor
from torch.nn import functional

from memsift import data
from memsift.transforms.guards.context import SETTINGS, surroundings
from training import lora, second_opinion
from training.conversations import read_conversations
from training.variation import recombined

TOP_GRADE, MARKED_FROM = 9, 2
TEACHER_RATE = 4e-4
# The teacher has learnt these from the conversations already.
FROM_CONVERSATIONS = "conversations"
# How often a sentence of each source is recombined: most often those that are most like real chat.
RECOMBINED = {FROM_CONVERSATIONS: 0.5, "lines": 1, "logs": 3, "wordy": 5}


class Graded(NamedTuple):
    """A sentence, where it was said, how likely it is to be lasting, and whether it leans on another, if known."""

    setting: str
    text: str
    worth: float
    leans: bool | None = None
    source: str = ""


def read_grades() -> list[Graded]:
    """The graded sentences."""
    found = []
    for file in sorted(data.ROOT.glob("examples/grades/*.txt")):
        setting, source = file.stem.split("-")[:2]
        for label, text in (line.split(" ", 1) for line in filter(None, file.read_text(encoding="utf-8").split("\n"))):
            leans = label.endswith("~") if int(label[0]) >= MARKED_FROM else None
            found.append(Graded(setting, text, int(label[0]) / TOP_GRADE, leans, source))
    return found


def trained_teacher(examples: list[Graded], rng: random.Random) -> torch.nn.Module:
    """The selector's teacher, trained further on the grades."""
    sentences = read_conversations()
    ordinary = second_opinion.ordinary(sentences.filter(~pl.col("continues")), surroundings(sentences))
    model = second_opinion.trained_teacher(ordinary)
    new = [each for each in rng.sample(examples, len(examples)) if each.source != FROM_CONVERSATIONS]

    def loss(batch: Sequence[Graded]) -> Tensor:
        target = torch.tensor([each.worth for each in batch])
        return functional.binary_cross_entropy_with_logits(_log_odds(model, batch), target)

    lora.train(model, [lora.batches(new, second_opinion.BATCH_ROWS)], loss, TEACHER_RATE, lambda: "the teacher")
    return model


def ungraded(examples: list[Graded], count: int, rng: random.Random) -> list[Graded]:
    """New sentences, each from the words of two examples of one setting."""
    pools = {setting: [each.text for each in examples if each.setting == setting] for setting in SETTINGS}
    own = rng.choices(examples, [RECOMBINED[each.source] for each in examples], k=count)
    return [Graded(each.setting, recombined(each.text, rng.choice(pools[each.setting]), rng), 0) for each in own]


@torch.no_grad()
def graded_by(model: torch.nn.Module, sentences: Sequence[Graded]) -> list[Graded]:
    """The sentences with a teacher's grades."""
    worth = torch.cat([_log_odds(model, batch) for batch in lora.batches(sentences, second_opinion.BATCH_ROWS)])
    return [each._replace(worth=value) for each, value in zip(sentences, worth.sigmoid().tolist(), strict=True)]


def _log_odds(model: torch.nn.Module, batch: Sequence[Graded]) -> Tensor:
    tiers = model(batch)
    return tiers[:, 0] - tiers[:, 1:].logsumexp(1)
