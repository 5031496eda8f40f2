"""Correcting memories. A correction is kept beside the messages, and every consolidation applies it again."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import polars as pl

from memsift.edits.by_hand import refuse_secrets
from memsift.edits.targets import Target, find, find_drafts
from memsift.errors import MemsiftError, SecretError, SettingsError
from memsift.recall.lookup import memories_where
from memsift.records import Memory
from memsift.settings import Settings, as_built
from memsift.stages.corrections import placed_corrections
from memsift.stages.judge import Judged
from memsift.stages.publish import publish
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import Transaction, writing
from memsift.transforms.consolidation.corrections import CORRECTIONS, DRAFT

Verdict = Literal["pinned", "lasting", "detail", "rejected", "replaced", "both"]
MAX_EDIT_CHARS = 2000
Row = dict[str, Any]
_PLACE = {name: CORRECTIONS[name] for name in DRAFT}


@dataclass(frozen=True)
class Correction:
    """What a person says of one memory: a verdict, a new text, or both. With `later_id`, it is about a pair."""

    memory_id: str
    verdict: Verdict | None = None
    text: str | None = None
    later_id: str | None = None


def correct(
    root: Path,
    settings: Settings,
    given: str,
    *,
    verdict: Verdict | None = None,
    text: str | None = None,
    sentence: int | None = None,
    scope: str | None = None,
) -> list[Memory]:
    """Correct what an id means, and return the memories that it then is. A sentence may hold several."""
    text = None if text is None else checked_text(text, settings)
    with writing(root, settings.run.lock_wait_seconds) as store:
        targets = find(store, given, sentence, scope, dropped_first=verdict == "pinned")
        if text is not None and len(targets) > 1:
            raise MemsiftError("That sentence holds several facts. Give the id of one memory, from `memsift list`.")
        _record(store, [(target, Correction(target.memory_id, verdict, text)) for target in targets], settings)
        if not (memories := _memories_of(store, targets)):  # wording it put a secret together
            raise SecretError("That sentence holds a secret, so it cannot be a memory.")
        return memories


def correct_all(root: Path, settings: Settings, corrections: Sequence[Correction]) -> list[Correction]:
    """Apply many in one commit. Those whose memory is no longer there are left out, and returned."""
    with writing(root, settings.run.lock_wait_seconds) as store:
        found = find_drafts(store, [each.memory_id for each in corrections])
        _record(store, [(found[each.memory_id], each) for each in corrections if each.memory_id in found], settings)
        return [each for each in corrections if each.memory_id not in found]


def reset(root: Path, settings: Settings, given: str, *, sentence: int | None, scope: str | None) -> list[Memory]:
    """Take back all that was said of a memory, and return what the models leave of it."""
    with writing(root, settings.run.lock_wait_seconds) as store:
        rows = placed_corrections(store)
        # By its id, a correction can be taken back even while its message is not in the store.
        meant = rows.filter(pl.col("memory_id") == given, pl.col("scope") == scope if scope else pl.lit(True))
        targets = [] if meant.height and meant["now"].is_null().all() else find(store, given, sentence, scope)
        places = {place for target in targets for place in target.drafts}
        ids = {*meant["memory_id"], *(target.memory_id for target in targets)}
        gone = [row["memory_id"] in ids or _place(row) in places for row in rows.iter_rows(named=True)]
        if not any(gone):
            raise MemsiftError("Nobody has corrected that memory, so there is nothing to take back.")
        _publish(store, rows.filter(~pl.Series(gone)), rows.filter(gone)["scope"].to_list(), settings)
        return _memories_of(store, targets)


def checked_text(text: str, settings: Settings) -> str:
    """A memory's new text on one line, unless it is empty, too long or a secret."""
    refuse_secrets([text := text.encode(errors="replace").decode()], settings)
    refuse_secrets([text := " ".join(text.split())], settings)
    if not text:
        raise SettingsError("The new text is empty. `memsift reject` hides a memory.")
    if len(text) > MAX_EDIT_CHARS:
        raise SettingsError(f"The new text has {len(text):,} characters, and a memory can have {MAX_EDIT_CHARS:,}.")
    return text


def _record(store: Transaction, said: list[tuple[Target, Correction]], settings: Settings) -> None:
    if not said:
        return
    stored = placed_corrections(store)
    rows = {(_place(row) or number, row["later_id"]): row for number, row in enumerate(stored.iter_rows(named=True))}
    # The latest correction wins, so each has to be later than the last, whatever the clock says.
    made_at = max([datetime.now(UTC), *stored["made_at"]])
    for target, correction in said:
        made_at += timedelta(microseconds=1)
        earlier = [rows[place, None] for place in target.drafts if (place, None) in rows]
        for row in _rows(target, correction, sorted(earlier, key=lambda row: row["made_at"])):
            rows[tuple(row[name] for name in DRAFT), row["later_id"]] = row | {"made_at": made_at}
    table = pl.DataFrame([{name: row.get(name) for name in CORRECTIONS} for row in rows.values()], CORRECTIONS)
    _publish(store, table, [target.scope for target, _ in said], settings)


def _rows(target: Target, correction: Correction, earlier: list[Row]) -> list[Row]:
    """The rows that say it. They replace `earlier`, which are about the same drafts."""
    about = {"scope": target.scope, "memory_id": target.memory_id, "tier": target.tier, "later_id": None}
    own, *repeats = (dict(zip(DRAFT, place, strict=True)) | digests | about for place, digests in target.drafts.items())

    def latest(column: str) -> Any:
        return next((row[column] for row in reversed(earlier) if row.get(column) is not None), None)

    verdict, rows = latest("verdict"), []
    if correction.later_id:
        rows.append(own | {"verdict": correction.verdict, "later_id": correction.later_id})
        if (correction.verdict, verdict) != ("replaced", "pinned"):
            return rows
        verdict = "lasting"  # a pin would keep it active
    else:
        # Whoever rewords a memory wants it to be seen.
        verdict = correction.verdict or (None if verdict == "rejected" else verdict)
    text = correction.text or latest("text")
    rows.append(own | {"verdict": verdict, "text": text, "original": text and (latest("original") or target.text)})
    # Every wording stays hidden, also under settings that no longer merge them.
    if verdict == "rejected" or len(earlier) > 1:
        rows += [row | {"verdict": verdict} for row in repeats]
    return rows


def _place(row: Row) -> tuple[str, int, int] | None:
    """Where a stored correction's draft is now, or where a new one's is."""
    now = row.get("now", row)
    return now and (now["message_id"], now["sentence"], row["fact"])


def _publish(store: Transaction, corrections: pl.DataFrame, scopes: list[str], settings: Settings) -> None:
    store.replace("corrections", pl.col("scope").is_not_null(), corrections)
    built = as_built(store.manifest.settings, settings)
    publish(store, Judged(scopes=tuple(set(scopes))), built, allow_removal=True)


def _memories_of(store: Snapshot, targets: list[Target]) -> list[Memory]:
    places = pl.DataFrame([next(iter(target.drafts)) for target in targets], _PLACE, orient="row")
    cited = store.read("citations", among("message_id", places["message_id"])).join(places, on=DRAFT)
    return memories_where(store, among("memory_id", cited["memory_id"]))
