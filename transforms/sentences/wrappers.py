"""What gateways and memory tools put around a person's words: stamps, notes, quoted history and recalled memories.

These are marked up by programs, so patterns find them exactly. A message that only mentions such a mark is left alone.
"""

import polars as pl

_LINE_START = r"(?m:^)[ \t]*"
_LINE_END = r"[ \t]*(?m:$)"
_PARAGRAPH = r"(?:\n[ \t]*\S.*)*"
_ANYTHING = r"(?s:.*?)"
_NAME = r"[A-Za-z0-9_:-]*"


def _tagged(*names: str) -> str:
    """An element that starts or ends a line, or one that was cut off before its closing tag."""
    forms = []
    for name in names:  # one form for each name, because these expressions cannot refer back to the opening tag
        opening, closing = rf"<(?i-u:{name})(?: [^<>\n]*)?>", rf"</(?i-u:{name})>"
        forms += [
            rf"(?:{_LINE_START}{opening}|{opening}[ \t]*\n){_ANYTHING}{closing}",
            rf"{opening}[^\n]*?{closing}{_LINE_END}",
            rf"{_LINE_START}{opening}[ \t]*\n(?s:.*)",
        ]
    return "|".join(forms)


def _headed(heading: str) -> str:
    """A heading on a line of its own, with the fenced block or else the paragraph below it."""
    return rf"{_LINE_START}(?:{heading})[ \t]*(?:\n```[a-z]*\n{_ANYTHING}(?:\n```|\z)|(?m:$){_PARAGRAPH})"


_MEMORY_TOOL = r"(?:mem(?:ory|ories|0|os|sift|u)?|recall(?:ed)?|hindsight|honcho|zep|letta|cognee|graphiti|openviking)"
_MEMORY_TAGS = _tagged(
    rf"{_NAME}memories",
    rf"{_NAME}memory",
    rf"{_NAME}recall",
    rf"{_NAME}{_MEMORY_TOOL}[_-](?:[a-z]+[_-])?context",
    rf"{_NAME}{_MEMORY_TOOL}[_-](?:plugin|blocks?|bank|results|facts|notes|profile|summary|snapshot)",
    r"user[_-](?:profile|persona|facts)",
    r"system[_-]reminder",
)
_MEMORY_TITLE = (
    r"(?i:(?:relevant|recalled|retrieved|stored|saved|user|long-term)(?: (?:user|past|long-term))? memor(?:y|ies)"
    r"(?: (?:from|about|for) [^\n:]{1,40})?|memor(?:y|ies) (?:context|(?:about|of) (?:the|this) user)"
    r"|(?:known facts|what you (?:know|remember)) about (?:the|this) user)(?: \([^()\n]*\))?"
)
_MEMORY_HEADING = rf"#+ {_MEMORY_TITLE}:?|(?:\*\*)?{_MEMORY_TITLE}(?::(?:\*\*)?|\*\*:?)|\[{_MEMORY_TITLE}\]"
_RECALLED = (
    rf"<!--\s*memsift:begin{_ANYTHING}(?:<!--\s*memsift:end\s*-->|\z)",
    _MEMORY_TAGS,
    rf"\[{_MEMORY_TITLE}\]{_ANYTHING}\[/{_MEMORY_TITLE}\]",
    rf"{_LINE_START}(?:{_MEMORY_HEADING})(?:\s*\n[ \t]*(?:[-*•]|\d+[.)]) .*(?:\n[ \t]+\S.*)*)+",
    _headed(_MEMORY_HEADING),
)

