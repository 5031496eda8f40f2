"""`recall`."""

import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from memsift.cli import filters as flags
from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    JsonOption,
    ScopeOption,
    SetOption,
    StoreOption,
    say,
    say_json,
    say_table,
    settings_from,
    warn,
)
from memsift.errors import MemsiftError
from memsift.records import Recall

# What a line of --queries may set, beside `query`: its key, the API's argument, and the type.
LINE_FIELDS = (
    ("scope", "scope", str),
    ("as", "asker", str),
    ("conversation", "conversation", list),
    ("new", "new_conversation", bool),
)


class Mode(StrEnum):
    """Which recall runs."""

    AUTO = "auto"
    CHEAP = "cheap"
    HEAVY = "heavy"


class Format(StrEnum):
    """How memories are printed."""

    TABLE = "table"
    JSON = "json"
    PROMPT = "prompt"


def recall(
    query: Annotated[str | None, typer.Argument(help="The latest message.", show_default=False)] = None,
    queries: Annotated[
        Path | None, typer.Option(help="JSON Lines of {query, scope}, or - for stdin. Prints one JSON line for each.")
    ] = None,
    scope: ScopeOption = "default",
    mode: Annotated[Mode, typer.Option(help="auto is cheap, unless a signal calls for heavy.")] = Mode.AUTO,
    k: Annotated[int | None, typer.Option("-k", min=1, help="Memories at most. Default: 3 cheap, 10 heavy.")] = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, help="0 switches the thresholds off.")] = None,
    asker: Annotated[str | None, typer.Option("--as", help='Who is asking, and so who "I" and "my" mean.')] = None,
    context: Annotated[
        list[str] | None, typer.Option(help="An earlier turn of the conversation. Repeat it, oldest first.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="The conversation is new.")] = False,
    output: Annotated[Format, typer.Option("--format", help="prompt is a block for a system prompt.")] = Format.TABLE,
    budget: Annotated[int | None, typer.Option(min=200, help="Characters at most, for --format prompt.")] = None,
    as_json: JsonOption = False,
    person: flags.PersonFilter = None,
    source: flags.SourceFilter = None,
    kind: flags.TypeFilter = None,
    trust: flags.TrustFilter = None,
    tier: flags.TierFilter = None,
    since: flags.SinceFilter = None,
    until: flags.UntilFilter = None,
    history: flags.HistoryFilter = False,
    as_of: flags.AsOfFilter = None,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Find the memories that bear on a request."""
    from memsift.api import MemoryStore
    from memsift.recall.lookup import roster
    from memsift.store.snapshot import read_current

    if (query is None) == (queries is None):
        raise typer.BadParameter("give either a query or --queries FILE")
    settings = settings_from(config, overrides)
    handle = MemoryStore(store, settings)
    common: dict[str, Any] = {
        "scope": scope,
        "mode": mode.value,
        "k": k,
        "min_score": min_score,
        "asker": asker,
        "conversation": context or None,
        "new_conversation": new,
        "filters": flags.filters_from(person, source, kind, trust, since, until, history, as_of, tier),
    }
    if queries is not None:
        for request in _read_queries(queries):
            say_json(handle.recall(**common | request))
            sys.stdout.flush()  # a caller on a pipe waits for each answer
        return

    answer = handle.recall(query or "", **common)
    known = read_current(store, lambda snapshot: roster(snapshot, scope))
    if not answer.memories and not known.people:
        warn("this scope is empty; check --scope")
    for flag, name in (("--as", asker), ("--person", person), ("--source", source)):
        if name is not None and known.people and not known.matching(name):
            warn(f"nobody in this scope has the name given to {flag}; `memsift people` lists them")
    if as_json or output is Format.JSON:
        say_json(answer)
    elif output is Format.TABLE:
        show_recall(answer)
    elif block := answer.to_prompt(budget or settings.recall.prompt_chars):
        say(block)
    elif answer.memories:
        warn("memories were found, but none fits in --budget")


def show_recall(answer: Recall) -> None:
    """Print an answer as a table, and on stderr the mode that ran."""
    signals = f" ({', '.join(answer.reasons)})" if answer.reasons else ""
    print(f"{answer.mode} recall{signals}" + ("" if answer.memories else ": nothing relevant"), file=sys.stderr)
    rows = [
        (
            f"{memory.score:.2f}",
            memory.memory_id[:8],
            memory.said_on,
            memory.trust if memory.status == "active" else f"{memory.trust}, {memory.status}",
            memory.text,
        )
        for memory in answer.memories
    ]
    if rows:
        say_table(("Score", "ID", "Said", "Trust", "Memory"), rows, wrap=["Memory"])


def _read_queries(path: Path) -> Iterator[dict[str, Any]]:
    with open(sys.stdin.fileno() if str(path) == "-" else path, encoding="utf-8-sig", errors="replace") as lines:  # noqa: PTH123
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield _request(line, f"{path}, line {number}")


def _request(line: str, place: str) -> dict[str, Any]:
    try:
        row = orjson.loads(line)
    except ValueError:
        row = None
    if not isinstance(row, dict) or not isinstance(row.get("query"), str):
        raise MemsiftError(f'{place}: expected a UTF-8 JSON object such as {{"query": "...", "scope": "..."}}.')
    if isinstance(row.get("scope"), int):
        row["scope"] = str(row["scope"])
    request = {"query": row["query"]}
    for key, argument, kind in LINE_FIELDS:
        if (value := row.get(key)) is None:
            continue
        if not isinstance(value, kind) or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            raise MemsiftError(f"{place}: `{key}` must be a {'list of strings' if kind is list else kind.__name__}.")
        request[argument] = value
    return request
