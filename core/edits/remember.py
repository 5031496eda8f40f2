"""What an assistant asks to have stored. It may have read the text anywhere, so it is trusted less than `add`."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from memsift.edits.by_hand import add, refuse_secrets
from memsift.records import Added
from memsift.settings import Settings, as_built, changed
from memsift.stages.guard import guard
from memsift.stages.score import score
from memsift.stages.split import split
from memsift.store.manifest import read_manifest
from memsift.transforms.guards.selection import DETAILS
from memsift.transforms.profile.ranking import REMEMBERED
from memsift.transforms.schemas import MESSAGES

MAX_CHARS = 2000
INJECTION = "injection"
DOUBTED_UNDER = 0.25  # of `storable`, for a sentence that looks more like an injection than like anything else dropped


def remember(root: Path, text: str, settings: Settings, *, scope: str, speaker: str) -> Added:
    """Store text as `add` does, but marked as an assistant's, and none of it if a sentence is an injection."""
    if len(text) > MAX_CHARS:
        return Added(outcome="rejected", memories=[], reason="too_long", detail=f"Over {MAX_CHARS:,} characters")
    text = text.encode(errors="replace").decode()
    refuse_secrets([text, speaker], settings)
    settings = changed(settings, {"gate.enabled": True})
    if _injects(text, speaker, as_built(read_manifest(root).settings, settings)):
        return Added(outcome="rejected", memories=[], reason=INJECTION, detail=DETAILS[INJECTION])
    now = datetime.now(UTC)
    return add(root, text, settings, scope=scope, speaker=speaker, said_at=now, trusted=False, prefix=REMEMBERED)


def _injects(text: str, speaker: str, settings: Settings) -> bool:
    """Whether the selector takes a sentence for an injection, in its place or alone, since neighbours can hide one."""
    settings = changed(settings, {"gate.enabled": True})
    pieces = dict.fromkeys([text, *split(_turns([text], speaker), settings)["text"]])
    guarded = guard(split(_turns(list(pieces), speaker), settings), settings)
    with TemporaryDirectory() as caches:  # refused text leaves nothing in the store, and needs no lock
        scored = score(Path(caches), guarded, settings)
    likeliest = (pl.col("looks_like") == INJECTION) & (pl.col("storable") < DOUBTED_UNDER)
    return bool(scored.select(((pl.col("barred") == INJECTION) | likeliest).any()).item())


def _turns(texts: list[str], speaker: str) -> pl.DataFrame:
    """Each text as the only message of a chat."""
    ids = ("message_id", "source_id", "part_id", "conversation_id", "scope")
    said = {"speaker": speaker, "speaker_name": speaker, "role": "user", "position": 0, "trusted": False}
    rows = [dict.fromkeys(ids, f"{number:04}") | said | {"text": text} for number, text in enumerate(texts)]
    return pl.DataFrame(rows, schema=MESSAGES)
