"""Finding a scope's people by name, in a flag or in a query."""

import re
from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from memsift.data import words
from memsift.errors import MemsiftError
from memsift.records import Person
from memsift.transforms.search.documents import source_key

LONGEST_NAME = 4  # words
SHORTEST_ID = 6
_WORD = re.compile(r"\w+")
_ROLES = ("user", "assistant", "me", "you")


def _key(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(name.casefold())) or (name,)


def _means_a_person(key: tuple[str, ...], first: re.Match[str]) -> bool:
    """A name that is also an everyday word, such as Will, counts only when it is capitalised inside a sentence."""
    if len(key) > 1:
        return True
    everyday = key[0] in words("search/stop_words")
    return key[0] not in _ROLES and (not everyday or (first[0].istitle() and first.start() > 0 and len(key[0]) > 1))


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

    def named_in(self, text: str) -> list[tuple[int, int, list[Person]]]:
        """Each span of the text that names someone, and whom it may mean."""
        found, spans, at = list(_WORD.finditer(text)), [], 0
        while at < len(found):
            size = 1
            for size in range(min(LONGEST_NAME, len(found) - at), 0, -1):
                key = tuple(word[0].casefold() for word in found[at : at + size])
                people = self._exact.get(key) or self._first.get(key, [])
                # "Ana's sister" is searched as Ana and a sister, since Ana may have spoken of her by name.
                if people and "s" not in key and _means_a_person(key, found[at]):
                    spans.append((found[at].start(), found[at + size - 1].end(), people))
                    break
            at += size
        return spans


def source_keys(people: Iterable[Person]) -> tuple[str, ...]:
    """The index's keys of all that these people typed. An alias may be a second handle."""
    handles = [name for person in people if person.handle for name in (person.handle, *person.aliases)]
    return tuple(pl.select(source_key(pl.lit(pl.Series(handles)))).to_series()) if handles else ()
