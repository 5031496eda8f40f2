"""Fits the selector. `memsift.models.selector` runs the same network without Torch."""

import random
import zlib
from collections.abc import Container
from pathlib import Path

import numpy as np
import polars as pl
import torch
from sklearn.metrics import average_precision_score
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from memsift.models.encoder import EncoderOptions
from memsift.models.hub import model_file
from memsift.models.selector import CASES, cases
from memsift.transforms.english.lexicon import inflections
from memsift.transforms.english.tags import MARKS, WORD_CLASSES
from memsift.transforms.guards.context import CUES, STRETCHES, surroundings
from memsift.transforms.schemas import KINDS, SIGNS, TIERS, VERDICTS
from training import lora, second_opinion
from training.conversations import LOGS, read_conversations
from training.variation import mistyped, run_on
from training.word_labels import UNKNOWN, Labelled, label_words, unlabelled

BASE = EncoderOptions().model
SHARED_LAYERS, RANK, RATE = 2, 32, 1e-3
DECAY = 0.5  # an adapter that stays near the base model does better on real chat
GIST, SHOWN, HIDDEN = 160, 40, 192
BATCH_ROWS, LONGEST_ROWS, MAX_TOKENS, LONGEST_RUN_ON = 56, 20, 96, 220
HELD_OUT_ONE_IN = 25
RENAMED, LOWER_CASED, HIDDEN_WORDS = 0.5, 0.1, 0.04
# In the examples a long sentence is far likelier to hold a fact than in real chat, and a model would go by length.
RUN_ON_DROPPED, RUN_ON_STORED, MISTYPED = 0.15, 0.08, 0.12
RUNS_ON = ("social", "listener", "question", "request", "moment", "world", "vague")
RECOMBINED = 0.4  # how often a sentence gives its place to one that only the teacher has judged
SIGN_MARKS = "~+!"
# Each sentence is learnt in its conversation, in its message alone, and quite alone, as chats also begin that way.
# What only the missing context could show is left out.
VIEWS = (("part_id", 1.0, ()), ("message_id", 0.25, ("fiction",)), ("line", 0.25, ("fiction", "pasted")))


