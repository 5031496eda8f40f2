import html
import json
import os
import re
import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from memsift.reports.html.report import write_report
from memsift.store.snapshot import Snapshot

SCRIPT = "</script><script>window.ran = 1</script>"
IMAGE = "<img src=missing.png onerror=window.ran=1>"
LINK = '<a href="missing.html">zq</a>'
SAID = [
    ("user", f"I adopted a greyhound called Quillon {IMAGE} in March"),
    ("user", "I work as a glassblower in Tromsø, {{ 7 * 7 }} days a year."),
    ("user", "I am allergic to lingonberries."),
    ("user", "thanks a lot!"),
    ("assistant", f"{SCRIPT} <!-- Quillon"),
]
STAGES = ("rules", "labels", "selection", "extraction")
PRIVATE = ("Quillon", "glassblower", "lingonberries", "Zenobia", "zquist", "tenant-", "window.ran")


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def without_plotly(report):
    return re.sub(r"<script>/\*.*?</script>", "", report.read_text(encoding="utf-8"), flags=re.DOTALL)


def figures(report):
    return json.loads(re.search(r'application/json">(.*?)</script>', without_plotly(report))[1])


@pytest.fixture(scope="module")
def marked_up_store(cli, tmp_path_factory):
    """Two runs with questions, and markup wherever a user's text can reach the page."""
    folder = tmp_path_factory.mktemp("markup")
    who = {"speaker": "zquist", "speaker_name": f"Zenobia {IMAGE}", "timestamp": "2026-02-11T09:00:00Z"}
    chat = write_lines(
        folder / f"Zenobia {IMAGE}.jsonl",
        [
            {"id": f"m{number}", "role": role, "text": text, "scope": scope, **who}
            for scope in ("tenant-a", f"tenant-{IMAGE}")
            for number, (role, text) in enumerate(SAID)
        ],
    )
    chat.write_text(chat.read_text() + "{broken\n")
    questions = write_lines(
        folder / "questions.jsonl",
        [
            {"question": "What is Zenobia allergic to?", "evidence": ["m2"], "scope": "tenant-a", "category": LINK},
            {"question": "Who was thanked?", "evidence": ["m3"], "scope": "tenant-a", "category": "</script><b>"},
        ],
    )
    facts = write_lines(folder / "lasting.jsonl", [{"id": "m2", "memory": SCRIPT, "words": ["lingonberries"]}])
    for _ in range(2):
        done = cli("run", chat, "--direct", "--questions", questions, "--lasting", facts, "--store", folder / "store")
        assert done.exit_code == 0, done.stderr
    return Snapshot.open(folder / "store")


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No Chromium on PATH; install it to test the report.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.slow
def test_in_a_browser_charts_are_drawn_offline_and_text_stays_text(browser, marked_up_store):
    report = marked_up_store.root / "report.html"
    page, complaints, requests = browser.new_page(), [], []
    page.on("console", lambda message: complaints.append(message.text))  # a blocked request is logged here
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    page.set_default_timeout(300_000)  # a busy machine is no failure
    page.goto(report.as_uri())

    names = set(figures(report))
    assert names >= {"funnel", "types", "recall", "pareto", "misses", "categories", "scores-low_score", "trend-size"}
    assert names >= {"tiers", "lasting", "scores-worth", "scores-storable"}
    page.wait_for_selector('[data-chart="trend-time"] .point')  # the last to be drawn
    with_marks = page.locator("[data-chart]:has(.point)").evaluate_all("all => all.map(chart => chart.dataset.chart)")
    assert set(with_marks) == names
    assert page.locator('[data-chart="scores-phatic"] .shapelayer path').count() == 1
    assert (complaints, requests) == ([], [report.as_uri()])

    text = page.locator("main").text_content()
    assert [piece for piece in (SCRIPT, IMAGE, LINK, "{{ 7 * 7 }}") if piece not in text] == []
    assert page.locator("main img, main script, main svg a").count() == 0
    assert page.evaluate("window.ran") is None


def test_no_text_leaves_out_chats_names_scopes_and_file_names(marked_up_store, tmp_path):
    full, bare = (
        without_plotly(write_report(marked_up_store, output=tmp_path / "report.html", no_text=no_text))
        for no_text in (False, True)
    )
    assert [word for word in PRIVATE if word not in full] == ["zquist"]
    assert [word for word in PRIVATE if word in bare] == []
    assert "invalid_json" in bare


def test_run_records_hold_no_chat_text(marked_up_store):
    for path in (marked_up_store.root / "runs").iterdir():
        record = json.loads(path.read_bytes())
        assert record["stored_share"] == pytest.approx(record["evaluation"]["stored_share"], abs=1e-6)
        assert [word for word in PRIVATE if word in str(record | {"inputs": []})] == []


def test_the_charts_reconcile_with_the_tables(demo_store, tmp_path):
    store = Snapshot.open(demo_store)
    drawn = figures(write_report(store, output=tmp_path / "report.html"))
    decisions, memories = store.read("decisions"), store.read("memories")
    dropped = dict(decisions["stage"].value_counts().iter_rows())

    messages, sentences, stored = (bars["x"] for bars in drawn["funnel"]["data"])
    assert messages == [store.count("messages"), store.count("messages", pl.col("role") == "user")]
    assert sentences[0] == decisions.height
    assert list(-pl.Series(sentences).diff()[1:]) == [dropped.get(stage, 0) for stage in STAGES]
    active = memories.filter(status="active")
    assert stored == [memories.height, active.height, active.filter(tier="lasting").height]
    assert drawn["tiers"]["data"][0]["x"] == [active.filter(tier=tier).height for tier in ("lasting", "detail")]
    assert sum(drawn["scores-worth"]["data"][1]["y"]) == decisions.filter(tier="detail").drop_nulls("worth").height
    page = html.unescape(without_plotly(tmp_path / "report.html"))
    assert memories.filter(status="superseded").sort("valid_until")["text"][-1] in page.partition('id="superseded"')[2]
    assert sum(sum(bars["x"]) for bars in drawn["types"]["data"]) == memories.height

    scored = decisions.filter(pl.col("rule_reason").is_null(), pl.col("phatic").is_not_null())
    histogram, threshold = drawn["scores-phatic"], store.manifest.settings["gate.phatic"]
    bars = {bars["name"]: dict(zip(bars["x"], bars["y"], strict=True)) for bars in histogram["data"]}
    assert histogram["layout"]["shapes"][0]["x0"] == threshold
    assert sum(sum(counts.values()) for counts in bars.values()) == scored.height
    assert sum(bars["dropped here"].values()) == scored.filter(reason="phatic").height


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("ingest", ["1 message not judged yet", "No run has been recorded", "No message has been judged"]),
        ("run", ["No message became a memory", "This is the first run", "Trends appear", "Not measured"]),
    ],
)
def test_an_empty_section_says_why(cli, tmp_path, command, expected):
    chat = write_lines(tmp_path / "chat.jsonl", [{"text": "ok"}])
    assert cli(command, chat, "--direct", "--store", tmp_path / "store").exit_code == 0
    page = html.unescape(without_plotly(write_report(Snapshot.open(tmp_path / "store"))))
    assert [words for words in (*expected, "no memories yet") if words not in page] == []
