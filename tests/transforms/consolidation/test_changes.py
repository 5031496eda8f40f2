from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

SUPERSEDED = [
    # Home and work
    "I am based in Toronto | I just relocated to Calgary for work",
    "I live in Lisbon, so I will bring custard tarts | Personal news: I have moved to Berlin",
    "I rent a flat in Vienna | Graz is home now",
    "I live in Portugal | I live in Madrid",
    "I live in Seattle | I do not live in Seattle anymore",
    "I work for Siemens | I started a new job at Bosch",
    "I work at Deloitte | I left Deloitte",
    "I work at Asda | I forgot to mention that I joined Globex a few days ago",
    "I live in Seoul | I moved to Busan last week",
    "I drive a Kia | I sold my Kia, best decision ever",
    "I work at Tesco | I got laid off",
    "I am a junior developer | I got promoted to senior developer",
    "I am on the payments team | I am on the growth team now",
    # Private life
    "I am vegetarian | I eat meat again",
    "I am pescatarian | I went fully vegan",
    "I am single | I got engaged to Marco",
    "I am dating Luis | Luis and I broke up",
    "I am 29 | I just turned 30",
    "I have two kids | I have three kids now",
    "My manager is Helen | Dev is my manager now",
    "My phone number is 555 0142 | My new number is 555 0199",
    # Likes, habits and possessions
    "My favourite band is Wilco | Low is my new favorite band",
    "I love running | I hate running now",
    "I smoke a pack a day | I quit smoking",
    "I sing in a choir on Tuesdays | I quit the choir",
    "I play tennis on Saturdays | I no longer play tennis",
    "I drive a Honda Civic | I sold the Civic and bought a Tesla",
    "I have a cat named Olive | My cat Olive passed away",
    "I bank with Monzo | I bank with Starling now",
    "I run 5k every morning | I run 8k every morning now",
    "I take 10mg of lisinopril daily | I am on 20mg of lisinopril now",
    # Decisions and dates
    "We decided to use MongoDB for the orders service | We are switching the orders service to Postgres",
    "We chose Vue for the dashboard | ben: Change of plan, we are going with React for the dashboard",
    "We agreed to hire a contractor | We decided against hiring a contractor",
    "We will host on Heroku | We will host on Render instead",
    "I am planning to visit Peru | The Peru trip is off",
    "The report deadline is March 3 | The deadline got pushed to March 17",
    "2025-01-10 The launch is on March 3 | 2025-04-01 ben: The launch slipped to May 5",
    "My interview is on June 20 | They moved my interview to June 24",
    "Book club is on Thursdays | Book club moved to Mondays",
    "Standup is at 9am | Standup's at 9:30 from now on",
    "Our wedding is on May 6 | We postponed the wedding until spring 2026",
    # Hearsay gives way
    "ben: Ana works at Oracle | I work at Nvidia",
    "Kim lives in Perth | Kim moved to Hobart",
    # Without a time
    "undated I live in Oslo | undated I moved to Porto",
]
BOTH_HOLD = [
    "I speak French | I speak German now",
    "I am allergic to penicillin | I am allergic to latex",
    "I am a dentist | I am actually a decent cook",
    "I live in Italy | I live in Turin",
    "I live in Leeds | My sister moved to Seville",
    "I live in Leeds | ben: I moved to Seville",
    "I live in Leeds | I moved to Sales",
    "I live in Leeds | I live in sweatpants",
    "I live in Leeds | I might move to York",
    "I live in Leeds | In my novel, I live in Paris",
    "I live in Leeds | I moved to London in 2009",
    "I work at Uber | I also work at Pret on weekends",
    "I work at Acme | I used to work at Globex",
    "I work at Google | I work at Google Zurich",
    "I am vegetarian | I went vegan for a week",
    "I drink coffee every day | I do not drink coffee after 3pm",
    "I drink wine | I stopped drinking wine on weekdays in January 2025",
    "I drink wine | I stopped drinking wine, except at weddings",
    "The launch is 4 October | The launch is at 9am",
    "I love Italy | I do not like Italy in August",
    "I play guitar | I sold my guitar",
    "I run a bakery | I stopped running",
    "I have an iPhone | I got a new Samsung TV",
    "I swim on Mondays | I now swim on Fridays too",
    "My favourite film is Alien | My favourite book is Dune",
    "My favourite cafe is Brew | My favourite cafe is near the station",
    "My manager is Helen | My manager is OOO",
    "My colleague works at Sony | My colleague works at Sega",
    "My 4-year-old son is scared of dogs | My 9-year-old son is not scared of dogs",
    "I use Vim | ben: I use Emacs now",
    "We use Postgres for billing | We use Redis for caching now",
    "I have a call with Nina on July 2 | My call with Omar moved to July 9",
    "2025-01-10 My dentist appointment is on March 3 | 2025-06-01 My dentist appointment moved to July 9",
    "The tax deadline is May 3 | The essay deadline is May 5 | The deadline moved to May 9",
    # Hearsay does not override, and messages without a time have no order across conversations
    "I am vegan | ben: Ana is not vegan anymore",
    "undated ana@a: I live in Oslo | undated ana@b: I moved to Porto",
    # Near-identical wording
    "I paid 40 euros for the lamp | I paid 90 euros for the lamp",
    "I like Bob | I like Rob",
    "I can swim | ben: I can swim",
    "2025-01-10 I saw a comet yesterday | 2025-01-11 I saw a comet yesterday",
    "2025-01-10 I went swimming | 2025-01-11 I went swimming",
    "Bob likes my car | ben: Bob likes my car",
    "Kim likes tea | I think Kim likes tea",
    "I use C++ at work | I also use C# at work",
]
REPEATS = [
    "I really love hiking | i love hiking!!",
    "I am lactose intolerant | Like I said, I am lactose intolerant",
    "I work as a nurse | I am a nurse",
    "I work at Wise as an engineer | I am an engineer at Wise",
    "My daughter's name is Zoe | I have a daughter called Zoe",
    "My birthday is 4 October | My birthday is on October 4th",
    "I have two cats | I have got 2 cats",
    "I cannot stand mushrooms | I hate mushrooms",
    "I am allergic to cats | I have a cat allergy",
    "I enjoy baking bread | I love to bake bread",
    "My favorite sport is tennis | Tennis is my favourite sport",
    "I live in Bonn | Bonn is where I live | I am based in Bonn",
]
# What the shipped pair model gets wrong. Mend these with examples of their kind, and not with these sentences.
MISSED = {
    "I am single | I got engaged to Marco",
    "I drink wine | I stopped drinking wine, except at weddings",
    "I love Italy | I do not like Italy in August",
    "I rent a flat in Vienna | Graz is home now",
    "I work at Asda | I forgot to mention that I joined Globex a few days ago",
    "I bank with Monzo | I bank with Starling now",
    "We chose Vue for the dashboard | ben: Change of plan, we are going with React for the dashboard",
    "I live in Leeds | In my novel, I live in Paris",
    "I drink coffee every day | I do not drink coffee after 3pm",
    "I play guitar | I sold my guitar",
    "I run a bakery | I stopped running",
    "My colleague works at Sony | My colleague works at Sega",
    "My 4-year-old son is scared of dogs | My 9-year-old son is not scared of dogs",
    "2025-01-10 My dentist appointment is on March 3 | 2025-06-01 My dentist appointment moved to July 9",
    "The tax deadline is May 3 | The essay deadline is May 5 | The deadline moved to May 9",
    "I paid 40 euros for the lamp | I paid 90 euros for the lamp",
    "My daughter's name is Zoe | I have a daughter called Zoe",
}
CHATS = [*SUPERSEDED, *BOTH_HOLD, *REPEATS]


