"""Messages into sentences: verbatim pieces that are prose, code or someone else's words, and that fit the encoder."""

import polars as pl
from pydantic import Field

from memsift.transforms.options import Options
from memsift.transforms.patterns import ATTACHMENT_NOTE, EMOJI, LIST_BULLET, SECRET_MARKER, listed
from memsift.transforms.schemas import MESSAGES, SENTENCES
from memsift.transforms.sentences import wrappers
from memsift.transforms.sentences.statements import join_fragments, pair_replies, word_pieces


class SentenceOptions(Options):
    """How messages are cut into sentences, and how neighbouring sentences are read together."""

    max_word_pieces: int = Field(240, ge=60, le=8000)
    """A sentence that may be longer than this for the encoder is cut at clauses or words."""
    fragment_gap_seconds: int = Field(300, ge=0, le=86_400)
    """Two messages of one speaker can be pieces of one sentence when they are at most this far apart."""
    max_reply_words: int = Field(7, ge=0, le=30)
    """A reply of at most this many words is read together with its question; 0 switches that off."""


# Polars' regular expressions cannot look around, so cuts are first marked with Unicode noncharacters.
_CUT, _BLOCK = "\ufdd0", "\ufdd1"

_EDIT = (
    r"(?:re-?write|re-?word|rephrase|paraphrase|proof-?read|translate|summari[sz]e|edit|fix|correct|improve|polish"
    r"|shorten|review|check|critique|analy[sz]e|classify|continue|(?:reply|respond) to|answer|make|tidy|clean up|read)"
)
_DOCUMENT = (
    r"(?:e-?mail|message|text|note|letter|post|review|paragraph|passage|sentence|essay|story|draft|tweet|comment|quote"
    r"|article|transcript|excerpt|dm|ticket|complaint|bio|poem|lyrics|speech|testimonial|monologue|dialogue)s?"
)
_GAP = r"[^\n:.!?]"
_HANDS_OVER = (
    rf"\b{_EDIT}\b{_GAP}{{0,30}}\b(?:this|these|the following|below|{_DOCUMENT})\b{_GAP}{{0,70}}"
    rf"|\b(?:translate|proof-?read|rephrase|re-?write|paraphrase|summari[sz]e)\b{_GAP}{{0,40}}"
    rf"|\b(?:here(?:['’]?s| is)|this is|got|received|sent(?: me| us)?|forwarded|found|pasting)\b"
    rf"{_GAP}{{0,30}}\b{_DOCUMENT}\b{_GAP}{{0,50}}"
    rf"|\b{_DOCUMENT} from {_GAP}{{1,40}}"
    rf"|\b(?:wrote|writes|said|says|reads|posted|texted|emailed|sent)(?: to)?(?: me| us)?(?: this)?"
)
_ASKS_FOR_EDIT = (
    rf"\b{_EDIT} (?:this|the following)\b{_GAP}{{0,60}}(?:[.?]?[ \t]*\n| [-–—] )"
    r"|\b(?:proof-?read(?: this)?|(?:fix|check|correct) (?:my|the) (?:grammar|spelling|english))(?:,? please)?[.?] "
)
_IN_QUOTES = r'["“][^"“”]+["”]'
# Each pattern names the borrowed `block`, and the `lead` before it that stays the speaker's own.
_QUOTATIONS = (
    r"(?P<block>(?m:^[ \t]*>+[ \t]?[\p{L}\d\"“'].*\n?)+)",
    r'(?s)(?P<block>""".+?"""|(?im:^-* ?(?:begin )?(?:forwarded|original) message\b).*)',
    rf"(?s)(?P<lead>(?i:(?:{_HANDS_OVER})\??:\s|{_ASKS_FOR_EDIT})\s*)(?P<block>{_IN_QUOTES}|\S.*)",
    # A first person who says something in lower case is speech; "I Know What You Did" is a title.
    r"""(?P<lead>^|[\s:,(])(?P<block>["“](?:[^"“”\s][^"“”]*?\b)?(?:I|i|[Mm]y|[Ww]e|[Oo]ur)(?:['’]\w+)? [a-z]+,? """
    r"""[^"“”]+["”][.,]?)""",
    r"""(?P<lead>:\s+)(?P<block>['‘](?:I|My|We|Our)\b.{10,}['’][.]?)""",
)

