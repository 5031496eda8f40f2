"""WhatsApp's text export, from iOS or Android. It names neither its chat nor its messages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from memsift.data import words
from memsift.readers import layout
from memsift.readers.formats.whatsapp_stamps import MARKS, Stamp, is_twelve_hour, settle_order, stamp_of
from memsift.readers.io.times import DateFields
from memsift.readers.options import DateOrder
from memsift.readers.reading import Reading
from memsift.readers.records import Record, short_digest

_APP_MARK = "\u200e"  # iOS puts it before whatever the app itself wrote
_ANY_MARK = re.compile(f"[{MARKS}]")
_TITLE = re.compile(
    r"(?:WhatsApp[ _-]\w+|\w+(?: d[eoi])? WhatsApp)[ _](?:-|with|mit|con|com|avec|met|med|z|с)[ _](.+)", re.I
)
# An Android notice has no name, but a colon in it would seem to end one.
_NOTICE_AS_NAME = re.compile(
    r" (?:changed (?:the|this|their|to)|created (?:group|community)|pinned a|turned o(?:n|ff)|joined using)\b"
    r"|end-to-end encrypt|security code|^[^\"“”„«»]*(?:[\"“”„«»][^\"“”„«»]*[\"“”„«»][^\"“”„«»]*)*[\"“„«][^\"“”„«»]*$"
)
_EDIT_MARK = re.compile(
    r"<[^<>\n]{0,40}(?:edit|bearbeitet|modifi|bewerkt|redig|edyt|düzenlen|измен|تعديل|编辑|編輯|編集|수정)[^<>\n]{0,20}>$"
)
_FILE = r"[^\n]{1,200}\.\w{2,5}"
_ATTACHMENT = re.compile(
    rf"<[^<>\n:]{{2,20}}: ?{_FILE}>"
    r"|<(?=[^<>\n]*[ \u0080-\uffff])[^<>\n=\d/]{3,40}>(?=\n|$)"
    rf"|(?:[A-Z]{{3}}-\d{{8}}-WA\d+\.\w* \([^()\n]+\)|{_FILE} \(file attached\)|{_FILE} <attached>)(?=\n|$)"
)
_APP_TEXT = re.compile(
    r"POLL:\n|EVENT: .*\nEvent |\w+: https://maps\.google\.com/\S+$"
    r"|Messages (?:and calls are|to this (?:chat|group).{0,10} are now secured with) end-to-end encrypt"
)


def recognises(head: str) -> bool:
    """Whether one of the first lines starts as WhatsApp's do, with a name after it or another such line."""
    stamped = [(line, stamp) for line in head.split("\n", 200)[:200] if (stamp := stamp_of(line))]
    opening = [line for line in head.split("\n", 20)[:20] if line.strip()][:5]
    return bool(stamped) and stamped[0][0] in opening and any(":" in line[stamp.end :] for line, stamp in stamped)


@dataclass
class _Entry:
    stamp: Stamp
    line: int
    lines: list[str]
    media: bool  # iOS also marks the start of a line that carries a file

    def split(self) -> tuple[str | None, str]:
        """The name, or None for a notice that has none, and the text."""
        name, colon, text = self.lines[0].partition(":")
        name = " ".join(_ANY_MARK.sub("", name).lstrip("~").split())
        if not colon or not 0 < len(name) <= 100 or _NOTICE_AS_NAME.search(name):
            return None, ""
        return name, "\n".join(line.rstrip() for line in (text, *self.lines[1:])).strip()


@dataclass
class _Survey:
    """What takes a first pass over the file to know."""

    days: list[DateFields] = field(default_factory=list)
    markers: set[str] = field(default_factory=set)
    last_hour: int = 0
    speakers: list[str] = field(default_factory=list)  # the first two
    title: str | None = None


def read(reading: Reading) -> Iterator[Record]:
    """What people typed, and deletions where a message can be told by its time alone."""
    survey = _survey(reading.silenced())
    order = _order(survey, reading)
    conversation = "whatsapp/" + short_digest(*([survey.title] if survey.title else sorted(survey.speakers)))
    seen: Counter[str] = Counter()
    for entry in _entries(reading):
        reading.line = entry.line
        name, body = entry.split()
        text, edited = _typed(body, media=entry.media)
        stamp = entry.stamp
        exact = stamp.second is not None and survey.title is not None
        key = _key(stamp, None if exact else len(text), None if survey.title else name)
        if len(seen) > 100_000:  # only neighbours can share a stamp
            seen = Counter(dict(list(seen.items())[-10_000:]))
        seen[key] += 1
        if name is None:
            reading.leave_out("notice")
            continue
        sent = _sent(stamp, order, reading)
        record = Record(conversation, survey.title, f"{key}#{seen[key]}", name, name, "user", sent, text)
        if text:
            yield record._replace(revised_at=sent) if edited else record
            continue
        reading.leave_out("notice")
        if exact and _plain(body) in words("whatsapp/deleted"):
            yield record.erased()


