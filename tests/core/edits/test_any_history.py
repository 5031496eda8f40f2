"""Whatever is imported, edited, deleted, undone, forgotten or killed, a store equals one built from what remains."""

import json
import os
import shutil
from contextlib import contextmanager
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from polars.testing import assert_frame_equal

from memsift.store import transaction

FACTS = ("I live in Oslo", "I moved to Porto", "I keep bees", "I play the oboe", "I am allergic to walnuts")
MESSAGES = st.integers(0, 5)
# A message, and what a file says of it: its first text, an edit with or without a date, or its deletion.
ROWS = st.tuples(MESSAGES, st.sampled_from(["plain", "plain", "plain", "dated", "undated", "deleted"]))
EXPORTS = st.lists(ROWS, min_size=1, max_size=5, unique_by=lambda row: row[0]).map(sorted)
KILLS = st.none() | st.none() | st.sampled_from(["before the commit", "between the manifests", "after the commit"])


class Killed(BaseException):
    pass


@contextmanager
def killed(when):
    """Dies at that point and clears nothing up, as a process would. The flows' tests kill real ones."""
    write, sweep, dead = transaction.write_manifest, transaction.sweep, []

    def write_or_die(root, manifest, name="manifest.json"):
        if when != "before the commit" and (name != "manifest.json" or when == "after the commit"):
            write(root, manifest, name)
        if when == "before the commit" or name == "manifest.json":
            dead.append(True)
            raise Killed

    with (
        mock.patch.object(transaction, "write_manifest", write_or_die),
        mock.patch.object(transaction, "sweep", lambda root: None if dead else sweep(root)),
        pytest.raises(Killed),
    ):
        yield


def machine(new_chat, command, tables):
    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.chat, self.imports, self.forgotten, self.night = new_chat(), {}, set(), 0

        def attempt(self, kill, *arguments):
            """Whether the command took effect."""
            if kill is None:
                self.chat.call(*arguments)
                return True
            with killed(kill):
                self.chat.call(*arguments)
            return kill == "after the commit"

        @initialize(export=EXPORTS)
        def begin(self, export):
            self.bring(export, None)

        @rule(export=EXPORTS, kill=KILLS)
        def bring(self, export, kill):
            self.night += 1
            file = self.chat.file([self.row(*row) for row in export])
            os.utime(file, (self.night, self.night))
            if self.attempt(kill, command, file, "--direct"):
                self.imports[json.loads(self.chat.call("runs", "--json").stdout.splitlines()[-1])["run_id"]] = file
            self.compare()

        @precondition(lambda self: len(self.imports) > 1)
        @rule(number=st.integers(0, 9), kill=KILLS)
        def undo(self, number, kill):
            run_id = list(self.imports)[number % len(self.imports)]
            if self.attempt(kill, "undo", run_id):
                del self.imports[run_id]
            self.compare()

        @precondition(lambda self: len(self.forgotten) < 2 and self.chat.texts("messages"))
        @rule(number=MESSAGES, kill=KILLS)
        def forget(self, number, kill):
            ids = self.chat.api.table("messages")["source_id"]
            if self.attempt(kill, "forget", source_id := ids[number % len(ids)]):
                self.forgotten.add(source_id)
            self.compare()

        def row(self, number, kind):
            said = {"id": f"m{number}", "conversation": f"c{number % 2}", "speaker": ("ana", "ben")[number // 3]}
            row = said | {"timestamp": f"2026-02-1{number}T12:00:00Z", "text": FACTS[number % 5]}
            edit = {"text": f"{FACTS[(number + self.night) % 5]} since {2000 + self.night}"}
            dated = edit | {"edited_at": f"2026-03-{self.night:02}T12:00:00Z"}
            return row | {"plain": {}, "undated": edit, "dated": dated, "deleted": {"deleted": True}}[kind]

        def compare(self):
            fresh = new_chat()
            for file in self.imports.values():
                shutil.copy2(file, fresh.folder)
            fresh.run(fresh.folder, command=command)
            if forgotten := self.forgotten.intersection(fresh.api.table("messages")["source_id"]):
                fresh.api.forget(*forgotten)
            for table in tables:
                assert_frame_equal(self.chat.api.table(table), fresh.api.table(table))
            self.chat.call("check")

    return History


def play(history, examples, steps):
    run_state_machine_as_test(
        history, settings=settings(max_examples=examples, stateful_step_count=steps, phases=[Phase.generate])
    )


def test_messages_equal_those_of_a_fresh_store(new_chat):
    play(machine(new_chat, "ingest", ["messages"]), examples=3, steps=9)


@pytest.mark.slow
def test_memories_equal_those_of_a_fresh_store(new_chat):
    play(machine(new_chat, "run", ["messages", "memories", "people"]), examples=2, steps=7)
