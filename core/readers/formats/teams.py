"""Microsoft Teams: an administrator's export, or replies of the Graph API, whose keys differ only in case."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote

from memsift.readers import layout
from memsift.readers.io.fields import label
from memsift.readers.io.files import DAMAGE, MB
from memsift.readers.io.html_text import html_text
from memsift.readers.log import UnreadableError
from memsift.readers.reading import WRONG_SHAPE, Reading
from memsift.readers.records import Record

_GRAPH_CONTEXT = re.compile(r"(chats|channels)\('([^']+)'\)/messages")
_MENTION = re.compile(r"""<at\b(?:\s+id=["']?(\d+))?[^<>]*>""")
_SHAPE = "a Teams message with an `id` and a `body`"


class _Message(NamedTuple):
    record: Record
    in_channel: bool
    team: str | None


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a message, or a page of them."""
    page = item.get("value")
    first = page[0] if isinstance(page, list) and page else item
    keys = {key.lower() for key in first} if isinstance(first, dict) else set()
    is_message = {"body", "from", "createddatetime"} <= keys and not keys & {"torecipients", "receiveddatetime"}
    return (is_message and isinstance(_get(first, "body"), dict)) or (page == [] and _context(item) is not None)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """What people typed, oldest first. Chats, private channels and private teams need `include_private`."""
    reading.may_be_empty = True
    names, private = _lists(reading)
    messages = reading.until_damage(reading.each(items, partial(_page, reading), _SHAPE))
    # To name the file of one chat is to choose that chat, as with any other app's. An export holds everyone's.
    chosen = reading.named and not layout.is_teams_export(reading.file.path)
    chosen &= len({message.record.conversation_id for message in messages}) == 1
    for record, in_channel, team in sorted(messages, key=lambda message: message.record.sent_at or 0):
        place = record.conversation_id
        record = record._replace(conversation_name=names.get(place))
        if in_channel and not private & {place, team}:
            yield record
        elif reading.options.include_private:
            yield record._replace(scope=f"{reading.scope}/{place}")
        elif chosen and not in_channel:
            yield record
        else:
            reading.leave_out("private")


def _get(item: Any, *path: str) -> Any:
    for key in path:
        item = None if item is None else item.get(key, item.get(key[0].upper() + key[1:]))
    return item


def _context(page: dict[str, Any]) -> re.Match[str] | None:
    return _GRAPH_CONTEXT.search(unquote(str(page.get("@odata.context"))))


def _page(reading: Reading, item: dict[str, Any]) -> Iterator[_Message]:
    return reading.each(item.get("value", [item]), partial(_thread, reading, _context(item)), _SHAPE)


def _thread(reading: Reading, context: re.Match[str] | None, row: dict[str, Any]) -> Iterator[_Message]:
    channel = label(_get(row, "channelIdentity", "channelId"))
    place = channel or label(_get(row, "chatId")) or (context[2] if context else None)
    in_channel = bool(channel or (context and context[1] == "channels"))
    # An id is unique only within its thread.
    source_id = "/".join(filter(None, (label(_get(row, "replyToId")), str(row["Id" if "Id" in row else "id"]))))
    name = label(_get(row, "from", "user", "displayName"))
    handle = label(_get(row, "from", "user", "id")) or name
    record = Record(
        place or layout.bare_name(reading.file.path.name),
        None,
        source_id,
        handle or "unknown",
        name or handle or "unknown",
        "user",
        reading.time(_get(row, "createdDateTime")),
        "",
        reading.time(_get(row, "lastEditedDateTime")),
    )
    team = label(_get(row, "channelIdentity", "teamId"))
    if _get(row, "deletedDateTime"):
        yield _Message(record.erased(reading.time(_get(row, "deletedDateTime"))), in_channel, team)
    elif _get(row, "messageType") not in (None, "message"):
        reading.leave_out("notice")
    elif handle is None:
        reading.leave_out("bot" if _get(row, "from", "application") else "notice")
    else:
        # A deletion can be undone, which moves only the time of the last change.
        revised = reading.time(_get(row, "lastModifiedDateTime")) or record.revised_at
        yield _Message(record._replace(text=_text(row), revised_at=revised), in_channel, team)
    yield from reading.each(_get(row, "replies") or (), partial(_thread, reading, context), _SHAPE)


def _text(row: dict[str, Any]) -> str:
    text = _get(row, "body", "content") or ""
    if str(_get(row, "body", "contentType")).lower() != "text":
        text = html_text(_with_mentions(text, _get(row, "mentions") or ()))
    return "\n".join(filter(None, (label(_get(row, "subject")), text.strip())))


def _with_mentions(html: str, mentions: Iterable[Any]) -> str:
    """Put @ before each name. Teams gives each word of a name a tag of its own."""
    people = {str(_get(mention, "id")): _get(mention, "mentioned", "user", "id") for mention in mentions}

    def sign(tag: re.Match[str]) -> str:
        person = people.get(tag[1])
        adjoins = html[: tag.start()].removesuffix("&nbsp;").rstrip().endswith("</at>")
        return "" if person and adjoins and people.get(str(int(tag[1]) - 1)) == person else "@"

    return _MENTION.sub(sign, html)


def _lists(reading: Reading) -> tuple[dict[str, str | None], set[str | None]]:
    """The names of the channels, and the ids of the channels and teams that are not open to all."""
    names, private = {}, set()
    for path in layout.teams_lists(reading.file.path):
        if (file := reading.file.find(path)) is None:
            continue
        try:
            with file.open_text(reading.options) as text:
                for entry in json.loads(text.read(reading.options.max_record_mb * MB), strict=False):
                    key = _get(entry, "groupsId") or _get(entry, "id")
                    names[key] = label(_get(entry, "displayName"))
                    access = _get(entry, "membershipType") or _get(entry, "privacy") or "public"
                    if access.lower() not in ("standard", "public"):
                        private.add(key)
        except (*WRONG_SHAPE, *DAMAGE):  # without its lists, a private channel would pass as public
            raise UnreadableError("bad_index", f"needs {path.name}, which is damaged; export again") from None
    return names, private
