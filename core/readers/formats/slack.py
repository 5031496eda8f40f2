"""A Slack workspace export: a folder for each channel, a file for each day."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

from memsift.readers import layout
from memsift.readers.io.fields import label, section
from memsift.readers.io.files import DAMAGE, MB, File
from memsift.readers.log import UnreadableError
from memsift.readers.reading import WRONG_SHAPE, Reading
from memsift.readers.records import Record

_TYPED = {None, "thread_broadcast", "reply_broadcast", "me_message", "file_share", "file_comment"}
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_OLD_FILE_SHARE = re.compile(r"<@[^<>]+> (?:uploaded|shared) (?:a|an) ")
_DIRECT_FOLDER = re.compile(r"[DG](?=[A-Z]*\d)[A-Z0-9]{2,}|mpdm-.+")


@dataclass
class _Workspace:
    users: dict[str, dict[str, Any]] = field(default_factory=dict)
    channel_names: dict[str, str] = field(default_factory=dict)
    folders: dict[str, tuple[str, bool]] = field(default_factory=dict)  # to the channel's id, and whether it is private


# Thousands of day files share one set of lists, so the last workspace is kept.
_last_workspace: dict[tuple[str, ...], _Workspace] = {}


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a Slack message."""
    return "ts" in item and (item.get("type") == "message" or "user" in item or "subtype" in item)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """What people typed in one channel on one day, with the edits and deletions logged that day."""
    workspace = _workspace(reading)
    path = reading.file.path
    folder = _normal(path.parent.name if layout.is_slack_day(path) else layout.bare_name(path.name)) or "slack"
    channel, private = workspace.folders.get(folder, (folder, _DIRECT_FOLDER.fullmatch(folder) is not None))
    if private and not reading.options.include_private:
        reading.leave_out("private", sum(1 for _ in items))
        return
    blank = Record(
        channel, folder, None, "", "", "user", None, "", scope=f"{reading.scope}/{channel}" if private else None
    )
    yield from reading.each(items, partial(_message, reading, workspace, blank), "a Slack message with a `ts`")


def _message(reading: Reading, workspace: _Workspace, blank: Record, row: dict[str, Any]) -> Iterator[Record]:
    subtype, stamp, revised = row.get("subtype"), row["ts"], section(row, "edited").get("ts")
    if subtype in ("message_changed", "message_deleted"):
        before = section(row, "original") or section(row, "previous_message") or section(row, "previous")
        after = section(row, "message")
        revised = section(after, "edited").get("ts") or revised or stamp
        stamp = row.get("deleted_ts") or row.get("original_ts") or after.get("ts") or before.get("ts") or stamp
        row = {**before, **row, "subtype": before.get("subtype"), **after}
    if row.get("subtype") == "file_comment":
        row = {**row, "user": row["comment"]["user"], "text": row["comment"]["comment"]}
    user_id = label(row.get("user"))
    listed = workspace.users.get(user_id or "", {})
    handle, name = _names(user_id or "unknown", listed, section(row, "user_profile"))
    record = blank._replace(source_id=label(stamp), speaker=handle, speaker_name=name, sent_at=reading.time(stamp))
    if subtype == "message_deleted" or row.get("subtype") == "tombstone":
        yield record.erased()
    elif row.get("bot_id") or listed.get("is_bot") or user_id == "USLACKBOT" or row.get("subtype") == "bot_message":
        reading.leave_out("bot")
    elif row.get("subtype") not in _TYPED or user_id is None:
        reading.leave_out("notice")
    else:
        text = row.get("text") or ""
        if row.get("subtype") == "file_share" and _OLD_FILE_SHARE.match(text):
            text = section(section(row, "file"), "initial_comment").get("comment") or ""
        yield record._replace(text=_plain(text, workspace), revised_at=reading.time(revised))


def _names(user_id: str, listed: dict[str, Any], inline: dict[str, Any]) -> tuple[str, str]:
    """A person's handle and full name, from the list of users or else from the profile on their message."""
    handle = label(listed.get("name") or inline.get("name")) or user_id
    profiles = (section(listed, "profile"), listed, inline)
    names = (label(profile.get(key)) for key in ("real_name", "display_name") for profile in profiles)
    return handle, next(filter(None, names), handle)


def _plain(text: str, workspace: _Workspace) -> str:
    def resolve(markup: re.Match[str]) -> str:
        target, shown = markup[1], markup[2]
        kind, key = target[0], target[1:]
        if kind == "@":
            return "@" + _names(shown or key, workspace.users.get(key, {}), {})[0]
        if kind == "#":
            return "#" + (shown or workspace.channel_names.get(key, key))
        return shown or (f"@{key}" if kind == "!" else target.removeprefix("mailto:"))

    return _MARKUP.sub(resolve, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _workspace(reading: Reading) -> _Workspace:
    lists = [file for path in layout.slack_lists(reading.file.path) if (file := reading.file.find(path))]
    key = tuple(file.version for file in lists)
    if (workspace := _last_workspace.get(key)) is None:
        workspace = _Workspace()
        for file in lists:
            try:
                _learn(workspace, file.path, _load(file, reading))
            except (*WRONG_SHAPE, *DAMAGE):
                # Without its lists a message would be stored under other ids, and a private one would pass as public.
                raise UnreadableError("bad_index", f"needs {file.path.name}, which is damaged; export again") from None
        _last_workspace.clear()
        _last_workspace[key] = workspace
    return workspace


def _load(file: File, reading: Reading) -> Any:
    with file.open_text(reading.options) as text:
        return json.loads(text.read(reading.options.max_record_mb * MB), strict=False)


def _learn(workspace: _Workspace, path: PurePath, entries: list[Any]) -> None:
    for entry in entries:
        if not isinstance(entry, dict) or not (key := label(entry.get("id"))):
            continue
        if path.name in layout.SLACK_USERS:
            workspace.users[key] = entry
            continue
        name = _normal(label(entry.get("name")) or key)
        private = path.name in layout.SLACK_PRIVATE or any(
            entry.get(flag) for flag in ("is_private", "is_im", "is_mpim")
        )
        workspace.channel_names[key] = name
        workspace.folders[name] = workspace.folders[key] = (key, private)


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores accents in folder names apart from their letters
