"""Rows under other column names than the native ones: in CSV, Parquet or JSON."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

from memsift.readers import layout
from memsift.readers.formats import native
from memsift.readers.io.fields import ROLES, label
from memsift.readers.log import ASSUMED, UnreadableError
from memsift.readers.options import Column, ReadOptions
from memsift.readers.reading import Reading
from memsift.readers.records import Record

# The names that each field goes by, best first, without case, spaces or punctuation.
_NAMES = {
    "text": "text message content body messagetext messagecontent messagebody contents msg utterance textcontent",
    "speaker": "speaker username handle author sender from user speakernickname authorname sendername fromname "
    "participant person speakerid authorid senderid userid fromid",
    "speaker_name": "speakername displayname fullname sendername authorname nickname name",
    "role": "role speakerrole",
    "timestamp": "timestamp sentat datetime createdat createtime messagedate date time ts sent created timestamputc "
    "datesent senttime timestampms unixtime epoch",
    "time_of_day": "time",
    "id": "sourceid messageid msgid id",
    "conversation": "conversation conversationid conversationnum chatid channelid threadid sessionid dialogueid "
    "dialogid chat channel thread session room chatname channelname chatsession",
    "scope": "scope",
    "edited_at": "editedat",
    "deleted": "deleted isdeleted",
}
_NOT_A_NAME = re.compile(r"\(.*\)|[\W_]+")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")
_DISCORD_CHANNEL = re.compile(r"\[(\d+)\]")
# DiscordChatExporter's CSV marks no notices, but they have fixed words.
_DISCORD_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Changed the channel icon|Left the group)\."
    r"|Changed the channel name[:.].*|Started a call that lasted .*|(?:Added|Removed) .* (?:to|from) the group\."
)

Fields = dict[str, int]


def locate(header: Iterable[str], options: ReadOptions) -> Fields:
    """The position of each field among the columns. Empty unless the header has text and every mapped column."""
    return _locate(tuple(header), tuple(options.columns.items()))


@lru_cache(maxsize=256)
def _locate(header: tuple[str, ...], mapped: tuple[tuple[Column, str], ...]) -> Fields:
    names = [_bare(name) for name in header]
    if any(_bare(column) not in names for _, column in mapped):
        return {}
    fields: Fields = {field: names.index(_bare(column)) for field, column in mapped}
    for field, candidates in _NAMES.items():
        free = (names.index(name) for name in candidates.split() if name in names)
        position = next((position for position in free if position not in fields.values()), None)
        if field not in fields and position is not None:
            fields[field] = position
    if "timestamp" in fields and names[fields["timestamp"]] != "date":
        fields.pop("time_of_day", None)
    return fields if "text" in fields else {}


def _bare(name: str) -> str:
    return _NOT_A_NAME.sub("", name[:200].casefold())


def no_text_column(options: ReadOptions) -> UnreadableError:
    """The fault of a table whose columns could not be told."""
    if options.columns:
        return UnreadableError("no_columns", "has no header with a text column and all that input.columns names")
    return UnreadableError("no_columns", "has no header with a column of text; name it in input.columns.text")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a message with its text, speaker or time under another name than the native one."""
    keys = list(item)
    found = {field: keys[position] for field, position in _locate(tuple(keys), ()).items()}
    renamed = any(found.get(field, field) != field for field in ("text", "speaker", "timestamp"))
    described = not found.keys().isdisjoint(("speaker", "role")) or found.get("text") == "Contents"
    return renamed and described and isinstance(item[found["text"]], str)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """One record for each object, whose keys are taken for column names."""
    unnamed = _unnamed_conversation(reading)

    def convert(item: dict[str, Any]) -> Iterable[Record]:
        cells = list(item.values())
        return _message(reading, unnamed, {field: cells[at] for field, at in locate(item, reading.options).items()})

    return reading.each(items, convert, "a row with a column of text")


def read_rows(rows: Iterable[dict[str, Any]], reading: Reading) -> Iterator[Record]:
    """One record for each row that is already keyed by field."""
    return reading.each(rows, partial(_message, reading, _unnamed_conversation(reading)), "a row of plain values")


def _say_assumptions(row: dict[str, Any], reading: Reading) -> None:
    """A column that goes by an unusual name is passed over, which nobody would notice otherwise."""
    nameless = row.keys().isdisjoint(("speaker", "speaker_name"))
    assumptions = {
        "id": "a message is known by its speaker, time and text",
        "conversation": "all rows are one conversation",
        "role": "every row is taken as typed by "
        + ("input.user" if nameless else "a person, unless its speaker is called assistant, bot or the like"),
    }
    if missing := [field for field in assumptions if field not in row]:
        fields = " or ".join(filter(None, (", ".join(missing[:-1]), missing[-1])))
        assumed = "; ".join(assumptions[field] for field in missing)
        reading.assume(f"has no {fields} column that memsift knows, so {assumed}. input.columns can name one")


def _unnamed_conversation(reading: Reading) -> tuple[str, bool]:
    """What the file's name calls its conversation, and whether that is a Discord channel's id."""
    name = layout.bare_name(reading.file.path.name)
    if channels := _DISCORD_CHANNEL.findall(name):
        return channels[-1], True
    return (f"{reading.file.path.parent.name}/{name}" if name == "messages" else name), False


def _message(reading: Reading, unnamed: tuple[str, bool], row: dict[str, Any]) -> Iterable[Record]:
    """The record of a row that is keyed by field."""
    name, is_discord = unnamed
    row["text"] = label(row["text"])
    if row["text"] and not is_discord and ASSUMED not in reading.causes:
        _say_assumptions(row, reading)
    if row.get("timestamp") and row.get("time_of_day"):
        row["timestamp"] = f"{row['timestamp']} {row['time_of_day']}"
    if is_discord and _DISCORD_NOTICE.fullmatch(row["text"] or ""):
        reading.leave_out("notice")
        return ()
    # Ids may be row numbers, which only the file's name keeps apart. Without them, content identifies a message, and
    # one conversation for all such files lets a renamed export overlap an older one.
    if "conversation" not in row and (is_discord or "id" in row):
        row["conversation"] = name
    for field in ("id", "conversation"):  # a column with gaps comes back from pandas as 12.0
        if field in row and (whole := _WHOLE_NUMBER.fullmatch(str(row[field]))):
            row[field] = whole[1]
    if row.get("speaker") == "AI" and not row.get("role"):
        row["role"] = "assistant"
    if (role := label(row.get("role"))) and role.lower() not in ROLES:  # such as "customer"
        row["role"], row["speaker"] = None, row.get("speaker") or row.get("speaker_name") or role
        if reading.options.scope_per_customer and role.lower() in map(str.lower, reading.options.agents):
            row["role"] = "assistant"
    return native.message(reading, row)
