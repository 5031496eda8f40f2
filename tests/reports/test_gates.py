import pytest

from memsift.errors import SettingsError
from memsift.reports.evaluation.gates import Gate, failed_gates, parse_gates

SUMMARY = {"metrics": {"cheap": {"recall@3": 0.8}, "heavy": {"recall@3": 0.9}}, "stored_share": 0.6}


@pytest.mark.parametrize(
    ("text", "gate"),
    [
        ("recall@3=0.8", Gate("recall@3", 0.8, "cheap")),
        ("heavy:ndcg@10=.7", Gate("ndcg@10", 0.7, "heavy")),
        ("Auto.Hit-Rate@5 = 1", Gate("hit_rate@5", 1, "auto")),
    ],
)
def test_a_minimum_is_for_cheap_recall_unless_a_mode_is_named(text, gate):
    assert parse_gates([text], []) == [gate]


@pytest.mark.parametrize("text", ["recall=0.8", "recall@0=0.8", "recal@3=0.8", "recall@3=80", "recall@3=nan", "0.8"])
def test_a_minimum_that_makes_no_sense_is_refused(text):
    with pytest.raises(SettingsError, match="--fail-under"):
        parse_gates([text], [])


@pytest.mark.parametrize("text", ["60", "stored_share=60%", "recall@3=0.5", "stored_share="])
def test_a_maximum_that_could_never_fail_is_refused(text):
    with pytest.raises(SettingsError, match="--fail-over"):
        parse_gates([], [text])


def test_a_figure_on_its_limit_passes_and_one_beyond_fails():
    assert failed_gates(SUMMARY, parse_gates(["recall@3=0.8", "heavy:recall@3=0.9"], ["0.6"])) == []
    assert failed_gates(SUMMARY, parse_gates(["recall@3=0.81"], ["stored-share=0.59"])) == [
        "cheap recall@3 is 0.8000, under the minimum of 0.81",
        "stored_share is 0.6000, over the maximum of 0.59",
    ]


def test_a_figure_that_was_not_measured_fails():
    assert failed_gates(SUMMARY, parse_gates(["auto:recall@3=0"], [])) == ["auto recall@3 was not measured"]
