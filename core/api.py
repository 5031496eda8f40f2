"""The public Python API."""

import os
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TypeVar
from zoneinfo import ZoneInfo

import polars as pl

from memsift.errors import SettingsError, text_free_errors
from memsift.profile.record import Profile
from memsift.recall import lookup, policy
from memsift.recall.search import Searcher
from memsift.records import Added, Filters, Forgotten, Memory, Mode, Person, Recall
from memsift.settings import Settings, load_settings
from memsift.store.manifest import MANIFEST
from memsift.store.snapshot import Snapshot, read_current
from memsift.store.views import VIEWS, view

Result = TypeVar("Result")
NO_FILTERS = Filters()


def open_store(
    path: str | os.PathLike[str] | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    overrides: Sequence[str] = (),
) -> "MemoryStore":
    """A handle on a store, found with its settings as on the command line. `overrides` are `section.key=value`."""
    root = Path(path or os.environ.get("MEMSIFT_STORE") or "memsift-store")
    file = config or os.environ.get("MEMSIFT_CONFIG")
    return MemoryStore(root.expanduser(), load_settings(Path(file).expanduser() if file else None, overrides))


class MemoryStore:
    """A handle from `open_store`, which threads may share for as long as they like.

    Every call sees the latest commit, whichever process made it. Errors are `MemsiftError`s, without chat text.
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        self._path, self._settings = path.absolute(), settings
        self._searcher: Searcher | None = None
        if (path / MANIFEST).exists():  # a store that does not exist yet may be started by `add` or by a run
            Snapshot.open(path)

    def recall(
        self,
        query: str,
        *,
        scope: str = "default",
        mode: Mode = "auto",
        k: int | None = None,
        min_score: float | None = None,
        asker: str | None = None,
        conversation: Sequence[str] | None = None,
        new_conversation: bool = False,
        filters: Filters = NO_FILTERS,
        today: date | None = None,
    ) -> Recall:
        """The memories that bear on a request, which may be none.

        `k` and `min_score` default to the settings of the mode that runs. `asker` is whom "I" and "my" mean.
        `conversation` is the texts of the earlier turns, oldest first; an empty one is new. `today` is the day from
        which "last May" counts.
        """
        turns = [conversation] if isinstance(conversation, str) else conversation
        if not all(isinstance(turn, str) for turn in turns or ()):
            raise SettingsError("The conversation must be the texts of its turns, as a list of strings.")
        request = policy.Request(query, scope, mode, k, min_score, asker, turns, new_conversation, filters, today)
        return self._read(lambda store: policy.recall(self._searcher_for(store), request))

    def profile(
        self, person: str | None = None, *, scope: str = "default", budget: int | None = None, today: date | None = None
    ) -> Profile:
        """What an assistant should always know of a person, or else of the team, in at most `budget` characters.

        A plan whose date is before `today` is left out.
        """
        from memsift.profile.build import build_profile

        def read(store: Snapshot) -> Profile:
            someone = None if person is None else lookup.roster(store, scope).one(person)
            return build_profile(store, self._settings, scope, someone, budget=budget, today=today)

        return self._read(read)

    def memories(
        self, *, scope: str = "default", filters: Filters = NO_FILTERS, limit: int | None = None
    ) -> list[Memory]:
        """A scope's memories, newest first."""
        return self._read(lambda store: lookup.filtered(store, scope, filters, limit))

    def people(self, *, scope: str = "default") -> list[Person]:
        """Who is known in a scope: speakers, then those whom lasting memories are about, then the rest."""
        return self._read(lambda store: lookup.people_in(store, scope))

    def table(self, name: str) -> pl.DataFrame:
        """One of the documented tables, whole and across all scopes, for analysis."""
        if name not in VIEWS:
            raise SettingsError(f"The table must be one of {', '.join(VIEWS)}.")
        return self._read(lambda store: view(store, name).collect())

    def add(
        self,
        text: str,
        *,
        scope: str = "default",
        speaker: str | None = None,
        said_at: datetime | None = None,
        trusted: bool = False,
    ) -> Added:
        """Store what `speaker` said, if it passes the guards. Raises `SecretError` for text that holds a secret."""
        from memsift.edits.by_hand import add

        when = said_at or datetime.now(UTC)
        when = when.replace(tzinfo=when.tzinfo or ZoneInfo(self._settings.time.zone)).astimezone(UTC)
        who = (speaker or "").strip().removeprefix("@") or self._settings.input.user
        with text_free_errors():
            return add(self._path, text, self._settings, scope=scope, speaker=who, said_at=when, trusted=trusted)

    def edit(self, id: str, text: str, *, sentence: int | None = None, scope: str | None = None) -> Memory:
        """Change a memory's text, and keep its id, date and sources. Raises `SecretError` for a secret.

        Here and in `pin`, `reject` and `reset`, `id` is a memory's, or a message's with the number of a `sentence`.
        """
        from memsift.edits.curate import correct

        with text_free_errors():
            return correct(self._path, self._settings, id, text=text, sentence=sentence, scope=scope)[0]

    def pin(self, id: str, *, sentence: int | None = None, scope: str | None = None) -> list[Memory]:
        """Make a memory or a dropped sentence lasting and active, whatever the models say. It returns the memories."""
        from memsift.edits.curate import correct

        with text_free_errors():
            return correct(self._path, self._settings, id, verdict="pinned", sentence=sentence, scope=scope)

    def reject(self, id: str, *, sentence: int | None = None, scope: str | None = None) -> list[Memory]:
        """Hide a memory, even if it is said again. Nothing is erased."""
        from memsift.edits.curate import correct

        with text_free_errors():
            return correct(self._path, self._settings, id, verdict="rejected", sentence=sentence, scope=scope)

    def reset(self, id: str, *, sentence: int | None = None, scope: str | None = None) -> list[Memory]:
        """Take back every correction of a memory, and return what the models leave of it."""
        from memsift.edits.curate import reset

        with text_free_errors():
            return reset(self._path, self._settings, id, sentence=sentence, scope=scope)

    def forget(
        self,
        *ids: str,
        person: str | None = None,
        conversation: str | None = None,
        scope: str | None = None,
        dry_run: bool = False,
    ) -> Forgotten:
        """Erase memories or messages by id, a person, or a conversation, for good.

        A person or conversation is looked for in `scope`, or else in `default`. With a scope, ids must be in it.
        A `dry_run` only counts.
        """
        from memsift.edits.forget import forget

        with text_free_errors():
            return forget(
                self._path,
                self._settings,
                ids=ids,
                person=person,
                conversation=conversation,
                scope=scope,
                dry_run=dry_run,
            ).counts()

    def _read(self, read: Callable[[Snapshot], Result]) -> Result:
        with text_free_errors():
            return read_current(self._path, read)

    def _searcher_for(self, store: Snapshot) -> Searcher:
        searcher = self._searcher
        if searcher is None or searcher.store.manifest.commit_id != store.manifest.commit_id:
            searcher = self._searcher = Searcher(store, self._settings)
        return searcher
