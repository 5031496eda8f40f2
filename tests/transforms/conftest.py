import re
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from memsift.settings import Settings, changed
from memsift.stages.consolidate import models
from memsift.stages.decide import decide
from memsift.stages.extract import extract
from memsift.stages.guard import guard
from memsift.stages.score import score
from memsift.stages.split import split
from memsift.transforms.consolidation import consolidate
from memsift.transforms.schemas import MESSAGES, NAMES, SPEAKERS

LINE = re.compile(
    r"(?s)(?:(?P<day>\d{4}-\d\d-\d\d|undated) )?(?:(?P<speaker>[a-z.]+)(?:@(?P<chat>\w+))?: )?(?P<text>.*)"
)


class Chats:
    """Takes chats through the real stages and models in memory, each in the scope that its own text names.

    A chat is lines of `[DAY] [speaker[@conversation]:] text`, joined by " | ". Ana speaks by default, on
    Wednesday 11 February 2026 and a minute after the line before. The display name of "sam.ito" is Sam Ito.
    """

    def __init__(self, cache):
        self.cache = cache

    def rows(self, chat, **fields):
        for turn, line in enumerate(chat.split(" | ")):
            said = LINE.fullmatch(line)
            speaker, day, conversation = said["speaker"] or "ana", said["day"] or "2026-02-11", said["chat"] or "chat"
            noon = None if day == "undated" else datetime.fromisoformat(f"{day}T12:00").replace(tzinfo=UTC)
            yield {
                "scope": chat,
                "conversation_id": conversation,
                "part_id": f"{chat}/{conversation}",
                "message_id": f"{chat}/{turn}",
                "position": turn,
                "speaker": speaker,
                "speaker_name": speaker.replace(".", " ").title(),
                "role": "assistant" if speaker == "assistant" else "user",
                "sent_at": noon and noon + timedelta(minutes=turn),
                "text": said["text"],
                "trusted": False,
                **fields,
            }

    def judge(self, *chats, settings=None, **fields):
        """The decisions and the drafts. `settings` are by dotted name, and `fields` are set on every message."""
        return self.judge_rows([row for chat in chats for row in self.rows(chat, **fields)], settings)

    def judge_rows(self, rows, settings=None):
        settings, messages = changed(Settings(), settings or {}), pl.DataFrame(rows, schema=MESSAGES)
        scored = score(self.cache, guard(split(messages, settings), settings), settings)
        return decide(scored, extract(self.cache, scored, settings), settings)

    def scored(self, chat):
        messages = pl.DataFrame(list(self.rows(chat)), schema=MESSAGES)
        return score(self.cache, guard(split(messages, Settings()), Settings()), Settings())

    def drafts(self, scored):
        return extract(self.cache, scored, Settings())

    def fold(self, decisions, drafts, names=(), **options):
        """`names` are rows of (kind, name, person), set in every scope."""
        settings = changed(Settings(), {f"consolidation.{name}": value for name, value in options.items()})
        return consolidate(
            drafts.filter(pl.col("accepted") | (pl.col("ends") & pl.col("reason").is_null())),
            decisions.filter(role="user").select(list(SPEAKERS)).unique(),
            pl.DataFrame([(scope, *name) for scope in set(decisions["scope"]) for name in names], NAMES, orient="row"),
            decisions.group_by("scope").agg(latest_at=pl.col("sent_at").max()),
            settings.consolidation,
            models(self.cache, settings),
        )

    def all_kept(self, *chats, **fields):
        """As `judge`, but with every line but "hi" stored, which leaves the selector's choice out of a test."""
        decisions, drafts = self.judge(*chats, settings={"gate.enabled": False}, **fields)
        return decisions, drafts.filter(pl.col("claim") != "hi")

    def consolidated(self, *chats, names=(), **options):
        return self.fold(*self.all_kept(*chats), names, **options)


@pytest.fixture(scope="session")
def chats(tmp_path_factory):
    return Chats(tmp_path_factory.mktemp("cache"))
