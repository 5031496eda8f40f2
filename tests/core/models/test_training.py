import numpy as np
import polars as pl

from memsift.models import training
from memsift.models.head import FACT, Head, terms
from memsift.models.leaning import centred, fit_leaning, leant
from memsift.models.scorer import SHIPPED_HEAD
from memsift.models.training import MIN_TERM_COUNT, Quality, best_leniency, fit, held_out, shipped_examples, with_team
from memsift.transforms.guards.decision import GateOptions
from memsift.transforms.schemas import LABELS, TEXTS


def test_every_label_has_examples():
    examples = shipped_examples()
    counts = dict(examples["labels"].explode().drop_nulls().value_counts().rows())
    assert examples.height >= 3000
    assert min(counts[label] for label in LABELS) >= 25


def test_the_shipped_head_was_fitted_on_the_shipped_examples():
    frequent = (
        terms(shipped_examples()["text"].to_list()).group_by("term").len().filter(pl.col("len") >= MIN_TERM_COUNT)
    )
    assert set(frequent["term"]) == set(Head.load(SHIPPED_HEAD).vocabulary)


def test_a_team_overrules_a_shipped_example():
    shipped = shipped_examples().filter("keep").head(3)
    team = shipped.tail(1).with_columns(keep=False, labels=pl.lit(None, TEXTS))
    assert with_team(shipped, team)["keep"].to_list() == [False, True, True]


def test_held_out_quality_is_chance_when_there_is_nothing_to_learn():
    vectors = np.random.default_rng(0).normal(size=(200, 384)) / 384**0.5
    examples = pl.DataFrame({"text": "same", "keep": [True, False] * 100, "weight": 1.0})
    examples = examples.with_columns(labels=pl.lit(None, TEXTS))
    assert max(map(sum, held_out(examples, vectors, 200, GateOptions()).values())) < 1.2

    vectors[:, :20] += (2 * examples["keep"].to_numpy()[:, None] - 1) / 384**0.5
    assert min(held_out(examples, vectors, 200, GateOptions())[1]) > 0.9
    scores = fit(examples, vectors, "any").score(["same"] * 200, vectors)
    assert not np.delete(scores, FACT, axis=1).any()  # labels without examples


def test_a_border_that_is_no_straight_line_is_learnt_from_a_bounded_sample(monkeypatch):
    monkeypatch.setattr(training, "MOST_COMPARED", 100)
    corners = np.random.default_rng(0).choice([-0.7, 0.7], size=(400, 2))
    keep = corners[:, 0] == corners[:, 1]
    examples = pl.DataFrame({"text": "same", "keep": keep, "weight": 1.0}).with_columns(labels=pl.lit(None, TEXTS))
    head = fit(examples, corners + np.random.default_rng(1).normal(scale=0.05, size=(400, 2)), "any")
    assert ((head.logits(["same"] * 400, corners)[:, FACT] > 0) == keep).all()

    noise = np.random.default_rng(2).normal(size=(400, 50))  # every example becomes a landmark
    assert len(fit(examples, noise, "any").landmarks) == 100


def test_facts_count_double_in_choosing_the_leniency():
    assert best_leniency({1: Quality(1, 0.5), 0.5: Quality(0.9, 0.8), 0: Quality(0.75, 1)}) == 0.5
    assert best_leniency({0: Quality(1, 1), 1: Quality(1, 1)}) == 1


def test_a_leaning_is_learnt_from_the_vectors_and_rare_facts_still_reach_the_threshold():
    rng = np.random.default_rng(0)
    vectors, scores = rng.normal(size=(2000, 16)) / 4, np.full(2000, 0.9)
    likelier = vectors[:, 0] > 0.15
    target = likelier & (rng.random(2000) < 0.3)
    weights, unseen = centred(*fit_leaning(scores, vectors, target), 0.5)
    for corrected in (unseen, leant(scores, vectors, weights)):
        assert (corrected[target] >= 0.5).mean() > 0.3 > 0.1 > (corrected[~likelier] >= 0.5).mean()
