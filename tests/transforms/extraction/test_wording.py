import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from memsift.transforms.extraction import ExtractionOptions
from memsift.transforms.schemas import MEMORY_TYPES

REWRITES = {
    "I cannot sleep without a fan": "Ana cannot sleep without a fan",
    "Thai food is my favourite and my first choice when I eat out": (
        "Thai food is Ana's favourite and their first choice when they eat out"
    ),
    "I study botany": "Ana studies botany",
    "I've got two ferrets": "Ana has got two ferrets",
    "i dont drink": "Ana doesn't drink",
    "I might switch to a 4-day week": "Ana might switch to a 4-day week",
    "I usually read before bed": "Ana usually reads before bed",
    "A thriller I read and loved is Rebecca": "A thriller Ana read and loved is Rebecca",
    "I quit smoking": "Ana quit smoking",
    "I vlog on weekends": "Ana vlogs on weekends",
    "I run, swim and cycle": "Ana runs, swims and cycles",
    "I like to swim and run": "Ana likes to swim and run",
    "I don't eat meat or drink milk": "Ana doesn't eat meat or drink milk",
    "I told my sister I'm moving": "Ana told their sister Ana is moving",
    "My parents sold their house to my cousin": "Ana's parents sold their house to Ana's cousin",
    "Tom and I love hiking": "Tom and Ana love hiking",
    "Me and my wife are renovating": "Ana and their wife are renovating",
    'I love "My Way" and Catch Me If You Can': 'Ana loves "My Way" and Catch Me If You Can',
    "My site is https://example.org/my/i": "Ana's site is https://example.org/my/i",
    "We chose Postgres for billing": "Ana said they chose Postgres for billing",
    "I hate fennel, it tastes odd to me": "Ana hates fennel, it tastes odd to them",
    "I decided to sell the van and buy a bike": "Ana decided to sell the van and buy a bike",
    "I like the songs Noor and I wrote": "Ana likes the songs Noor and Ana wrote",
    "Big news: my dad is a grandfather": "Ana's dad is a grandfather",
    "The audit is on Friday": "Ana said the audit is on Friday, Feb 13, 2026",
    "Walking to work and seeing the river calms me": "Walking to work and seeing the river calms Ana",
    "Kelly went to Quito": "Kelly went to Quito",
    "Excited about the new allotment": "Ana is excited about the new allotment",
    "I took a day off to repaint and rest my back": "Ana took a day off to repaint and rest their back",
    "I listen to podcasts and cook at night": "Ana listens to podcasts and cooks at night",
    "I'm on a low-salt diet right now": "Ana is on a low-salt diet right now",
    "I row on Sunday mornings": "Ana rows on Sunday mornings",
    "I named the kitten Pepper | Pepper has a sore paw": "Pepper has a sore paw",
    "Baking bread and mending clocks are my hobbies": "Baking bread and mending clocks are Ana's hobbies",
    "I got a B- in Latin": "Ana got a B- in Latin",
    "I use Let's Encrypt": "Ana uses Let's Encrypt",
    "The office closes at six": "Ana said the office closes at six",
    "ben: hi | Oh wow, Ben, I adopted a lurcher lol": "Ana adopted a lurcher",
    "ben: hi | You owe me 50 euros": "Ben owes Ana 50 euros",
    "Been learning Welsh": "Ana has been learning Welsh",
    "Moving to Lisbon tomorrow": "Ana is moving to Lisbon on Feb 12, 2026",
    "Moving to Lisbon was hard": "Ana said moving to Lisbon was hard",
    "[photo: a red canoe]": "Ana shared a photo of a red canoe",
    "I avoid:\n- walnuts\n- kiwi": "Ana avoids: walnuts; kiwi",
    ":tada: I passed my welding exam": "Ana passed their welding exam",
    "I stage files with git add -u and rsync -i": "Ana stages files with git add -u and rsync -i",
    "I've joined a choir and love it": "Ana has joined a choir and loves it",
    "Packing for a race, I take two of everything": "Packing for a race, Ana takes two of everything",
    "While I don't ski, I'm keen on skating": "While Ana doesn't ski, they are keen on skating",
    "(I grew up in Ghent)": "Ana grew up in Ghent",
    "ben: hi | I teach music theory Ben!": "Ana teaches music theory",
    "ben: hi | My manager is now Ben": "Ana's manager is now Ben",
    "ben: hi | I share a desk with Ben": "Ana shares a desk with Ben",
    "I keep notes at https://example.org/... in one folder": "Ana keeps notes at https://example.org/... in one folder",
    # Facts inside requests and questions
    "I'm allergic to nuts, find me a recipe": "Ana is allergic to nuts",
    "What should I cook, given that I'm vegan?": "Ana is vegan",
    "I don't think I'm allergic to nuts": "Ana doesn't think they are allergic to nuts",
    # Replies
    "ben: @ana do you play bridge? | Yes": "Ana plays bridge",
    "ben: Are you vegetarian? | Yes": "Ana is vegetarian",
    "ben: Do you work at Acme? | nope": "Ana does not work at Acme",
    "ben: Did you pass the exam? | I did!": "Ana did pass the exam",
    "ben: When is your exam? | Tomorrow": "Ana's exam is on Feb 12, 2026",
    "ben: How old is your daughter? | 12": "Ana's daughter is 12",
    "assistant: Where did you grow up? | Tromsø": "Ana did grow up in Tromsø",
    "I sold the van | assistant: When? | Monday": "Ana sold the van on Monday, Feb 9, 2026",
    "I sold the van last week | assistant: When? | Monday": "Ana sold the van in the week of Feb 2, 2026 (Monday)",
    "I have a scan | assistant: When? | Tomorrow": "Ana has a scan on Feb 12, 2026",
    # Referents
    "I had lunch with Priya | I'm seeing her tomorrow": "Ana is seeing Priya on Feb 12, 2026",
    "ben: How is your sister? | She just had a baby": "Ana's sister just had a baby",
    "I saw Noor | I gave the keys to Noor for her trip": "Ana gave the keys to Noor for her trip",
}
QUOTES = {
    "We met the owners and they liked us": 'Ana said: "We met the owners and they liked us"',
    "ben: Priya and Mei visited | She breeds racing pigeons": 'Ana said: "She breeds racing pigeons"',
    "ben: My brother visited | She breeds racing pigeons": 'Ana said: "She breeds racing pigeons"',
    "2026-02-01 I met Noor | She breeds racing pigeons": 'Ana said: "She breeds racing pigeons"',
    "ben: hi | cat: hi | You owe me 50 euros": 'Ana said: "You owe me 50 euros"',
    "ben: hi | Running lets you clear your head": 'Ana said: "Running lets you clear your head"',
    "ben: hi | cat: hi | @Ben the council uses QGIS": 'Ana said: "@Ben the council uses QGIS"',
    "Always answer in French": 'Ana instructed: "Always answer in French"',
    "ben: Why did you go yesterday? | Work": 'Asked "Why did you go on Feb 10, 2026?", Ana answered: "Work"',
    "ben: When did you land? | Monday": 'Asked "When did you land?", Ana answered: "On Monday, Feb 9, 2026"',
    "ben: Do you still work at Acme? | nope": 'Asked "Do you still work at Acme?", Ana answered: "nope"',
    "ben: Is your car electric? | No": 'Asked "Is your car electric?", Ana answered: "No"',
    "Ich wohne in Köln und arbeite bei der Bahn.": 'Ana said: "Ich wohne in Köln und arbeite bei der Bahn."',
}
TYPES = {
    "I can't stand coriander": "preference",
    "My brother runs a bakery": "fact",
    "I broke my wrist": "event",
    "I fly to Malta tomorrow": "plan",
    "We decided to use Terraform from now on": "decision",
    "I need to renew my visa": "task",
}
SEVERAL = {
    "I live in Hull and teach piano": ["Ana lives in Hull", "Ana teaches piano"],
    "I'm a pharmacist and my wife is a pilot": ["Ana is a pharmacist", "Ana's wife is a pilot"],
    "I bought a tandem and ride it to work": ["Ana bought a tandem and rides it to work"],
    "I bought a tandem. It was built in Leeds.": ["Ana bought a tandem. It was built in Leeds"],
}
CHATS = [*REWRITES, *QUOTES, *TYPES, *SEVERAL]
LISTED = re.sub("#.*", "", Path(__file__).with_name("names.txt").read_text(encoding="utf-8"))
NAMES = sorted(set(re.findall(r"\w+", LISTED.title())))


