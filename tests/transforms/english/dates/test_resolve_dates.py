from datetime import UTC, date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memsift.models.encoder import EncoderOptions
from memsift.models.selector import tagger
from memsift.transforms.english.dates import resolve_dates
from memsift.transforms.english.dates.mentions import keywords
from memsift.transforms.english.dates.rules import vocabulary
from memsift.transforms.schemas import TIME

TAG = tagger(EncoderOptions().model)
WEDNESDAY = datetime(2026, 2, 11, 12, tzinfo=UTC)


def resolve_all(texts, times, timezone="UTC"):
    frame = pl.DataFrame({"text": texts, "sent_at": times}, schema={"text": pl.String, "sent_at": TIME})
    return resolve_dates(frame, timezone=timezone, tag=TAG).select("resolved", "event_start", "event_end").rows()


def resolve(text, at=WEDNESDAY, timezone="UTC"):
    return resolve_all([text], [at], timezone)[0]


def table(text):
    return [tuple(cell.strip() for cell in line.split("|")) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("said", "stored", "start", "end"),
    table("""
    I leave tomorrow               | I leave on Feb 12, 2026                      | 2026-02-12 | 2026-02-12
    I leave tmrw                   | I leave on Feb 12, 2026                      | 2026-02-12 | 2026-02-12
    I leave in 2 days              | I leave on Feb 13, 2026                      | 2026-02-13 | 2026-02-13
    I leave in five working days   | I leave on Feb 18, 2026                      | 2026-02-18 | 2026-02-18
    I leave next Tuesday           | I leave on Tuesday, Feb 17, 2026             | 2026-02-17 | 2026-02-17
    I leave this weekend           | I leave on the weekend of Feb 14-15, 2026    | 2026-02-14 | 2026-02-15
    I left this weekend            | I left on the weekend of Feb 7-8, 2026       | 2026-02-07 | 2026-02-08
    I leave next wk                | I leave in the week of Feb 16, 2026          | 2026-02-16 | 2026-02-22
    I leave next week, on Thursday | I leave on Thursday, Feb 19, 2026            | 2026-02-19 | 2026-02-19
    I leave the weekend after next | I leave on the weekend of Feb 28-Mar 1, 2026 | 2026-02-28 | 2026-03-01
    I leave in a fortnight's time  | I leave around Feb 25, 2026                  | 2026-02-25 | 2026-02-25
    I leave a week from tomorrow   | I leave on Feb 19, 2026                      | 2026-02-19 | 2026-02-19
    We open early next year        | We open in early 2027                        | 2027-01-01 | 2027-04-30
    I leave on the 20th            | I leave on Feb 20, 2026                      | 2026-02-20 | 2026-02-20
    I left on the 20th             | I left on Jan 20, 2026                       | 2026-01-20 | 2026-01-20
    I'll quit on Friday            | I'll quit on Friday, Feb 13, 2026            | 2026-02-13 | 2026-02-13
    I quit on Friday               | I quit on Friday, Feb 6, 2026                | 2026-02-06 | 2026-02-06
    My exam was on Friday          | My exam was on Friday, Feb 6, 2026           | 2026-02-06 | 2026-02-06
    It was on October 9            | It was on October 9, 2025                    | 2025-10-09 | 2025-10-09
    I booked it for Friday         | I booked it for Friday, Feb 13, 2026         | 2026-02-13 | 2026-02-13
    I left last nite               | I left on the night of Feb 10, 2026          | 2026-02-10 | 2026-02-10
    I left two Fridays ago         | I left on Friday, Jan 30, 2026               | 2026-01-30 | 2026-01-30
    I left 30 hours ago            | I left on Feb 10, 2026                       | 2026-02-10 | 2026-02-10
    I left twenty-one days ago     | I left on Jan 21, 2026                       | 2026-01-21 | 2026-01-21
    I left three years ago         | I left in 2023                               | 2023-01-01 | 2023-12-31
    I left about 6 months ago      | I left around August 2025                    | 2025-08-01 | 2025-08-31
    I left a few weeks ago         | I left a few weeks before Feb 11, 2026       | 2026-01-07 | 2026-01-28
    I left over a year ago         | I left over a year before February 2026      | 2024-08-12 | 2025-02-11
    I left last summer             | I left in summer 2025                        | 2025-06-01 | 2025-08-31
    I left last Christmas          | I left at Christmas 2025                     | 2025-12-25 | 2025-12-25
    I left last quarter            | I left in Q4 2025                            | 2025-10-01 | 2025-12-31
    I left in May                  | I left in May 2025                           | 2025-05-01 | 2025-05-31
    I leave in May                 | I leave in May 2026                          | 2026-05-01 | 2026-05-31
    I left on 5 June               | I left on 5 June 2025                        | 2025-06-05 | 2025-06-05
    It runs March 3-5              | It runs March 3-5, 2026                      | 2026-03-03 | 2026-03-05
    It's the 2nd Monday of March   | It's the 2nd Monday of March 2026            | 2026-03-09 | 2026-03-09
    I was born on 4 July 1990      | I was born on 4 July 1990                    | 1990-07-04 | 1990-07-04
    It's on 25/03/2026             | It's on 25/03/2026                           | 2026-03-25 | 2026-03-25
    I taught from 2015 to 2019     | I taught from 2015 to 2019                   | 2015-01-01 | 2019-12-31
    """),
)
def test_a_date_is_stored_at_the_precision_spoken(said, stored, start, end):
    assert resolve(said) == (stored, date.fromisoformat(start), date.fromisoformat(end))


