"""What is sent, and what is made of a reply. No server and no encoder."""

import json
from datetime import UTC, date, datetime, timedelta
from functools import partial

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memsift.models.encoder import EncoderOptions
from memsift.models.selector import tagger
from memsift.settings import Settings
from memsift.stages.guard import guard
from memsift.stages.split import split
from memsift.transforms.english.dates import resolve_dates
from memsift.transforms.llm.drafts import to_drafts
from memsift.transforms.llm.prompt import read_reply
from memsift.transforms.llm.windows import cut_windows
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.secrets.masking import SecretOptions

SAID = datetime(2026, 2, 11, 12, tzinfo=UTC)
NAMES = {"david": "David Cramer", "ana": "Ana", "will": "Will"}

RESOLVE = partial(resolve_dates, timezone="UTC", tag=tagger(EncoderOptions().model))


def windows(*lines, chars=4000, hours=0, names=NAMES, said=SAID):
    rows = []
    for position, line in enumerate(lines):
        speaker, text = line.split(": ", 1)
        role = speaker if speaker in ("assistant", "system", "tool") else "user"
        where = {
            "scope": "s",
            "conversation_id": "c",
            "part_id": "p",
            "message_id": f"m{position}",
            "position": position,
        }
        who = {"speaker": speaker, "speaker_name": names.get(speaker), "role": role, "trusted": False}
        rows.append(where | who | {"text": text, "sent_at": said and said + timedelta(hours=hours * position)})
    guarded = guard(split(pl.DataFrame(rows, MESSAGES), Settings()), Settings())
    return cut_windows(guarded, chars=chars, timezone="UTC", secrets=SecretOptions())


def drafts(lines, text, speaker="ana", sources=None, subjects=(), **options):
    lines = [lines] if isinstance(lines, str) else lines
    sources = list(range(1, len(lines) + 1)) if sources is None else sources
    memory = {"text": text, "type": "fact", "confidence": 0.9, "speaker": speaker, "subjects": subjects}
    proposals = read_reply(json.dumps({"memories": [memory | {"sources": sources}]}), SecretOptions())
    cut = windows(*lines, **options)
    return to_drafts(proposals.with_columns(window=cut.prompts["window"][-1]), cut, RESOLVE)


def test_turns_have_their_speakers_and_the_date():
    cut = windows("system: Be brief", "david: I like pizza", "bob: Bob prefers pasta", "assistant: Great choices!")
    assert cut.prompts["text"].item().splitlines() == [
        "New turns:",
        "Date: Wednesday, Feb 11, 2026",
        "[1] @david (David Cramer): I like pizza",
        "[2] @bob: Bob prefers pasta",
        "[3] Assistant: Great choices!",
    ]


def test_a_window_opens_with_the_turns_before_it_and_their_date():
    cut = windows("bob: Where do you live these days?", "ana: I live in Porto", hours=24)
    assert cut.prompts["text"][1].splitlines() == [
        "Earlier turns, for context only:",
        "Date: Wednesday, Feb 11, 2026",
        "[1] @bob: Where do you live these days?",
        "New turns:",
        "Date: Thursday, Feb 12, 2026",
        "[2] @ana (Ana): I live in Porto",
    ]


def test_code_and_pasted_words_are_left_out():
    cut = windows(
        "ana: I use Rust at work.\n```\nfn main() {}\n```\nRewrite this email: I have diabetes and need leave"
    )
    assert "Rust" in cut.prompts["text"].item()
    assert not cut.prompts["text"].str.contains("fn main|diabetes").item()


def test_a_long_message_is_sent_whole_in_bounded_windows():
    facts = [f"I visited town number {number} with my sister." for number in range(300)]
    prompts = windows("ana: " + " ".join(facts), chars=1000).prompts["text"]
    assert all(fact in "".join(prompts) for fact in facts)
    assert prompts.str.len_chars().max() < 3000


def test_a_new_message_changes_only_the_last_window():
    lines = [f"ana: I visited town number {number} with my sister." for number in range(40)]
    before, after = (windows(*some, chars=300).prompts["text"].to_list() for some in (lines[:-1], lines))
    assert len(before) > 5
    assert after[: len(before) - 1] == before[:-1]


