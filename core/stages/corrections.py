"""Finds what each correction is about in the store as it is now, for consolidation to apply."""

import polars as pl

from memsift.settings import Settings
from memsift.stages.extract import extract
from memsift.stages.score import score
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import Transaction
from memsift.transforms.consolidation.corrections import OF_ONE, VERDICT, located, with_corrected
from memsift.transforms.guards.language import is_english
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import SENTENCES
from memsift.transforms.secrets.masking import holds_secret


def placed_corrections(store: Snapshot, *where: pl.Expr) -> pl.DataFrame:
    """The corrections as they are stored, each with where its statement is `now`."""
    corrections = store.read("corrections", *where)
    if corrections.is_empty():
        return corrections.with_columns(now=pl.struct(SENTENCE))
    messages = store.read("messages", among("message_id", corrections["message_id"]))
    columns = ("part_id", "position", *SENTENCE, "text", "continues", "rule_reason")
    decisions = store.scan("decisions").filter(among("part_id", messages["part_id"].unique())).select(columns)
    return located(corrections, decisions.collect(), messages)


def current_corrections(store: Snapshot, *where: pl.Expr) -> pl.DataFrame:
    """The corrections whose sentence is in the store, under its present number. The others wait for it to return."""
    return placed_corrections(store, *where).drop_nulls("now").drop(SENTENCE).unnest("now")


def corrected_drafts(
    store: Snapshot, usual: pl.DataFrame, corrections: pl.DataFrame, settings: Settings
) -> pl.DataFrame:
    """The `usual` drafts with those that were corrected, worded now if a rule or the extractor had left them none."""
    if settings.gate.lasting_only:
        details = corrections.filter(VERDICT == "detail", pl.col("text").is_null())
        usual = usual.join(details, on=[*SENTENCE, "fact"], how="anti")
        corrections = corrections.join(details, on=[*SENTENCE, "fact"], how="anti")
    wanted = corrections.filter(OF_ONE)
    if wanted.is_empty():
        return usual
    drafts = store.read("drafts", among("message_id", wanted["message_id"]))
    if (unworded := wanted.join(drafts, on=SENTENCE, how="anti")).height:
        drafts = pl.concat([drafts, _worded_alone(store, unworded, settings)], how="diagonal_relaxed")
    return with_corrected(usual, drafts.drop_nulls("text"), wanted)  # a draft that held a secret has no text


def erase_corrections(store: Transaction, settings: Settings) -> set[str]:
    """Erase those of forgotten sentences, and edits that hold a secret or lost their message. It names their scopes."""
    corrections = placed_corrections(store)
    if corrections.is_empty():
        return set()
    these = among("message_id", corrections["message_id"])
    messages = store.read("messages", these)
    # A message that awaits a run has no sentences yet, and may still hold the one that was corrected.
    waiting = messages.join(store.read("decisions", these), on="message_id", how="anti")
    forgotten = among("message_id", store.read("forgotten", these)["message_id"])
    rows = corrections.with_columns(
        gone=forgotten & pl.col("now").is_null() & ~among("message_id", waiting["message_id"])
    )
    # An undo takes a message's sightings with it, and leaves its corrections for when it is imported again.
    absent = corrections.drop_nulls("text").join(messages, on="message_id", how="anti")["message_id"]
    seen = (
        store.read("sightings", among("message_id", absent), pl.col("replaced_in").is_null())
        if len(absent)
        else absent.to_frame()
    )
    leaks = pl.any_horizontal(holds_secret(pl.col(text), settings.secrets) for text in ("text", "original"))
    unwanted = pl.col("text").is_not_null() & (leaks | among("message_id", seen["message_id"]))
    affected = rows.filter(pl.col("gone") | unwanted)
    if affected.height:
        store.replace("corrections", pl.col("scope").is_not_null(), rows.filter(~pl.col("gone")))
        erase_edits(store, unwanted)
        store.purging = True
    return set(affected["scope"])


def erase_edits(store: Transaction, where: pl.Expr) -> None:
    """Take back these edits so that no file holds their text. A verdict on the same memory stays."""
    edits = store.read("corrections", where)
    store.replace("corrections", where, edits.filter(VERDICT.is_not_null()).with_columns(text=None, original=None))
    if edits.height:
        parts = store.read("messages", among("message_id", edits["message_id"]))["part_id"]
        store.erased_parts.update(parts)
        store.purging = True


def _worded_alone(store: Snapshot, wanted: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    decisions = store.read("decisions", among("message_id", wanted["message_id"]))
    chosen = decisions.join(wanted, on=SENTENCE, how="semi").sort(SENTENCE)
    passed = dict.fromkeys(("reason", "detail", "rule_reason", "rule_detail"), pl.lit(None, pl.String))
    # Each is a part of its own, so that none is read as going on from another.
    alone = chosen.select(*SENTENCES, **passed, english=is_english(pl.col("statement")).fill_null(True)).with_columns(
        part_id=pl.int_range(pl.len()).cast(pl.String)
    )
    drafts = extract(store.root, score(store.root, alone, settings, added=True), settings)
    return drafts.drop("part_id").join(chosen.select(*SENTENCE, "part_id"), on=SENTENCE)
