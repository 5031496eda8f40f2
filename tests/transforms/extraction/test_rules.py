from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsift.transforms.extraction import ExtractionOptions, extract
from memsift.transforms.extraction.rejections import DETAILS
from memsift.transforms.schemas import DRAFTS, MEMORY_TYPES, MESSAGES
from memsift.transforms.sentences.splitting import SentenceOptions, split_sentences

# A chat is its lines joined by " | ". Ana says a line that names no speaker.
REWRITES = {
    "I study botany": "Ana studies botany",
    "I've got two ferrets": "Ana has two ferrets",
    "i dont drink": "Ana does not drink",
    "I might switch to a 4-day week": "Ana might switch to a 4-day week",
    "I usually read before bed": "Ana usually reads before bed",
    "I quit smoking": "Ana quit smoking",
    "I run, swim and cycle": "Ana runs, swims and cycles",
    "I like to swim and run": "Ana likes to swim and run",
    "I live in Oslo and I teach piano": "Ana lives in Oslo and teaches piano",
    "I don't eat meat or drink milk": "Ana does not eat meat or drink milk",
    "I told my sister I'm moving": "Ana told their sister they are moving",
    "My parents sold their house to my cousin": "Ana's parents sold their house to Ana's cousin",
    "Tom and I love hiking": "Tom and Ana love hiking",
    "Me and my wife are renovating": "Ana and their wife are renovating",
    'I love "My Way" and Catch Me If You Can': 'Ana loves "My Way" and Catch Me If You Can',
    "My site is https://example.org/my/i": "Ana's site is https://example.org/my/i",
    "We chose Postgres for billing": "Ana said they chose Postgres for billing",
    "I hate fennel, it tastes odd to me": "Ana hates fennel, it tastes odd to them",
    "I decided to sell the van and buy a bike": "Ana decided to sell the van and buy a bike",
    "I run payroll, so send the forms to me": "Ana runs payroll, so send the forms to them",
    "I like the songs Noor and I wrote": "Ana likes the songs Noor and Ana wrote",
    "Big news: my dad's a grandfather": "Ana's dad is a grandfather",
    "The audit is on Friday": "The audit is on Friday, Feb 13, 2026",
    "ben: hi | I sold the piano on Monday Ben!": "Ana sold the piano on Monday, Feb 9, 2026",
    "Walking to work and seeing the river calms me": "Walking to work and seeing the river calms Ana",
    "ben: @ana do you play bridge? | Yes": "Ana plays bridge",
    "Kelly went to Quito": "Kelly went to Quito",
    "Excited about the new allotment": "Ana is excited about the new allotment",
    "I took a day off to repaint and rest my back": "Ana took a day off to repaint and rest their back",
    "I listen to podcasts and cook at night": "Ana listens to podcasts and cooks at night",
    "Vegan here, any bakery tips?": "Ana is vegan",
    "I'm asthmatic, brb": "Ana is asthmatic",
    "I'm on a low-salt diet right now": "Ana is on a low-salt diet right now",
    "I row on Sunday mornings": "Ana rows on Sunday mornings",
    "I named the kitten Pepper | Pepper has a sore paw": "Pepper has a sore paw",
    "Baking bread and mending clocks are my hobbies": "Baking bread and mending clocks are Ana's hobbies",
    "I got a B- in Latin": "Ana got a B- in Latin",
    "I use Let's Encrypt": "Ana uses Let's Encrypt",
    "Bob likes pasta": "Bob likes pasta",
    "The office closes at six": "Ana said the office closes at six",
    "ben: hi | Oh wow, Ben, I adopted a lurcher lol": "Ana adopted a lurcher",
    "ben: hi | You owe me 50 euros": "Ben owes Ana 50 euros",
    "ben: hi | All commits must be signed before release": "Ana said all commits must be signed before release",
    "Been learning Welsh": "Ana has been learning Welsh",
    "Moving to Lisbon tomorrow": "Ana is moving to Lisbon on Feb 12, 2026",
    "Moving to Lisbon was hard": "Ana said moving to Lisbon was hard",
    "[photo: a red canoe]": "Ana shared a photo of a red canoe",
    "I avoid:\n- walnuts\n- kiwi": "Ana avoids: walnuts; kiwi",
    # Facts inside requests and questions
    "I'm allergic to nuts, find me a recipe": "Ana is allergic to nuts",
    "What should I cook, given that I'm vegan?": "Ana is vegan",
    "As a night nurse, when should I sleep?": "Ana is a night nurse",
    "Did I tell you I got engaged?": "Ana got engaged",
    "Remind me to renew my passport": "Ana needs to renew their passport",
    # Replies
    "ben: Are you vegetarian? | Yes": "Ana is vegetarian",
    "ben: Do you still work at Acme? | nope": "Ana no longer works at Acme",
    "ben: Did you pass the exam? | I did!": "Ana passed the exam",
    "ben: Is your car electric? | No": "Ana's car is not electric",
    "ben: When is your exam? | Tomorrow": "Ana's exam is on Feb 12, 2026",
    "ben: What is your blood type? | AB I think": "Ana's blood type is AB (probably)",
    "ben: How many cats do you have? | Three": "Ana has three cats",
    "ben: What do you do? | Architect": "Ana works as an architect",
    "assistant: Where did you grow up? | Tromsø": "Ana grew up in Tromsø",
    # References
    "I had lunch with Priya | I'm seeing her tomorrow": "Ana is seeing Priya on Feb 12, 2026",
    "ben: How is your sister? | She just had a baby": "Ana's sister just had a baby",
    "I bought a kayak. It leaks badly at the stern in rough water.": (
        "Ana said the kayak leaks badly at the stern in rough water"
    ),
    "I went hiking with my aunt. We saw a bear.": "Ana and their aunt saw a bear",
    "I visited Lisbon | I want to retire there": "Ana wants to retire there (context: Ana visited Lisbon)",
    "We rescued a ferret | his name is Pip": "Ana said the ferret's name is Pip",
    "Oat milk is cheap | It froths badly in winter": "Ana said oat milk froths badly in winter",
    "I saw Noor | I gave the keys to Noor for her trip": "Ana gave the keys to Noor for her trip",
    "[photo: a frozen lake] | ben: Winter is a season for rest | I took it near Umeå": (
        "Ana took it near Umeå (context: a photo of a frozen lake)"
    ),
    "I'm doing fine - I joined a choir in Ghent | I feel at home there, we go there weekly": (
        "Ana feels at home there, they go there weekly (context: Ana joined a choir in Ghent)"
    ),
}
QUOTES = {
    "We met the owners and they liked us": 'Ana said: "We met the owners and they liked us"',
    "ben: Priya and Mei visited | She breeds racing pigeons": (
        'Ana said: "She breeds racing pigeons" (context: Priya and Mei visited)'
    ),
    "ben: My brother visited | She breeds racing pigeons": (
        """Ana said: "She breeds racing pigeons" (context: Ben's brother visited)"""
    ),
    "I vlog on weekends": 'Ana said: "I vlog on weekends"',
    "ben: hi | cat: hi | You owe me 50 euros": 'Ana said: "You owe me 50 euros"',
    "ben: hi | Running lets you clear your head": 'Ana said: "Running lets you clear your head"',
    "Always answer in French": 'Ana instructed: "Always answer in French"',
    "ben: Why did you go yesterday? | Work": 'Asked "Why did you go on Feb 10, 2026?", Ana answered: "Work"',
    "ben: Are you a citizen? | resident": 'Asked "Are you a citizen?", Ana answered: "Resident"',
    "Ich wohne in Köln.": 'Ana said: "Ich wohne in Köln."',
}
REJECTIONS = {
    "```\nx = 1\n```": "code",
    "Rewrite this email: I have diabetes": "quoted_text",
    "do you play chess": "question",
    "Wohnst du in Köln?": "question",
    "Could you shorten the second paragraph?": "request",
    "Book a table for 4": "request",
    "I'd buy a lighthouse if I won the lottery": "hypothetical",
    "Suppose I had three kids": "hypothetical",
    "I'm on the bus, talk later": "passing_context",
    "assistant: Would you like more detail? | Yes": "passing_context",
    "ben: hi | I hope you enjoy the concert": "about_listener",
    "ben: hi | A cabin by a lake sounds lovely": "about_listener",
    "ben: hi | Gardening can be a great way to unwind after work": "generality",
    "ben: hi | Poetry reminds us that we all need silence": "generality",
    "ben: hi | Your eye for colour and composition is wonderful": "about_listener",
    "ben: pizza? | sure, anything but olives": "passing_context",
    "I bought a tandem. It's a Dawes.": "comment",
    "popping to the shop, back in five": "passing_context",
    "in a taxi at the moment, brb": "passing_context",
    "ben: hi | Enjoy the holiday in the mountains": "request",
    "my wifi's dying again": "passing_context",
    "Pretend I am a pirate. I own a parrot.": "hypothetical",
    "I need a formula that sums a column": "request",
    "Here is the output:": "incomplete",
    "I really appreciate everything": "vague",
    "It was blue": "unclear_reference",
}
TYPES = {
    "I can't stand coriander": "preference",
    "My brother runs a bakery": "fact",
    "I broke my wrist": "event",
    "I fly to Malta tomorrow": "plan",
    "I decided to sell the van": "decision",
    "I need to renew my visa": "task",
}
CHATS = [*REWRITES, *QUOTES, *REJECTIONS, *TYPES]


