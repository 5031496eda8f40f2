"""Gemini in Google Takeout: a flat log of activity, in which one record is a prompt with its answer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from memsift.readers.io.fields import with_offset
from memsift.readers.io.html_text import html_text
from memsift.readers.reading import Reading
from memsift.readers.records import Record

CHAT_LINK = re.compile(r"gemini\.google\.com/(?:u/\d+/)?(?:app|gem/[\w-]+)/([\w-]+)")
PRODUCT = re.compile(r"\b(?:Gemini|Bard)", re.ASCII)

_PROMPTED = re.compile(
    r"(?:Prompted|Asked|Said|Submitted query|Pokyn|Hiciste la petición|Υποβλήθηκε το ερώτημα)(?:\s|$)"
    r"|(?:Eingegebener Prompt|Prompt(?: eingegeben| saisi| inserito| enviado)?|Has dicho|Запрос"
    r"|送信したメッセージ)\s?[:：]"
)
_NO_PROMPT = re.compile(r"(?:Created|Used|Cleared|Gave|Selected|Deleted|Shared)\s")
_OPENINGS = (re.compile(r"[^\n:：\xa0]{1,40}(?:\s?[:：]|\xa0)"), re.compile(r"\S{1,40}\s"))  # the first wins a tie
_SECOND = 1_000_000


class Activity(NamedTuple):
    """One record of the log, in either of its forms."""

    title: str
    time: int | None
    answers: list[str]  # in HTML
    chat: str | None


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a record of My Activity, which all of Google's products write alike."""
    return {"header", "title"} <= item.keys() and ("products" in item or bool(PRODUCT.match(str(item["header"]))))


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The prompts and answers of the JSON form."""
    return exchanges(reading.each(items, partial(_activity, reading), "an activity with a `title`"), reading)


def _activity(reading: Reading, item: dict[str, Any]) -> Iterator[Activity]:
    if not PRODUCT.search(f"{item.get('header')} {item.get('products')}"):
        reading.leave_out("other_product")
        return
    link = CHAT_LINK.search(str(item.get("details")))
    answers = [answer["html"].strip() for answer in item.get("safeHtmlItem") or () if answer.get("html")]
    yield Activity(item["title"].strip(), reading.time(item.get("time")), answers, link[1] if link else None)


def exchanges(activities: Iterable[Activity], reading: Reading) -> Iterator[Record]:
    """Each prompt and its answer, oldest first."""
    log = reading.until_damage(activities)[::-1]  # so that records of one second keep their order
    log.sort(key=lambda activity: activity.time or 0)
    prompted, user = _prompt_opening(log, reading), reading.speaker("user")
    for title, time, answers, chat in log:
        if not (opening := prompted.match(title)):
            reading.leave_out("notice")
            continue
        # Only the JSON form has fractions of a second, and the time is part of a message's identity.
        sent = time and with_offset(time - time % _SECOND, getattr(time, "utc_offset", None))
        day = f"{datetime.fromtimestamp(time // _SECOND, UTC):%Y-%m-%d}" if time else "undated"
        prompt = Record(chat or f"gemini/{day}", None, None, user, user, "user", sent, "")
        yield prompt._replace(text=title[opening.end() :].replace("\xa0", " ").strip())
        if answers:
            yield prompt._replace(
                speaker="assistant", speaker_name="assistant", role="assistant", text=html_text(answers[0])
            )
            reading.leave_out("hidden_branch", len(answers) - 1)


def _prompt_opening(log: list[Activity], reading: Reading) -> re.Pattern[str]:
    """The words before each prompt are translated. In a language not listed, they open most records with an answer."""
    if any(_PROMPTED.match(activity.title) for activity in log):
        return _PROMPTED
    titles = [activity.title for activity in log if activity.answers and not _NO_PROMPT.match(activity.title)]
    openings = Counter(found[0] for title in titles for form in _OPENINGS if (found := form.match(title)))
    if not openings:
        return _PROMPTED
    reading.assume("is in a language that memsift does not know, so its commonest opening is taken to mark a prompt")
    return re.compile(re.escape(openings.most_common(1)[0][0]))
