"""Turn the relative dates of English sentences into absolute ones, and find the period that a query names."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from functools import cache

import polars as pl

from memsift.data import words as word_list
from memsift.transforms.english.dates.mentions import find_mentions, keywords
from memsift.transforms.english.dates.rewriting import event_range, rewrite
from memsift.transforms.english.dates.rules import YEAR
from memsift.transforms.english.dates.tokens import spell
from memsift.transforms.english.lexicon import capitalised
from memsift.transforms.english.parsing import Tagger, Word, parse
from memsift.transforms.english.words import PLACE, WRITTEN, anywhere, joined

__all__ = ["Dater", "dated", "find_period", "local_time", "may_hold_date", "resolve_dates", "with_dates"]

# `resolve_dates` with its zone and tagger.
Dater = Callable[[pl.DataFrame], pl.DataFrame]
EVENT = {"event_start": pl.Date, "event_end": pl.Date}


def with_dates(words: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """Add what is to stand for each word of a relative date, as `dated`, and the range of each unit's event.

    The words carry `now`, the speaker's time. Where that is null they stay, and only a full date gives a range.
    `event_start` and `event_end` are inclusive, and null where no date is named.
    """
    southern = timezone.startswith(word_list("dates/southern_zones"))
    candidates = words.filter(anywhere(may_hold_date(WRITTEN))).group_by("unit")
    units = candidates.agg(PLACE, pl.col("now").first(), words=pl.struct(Word._fields))
    found = pl.DataFrame(
        [_resolve([Word(**word) for word in each], now, southern) for each, now in units["words", "now"].iter_rows()],
        schema={"dated": pl.List(pl.String), **EVENT},
        orient="row",
    )
    found = units.select("unit", "place").hstack(found).explode("place", "dated")
    return words.join(found, on=["unit", "place"], how="left", maintain_order="left")


def dated(written: pl.Expr) -> pl.Expr:
    """A word as it is written, or the date that takes its place."""
    opens = (PLACE == 0) & written.str.contains(r"^\p{Lu}")
    return pl.coalesce(pl.when(opens).then(capitalised(pl.col("dated"))).otherwise("dated"), written)


def local_time(timezone: str, *, has_offset: bool = True) -> pl.Expr:
    """`sent_at` on the speaker's clock. A row's own `utc_offset` goes before the zone."""
    sent = pl.col("sent_at").cast(pl.Datetime("us", "UTC"))
    clocks = [sent + pl.duration(minutes="utc_offset")] * has_offset + [sent.dt.convert_time_zone(timezone)]
    return pl.coalesce(clock.dt.replace_time_zone(None) for clock in clocks)


def may_hold_date(text: pl.Expr) -> pl.Expr:
    """False for a text that surely has no date."""
    return text.str.contains(_date_hint())


def resolve_dates(frame: pl.DataFrame, *, timezone: str, tag: Tagger) -> pl.DataFrame:
    """For rows of `text` and `sent_at` that have not been parsed: add the text `resolved`, and the event's range."""
    rows = frame.with_row_index("unit")
    said = rows.select("unit", statement="text", now=local_time(timezone, has_offset="utc_offset" in frame))
    said = said.filter(may_hold_date(pl.col("statement")))
    if said.is_empty():
        return frame.with_columns(**{name: pl.lit(None, kind) for name, kind in EVENT.items()}, resolved="text")
    words = parse(said.with_columns(tags=tag(said["statement"])))
    words = with_dates(words.join(said.select("unit", "now"), on="unit", maintain_order="left"), timezone)
    found = words.drop_nulls("event_start").group_by("unit").agg(pl.first(*EVENT), resolved=joined(dated(WRITTEN)))
    rows = rows.drop("resolved", *EVENT, strict=False).join(found, on="unit", how="left", maintain_order="left")
    return rows.drop("unit").with_columns(pl.coalesce("resolved", "text"))


def find_period(words: Sequence[Word], today: date | None) -> tuple[date, date] | None:
    """The first and last day of the period that a query names. Without `today`, only one that is stated in full."""
    sentence = spell([word._replace(word=word.written) for word in words])  # a query's quotation marks only stress
    mentions = find_mentions(sentence, datetime.combine(today, time(12)) if today else None, asking=True)
    if not mentions:
        return None
    start, end = event_range(sentence, mentions)
    return start, max(end, today) if today and sentence.word(mentions[0].start - 1) == "since" else end


def _resolve(
    words: list[Word], now: datetime | None, southern: bool
) -> tuple[list[str | None], date | None, date | None]:
    sentence = spell(words)
    mentions = find_mentions(sentence, now, southern=southern)
    start, end = event_range(sentence, mentions) if mentions else (None, None)
    return rewrite(sentence, mentions), start, end


@cache
def _date_hint() -> str:
    """A word that some date holds, a year, or a count run into its unit: "3wks"."""
    return rf"(?i-u:\b(?:{'|'.join(sorted(keywords()))})\b)|{YEAR}|[0-9][dwmyh][a-z]"