def _key(stamp: Stamp, length: int | None, speaker: str | None) -> str:
    """What names a message in any export of its chat, however day and month are read.

    A stamp with seconds is enough, even after an edit. Messages that share a minute are told apart by their length,
    and chats without a title, which may be taken for one, by the speaker. A digest of the text could leak a secret.
    """
    first, _, second, third = stamp.day
    written = f"{int(first)}.{int(second)}.{int(third)}T{stamp.hour:02}:{stamp.minute:02}:{stamp.second or 0:02}"
    return "/".join(str(part) for part in (written, length, speaker and short_digest(speaker)[:4]) if part is not None)


def _entries(reading: Reading) -> Iterator[_Entry]:
    entry, size = None, 0
    with reading.file.open_text(reading.options) as text:
        for number, line in enumerate(reading.lines(text), 1):
            stamp = stamp_of(line)
            if stamp and (entry is None or stamp.style == entry.stamp.style):
                if entry:
                    yield entry
                entry, size = _Entry(stamp, number, [line[stamp.end :]], line[0] == _APP_MARK), 0
            elif entry and size <= reading.options.max_message_chars:
                entry.lines.append(line)
                size += len(line)
    if entry:
        yield entry


def _survey(reading: Reading) -> _Survey:
    survey = _Survey(title=_title_in_name(reading.file.name))
    for entry in _entries(reading):
        stamp = entry.stamp
        if len(survey.speakers) < 2:
            name, body = entry.split()
            if name and _typed(body, media=entry.media)[0]:
                survey.speakers = list(dict.fromkeys([*survey.speakers, name]))
            elif not survey.days and not entry.media and len(body) > 40:
                survey.title = survey.title or name  # iOS puts its opening notice under the chat's title
        if not survey.days or survey.days[-1] != stamp.day:
            survey.days.append(stamp.day)
        if len(survey.markers) < 20:
            survey.markers.add(stamp.marker)
        survey.last_hour = max(survey.last_hour, stamp.hour)
    return survey


def _title_in_name(name: str) -> str | None:
    """The title in the name that WhatsApp gave the file, or the zip or folder around it."""
    parts = PurePath(unicodedata.normalize("NFC", name)).parts[-3:][::-1]
    titles = (_TITLE.fullmatch(_ANY_MARK.sub("", layout.bare_name(part))) for part in parts)
    return next((title[1].strip() for title in titles if title), None)


def _order(survey: _Survey, reading: Reading) -> DateOrder:
    twelve_hour = any(map(is_twelve_hour, survey.markers))
    if not twelve_hour and len(survey.markers) > 1 and survey.last_hour <= 12:
        reading.fault("bad_time", "marks morning and afternoon in an unknown way; export it with a 24-hour clock")
    if reading.options.date_order != "auto":
        return reading.options.date_order
    order, certain = settle_order(survey.days, twelve_hour=twelve_hour)
    if not certain:
        first = "day" if order == "dmy" else "month"
        detail = f"has dates whose day and month cannot be told apart, read {first} first; set input.date_order"
        reading.fault("ambiguous_date", f"{detail} to dmy or mdy")
    return order


def _sent(stamp: Stamp, order: DateOrder, reading: Reading) -> int | None:
    try:
        return reading.clock.instant(stamp.moment(order))
    except ValueError:
        reading.fault("bad_time", "has an impossible date, and is kept without a time; check input.date_order")
        return None


def _plain(text: str) -> str:
    return _ANY_MARK.sub("", text).strip().rstrip(".。").lower()


def _typed(body: str, *, media: bool) -> tuple[str, bool]:
    """What a person typed in a message, which may be nothing or a caption, and whether they edited it."""
    edit = _EDIT_MARK.search(body, max(len(body) - 90, 0)) if body.endswith(">") else None
    if edit:
        body = body[: edit.start()].rstrip(" \n" + MARKS)
    if body.startswith(_APP_MARK) and not body[1:].startswith(("@", "\u202a", "\u2068")):
        first, _, rest = body.partition("\n")
        body = rest if _ATTACHMENT.match(first, 1) else ""
    elif media and _APP_MARK in body:
        caption = body.partition(_APP_MARK)[0].strip()
        body = "" if re.fullmatch(rf"{_FILE}(?: •.*)?", caption) else caption
    text = _ANY_MARK.sub("", body).strip()
    if attachment := _ATTACHMENT.match(text):
        text = text[attachment.end() :].strip()
    plain = _plain(text) if len(text) < 60 else ""
    if plain in words("whatsapp/deleted") or plain in words("whatsapp/placeholders") or _APP_TEXT.match(text):
        return "", False
    return text, edit is not None
