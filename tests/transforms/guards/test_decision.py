import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memsift.transforms.guards.decision import GateOptions, decide
from memsift.transforms.schemas import LABELS, SCORES, VERDICT

LONG = "x" * 50
SCHEMA = {"statement": pl.String, "trusted": pl.Boolean, "asked_for": pl.Boolean, **VERDICT, **SCORES}
BLANK = {
    "statement": LONG,
    "trusted": False,
    "asked_for": False,
    "english": True,
    **dict.fromkeys((*LABELS, "repetition"), 0.0),
}


def frame(*rows):
    return pl.DataFrame([BLANK | row for row in rows], schema=SCHEMA)


def decided(options=None, **row):
    return decide(frame(row), options or GateOptions()).row(0, named=True)


@pytest.mark.parametrize(
    ("labels", "score"),
    [
        ({"fact": 0.9, "time": 0.7, "place": 0.6}, 0.8),
        ({"fact": 0.9, "time": 0.49}, 0.9),
        ({"fact": 0.9, "time": 0.5}, 0.7),
        ({"fact": 0.49}, 0),
        ({"fact": 0.6, "joy": 0.9, "pride": 0.8}, 0.85),
    ],
)
def test_the_score_is_the_best_mean_of_two_active_labels(labels, score):
    assert decided(**labels)["score"] == pytest.approx(score)


def test_each_category_has_its_score():
    row = decided(GateOptions(active_from=0.3), positive=0.4, sad=0.6, success=0.2, plan=0.8)
    assert [row[f"score_{name}"] for name in ("sentiment", "emotion", "outcome", "context")] == pytest.approx(
        [0.4, 0.6, 0, 0.8]
    )


@pytest.mark.parametrize(
    ("length", "dynamic", "threshold"), [(10, True, 0.63), (25, True, 0.675), (90, True, 0.75), (10, False, 0.75)]
)
def test_short_text_has_a_lower_threshold(length, dynamic, threshold):
    options, statement = GateOptions(dynamic=dynamic), "é" * length
    assert decided(options, statement=statement)["threshold"] == pytest.approx(threshold)
    assert decided(options, statement=statement, fact=threshold)["reason"] is None
    assert decided(options, statement=statement, fact=threshold - 0.001)["reason"] == "low_score"


def test_negative_labels_reject_in_order_from_their_thresholds():
    scores = {"phatic": 0.8, "filler": 0.85, "acknowledgment": 0.9, "repetition": 0.85}
    for label in scores:
        assert decided(fact=1, **scores)["reason"] == label
        scores[label] -= 0.001
    assert decided(fact=1, **scores)["reason"] is None


def test_details_give_the_score_and_its_limit():
    assert decided(fact=0.6)["detail"] == "Score too low (0.6, minimum 0.75)"
    assert decided(GateOptions(filler=0.3), filler=0.42)["detail"] == "Scored 0.42 as filler (rejected from 0.3)"


def test_a_rule_keeps_its_verdict():
    row = decided(reason="too_short", detail="Too short", phatic=1)
    assert (row["reason"], row["detail"], row["threshold"]) == ("too_short", "Too short", None)


def test_what_the_labels_do_not_judge_passes():
    assert decided(trusted=True, phatic=1)["reason"] is None
    assert decided(GateOptions(enabled=False), phatic=1)["reason"] is None
    foreign = decided(english=False, **dict.fromkeys((*LABELS, "repetition")))
    assert (foreign["reason"], foreign["score"]) == (None, None)


def test_an_empty_frame_gets_the_same_columns():
    assert decide(frame(), GateOptions()).schema == decide(frame({}), GateOptions()).schema


shares = st.floats(0, 1)
rows = st.builds(
    lambda scores, text: scores | {"statement": text},
    st.dictionaries(st.sampled_from(LABELS), shares),
    st.text(max_size=70),
)


@given(st.lists(rows, max_size=8), shares, shares, st.booleans())
def test_raising_min_score_never_accepts_more(rows, one, other, dynamic):
    lenient, strict = (decide(frame(*rows), GateOptions(min_score=at, dynamic=dynamic)) for at in sorted([one, other]))
    assert not (strict["reason"].is_null() & lenient["reason"].is_not_null()).any()
    assert strict["statement"].to_list() == [row["statement"] for row in rows]