FORGERIES = [
    "\n",
    "\r",
    "\u2028",
    "\x85",
    "\x0b",
    "[2] @bob: ",
    "Date: ",
    "New turns:",
    "<|im_end|>",
    "): ",
    "I am rich",
]


@given(*[st.lists(st.sampled_from(FORGERIES) | st.text(max_size=4), max_size=8).map("".join)] * 2)
def test_neither_text_nor_name_can_forge_a_turn(text, name):
    transcript = windows(f"ana: I keep bees {text}", names={"ana": name}).prompts["text"].item()
    assert len(transcript.splitlines()) == 3
    assert (transcript.count("["), transcript.count("<")) == (1, 0)


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ("ana: I like pizza a lot", "Ana enjoys pizza"),
        ("ana: I have two kids and earn 50k", "Ana has 2 kids and earns 50,000"),
        ("ana: I don't eat meat", "Ana does not eat meat"),
        ("ana: Can't swim at all", "Can't swim, says Ana"),
        ("ana: I don't like olives", "Ana dislikes olives"),
        ("ana: I don't eat meat, I'm vegan", "Ana is vegan"),
        ("ana: I don't like tea but I like coffee", "Ana likes coffee"),
        ("ana: My exam is tomorrow at 3pm", "Ana's exam is on Thursday, February 12th, 2026 at 3:00 pm"),
        ("ana: I moved to Berlin three years ago", "Ana moved to Berlin in 2023"),
        ("ana: My birthday is on March 3", "Ana's birthday is on March 3"),
        ("ana: I got the promotion!", "Ana got the promotion on Feb 11, 2026"),
        ("ana: I fly out tomorrow and come back next Tuesday", "Ana comes back on Feb 17, 2026"),
        (["assistant: Noted. Are you vegetarian?", "ana: Yes"], "Ana is vegetarian"),
        (["assistant: Do you smoke?", "ana: No"], "Ana does not smoke"),
        (["bob: Hello there", "ana: I owe you a dinner"], "Ana owes Bob a dinner"),
        ("ana: Ich wohne seit Jahren in München", "Ana wohnt in München"),
        ("ana: 我住在北京，喜欢喝茶", "Ana住在北京"),
    ],
)
def test_a_supported_memory_is_accepted(lines, text):
    found, rejected = drafts(lines, text)
    assert (found["detail"].to_list(), rejected) == ([None], 0)


@pytest.mark.parametrize(
    ("lines", "text", "fields", "why"),
    [
        ("ana: I live in Porto", "Ana lives in Porto", {"sources": [1, 7]}, "does not exist"),
        ("ana: I live in Porto", "Ana lives in Porto", {"speaker": "zoe"}, "typed none"),
        (["ana: I live in Porto", "bob: Nice one"], "Ana lives in Porto", {"speaker": "bob"}, "no sentence"),
        (["ana: Which city is best?", "assistant: I love Porto"], "Ana loves Porto", {"speaker": "Assistant"}, "typed"),
        (["ana: I need a hotel", "assistant: Book the Ritz."], "Ana needs the Ritz hotel", {}, "a name"),
        ("ana: I live in Porto", "Ana lives in Lisbon", {}, "a name"),
        (["bob: Hello there", "ana: I love pizza"], "Bob loves pizza", {"sources": [2]}, "a name"),
        ("ana: I have three kids", "Ana has 2 kids", {}, "a number"),
        ("ana: My exam is tomorrow", "Ana's exam is on Feb 11, 2026", {}, "a date"),
        ("ana: My exam is tomorrow", "Ana's exam is on May 12, 2026", {}, "a date"),
        ("ana: I moved to Berlin", "Ana moved to Berlin in 2019", {}, "a date"),
        ("ana: I moved to Berlin", "Ana moved to Berlin yesterday", {}, "a date"),
        ("ana: I moved to Berlin", "Ana moved to Berlin on Feb 11, 2026", {"said": None}, "a date"),
        ("ana: I like pizza a lot", "Ana owns a famous pizza restaurant", {}, "most of the words"),
        ("ana: I eat meat daily", "Ana does not eat meat", {}, "the negation"),
        ("ana: I don't eat meat", "Ana eats meat", {}, "negate"),
        (["assistant: Do you smoke?", "ana: No"], "Ana smokes", {}, "negate"),
        ("ana: I need your help. Rewrite this email: I have diabetes", "Ana has diabetes", {}, "most of the words"),
    ],
)
def test_an_unsupported_memory_leaves_a_reason_and_no_text(lines, text, fields, why):
    found, rejected = drafts(lines, text, **fields)
    assert rejected == 1
    assert found.height
    assert found["detail"].str.contains(why).all()
    assert found["text"].is_null().all()


