"""Settings for reading exports: the section `input`."""

from typing import Literal

from pydantic import Field, field_validator

from memsift.transforms.options import Options

FormatName = Literal[
    "auto",
    "native",
    "chatgpt",
    "claude_ai",
    "claude_code",
    "codex",
    "gemini_takeout",
    "gemini_cli",
    "cursor",
    "copilot_cli",
    "openclaw",
    "open_webui",
    "teams",
    "messenger",
    "slack",
    "discord",
    "telegram",
    "whatsapp",
    "openai_messages",
    "locomo",
    "longmemeval",
    "json_rows",
    "csv",
    "parquet",
]
DateOrder = Literal["auto", "dmy", "mdy", "ymd"]
Column = Literal[
    "text", "speaker", "speaker_name", "role", "timestamp", "id", "conversation", "scope", "edited_at", "deleted"
]


class ReadOptions(Options):
    """How exports are recognised and read."""

    format: FormatName = "auto"
    """Read every file as this format; `auto` recognises each file by its content."""
    user: str = Field(default="user", min_length=1)
    """Who the person is in chats with an assistant, whose exports do not say."""
    include_private: bool = False
    """Also read the private channels and chats in an administrator's export, each into a scope of its own."""
    scope_per_customer: bool = False
    """For support logs: give each customer the scope SCOPE/HANDLE, with the agents' replies to them."""
    agents: tuple[str, ...] = ("agent", "support")
    """In a support log, the handles, or values of a role column, of those who are not customers."""
    date_order: DateOrder = "auto"
    """The order of day, month and year in a date such as 03/04/25; `auto` settles it once for each file."""
    columns: dict[Column, str] = Field(default_factory=dict)
    """The CSV or Parquet column that holds each field, such as {text = "Body"}; usual names need no entry."""
    encoding: str = ""
    """The encoding of files that are not Unicode, such as cp1252."""
    max_message_chars: int = Field(default=1_000_000, ge=1)
    """A longer message is skipped with a warning."""
    max_record_mb: int = Field(default=128, ge=1, le=2000)
    """The most that is held in memory at once: one line, one table cell, or one conversation with an assistant."""
    max_archive_depth: int = Field(default=5, ge=1, le=32)
    """How many layers of zip, gzip and zstd may lie around a file."""
    max_expansion: int = Field(default=200, ge=1)
    """How many times its own size an archive may unpack to, once it is past `free_expansion_mb`."""
    free_expansion_mb: int = Field(default=512, ge=0)
    """How much any archive may unpack to, however small it is."""

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError("is not a known text encoding; try cp1252, cp1251 or shift_jis") from None
        return name
