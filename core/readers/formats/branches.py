"""Conversations that are trees, in which an edit hides a branch."""

from collections.abc import Iterator, Mapping

from memsift.readers.reading import Reading
from memsift.readers.records import Record


def visible_chain(links: Mapping[str, str | None], tip: str | None, times: Mapping[str, int | None]) -> list[str]:
    """The nodes from the root to `tip`, or else to the newest leaf, or to the last one where times do not tell."""
    if not any(links.values()):
        return list(links)
    parents = _bridged(links)
    if tip not in parents:
        inner = set(parents.values())
        leaves = [node for node in parents if node not in inner] or list(parents)
        tip = max(reversed(leaves), key=lambda leaf: times.get(leaf) or times.get(parents[leaf] or leaf) or 0)
    chain: dict[str, None] = {}
    while tip is not None and tip not in chain:
        chain[tip] = None
        tip = parents[tip]
    return list(reversed(chain))


def _bridged(links: Mapping[str, str | None]) -> dict[str, str | None]:
    """A missing parent gives way to the node listed before its first child, so that a gap hides nothing above it."""
    stand_ins: dict[str | None, str | None] = {None: None}
    parents, previous = {}, None
    for node, parent in links.items():
        parents[node] = parent if parent in links else stand_ins.setdefault(parent, previous)
        previous = node
    return parents


def snapshot(
    records: Mapping[str, Record], chain: list[str], updated: int | None, reading: Reading
) -> Iterator[Record]:
    """The records on the chain, and deletions of the rest, stamped so that the later of two exports prevails."""
    # A tree only grows, so its size orders exports that have no times. Where two exports cannot be ordered at all,
    # what either shows is kept.
    revision = max([updated or 0, *(record.sent_at or 0 for record in records.values())]) + 2 * len(records)
    yield from (records[node]._replace(revised_at=revision + 1) for node in chain if node in records)
    shown = set(chain)
    hidden = [record.erased(revision) for node, record in records.items() if node not in shown]
    reading.leave_out("hidden_branch", len(hidden))
    yield from hidden
