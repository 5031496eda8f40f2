"""Keep and drop labels against what memsift decided: each guard's quality, and the facts that a setting loses."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from memsift.models.label_file import LABELLED
from memsift.reports.database import query
from memsift.reports.evaluation.sampling import LABEL_CHARS, STRATUM, labellable
from memsift.reports.tuning.sweep import Thresholds, settings_table
from memsift.settings import Settings, changed
from memsift.stages.corrections import current_corrections
from memsift.stages.decide import decide
from memsift.stages.extract import extract
from memsift.stages.guard import guard
from memsift.stages.score import score
from memsift.stages.split import split
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.consolidation.corrections import OF_ONE, TIER_SAID, VERDICT
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import MESSAGES

DRAWS = 4000
_SAID = ("keep", "lasting")
_VERDICT = ("keep", "outcome", "stage", "reason")


def with_verdicts(store: Snapshot, labels: pl.DataFrame | None) -> pl.DataFrame | None:
    """The store's verdicts as LABELLED, and then the given labels. None if there are neither."""
    verdicts = current_corrections(store, OF_ONE, VERDICT.is_not_null())
    if verdicts.is_empty():
        return labels
    said = store.read("decisions", among("message_id", verdicts["message_id"])).select(*SENTENCE, text="statement")
    own = verdicts.group_by(SENTENCE).agg(keep=(VERDICT != "rejected").any(), lasting=(TIER_SAID == "lasting").any())
    own = (
        own.join(said, on=SENTENCE).with_columns(labels=None).sort(SENTENCE).select(*LABELLED).cast(pl.Schema(LABELLED))
    )
    return own if labels is None else pl.concat([own, labels])