class Network(nn.Module):
    """The adapted top of the encoder, and the layers that weigh a sentence with its surroundings."""

    def __init__(self) -> None:
        super().__init__()
        self.bert = lora.adapted_bert(BASE, range(SHARED_LAYERS, 6), RANK)
        width, own = self.bert.config.hidden_size, GIST + len(CUES)
        self.case = nn.Embedding.from_pretrained(torch.zeros(CASES, width), freeze=False)
        self.tags = nn.Linear(width, len(WORD_CLASSES) + len(MARKS))
        self.gist = nn.Linear(width, GIST)
        self.shown = nn.Linear(own, SHOWN)
        self.hidden = nn.Linear(own + SHOWN * len(STRETCHES), HIDDEN)
        self.outputs = nn.Linear(own + HIDDEN, len(VERDICTS) + len(KINDS) + len(SIGNS))
        self.drop = nn.Dropout(0.15)

    def weigh(self, gists: Tensor, cues: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        own = torch.cat([gists, cues], dim=1)
        sums = functional.pad(self.shown(self.drop(own)).tanh().cumsum(0), (0, 0, 1, 0))
        means = (sums[ends] - sums[starts]) / (ends - starts).clamp(min=1)[..., None]
        means = functional.dropout1d(means, 0.15, self.training)  # no single stretch should decide
        hidden = self.hidden(self.drop(torch.cat([own, means.flatten(1)], dim=1))).relu()
        return self.outputs(self.drop(torch.cat([own, hidden], dim=1)))


class Examples:
    """The statements of all conversations as tensors. A batch is a list of runs of neighbouring rows."""

    def __init__(self, network: Network) -> None:
        self.network, self.rng = network, random.Random(0)
        sentences = read_conversations().with_columns(line=pl.int_range(pl.len()).cast(pl.String))
        views = [surroundings(sentences.with_columns(part_id=unit)) for unit, _, _ in VIEWS]
        self.rows = rows = sentences.filter(~pl.col("continues")).with_columns(read=views[0]["read"])
        self.ordinary = second_opinion.ordinary(rows, views[0])
        self.opinions: dict[int, tuple[str, list[float]]] = {}
        self.cues = [view.select(pl.col(CUES).cast(pl.Float32)).to_torch() for view in views]
        self.bounds = [
            [view.select(f"{name}_{side}" for name in STRETCHES).to_torch() for side in ("from", "to")]
            for view in views
        ]
        self.verdicts = torch.tensor([self._target(*row) for row in rows["verdict", "marks", "read"].iter_rows()])
        coarse = pl.col("verdict").replace_strict({"stored": 1, "dropped": 0}, default=UNKNOWN)
        self.coarse = (
            rows.select(pl.when(pl.col("read").is_not_null()).then(coarse).fill_null(UNKNOWN)).to_series().to_torch()
        )
        # The wording examples are nearly all lasting, which is not how chat is.
        self.weights = torch.tensor([0.25 if source == "wording" else 1.0 for source in rows["source"]])
        self.kinds = torch.tensor([KINDS.index(kind) if kind else UNKNOWN for kind in rows["kind_label"]])
        marks = pl.col("marks").fill_null("")
        self.signs = rows.select(marks.str.contains(sign, literal=True).alias(sign) for sign in SIGN_MARKS).to_torch()

        texts = rows["read"].fill_null("").to_list()
        unmarked = pl.col("source").is_in(["labels", LOGS])
        whole = pl.col("read").str.ends_with(pl.col("text")) & (pl.col("role") == "user") & ~unmarked
        stored = rows.select(pl.col("verdict").is_in(TIERS) & pl.col("read").is_not_null()).to_series().fill_null(False)
        self.words = label_words(texts, rows.select(pl.when(whole).then("marked")).to_series(), stored)
        self.names = self._names()
        plain = rows.with_row_index().filter(pl.col("read") == pl.col("text"), ~unmarked)
        chatter = plain.filter(pl.col("verdict").is_in(RUNS_ON)).group_by("source").agg("index")
        self.chatter, self.plain = dict(chatter.iter_rows()), set(plain["index"])
        self.about = rows.select("source", "verdict").rows()
        self.tokenizer = Tokenizer.from_file(str(model_file(BASE, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    @staticmethod
    def _target(verdict: str | None, marks: str | None, read: str | None) -> list[float]:
        shares = {verdict: 1.0} if read else {}
        if read and verdict in TIERS and "?" in (marks or ""):
            shares = dict.fromkeys(TIERS, 0.4) | {verdict: 0.6}
        return [shares.get(name, 0.0) for name in VERDICTS]

    def _names(self) -> list[str]:
        """The examples' own names and, since Hope and Blessing are names too, one ordinary word in five."""
        names = sorted({name[0].capitalize() for each in self.words for name in each.names() if len(name[0]) > 2})
        forms = inflections().select("base", "past", "gerund").unpivot()["value"].drop_nulls()
        words = sorted(set(forms.filter(forms.str.contains("^[a-z]{3,8}$")).str.to_titlecase()))
        return names + self.rng.sample(words, len(names) // 4)

    def conversations(self, *, held_out: bool) -> list[range]:
        parts = self.rows.with_row_index().group_by("part_id", maintain_order=True)
        spans = parts.agg(pl.col("index").first(), pl.len(), pl.col("text").first()).drop("part_id").iter_rows()
        return [
            range(first, first + size)
            for first, size, text in spans
            if (zlib.crc32(text.encode()) % HELD_OUT_ONE_IN == 0) == held_out
        ]

    def batches(self, conversations: list[range]) -> list[list[range]]:
        """Long conversations are cut between messages, so that a batch holds several kinds of chat."""
        runs, opens = [], self.cues[0][:, CUES.index("opens")].tolist()
        for rows in conversations:
            start, limit = rows.start, self.rng.randint(LONGEST_ROWS // 2, LONGEST_ROWS)
            for row in rows:
                if row - start >= limit and opens[row] and rows.stop - row > 3:
                    runs.append(range(start, row))
                    start = row
            runs.append(range(start, rows.stop))
        self.rng.shuffle(runs)
        batches: list[list[range]] = [[]]
        for run in runs:
            if sum(map(len, batches[-1])) >= BATCH_ROWS:
                batches.append([])
            batches[-1].append(run)
        return batches

    def forward(self, batch: list[range], swapped: Container[int] = ()) -> tuple[Tensor, list[Tensor], Tensor, Tensor]:
        """The batch's rows, their logits in each view, and their tokens' logits and labels."""
        network, rows = self.network, torch.tensor([row for run in batch for row in run])
        read = [place for place, row in enumerate(rows.tolist()) if self.words[row].text]
        texts = [unlabelled(self.opinions[r][0]) if r in swapped else self._example(r) for r in rows[read].tolist()]
        tokens, lengths, labels = self._lower_layers(texts)
        tokens = lora.through(network.bert.encoder.layer[SHARED_LAYERS:], tokens, lengths)
        pooled = lora.means(tokens, lengths)
        gists = torch.zeros(len(rows), GIST).index_copy(
            0, torch.tensor(read), network.gist(network.drop(pooled)).tanh()
        )

        first = torch.tensor([run.start for run in batch for _ in run])[:, None]
        shift = (torch.arange(len(rows)) - rows)[:, None]
        logits = [
            network.weigh(gists, cues[rows], *(bound[rows].maximum(first) + shift for bound in bounds))
            for cues, bounds in zip(self.cues, self.bounds, strict=True)
        ]
        return rows, logits, network.tags(tokens), labels

    def _example(self, row: int) -> Labelled:
        example, rng, (source, verdict) = self.words[row], self.rng, self.about[row]
        if not self.network.training:
            return example
        share = RUN_ON_STORED if verdict in TIERS else RUN_ON_DROPPED * (verdict in RUNS_ON)
        while source in self.chatter and rng.random() < share and len(example.text) < LONGEST_RUN_ON:
            example = run_on(example, self.words[rng.choice(self.chatter[source])], rng, may_lead=row in self.plain)
        if rng.random() < MISTYPED:
            example = mistyped(example, rng)
        return example.renamed(self.names, rng) if rng.random() < RENAMED else example

    def _lower_layers(self, texts: list[Labelled]) -> tuple[Tensor, list[int], Tensor]:
        bert, varied = self.network.bert, self.network.training
        encodings = self.tokenizer.encode_batch([each.text for each in texts])
        lengths, capitals, labels = list(map(len, encodings)), [], []
        with torch.no_grad():
            tokens = lora.through(bert.encoder.layer[:SHARED_LAYERS], lora.embedded(bert, encodings), lengths)
        if varied:  # no single word should decide
            tokens = tokens * (torch.rand(len(tokens), 1) >= HIDDEN_WORDS)
        for each, encoding in zip(texts, encodings, strict=True):
            capitals += cases(each.text.lower() if varied and self.rng.random() < LOWER_CASED else each.text, encoding)
            labels.append(each.labels[[start for start, _ in encoding.offsets]])
            labels[-1][[0, -1]] = UNKNOWN
        return tokens + self.network.case(torch.tensor(capitals)), lengths, torch.from_numpy(np.vstack(labels)).long()

    def loss(self, batch: list[range]) -> Tensor:
        judged = [row for run in batch for row in run if row in self.opinions]
        logged = {row for row in judged if self.about[row][0] == LOGS}
        swapped = {row for row in judged if row not in logged and self.rng.random() < RECOMBINED}
        rows, views, token_logits, token_labels = self.forward(batch, swapped)
        taught = torch.tensor([self.opinions[r][1] if r in logged | swapped else [0.0] * 3 for r in rows.tolist()])
        as_written = torch.tensor([row not in swapped for row in rows.tolist()])
        total, target, stored = torch.zeros(()), self.verdicts[rows], self.kinds[rows] != UNKNOWN
        for logits, (_, weight, unknowable) in zip(views, VIEWS, strict=True):
            verdicts, kinds, signs = logits.split([len(VERDICTS), len(KINDS), len(SIGNS)], dim=1)
            known = target.sum(1) - target[:, [VERDICTS.index(name) for name in unknowable]].sum(1)
            # Telling the tiers from each other and from the rest matters more than why a sentence is dropped.
            coarse = torch.cat([verdicts[:, :2], verdicts[:, 2:].logsumexp(1, keepdim=True)], dim=1)
            coarse_target = torch.cat([target[:, :2], target[:, 2:].sum(1, keepdim=True)], dim=1)
            each = (
                0.6 * functional.cross_entropy(verdicts, target, reduction="none")
                + 0.6 * functional.cross_entropy(coarse, coarse_target, reduction="none", label_smoothing=0.02)
                + 0.5 * functional.cross_entropy(kinds, self.kinds[rows], reduction="none")
                + stored * _binary(signs, self.signs[rows]).sum(1)
            )
            odds = verdicts[:, :2].logsumexp(1) - coarse[:, 2]
            only_coarse = _binary(odds, self.coarse[rows].clamp(min=0)) * (self.coarse[rows] != UNKNOWN)
            by_labels = (each * known * self.weights[rows] + only_coarse) * as_written
            by_teacher = functional.cross_entropy(coarse, taught, reduction="none")
            total = total + weight * (by_labels + by_teacher).sum() / BATCH_ROWS
        classes, marks = token_logits.split([len(WORD_CLASSES), len(MARKS)], dim=1)
        by_token = 0.5 * functional.cross_entropy(classes, token_labels[:, 0], reduction="sum")
        weights = torch.tensor([2.0, 0.7, 4.0, 3.0, 1.0, 4.0]) * (token_labels[:, 1:] != UNKNOWN)
        by_token = by_token + (weights * _binary(marks, token_labels[:, 1:].clamp(min=0))).sum()
        return total + by_token / (BATCH_ROWS * 6)

    def quality(self, conversations: list[range]) -> str:
        """Average precision on conversations that were not trained on."""
        rows, views, logits, labels = zip(
            *(self.forward([each]) for each in conversations if self._read(each)), strict=True
        )
        target = self.verdicts[torch.cat(rows)]
        shares = torch.cat([view[0] for view in views])[:, : len(VERDICTS)].softmax(1)[target.sum(1) > 0]
        target, logits, labels = target[target.sum(1) > 0], torch.cat(logits), torch.cat(labels)
        pairs = {
            "lasting": (target[:, 0] > 0.5, shares[:, 0]),
            "stored": (target[:, :2].sum(1) > 0.5, shares[:, :2].sum(1)),
        }
        for at, mark in enumerate(MARKS):
            known = labels[:, 1 + at] != UNKNOWN
            pairs[mark] = (labels[known, 1 + at], logits[known, len(WORD_CLASSES) + at])
        return ", ".join(f"{name} {average_precision_score(*pair):.3f}" for name, pair in pairs.items())

    def _read(self, rows: range) -> bool:
        return any(self.words[row].text for row in rows)


def _binary(logits: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target.float(), reduction="none")


def fit(output: Path, epochs: int) -> None:
    """Train, and write the adapter."""
    torch.manual_seed(0)
    network = Network()
    examples = Examples(network)
    teacher = second_opinion.trained_teacher(examples.ordinary)
    examples.opinions = second_opinion.opinions(teacher, second_opinion.questions(examples.ordinary))
    seen, unseen = (examples.conversations(held_out=held_out) for held_out in (False, True))
    batches = [examples.batches(seen) for _ in range(epochs)]
    lora.train(network, batches, examples.loss, RATE, lambda: examples.quality(unseen), DECAY)
    lora.save(network, BASE, output)
