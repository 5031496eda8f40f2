import json
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from memsift.edits.curate import Correction, correct_all
from memsift.reports.evaluation.comparison import Baseline, compare, regressions
from memsift.reports.evaluation.lasting import Lasting
from memsift.reports.tuning.worth import choose_min_worth
from memsift.settings import Settings
from memsift.transforms.guards.decision import GateOptions

GATE = GateOptions(min_worth=0.5)
SAID = {
    "found": "I play the cello in a string quartet.",
    "wrong": "I work as a nurse at the city hospital.",
    "unsure": "I am allergic to peanuts.",
    "detail": "I drive a green Volvo estate.",
    "rejected": "My dog is called Biscuit.",
    "reworded": "I am learning Finnish at evening school.",
    "guard": "thanks!",
    "secret": "my password is otterPaddle42!",
}
WORDS = {
    "found": ["Cellos", "violin"],
    "detail": ["Volvo"],
    "rejected": ["Biscuit"],
    "reworded": ["Finnish", "Swedish", "Danish"],
    "guard": ["thanks"],
    "secret": ["password"],
    "never_ingested": ["anything"],
}


@pytest.fixture(scope="module")
def home(new_chat):
    chat = new_chat()
    chat.run([chat.rows(f"ana: {line}")[0] | {"id": name} for name, line in SAID.items()])
    ids = (
        chat.api.table("memories")
        .explode("source_message_ids")
        .join(chat.api.table("messages"), left_on="source_message_ids", right_on="message_id")
    )
    verdicts = [
        Correction(id, name if name in ("detail", "rejected") else "lasting")
        for id, name in ids["memory_id", "source_id"].rows()
    ]
    correct_all(chat.path, Settings(), verdicts)  # so that no figure rests on a score
    chat.labels = [
        *({"id": name, "memory": f"Fact {name}", "words": words} for name, words in WORDS.items()),
        {"id": "unsure", "unsure": True},
    ]
    return chat


def test_the_figures_and_the_stage_of_each_miss(home):
    done = home.call("eval", "--lasting", home.file(home.labels), "--json")
    result = json.loads(done.stdout)
    assert result["lasting"] == pytest.approx(
        {"precision": 2 / 3, "found": 1 / 7, "f1": 4 / 17, "kept": 2 / 7}, abs=1e-5
    )
    details = result["lasting_details"]
    assert {miss["id"]: miss["stage"] for miss in details["misses"]} == {
        name: name for name in WORDS if name != "found"
    }
    assert ["nurse" in memory["text"] for memory in details["wrong"]] == [True]
    assert all(low < result["lasting"][name] < high for name, (low, high) in details["intervals"].items())
    assert "1 lasting label of messages that the store lacks" in done.stderr


def test_gates_files_and_a_baseline_with_other_labels(home, tmp_path):
    baseline, junit, summary = (tmp_path / name for name in ("baseline.json", "junit.xml", "summary.md"))
    baseline.write_text(home.call("eval", "--lasting", home.file(home.labels[1:]), "--json", "--no-text").stdout)
    gates = ("--fail-under", "lasting_precision=0.6", "--fail-under", "lasting_found=0.2", "--baseline", baseline)
    files = ("--junit", junit, "--markdown", summary, "--misses", "--no-text")
    done = home.call("eval", "--lasting", home.file(home.labels), *gates, *files, exit_code=1)
    assert "error: lasting_found is 0.1429, under the minimum of 0.2." in done.stderr
    assert "On 6 facts in common; 1 message with other labels left out" in done.stdout
    assert [
        case.get("name") for case in ElementTree.parse(junit).iter("testcase") if case.find("failure") is not None
    ] == ["lasting_found"]
    assert "| lasting_f1 | 0.235 |" in summary.read_text(encoding="utf-8")
    assert not any(word in done.stdout + baseline.read_text() for word in ("Volvo", "nurse", "Fact detail"))


def test_a_run_is_held_to_them_too(home):
    gate = ("--fail-under", "lasting_f1=0.5")
    done = home.call("run", "--direct", "--lasting", home.file(home.labels), *gate, exit_code=1)
    assert ("4 lasting, 1 detail" in done.stdout, "precision 0.67, found 0.14" in done.stdout) == (True, True)
    assert "lasting_f1 is 0.2353" in done.stderr
    assert "Give --lasting" in home.call("run", "--direct", *gate, exit_code=2).stderr


@pytest.mark.parametrize(
    ("rows", "message"),
    [([{"id": "found", "memory": "x"}], "line 1: a label must"), ([{"id": "a", "unsure": True}], "lists no fact")],
)
def test_a_file_that_cannot_be_scored_is_refused(home, rows, message):
    assert message in home.call("eval", "--lasting", home.file(rows), exit_code=1).stderr


def simulated(size, boundary, min_worth=GATE.min_worth):
    """One memory for each message, which is a fact more often than not from this worth."""
    rng = np.random.default_rng(0)
    worth = rng.random(size).astype(np.float32)
    right = worth + rng.normal(0, 0.05, size) > boundary
    memories = pl.DataFrame({"right": right, "reach": worth, "lasting": worth >= min_worth}).with_columns(
        message=pl.int_range(pl.len()).cast(pl.String), labels=pl.lit(""), is_fact=False, kept=True, weight=1.0
    )
    cases = pl.concat([memories, memories.filter("right").with_columns(is_fact=True)])
    return Lasting("file", cases, pl.DataFrame(schema=["stage", "id", "fact", "text"]), pl.DataFrame(schema=["text"]))


def test_a_threshold_is_confirmed_only_on_enough_facts_and_a_clear_gain():
    many, few, right_already = (
        choose_min_worth(simulated(*each), GATE) for each in ((600, 0.8), (60, 0.8), (600, 0.5))
    )
    assert (many["chosen"]["gate.min_worth"], many["verdict"]) == (pytest.approx(0.8, abs=0.051), "confirmed")
    assert (few["verdict"], right_already["verdict"], right_already["chosen"]) == ("too_few", "uncertain", {})


@pytest.mark.parametrize(
    ("min_worth", "fell"), [(0.5, []), (0.505, []), (0.2, ["precision", "f1"]), (0.8, ["found", "f1"])]
)
def test_only_a_fall_beyond_chance_fails(min_worth, fell):
    before, now = (
        {
            "stored_share": 1,
            "settings": {},
            "lasting_details": {"source": "file", **simulated(300, 0.5, at).listed(text=False)},
        }
        for at in (0.5, min_worth)
    )
    failed = [check.name.split()[0] for check in regressions(compare(Baseline(**before), now)) if not check.passed]
    assert failed == [f"lasting_{name}" for name in fell]