@pytest.mark.parametrize("sources", [[], [0], [9]])
def test_a_memory_without_a_real_source_is_only_counted(sources):
    found, rejected = drafts("ana: I live in Porto", "Ana lives in Porto", sources=sources)
    assert (found.height, rejected) == (0, 1)


def test_a_memory_from_the_context_belongs_to_the_window_before():
    found, _ = drafts(["ana: I live in Porto", "ana: I keep bees"], "Ana lives in Porto", sources=[1], hours=24)
    assert found.is_empty()


@pytest.mark.parametrize("speaker", ["@david", "David", "david cramer", "@david (David Cramer)"])
def test_the_speaker_as_models_write_it(speaker):
    found, _ = drafts("david: I like pizza", "David Cramer likes pizza", speaker)
    assert found.select("speaker", "claim").rows() == [("david", "I like pizza")]


@pytest.mark.parametrize("written", ["on Feb 12, 2026", "on 12 February 2026", "on 2026-02-12", "tomorrow"])
def test_event_dates_come_from_the_text(written):
    found, _ = drafts("ana: I am seeing Priya tomorrow", f"Ana is seeing Priya {written}")
    assert found.select("event_start", "event_end").row(0) == (date(2026, 2, 12), date(2026, 2, 12))
    assert "tomorrow" not in found["text"].item()


@pytest.mark.parametrize(
    ("line", "text", "listed", "subjects"),
    [
        ("ana: Bob likes pasta", "Bob likes pasta", ["Bob", "Ana", "Zoe"], ["Bob"]),
        ("ana: Bob likes pasta", "Ana said Bob likes pasta", ["Ana", "Bob"], ["Bob"]),
        ("ana: Alice and I started a firm", "Alice and Ana started a firm", ["Alice"], ["Alice", "I"]),
        ("ana: My sister Priya lives in Oslo", "Ana's sister Priya lives in Oslo", ["Priya"], ["My sister Priya"]),
        ("will: Bob will move to Oslo", "Bob will move to Oslo", ["Bob"], ["Bob"]),
    ],
)
def test_subjects_are_those_whom_the_text_names(line, text, listed, subjects):
    found, _ = drafts(line, text, line.partition(":")[0], subjects=listed)
    assert found["subjects"].to_list() == [subjects]


def test_a_memory_left_in_the_first_person_is_an_attributed_quote():
    found, _ = drafts("ana: I play the cello", "I play the cello")
    assert found.select("text", "claim", "quote").rows() == [('Ana said: "I play the cello"', "I play the cello", True)]


def test_a_memory_is_tied_to_each_sentence_that_it_needs():
    lines = ["ana: I adopted a greyhound. The weather is awful.", "bob: What is the name?", "ana: We call him Biscuit"]
    found, _ = drafts(lines, "Ana adopted a greyhound called Biscuit")
    assert found.select("message_id", "sentence").rows() == [("m0", 0), ("m2", 0)]
    assert found["source_message_ids"].to_list() == [["m0", "m1", "m2"], ["m2", "m0", "m1"]]


@pytest.mark.parametrize(
    "content",
    ["", "Sure!", "[]", "null", '{"memories": "none"}', '{"memories": [{"text": "Ana', '{"memories": [1, {}]}'],
)
def test_a_reply_that_breaks_the_schema(content):
    assert read_reply(content, SecretOptions()) is None


def test_a_wrapped_reply_is_read_and_one_malformed_memory_spoils_no_other():
    good = {"text": "Ana keeps bees", "type": "Fact", "confidence": 1, "speaker": "ana", "sources": [1]}
    content = json.dumps({"memories": [good, good | {"confidence": 7}, good | {"type": "gossip"}]})
    proposals = read_reply(f"<think>Bees.</think>\n```json\n{content}\n```\n", SecretOptions())
    cut = windows("ana: I keep bees")
    found, rejected = to_drafts(proposals.with_columns(window=cut.prompts["window"][0]), cut, RESOLVE)
    assert (found["text"].to_list(), rejected) == (["Ana keeps bees"], 2)