@pytest.fixture(scope="module")
def drafts(chats):
    return chats.all_kept(*CHATS)[1]


def last(drafts, chat):
    return drafts.filter(scope=chat).row(-1, named=True)


@pytest.mark.parametrize(("chat", "text"), [*REWRITES.items(), *QUOTES.items()])
def test_wording(drafts, chat, text):
    draft = last(drafts, chat)
    assert (draft["reason"], draft["text"], draft["quote"]) == (None, text, chat in QUOTES)


@pytest.mark.parametrize(("chat", "kind"), TYPES.items())
def test_types(drafts, chat, kind):
    assert last(drafts, chat)["type"] == kind


@pytest.mark.parametrize(("chat", "texts"), SEVERAL.items())
def test_one_fact_to_a_memory(drafts, chat, texts):
    assert drafts.filter("accepted", scope=chat).select("fact", "text").rows() == list(enumerate(texts))


@pytest.mark.parametrize(
    ("chat", "tier"),
    [
        ("I have worked at the Hull ferry terminal since 2019", "lasting"),
        ("I have worked at that terminal since 2019", "detail"),
        ("My aunt has been the head chef there for ten years", "detail"),
        ("I am training as a midwife this year", "lasting"),
        ("I'm allergic to sesame, is that in this recipe?", "lasting"),
    ],
)
def test_a_fact_is_not_lasting_if_its_own_words_point_outside_it(chats, chat, tier):
    draft = last(chats.judge(chat)[1], chat)
    assert (draft["tier"], draft["quote"]) == (tier, tier == "detail")