def cases(chats):
    missed = pytest.mark.xfail(reason="a known miss of the pair model")
    return [pytest.param(chat, marks=[missed] if chat in MISSED else []) for chat in chats]


@pytest.fixture(scope="module")
def judged(chats):
    return chats.all_kept(*CHATS)


@pytest.fixture(scope="module")
def result(chats, judged):
    return chats.fold(*judged)


@pytest.mark.parametrize("chat", cases(SUPERSEDED))
def test_a_contradiction_supersedes(result, chat):
    old, new = result.memories.filter(scope=chat).to_dicts()
    assert (old["status"], old["superseded_by"], old["valid_until"]) == (
        "superseded",
        new["memory_id"],
        new["observed_at"],
    )
    assert (new["status"], new["superseded_by"]) == ("active", None)


@pytest.mark.parametrize("chat", cases(BOTH_HOLD))
def test_what_can_both_hold_stays(result, chat):
    assert result.memories.filter(scope=chat)["status"].to_list() == ["active"] * len(chat.split(" | "))


@pytest.mark.parametrize("chat", cases(REPEATS))
def test_a_repeat_is_one_memory_with_all_sources(result, chat):
    turns = [f"{chat}/{turn}" for turn in range(len(chat.split(" | ")))]
    assert result.memories.filter(scope=chat).select("status", "source_message_ids").rows() == [("active", turns)]
    assert result.citations.filter(scope=chat).select("message_id", "primary").rows() == [
        (t, t == turns[0]) for t in turns
    ]


@pytest.mark.parametrize(
    "chat",
    [
        "I prefer tea to coffee | I prefer coffee to tea",
        "I have 2 cats and 3 dogs | I've got 3 cats and 2 dogs",
        "I use C++ at work | I use C# at work",
        "I eat fish | I do not eat fish",
    ],
)
def test_what_only_looks_alike_is_no_repeat(chats, chat):
    assert chats.consolidated(chat).memories.height == 2


@pytest.mark.parametrize(
    ("first", "then"),
    [("I work at Siemens", "I no longer work at Siemens"), ("Always install with npm", "Stop using npm, use pnpm")],
)
def test_a_plain_change_is_noticed_in_a_long_history(chats, first, then):
    things = ("kayak", "banjo", "telescope", "tortoise", "loom", "kiln", "drone", "canoe", "trumpet", "parrot")
    between = [f"2025-02-01 I {verb} a {thing}" for thing in things for verb in ("own", "once painted")]
    memories = chats.consolidated(" | ".join([f"2025-01-01 {first}", *between, f"2025-06-01 {then}"])).memories
    assert memories["status"].to_list() == ["superseded"] + ["active"] * (memories.height - 1)


