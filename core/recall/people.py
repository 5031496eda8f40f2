"""Finding a scope's people by name, in a flag or in a query."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import polars as pl

from memsift.data import words
from memsift.errors import MemsiftError
from memsift.records import Person
from memsift.transforms.english.parsing import Word
from memsift.transforms.search.documents import source_key

LONGEST_NAME = 4  # words
SHORTEST_ID = 6
_PIECE = re.compile(r"\w+")
_ROLES = ("user", "assistant", "me", "you")


def _key(name: str) -> tuple[str, ...]:
    """A name without case or punctuation, so that "Ana Silva" finds ana.silva."""
    return tuple(_PIECE.findall(name.casefold())) or (name,)


def _means_a_person(key: tuple[str, ...], first: Word, place: int) -> bool:
    """A name that is also an everyday word, such as Will, counts only when it is capitalised inside a sentence."""
    if len(key) > 1:
        return True
    everyday = key[0] in words("search/stop_words")
    return key[0] not in _ROLES and (not everyday or (first.written.istitle() and place > 0 and len(key[0]) > 1))


class Roster:
    """The people of one scope."""

    def __init__(self, people: pl.DataFrame) -> None:
        self.people = [Person(**row) for row in people.iter_rows(named=True)]
        self._exact: dict[tuple[str, ...], list[Person]] = defaultdict(list)
        self._first: dict[tuple[str, ...], list[Person]] = defaultdict(list)
        for person in self.people:
            names = filter(None, (person.person_id, person.name, person.handle, *person.aliases))
            for key in set(map(_key, names)):
                self._exact[key].append(person)
            if "'s " not in person.name:
                self._first[_key(person.name)[:1]].append(person)

    def matching(self, name: str) -> list[Person]:
        """Whom a name may mean: a handle before a whole name or id, then a first name, then the start of an id."""
        key, handle = _key(name), name.strip().removeprefix("@").casefold()
        exact = self._exact.get(key, [])
        named = [p for p in exact if p.handle and p.handle.casefold() == handle] or exact or self._first.get(key)
        return named or [p for p in self.people if len(handle) >= SHORTEST_ID and p.person_id.startswith(handle)]

    def one(self, name: str) -> Person:
        """The one person whom a name means."""
        people = self.matching(name)
        if len(people) != 1:
            problem = f"{len(people)} people in this scope have" if people else "Nobody in this scope has"
            raise MemsiftError(f"{problem} that name. `memsift people` lists their handles and ids.")
        return people[0]

    def asking(self, name: str) -> list[Person]:
        """Whom an asker's name means. One that several speakers go by, and that is no handle, means none of them."""
        people = self.matching(name)
        handles = {person.handle.casefold() for person in people if person.handle}
        return people if len(handles) <= 1 else []

    def short_name(self, person: Person) -> str:
        """A person's first name if it is nobody else's, and else the whole one."""
        first = _key(person.name)[:1]
        return first[0] if self._first.get(first) == [person] else person.name

    def named_in(self, text: Sequence[Word]) -> list[tuple[range, list[Person]]]:
        """Each span of words that names someone, and whom it may mean."""
        found = [place for place, word in enumerate(text) if _PIECE.search(word.written)]
        keys, spans, at = [_key(text[place].written) for place in found], [], 0
        while at < len(found):
            size = 1
            for size in range(min(LONGEST_NAME, len(found) - at), 0, -1):
                key = tuple(chain(*keys[at : at + size]))
                people = self._exact.get(key) or self._first.get(key, [])
                # "Ana's sister" is searched as Ana and a sister, since Ana may have spoken of her by name.
                if people and "s" not in key and _means_a_person(key, text[found[at]], at):
                    spans.append((range(found[at], found[at + size - 1] + 1), people))
                    break
            at += size
        return spans


def source_keys(people: Iterable[Person]) -> tuple[str, ...]:
    """The index's keys of all that these people typed. An alias may be a second handle."""
    handles = [name for person in people if person.handle for name in (person.handle, *person.aliases)]
    return tuple(pl.select(source_key(pl.lit(pl.Series(handles)))).to_series()) if handles else ()
