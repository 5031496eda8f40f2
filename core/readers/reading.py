"""What a reader is handed: the file, the settings, and the means to report what it leaves out."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any, TextIO, TypeVar

from memsift.readers.io.files import DAMAGE, MB, File
from memsift.readers.io.times import Clock
from memsift.readers.log import ASSUMED, ReadLog, UnreadableError
from memsift.readers.options import ReadOptions

T = TypeVar("T")

# Readers index and call into JSON as if it had the usual shape; these are what any other shape raises.
WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError)

TOO_LARGE = "is larger than input.max_record_mb; raise that to read it"
NOT_UTF8 = "has bytes that are not UTF-8, which were replaced; see input.encoding"
DAMAGED = "is damaged, truncated or packed in an unusual way; download it again"

_DELIBERATE = {
    "notice": "written by the app, not by a person",
    "bot": "written by a bot",
    "forwarded": "forwarded, so someone else's words",
    "generated": "tool output, reasoning or injected context",
    "no_text": "holds no text",
    "hidden_branch": "on a branch that an edit replaced",
    "inherited": "copied from the thread that this one was forked from",
    "subagent": "a thread that a model started",
    "do_not_remember": "the conversation is marked as not to be remembered",
    "other_product": "activity in another Google product; export My Activity for Gemini Apps",
    "private": "a private channel or chat; set input.include_private to read it",
}


@dataclass
class Reading:
    """The reading of one file."""

    file: File
    options: ReadOptions
    log: ReadLog
    scope: str
    clock: Clock
    named: bool = False  # whether the user gave this very file, and not a folder or a zip that holds it
    may_be_empty: bool = False  # whether its export is known to keep files in which nobody says anything
    line: int = 0  # where the parser stands, from 1
    item: int = 0  # the same, counted in items of a list or rows of a table
    causes: set[str] = field(default_factory=set)
    faulty: bool = False

    @property
    def position(self) -> str:
        """Where the parser stands, in words."""
        return ", ".join(f"{unit} {number}" for unit, number in (("line", self.line), ("item", self.item)) if number)

    def leave_out(self, cause: str, count: int = 1) -> None:
        """Count input that is left out by design."""
        if count:
            position = "" if cause in self.causes else self.position
            self.causes.add(cause)
            self.log.add(self.file.name, position, cause, _DELIBERATE[cause], expected=True, count=count)

    def fault(self, cause: str, detail: str) -> None:
        """Report input that should have been readable."""
        self.faulty = True
        self.log.add(self.file.name, self.position, cause, detail, expected=False)

    def assume(self, detail: str) -> None:
        """Say how something that the file leaves open was settled. Nothing is left out, so it is no fault."""
        if ASSUMED not in self.causes:
            self.causes.add(ASSUMED)
            self.log.add(self.file.name, "", ASSUMED, detail, expected=True)

    def silenced(self) -> "Reading":
        """A reading of the same file that reports nothing, for a first pass over it."""
        return replace(self, log=ReadLog(), causes=set())

    def lines(self, text: TextIO, head: str = "", first: int = 1) -> Iterator[str]:
        """The lines of `head` and then `text`, counted from `first`."""
        self.line = first + head.count("\n")
        start = io.StringIO(self.finish_line(head, text))
        for self.line, line in enumerate(chain(start, iter(partial(text.readline, MB), "")), first):
            yield line if line[-1] == "\n" else self.finish_line(line, text)

    def finish_line(self, begun: str, text: TextIO) -> str:
        """`begun` with the rest of its last line. A line past the size limit is reported, and comes back blank."""
        start = begun.rfind("\n") + 1
        room = self.options.max_record_mb * MB - (len(begun) - start)
        if start == len(begun):
            return begun
        if len(rest := text.readline(max(room, 0) + 1)) <= room:
            return begun + rest
        self.fault("record_too_large", TOO_LARGE)
        while rest and not rest.endswith("\n"):
            rest = text.readline(MB)
        return begun[:start] + "\n"

    def each(self, items: Iterable[Any], convert: Callable[[Any], Iterable[T]], shape: str) -> Iterator[T]:
        """Convert each item, so that one which is not `shape` costs only itself."""
        for item in items:
            try:
                yield from convert(item)
            except UnreadableError as error:
                if error.cause != "malformed":
                    raise
                self.fault(error.cause, error.detail)
            except WRONG_SHAPE:
                self.fault("malformed", f"is not {shape}")

    def until_damage(self, items: Iterable[T]) -> list[T]:
        """All the items, for a reader that needs them at once. If the file breaks off, those before are still good."""
        found: list[T] = []
        try:
            found.extend(items)
        except UnreadableError as error:
            self.fault(error.cause, error.detail)
        except DAMAGE:
            self.fault("damaged", DAMAGED)
        self.line = self.item = 0
        return found

    def time(self, value: Any) -> int | None:
        """The time that a field holds. One that cannot be read is reported, and its message is kept without it."""
        try:
            return self.clock.read(value)
        except UnreadableError as error:
            self.fault(error.cause, f"{error.detail}; the message is kept without a time")
            return None

    def speaker(self, role: str) -> str:
        """Who is meant by a speaker that may be only a role."""
        return self.options.user if role == "user" else role
