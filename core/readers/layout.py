"""What a file's name and place say about it. Formats are recognised by content; names only rule files out."""

import re
from collections.abc import Callable
from pathlib import PurePath

SLACK_USERS = ("org_users.json", "users.json")
SLACK_PRIVATE = ("groups.json", "dms.json", "mpims.json")

_SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d(?: \(\d+\))?\.json(?:\.gz|\.zst)?")
_TEAMS_MESSAGES = re.compile(r"messages_(.+)\.json")
_MESSENGER_PART = re.compile(r"message_\d+\.json")
_LITTER = re.compile(r"__MACOSX|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|\.git|~\$.*|\.~lock\..*")
_MEDIA = re.compile(r"\.(?:jpe?g|png|gif|webp|heic|svg|tgs|mp[34]|m4a|mov|webm|wav|ogg|opus|aac|pdf|vcf|css|js)$", re.I)
_CHAT_SUFFIXES = {".json", ".jsonl", ".ndjson", ".txt", ".csv", ".tsv", ".parquet", ".html", ".htm", ".xlsx", ".xls"}
_ARCHIVE_SUFFIXES = {".zip", ".gz", ".zst", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz"}
_SIDE_FILE = re.compile(
    r"(?:users?|org_users|user_settings|channels|groups|dms|mpims|canvases|lists|integration_logs|huddle_transcripts"
    r"|file_conversations|shared_conversations|message_feedback|model_comparisons|export_manifest|sora|shopping"
    r"|projects|memories|sessions-index|settings|.*\.meta)\.json|chat\.html|session_index\.jsonl"
    r"|(?:(?:teams|users)List|teamsSettings|(?:channels|meetings|team[A-Z]\w+)_[\da-f-]{36})\.json"
    r"|(?:archive_browser|start_here)\.html"
)
_META_FOLDERS = r"(?:\w+_information|apps_and_websites\w*|connections|preferences)/.+"
# What people sent to a chat, and what tools keep beside one, may itself look like a chat. Each pattern matches the
# end of a path; its marker must lie in the folder where the match starts.
_ENCLOSURES = [
    (re.compile(rf"(?:^|(?<=/))(?:{pattern})$"), marker)
    for pattern, marker in [
        (r"\d{8}-[^/]+", "_chat.txt"),
        (r"[A-Z]{3}-\d{8}-WA\d+[^/]*", None),
        (r"(?:file[-_]|user-[^/]+/|dalle-generations/).+", "chat.html"),
        (r"(?:chats/chat_\d+/)?(?:files|photos|stickers|video_files|voice_messages)/.+", "result.json"),
        (r"(?:FC[:_][^/]+|__uploads|[^/]+/attachments)/.+|[^/]+/canvas_in_the_conversation\.json", "channels.json"),
        (r"[^/]+\.json_Files/.+|subagents/(?:.+/)?agent-[^/]+|tool-results/[^/]+", None),
        (r"projects/[^/]+\.json", "conversations.json"),
        (r"history\.jsonl", "sessions"),
        (r"history\.jsonl", "projects"),
        (r"[^/]*Gemini[^/]*/[^/]+-[0-9a-f]{16}(?:\.\w+)?", None),
        (r"logs\.json|checkpoint[^/]*\.json|(?:checkpoints|tool-outputs)/.+", "chats"),
        (r"(?:agent-tools|terminals|mcps)/.+|(?:mcp-cache|repo)\.json", "agent-transcripts"),
        (r"(?:files|checkpoints|research|rewind-snapshots)/.+|vscode\.metadata\.json", "events.jsonl"),
        (r"sessions/sessions\.json|[^/]+\.(?:checkpoint\.[^/]+\.jsonl|trajectory(?:-path)?\.jsonl?)[^/]*", None),
        (r"(?:files|photos|videos|audio|gifs)/.+", "message_1.json"),
        (r"your_(?:facebook|instagram)_activity/(?!messages/[^/]+/[^/]+/message_[^/]+$).+", None),
        (_META_FOLDERS, "your_facebook_activity"),
        (_META_FOLDERS, "your_instagram_activity"),
    ]
]
_COPY_MARK = re.compile(r"(?: ?\(\d+\)| - Copy| copy(?: \d+)?)+$")
_SUFFIXES = re.compile(r"(?:\.(?:txt|csv|tsv|jsonl?|parquet|zip|gz|zst))+$", re.I)


def is_litter(name: str) -> bool:
    """Whether an operating system or an editor left this file or folder behind."""
    return _LITTER.fullmatch(name) is not None


def is_enclosure(path: PurePath, exists: Callable[[PurePath], bool]) -> bool:
    """Whether this is media, an attachment or a tool's working file, which is never opened."""
    text = path.as_posix()
    return _MEDIA.search(text) is not None or any(
        (found := pattern.search(text)) and (marker is None or exists(type(path)(text[: found.start()], marker)))
        for pattern, marker in _ENCLOSURES
    )


def promises_chat(path: PurePath) -> bool:
    """Whether the name is one that a user would expect to be read, so that finding no chat deserves a warning."""
    return path.suffix.lower() in _CHAT_SUFFIXES | _ARCHIVE_SUFFIXES and not is_side_file(path)


def is_side_file(path: PurePath) -> bool:
    """Whether exports keep something other than chats under this name."""
    return _SIDE_FILE.fullmatch(path.name) is not None


def is_slack_day(path: PurePath) -> bool:
    """Whether this is named as Slack names one day of a channel."""
    return _SLACK_DAY.fullmatch(path.name) is not None


def slack_lists(path: PurePath) -> list[PurePath]:
    """Where the lists of users and channels for a Slack day file may lie, the most distant first."""
    if not is_slack_day(path):
        return []
    workspace = path.parent.parent
    # Enterprise Grid keeps each workspace under teams/, and the organisation's lists at the top.
    roots = [workspace.parent.parent, workspace] if workspace.parent.name == "teams" else [workspace]
    return [root / name for root in roots for name in (*SLACK_USERS, "channels.json", *SLACK_PRIVATE)]


def is_teams_export(path: PurePath) -> bool:
    """Whether this lies where an export of Teams keeps the messages of a team or of a person."""
    return _TEAMS_MESSAGES.fullmatch(path.name) is not None and path.parent.parent.name in ("teams", "users")


def teams_lists(path: PurePath) -> list[PurePath]:
    """Where the lists of channels and teams for a file of Teams messages may lie."""
    team = _TEAMS_MESSAGES.fullmatch(path.name)
    return [path.with_name(f"channels_{team[1]}.json"), path.parent.parent / "teamsList.json"] if team else []


def is_messenger_part(path: PurePath) -> bool:
    """Whether this is named as Meta names the parts of a chat, in a folder of their own."""
    return _MESSENGER_PART.fullmatch(path.name) is not None


def companions(path: PurePath) -> list[PurePath]:
    """The files that may change what this one yields, while it stays the same itself."""
    journal = [path.with_name(f"{path.name}-wal")] if path.suffix in (".sqlite", ".db") else []
    return [*slack_lists(path), *teams_lists(path), *journal]


def bare_name(name: str) -> str:
    """A file's name without its suffixes, or the marks that a second download or a copy adds."""
    return _COPY_MARK.sub("", _SUFFIXES.sub("", name))
