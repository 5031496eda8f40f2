import pytest

from memsift.reports.html.contents import Contents
from memsift.reports.html.headlines import alerts, cards, changes

SETTINGS = {"gate.min_score": 0.75}
REASONS = {"accepted": 400, "low_score": 600}
TOTALS = {"messages": 500, "conversations": 9, "memories": 310, "active": 300, "stored_share": 0.5}
TOTALS |= {"lasting": 100, "typed": 400, "typed_chars": 30_000, "vouched_chars": 0}
FUNNEL = {"judged_messages": 500, "sentences": 1000, "past_rules": 1000, "not_english": 0}


def evaluation(recall=0.8, baseline=0.7, digest="same", unknown=0):
    return {
        "k": {"cheap": 3},
        "metrics": {"cheap": {"recall@3": recall, "recall@10": recall}},
        "baseline": {"recall@3": baseline, "recall@10": 1.0},
        "questions_digest": digest,
        "min_score": None,
        "unknown_evidence": unknown,
    }


def run(commit_id="now", **fields):
    usual = {"time": "2026-02-11T03:00:00+00:00", "settings": SETTINGS, "reasons": REASONS, "evaluation": None}
    return {"commit_id": commit_id, "counts": {}, **usual, **TOTALS, **fields}


def store(*runs, reasons=REASONS, totals=(), funnel=(), skips=()):
    return Contents(
        commit_id="now",
        settings=SETTINGS,
        totals=TOTALS | dict(totals),
        funnel=FUNNEL | dict(funnel),
        reasons=[{"reason": reason, "sentences": count} for reason, count in reasons.items()],
        skips=list(skips),
        runs=list(runs),
        evaluations=[each for each in runs if each["evaluation"]],
        **{name: [] for name in ("scores", "types", "formats", "examples", "changed")},
    )


WITH_LOGS = REASONS | {"low_score": 660, "accepted": 440, "log_output": 25}
WITH_SECRETS = REASONS | {"secret": 2}


@pytest.mark.parametrize(
    ("contents", "title"),
    [
        (store(run("old", evaluation=evaluation(0.9)), run(evaluation=evaluation())), "fell from 0.900 to 0.800"),
        (store(run(evaluation=evaluation(0.6))), "Cheap recall@3 is 0.100 lower"),
        (store(run(evaluation=evaluation(unknown=1))), "cite 1 message that"),
        (store(skips=[{"cause": "damaged", "count": 1, "expected": False}]), "could not be read"),
        (store(funnel={"judged_messages": 480}), "20 messages not judged"),
        (store(run(counts={"llm_failed_windows": 2})), "failed on 2 windows"),
        (store(totals={"memories": 0}), "No message became a memory"),
        (store(run(), reasons=WITH_SECRETS), "2 new sentences held a secret"),
        (store(run("old"), run(), reasons=WITH_LOGS), "20% of the new sentences are `log_output`, against 0%"),
        (store(totals={"stored_share": 0.8}), "take 80% of the typed text"),
        (store(run(evaluation=evaluation() | {"same_ranker": {"cheap": {"recall@3": 0.9}}})), "is 0.100 lower"),
        (store(funnel={"not_english": 300}), "30% of the sentences"),
    ],
)
def test_what_needs_attention(contents, title):
    (alert,) = alerts(contents)
    assert title in alert.title


@pytest.mark.parametrize(
    "contents",
    [
        pytest.param(store(), id="no run"),
        pytest.param(store(totals={"stored_share": 1.1, "vouched_chars": 29_000}), id="trusted input is stored whole"),
        pytest.param(store(totals={"stored_share": 1.1, "typed": 5}), id="a few messages may all be facts"),
        pytest.param(store(run(evaluation=evaluation())), id="the baseline is only ahead with more results"),
        pytest.param(
            store(run("old", evaluation=evaluation(1, digest="other")), run(evaluation=evaluation())),
            id="other questions",
        ),
        pytest.param(store(run("old", evaluation=evaluation(0.1)), run()), id="recall of an earlier store"),
        pytest.param(store(skips=[{"cause": "bot", "count": 9, "expected": True}]), id="a deliberate skip"),
        pytest.param(store(run(reasons=WITH_SECRETS), run(), reasons=WITH_SECRETS), id="secrets known before"),
        pytest.param(store(run("old"), run(), reasons=REASONS | {"code": 99}), id="few new sentences"),
        pytest.param(store(run("old", settings={}), run(), reasons=WITH_LOGS), id="other settings"),
    ],
)
def test_what_does_not(contents):
    assert alerts(contents) == []


def test_cards_compare_with_the_run_before():
    before = run("old", messages=380, active=305, stored_share=0.50001, evaluation=evaluation(0.75))
    shown = [(card.value, card.change) for card in cards(store(before, run(evaluation=evaluation())))]
    assert shown == [("500", "+120"), ("300", "−5"), ("50.0%", "no change"), ("0.800", "+0.050")]


def test_recall_of_an_earlier_store_is_dated():
    *_, card = cards(store(run("old", evaluation=evaluation()), run()))
    assert card.note == "on 2026-02-11, before the store changed"


def test_changes_name_the_counts_and_the_settings():
    counts = {"files": 3, "unchanged_files": 2, "new_messages": 1, "added": 1, "removed": 4}
    assert list(changes(store(run("old", settings={"gate.min_score": 0.6}), run(counts=counts)))) == [
        "Found 1 new message in 3 files, 2 unchanged.",
        "Added 1 memory and removed 4.",
        "`gate.min_score` went from 0.6 to 0.75.",
    ]
    assert "has changed since" in list(changes(store(run("old"))))[-1]