def sentences_of(*chats, trusted=False):
    rows = []
    for chat in chats:
        for position, line in enumerate(chat.split(" | ")):
            speaker, _, text = (
                line.partition(": ") if line.startswith(("ben:", "cat:", "assistant:")) else ("ana", "", line)
            )
            rows.append(
                {"message_id": f"{chat}/{position}", "part_id": chat, "position": position, "text": text}
                | {"speaker": speaker, "speaker_name": speaker.title(), "trusted": trusted}
                | {"role": "assistant" if speaker == "assistant" else "user"}
                | {"sent_at": datetime(2026, 2, 11, 12, position, tzinfo=UTC)}
            )
    return split_sentences(pl.DataFrame(rows, schema=MESSAGES), SentenceOptions()).with_columns(
        reason=pl.when(pl.col("role") != "user").then(pl.lit("role")),
        detail=None,
        english=~pl.col("text").str.contains("Köln"),
    )


def drafts_of(sentences, **options):
    return extract(sentences, ExtractionOptions(**options), timezone="UTC")


@pytest.fixture(scope="module")
def drafts():
    return drafts_of(sentences_of(*CHATS))


def last(drafts, chat):
    return drafts.filter(part_id=chat).row(-1, named=True)


@pytest.mark.parametrize(("chat", "text"), [*REWRITES.items(), *QUOTES.items()])
def test_wording(drafts, chat, text):
    draft = last(drafts, chat)
    assert (draft["reason"], draft["text"], draft["quote"]) == (None, text, chat in QUOTES)