_CLOSERS = r"""["'”’)\]*_]*"""
_SENTENCE_END = rf"(?:[.!?…؟।]{_CLOSERS}(?:\s*{EMOJI}+)*\s+|[。！？]+[」』”）]*|[\n\r\u2028\u2029]+)"
# A full stop with no space after it, or a smiley in its place.
_RUN_TOGETHER = (
    rf"(\b[A-Z]?[a-z]{{2,}}(?:[.!?]| ?(?:{EMOJI}+|[:;]-?[()DP]) ))"
    r"((?:I|My|We|The|It|This|They|He|She|And|But|What|How|Do|Have|Are|Anyway)[ ,'’])"
)
_NO_END = (
    rf"""(?:^|[\s("{_CUT}])(?:(?i:{listed("sentences/abbreviations")})|[A-HJ-Z]|[A-TV-Z]\.[A-Z])\. +""",
    rf"(?:^|\n\s*{_CUT})[ \t]*\d{{1,2}}\. +",
)
_NO_END_BEFORE = (
    (r"https?://\S+(?:\.\.\.|…) +", r"[a-z]"),  # a shortened link
    (r"\b(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|no|nr|pp?)\. +", r"\d"),
    (r"""(?:\b(?i:etc|inc|ltd|co|corp|[ap]\.m|lbs?|oz|min|hrs?)\.|[!?]["”)]) +""", r"[a-z(]"),
    (rf"""(?:^|[\s({_CUT}])["“][^\s"“”][^"“”\n{_CUT}]{{0,40}}""", rf"""[^"“”\n{_CUT}]{{0,40}}[^\s"“”]["”]"""),
    (rf"\([^()\n{_CUT}]{{1,60}}", rf"[^()\n{_CUT}]{{1,60}}\)"),
)

_CLAUSE = r"(?s).+?(?:[,;:]\s+|[，、；]|\z)"
_WORD = r"\s*\S+\s*"
_FEW_CHARACTERS = rf"(?s){SECRET_MARKER}|\[?[^\[]{{1,5}}|\["


def split_sentences(messages: pl.DataFrame, options: SentenceOptions) -> pl.DataFrame:
    """One row for each sentence of `messages`, with the statement by which it is judged."""
    messages = messages.select(*MESSAGES).with_row_index("message").with_columns(pl.col("text").fill_null(""))
    typed = (pl.col("role") == "user") & ~pl.col("trusted")
    # A trusted message stays whole, unless a secret would then take all of it along.
    divided = typed | (pl.col("trusted") & pl.col("text").str.contains(SECRET_MARKER))
    pieces = _unwrap(messages.filter(divided).select("message", "text", kind=pl.lit("prose")))
    pieces = _set_apart(pieces, f"(?P<block>{wrappers.FENCED})", "code")
    for pattern in _QUOTATIONS:
        pieces = _set_apart(pieces, pattern, "quoted")
    pieces = _fit(_split_prose(pieces), options.max_word_pieces)
    pieces = pieces.select("message", "kind", piece=pl.col("text").str.strip_chars()).filter(pl.col("piece") != "")
    sentences = messages.join(pieces, on="message", how="left", maintain_order="left_right").with_columns(
        text=pl.coalesce("piece", "text"),
        kind=pl.col("kind").fill_null("prose"),
        sentence=pl.int_range(pl.len(), dtype=pl.Int32).over("message"),
        own=typed & (pl.col("kind").fill_null("prose") == "prose"),
    )
    sentences = join_fragments(sentences, options.fragment_gap_seconds, options.max_word_pieces)
    return pair_replies(sentences, options.max_reply_words).select(*SENTENCES)


def _cut(pieces: pl.DataFrame, marked: pl.Expr, where: pl.Expr) -> pl.DataFrame:
    parts = pl.when(where).then(marked.str.split(_CUT)).otherwise(pl.concat_list("text"))
    return pieces.with_columns(text=parts).explode("text")


