"""What people put into a store themselves: memories, aliases and groups. All of it survives every rebuild."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import polars as pl

from memsift.errors import MemsiftError, SecretError, SettingsError
from memsift.recall.lookup import memories_where, roster
from memsift.records import Added
from memsift.settings import ExcludeOptions, Settings, as_built, changed
from memsift.stages.decide import decide
from memsift.stages.exclusions import Exclusions
from memsift.stages.extract import extract
from memsift.stages.guard import guard
from memsift.stages.ingest import clean_stored
from memsift.stages.judge import Judged, judge
from memsift.stages.merge import Staging
from memsift.stages.publish import publish
from memsift.stages.score import score
from memsift.stages.split import split
from memsift.store.snapshot import among
from memsift.store.transaction import Transaction, writing
from memsift.transforms.schemas import MESSAGES, NAMES
from memsift.transforms.secrets.masking import holds_secret


def add(
    root: Path,
    text: str,
    settings: Settings,
    *,
    scope: str,
    speaker: str,
    said_at: datetime,
    trusted: bool,
    prefix: str = "added/",
) -> Added:
    """Hold text to the rules and the negative labels, and store what passes as a message of its own conversation."""
    text = text.encode(errors="replace").decode()
    refuse_secrets([text, speaker], settings)
    key = uuid.uuid4().hex[:24]
    ids = {"message_id": key, "source_id": key, "part_id": key, "conversation_id": prefix + key, "scope": scope}
    said = {"speaker": speaker, "speaker_name": speaker, "role": "user", "sent_at": said_at, "text": text}
    message = pl.DataFrame([{**ids, **said, "position": 0, "trusted": trusted}], schema=MESSAGES)
    guarded = guard(split(message, settings), settings)
    if guarded["reason"].null_count() == 0:
        return _rejected(guarded)

    with writing(root, settings.run.lock_wait_seconds, create=True) as store:
        built = as_built(store.manifest.settings, settings)
        message = message.with_columns(**_known_speaker(store, scope, speaker))
        exclusions = Exclusions(store, ExcludeOptions(people=settings.exclude.people))
        for speakers in (store.scan("messages"), message.lazy()):
            exclusions.notice(speakers)
        if message.select(exclusions.excluded()).item():
            return Added(outcome="rejected", memories=[], reason="excluded", detail="The speaker is in exclude.people")
        judging = changed(settings, {"extraction.min_confidence": 0})
        judging = judging.model_copy(update={"encoder": built.encoder, "scorer": built.scorer})
        scored = score(root, guarded, judging, added=True)
        decisions, _ = decide(scored, extract(root, scored, judging), judging)
        kept = decisions.filter(outcome="kept")["text"]
        if kept.is_empty():
            return _rejected(decisions)

        clean_stored(store, settings)
        staging = Staging(store)
        staging.overrule(message.with_columns(text=pl.lit("\n".join(kept)), added=True))
        staging.merge(settings.secrets)
        rejudge_and_publish(store, built, also=pl.col("added"), allow_removal=False)

        cited = store.read("citations", pl.col("message_id") == key)["memory_id"]
        memories = memories_where(store, among("memory_id", cited))
        known = store.before.read("memories", among("memory_id", cited))["memory_id"]
        new = [memory for memory in memories if memory.memory_id not in known]
        return Added(outcome="stored" if new else "duplicate", memories=new or memories)


def set_name(root: Path, settings: Settings, *, scope: str, kind: str, name: str, people: Sequence[str]) -> None:
    """Make `name` an alias of one person, or a group of several. With no people, the name is removed."""
    name = " ".join(name.split()).removeprefix("@")
    if not name or not all(map(str.strip, people)):
        raise SettingsError("A name cannot be empty.")
    refuse_secrets([name, *people], settings)
    with writing(root, settings.run.lock_wait_seconds) as store:
        same = (
            (pl.col("scope") == scope) & (pl.col("kind") == kind) & (pl.col("name").str.to_lowercase() == name.lower())
        )
        if not people and not store.count("names", same):
            raise MemsiftError(f"This scope has no {kind} with that name. Check the spelling and --scope.")
        store.replace("names", same, pl.DataFrame([(scope, kind, name, p) for p in people], NAMES, orient="row"))
        publish(store, Judged(scopes=(scope,)), as_built(store.manifest.settings, settings), allow_removal=True)


def rejudge_and_publish(
    store: Transaction, built: Settings, *, also: pl.Expr | None = None, scopes: Sequence[str] = (), allow_removal: bool
) -> None:
    """Commit a change to a few messages, leaving whatever else awaits a run for that run.

    The people of `scopes` are listed afresh even if no message of theirs has been judged.
    """
    erased = store.read("progress", among("part_id", list(store.erased_parts)))["part_id"]
    only = among("part_id", erased) if also is None else among("part_id", erased) | also
    judged = judge(store, built, only=only)
    publish(store, replace(judged, scopes=tuple({*judged.scopes, *scopes})), built, allow_removal=allow_removal)


def refuse_secrets(texts: list[str], settings: Settings) -> None:
    """Raise if any of what a person typed holds one."""
    if pl.DataFrame({"text": texts}).select(holds_secret(pl.col("text"), settings.secrets, wide=True).any()).item():
        raise SecretError("Not stored: the text holds a secret. Keep credentials in a password manager.")


def _known_speaker(store: Transaction, scope: str, name: str) -> dict[str, pl.Expr]:
    """The handle and display name of the typist whom `name` means, so that adding does not create a second person."""
    typists = [person for person in roster(store, scope).matching(name) if person.handle]
    if len(typists) != 1:
        return {}
    return {"speaker": pl.lit(typists[0].handle), "speaker_name": pl.lit(typists[0].name)}


def _rejected(decisions: pl.DataFrame) -> Added:
    longest = decisions.sort(pl.col("text").str.len_chars()).row(-1, named=True)
    return Added(outcome="rejected", memories=[], reason=longest["reason"], detail=longest["detail"])
