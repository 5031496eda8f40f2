"""`edit`, `pin`, `reject` and `reset`: correcting memories."""

from collections.abc import Sequence
from typing import Annotated

import typer

from memsift.cli.browse import AnyScope
from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    JsonOption,
    SetOption,
    StoreOption,
    say,
    say_json,
    settings_from,
)
from memsift.records import Memory

Id = Annotated[str, typer.Argument(metavar="ID", help="A memory's id, also one that `diff` lists, or a message's.")]
Sentence = Annotated[int | None, typer.Option(min=0, help="With a message's id: which sentence, as `explain` counts.")]


def edit(
    given_id: Id,
    text: Annotated[str, typer.Argument(help="The memory as it should read.")],
    sentence: Sentence = None,
    scope: AnyScope = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Change a memory's text. It keeps its id, date and sources."""
    from memsift.api import MemoryStore

    handle = MemoryStore(store, settings_from(config, overrides))
    _say("Edited", [handle.edit(given_id, text, sentence=sentence, scope=scope)], as_json)


def pin(
    given_id: Id,
    sentence: Sentence = None,
    scope: AnyScope = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Make a memory, or a dropped sentence, lasting and active, whatever the models say."""
    from memsift.api import MemoryStore

    handle = MemoryStore(store, settings_from(config, overrides))
    _say("Pinned", handle.pin(given_id, sentence=sentence, scope=scope), as_json)


def reject(
    given_id: Id,
    sentence: Sentence = None,
    scope: AnyScope = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Hide a memory, even if it is said again. Nothing is erased; `forget` does that."""
    from memsift.api import MemoryStore

    handle = MemoryStore(store, settings_from(config, overrides))
    _say("Rejected", handle.reject(given_id, sentence=sentence, scope=scope), as_json)


def reset(
    given_id: Id,
    sentence: Sentence = None,
    scope: AnyScope = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Take back a memory's edit, pin, rejection and review verdicts."""
    from memsift.api import MemoryStore

    memories = MemoryStore(store, settings_from(config, overrides)).reset(given_id, sentence=sentence, scope=scope)
    _say("Reset", memories, as_json)
    if not (memories or as_json):
        say("Reset. It is no memory any more.")


def _say(done: str, memories: Sequence[Memory], as_json: bool) -> None:
    for memory in memories:
        if as_json:
            say_json(memory)
        else:
            ended = f", {memory.status}" if memory.status in ("superseded", "expired") else ""
            say(f"{done}: {memory.text} ({memory.memory_id[:8]}{ended})")
