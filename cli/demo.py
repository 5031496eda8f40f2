"""`demo`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from memsift.cli.recall import show_recall
from memsift.cli.run import Direct, execute
from memsift.cli.shared import say
from memsift.errors import MemsiftError

EXAMPLES = ("When is the public launch?", "Is there any food that Ben has to avoid?", "What is 17 times 23?")
NEXT_STEPS = (
    ('recall "Who should we talk to at Harbour Baths?"', "ask something else"),
    ("list", "see the memories"),
    ("review", "correct those that are least sure"),
    ("explain ID", "see why a sentence was kept or dropped"),
)


def demo(
    store: Annotated[Path, typer.Option(help="The folder for the demo's store.")] = Path("memsift-demo"),
    direct: Direct = False,
) -> None:
    """Run the whole job on invented chats, and ask the store a few things."""
    from memsift import data
    from memsift.api import MemoryStore
    from memsift.flows.job import Job
    from memsift.settings import Settings, changed

    exports, settings = data.ROOT / "demo", changed(Settings(), {"input.user": "ana"})
    _refuse_a_real_store(store)
    say("The demo reads a Slack export and a ChatGPT export. The people and their chats are invented.\n")
    sys.stdout.flush()
    job = Job(
        (exports / "slack", exports / "chatgpt"),
        store,
        questions=exports / "questions.jsonl",
        lasting=exports / "lasting.jsonl",
    )
    execute(job, settings, direct=direct)

    handle = MemoryStore(store, settings)
    for query in EXAMPLES:
        say(f'\n$ memsift recall "{query}"')
        sys.stdout.flush()  # the mode goes to stderr, and belongs after this line
        show_recall(handle.recall(query))
    say("\nTry next:")
    for command, purpose in NEXT_STEPS:
        say(f"  memsift {command} --store {shlex.quote(str(store))}  # {purpose}")
    say("  memsift run PATH  # build a store from your own export")


def _refuse_a_real_store(store: Path) -> None:
    """Invented memories would be hard to get out of one again."""
    from memsift.store.manifest import MANIFEST
    from memsift.store.snapshot import Snapshot

    if (store / MANIFEST).exists():
        files = Snapshot.open(store).read("sources")["file"].str.replace_all("\\", "/", literal=True)
        if files.is_empty() or not files.str.contains("data/demo/(slack|chatgpt)/").all():
            raise MemsiftError(f"{store} holds other chats than the demo's. Give --store a new folder.")
