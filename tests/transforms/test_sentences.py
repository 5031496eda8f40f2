from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memsift.transforms.schemas import MESSAGES, SENTENCES
from memsift.transforms.sentences.splitting import SentenceOptions, split_sentences
from memsift.transforms.sentences.statements import word_pieces


def split(*lines, minutes_apart=1, part=lambda number: "part", trusted=False):
    rows = []
    for number, line in enumerate(lines):
        speaker, text = line.split(": ", 1)
        sent_at = datetime(2026, 2, 11, tzinfo=UTC) + timedelta(minutes=number * minutes_apart)
        role = "assistant" if speaker == "assistant" else "user"
        rows.append(
            {"message_id": f"m{number}", "part_id": part(number), "position": number, "speaker": speaker}
            | {"role": role, "sent_at": sent_at, "text": text, "trusted": trusted}
        )
    return split_sentences(pl.DataFrame(rows, schema=MESSAGES).with_columns(extra=1), SentenceOptions())


def test_no_messages_give_no_sentences():
    assert split().schema == pl.Schema(SENTENCES)


@pytest.mark.parametrize(
    "pieces",
    [
        ["Hey!", "I passed.", "How are you?"],
        ["Dr. Okafor met J. R. Hartley on Jan. 5.", "It cost 3.50, e.g. a coffee."],
        ["See https://example.org/a.b?c=d for more.", "Thanks"],
        ["We leave at 9 a.m. on Monday.", "Bring maps, food etc. and a coat."],
        ['I saw "Hail! Caesar" twice.', "Great film 🎉"],
        ["It went well! 🎉", "More later"],
        ["I read C.S. Lewis.", "He is good."],
        ["I sold the van :)", "Anyway, how are you?"],
        ["My login is [secret:password].", "I like tea."],
        ["My new bike", "[photo: a bike. It is red]"],
    ],
)
def test_prose_is_cut_at_sentence_ends(pieces):
    sentences = split("ana: " + " ".join(pieces))
    assert sentences["text"].to_list() == pieces
    assert sentences["sentence"].to_list() == list(range(len(pieces)))
    assert set(sentences["kind"]) == {"prose"}


def test_line_breaks_and_cjk_stops_end_sentences():
    assert split("ana: 我住在杭州。你呢？\r\n1. First\nSecond")["text"].to_list() == [
        "我住在杭州。",
        "你呢？",
        "1. First",
        "Second",
    ]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("I use tabs.\n```go\na. B\n\nc\n```\nThat is all.", ["prose", "code", "prose"]),
        ("Look:\n```\nnever closed. Really", ["prose", "code"]),
        ("Rewrite this email: I have asthma. I am away.", ["prose", "quoted", "quoted"]),
        ("Can you proofread this?\nI am a baker.", ["prose", "quoted"]),
        ('Fix this note: "I are a baker." I am in a hurry.', ["prose", "quoted", "prose"]),
        ("> I own a boat\nSince when?", ["quoted", "prose"]),
        ('She keeps saying "I hate my job" to everyone', ["prose", "quoted", "prose"]),
        ('I loved "I Capture the Castle" as a child', ["prose"]),
        ("My plan: I move in May", ["prose"]),
    ],
)
def test_code_and_borrowed_words_are_set_apart(text, kinds):
    assert split(f"ana: {text}")["kind"].to_list() == kinds


def test_trusted_assistant_and_empty_messages_stay_whole():
    assert split("ana: One. Two.", trusted=True)["text"].to_list() == ["One. Two."]
    assert split("assistant: One. Two.", "ana:  ")["text"].to_list() == ["One. Two.", " "]


@pytest.mark.parametrize("unit", ["and so on, ", "word ", "字", "한", "x", "[secret:token]"])
def test_long_text_is_cut_to_fit_and_nothing_is_lost(unit):
    text = unit * 2000 + "end"
    sentences = split(f"ana: {text}")
    assert "".join(sentences["text"]).replace(" ", "") == text.replace(" ", "")
    assert sentences.select(word_pieces(pl.col("statement")).max()).item() <= SentenceOptions().max_word_pieces
    assert all(piece.count("[") == piece.count("]") for piece in sentences["text"])


@given(
    st.lists(
        st.sampled_from([*'.?!"“”>:-[]`\n ', "```", "I am", "fix this: ", "Dr", "\ufdd0", "\ufdd1"])
        | st.text(max_size=3)
    )
)
def test_sentences_are_verbatim_pieces_in_order(parts):
    text, end = "".join(parts), 0
    for piece in split(f"ana: {text}")["text"]:
        end = text.index(piece, end) + len(piece)


def test_fragments_share_a_statement_and_cite_each_other():
    sentences = split("ana: I signed up for", "ana: a welding course", "ana: in Leith")
    assert set(sentences["statement"]) == {"I signed up for a welding course in Leith"}
    assert sentences["continues"].to_list() == [False, True, True]
    assert sentences["source_message_ids"].to_list() == [["m0", "m1", "m2"], ["m1", "m0", "m2"], ["m2", "m0", "m1"]]


@pytest.mark.parametrize(
    ("lines", "settings"),
    [
        (("ana: I like tea", "ana: my dog is ill"), {}),
        (("ana: I signed up for", "ben: a welding course"), {}),
        (("ana: I signed up for", "ana: a welding course"), {"minutes_apart": 60}),
        (("ana: I signed up for", "ana: a welding course"), {"part": str}),
        (("ana: I moved to Oslo and", "ana: the code is [secret:pin]"), {}),
    ],
)
def test_separate_sentences_are_not_joined(lines, settings):
    assert not split(*lines, **settings)["continues"].any()


def test_list_items_keep_their_lead_in():
    assert set(split("ana: I avoid:\n- walnuts\n- kiwi")["statement"]) == {"I avoid: walnuts; kiwi"}
    long_list = split("ana: My chores:\n" + "\n".join(f"- chore number {n}" for n in range(60)))
    assert long_list["statement"].str.starts_with("My chores: chore").all()


@pytest.mark.parametrize(
    ("asked", "reply", "question"),
    [
        ("ben: Hi. Are you vegetarian?", "Yes", "Are you vegetarian?"),
        ("ben: where do you live", "Porto", "where do you live"),
        ("assistant: Sure.\n\n**What is your budget?** Then I can search.", "500", "What is your budget?"),
        ("ben: How are things?", "I quit my job", None),
        ("ben: Did you see the match?", "Lovely weather today", None),
        ("ben: Where do you live?", "Why?", None),
        ("ana: Where do I start?", "Porto", None),
    ],
)
def test_a_short_reply_is_paired_with_its_question(asked, reply, question):
    last = split(asked, f"ana: {reply}").row(-1, named=True)
    assert last["question"] == question
    assert last["statement"] == (f"{question} {reply}" if question else reply)
    assert last["source_message_ids"] == (["m1", "m0"] if question else ["m1"])


def test_a_question_does_not_reach_into_another_part():
    assert split("ben: Where do you live?", "ana: Porto", part=str)["question"].is_null().all()
