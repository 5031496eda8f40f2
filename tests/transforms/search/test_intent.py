import pytest

from memsift.transforms.search.intent import Intent, asks_only_of_self, in_first_person, read_words, wants_newest
from memsift.transforms.search.terms import related_terms


def words(text):
    return read_words([text])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Which race did I run last?", True),
        ("What was the last thing that Ben cooked?", True),
        ("Where did we eat last time?", True),
        ("My latest invoice", True),
        ("Whom did we hire most recently?", True),
        ("How long was my last holiday?", True),
        ("What is Ben's last name?", False),
        ("Where was I last Tuesday?", False),
        ("How long did the strike last?", False),
        ('Who lent me "The Last Unicorn"?', False),
        ("", False),
    ],
)
def test_asking_for_the_latest(text, expected):
    assert wants_newest(words(text)) == expected


def test_my_settles_a_doubtful_request_unless_it_is_quoted():
    doubtful = Intent(own=0.4, known=0.2, task=0.4)
    assert asks_only_of_self(words("code for my locker"), doubtful)
    assert not asks_only_of_self(words('code for "my locker"'), doubtful)
    assert not asks_only_of_self(words("When is my team's picnic?"), Intent(own=0.2, known=0.8))


def test_a_speaker_is_searched_for_in_the_first_person():
    assert in_first_person(words("Does Ana Silva like Ben’s  dog?"), [range(1, 3), range(4, 5)]) == "do I like my  dog?"


def test_naming_a_known_person_makes_a_task_a_question_but_leaves_thanks_alone():
    assert Intent(task=1).naming_someone(and_nothing_else=False).asks == 1
    assert Intent(social=1).naming_someone(and_nothing_else=False).asks == 0
    assert Intent(social=1).naming_someone(and_nothing_else=True).asks == 1


def test_related_terms_are_stems_and_point_one_way():
    assert "puppi" in related_terms()["pet"]
    assert "pet" not in related_terms()["dog"]
