"""HTML as the plain text that a reader of it sees, with code fenced and quotations marked."""

import re
from html.parser import HTMLParser

from memsift.readers.io.fields import fenced, quoted

_BLOCKS = {"p", "div", "ul", "ol", "li", "table", "tr", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_CODE = {"pre", "codeblock"}
_UNSEEN = {"script", "style"}
_SPACES = re.compile(r"[ \t\r\n\f]+")


def html_text(html: str) -> str:
    """The text of a piece of HTML."""
    parser = _Text()
    parser.feed(html)
    parser.close()
    return parser.text()


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._open: list[tuple[str, list[str]]] = [("", [])]  # the elements whose text is set apart, outermost first

    def text(self) -> str:
        while len(self._open) > 1:
            self._close()
        return "\n".join(line.rstrip() for line in "".join(self._open[0][1]).replace("\xa0", " ").split("\n")).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        inside, parts = self._open[-1]
        if tag == "br":
            parts.append("\n")
        elif inside in _CODE:
            pass
        elif tag in _CODE or tag in _UNSEEN or tag == "blockquote":
            self._open.append((tag, []))
        elif tag in _BLOCKS:
            if parts[-1:] != ["- "]:
                self._end_line()
            if tag == "li":
                parts.append("- ")
        elif tag in ("td", "th") and parts and not parts[-1].endswith("\n"):
            parts.append(" | ")
        elif tag == "emoji":
            parts.append(dict(attrs).get("alt") or "")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._open[-1][0]:
            self._close()
        elif tag in _BLOCKS:
            self._end_line()

    def handle_data(self, data: str) -> None:
        inside, parts = self._open[-1]
        if inside not in _CODE:
            data = _SPACES.sub(" ", data)
            if not parts or parts[-1].endswith(("\n", " ")):
                data = data.lstrip(" ")
        if data:
            parts.append(data)

    def _end_line(self) -> None:
        parts = self._open[-1][1]
        if parts and not parts[-1].endswith("\n"):
            parts.append("\n")

    def _close(self) -> None:
        tag, parts = self._open.pop()
        if tag not in _UNSEEN and (text := "".join(parts)).strip():
            self._end_line()
            self._open[-1][1].append((fenced(text) if tag in _CODE else quoted(text)) + "\n")