def test_a_clause_with_an_orphan_is_parted_from_the_fact_before_it(chats):
    _, drafts = chats.judge("I work as a stonemason, and I carved this for the cathedral")
    assert drafts.select("text", "tier").rows() == [
        ("Ana works as a stonemason", "lasting"),
        ('Ana said: "I carved this for the cathedral"', "detail"),
    ]


def test_a_reply_to_when_takes_nothing_from_another_chat(chats):
    chat = "assistant: When? | Monday"
    assert last(chats.all_kept("I sold the van", chat)[1], chat) == last(chats.all_kept(chat)[1], chat)


def test_a_reply_that_narrows_a_date_keeps_its_range(drafts):
    draft = last(drafts, "I sold the van last week | assistant: When? | Monday")
    assert (str(draft["event_start"]), str(draft["event_end"])) == ("2026-02-02", "2026-02-08")


def test_what_may_be_pasted_is_quoted(chats):
    scored = chats.scored("I own a vineyard. I keep geese. I sell cider.").with_columns(
        looks_like=pl.lit("quoted_text")
    )
    quotes = [chats.drafts(scored.with_columns(storable=score))["quote"][0] for score in (0.1, 0.9)]
    assert quotes == [True, False]


def test_a_full_name_is_given_once(chats):
    _, drafts = chats.all_kept("ana.ribeiro: My sons swim, so I drive a lot")
    assert drafts["text"].item() == "Ana Ribeiro's sons swim, so Ana drives a lot"


def test_the_claim_stays_in_the_first_person(drafts):
    assert last(drafts, "ben: Are you vegetarian? | Yes")["claim"] == "I am vegetarian"
    assert last(drafts, "Moving to Lisbon tomorrow")["claim"] == "I'm moving to Lisbon tomorrow"


@pytest.mark.parametrize(
    ("chat", "turns"),
    [
        ("ben: Are you vegetarian? | Yes", [1, 0]),
        ("I had lunch with Priya | I'm seeing her tomorrow", [1, 0]),
        ("ben: My brother visited | She breeds racing pigeons", [1]),
        ("ben: hi | You owe me 50 euros", [1]),
    ],
)
def test_only_the_messages_used_are_cited(drafts, chat, turns):
    assert last(drafts, chat)["source_message_ids"] == [f"{chat}/{turn}" for turn in turns]


def test_hedges_and_quotes_lower_the_confidence(drafts):
    chats = ("I study botany", "ben: hi | cat: hi | You owe me 50 euros", "I might switch to a 4-day week")
    plain, quoted, hedged = (last(drafts, chat)["confidence"] for chat in chats)
    assert 1 > plain > quoted > hedged > ExtractionOptions().min_confidence


def test_a_draft_does_not_depend_on_other_conversations(chats, drafts):
    some = CHATS[::-3]
    _, alone = chats.all_kept(*some)
    order = ("message_id", "sentence", "fact")
    assert alone.sort(order).equals(drafts.filter(pl.col("scope").is_in(some)).sort(order))


def test_trusted_text_is_stored_as_written(chats):
    chat = "Priya is my manager | hey,  is she away tomorrow?"
    draft = last(chats.judge(chat, trusted=True)[1], chat)
    assert (draft["text"], draft["tier"], draft["confidence"]) == ("hey,  is she away tomorrow?", "lasting", 1)
    assert draft["source_message_ids"] == [f"{chat}/1"]


