"""Reads the labelled conversations into the frames that a run would make of them."""

import re

import polars as pl

from memsift import data
from memsift.models.training import shipped_examples
from memsift.transforms.guards.rules import RuleOptions, apply_rules
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.sentences.splitting import SentenceOptions
from memsift.transforms.sentences.statements import join_fragments, pair_replies

LOGS = "logs"  # files that were written first and labelled afterwards, with no marks inside a sentence
MARKUP = "[«»⟦⟧§¶]"
KIND_OF = {"pref": "preference"} | {kind: kind for kind in ("fact", "event", "plan", "decision", "task", "rule")}
LINE = re.compile(r"(?P<label>[A-Za-z]+)(?P<marks>[~+!?]*) (?P<marked>.+)")


def read_conversations() -> pl.DataFrame:
    """Guarded sentences, with each line's `marked` text, its `verdict`, its `kind_label` and its `marks`."""
    rows, part, message, speaker = [], 0, 0, ""
    for file in sorted(data.ROOT.glob("examples/conversations/*.txt")):
        for line in filter(None, file.read_text(encoding="utf-8").split("\n")):
            said = None
            if line == "===":
                part += 1
            elif line.startswith("@"):
                message += 1
                speaker = "assistant" if line.startswith("@assistant") else line
                said = {"marked": line.removeprefix("@assistant").strip()} if speaker == "assistant" else None
            elif labelled := LINE.fullmatch(line):
                said = labelled.groupdict()
            else:
                raise ValueError(f"{file.name} has a line with no label: {line}")
            if said:
                place = {"part_id": str(part), "message_id": str(message), "position": message, "speaker": speaker}
                rows.append({**place, **said, "file": file.stem, "source": file.stem.partition("-")[0]})
    # The label guards' examples are single sentences, of which it is known only whether they are stored.
    for number, (text, keep) in enumerate(shipped_examples().select("text", "keep").iter_rows(), message + 1):
        place = {"part_id": str(number), "message_id": str(number), "position": 0, "speaker": "@Ana"}
        rows.append({**place, "marked": text, "label": "stored" if keep else "dropped", "source": "labels"})
    schema = MESSAGES | dict.fromkeys(("label", "marks", "marked", "file", "source"), pl.String)
    return _guarded(pl.DataFrame(rows, schema=schema))


def _guarded(lines: pl.DataFrame) -> pl.DataFrame:
    options, label, typed = SentenceOptions(), pl.col("label"), pl.col("speaker") != "assistant"
    kind = label.str.to_lowercase().replace_strict(KIND_OF, default=None)
    tier = pl.when(label == label.str.to_uppercase()).then(pl.lit("lasting")).otherwise(pl.lit("detail"))
    sentences = lines.with_columns(
        text=pl.col("marked").str.replace_all(MARKUP, ""),
        role=pl.when(typed).then(pl.lit("user")).otherwise(pl.lit("assistant")),
        sentence=pl.int_range(pl.len(), dtype=pl.Int32).over("message_id"),
        verdict=pl.when(kind.is_not_null()).then(tier).otherwise(label),
        kind_label=kind,
        trusted=False,
        kind=pl.lit("prose"),
        own=typed,
    )
    sentences = join_fragments(sentences, options.fragment_gap_seconds, options.max_word_pieces)
    # Joined fragments have the label of the one that is most worth keeping.
    best = pl.col("verdict").replace_strict({"lasting": 2, "detail": 1}, default=0).arg_max()
    sentences = sentences.with_columns(pl.col("verdict", "kind_label", "marks").get(best).over("group"))
    guarded = apply_rules(pair_replies(sentences, options.max_reply_words), RuleOptions())
    return guarded.with_columns(rule_reason="reason")
