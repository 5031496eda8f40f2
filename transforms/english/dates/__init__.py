"""Turn the relative dates of English sentences into absolute ones, and find the period that a query names."""

import re
from datetime import date, datetime, time

import polars as pl

from memsift.data import words
from memsift.transforms.english.dates.mentions import find_mentions, keywords
from memsift.transforms.english.dates.rewriting import event_range, rewrite
from memsift.transforms.english.dates.rules import YEAR
from memsift.transforms.english.dates.tokens import spell
from memsift.transforms.english.words import tokens

__all__ = ["find_period", "resolve_dates"]

_DATED_NUMBER = f"{YEAR}|[0-9][dwmyh][a-z]"  # a year, or a count run into its unit: "3wks"


def resolve_dates(frame: pl.DataFrame, *, column: str, timezone: str) -> pl.DataFrame:
    """Rewrite the relative times in `column` as seen from `sent_at` in `timezone`, and add the event's range.

    A row's own `utc_offset` goes before the zone.
    `event_start` and `event_end` are inclusive, and null where no date is named. A row with no `sent_at` keeps its
    wording, and has a range only if it states a date in full.
    """
    southern = timezone.startswith(words("dates/southern_zones"))
    may_hold_date = rf"(?i-u:\b(?:{'|'.join(sorted(keywords()))})\b)|{_DATED_NUMBER}"
    sent = pl.col("sent_at").cast(pl.Datetime("us", "UTC"))
    offset = pl.col("utc_offset") if "utc_offset" in frame else pl.lit(None, pl.Int32)
    clocks = (sent + pl.duration(minutes=offset), sent.dt.convert_time_zone(timezone))
    said = frame.select(
        text=pl.col(column).cast(pl.String), now=pl.coalesce(clock.dt.replace_time_zone(None) for clock in clocks)
    )
    candidates = said.filter(pl.col("text").str.contains(may_hold_date)).unique()
    resolved = pl.DataFrame(
        [_resolve(each, now, southern) for each, now in candidates.select(tokens(pl.col("text")), "now").iter_rows()],
        schema={"rewritten": pl.String, "event_start": pl.Date, "event_end": pl.Date},
        orient="row",
    )
    found = said.join(
        candidates.hstack(resolved), on=["text", "now"], how="left", nulls_equal=True, maintain_order="left"
    )
    return frame.with_columns(found.select(pl.coalesce("rewritten", "text").alias(column), "event_start", "event_end"))


def find_period(text: str, today: date | None) -> tuple[date, date] | None:
    """The first and last day of the period that a query names. Without `today`, only one that is stated in full."""
    if keywords().isdisjoint(re.findall(r"\w+", text.lower())) and not re.search(_DATED_NUMBER, text):
        return None
    sentence = spell(pl.select(tokens(pl.lit(text))).item().to_list())
    mentions = find_mentions(sentence, datetime.combine(today, time(12)) if today else None, asking=True)
    if not mentions:
        return None
    start, end = event_range(sentence, mentions)
    return start, max(end, today) if today and sentence.word(mentions[0].start - 1) == "since" else end


def _resolve(typed: list[str], now: datetime | None, southern: bool) -> tuple[str | None, date | None, date | None]:
    sentence = spell(typed)
    mentions = find_mentions(sentence, now, southern=southern)
    return (rewrite(sentence, mentions), *event_range(sentence, mentions)) if mentions else (None, None, None)