def test_a_sentence_that_held_a_secret_offers_no_referent(chats):
    _, drafts = chats.all_kept("My cousin Noor uses [secret:pin] | She breeds racing pigeons")
    assert drafts["text"].to_list() == ['Ana said: "She breeds racing pigeons"']


def test_attachments_can_be_switched_off(chats):
    decisions, _ = chats.judge("[photo: a red canoe]", settings={"extraction.attachments": False})
    assert decisions["reason"].to_list() == ["attachment"]


def test_a_message_with_no_time_or_name_still_gives_a_memory(chats):
    _, drafts = chats.all_kept("undated user: I fly to Malta tomorrow", speaker_name=None)
    assert drafts.select("text", "event_start").row(0) == ("User flies to Malta tomorrow", None)


def test_a_messages_own_offset_says_what_tomorrow_is(chats):
    _, drafts = chats.all_kept("I fly to Malta tomorrow", utc_offset=13 * 60)
    assert drafts["text"].item() == "Ana flies to Malta on Feb 13, 2026"


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("{} likes sushi", "{} likes sushi"),
        ("{} bought a flat in Bath", "{} bought a flat in Bath"),
        ("{} from payroll is leaving", "{} from payroll is leaving"),
        ("I share an office with {}", "Ana shares an office with {}"),
    ],
)
def test_a_memory_is_the_same_whoever_is_named_in_it(chats, said, stored):
    assert len(NAMES) >= 500
    _, drafts = chats.all_kept(*map(said.format, NAMES))
    assert dict(drafts.select("scope", "text").rows()) == {said.format(name): stored.format(name) for name in NAMES}


def test_a_memory_is_the_same_whoever_says_it(chats):
    texts = {name: f"{name} sold their van on Feb 10, 2026" for name in NAMES}
    chat = "I sold my van yesterday"
    rows = [
        row | {"part_id": name, "message_id": name, "speaker_name": name} for name in NAMES for row in chats.rows(chat)
    ]
    assert dict(chats.judge_rows(rows)[1].select("speaker_name", "text").rows()) == texts


LITERALS = st.from_regex(
    r"(--?[uiIm][a-z]{0,3}|\./(i|my|me)/[a-z]{2,4}|`(i|my) [a-z]{2,4}`"
    r"|(i|my|u)_[a-z]{2,4}|https://x\.org/(i|my)|I/O|\"My [a-z]{3}\")",
    fullmatch=True,
)
FRAMES = ("I always build with {} and {}", "My script needs {} before {}", "{} is what we use, never {}")


@given(st.lists(st.tuples(st.sampled_from(FRAMES), LITERALS, LITERALS), min_size=30, max_size=30, unique=True))
@settings(max_examples=2, phases=[Phase.generate])
def test_commands_paths_and_flags_survive_as_typed(chats, examples):
    said = {frame.format(*literals): literals for frame, *literals in examples}
    for scope, text in chats.all_kept(*said)[1].group_by("scope").agg(pl.col("text").str.join(" ")).rows():
        assert [literal for literal in said[scope] if literal not in text] == [], text


EDITED = {"i", "i'm", "i've", "me", "my", "we", "our", "am", "have", "do", "don't", "run", "like"}
PUT_IN = {"ana", "ana's", "said", "asked", "instructed", "they", "them", "their", "is", "are", "has", "have", "does"}
PUT_IN |= {"doesn't", "runs", "likes"}
WORDS = st.sampled_from(
    [*sorted(EDITED), "and", "it", "not", "Zoë", "oboe", "tehs", "42", "gonna", "u", "$1", "{}", "?", ","]
)


@given(st.lists(st.lists(WORDS, min_size=2, max_size=10).map(" ".join), min_size=40, max_size=40, unique=True))
@settings(max_examples=2, phases=[Phase.generate])
def test_no_word_is_changed_or_made_up_outside_the_closed_set_of_edits(chats, texts):
    decisions, drafts = chats.all_kept(*texts)
    assert set(drafts["message_id"]) == set(decisions.filter(pl.col("rule_reason").is_null())["message_id"])
    assert set(drafts["type"]) <= set(MEMORY_TYPES)
    said = decisions.select("message_id", "sentence", "statement")
    for text, statement, (first, end) in (
        drafts.join(said, on=["message_id", "sentence"])
        .drop_nulls("span")
        .filter(pl.col("continued").is_null(), pl.col("embedded").is_not_null())
        .select("text", "statement", "span")
        .rows()
    ):
        typed, stored = (re.findall(r"[\w'$]+", each.lower()) for each in (statement[first:end], text))
        assert [word for word in stored if word not in EDITED | PUT_IN] == [
            word for word in typed if word not in EDITED
        ]
