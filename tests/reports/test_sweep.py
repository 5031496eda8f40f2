from dataclasses import replace

import polars as pl
import pytest

from memsift import data
from memsift.errors import MemsiftError
from memsift.reports.evaluation.comparison import Paired
from memsift.reports.evaluation.questions import read_questions
from memsift.reports.evaluation.recall import evaluate
from memsift.reports.tuning.choice import Constraint
from memsift.reports.tuning.sweep import (
    LOOSEST,
    current,
    gather_scores,
    grid,
    judged_sentences,
    steps,
    sweep,
    with_front,
)
from memsift.reports.tuning.trial import trial
from memsift.settings import Settings, changed
from memsift.stages.decide import decide
from memsift.store.snapshot import Snapshot

QUESTIONS = read_questions(data.ROOT / "demo" / "questions.jsonl").gather_every(3).with_columns(held_out=False)


@pytest.fixture(scope="module")
def scores(demo_store):
    return gather_scores(Snapshot.open(demo_store), QUESTIONS, Settings())


@pytest.mark.parametrize("lasting_only", [False, True])
def test_each_step_flips_the_sentences_that_the_real_gate_does(demo_store, scores, lasting_only):
    store, settings = Snapshot.open(demo_store), changed(Settings(), {"gate.lasting_only": lasting_only})
    sentences = judged_sentences(store, settings).with_columns(memory_id=pl.lit(""), chars=0, corrected=False)
    decisions, drafts = store.read("decisions").sort("part_id", "position", "sentence"), store.read("drafts")
    now, _ = decide(decisions, drafts, settings)
    was, table = pl.lit(now["outcome"]) == "kept", steps(replace(scores, sentences=sentences), settings)
    for step in table.iter_rows(named=True):
        real, _ = decide(decisions, drafts, changed(settings, {step["threshold"]: step["value"]}))
        kept = pl.col("outcome") == "kept"
        gained, lost = (real.filter(flip & ~pl.col("continues"))["statement"] for flip in (kept & ~was, was & ~kept))
        assert (step["gained"], step["lost"]) == (len(gained), len(lost))
        assert step["lasting"] == real.filter(~pl.col("continues"), tier="lasting").height
        if step["threshold"] != "gate.min_worth":
            assert set(step["examples"]) <= {*gained, *lost}
    assert min(table["gained"].max(), table["lost"].max(), table["examples"].list.len().max()) > 0


def test_an_estimate_is_close_to_a_real_run(demo_store, scores):
    strict = current(Settings()) | {"gate.min_storable": 0.9, "extraction.min_confidence": 0.9}
    points = sweep(scores, QUESTIONS, [current(Settings()), strict], [0.4, 1])
    with trial(demo_store, changed(Settings(), strict)) as built:
        real = evaluate(built, QUESTIONS, changed(Settings(), strict), modes=["cheap"], min_score=0.4).summary()
    now, estimate = points.filter(min_recall_score=0.4).to_dicts()
    assert estimate["stored_share"] == pytest.approx(real["stored_share"], abs=0.02)
    assert estimate["recall"] == pytest.approx(real["metrics"]["cheap"]["recall@3"], abs=1.01 / QUESTIONS.height)
    assert now["recall"] - estimate["recall"] > 0.1
    assert points.filter(min_recall_score=1)["recall"].to_list() == [0, 0]


def test_at_the_loosest_the_estimate_is_exact(chat):
    lines = (
        "ben: I finally bought a red kayak.",
        "ana: I borrowed it for the regatta in Bergen.",
        "ana: I won that regatta in 2020.",
    )
    chat.run([row | {"id": str(at)} for at, row in enumerate(chat.rows(*lines))])
    store, loosest = Snapshot.open(chat.path), changed(Settings(), LOOSEST)
    asked = [{"question": "What did Ana borrow for the regatta in Bergen?", "evidence": [id]} for id in "012"]
    questions = read_questions(chat.file(asked)).with_columns(held_out=pl.col("number") == 1)

    points = sweep(gather_scores(store, questions, Settings(), k=2), questions, [current(loosest)], [0])
    with trial(chat.path, loosest) as built:
        for held_out, estimate in points.select("held_out", "recall").rows():
            real = evaluate(built, questions.filter(held_out=held_out), loosest, modes=["cheap"], k=2, min_score=0)
            assert estimate == real.summary()["metrics"]["cheap"]["recall@2"]


def test_the_grid_starts_with_the_thresholds_in_force():
    candidates = grid(changed(Settings(), {"gate.min_score": 0.77}))
    assert (candidates[0]["gate.min_score"], len(candidates) >= 200) == (0.77, True)


POINTS = pl.DataFrame(
    {"stored_share": [0.5, 0.5, 0.3, 0.6, 0.7, 0.9, 0.4], "recall": [0.79, 0.79, 0.5, 0.7, 0.8, 0.8, 0.78]}
).with_row_index("setting")


def test_the_front_has_no_point_that_another_beats_or_repeats():
    assert with_front(POINTS).filter("on_front")["setting"].to_list() == [2, 6, 0, 4]


@pytest.mark.parametrize(
    ("kind", "limit", "setting"), [("within", 0.01, 0), ("within", 0, 4), ("min_recall", 0.6, 6), ("max_share", 0.6, 0)]
)
def test_a_constraint_picks_from_the_front(kind, limit, setting):
    assert Constraint(kind, limit).met_by(with_front(POINTS).filter("on_front"))["setting"][0] == setting


@pytest.mark.parametrize(("kind", "limit", "nearest"), [("min_recall", 0.9, "0.800"), ("max_share", 0.1, "0.300")])
def test_an_impossible_constraint_names_the_nearest(kind, limit, nearest):
    with pytest.raises(MemsiftError, match=nearest):
        Constraint(kind, limit).met_by(with_front(POINTS).filter("on_front"))


@pytest.mark.parametrize(("change", "verdict"), [(-0.01, "confirmed"), (-0.03, "uncertain"), (-0.06, "refuted")])
def test_held_out_recall_can_refute_a_choice(change, verdict):
    test, now = Paired(0.8, 0.8 + change, change, (change - 0.04, change + 0.04), 1, 0, 1), 0.8 + change
    for constraint in (Constraint("within", 0.01), Constraint("min_recall", 0.79)):
        assert constraint.verdict(test, [now - 0.04, now + 0.04], 200) == verdict
        assert constraint.verdict(test, [now - 0.04, now + 0.04], 7) == verdict.replace("confirmed", "too_few")