def match_labels(sentences: pl.DataFrame, labels: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`judged_sentences` with the columns `keep` and `lasting`, and the labels that fit none of them.

    The last label of a sentence wins. A spreadsheet may have changed either the ids or the text, so each is tried.
    """

    def plain(column: str) -> pl.Expr:
        return pl.col(column).str.head(LABEL_CHARS).str.replace_all(r"\s+", " ").str.strip_chars()

    known = sentences.select(*SENTENCE, plain=plain("statement"))
    rest, found = labels.with_row_index("row").with_columns(plain=plain("text")), []
    for key in (("message_id", "plain"), SENTENCE, ("plain",)):
        # Of several sentences that read the same, the one with the label's own number is meant.
        pairs = rest.select("row", *_SAID, *key, wanted="sentence").join(known, on=key)
        pairs = pairs.sort(pl.col("sentence").ne_missing(pl.col("wanted")), *SENTENCE).unique("row", keep="first")
        found.append(pairs.select("row", *_SAID, *SENTENCE))
        rest = rest.join(pairs, on="row", how="anti", maintain_order="left")
    verdicts = pl.concat(found).sort("row").unique(SENTENCE, keep="last").drop("row")
    unmatched = rest.unique("plain", keep="last", maintain_order=True).select("text", *_SAID)
    return sentences.join(verdicts, on=SENTENCE, how="left", maintain_order="left"), unmatched


def guard_quality(sentences: pl.DataFrame, unmatched: pl.DataFrame, settings: Settings) -> dict[str, Any]:
    """Precision and recall of each reason for dropping, given the two results of `match_labels`."""
    labelled = sentences.drop_nulls("keep").select(_VERDICT)
    if (unmatched := unmatched.drop_nulls("keep")).height:
        labelled = pl.concat([labelled, _judge_alone(unmatched, settings).select(_VERDICT)])
    *guards, overall = query("guards", {"labelled": labelled}).to_dicts()
    return {
        "keep": labelled.filter("keep").height,
        "drop": labelled.filter(keep=False).height,
        "not_in_store": unmatched.height,
        "guards": guards,
        "overall": overall,
    }


def facts_lost(sentences: pl.DataFrame, candidates: Iterable[Thresholds]) -> pl.DataFrame:
    """For each `setting`, the share of all facts that it drops, and how much more that is than the first drops.

    Each has a 95% interval. The labels, in the column `keep`, stand for the unlabelled sentences of their own stratum
    and outcome alone, so the estimate does not rest on how many were taken from each.
    """
    tables = {"settings": settings_table(candidates), "sentences": labellable(sentences).with_columns(stratum=STRATUM)}
    totals = pl.col("labelled", "facts").sum().over("setting", "stratum").name.prefix("stratum_")
    cells = query("sweep_labels", tables).with_columns(totals)
    settings = cells.group_by("setting", maintain_order=True)
    return pl.DataFrame([{"setting": setting, **_estimates(its)} for (setting,), its in settings]).cast(
        {"setting": pl.UInt32}
    )


def uncovered_share(sentences: pl.DataFrame) -> float:
    """The share of the sentences that lie in a stratum without any label."""
    return float(labellable(sentences).select((pl.col("keep").count().over(STRATUM) == 0).mean()).item())


def _estimates(cells: pl.DataFrame) -> dict[str, Any]:
    columns = ("sentences", "labelled", "facts", "stratum_labelled", "stratum_facts")
    size, labelled, facts, stratum_labelled, stratum_facts = (cells[name].to_numpy() for name in columns)
    kept, kept_now = (cells[name].to_numpy().astype(float) for name in ("kept", "kept_now"))
    unseen, rng = size - labelled, np.random.default_rng(0)
    # A cell may have few labels or none, so its stratum's rate counts as one more label.
    stratum_rate = np.where(stratum_labelled, stratum_facts / np.maximum(stratum_labelled, 1), 0.5)
    likeliest = facts + unseen * (facts + stratum_rate) / (labelled + 1)
    # The beta-binomial posterior under Jeffreys' prior: ten labels of junk do not rule out a fact.
    possible = facts + rng.binomial(unseen, rng.beta(facts + 0.5, labelled - facts + 0.5, (DRAWS, cells.height)))

    found: dict[str, Any] = {}
    for name, counted in (("facts_lost", 1 - kept), ("more_facts_lost", kept_now - kept)):
        estimate, drawn = (each @ counted / np.maximum(each.sum(axis=-1), 1e-9) for each in (likeliest, possible))
        low, middle, high = np.quantile(drawn, (0.025, 0.5, 0.975))
        # Over many cells the priors add up and pull the interval aside, so it reaches as far around the estimate too.
        reach = np.array([low + min(estimate - middle, 0), high + max(estimate - middle, 0)])
        interval = reach.clip(min(counted.min(), 0), max(counted.max(), 0))
        found |= {name: round(float(estimate), 4), f"{name}_interval": interval.round(4).tolist()}
    return found


def as_messages(labels: pl.DataFrame) -> pl.DataFrame:
    """Each label's text as the only message of a chat."""
    row = pl.int_range(pl.len())
    return labels.with_columns(
        **dict.fromkeys(("message_id", "source_id", "scope", "conversation_id", "part_id"), row),
        **dict.fromkeys(("speaker", "speaker_name", "role"), pl.lit("user")),
        position=0,
        sent_at=None,
        utc_offset=None,
        trusted=False,
    ).cast(pl.Schema(MESSAGES))


def _judge_alone(labels: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Each text's outcome without any context: kept if any sentence is, or else that of its longest."""
    messages = as_messages(labels)
    settings = changed(settings, {"extraction.backend": "rules"})  # an evaluation sends no text to a language model
    with TemporaryDirectory(prefix="memsift-") as cache:
        scored = score(Path(cache), guard(split(messages, settings), settings), settings)
        decisions, _ = decide(scored, extract(Path(cache), scored, settings), settings)
    telling = decisions.sort(pl.col("outcome") == "kept", pl.col("text").str.len_chars(), "sentence")
    return telling.unique("message_id", keep="last").join(messages.select("message_id", "keep"), on="message_id")
