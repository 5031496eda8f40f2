import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from memsift.errors import MemsiftError
from memsift.models import training
from memsift.models.encoder import EncoderOptions, load_encoder
from memsift.models.head import ROWS_AT_ONCE, Head, loss_cost
from memsift.models.scorer import SHIPPED_HEAD, ScorerOptions, load_scorer, scorer_identity
from memsift.transforms.guards.decision import GateOptions
from memsift.transforms.schemas import LABELS

ENCODER = EncoderOptions()
FACTS = [
    "Hey, I got the promotion!",
    "Thanks for reminding me about the deadline",
    "I quit my job",
    "I'm vegan",
    "i mend fishing nets for a living",
    "Do you have a garden? No",
    "My thesis is due on 4 May, can you plan my weeks?",
]
JUNK = [
    "Hi, how are you?",
    "Got it",
    "Uh huh",
    "Like, you know",
    "So you said Friday",
    "Write a limerick about owls",
    "Good evening everyone, I hope that you all had a restful break",
]


def scores(texts, options=None, encoder=ENCODER):
    return load_scorer(options or ScorerOptions(), encoder).score(texts, load_encoder(encoder).encode(texts))


def test_facts_stay_and_junk_goes():
    labelled = pl.DataFrame({"text": FACTS + JUNK}).with_columns(keep=pl.col("text").is_in(FACTS))
    assert training.quality(labelled, scores(FACTS + JUNK), GateOptions()) == (1, 1)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Hello there, good to see you", "phatic"),
        ("um, well, hmm", "filler"),
        ("Okay, understood", "acknowledgment"),
        ("I love Ethiopian food", "preference"),
        ("My flight is on Tuesday at 6", "time"),
        ("We decided to drop the Android app", "decision"),
    ],
)
def test_labels(text, label):
    assert scores([text])[0, LABELS.index(label)] >= 0.5


def test_a_kind_that_barely_applies_does_not_sink_a_sure_fact():
    head = Head.load(SHIPPED_HEAD)
    bias = np.full(len(LABELS), -20.0)
    bias[LABELS.index("fact")], bias[LABELS.index("time")] = 2, 0.01
    weights = {name: np.zeros_like(value) for name, value in vars(head).items() if name.endswith("weights")}
    found = replace(head, bias=bias, **weights).score(["short"] * 2, np.zeros((2, 384)))
    labelled = pl.DataFrame({"text": ["short"] * 2, "keep": [True, False]})
    assert training.quality(labelled, found, GateOptions(dynamic=False)).facts_kept == 1


@settings(max_examples=15)
@given(st.lists(st.text(), max_size=5))
def test_scores_are_shares_that_do_not_depend_on_the_batch(texts):
    head, vectors = Head.load(SHIPPED_HEAD), load_encoder(ENCODER).encode(texts)
    together = head.score(texts, vectors)
    assert together.shape == (len(texts), len(LABELS))
    assert together.dtype == np.float32
    assert ((together >= 0) & (together <= 1)).all()
    for row, text in enumerate(texts):
        assert (head.score([text], vectors[[row]]) == together[row]).all()


def test_rows_past_the_first_block_score_alike():
    vectors = load_encoder(ENCODER).encode(FACTS[:1]).repeat(ROWS_AT_ONCE + 1, axis=0)
    found = Head.load(SHIPPED_HEAD).score(FACTS[:1] * len(vectors), vectors)
    assert (found == found[0]).all()


def test_a_long_sentence_or_one_about_its_speaker_has_more_to_lose():
    texts = ["Owls hunt", "Owls hunt over the fields at dusk", "Owls hunt over my meadows at dusk"]
    short, long, own = loss_cost(texts, social=np.zeros(3))
    assert short < loss_cost(texts, social=np.ones(3))[1] < long < own


def test_the_head_loads_no_heavy_library():
    code = (
        "import sys, numpy; from memsift.models.scorer import *;"
        "load_scorer(ScorerOptions(), EncoderOptions()).score(['hi'], numpy.zeros((1, 384)));"
        "assert not {'sklearn', 'scipy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_identity_follows_the_weights_and_not_their_path(tmp_path):
    own = ScorerOptions(head=tmp_path / "own.npz")
    own.head.write_bytes(SHIPPED_HEAD.read_bytes())
    assert scorer_identity(own) == scorer_identity(ScorerOptions())
    replace(Head.load(SHIPPED_HEAD), leniency=0.5).save(own.head)
    others = [own, ScorerOptions(), ScorerOptions(backend="nli"), ScorerOptions(backend="nli", nli_labels=["joy"])]
    assert len(set(map(scorer_identity, others))) == 4


def test_unusable_weights_are_one_line_errors(tmp_path):
    own = ScorerOptions(head=tmp_path / "own.npz")
    with pytest.raises(MemsiftError, match="Cannot read"):
        scorer_identity(own)
    for write in (lambda path: path.write_text("notes"), lambda path: np.savez(path, encoder=np.array([{}]))):
        write(own.head)
        with pytest.raises(MemsiftError, match="holds no scorer weights"):
            load_scorer(own, ENCODER)
    replace(Head.load(SHIPPED_HEAD), encoder="another").save(own.head)
    with pytest.raises(MemsiftError, match="fitted on the encoder another"):
        load_scorer(own, ENCODER)


@pytest.mark.slow
def test_nli_scores_the_named_labels_and_leaves_the_rest_to_the_head():
    texts, joy = ["I am so happy today", "The printer is on the second floor"], LABELS.index("joy")
    mixed, head = scores(texts, ScorerOptions(backend="nli", nli_labels=["joy"])), scores(texts)
    assert mixed[0, joy] > 0.8 > 0.2 > mixed[1, joy]
    assert mixed[0, joy] != head[0, joy]
    assert (np.delete(mixed, joy, axis=1) == np.delete(head, joy, axis=1)).all()


def test_nli_labels_must_exist():
    with pytest.raises(ValidationError, match="choose from"):
        ScorerOptions(nli_labels=["happiness"])
