"""Whom and what the settings of `exclude` mean.

A person is meant as in `list --person`: by handle, whole name, alias or id, and else by first name. Those who are
excluded leave no message, so what each entry has matched is remembered, as digests.
"""

import re
from collections.abc import Iterator

import polars as pl

from memsift.recall.lookup import roster
from memsift.settings import ExcludeOptions, fingerprint
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest

SPEAKER = ("scope", "speaker", "speaker_name", "role")


def channel_key(name: pl.Expr) -> pl.Expr:
    """A digest of a channel's name, however it is typed."""
    return digest(_plain(name))


def in_channel(name: str) -> pl.Expr:
    """Whether a message is in the channel or conversation of this name or id."""
    given = pl.lit(pl.Series([name] if name else [], dtype=pl.String))
    named = pl.col("channel_key").is_in(channel_key(given).implode())
    return (named | _plain(pl.col("conversation_id")).is_in(_plain(given).implode())).fill_null(False)


class Exclusions:
    """The entries of `exclude`, and the speakers that they have matched so far."""

    def __init__(self, store: Transaction, options: ExcludeOptions) -> None:
        self._store, self._options = store, options
        self._people = {fingerprint("people", entry): entry for entry in options.people}
        self._channels = {fingerprint("channels", entry): entry for entry in options.channels}
        self._stored = set(store.read("exclusions").iter_rows())
        self._matches = {row for row in self._stored if row[1] in self._people | self._channels}
        self._names: dict[tuple[str, str], set[tuple[str, ...]]] = {}
        self._speakers: dict[str, set[str]] = {}  # the handles behind each digest

    def notice(self, messages: pl.LazyFrame) -> None:
        """Match the entries with the speakers and channels of these messages."""
        for key, entry in self._channels.items():
            scopes = messages.filter(in_channel(entry)).select("scope").unique().collect()["scope"]
            self._matches |= {(scope, key, "", True) for scope in scopes}
        speakers = messages.select(SPEAKER).unique().collect().iter_rows() if self._people else ()
        for scope, speaker, name, role in speakers:
            self._speakers.setdefault(matched := fingerprint(scope, speaker), set()).add(f"{scope}\x1f{speaker}")
            for key, entry in self._people.items():
                if not self._names_for(scope, entry).isdisjoint((_words(speaker), _words(name))):
                    self._matches.add((scope, key, matched, True))
                elif role == "user" and _words(name)[:1] == _words(entry):
                    self._matches.add((scope, key, matched, False))

    def certain(self) -> pl.Expr:
        """Whether a message is excluded, whoever else may turn up."""
        by_speaker = self._spoken_by({matched for _, _, matched, exact in self._matches if exact})
        return pl.any_horizontal(by_speaker, *map(in_channel, self._options.channels))

    def excluded(self) -> pl.Expr:
        """Whether a message is excluded, given all the speakers that have been noticed."""
        return self.certain() | self._spoken_by({matched for _, _, matched in self._by_first_name()})

    def save(self) -> None:
        new = sorted(self._matches - self._stored)
        self._store.append("exclusions", pl.DataFrame(new, TABLES["exclusions"], orient="row"))
        self._stored.update(new)

    def warnings(self) -> Iterator[str]:
        used, loose = {key for _, key, _, _ in self._matches}, self._by_first_name()
        for setting, entries, nothing in (("people", self._people, "nobody"), ("channels", self._channels, "nothing")):
            for key in entries.keys() - used:
                yield f'exclude.{setting}: "{entries[key]}" matches {nothing} that has been read. Check its spelling'
        for key, entry in self._people.items():
            scopes = [scope for scope, other, _ in loose if other == key]
            if len(scopes) > len(set(scopes)):
                yield f'exclude.people: "{entry}" is the first name of several people, and all of them are left out'

    def _by_first_name(self) -> list[tuple[str, str, str]]:
        taken = {(scope, key) for scope, key, _, exact in self._matches if exact}
        return [(scope, key, matched) for scope, key, matched, _ in self._matches if (scope, key) not in taken]

    def _spoken_by(self, matched: set[str]) -> pl.Expr:
        speakers = pl.Series([speaker for key in matched for speaker in self._speakers.get(key, ())], dtype=pl.String)
        if speakers.is_empty():
            return pl.col("scope").is_null()  # false for every row
        return pl.concat_str("scope", "speaker", separator="\x1f").is_in(speakers.implode()).fill_null(False)

    def _names_for(self, scope: str, entry: str) -> set[tuple[str, ...]]:
        """The entry, and the other names that the store has for whom it names."""
        if (scope, entry) not in self._names:
            names = {_words(entry)}
            aliases = self._store.read("names", pl.col("scope") == scope, pl.col("kind") == "alias")
            for pair in aliases.select("name", "person").iter_rows():
                names |= set(map(_words, pair)) if _words(entry) in map(_words, pair) else set()
            for person in roster(self._store, scope).matching(entry):
                if person.handle and _words(person.name)[:1] != _words(entry):
                    names.add(_words(person.handle))
            self._names[scope, entry] = names - {()}
        return self._names[scope, entry]


def _words(name: str | None) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", (name or "").casefold()) or (name or "").split())


def _plain(name: pl.Expr) -> pl.Expr:
    return name.str.strip_chars().str.strip_chars_start("#@").str.to_lowercase()