@pytest.mark.parametrize(
    ("said", "stored"),
    table("""
    Tomorrow I start at Acme             | On Feb 12, 2026 I start at Acme
    Today is my first day                | Feb 11, 2026 is my first day
    Yesterday’s match was dull           | The Feb 10, 2026 match was dull
    todays standup is off                | the Feb 11, 2026 standup is off
    tomorrow's the big day               | Feb 12, 2026 is the big day
    The talk tomorrow is off             | The talk on Feb 12, 2026 is off
    I need it by tomorrow.               | I need it by Feb 12, 2026.
    Sam is coming over tomorrow          | Sam is coming over on Feb 12, 2026
    I moved in 2 days ago                | I moved in on Feb 9, 2026
    I'm taking tomorrow off              | I'm taking Feb 12, 2026 off
    I spent last week in bed             | I spent the week of Feb 2, 2026 in bed
    I saw her last month                 | I saw her in January 2026
    I've sung for the last 5 years       | I've sung since 2021
    I'll be away from Friday to Monday   | I'll be away from Friday, Feb 13 to Monday, Feb 16, 2026
    I flew in yesterday and leave Sunday | I flew in on Feb 10, 2026 and leave on Sunday, Feb 15, 2026
    I fly today and back two days later  | I fly on Feb 11, 2026 and back two days later
    I saw Edge of Tomorrow yesterday     | I saw Edge of Tomorrow on Feb 10, 2026
    I heard she's flying on Friday       | I heard she's flying on Friday, Feb 13, 2026
    I'm still sore from Sunday           | I'm still sore from Sunday, Feb 8, 2026
    I accepted a job starting in March   | I accepted a job starting in March 2026
    I gave up 10yrs ago                  | I gave up in 2016
    It's due tomorrow noon               | It's due on Feb 12, 2026 at noon
    My exam is Tomorrow                  | My exam is on Feb 12, 2026
    My son was born yesterday            | My son was born on Feb 10, 2026
    """),
)
def test_the_sentence_stays_grammatical(said, stored):
    assert resolve(said)[0] == stored


