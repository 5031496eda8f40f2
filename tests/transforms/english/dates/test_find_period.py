from datetime import date

import pytest

from memsift.models.encoder import EncoderOptions
from memsift.models.selector import tagger
from memsift.transforms.english.dates import find_period
from memsift.transforms.search.intent import read_words

TODAY = date(2026, 2, 11)


def period_of(query, today):
    return find_period(read_words([query], tagger(EncoderOptions().model))[0], today)


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("What did Ana cook yesterday?", "2026-02-10", "2026-02-10"),
        ("Where was Ben last May?", "2025-05-01", "2025-05-31"),
        ("What did Ben start in the summer?", "2025-06-01", "2025-08-31"),
        ("What is Ana doing in November?", "2026-11-01", "2026-11-30"),
        ('What did Ana cook in "May 2020"?', "2020-05-01", "2020-05-31"),
        ("November invoices", "2025-11-01", "2025-11-30"),
        ("What were the 2024 goals?", "2024-01-01", "2024-12-31"),
        ("Who called on 9 June, 2021?", "2021-06-09", "2021-06-09"),
        ("the first week of April 2022", "2022-04-01", "2022-04-07"),
        ("the second half of 2022", "2022-07-01", "2022-12-31"),
        ("the Sunday before March 3, 2022", "2022-02-27", "2022-02-27"),
        ("trips between 2019 and 2021", "2019-01-01", "2021-12-31"),
        ("What has changed since March?", "2025-03-01", "2026-02-11"),
    ],
)
def test_the_period_that_a_query_names(query, start, end):
    assert period_of(query, TODAY) == (date.fromisoformat(start), date.fromisoformat(end))


@pytest.mark.parametrize(
    "query",
    ["", "What does Ana like?", "Who is June?", "What may Ben want?", "When is Ana's first day?", "What is 2020 + 7?"],
)
def test_a_query_that_names_none(query):
    assert period_of(query, TODAY) is None


def test_without_today_only_a_full_date_counts():
    assert period_of("Where was Ben last May?", None) is None
    assert period_of("Where was Ben in May 2020?", None) == (date(2020, 5, 1), date(2020, 5, 31))
