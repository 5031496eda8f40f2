import re
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from memsift.transforms.consolidation import ConsolidationOptions, annotate, consolidate
from memsift.transforms.schemas import DRAFTS, NAMES, SPEAKERS

LINE = re.compile(r"(?:(?P<day>\d{4}-\d\d-\d\d|undated) )?(?:(?P<speaker>[a-z.]+)(?:@(?P<chat>\w+))?: )?(?P<claim>.*)")


class Chats:
    """Turns chats into drafts without the extractor, each chat in the scope that its own text names.

    A chat is lines of `[DAY] [speaker[@conversation]:] claim [{event date}] [<subject, ...>]`, joined by " | ".
    Ana speaks by default, a day after the line before. "ben: " alone is someone present who says nothing memorable.
    The display name of "sam.ito" is Sam Ito.
    """

    def rows(self, chat, **fields):
        for turn, line in enumerate(chat.split(" | ")):
            said = LINE.fullmatch(line)
            claim, _, subjects = said["claim"].removesuffix(">").partition(" <")
            claim, _, event = claim.removesuffix("}").partition(" {")
            speaker, day = said["speaker"] or "ana", said["day"]
            time = datetime(2025, 1, 10, tzinfo=UTC) + timedelta(days=turn)
            if day:
                time = None if day == "undated" else datetime.fromisoformat(day).replace(tzinfo=UTC)
            yield {
                "scope": chat,
                "conversation_id": said["chat"] or "chat",
                "message_id": str(turn),
                "source_message_ids": [str(turn)],
                "position": turn,
                "sentence": 0,
                "speaker": speaker,
                "speaker_name": speaker.replace(".", " ").title(),
                "observed_at": time,
                "text": claim,
                "claim": claim,
                "type": "fact",
                "confidence": 0.9,
                "subjects": subjects.split(", ") if subjects else None,
                **dict.fromkeys(("event_start", "event_end"), date.fromisoformat(event) if event else None),
                **fields,
            }

    def drafts(self, *chats, **fields):
        return annotate(pl.DataFrame([row for chat in chats for row in self.rows(chat, **fields)], schema=DRAFTS))

    def fold(self, drafts, names=(), **options):
        """`names` are rows of (kind, name, person), set in every scope."""
        scopes = drafts["scope"].unique()
        return consolidate(
            drafts.filter(pl.col("claim") != ""),
            drafts.select(list(SPEAKERS)).unique(),
            pl.DataFrame([(scope, *name) for scope in scopes for name in names], NAMES, orient="row"),
            drafts.group_by("scope").agg(latest_at=pl.col("observed_at").max()),
            ConsolidationOptions(**options),
        )

    def consolidated(self, *chats, names=(), **options):
        return self.fold(self.drafts(*chats), names, **options)


@pytest.fixture(scope="session")
def chats():
    return Chats()
