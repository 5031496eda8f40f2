"""The filter flags of `recall` and `list`."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from memsift.records import Filters


class Trust(StrEnum):
    """Whether people said it of themselves."""

    FACT = "fact"
    HEARSAY = "hearsay"


class Tier(StrEnum):
    """Whether a memory is worth knowing months later."""

    LASTING = "lasting"
    DETAIL = "detail"


def _option(flag: str, description: str, *, day: bool = False) -> typer.models.OptionInfo:
    formats = ["%Y-%m-%d"] if day else None
    return typer.Option(  # type: ignore[no-any-return]
        flag, help=description, formats=formats, metavar="YYYY-MM-DD" if day else None, rich_help_panel="Filters"
    )


PersonFilter = Annotated[str | None, _option("--person", "Only memories about this person.")]
SourceFilter = Annotated[str | None, _option("--source", "Only what this person said.")]
TypeFilter = Annotated[str | None, _option("--type", "preference, fact, event, plan, decision or task.")]
TrustFilter = Annotated[Trust | None, _option("--trust", "Only this kind.")]
TierFilter = Annotated[Tier | None, _option("--tier", "Only this tier.")]
SinceFilter = Annotated[datetime | None, _option("--since", "Happened, or else was said, from this day.", day=True)]
UntilFilter = Annotated[datetime | None, _option("--until", "Happened, or else was said, up to this day.", day=True)]
HistoryFilter = Annotated[bool, _option("--history", "Include superseded and expired memories.")]
AsOfFilter = Annotated[datetime | None, _option("--as-of", "Only what held at the end of this day.", day=True)]


def filters_from(
    person: str | None,
    source: str | None,
    kind: str | None,
    trust: Trust | None,
    since: datetime | None,
    until: datetime | None,
    history: bool,
    as_of: datetime | None,
    tier: Tier | None,
) -> Filters:
    """The flags as one value."""
    first, last, moment = (time.date() if time else None for time in (since, until, as_of))
    return Filters(
        person=person,
        source=source,
        type=kind,
        trust=trust,
        since=first,
        until=last,
        history=history,
        as_of=moment,
        tier=tier,
    )