@pytest.mark.parametrize(
    "text",
    [
        *("My favourite song is Yesterday", "I read USA Today", "Tomorrow Never Dies is the best Bond film"),
        *("I swim every Tuesday", "I work Monday to Friday", "I row on Monday and Thursday", "I love Paris in April"),
        *("I read it in 2 days", "I haven't skied in three years", "It's my first holiday in 3 years"),
        *("This may be the one", "I sat in the sun", "We march on", "May is my sister", "I got a gift for June"),
        *("I party like there's no tomorrow", "It feels like yesterday", "In today's world you need a degree"),
        *("The last week of the course was hard", "My last year at school was awful", "Black Friday is the worst"),
        *("Two years later I moved", "My birthday is March 3", "I live on the 3rd floor", "Say it in 2000 words"),
        *("We leave by Feb 30", "It's on 3/4/2026", "I'll do it in 999999999999 years", "I watched Friday the 13th"),
    ],
)
def test_what_is_no_date_or_is_unclear_is_left_alone(text):
    assert resolve(text) == (text, None, None)


@pytest.mark.parametrize(
    "text", ["Run `date -d tomorrow` first", "It is on fix-login-today", "I swim from last 3 months"]
)
def test_code_branch_names_and_durations_are_no_dates(text):
    assert resolve(text) == (text, None, None)


def test_a_bare_month_is_not_counted_from_today_in_a_story_of_another_year():
    assert resolve("We met in 2019 and married in June")[0] == "We met in 2019 and married in June"


def test_the_day_is_that_of_the_time_zone():
    late = datetime(2026, 2, 11, 23, 30, tzinfo=UTC)
    assert resolve("I ran today", late, "Asia/Tokyo")[1] == date(2026, 2, 12)
    assert resolve("I ran today", late, "America/Denver")[1] == date(2026, 2, 11)


def test_seasons_follow_the_hemisphere():
    assert resolve("I skied last winter", timezone="Australia/Sydney")[1:] == (date(2025, 6, 1), date(2025, 8, 31))


def test_month_ends_and_leap_days():
    assert resolve("I ran yesterday", datetime(2028, 3, 1, tzinfo=UTC))[1] == date(2028, 2, 29)
    assert resolve("I go a month from today", datetime(2026, 1, 31, tzinfo=UTC))[1] == date(2026, 2, 28)


def test_without_a_time_only_a_full_date_counts():
    texts = ["I leave tomorrow", "I leave on March 3", "I leave tomorrow, on March 3, 2027"]
    day = date(2027, 3, 3)
    assert resolve_all(texts, [None] * 3) == [(texts[0], None, None), (texts[1], None, None), (texts[2], day, day)]


def test_rows_keep_their_order_and_their_own_time():
    texts = ["I ran today", None, "hello", "I ran today", "I ran today"]
    times = [WEDNESDAY, WEDNESDAY, None, datetime(2020, 5, 1, tzinfo=UTC), WEDNESDAY]
    assert [text for text, *_ in resolve_all(texts, times)] == [
        *("I ran on Feb 11, 2026", None, "hello", "I ran on May 1, 2020", "I ran on Feb 11, 2026")
    ]


def test_an_empty_frame_gains_the_columns():
    frame = pl.DataFrame(schema={"text": pl.String, "sent_at": TIME})
    resolved = resolve_dates(frame, timezone="UTC", tag=TAG)
    assert resolved.schema == {**frame.schema, "event_start": pl.Date, "event_end": pl.Date, "resolved": pl.String}


WORDS = sorted({*vocabulary(), *keywords(), "0", "3", "31", "2024", "29th", "I went", "I will", "İ", "."})
PHRASES = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)
TIMES = st.datetimes(datetime(1971, 1, 1), datetime(2090, 1, 1), timezones=st.just(UTC))


@given(st.lists(PHRASES | st.text(max_size=20), min_size=20, max_size=40), TIMES)
def test_any_words_give_an_ordered_range_or_stay_as_they_are(texts, at):
    for said, (stored, start, end) in zip(texts, resolve_all(texts, [at] * len(texts)), strict=True):
        assert start <= end if start else stored == said


@given(st.sampled_from(["tomorrow", "next Friday", "this weekend", "next week", "next month", "in 9 days"]), TIMES)
def test_a_stored_date_reads_the_same_on_any_later_day(words, at):
    stored = resolve(f"I leave {words}", at)
    assert resolve(stored[0], datetime(2095, 1, 1, tzinfo=UTC)) == stored
