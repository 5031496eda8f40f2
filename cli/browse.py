"""`list`, `show`, `explain` and `people`: reading the store. None of them loads a model."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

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
)
from memsift.errors import MemsiftError
from memsift.records import Memory

if TYPE_CHECKING:
    from memsift.store.snapshot import Snapshot

Result = TypeVar("Result")
Id = Annotated[str, typer.Argument(metavar="ID", help="An id, or its first six or more characters.")]
AnyScope = Annotated[str | None, typer.Option("--scope", help="Look only in this scope.")]


def list_memories(
    scope: ScopeOption = "default",
    limit: Annotated[int | None, typer.Option(min=1, help="Memories at most.")] = None,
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
    """List a scope's memories, newest first."""
    from memsift.recall.lookup import filtered

    filters = flags.filters_from(person, source, kind, trust, since, until, history, as_of, tier)
    memories = _read(store, config, overrides, lambda snapshot: filtered(snapshot, scope, filters, limit))
    if as_json:
        for memory in memories:
            say_json(memory)
    elif memories:
        headers = ("ID", "Said", "Tier", "Type", "About", "Source", "Trust", "Memory")
        say_table(headers, [_listed(memory) for memory in memories], wrap=["About", "Memory"])
    else:
        print("No memories match. Check --scope and the filters.", file=sys.stderr)


def show(
    memory_id: Id,
    scope: AnyScope = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Show a memory's attribution, sources and history."""
    from memsift.recall.details import details

    memory, sources, around, changes, history, original = _read(
        store, config, overrides, lambda snapshot: details(snapshot, memory_id, scope)
    )
    if as_json:
        surroundings = {"sources": sources, "neighbours": around, "changes": changes, "history": history}
        say_json({**asdict(memory), **surroundings, "original": original})
        return
    subjects = zip(memory.subject_names, memory.subject_person_ids, strict=True)
    fields = {
        "ID": memory.memory_id,
        "Scope": memory.scope,
        "Tier": memory.tier + ("" if memory.worth is None else f" (worth {memory.worth:.2f})"),
        "Pinned": memory.pinned and "lasting and active, whatever the models say",
        "Edited": original and f"from the original: {original}",
        "Rule": memory.instruction and "a standing instruction",
        "Type": f"{memory.type} (confidence {memory.confidence:.2f})",
        "Status": memory.status + (f" by {memory.superseded_by}" if memory.superseded_by else ""),
        "About": ", ".join(f"{name} ({person_id[:8]})" for name, person_id in subjects),
        "Source": f"@{memory.source_username} ({memory.source_display_name})",
        "Trust": memory.trust,
        "Said": memory.observed_at and memory.observed_at.isoformat(),
        "Event": memory.event_start and f"{memory.event_start} to {memory.event_end}",
    }
    say(f"{memory.text}\n")
    for name, value in fields.items():
        if value:
            say(f"{name:8}{value}")
    for change in changes:
        say(_change_line(change))
    for heading, messages in (("Sources", sources), ("Around them", around)):
        if messages:
            say(f"\n{heading}")
            headers = ("Message", "Conversation", "Sent", "Speaker", "Text")
            say_table(headers, [[*row.values()] for row in messages], wrap=["Text"])
    if history:
        say("\nHistory")
        say_table(
            ("ID", "Said", "Status", "Memory"), [(*_listed(m)[:2], m.status, m.text) for m in history], wrap=["Memory"]
        )


def explain(
    given_id: Id,
    scope: AnyScope = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Show each rule, score and threshold that decided a message or a memory."""
    from memsift.recall.explain import explain

    entries = _read(store, config, overrides, lambda snapshot: explain(snapshot, given_id, scope))
    if not entries:
        raise MemsiftError("That message is ingested but not judged yet. Run `memsift run`.")
    for entry in entries:
        if as_json:
            say_json(entry)
        else:
            _say_explanation(entry)


def people(
    scope: ScopeOption = "default",
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """List who is known in a scope."""
    from memsift.recall.lookup import people_in

    known = _read(store, config, overrides, lambda snapshot: people_in(snapshot, scope))
    if as_json:
        for person in known:
            say_json(person)
        return
    rows = [
        (
            p.person_id[:8],
            p.name,
            p.handle and f"@{p.handle}",
            ", ".join(a for a in p.aliases if a != p.handle),
            ", ".join(p.relations),
        )
        for p in known
    ]
    say_table(("ID", "Name", "Handle", "Aliases", "Relations"), rows, wrap=["Aliases", "Relations"])


def _read(
    store: Path, config: Path | None, overrides: list[str] | None, read: Callable[["Snapshot"], Result]
) -> Result:
    from memsift.store.snapshot import read_current

    settings_from(config, overrides)  # a misspelt setting is an error in every command
    return read_current(store, read)


def _listed(memory: Memory) -> tuple[object, ...]:
    return (
        memory.memory_id[:8],
        memory.said_on,
        memory.tier,
        "rule" if memory.instruction else memory.type,
        ", ".join(memory.subject_names) or memory.source_display_name,
        f"@{memory.source_username}",
        memory.trust,
        memory.text if memory.status == "active" else f"({memory.status}) {memory.text}",
    )


def _change_line(change: dict[str, Any]) -> str:
    verb = "Replaced" if change["applied"] else "Possibly changed"
    when = f" on {change['changed_at']:%Y-%m-%d}" if change["changed_at"] else ""
    source = f"memory {change['later_id'][:8]}" if change["later_id"] else f"message {change['message_id'][:8]}"
    return f"{verb}{when} by {source} (score {change['score']:.2f}): {change['text']}"


def _say_explanation(entry: dict[str, Any]) -> None:
    say(f"Message {entry['message_id']}, sentence {entry['sentence']}, @{entry['speaker']}: {entry['text']}")
    if entry["statement"] != entry["text"]:
        say(f"Judged as: {entry['statement']}")
    say(f"{entry['outcome'].title()} ({entry['reason']}): {entry['detail']}")
    if entry["tier"]:
        say(f"Tier: {entry['tier']}")
    for memory in entry["memories"]:
        say(f"Memory {memory['memory_id'][:8]}: {memory['text']}")
        for change in memory["changes"]:
            say(_change_line(change))
    rows = []
    for rule in entry["rules"]:
        verdict = "off" if not rule["enabled"] else "match" if rule["matched"] else "pass"
        rows.append((f"{rule['id']} {rule['reason']}", verdict, rule["detail"]))
    for check in entry["checks"]:
        passed = (check["value"] < check["threshold"]) == (check["must_be"] == "below")
        detail = f"{check['value']:.2f}, must be {check['must_be']} {check['threshold']:.2f}"
        rows.append((check["name"], "pass" if passed else "fail", detail))
    if selection := entry["selection"]:
        rows.append(("selector", "", ", ".join(f"{name} {value}" for name, value in selection.items())))
    for category, labels in entry["labels"].items():
        rows.append((f"{category} labels", "", ", ".join(f"{name} {value:.2f}" for name, value in labels.items())))
    say()
    say_table(("Check", "Result", "Detail"), rows, wrap=["Detail"])
    say()
