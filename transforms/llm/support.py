"""Whether the turns that a memory cites bear it out. Words are compared, not meanings."""

import polars as pl

from memsift.data import words
from memsift.transforms.english.dates import Dater
from memsift.transforms.english.dates.periods import MONTH_NAMES, WEEKDAY_NAMES
from memsift.transforms.english.lexicon import DIGITS
from memsift.transforms.patterns import any_of
from memsift.transforms.search.terms import terms

# The share of a memory's content words that its sources have to hold. The rest is room for better wording.
MIN_SUPPORT = 0.5

_MONTH = rf"{any_of([*MONTH_NAMES, *(name[:3] for name in MONTH_NAMES), 'Sept'])}\b\.?"
_DAY, _YEAR = r"[0-9]{1,2}(?:st|nd|rd|th)?", r"(?:19|20)[0-9]{2}"
DATE = (
    rf"\b(?:{any_of(WEEKDAY_NAMES)},? )?(?:{_YEAR}-[0-9]{{2}}-[0-9]{{2}}|{_MONTH},? (?:of )?{_YEAR}\b"
    rf"|(?:{_MONTH} {_DAY}(?:[-–]{_DAY})?\b|{_DAY} (?:of )?{_MONTH})(?:,? {_YEAR}\b)?)|\b{_YEAR}\b"
)
_SPELLINGS = (
    (r"\b(?:can['’]?t|cannot|won['’]?t|(?:do|does|did|is|are|was|were|has|have|could|would|should)n['’]?t)\b", "not"),
    (r"\(omitted\)|:00\b", " "),
    (r"([0-9]),([0-9]{3})\b", "${1}${2}"),
    (r"([0-9]),([0-9]{3})\b", "${1}${2}"),  # twice, because in 1,000,000 the matches overlap
    (r"([0-9])k\b", "${1}000"),
    (r"([0-9])(?:st|nd|rd|th)\b", "${1}"),
    (r"0*([0-9]+)", " ${1} "),
    *((rf"\b{word}\b", digits) for word, digits in DIGITS.items()),
    *((rf"\b{name.lower()}\b", name[:3].lower()) for name in MONTH_NAMES),
)
_NEGATED = r"\b(?:not|never|no longer|no) +(?:(?:an?|the|really|even|very|ever|been|be) +)*\w+"
# A bare "No" negates the whole question before it.
_NEGATED_IN_CHAT = rf"{_NEGATED}|[^.?]*\?[. ]*(?:no+|nope|nah|never|not really) *(?:[.!]|$)"
_DENIES = r"\b(?:not|never|no|nope|nah|none|nothing|neither|without|non)\b"
_AS_GOOD_AS_DENIED = rf"{_DENIES}|\b(?:dislike|hate|avoid|stop|quit|unable|lack|refuse|former|used to|yet to)"
# A turn that says one of these may be about anyone who takes part.
_ADDRESSES = r"(?i)\b(?:you|your|u|ur|we|our|us)\b"


def tokens(texts: pl.Series) -> pl.Series:
    """Search terms, with numbers, months and contractions spelt one way."""
    return terms(texts.to_frame("text").select(_spelt(pl.col("text"))).to_series())


