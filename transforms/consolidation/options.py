"""Settings for attribution and for keeping memories current."""

from typing import Annotated

from pydantic import Field

from memsift.transforms.options import Options, Share

Days = Annotated[int, Field(ge=0, le=36_500)]


class ConsolidationOptions(Options):
    """Who a memory is about, and how long it lasts."""

    team_size: int = Field(default=5, ge=1, le=1000)
    """In a conversation of at most this many speakers, "the team" means all of them."""

    replace_from: Share = 0.6
    """A later statement supersedes an earlier one from this score. Under it, both stay active."""

    repeat_from: Share = 0.9
    """A statement in other words is merged into an earlier one from this score."""

    preference_days: Days = 0
    """Days until a preference expires, from its last mention; 0 keeps it for good."""

    fact_days: Days = 0
    """Days until a fact expires, from its last mention; 0 keeps it for good."""

    event_days: Days = 0
    """Days until an event expires, from its last mention or its date if that is later; 0 keeps it for good."""

    plan_days: Days = 0
    """Days until a plan expires, from its last mention or its date if that is later; 0 keeps it for good."""

    decision_days: Days = 0
    """Days until a decision expires, from its last mention; 0 keeps it for good."""

    task_days: Days = 0
    """Days until a task expires, from its last mention or its date if that is later; 0 keeps it for good."""
