import numpy as np
import polars as pl
import pytest

from memsift.models.encoder import EncoderOptions, load_encoder
from memsift.transforms.guards.decision import GateOptions
from memsift.transforms.guards.echo import repetition
from memsift.transforms.guards.rules import RuleOptions, apply_rules
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.sentences.splitting import SentenceOptions, split_sentences


def echoes(*lines, parts=None):
    """Whether each sentence of the `speaker: text` lines is an echo."""
    rows = []
    for position, line in enumerate(lines):
        speaker, text = line.split(": ", 1)
        role = "assistant" if speaker == "assistant" else "user"
        place = {"message_id": str(position), "part_id": parts[position] if parts else "p", "position": position}
        rows.append(place | {"speaker": speaker, "role": role, "text": text, "trusted": False})
    sentences = apply_rules(split_sentences(pl.DataFrame(rows, schema=MESSAGES), SentenceOptions()), RuleOptions())
    vectors = load_encoder(EncoderOptions()).encode(sentences["statement"].to_list())
    vectors[np.flatnonzero(sentences["reason"].is_not_null())] = 0
    return (repetition(sentences, vectors) >= GateOptions().repetition).to_list()


@pytest.mark.parametrize(
    "lines",
    [
        ("ana: The review is on Friday at noon.", "ben: So you said Friday"),
        ("ana: The review is on Friday at noon.", "ben: Right, the review is on Friday."),
        ("ana: My brother lives in Ghent.", "ben: Oh I see, your brother is living in Ghent"),
        ("ana: I'm relocating to Turin in March.", "ben: Ah, so you're moving to Turin in March"),
        ("assistant: The ferry leaves at 9 from pier 4.", "ben: So you said the ferry leaves at 9"),
        ("ana: The venue holds 120 people.", "cy: Nice one there", "ben: 120 people, wow"),
    ],
)
def test_echoes(lines):
    found = echoes(*lines)
    assert found[-1]
    assert not found[0]


@pytest.mark.parametrize(
    "lines",
    [
        ("ana: I like pizza", "ben: I like pizza too"),
        ("ana: I like pizza", "ben: I like pizza"),
        ("ana: Bob likes pasta", "ben: Bob likes pizza"),
        ("ana: The review is on Friday at noon.", "ben: so you mean the review is on monday at noon"),
        ("ana: The venue holds 120 people.", "ben: So you mean the venue holds 150 people"),
        ("ana: The audit is led by Marta.", "ben: So you mean the audit is led by Maria"),
        ("ana: The office is open on Sunday.", "ben: The office isn't open on Sunday."),
        (
            "ana: Is the quarterly review on Friday at noon in the big room?",
            "ben: The quarterly review is on Friday at noon in the big room.",
        ),
        ("assistant: Postgres would suit billing.", "ben: Postgres for billing then."),
        ("ana: The review is on Friday.", "ana: The review is on Friday."),
        ("ana: The review is on Friday.", *["cy: something else entirely"] * 3, "ben: The review is on Friday."),
    ],
)
def test_what_adds_something_is_no_echo(lines):
    assert not echoes(*lines)[-1]


def test_an_echo_never_crosses_parts():
    lines = ("ana: The review is on Friday.", "ben: The review is on Friday.")
    assert echoes(*lines, parts="pp") == [False, True]
    assert echoes(*lines, parts="pq") == [False, False]


def test_no_sentences():
    assert echoes() == []


@pytest.mark.parametrize(
    "lines",
    [
        ("ana: The rent is $900 a month.", "ben: So you said the rent is $950 a month"),
        ("ana: Soon @Dov owns the deploy.", "ben: Soon @Cat owns the deploy"),
        ("ana: Dov owns the deploy.", "ben: So you said nobody owns the deploy"),
    ],
)
def test_another_amount_or_mention_or_a_denial_is_no_echo(lines):
    assert not echoes(*lines)[-1]
