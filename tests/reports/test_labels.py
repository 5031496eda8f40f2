import numpy as np
import polars as pl
import pytest

from memsift.models.label_file import LABELLED
from memsift.reports.evaluation.labels import facts_lost, guard_quality, match_labels, uncovered_share
from memsift.reports.evaluation.sampling import across_scores, borderline
from memsift.reports.tuning.sweep import current
from memsift.settings import Settings, changed
from memsift.transforms.guards.decision import LABEL_GUARDS

SETTINGS = changed(
    Settings(), {"gate.min_score": 0.75, "gate.phatic": 0.8, "gate.min_storable": 0.1, "extraction.min_confidence": 0.4}
)
NOTHING = pl.DataFrame(schema={"text": pl.String, "keep": pl.Boolean, "lasting": pl.Boolean})


def sentences(**columns):
    """Judged sentences with these columns, and otherwise nothing against them."""
    given, row = pl.DataFrame(columns), pl.int_range(pl.len())
    usual = {
        "message_id": row.cast(pl.String),
        "sentence": pl.lit(0, pl.Int32),
        "statement": pl.format("sentence {}", row),
        "stage": pl.lit(None, pl.String),
        **{name: pl.lit(value) for name, value in {"outcome": "kept", "reason": "accepted", "viable": True}.items()},
        **dict.fromkeys(("asked", "score", "confidence", "fact", "worth", "storable"), 1.0),
        **dict.fromkeys(("exempt", "chosen", "lasting_only"), False),
        "threshold": 0.75,
        **dict.fromkeys(LABEL_GUARDS, 0.0),
    }
    known = given.with_columns(**{name: value for name, value in usual.items() if name not in given})
    return known.with_columns(head=pl.when(False).then(pl.struct(pl.all())))


def test_precision_and_recall_of_each_guard():
    verdicts = [
        *[("dropped", "rules", "too_short", False)] * 3,
        ("dropped", "rules", "too_short", True),
        ("dropped", "labels", "phatic", False),
        ("dropped", "labels", "phatic", None),
        ("kept", None, "accepted", False),
        ("kept", None, "accepted", True),
    ]
    labelled = pl.DataFrame(verdicts, ["outcome", "stage", "reason", "keep"], orient="row")
    found = guard_quality(labelled, NOTHING, SETTINGS)
    rows = [*found["guards"], found["overall"]]
    assert [(row["guard"], row["facts_lost"], row["precision"], row["recall"]) for row in rows] == [
        ("too_short", 1, 0.75, 0.6),
        ("phatic", 0, 1, 0.2),
        (None, 1, 0.8, 0.8),
    ]
    assert (found["keep"], found["drop"]) == (2, 5)

    only_kept = guard_quality(labelled.tail(1), NOTHING, SETTINGS)
    assert (only_kept["guards"], only_kept["overall"]["precision"], only_kept["overall"]["recall"]) == ([], None, None)


def test_a_label_is_found_by_its_ids_or_its_text():
    known = sentences(statement=["ok", "ok", "1/2", "two\nlines", "moved", "unlabelled"])
    labels = [
        ("ok", True, None, "1", 0),
        ("ok", False, None, "1", 0),  # a second thought
        ("02-Jan", True, None, "2", 0),  # a spreadsheet took the text for a date
        ("two\r\nlines", True, None, "3E+22", 0),  # and this id for a number
        ("moved", False, None, "4", 7),  # the message was split in another way
        ("elsewhere", True, None, None, None),
    ]
    matched, rest = match_labels(known, pl.DataFrame([(*row, None) for row in labels], LABELLED, orient="row"))
    assert matched["keep"].to_list() == [None, False, True, True, False, None]
    assert rest.rows() == [("elsewhere", True, None)]


def test_borderline_sentences_are_those_that_a_small_move_would_flip():
    known = sentences(
        score=[1.0, 0.74, 0.75, 1.0, 1.0, 0.75, 0.75],
        phatic=[0.0, 0.0, 1.0, 0.78, 0.0, 0.0, 0.0],
        confidence=[1.0, 1.0, 1.0, 1.0, 0.43, 1.0, 1.0],
        outcome=["kept", "dropped", "dropped", "kept", "kept", "dropped", "kept"],
        viable=[True] * 5 + [False, True],
        keep=[None] * 6 + [True],
    )
    assert borderline(known, SETTINGS)["margin"].to_list() == [-0.01, 0.02, 0.03, -0.2, 0.25]


def population(seed, size=3000):
    """Mostly sure scores, as real ones are. The higher its score, the likelier a sentence is a fact."""
    rng = np.random.default_rng(seed)
    score = rng.beta(0.5, 0.25, size)
    viable = rng.random(size) > 0.3
    fact = rng.random(size) < np.where(viable, score**3, 0.05)
    return sentences(message_id=[f"{seed}/{row}" for row in range(size)], score=score, viable=viable, truth=fact)


def test_the_interval_of_facts_lost_covers_the_truth():
    limits, covered, errors, widths = (0.75, 0.5, 0.95), [], [], []
    for seed in range(15):
        known = population(seed)
        drawn = pl.col("message_id").is_in(across_scores(known)["message_id"].implode())
        labelled = known.with_columns(keep=pl.when(drawn).then("truth"))
        assert (labelled["keep"].count(), uncovered_share(labelled)) == (100, 0)
        found = facts_lost(labelled, [current(SETTINGS) | {"gate.min_score": limit} for limit in limits])
        facts = known.filter("truth")
        truths = np.array([(~facts["viable"] | (facts["score"] < limit)).mean() for limit in limits])
        for name, truth in (("facts_lost", truths), ("more_facts_lost", truths - truths[0])):
            low, high = np.transpose(found[f"{name}_interval"].to_list()[1:])
            covered += [*((low <= truth[1:]) & (truth[1:] <= high))]
            errors += [*(found[name].to_numpy() - truth)[1:]]
            widths += [*(high - low)]
    assert np.mean(covered) >= 0.9
    assert abs(np.mean(errors)) < 0.02
    assert np.mean(widths) < 0.2


def test_with_every_label_nothing_is_estimated():
    labelled = sentences(score=[0.1, 0.6, 0.9, 0.9, 1.0], keep=[False, True, True, True, True])
    found = facts_lost(labelled, [current(SETTINGS), current(SETTINGS) | {"gate.min_score": 0.95}])
    assert found.rows() == [(0, 0.25, [0.25, 0.25], 0, [0, 0]), (1, 0.75, [0.75, 0.75], 0.5, [0.5, 0.5])]


def test_labels_from_one_range_of_scores_give_a_wide_interval():
    labelled = population(0).with_columns(keep=pl.when(pl.col("score").is_between(0.7, 0.79), "viable").then("truth"))
    low, high = facts_lost(labelled, [current(SETTINGS)])["facts_lost_interval"].item()
    assert uncovered_share(labelled) > 0.8
    assert high - low > 0.5


def test_a_text_that_the_store_lacks_is_judged_alone():
    texts = ["Hello! I work as a nurse at the city hospital.", "Hi, how are you?"]
    nobody = sentences(keep=pl.Series([None], dtype=pl.Boolean))
    found = guard_quality(nobody, pl.DataFrame({"text": texts, "keep": [True, False]}), Settings())
    assert (found["not_in_store"], found["overall"]["dropped"], found["overall"]["recall"]) == (2, 1, pytest.approx(1))
