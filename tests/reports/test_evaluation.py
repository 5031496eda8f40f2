import json
import random

import ir_measures
import polars as pl
import pytest
from ir_measures import RR, P, R, Success, nDCG

import memsift
from memsift import data
from memsift.reports.database import query
from memsift.reports.evaluation.questions import read_questions
from memsift.reports.evaluation.recall import evaluate
from memsift.settings import Settings
from memsift.store.snapshot import Snapshot

MEASURES = {"recall": R, "hit_rate": Success, "precision": P, "mrr": RR, "ndcg": nDCG}


def independently(wanted, ranked, cutoffs):
    """Each question's scores by ir_measures, given its evidence and the distinct messages that were cited."""
    names = {measure @ k: f"{name}@{k}" for name, measure in MEASURES.items() for k in cutoffs}
    qrels = {str(number): dict.fromkeys(ids, 1) for number, ids in wanted.items()}
    run = {str(number): {id: -float(at) for at, id in enumerate(ids)} for number, ids in ranked.items() if ids}
    return {(int(row.query_id), names[row.measure]): row.value for row in ir_measures.iter_calc(names, qrels, run)}


def by_question(scores):
    return {(number, metric): value for number, metric, value in scores.select("number", "metric", "value").rows()}


def test_metrics_equal_ir_measures_on_random_rankings():
    rng, pool, cutoffs = random.Random(0), [f"m{number}" for number in range(15)], [1, 3, 10]
    wanted = {number: rng.sample(pool, rng.randint(1, 5)) for number in range(200)}
    cited = {number: rng.choices(pool, k=rng.randint(0, 14)) for number in wanted}  # with repeats, and some empty
    tables = {
        "evidence": pl.DataFrame([{"number": n, "evidence": id, "message_id": id} for n in wanted for id in wanted[n]]),
        "cited": pl.DataFrame(
            [
                {"system": "s", "number": n, "message_id": id, "place": at}
                for n in cited
                for at, id in enumerate(cited[n])
            ]
        ),
    }
    scores = query("question_scores", {"ranks": query("ranks", tables, systems=["s"])}, cutoffs=cutoffs)
    distinct = {number: list(dict.fromkeys(ids)) for number, ids in cited.items()}
    assert by_question(scores) == pytest.approx(independently(wanted, distinct, cutoffs))


@pytest.mark.parametrize(("mode", "count", "flags"), [("cheap", 20, {"k": 30, "min_score": 0}), ("heavy", 4, {})])
def test_metrics_equal_ir_measures_on_what_recall_returns(demo_store, mode, count, flags):
    questions, store = (
        read_questions(data.ROOT / "demo" / "questions.jsonl").head(count),
        memsift.open_store(demo_store),
    )
    source = dict(store.table("messages").select("message_id", "source_id").rows())
    ranked = {}
    for number, text in questions.select("number", "question").rows():
        memories = store.recall(text, mode=mode, **flags).memories
        ranked[number] = list(dict.fromkeys(source[id] for memory in memories for id in memory.source_message_ids))
    found = evaluate(Snapshot.open(demo_store), questions, Settings(), modes=[mode], **flags)

    expected = independently(dict(questions.select("number", "evidence").rows()), ranked, found.scores["k"].unique())
    assert by_question(found.scores.filter(system=mode)) == pytest.approx(expected)
    mean = sum(expected[number, "ndcg@10"] for number in ranked) / count
    assert found.summary()["metrics"][mode]["ndcg@10"] == pytest.approx(mean, abs=1e-6) != 0


def interval(values):
    scores = pl.DataFrame({"value": values}).with_row_index("number").with_columns(system=0, metric=0, k=1)
    questions = scores.select("number", category=pl.lit(None, pl.String))
    return query("metrics", {"scores": scores, "questions": questions})["interval"].item().to_list()


