import csv
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from memsift.models.training import team_labels
from memsift.settings import Settings

ODD = "<b>x</b> | `y` [z](u) @bob \x1b[31m]]>"
FACTS = {
    "Which instrument does Ana play?": "I play the cello in a string quartet.",
    "What is Ana allergic to?": "I am allergic to peanuts.",
    "Where does Ana work?": "I work as a nurse at the city hospital.",
    "Which car does Ana drive?": "I drive a green Volvo estate.",
    "What is Ana's dog called?": "My dog is called Biscuit.",
    "Which language is Ana learning?": "I am learning Finnish at evening school.",
    f"Which tea does Ana like? {ODD}": "My favourite tea is jasmine.",
}
# No memory is this sure, so nothing is stored.
STRICT = ("--set", "gate.min_score=1", "--set", "gate.dynamic=false", "--set", "gate.phatic=0")


@pytest.fixture(scope="module")
def home(new_chat):
    chat = new_chat()
    lines = [*FACTS.values(), "Thanks so much, have a great day!"]
    chat.run([chat.rows(f"ana: {line}")[0] | {"id": f"id-{at}"} for at, line in enumerate(lines)])
    asked = [{"question": text, "evidence": [f"id-{at}"], "category": "ab"[at % 2]} for at, text in enumerate(FACTS)]
    chat.questions = chat.file(asked)
    chat.ask = ("eval", "--questions", chat.questions, "--mode", "cheap", "--min-score", 0)
    chat.baseline = chat.folder / "baseline.json"
    chat.baseline.write_text(chat.call(*chat.ask, "--json").stdout, encoding="utf-16")  # as PowerShell's > does
    return chat


@pytest.fixture(scope="module")
def worse(home, new_chat):
    chat = new_chat()
    shutil.copytree(home.path, chat.path)
    chat.call("run", "--direct", *STRICT)
    return chat


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_both_modes_are_measured_by_default(home):
    result = json.loads(home.call("eval", "--questions", home.questions, "-k", 2, "--json").stdout)
    assert result["k"] == {"cheap": 2, "heavy": 2}
    for mode in result["k"]:
        low, high = result["intervals"][mode]["recall@10"]
        assert 0 < low < result["metrics"][mode]["recall@10"] <= high
    assert {name: its["questions"] for name, its in result["categories"].items()} == {"a": 4, "b": 3}


def test_the_tables_show_each_miss_and_unknown_evidence_is_reported(home):
    asked = [
        {"question": "Which instrument does Ana play?", "evidence": ["id-0", "typo"]},
        {"question": "What did Ana wish?", "evidence": ["id-7"]},
        {"question": "", "evidence": ["id-1"]},
    ]
    done = home.call(
        "eval", "--questions", home.file(asked), "--mode", "cheap", "--misses", "--fail-under", "mrr@7=0.5"
    )
    assert re.search(r"^recall@3 +0\.250 +(0\.\d+–0\.\d+ +0\.\d+ +){2}", done.stdout, re.MULTILINE)
    assert re.search(r"never ingested +Which instrument does Ana play\? +typo", done.stdout)
    assert re.search(r"dropped by a guard: (\w+) +1\n(?s:.*)\1 .* Thanks so much", done.stdout)
    for warning in ("1 of 3 evidence ids unknown", "(question 1)", "1 question not scored", "-k asks for more"):
        assert warning in done.stderr


def test_a_baseline_survives_other_questions(home):
    asked = [{"question": text, "evidence": [f"id-{at}"]} for at, text in enumerate(FACTS)][2:]
    questions = home.file([*asked, {"question": "Who?", "evidence": ["id-0"]}])
    done = home.call(*home.ask, "--questions", questions, "--baseline", home.baseline)
    assert "On 5 questions in common; 1 added and 2 removed are left out." in done.stdout


def test_an_unchanged_store_meets_its_baseline(home):
    assert (
        "pass: cheap recall@3 is 1.0000, as in the baseline" in home.call(*home.ask, "--baseline", home.baseline).stdout
    )


def test_a_worse_store_fails_and_text_stays_text(home, worse):
    files = ("--junit", "out/junit.xml", "--markdown", "out/summary.md", "--fail-over", "stored_share=0.5")
    done = worse.call(*home.ask, "--baseline", home.baseline, *files, *STRICT, exit_code=1)
    assert "fell from the baseline's 1.0000 to 0.0000, which is beyond chance (p = 0.01" in done.stderr
    assert re.search(r"gate\.dynamic +true +false", done.stdout)
    assert "\x1b" not in done.stdout
    shown = ODD.replace("\x1b", "\ufffd")

    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    (failure,) = suite.iter("failure")
    assert (failure.text.count("newly missed"), shown in failure.text) == (len(FACTS), True)

    summary = Path("out/summary.md").read_text(encoding="utf-8")
    spans = [span for token in MarkdownIt().enable("table").parse(summary) for span in token.children or ()]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert f"Which tea does Ana like? {shown}" in [span.content for span in spans]
    assert summary.startswith("### Checks")


