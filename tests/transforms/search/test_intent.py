import polars as pl
import pytest

from memsift.transforms.search.intent import intent
from memsift.transforms.search.terms import related_terms, terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("When is my dentist appointment?", "personal"),
        ("Write a toast, I’m the best man", "personal"),
        ("Which vendor did we pick?", "personal"),
        ("When is the launch?", "open"),
        ("Suggest somewhere for dinner", "open"),
        ("I need a word for tired", "open"),
        ('Translate "my train is late" into Dutch', "general"),
        ("How do I sharpen a chisel?", "general"),
        ("What is 12 × 14?", "general"),
        ("Thanks a lot, that helps!", "small_talk"),
        ("", "small_talk"),
        ("What's your job?", "small_talk"),
        ("Why do owls hoot?", "general"),
        ("Are the invoices sent?", "open"),
    ],
)
def test_the_kind_of_a_request(text, expected):
    assert intent(text, terms(pl.Series([text]))[0], names_someone=False) == expected


def test_naming_a_known_person_makes_any_request_personal():
    assert intent("Write a card for Ana", ["write", "card", "ana"], names_someone=True) == "personal"


def test_related_terms_are_stems_and_point_one_way():
    assert "puppi" in related_terms()["pet"]
    assert "pet" not in related_terms()["dog"]
