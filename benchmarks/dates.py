"""Score the date resolver beside dateparser, and time it.

    pip install dateparser
    python benchmarks/dates.py FILE

FILE is JSON Lines of {text, reference, expression, start, end}: a sentence, when it was said, its date words, and the
inclusive range that they name. Misses go to stderr.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

import polars as pl
from dateparser.date import DateDataParser
from dateparser.search import search_dates

from memsift.models.encoder import EncoderOptions
from memsift.models.selector import tagger
from memsift.transforms.english.dates import resolve_dates
from memsift.transforms.english.dates.periods import holding

Case = dict[str, str]
Range = tuple[date, date] | None

# "In two months" names a month, not a day, so a range of up to this many days that holds the expected day is right.
COARSE_DAYS = {"week": 7, "fortnight": 7, "month": 31, "year": 366}
TIMED_ROWS = 5_000
RESOLVE = partial(resolve_dates, timezone="UTC", tag=tagger(EncoderOptions().model))


def is_right(case: Case, found: Range) -> bool:
    """Whether `found` is the expected range, or holds it and is no coarser than the words."""
    start, end = date.fromisoformat(case["start"]), date.fromisoformat(case["end"])
    if found is None or found == (start, end):
        return found is not None
    words = case["expression"].lower()
    names_a_day = re.search(r"day|tomorrow|tmr|\d(?:st|nd|rd|th)", words)
    allowed = 0 if names_a_day else min((days for unit, days in COARSE_DAYS.items() if unit in words), default=0)
    return found[0] <= start and end <= found[1] and (found[1] - found[0]).days < allowed


def as_frame(cases: list[Case]) -> pl.DataFrame:
    """The cases as the resolver takes them."""
    times = [datetime.fromisoformat(case["reference"]).replace(tzinfo=UTC) for case in cases]
    return pl.DataFrame({"text": [case["text"] for case in cases], "sent_at": times})


def ours(cases: list[Case]) -> list[Range]:
    """The resolver's range for each whole sentence."""
    resolved = RESOLVE(as_frame(cases))
    return [(start, end) if start else None for start, end in resolved.select("event_start", "event_end").rows()]


def dateparser_range(case: Case, *, search: bool) -> Range:
    """dateparser's answer, widened to the week, month or year that it reports wherever that makes it right."""
    settings = {"RELATIVE_BASE": datetime.fromisoformat(case["reference"])}
    words = case["expression"]
    if search:
        words = (search_dates(case["text"], languages=["en"], settings=settings) or [("", None)])[0][0]
    parsed = DateDataParser(languages=["en"], settings=settings).get_date_data(words)
    if parsed.date_obj is None:
        return None
    day = parsed.date_obj.date()
    period = holding(day, parsed.period if parsed.period in COARSE_DAYS else "day")
    return (day, day) if is_right(case, (day, day)) else (period.start, period.end)


def seconds(work: Callable[[], object]) -> float:
    """CPU time for one call."""
    began = time.process_time()
    work()
    return time.process_time() - began


def print_scores(cases: list[Case]) -> None:
    """The share that each contender gets right."""
    answers = {
        "memsift, given the sentence": ours(cases),
        "dateparser, given the sentence": [dateparser_range(case, search=True) for case in cases],
        "dateparser, given only the date words": [dateparser_range(case, search=False) for case in cases],
    }
    for name, ranges in answers.items():
        right = sum(map(is_right, cases, ranges))
        print(f"{name}: {right}/{len(cases)} = {right / len(cases):.1%}")
    for case, found in zip(cases, ours(cases), strict=True):
        if not is_right(case, found):
            print("miss:", case["text"], *(found or ()), file=sys.stderr)


def print_speeds(cases: list[Case]) -> None:
    """Rates on rows that all differ. Ours includes tagging them, which a run has done already."""
    dated = as_frame(cases).sample(TIMED_ROWS, with_replacement=True, seed=0)
    dated = dated.with_columns(pl.col("sent_at") + pl.duration(hours=pl.int_range(pl.len())))
    for every in (10, 1):
        text = pl.when(pl.int_range(pl.len()) % every == 0).then("text").otherwise(pl.lit("We chose blue for the logo"))
        cost = seconds(partial(RESOLVE, dated.with_columns(text=text)))
        print(f"memsift, a date in 1 sentence of {every}: {TIMED_ROWS / cost:,.0f} sentences/s")
    cost = seconds(lambda: [dateparser_range(case, search=True) for case in cases])
    print(f"dateparser, a date in every sentence: {len(cases) / cost:,.0f} sentences/s")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
    all_cases = [json.loads(line) for line in lines if line.strip()]
    print_scores(all_cases)
    print_speeds(all_cases)