def test_no_text_leaves_none_in_any_output(home, worse):
    flags = (*home.ask, "--baseline", home.baseline, "--misses", "--junit", "j.xml", "--markdown", "s.md", *STRICT)
    done = worse.call(*flags, "--no-text", "--json", exit_code=1)
    written = Path("j.xml").read_text(encoding="utf-8") + Path("s.md").read_text(encoding="utf-8")
    assert "Newly missed" in written
    assert not re.search(r"(?i)\bana\b|cello|instrument|jasmine|id-0", done.stdout + done.stderr + written)


def test_a_store_with_other_settings_can_be_the_baseline(home, worse):
    comparison = json.loads(home.call(*home.ask, "--baseline", worse.path, "--json").stdout)["comparison"]
    assert comparison["modes"]["cheap"]["newly_found"] == [*range(1, len(FACTS) + 1)]
    assert comparison["changed_settings"]["gate.dynamic"] == [False, True]


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--set gate.min_score=0.11", 1, "built with other settings: gate.min_score"),
        ("--questions OTHERS --mode cheap --min-score 0 --baseline BASELINE", 1, "other questions"),
        ("--questions QUESTIONS --min-score 0 -k 5 --baseline BASELINE", 1, "cheap k=3 and --min-score 0"),
        ("--questions QUESTIONS --baseline BASELINE", 1, "cheap k=3 and --min-score 0"),
        ("--questions QUESTIONS --mode heavy --baseline BASELINE", 1, "only the mode cheap"),
        ("--questions QUESTIONS --baseline OTHERS", 1, "is not a baseline"),
        ("--questions QUESTIONS --baseline missing.json", 1, "Cannot read missing.json"),
        ("--questions QUESTIONS --junit QUESTIONS", 2, "would be overwritten"),
        ("--questions QUESTIONS --fail-under recall=0.5", 2, "METRIC@K=X"),
        ("--fail-under recall@3=0.5", 2, "needs questions"),
        ("--fail-under lasting_f1=0.5", 2, "needs labels"),
        ("--baseline BASELINE", 2, "needs questions or labels"),
        ("--min-score 0", 2, "needs questions"),
        ("--borderline OTHERS", 1, "may hold labels"),
        ("--borderline new.csv --no-text", 2, "writes chat text"),
    ],
)
def test_refusals(home, flags, code, message):
    others = home.file([{"question": "Who?", "evidence": ["id-0"]}])
    paths = {"QUESTIONS": home.questions, "BASELINE": home.baseline, "OTHERS": others}
    done = home.call("eval", *(paths.get(word, word) for word in flags.split()), exit_code=code)
    assert (done.stdout, done.stderr.count("\n"), message in done.stderr) == ("", 1, True)


def test_without_questions_the_stored_share_can_still_fail(home):
    done = home.call("eval", "--fail-over", "0.1", exit_code=1)
    assert re.search(r"accepted +7 +87\.5%", done.stdout)
    assert "over the maximum of 0.1" in done.stderr


def test_drift_from_new_settings_and_from_new_input(home, worse, chat):
    assert re.search(r"gate\.phatic (?s:.*)accepted +87\.5% +0\.0% +-87\.5", worse.call("eval", *STRICT).stdout)

    shutil.copytree(home.path, chat.path)
    chat.run([row for _ in range(4) for row in chat.rows("assistant: Here is a long and helpful answer.")])
    drift = json.loads(chat.call("eval", "--json").stdout)["drift"]
    assert (drift["new_sentences"], drift["changed_settings"]) == (4, {})
    assert drift["shifts"][0] == {"reason": "not_user", "before": 0, "now": 1, "notable": False}


def test_a_store_that_is_only_ingested_says_so(home, chat):
    chat.run([chat.rows("ana: I play the cello.")[0] | {"id": "id-0"}], command="ingest")
    assert re.search(r"not judged yet +1", chat.call(*home.ask).stdout)
    assert "nothing to tune" in chat.call("tune", exit_code=1).stderr


@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-16")])
def test_borderline_labels_come_back_from_a_spreadsheet(cli, demo_store, delimiter, encoding):
    assert cli("eval", "--borderline", "near.csv", "--store", demo_store).exit_code == 0
    with Path("near.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 100
    assert not any(row["text"].startswith(("=", "@", "+", "-")) for row in rows)
    labelled = [row | {"keep": str(row["outcome"] == "kept").upper()} for row in rows[:90]]
    with Path("saved.csv").open("w", encoding=encoding, newline="") as file:
        sheet = csv.DictWriter(file, rows[0], delimiter=delimiter)
        sheet.writeheader()
        sheet.writerows([*labelled, *rows[90:]])

    flags = ("--labels", "saved.csv", "--store", demo_store)
    labels = json.loads(cli("eval", *flags, "--json", "--borderline", "more.csv").stdout)["labels"]
    assert (labels["keep"] + labels["drop"], labels["not_in_store"]) == (90, 0)
    assert (labels["overall"]["precision"], labels["overall"]["recall"]) == (1, 1)
    assert f"{rows[0]['message_id']},{rows[0]['sentence']}" not in Path("more.csv").read_text(encoding="utf-8")
    assert re.search(r"all +\d+ +0 +1\.00", cli("eval", *flags).stdout)
    assert team_labels(Path("saved.csv"), Settings().secrets).height > 70
    tuned = cli("tune", *flags)
    assert ("by 90 labels" in tuned.stdout, "`--sample FILE` draws from all" in tuned.stderr) == (True, True)
