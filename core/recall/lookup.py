"""Reading memories and people by id or filter. It needs neither a model nor LanceDB."""

import polars as pl

from memsift.errors import MemsiftError
from memsift.recall.filters import conditions
from memsift.recall.people import SHORTEST_ID, Roster
from memsift.records import Filters, Memory, Person
from memsift.store.snapshot import Snapshot
from memsift.transforms.schemas import MEMORIES
from memsift.transforms.search.documents import filter_columns


def roster(store: Snapshot, scope: str) -> Roster:
    """The people of a scope."""
    return Roster(store.read("people", pl.col("scope") == scope).sort("name", "person_id"))


def people_in(store: Snapshot, scope: str) -> list[Person]:
    """A scope's speakers, then those whom lasting memories are about, then the rest, each by name."""
    lasting = store.read("memories", pl.col("scope") == scope, pl.col("tier") == "lasting")
    leading = set(lasting["subject_person_ids"].explode())
    return sorted(roster(store, scope).people, key=lambda person: (not person.handle, person.person_id not in leading))


def memories_where(store: Snapshot, where: pl.Expr, limit: int | None = None) -> list[Memory]:
    """Memories, newest first. `where` may use the columns that filters do."""
    zone = store.manifest.settings.get("time.zone", "UTC")
    rows = store.scan("memories").with_columns(**filter_columns(zone))
    rows = rows.filter(where).select(*MEMORIES).sort("observed_at", "memory_id", descending=True, nulls_last=True)
    return [Memory._from_row(row, zone) for row in rows.slice(0, limit).collect().iter_rows(named=True)]


def filtered(store: Snapshot, scope: str, filters: Filters, limit: int | None) -> list[Memory]:
    """A scope's memories that meet the filters, newest first."""
    wanted = map(pl.sql_expr, conditions(filters, roster(store, scope)))
    return memories_where(store, pl.all_horizontal(pl.col("scope") == scope, *wanted), limit)


def identify(store: Snapshot, given: str, scope: str | None) -> tuple[str, str]:
    """The table (memories or messages) and whole id that are meant by an id, its start, or an export's own id."""
    in_scope = pl.lit(True) if scope is None else pl.col("scope") == scope

    def starts(column: str) -> pl.Expr:
        return pl.col(column).str.starts_with(given) & (len(given) >= SHORTEST_ID)

    for table, column, where in (
        ("memories", "memory_id", starts("memory_id")),
        ("messages", "message_id", starts("message_id") | (pl.col("source_id") == given)),
    ):
        ids = store.scan(table).filter(in_scope, where).select(column).collect().to_series()
        if len(ids) > 1:
            raise MemsiftError(f"{len(ids)} {table} match that id. Give the whole {column}, or --scope.")
        if len(ids):
            return table, ids.item()
    raise MemsiftError("No memory or message has that id. `memsift list` and `memsift export messages` show ids.")


def history(store: Snapshot, memory: Memory) -> list[Memory]:
    """The memories that this one replaced or was replaced by, at any remove, newest first."""
    links = store.read("memories", pl.col("scope") == memory.scope, pl.col("superseded_by").is_not_null())
    later = dict(zip(links["memory_id"], links["superseded_by"], strict=True))
    chain, size = {memory.memory_id}, 0
    while len(chain) != size:
        size = len(chain)
        chain |= {end for link in later.items() if not chain.isdisjoint(link) for end in link}
    return memories_where(store, pl.col("memory_id").is_in(list(chain - {memory.memory_id})))
