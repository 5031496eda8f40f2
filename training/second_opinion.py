"""A teacher's tiers for sentences that it has not seen, from which the selector learns where the boundaries run."""

import random

import polars as pl
import torch
from torch.nn import functional

from memsift.transforms.schemas import TIERS
from training import lora, teacher
from training.conversations import LOGS
from training.variation import recombined

RATE, BATCH_ROWS, READ_CHARS, DROPPED_SHARE = 5e-4, 40, 400, 0.65
# The teacher reads one sentence and no context, so it learns only from ordinary chat, and judges only own words.
SPECIAL_SOURCES = ("labels", "wording", "optout", "takeover", "voice", "brief", "todo", "lobby", "whose", "closing")
OWN_WORDS = (*TIERS, "social", "listener", "question", "request", "moment", "world", "vague", "dropped")


def ordinary(rows: pl.DataFrame, around: pl.DataFrame) -> pl.DataFrame:
    """The `row`, `setting`, `read`, `verdict` and `source` of the statements that the teacher can judge."""
    setting = pl.when("in_group").then(pl.lit("team")).when("among_people").then(pl.lit("friend"))
    read = around.select(pl.col("read").str.head(READ_CHARS), setting=setting.otherwise(pl.lit("assistant")))
    return (
        read.hstack(rows.select("verdict", "source"))
        .with_row_index("row")
        .filter(pl.col("read").is_not_null(), pl.col("verdict").is_in(OWN_WORDS))
        .filter(~pl.col("source").is_in(SPECIAL_SOURCES))
    )


def trained_teacher(sentences: pl.DataFrame) -> teacher.Teacher:
    """Its three outputs are the tiers and the rest."""
    rng, model = random.Random(0), teacher.Teacher()
    tier = pl.col("verdict").replace_strict(TIERS, [0, 1], default=2)
    rows = sentences.filter(pl.col("source") != LOGS).select("setting", "read", tier).rows()
    rows = [row for row in rng.sample(rows, len(rows)) if row[2] == 0 or rng.random() < DROPPED_SHARE]

    def loss(batch: list[tuple[str, str, int]]) -> torch.Tensor:
        return functional.cross_entropy(model(batch), torch.tensor([row[2] for row in batch]), label_smoothing=0.01)

    lora.train(model, [lora.batches(rows, BATCH_ROWS)], loss, RATE, lambda: "the teacher")
    return model


def questions(sentences: pl.DataFrame) -> list[tuple[int, str, str]]:
    """The row, setting and text to ask about: a log's sentence itself, and for any other a new one in its place."""
    rng, asked = random.Random(0), []
    for (setting,), group in sentences.group_by("setting", maintain_order=True):
        group_texts = group.filter(pl.col("source") != LOGS)
        pools = [group_texts["read"].to_list(), group_texts.filter(verdict="lasting")["read"].to_list()]
        for row, read, source in group.select("row", "read", "source").iter_rows():
            text = read if source == LOGS else recombined(read, rng.choice(rng.choice(pools)), rng)
            asked.append((row, setting, text))
    return asked


def opinions(model: teacher.Teacher, asked: list[tuple[int, str, str]]) -> dict[int, tuple[str, list[float]]]:
    """For each row, the text and the teacher's shares."""
    shares = lora.shares(model, [question[1:] for question in asked], BATCH_ROWS).tolist()
    return {row: (text, each) for (row, _, text), each in zip(asked, shares, strict=True)}