def test_the_interval_is_wilsons_for_hits_and_narrower_for_partial_credit():
    assert interval([1.0] * 10) == pytest.approx([0.7225, 1], abs=1e-4)
    assert interval([1.0] * 81 + [0.0] * 182) == pytest.approx([0.2553, 0.3662], abs=1e-4)
    (coin_low, _), (partial_low, _) = interval([0.0, 1.0] * 20), interval([0.25, 0.75] * 20)
    assert coin_low < partial_low < 0.5


@pytest.fixture(scope="module")
def traced(new_chat):
    chat, key = new_chat(), "ghp_" + "".join(random.Random(0).choices("abcdefXYZ0123456789", k=36))
    said = {
        "stored": "ana: I play the cello in a string quartet.",
        "old": "2025-01-10 ana: I love coffee.",
        "new": "ana: I don't like coffee anymore.",
        "secret": f"ana: I keep three goats on my farm in the mountains. My deploy token is {key}",
        "guard": "ana: Thanks so much, have a great day!",
        "assistant": "assistant: The capital of Peru is Lima.",
        "question": "ana: How long does an egg take to boil?",
    }
    twins = [row | {"id": "twin"} for line in ("ben: I own a red tractor.", "ben: ok") for row in chat.rows(line)]
    chat.run([*(row | {"id": id} for id, line in said.items() for row in chat.rows(line)), *twins])
    chat.run([chat.rows("ana: I adopted a parrot.")[0] | {"id": "late"}], command="ingest")

    def traced(question, evidence, scope="default", **flags):
        path = chat.folder / "questions.jsonl"
        rows = [{"question": question, "evidence": [each], "scope": scope} for each in evidence]
        path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        return evaluate(Snapshot.open(chat.path), read_questions(path), Settings(), modes=["cheap"], **flags)

    return traced


def test_each_miss_is_traced_to_its_stage(traced):
    stages = {
        "nowhere": "never_ingested",
        "late": "not_judged",
        "guard": "guard",
        "assistant": "guard",
        "question": "guard",
        "old": "superseded",
        "new": "ranked_too_low",
        "secret": "ranked_too_low",
    }
    found = traced("Which instrument does Ana play?", [*stages, "stored"], k=1, min_score=0)
    assert dict(found.misses.select("evidence", "stage").rows()) == stages
    summary = found.summary()
    assert summary["miss_reasons"]["cheap"]["guard"]["not_user"] == 1
    assert (summary["unknown_evidence"], sum(summary["misses"]["cheap"].values())) == (1, 8)
    assert summary["metrics"]["cheap"]["recall@1"] == pytest.approx(1 / 9, abs=1e-6)
    assert summary["baseline"]["recall@10"] == pytest.approx(7 / 9, abs=1e-6)  # all that a person typed


def test_the_same_ranker_finds_what_filtering_dropped(traced):
    summary = traced("How long to boil an egg?", ["question"], k=1, min_score=0).summary()
    assert (summary["metrics"]["cheap"]["recall@1"], summary["same_ranker"]["cheap"]["recall@1"]) == (0, 1)


def test_the_sentence_with_the_answer_is_blamed_and_not_its_stored_neighbour(traced):
    found = traced("Is my deploy token for the string quartet, or the cello?", ["secret"], k=1, min_score=0)
    assert found.misses["stage"].to_list() == ["secret"]


def test_the_minimum_score_is_told_from_a_low_rank(traced):
    assert traced("Which instrument does Ana play?", ["stored"], min_score=1).misses["stage"][0] == "under_min_score"


def test_evidence_is_looked_for_in_the_questions_scope_alone(traced):
    summary = traced("Which instrument does Ana play?", ["stored"], scope="other").summary()
    assert (summary["unknown_evidence"], summary["metrics"]["cheap"]["recall@3"]) == (1, 0)


def test_an_id_of_two_messages_counts_once_and_is_reported(traced):
    summary = traced("What does Ben own?", ["twin"], min_score=0).summary()
    assert (summary["evidence"], summary["ambiguous_evidence"], summary["metrics"]["cheap"]["recall@3"]) == (1, 1, 1)
