"""Settings for profiles: the section `profile`."""

from pydantic import Field

from memsift.transforms.options import Options

LEAST_BUDGET = 200


class ProfileOptions(Options):
    """What an assistant is always told."""

    budget: int = Field(default=2000, ge=LEAST_BUDGET)
    """Characters at most."""
    team_speakers: tuple[str, ...] = ()
    """The handles of those whose words may enter a team's file without being pinned."""
    refresh: bool = True
    """Have each run bring the files of `profile --write` up to date."""
