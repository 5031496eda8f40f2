"""Reads a scope, and fills a budget with its best distinct memories."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from memsift.errors import SettingsError
from memsift.models.encoder import Vectors, load_encoder
from memsift.models.pairs import relate
from memsift.profile.record import Profile, ProfileLine
from memsift.records import Memory, Person
from memsift.settings import Settings, as_built
from memsift.stages.score import base_encoder
from memsift.store.snapshot import Snapshot
from memsift.transforms.consolidation.people import directory
from memsift.transforms.profile import ranking
from memsift.transforms.profile.options import LEAST_BUDGET
from memsift.transforms.schemas import MEMORIES, RELATIONS, SPEAKERS

FRAME_CHARS = 53  # room for the tags of a prompt or the markers of a file, so that each form has the same lines
RULES_FIRST_CHARS = 1000  # or half of a larger budget. Further rules compete with the rest
SURE_RULE = 0.7  # the `rank` from which a rule goes first. A doubtful one is often a step of some past task
PATIENCE = 2  # after this many lines that did not fit, only poor ones would fill the gap
# A line that is left out is still stored, so less is asked here than before two memories are merged.
COMPARED_FROM, REPEATS_FROM = 0.55, 0.15

_TYPED = (pl.col("role") == "user") | pl.col("trusted")
Row = dict[str, Any]


def build_profile(
    store: Snapshot,
    settings: Settings,
    scope: str,
    person: Person | None,
    *,
    budget: int | None = None,
    today: date | None = None,
    for_file: bool = False,
) -> Profile:
    """The profile of a person or of the team. `for_file` leaves out whatever an agent must not be made to obey."""
    settings = as_built(store.manifest.settings, settings)
    budget = settings.profile.budget if budget is None else budget
    if budget < LEAST_BUDGET:
        raise SettingsError(f"The budget must be at least {LEAST_BUDGET} characters.")
    today = today or datetime.now(ZoneInfo(settings.time.zone)).date()
    rows = _candidates(store, settings, scope, person, today, for_file)
    empty = Profile(
        scope=scope,
        person=person.name if person else None,
        lines=[],
        omitted=rows.height,
        binding=for_file or bool(person),
    )
    return _filled(empty, rows, budget, person, settings)


def typists(store: Snapshot, scope: str) -> pl.DataFrame:
    """Each `speaker` of a scope with their `speaker_id`, which two handles share only through an alias."""
    this = pl.col("scope") == scope
    typed = store.scan("messages").filter(this, _TYPED)
    handles = directory(typed.select(*SPEAKERS).unique().collect(), store.read("names", this)).handles
    return handles.select("speaker", speaker_id="person_id").unique()


def listed(known: pl.DataFrame, handles: Sequence[str]) -> dict[str, str | None]:
    """The id of the one typist who has each handle. A display name will not do, since anyone can choose it."""
    found: dict[str, str | None] = {}
    for handle in handles:
        exact = known.filter(pl.col("speaker").is_in([handle, handle.removeprefix("@")]))
        alike = known.filter(pl.col("speaker").str.to_lowercase() == handle.removeprefix("@").lower())
        ids = (exact if exact.height else alike)["speaker_id"].unique()
        found[handle] = ids.item() if len(ids) == 1 else None
    return found


def _candidates(
    store: Snapshot, settings: Settings, scope: str, person: Person | None, today: date, for_file: bool
) -> pl.DataFrame:
    this, known = pl.col("scope") == scope, typists(store, scope)
    messages = store.scan("messages").filter(this).join(known.lazy(), on="speaker", how="left")
    typist = pl.when(_TYPED).then("speaker_id")
    messages = messages.select(
        "message_id", "conversation_id", typist, "speaker", "speaker_name", "role", "sent_at", "trusted"
    )
    person_id = person.person_id if person else None
    team = filter(None, listed(known, settings.profile.team_speakers).values())
    trusted = [person_id] if person_id else list(team)

    said_on = pl.col("observed_at").dt.convert_time_zone(settings.time.zone).dt.date()
    memories = store.scan("memories").filter(this).with_columns(said_on=said_on)
    if for_file:
        changes = store.read("changes", this, pl.col("applied"))
        memories = ranking.kept_from_strangers(memories.collect(), changes, messages.collect(), trusted).lazy()
    memories = memories.filter(ranking.lasting(today))
    citations = store.scan("citations").filter(this).join(memories, on="memory_id", how="semi")
    drafts = store.scan("drafts").filter(this).join(citations, on=["message_id", "sentence"], how="semi")
    leaning = store.scan("decisions").filter(this).select("message_id", "sentence", leaning="leans")
    drafts = drafts.join(leaning, on=["message_id", "sentence"], how="left")
    said = ranking.sayings(citations.collect(), drafts.collect(), messages.collect())
    rows = ranking.described(memories.collect(), said, trusted if for_file else None)
    rows = rows.filter(ranking.of_person(person_id, known["speaker_id"].to_list()) if person_id else ranking.of_team())
    if for_file and person_id:  # pinning vouches for what an assistant saved, but makes nobody else's words theirs
        rows = rows.filter(speaker_id=person_id)
    return ranking.ranked(rows, store.read("changes", this, ~pl.col("applied")), person_id)


def _filled(profile: Profile, rows: pl.DataFrame, budget: int, person: Person | None, settings: Settings) -> Profile:
    empty, distinct, misses = profile, _Distinct(settings), 0

    def fits(trial: Profile) -> bool:
        return len(trial.to_markdown()) + FRAME_CHARS <= budget

    for row in _in_turn(rows, max(RULES_FIRST_CHARS, budget // 2)):
        line = _line(row, person, settings.time.zone)
        trial = replace(profile, lines=[*profile.lines, line], omitted=profile.omitted - 1)
        if fits(trial):
            profile = trial if distinct.admits(row) else replace(profile, omitted=trial.omitted)
        elif fits(replace(empty, lines=[line])) and (misses := misses + 1) == PATIENCE:
            break
    return replace(profile, lines=sorted(profile.lines, key=lambda line: ranking.SECTIONS.index(line.section)))


def _in_turn(rows: pl.DataFrame, rules_chars: int) -> Iterator[Row]:
    """What is pinned, then the best rule and the sure ones, then the rest by rank."""
    rule = pl.col("instruction") & ((pl.col("rank") >= SURE_RULE) | (pl.col("instruction").cum_sum() == 1))
    leads = rule & ((pl.col("text").str.len_chars() * rule).cum_sum() <= rules_chars)
    return rows.sort("pinned", leads, descending=True, maintain_order=True).iter_rows(named=True)


def _line(row: Row, person: Person | None, zone: str) -> ProfileLine:
    memory, notes = Memory._from_row({name: row[name] for name in MEMORIES}, zone), []
    if row["hearsay"]:
        own = person is not None and row["speaker_id"] == person.person_id
        notes.append(
            "hearsay"
            if own or memory.text.startswith(f"{memory.source_display_name} said")
            else f"hearsay from {memory.source_display_name}"
        )
    if row["remembered"] and not memory.pinned:
        notes.append("saved by an assistant")
    if memory.type in ("plan", "task") and memory.said_on and not memory.event_start:
        notes.append(f"said {memory.said_on}")
    return ProfileLine(section=row["section"], memory=memory, notes=notes)


class _Distinct:
    """Turns away a line that adds nothing to one that it has admitted."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._admitted: list[tuple[Row, str, Vectors]] = []

    def admits(self, row: Row) -> bool:
        claim = row["text"] if row["edited"] or not row["claim"] else row["claim"]
        vector = load_encoder(base_encoder(self._settings)).encode([claim])[0]
        rivals = [
            (said, likeness)
            for other, said, known in self._admitted
            if (likeness := float(vector @ known)) >= COMPARED_FROM and _may_repeat(other, row)
        ]
        if any(said.casefold() == claim.casefold() for said, _ in rivals):
            return False
        if rivals and not row["pinned"] and row["worth"] is not None:
            likenesses = np.array([likeness for _, likeness in rivals], dtype=np.float32)
            verdicts = relate([(said, claim) for said, _ in rivals], likenesses, self._settings.recall.reranker)
            if verdicts[:, RELATIONS.index("repeats")].max() >= REPEATS_FROM:
                return False
        self._admitted.append((row, claim, vector))
        return True


def _may_repeat(first: Row, then: Row) -> bool:
    """Another name, number or date is never a repeat, and nor is another person's "I"."""
    same_voice = first["speaker_id"] == then["speaker_id"] or not (first["personal"] and then["personal"])
    same_date = then["event_start"] in (None, first["event_start"])
    return same_voice and same_date and set(then["particulars"]) <= set(first["particulars"])
