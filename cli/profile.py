"""`profile`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    JsonOption,
    ScopeOption,
    SetOption,
    StoreOption,
    say,
    say_json,
    settings_from,
    warn,
)
from memsift.errors import SettingsError

if TYPE_CHECKING:
    from memsift.settings import Settings


class Format(StrEnum):
    """How a profile is printed."""

    MARKDOWN = "markdown"
    PROMPT = "prompt"
    JSON = "json"


def profile(
    person: Annotated[str | None, typer.Argument(help="A handle or a name. Without one, the team's profile.")] = None,
    scope: ScopeOption = "default",
    budget: Annotated[int | None, typer.Option(help="Characters at most. Default: profile.budget, 2000.")] = None,
    output: Annotated[
        Format, typer.Option("--format", help="prompt is a block for a system prompt.")
    ] = Format.MARKDOWN,
    as_json: JsonOption = False,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep it in a marked block of a file such as AGENTS.md.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Show what an assistant should always know of a person, or of the team."""
    from memsift.api import MemoryStore

    settings, output = settings_from(config, overrides), Format.JSON if as_json else output
    if write is not None:
        if output is not Format.MARKDOWN:
            raise SettingsError("--write keeps Markdown in the file, so it goes with no other format.")
        _write(write, store, settings, scope, person, budget)
        return
    found = MemoryStore(store, settings).profile(person, scope=scope, budget=budget)
    if output is Format.JSON:
        say_json(found.to_dict())
    elif text := found.to_prompt() if output is Format.PROMPT else found.to_markdown():
        say(text)
    if not found.lines and not found.omitted:
        warn(
            "nothing lasting is known of this person" if person else "nothing is shared here; name a person or --scope"
        )


def _write(path: Path, root: Path, settings: "Settings", scope: str, name: str | None, budget: int | None) -> None:
    from memsift.profile.build import listed, typists
    from memsift.profile.files import tracked_by_git, write_profile
    from memsift.recall.lookup import roster
    from memsift.store.snapshot import read_current

    people = read_current(root, lambda store: roster(store, scope))
    if not people.people:
        raise SettingsError("This scope is empty, so nothing was written. Check --scope.")
    person = None if name is None else people.one(name)
    written = read_current(root, lambda store: write_profile(store, settings, path, scope, person, budget))
    count = "1 memory" if len(written.lines) == 1 else f"{len(written.lines):,} memories"
    left = f"; {written.omitted:,} more did not fit" if written.omitted else ""
    say(f"Wrote {count} to {path}{left}." + (" Each run refreshes it." if settings.profile.refresh else ""))
    if person is None:
        known = listed(read_current(root, lambda store: typists(store, scope)), settings.profile.team_speakers)
        if not known:
            warn("a team's file holds only what is pinned, or was said by the handles in profile.team_speakers")
        for handle in (handle for handle, person_id in known.items() if person_id is None):
            warn(f"{handle} in profile.team_speakers is not one speaker's handle; `memsift people` lists them")
    if tracked_by_git(path):
        warn(f"git tracks {path}, so a commit shares these memories, and `forget` cannot reach its history")