_UNTRUSTED = r"(?:\(untrusted[^()\n]*\):|⟦openclaw:ctx⟧)"
CHANNEL = (
    r"(?:Telegram|WhatsApp|Discord|Slack|Signal|iMessage|BlueBubbles|Matrix|Mattermost|(?:Microsoft |MS ?)?Teams"
    r"|Google Chat|WebChat|Feishu|LINE|Zalo|IRC|SMS)"
)
_TIME = r"[0-9]{1,2}:[0-9]{2}"
_NOTES = (
    rf"{_LINE_START}(?:Context: ⟦openclaw:ctx⟧|Untrusted context \(metadata[^()\n]*\):)[ \t]*\n"
    rf"(?:<active_memory_plugin>{_ANYTHING}</active_memory_plugin>|(?s:.*))",
    rf"{_LINE_START}Context:\n<active_memory_plugin>{_ANYTHING}</active_memory_plugin>",
    _headed(rf"(?:Sender|Conversation info|Location):? {_UNTRUSTED}"),
    rf"<<<BEGIN_[A-Z_]+>>>{_ANYTHING}<<<END_[A-Z_]+>>>",
    r"\[media attached[^\n]*?\](?:\nTo send an image back, .*)?|<media:[a-z]+>(?: \([0-9]+ [a-z]+\))?",
    rf"{_LINE_START}System(?: \(untrusted\))?: \[[^\[\]\n]*{_TIME}[^\[\]\n]*\].*",
    rf"{_LINE_START}\[(?:System note:|The user sent an? )[^\[\]]*\]",
    rf"\[(?:(?:message_id|from): [^\[\]\n]+|id:[^\s\[\]]+ (?:chat|channel):[^\s\[\]]+)\]{_LINE_END}",
    rf"{_LINE_START}(?:\[Queued messages while agent was busy\]|---\nQueued #[0-9]+.*)",
)
_CURRENT = r"\[Current message - respond to this\]"
_HISTORY = (
    rf"\[Chat messages since your last reply - for context\]{_ANYTHING}{_CURRENT}",
    _headed(rf"[^\n]{{1,80}} {_UNTRUSTED}|\[[^\[\]\n]{{1,60}} - for context\]"),
    _headed(r"(?:#+ )?(?i:(?:recent |previous )?(?:chat|conversation|thread|channel) history(?: since [^\n:]+)?):"),
    _tagged(r"(?:chat|conversation|thread|channel|message)[_-]history", r"(?:quoted|replied|forwarded)[_-]message"),
    rf"\[(?:Replying to|Quoting) [^\n]*\]\n{_ANYTHING}\[/(?:Replying|Quoting)\]",
    rf'{_LINE_START}\[Replying to[^\n"]*: "{_ANYTHING}"\]',
    r"\[Forwarded from [^\[\]\n]+\]\n(?s:.*)",
    rf"<<<EXTERNAL_UNTRUSTED_CONTENT[^<>\n]*>>>{_ANYTHING}<<<END_EXTERNAL_UNTRUSTED_CONTENT[^<>\n]*>>>",
)

# What says nothing, or only repeats what a store holds, is left out. Other people's messages stay, as context.
LEFT_OUT = "|".join((*_RECALLED, *_NOTES))
HISTORY = "|".join(_HISTORY)

FENCED = r"(?s:```.*?(?:```|\z)|(?m:^~~~).*?(?:\n~~~|\z))"
# One pass finds whichever starts first, so a wrapper may hold a fence, and a fence may show a wrapper.
FENCE_OR_WRAPPER = f"(?P<lead>{FENCED})|(?P<block>{LEFT_OUT}|{HISTORY})"

# Every wrapper holds one of these, and most messages none, which spares them the large expressions above.
_SIGN = r"[<\[⟦]|\(untrusted|(?i-u:memor|history|about th(?:e|is) user)|Queued #"

_ENVELOPE = rf"\[{CHANNEL} [^\[\]\n]*(?:id:|{_TIME}|\+[0-9])[^\[\]\n]*\](?: [^\n:()]{{1,60}} \([@+]?[\w.]+\):)?"
_DATE = r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{2,4}|[0-9]{4})"
_DAY_OR_MONTH = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*|[0-9]{1,2})"
_STAMP = rf"(?:{_ENVELOPE}|\[(?:{_DAY_OR_MONTH},? ){{0,3}}{_DATE}(?:T|,? (?:at )?){_TIME}[\w\p{{Zs}}:.+/()-]{{0,30}}\])"
# A line of a pasted log or chat has a stamp too, and then a level or a name.
_PASTED_LINE = r"\] *(?:\[|[\w.]*(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL|CRITICAL)|[\w.-]+(?: [A-Z][\w.-]*)?: )"


def wrapped(messages: pl.DataFrame) -> pl.DataFrame:
    """The rows whose `text` holds a wrapper other than a stamp."""
    text = pl.col("text")
    suspects = messages.filter(text.str.contains(_SIGN))
    return suspects.filter(text.str.contains(LEFT_OUT) | text.str.contains(HISTORY)) if suspects.height else suspects


def own_words(texts: pl.Series) -> pl.Series:
    """The texts of a gateway's own log, in which a leading stamp is never part of something pasted."""
    return texts.str.replace_all(FENCE_OR_WRAPPER, "${lead}").str.replace(rf"\A(?:\s*{_STAMP})+", "").str.strip_chars()


def without_stamps(pieces: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
    """These rows' `text` without the time or the channel's envelope that a gateway put before it."""
    text = pl.col("text")
    rows = pieces.select((where & text.str.contains(r"\A\s*\[")).arg_true()).to_series()
    if rows.is_empty():
        return pieces
    pasted = text.str.contains(rf"\A\s*\[[^\[\]\n]*{_PASTED_LINE}|\S\s*\n{_STAMP}")
    stamped = text.str.contains(rf"\A\s*{_ENVELOPE}") | ~pasted
    rest = pieces[rows].select(pl.when(stamped).then(text.str.replace(rf"\A(?:\s*{_STAMP})+", "")).otherwise(text))
    return pieces.with_columns(pieces["text"].clone().scatter(rows, rest.to_series()))
