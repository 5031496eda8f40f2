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
    """Whether the selector, reading the text as a turn of a chat, takes any sentence of it for an injection."""
    settings = changed(settings, {"gate.enabled": True})
    ids = dict.fromkeys(("message_id", "source_id", "part_id", "conversation_id", "scope"), REMEMBERED)
    said = {"speaker": speaker, "speaker_name": speaker, "role": "user", "text": text, "position": 0, "trusted": False}
    guarded = guard(split(pl.DataFrame([ids | said], schema=MESSAGES), settings), settings)
    with TemporaryDirectory() as caches:  # refused text leaves nothing in the store, and needs no lock
        scored = score(Path(caches), guarded, settings)
    likeliest = (pl.col("looks_like") == INJECTION) & (pl.col("storable") < 0.5)
    return bool(scored.select(((pl.col("barred") == INJECTION) | likeliest).any()).item())
