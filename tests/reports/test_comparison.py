import numpy as np
import pytest
from scipy import stats

from memsift.reports.evaluation.comparison import Baseline, compare, paired, regressions


def test_the_p_value_is_that_of_an_exact_permutation_test():
    before, now = [1, 1, 0.5, 1, 0, 1, 1 / 3, 1, 1, 0.5], [0, 0.5, 0, 1, 1, 0, 0, 2 / 3, 0, 0.5]
    exact = stats.permutation_test((now, before), lambda a, b: np.mean(a - b), permutation_type="samples")
    found = paired(before, now)
    assert found.p_value == pytest.approx(exact.pvalue, abs=0.005)
    assert (found.better, found.worse, found.change) == (1, 7, pytest.approx(exact.statistic, abs=1e-6))


def test_the_interval_is_close_to_students_on_many_questions():
    before, now = np.random.default_rng(1).integers(0, 3, (2, 500)) / 2
    assert paired(before, now).interval == pytest.approx(stats.ttest_rel(now, before).confidence_interval(), abs=0.003)


def result(*ranks):
    asked = [
        {
            "number": number,
            "key": str(number),
            "ranks": {"cheap": its},
            "misses": [{"mode": "cheap"} for rank in its if rank is None or rank > 3],
        }
        for number, its in enumerate(ranks, 1)
    ]
    return dict(questions_digest="", k={"cheap": 3}, min_score=None, stored_share=1, settings={}, per_question=asked)  # noqa: C408


@pytest.mark.parametrize(("lost", "gained", "passed"), [(0, 0, True), (5, 0, True), (6, 0, False), (0, 9, True)])
def test_only_a_fall_beyond_chance_fails(lost, gained, passed):
    before, now = result(*[[1]] * lost, *[[None]] * gained, [2]), result(*[[4]] * lost, *[[1]] * gained, [1])
    assert [check.passed for check in regressions(compare(Baseline(**before), now))] == [passed]


def test_only_the_questions_in_common_are_compared():
    before, now = result([1], [1], [None]), result([None], [1], [1], [None])
    del before["per_question"][0], now["per_question"][2]
    comparison = compare(Baseline(**before), now)
    assert comparison["questions"] == {"common": 1, "added": 2, "removed": 1}
    assert (comparison["modes"]["cheap"]["before"], comparison["modes"]["cheap"]["now"]) == (1, 1)


def test_a_question_that_swaps_its_evidence_is_newly_missed():
    now = result([None, 9, 2], [None])
    test = compare(Baseline(**result([None, 1, None], [None])), now)["modes"]["cheap"]
    assert (test["change"], test["newly_missed"], test["newly_found"]) == (0, [1], [1])
    assert [miss["new"] for miss in now["per_question"][0]["misses"]] == [False, True]