@pytest.mark.parametrize(("chat", "reason"), REJECTIONS.items())
def test_what_is_no_memory_gets_a_reason(drafts, chat, reason):
    draft = last(drafts, chat)
    assert (draft["reason"], draft["detail"]) == (reason, DETAILS[reason])


@pytest.mark.parametrize(("chat", "kind"), TYPES.items())
def test_types(drafts, chat, kind):
    assert last(drafts, chat)["type"] == kind


def test_a_comment_joins_the_memory_before_it(drafts):
    draft = drafts.filter(part_id="I bought a tandem. It's a Dawes.").row(0, named=True)
    assert (draft["text"], draft["claim"]) == ("Ana bought a tandem. It is a Dawes", "I bought a tandem")


def test_a_full_name_is_given_once():
    sentences = sentences_of("My sons swim, so I drive a lot").with_columns(speaker_name=pl.lit("Ana Ribeiro"))
    assert drafts_of(sentences)["text"].item() == "Ana Ribeiro's sons swim, so Ana drives a lot"


def test_the_claim_stays_in_the_first_person(drafts):
    assert last(drafts, "ben: Did you pass the exam? | I did!")["claim"] == "I passed the exam"
    assert last(drafts, "Moving to Lisbon tomorrow")["claim"] == "I am moving to Lisbon on Feb 12, 2026"


