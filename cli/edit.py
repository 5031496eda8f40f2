"""`add`, `forget`, `alias` and `group`: changing the store by hand."""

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

if TYPE_CHECKING:
    from memsift.settings import Settings

MENTIONS_SHOWN = 10

Remove = Annotated[bool, typer.Option("--remove", help="Remove the name instead.")]


def add(
    text: Annotated[str, typer.Argument(help="What to remember, as the speaker would say it.")],
    scope: ScopeOption = "default",
    speaker: Annotated[str | None, typer.Option("--as", "--speaker", help="Who says it. Default: input.user.")] = None,
    trusted: Annotated[bool, typer.Option("--trusted", help="Store it as written, without the guards.")] = False,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Add a memory, if it passes the guards and is not known already."""
    from memsift.api import MemoryStore

    added = MemoryStore(store, settings_from(config, overrides)).add(
        text, scope=scope, speaker=speaker, trusted=trusted
    )
    if as_json:
        say_json(added)
    elif added.outcome == "rejected":
        say(f"Not stored: {added.detail}")
    else:
        for memory in added.memories:
            say(f"{added.outcome.title()}: {memory.text} ({memory.memory_id[:8]})")


def forget(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Memories or messages.")] = None,
    person: Annotated[str | None, typer.Option(help="All that this person said, and all said of them.")] = None,
    conversation: Annotated[str | None, typer.Option(help="A whole conversation, by its id or name.")] = None,
    scope: Annotated[str | None, typer.Option(help="Where to look. For a person or conversation: default.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would go, and change nothing.")] = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Erase memories, a person or a conversation from every file of the store, for good."""
    from memsift.edits.forget import forget

    settings = settings_from(config, overrides)
    gone = forget(
        store, settings, ids=ids or (), person=person, conversation=conversation, scope=scope, dry_run=dry_run
    )
    memories = "1 memory" if gone.memories.height == 1 else f"{gone.memories.height:,} memories"
    messages = f"{gone.messages:,} message{'' if gone.messages == 1 else 's'}"
    if dry_run:
        for memory_id, text in gone.memories.iter_rows():
            say(f"- {memory_id[:8]} {' '.join(text.split())}")
        say(f"Would forget {memories}, and erase text from {messages}. Nothing was changed.")
    else:
        say(f"Forgot {memories}, and erased text from {messages}.")
    if others := gone.mentions:
        mention = (
            "1 other message still mentions" if len(others) == 1 else f"{len(others):,} other messages still mention"
        )
        shown = " ".join(message_id[:8] for message_id in others[:MENTIONS_SHOWN])
        more = " …" if len(others) > MENTIONS_SHOWN else ""
        say(f"{mention} it, or the same words: {shown}{more}. `explain ID` shows one, and `forget ID` erases it.")
    for file in gone.files:
        say(f"{file} may still hold the text, until a run or `profile --write` refreshes it. So may its copies in git.")
    if gone.strays:
        warn(
            f"{gone.strays:,} of the store's files belong to no known state, and were not reached. Run `memsift check`"
        )


def alias(
    name: Annotated[str, typer.Argument(help="A nickname, or a second handle.")],
    person: Annotated[str | None, typer.Argument(help="Whom it means: a handle or a name.")] = None,
    remove: Remove = False,
    scope: ScopeOption = "default",
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Give a person another name."""
    _set_name("alias", name, [person] if person else [], remove, scope, store, settings_from(config, overrides))


def group(
    name: Annotated[str, typer.Argument(help='Such as "team" or "design team".')],
    members: Annotated[list[str] | None, typer.Argument(help="Handles or names.")] = None,
    remove: Remove = False,
    scope: ScopeOption = "default",
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Say who the members of a team are."""
    _set_name("group", name, members or [], remove, scope, store, settings_from(config, overrides))


def _set_name(
    kind: str, name: str, people: list[str], remove: bool, scope: str, store: Path, settings: "Settings"
) -> None:
    from memsift.edits.by_hand import set_name
    from memsift.recall.lookup import roster
    from memsift.store.snapshot import read_current

    if bool(people) == remove:
        raise typer.BadParameter("give either whom the name means, or --remove")
    known = read_current(store, lambda snapshot: roster(snapshot, scope))
    set_name(store, settings, scope=scope, kind=kind, name=name, people=[p.removeprefix("@") for p in people])
    say(f"Removed the {kind} {name}." if remove else f"{name} now means {', '.join(people)}.")
    for person in people:
        if not known.matching(person):
            warn(f"nobody in this scope was called {person}, so that is a new person; `memsift people` lists them")
