"""Filters as one SQL condition, which both LanceDB and Polars evaluate.

Only digests, dates and words from fixed lists go into it, never a user's text.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

import polars as pl

from memsift.errors import SettingsError
from memsift.recall.people import Roster, source_keys
from memsift.records import Filters
from memsift.transforms.ids import digest
from memsift.transforms.schemas import MEMORY_TYPES, TIERS

TRUSTS = ("fact", "hearsay")


def scope_condition(scope: str) -> str:
    """The wall around a scope."""
    return f"scope_key = '{pl.select(digest(pl.lit(scope))).item()}'"


def conditions(filters: Filters, roster: Roster) -> list[str]:
    """What a memory must meet. A name that nobody has matches nothing."""
    found = []
    if filters.as_of:
        day = _day(filters.as_of)
        found.append(f"(said_day IS NULL OR said_day <= {day})")
        if not filters.history:
            found.append(f"(status = 'active' OR ended_day > {day})")
    elif not filters.history:
        found.append("status = 'active'")
    choices = (("type", filters.type, MEMORY_TYPES), ("trust", filters.trust, TRUSTS), ("tier", filters.tier, TIERS))
    for column, value, allowed in choices:
        if value is not None:
            if value not in allowed:
                raise SettingsError(f"The {column} must be one of {', '.join(allowed)}.")
            found.append(f"\"{column}\" = '{value}'")
    if filters.person is not None:
        found.append(involving([person.person_id for person in roster.matching(filters.person)], ()))
    if filters.source is not None:
        found.append(involving((), source_keys(roster.matching(filters.source))))
    if filters.since:
        found.append(f"last_day >= {_day(filters.since)}")
    if filters.until:
        found.append(f"first_day <= {_day(filters.until)}")
    return found


def search_conditions(filters: Filters, roster: Roster, *, tiered: bool) -> list[str]:
    """The same for recall, to which what could not be judged is lasting. So is all in an index that is not `tiered`."""
    shown = ["status != 'rejected'"] if filters.history else []
    if filters.tier not in TIERS:
        return [*shown, *conditions(filters, roster)]
    lasting = "(tier = 'lasting' OR worth IS NULL)" if tiered else "true"
    detail = "tier = 'detail'" if tiered else "false"
    return [*shown, *conditions(replace(filters, tier=None), roster), lasting if filters.tier == "lasting" else detail]


def involving(person_ids: Iterable[str], sources: Sequence[str]) -> str:
    """About any of these people, or said by any of these sources."""
    about = [f"array_contains(subject_person_ids, '{person}')" for person in person_ids]
    return f"({' OR '.join([*about, *(f'source_key = {key!r}' for key in sources)]) or 'false'})"


def during(start: date, end: date) -> str:
    """Said in a period, or about an event in it."""
    first, last = _day(start), _day(end)
    return f"((last_day >= {first} AND first_day <= {last}) OR (said_day >= {first} AND said_day <= {last}))"


def _day(day: date) -> str:
    return f"DATE '{day.year:04}-{day.month:02}-{day.day:02}'"