def faults(memories: pl.DataFrame, cited: pl.DataFrame, turns: pl.DataFrame, resolve: Dater) -> pl.DataFrame:
    """Add `content`, the words that a memory says of people, and `fault`, which is null if its sources support it.

    `memories` have been through `resolve`, and `cited` has a row of `turns` for each of their sources.
    """
    # What an assistant states is no memory, but what it asks gives an answer its meaning.
    asked = pl.col("text").str.extract_all(r"[^.!?。！？]*[?？]").list.join(" ")
    cited = cited.with_columns(text=pl.when(pl.col("role") == "assistant").then(asked).otherwise("text"))
    cited = resolve(cited)
    people = pl.concat_str("handle", "name", separator=" ", ignore_nulls=True).filter(pl.col("role") == "user")
    sources = cited.group_by("memory").agg(
        said=pl.col("text").str.join(". "),
        reworded=pl.col("resolved").str.replace_all(DATE, " ").str.join(" "),
        typists=people.str.join(" "),
    )
    frame = memories.join(sources, on="memory", how="left", maintain_order="left").join(
        turns.group_by("window").agg(present=people.str.join(" ")), on="window", how="left", maintain_order="left"
    )
    said, undated = pl.col("said"), pl.col("text").str.replace_all(DATE, " ")
    nameable = pl.when(said.str.contains(_ADDRESSES)).then("present").otherwise("typists")
    texts = frame.select(
        known=pl.concat_str(said, "reworded", nameable, separator=" "),
        written="text",
        content=undated,
        names=undated.str.extract_all(r"\p{Lu}[\p{L}\p{M}]+(?:['’]t)?").list.join(" "),
        present="present",
        negated=_spelt(said).str.extract_all(_NEGATED_IN_CHAT).list.join(" "),
        affirmed=_spelt(said).str.replace_all(_NEGATED_IN_CHAT, " "),
    )
    frame = frame.with_columns(tokens(column).alias(column.name) for column in texts)

    framing = tokens(pl.Series([" ".join(words("llm/framing"))])).item().to_list()
    frame = frame.with_columns(content=pl.col("content").list.set_difference("present").list.set_difference(framing))
    content, wording = pl.col("content").list, _spelt(pl.col("text"))
    unknown = content.set_difference("known").list
    denied = pl.col("negated").list.set_difference("affirmed").list.set_intersection("content").list.len() > 0
    checks = (
        (pl.col("names").list.set_difference("known").list.set_difference(framing).list.len() > 0, "a name"),
        (unknown.join(" ").str.contains("[0-9]"), "a number"),
        (pl.col("memory").is_in(_misdated(frame, cited, resolve).implode()), "a date"),
        ((content.len() == 0) | (unknown.len() > content.len() * (1 - MIN_SUPPORT)), "most of the words"),
        (wording.str.contains(_NEGATED) & ~_spelt(said).str.contains(_AS_GOOD_AS_DENIED), "the negation"),
        (denied & ~wording.str.contains(_AS_GOOD_AS_DENIED), "the claim, which they negate,"),
    )
    fault = pl.coalesce(pl.when(failed).then(pl.lit(what)) for failed, what in checks)
    return frame.select(*memories.columns, "content", fault=fault)


def _spelt(text: pl.Expr) -> pl.Expr:
    text = text.str.to_lowercase()
    for pattern, spelling in _SPELLINGS:
        text = text.str.replace_all(pattern, spelling)
    return text


def _misdated(memories: pl.DataFrame, cited: pl.DataFrame, resolve: Dater) -> pl.Series:
    """The memories with a date that no source has, either in the same words or as a period that overlaps it."""
    # A turn that names no date can only be about its own day.
    whole = cited.select("memory", start=pl.coalesce("event_start", "day"), end=pl.coalesce("event_end", "day"))
    periods = pl.concat([whole, _dates(cited, resolve).select(whole.columns)])
    dates = _dates(memories, resolve).with_row_index("mention")
    overlapping = dates.join(periods, on="memory").filter(
        pl.col("start") <= pl.col("end_right"), pl.col("start_right") <= pl.col("end")
    )
    # Resolving may have added a year, which the model did not write and the source need not hold.
    as_written = pl.col("date").list.set_intersection("written").list
    copied = (as_written.len() > 0) & (as_written.set_difference("known").list.len() == 0)
    return (
        dates.with_columns(date=tokens(dates["date"]))
        .join(overlapping, on="mention", how="anti")
        .filter(~copied)["memory"]
    )


def _dates(frame: pl.DataFrame, resolve: Dater) -> pl.DataFrame:
    """A row for each `date` in `resolved`, with its `start` and `end`."""
    found = frame.with_columns(date=pl.col("resolved").str.extract_all(DATE)).explode("date").drop_nulls("date")
    phrase = pl.when(pl.col("date").str.contains(r"^(?:\w+,? )?(?:of )?[0-9]{4}$")).then(pl.lit("in ")).fill_null("on ")
    found = resolve(found.with_columns(text=phrase + pl.col("date")))
    return found.rename({"event_start": "start", "event_end": "end"})