@pytest.mark.parametrize(
    ("chat", "positions"),
    [
        ("ben: Are you vegetarian? | Yes", [1, 0]),
        ("I had lunch with Priya | I'm seeing her tomorrow", [1, 0]),
        ("I visited Lisbon | I want to retire there", [1, 0]),
        ("ben: hi | You owe me 50 euros", [1]),
    ],
)
def test_only_the_messages_used_are_cited(drafts, chat, positions):
    assert last(drafts, chat)["source_message_ids"] == [f"{chat}/{position}" for position in positions]


def test_hedges_and_quotes_lower_the_confidence(drafts):
    plain, quoted, hedged = (
        last(drafts, chat)["confidence"]
        for chat in ("I study botany", "I vlog on weekends", "I might switch to a 4-day week")
    )
    assert 1 > plain > quoted > hedged > ExtractionOptions().min_confidence


def test_a_draft_does_not_depend_on_other_conversations(drafts):
    backwards = drafts_of(sentences_of(*reversed(CHATS)))
    assert backwards.sort("message_id", "sentence").equals(drafts.sort("message_id", "sentence"))


def test_trusted_text_is_stored_as_written():
    chat = "Priya is my manager | hey,  is she away tomorrow?"
    draft = last(drafts_of(sentences_of(chat, trusted=True)), chat)
    assert (draft["text"], draft["reason"], draft["confidence"]) == ("hey,  is she away tomorrow?", None, 1)
    assert draft["source_message_ids"] == [f"{chat}/1"]


def test_a_rejected_sentence_is_context_but_one_that_held_a_secret_is_not():
    chats = (
        "My cousin Noor! | She breeds racing pigeons",
        "My cousin Noor uses [secret:pin] | She breeds racing pigeons",
    )
    sentences = sentences_of(*chats).with_columns(reason=pl.when(pl.col("position") == 0).then(pl.lit("rejected")))
    assert drafts_of(sentences)["text"].to_list() == [
        "Ana's cousin Noor breeds racing pigeons",
        'Ana said: "She breeds racing pigeons"',
    ]


def test_attachments_can_be_switched_off():
    assert drafts_of(sentences_of("[photo: a red canoe]"), attachments=False)["reason"].to_list() == ["attachment"]


def test_a_message_with_no_time_or_name_still_gives_a_memory():
    sentences = sentences_of("I fly to Malta tomorrow").with_columns(
        sent_at=pl.lit(None, MESSAGES["sent_at"]), speaker_name=pl.lit(None, pl.String), speaker=pl.lit("user")
    )
    assert drafts_of(sentences).select("text", "event_start").row(0) == ("User flies to Malta tomorrow", None)


def test_no_sentences_give_no_drafts():
    assert drafts_of(sentences_of()).schema == pl.Schema(DRAFTS)


WORDS = st.sampled_from(
    ["I", "my", "you", "she", "it", "and", "am", "run", "Yes", "?", ",", '"', "$1", "{}", "\t", "|"]
)


@given(
    st.lists(st.lists(WORDS | st.text(max_size=4), max_size=12).map(" ".join), min_size=20, max_size=40, unique=True)
)
@settings(max_examples=4)
def test_any_text_gives_one_complete_draft_for_each_statement(texts):
    sentences = sentences_of(*(f"ben: Where do you live? | {text}" for text in texts))
    drafts = drafts_of(sentences)
    assert drafts.select("message_id", "sentence").equals(
        sentences.filter(~pl.col("continues"))["message_id", "sentence"]
    )
    assert drafts.select("text", "claim", "quote", "confidence").null_count().sum_horizontal().item() == 0
    assert set(drafts["type"]) <= set(MEMORY_TYPES)
