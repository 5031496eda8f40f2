"""The HTML form of Google Takeout's activity log, which is its default. Dates are in the account's language."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from html import unescape
from typing import Any

from memsift.readers.formats.gemini_takeout import CHAT_LINK, PRODUCT, Activity, exchanges
from memsift.readers.io.files import MB
from memsift.readers.io.html_text import html_text
from memsift.readers.io.times import Clock, date_fields, possible_orders
from memsift.readers.log import UnreadableError
from memsift.readers.reading import TOO_LARGE, Reading
from memsift.readers.records import Record


def _division(classes: str) -> re.Pattern[str]:
    return re.compile(rf"""<div\s[^<>]*?class\s*=\s*["']?[^<>"']*\b(?:{classes})\b[^<>]*>""", re.I)


_RECORD, _CELL = _division("outer-cell"), _division("header-cell|content-cell")
_BREAK = re.compile(r"<br\s*/?>", re.I)
_ANSWER_START = re.compile(r"<(?:p|h\d|ul|ol|pre|table|blockquote|/?div)\b", re.I)
_DATE_LINE = re.compile(
    r"(?=.*\d{4})(?P<local>.{6,50}?\d[:.]\d\d[:.]\d\d(?: ?(?i:[ap]\. ?m\.|[ap]m|μ\.μ\.|π\.μ\.))?)"
    r"(?: (?P<zone>[^\W\d]{1,6})?(?:(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?)?"
)
_ATTACHMENT = re.compile(r"""\s*-(?:\s|&nbsp;)*<a\s[^<>]*href\s*=\s*["']?(?!["']?https?:)""", re.I)
_NOTE = re.compile(r"\s*(?:Attached \d+ files?|\d+ generated (?:image|video)s?|Audio included)\.\s*")
# Names that stand for one offset only. CST and IST do not.
_ZONE_NAMES = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "PDT MST",
    -6: "MDT",
    -5: "EST CDT",
    -4: "EDT",
    -3: "BRT ART ADT",
    0: "UTC GMT WET WEZ",
    1: "CET MEZ SEČ BST WEST WESZ WAT",
    2: "CEST MESZ SELČ EET OEZ SAST",
    3: "EEST OESZ MSK TRT EAT",
    7: "WIB ICT",
    8: "SGT HKT AWST",
    9: "JST KST",
    10: "AEST",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ZONES = {name: timezone(timedelta(hours=hours)) for hours, names in _ZONE_NAMES.items() for name in names.split()}


def recognises(head: str) -> bool:
    """Whether this page is a log of My Activity. Its style sheet alone takes over 100,000 characters."""
    return _RECORD.search(head) is not None


def read(reading: Reading) -> Iterator[Record]:
    """The prompts and answers."""
    return exchanges(_activities(reading), reading)


def _activities(reading: Reading) -> Iterator[Activity]:
    log = reading.until_damage(reading.each(_records(reading), lambda html: _entry(html, reading), "a dated activity"))
    order = reading.clock.order
    if order == "auto":
        order, *others = possible_orders(filter(None, (date_fields(date["local"]) for _, date, _ in log)))
        if others:
            detail = "has dates whose day and month cannot be told apart, so the day is taken to come first"
            reading.fault("ambiguous_date", f"{detail}; set input.date_order to dmy or mdy")
    clock = Clock(UTC, order)
    for reading.item, date, activity in log:
        yield activity._replace(time=_time(date, clock, reading))
    reading.item = 0


def _records(reading: Reading) -> Iterator[str]:
    """The page is one line of any length, so it is cut where each record starts."""
    rest = ""
    with reading.file.open_text(reading.options) as text:
        while block := text.read(MB):
            *whole, rest = _RECORD.split(rest + block)
            for html in whole:
                if reading.item:  # what lies before the first record is the page's head
                    yield html
                reading.item += 1
            if len(rest) > reading.options.max_record_mb * MB:
                raise UnreadableError("record_too_large", TOO_LARGE)
    if not re.search(r"</(?:body|html)>", rest, re.I):
        reading.fault("damaged", "ends in the middle of the page; download it again")
    yield rest


def _entry(html: str, reading: Reading) -> Iterator[tuple[int, re.Match[str], Activity]]:
    _, header, content, *others = _CELL.split(html)
    caption = others[-1] if others else ""
    if not PRODUCT.search(header + caption):
        reading.leave_out("other_product")
        return
    answer_start = _ANSWER_START.search(content)
    end = answer_start.start() if answer_start else len(content)
    lines = _BREAK.split(content[:end])
    # A prompt may hold line breaks and dates of its own, so the record's date is the last before the answer.
    dates = ((at, _DATE_LINE.fullmatch(" ".join(unescape(line).split()))) for at, line in enumerate(lines))
    at, date = [(at, date) for at, date in dates if at and date][-1]
    prompt, answer = lines[:at], "<br>".join(lines[at + 1 :]) + content[end:]
    while len(prompt) > 1 and (_ATTACHMENT.match(prompt[-1]) or _NOTE.fullmatch(prompt[-1])):
        prompt.pop()
    # The space that does not break, after the words that open a prompt, marks their end in any language.
    opening, space, typed = "<br>".join(prompt).replace("&nbsp;", "\xa0").partition("\xa0")
    link = CHAT_LINK.search(caption)
    title, answers = html_text(opening) + space + html_text(typed), [answer] if html_text(answer) else []
    yield reading.item, date, Activity(title, None, answers, link[1] if link else None)


def _time(date: re.Match[str], clock: Clock, reading: Reading) -> int | None:
    wall = None
    with suppress(UnreadableError):
        wall = datetime.fromtimestamp((clock.read(date["local"]) or 0) // 1_000_000, UTC)
    if wall := wall or _translated().get_date_data(date["local"]).date_obj:
        with suppress(ValueError):
            return clock.instant(wall.replace(tzinfo=_zone(date, reading)))
    reading.fault("bad_time", "has a time that cannot be read; export as JSON, or the message is kept without a time")
    return None


@cache
def _translated() -> Any:
    from dateparser.date import DateDataParser  # slow to import, and only other languages need it

    return DateDataParser(settings={"PARSERS": ["absolute-time"], "STRICT_PARSING": True})


def _zone(date: re.Match[str], reading: Reading) -> tzinfo:
    if date["sign"]:
        offset = timedelta(hours=int(date["hours"]), minutes=int(date["minutes"] or 0))
        return timezone(offset if date["sign"] == "+" else -offset)
    if date["zone"] not in _ZONES:
        reading.assume("names no time zone that memsift can be sure of, so its times are read in time.zone")
    return _ZONES.get(date["zone"], reading.clock.zone)
