"""A Telegram message's pieces and blocks as text, in which quotations and code stay marked."""

from typing import Any

from memsift.readers.io.fields import fenced, quoted

_NOT_SAID = ("thinking", "author_date", "related_articles", "button_row", "channel")
_BORROWED = ("quote", "embed_post")


def message_text(row: dict[str, Any]) -> str:
    """The text of a message in either of its forms."""
    if rich := row.get("rich_message"):
        return _blocks(rich["blocks"]).strip()
    pieces = row.get("text") or row.get("text_entities") or ""
    if isinstance(pieces, str):
        return pieces.strip()
    text, block_ended = "", False
    for piece in pieces:
        kind, words = ("plain", piece) if isinstance(piece, str) else (piece.get("type"), piece.get("text") or "")
        is_block = kind in ("blockquote", "pre")
        if is_block:
            words = quoted(words) if kind == "blockquote" else fenced(words)
        if (is_block or block_ended) and not (text.endswith("\n") or words.startswith("\n")):
            text += "\n"
        text, block_ended = text + words, is_block
    return text.strip()


def _blocks(blocks: list[dict[str, Any]]) -> str:
    return "\n".join(filter(None, map(_block, blocks)))


def _block(block: dict[str, Any]) -> str:
    kind = block.get("type")
    if kind in _NOT_SAID:
        return ""
    inner = block.get("blocks") or block.get("items") or ([block["block"]] if "block" in block else [])
    parts = [_inline(block.get("title")), _inline(block.get("text"))]
    parts += [f"- {text}" if kind == "list" else text for text in map(_block, inner) if text]
    parts += [" | ".join(map(_inline, row["cells"])) for row in block.get("rows") or ()]
    text = "\n".join(filter(None, (*parts, _inline(block.get("caption")))))
    return quoted(text) if kind in _BORROWED else fenced(text) if kind == "code" else text


def _inline(text: Any) -> str:
    if isinstance(text, dict):
        return _inline(text.get("text") or text.get("source"))
    return "".join(map(_inline, text)) if isinstance(text, list) else text or ""