def test_an_old_move_that_is_told_late_replaces_nothing(chats):
    chat = "I live in Hull | Just so you know, I moved to Leeds in 2015"
    assert chats.consolidated(chat).memories["status"].to_list() == ["active", "active"]


def test_confirmed_hearsay_becomes_a_fact_and_keeps_its_id(chats):
    decisions, drafts = chats.all_kept("ben: Ana loves opera | I love opera")
    (before,) = chats.fold(decisions, drafts.head(1)).memories.to_dicts()
    (after,) = chats.fold(decisions, drafts).memories.to_dicts()
    assert (before["trust"], after["trust"], after["source_username"]) == ("hearsay", "fact", "ana")
    assert (after["memory_id"], after["source_message_ids"]) == (before["memory_id"], list(drafts["message_id"][::-1]))


def test_a_return_is_a_new_memory_and_history_is_kept(chats):
    memories = chats.consolidated("I live in Lyon | I moved to Nantes | I live in Lyon").memories
    assert memories["superseded_by"].to_list() == [*memories["memory_id"][1:], None]


def test_when_it_was_said_decides_and_not_its_place_in_the_file(chats):
    memories = chats.consolidated("2025-06-01 I live in Porto | 2025-01-01 I live in Oslo").memories
    assert dict(memories.select("text", "status").rows()) == {
        "Ana lives in Porto": "active",
        "Ana lives in Oslo": "superseded",
    }


def test_scopes_are_never_crossed(chats):
    result = chats.consolidated("I live in Oslo | Priya likes tea", "ben: hi | I moved to Porto | Priya likes tea")
    assert result.memories["status"].to_list() == ["active"] * 4
    assert result.memories["memory_id"].is_unique().all()
    assert result.people["person_id"].is_unique().all()


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32 - 1), scopes=st.sets(st.sampled_from(CHATS), min_size=1))
def test_neither_row_order_nor_other_scopes_matter(chats, judged, result, seed, scopes):
    these = pl.col("scope").is_in(list(scopes))
    shuffled = chats.fold(*(rows.filter(these).sample(fraction=1, shuffle=True, seed=seed) for rows in judged))
    for table, expected in zip(shuffled, result, strict=True):
        assert_frame_equal(table, expected.filter(these))


@pytest.mark.parametrize("chat", [("",), ("🙂 | $1 (.* | 私は東京に住んでいます",)])
def test_odd_input_loses_nothing(chats, chat):
    decisions, drafts = chats.all_kept(*chat)
    assert chats.fold(decisions, drafts).memories["text"].to_list() == drafts.filter("accepted")["text"].to_list()


def test_lifetimes_are_off_by_default_and_go_by_type(chats):
    judged = chats.all_kept("2020-01-01 I need to call the bank | 2025-01-01 I need to buy paint")
    for options in ({}, {"fact_days": 30}):
        assert chats.fold(*judged, **options).memories["status"].to_list() == ["active", "active"]
    assert chats.fold(*judged, task_days=30).memories.select("status", "valid_until").rows() == [
        ("expired", datetime(2020, 1, 31, 12, tzinfo=UTC)),
        ("active", None),
    ]


@pytest.mark.parametrize(
    "chat",
    [
        "2024-01-01 I like tea | 2024-12-20 I like tea | 2025-01-01 ben: hi",
        "2024-01-01 I am flying to Lima on December 20, 2024 | 2025-01-01 ben: hi",
        "undated I like tea | 2025-01-01 ben: hi",
    ],
)
def test_a_lifetime_runs_from_the_last_mention_or_the_event(chats, chat):
    assert chats.consolidated(chat, preference_days=30, plan_days=30).memories["status"].to_list() == ["active"]


def test_under_the_threshold_both_stay_as_rivals(chats):
    result = chats.consolidated("I live in Lyon | I moved to Nantes", replace_from=1)
    old, new = result.memories["memory_id"]
    assert result.memories["status"].to_list() == ["active", "active"]
    assert result.changes.select("memory_id", "later_id", "applied").rows() == [(old, new, False)]


@pytest.mark.parametrize(
    "ending", ["Please remove calling the plumber from my to-do list", "You can take that off my list"]
)
def test_a_sentence_that_is_no_memory_can_end_one(chats, ending):
    chat = f"I need to call the plumber | 2026-02-13 {ending}"
    result = chats.fold(*chats.judge(chat))
    assert result.memories.select("status", "superseded_by").rows() == [("superseded", None)]
    assert result.changes.select("message_id", "applied").rows() == [(f"{chat}/1", True)]


def test_the_same_answer_to_two_questions_is_no_repeat(chats):
    chat = "ben: Is your car electric? | Yes | ben: Is your flat rented? | Yes"
    texts = chats.fold(*chats.all_kept(chat)).memories["text"]
    assert texts.str.contains('answered: "Yes"').sum() == 2