def _set_apart(pieces: pl.DataFrame, pattern: str, kind: str) -> pl.DataFrame:
    """Give each block that `pattern` finds in prose a row of its own, of the given kind."""
    prose = pl.col("kind") == "prose"
    plain = pl.col("text").str.replace_all(_BLOCK, _CUT, literal=True)
    pieces = _cut(pieces, plain.str.replace_all(pattern, f"${{lead}}{_CUT}{_BLOCK}${{block}}{_CUT}"), prose)
    return pieces.with_columns(
        kind=pl.when(pl.col("text").str.starts_with(_BLOCK)).then(pl.lit(kind)).otherwise("kind"),
        text=pl.col("text").str.strip_prefix(_BLOCK),
    )


def _unwrap(messages: pl.DataFrame) -> pl.DataFrame:
    """Leave out what a gateway or a memory tool added to each message, and set quoted history apart."""
    text, prose = pl.col("text"), pl.col("kind") == "prose"
    wrapped = wrappers.wrapped(messages)
    pieces = messages.join(wrapped, on="message", how="anti", maintain_order="left")
    if not wrapped.is_empty():
        parts = _set_apart(wrapped, wrappers.FENCE_OR_WRAPPER, "quoted")
        parts = parts.filter(prose | ~text.str.contains(rf"\A(?:{wrappers.LEFT_OUT})"))
        pieces = pl.concat([pieces, parts])
    pieces = wrappers.without_stamps(pieces, prose)
    # Every message needs a row, even one that is all wrapper.
    bare = messages.join(pieces.filter(text.str.contains(r"\S")), on="message", how="anti")
    return pl.concat([pieces, bare.with_columns(kind=pl.lit("quoted"))]).sort("message", maintain_order=True)


def _split_prose(pieces: pl.DataFrame) -> pl.DataFrame:
    """Mark everything that looks like the end of a sentence, then take back the marks that are none."""
    marked = pl.col("text").str.replace_all(_SENTENCE_END, f"${{0}}{_CUT}")
    marked = marked.str.replace_all(_RUN_TOGETHER, f"${{1}}{_CUT}${{2}}")
    for before in (*_NO_END, _NO_END[0]):  # twice, because in "J. K. Rowling" the matches overlap
        marked = marked.str.replace_all(f"({before}){_CUT}", "${1}")
    for before, after in _NO_END_BEFORE:
        marked = marked.str.replace_all(f"({before}){_CUT}({after})", "${1}${2}")
    notes = pl.col("text").str.replace_all(ATTACHMENT_NOTE, f"{_CUT}{_BLOCK}${{0}}{_CUT}")
    pieces = _cut(pieces, notes, (pl.col("kind") == "prose") & pl.col("text").str.contains(rf"{ATTACHMENT_NOTE}\s*\z"))
    pieces = _cut(pieces, marked, (pl.col("kind") != "code") & ~pl.col("text").str.starts_with(_BLOCK))
    return pieces.with_columns(pl.col("text").str.strip_prefix(_BLOCK)).filter(
        ~pl.col("text").str.contains(rf"^\s*{LIST_BULLET}\s*$")
    )


def _fit(pieces: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Break over-long sentences into atoms of at most a third of `limit`, and pack those into rows again."""
    size, atom = word_pieces(pl.col("text")), limit // 3
    pieces = pieces.with_row_index("piece").with_columns(long=(pl.col("kind") != "code") & (size > limit))
    atoms = pieces.filter("long")
    if atoms.is_empty():
        return pieces
    for pattern in (_CLAUSE, _WORD, _FEW_CHARACTERS):
        parts = pl.when(size > atom).then(pl.col("text").str.extract_all(pattern)).otherwise(pl.concat_list("text"))
        atoms = atoms.with_columns(text=parts).explode("text")
    row = (size.cum_sum() // (limit - atom)).over("piece").alias("row")
    packed = atoms.group_by("piece", row, maintain_order=True).agg(
        pl.col("message", "kind", "long").first(), pl.col("text").str.join()
    )
    return pl.concat([pieces.filter(~pl.col("long")), packed.select(pieces.columns)]).sort("piece", maintain_order=True)
