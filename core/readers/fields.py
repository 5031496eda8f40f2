"""Loosely typed JSON fields, read the same way in every format."""

from typing import Any

ROLES = {
    **dict.fromkeys(("user", "human", "person", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "ai", "model", "bard", "bing", "claude"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "function_call", "function_response", "observation", "ipython"), "tool"),
    **dict.fromkeys(("tool_call", "tool_result", "tool_response"), "tool"),
}
_TEXT_TYPES = {"text", "input_text", "output_text"}


def label(value: Any) -> str | None:
    """An id or a name as text, or None when it is absent or blank."""
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, dict | list):
        raise TypeError("expected a string or a number")
    return None if value is None else str(value)


def section(item: dict[str, Any], key: str) -> dict[str, Any]:
    """The object under `key`, which may be absent or null."""
    value = item.get(key)
    return value if isinstance(value, dict) else {}


def text_blocks(content: Any) -> list[str]:
    """The words in a model API's `content`: a string, nothing, or blocks of which only some are text."""
    blocks = content if isinstance(content, list) else [] if content is None else [content]
    return [text for block in blocks if (text := _block_text(block).strip())]


def _block_text(block: Any) -> str:
    if not isinstance(block, dict):
        return label(block) or ""
    if block.get("type", "text").lower() not in _TEXT_TYPES:
        return ""
    text = block.get("text") or block.get("value") or block.get("content")
    return label(text.get("value") if isinstance(text, dict) else text) or ""
