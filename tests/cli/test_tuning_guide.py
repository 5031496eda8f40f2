"""The walk through docs/tuning.md, with the demo's labels in place of the person who fills in the review."""

import csv
import json
import re
import shlex
from pathlib import Path

from memsift import data

GUIDE = (Path(__file__).parents[2] / "docs" / "tuning.md").read_text(encoding="utf-8")
WALK = re.search(r"^## From a first run.*?(?=^## )", GUIDE, re.MULTILINE | re.DOTALL)[0]
COMMANDS = re.findall(r"^memsift (.*)", WALK.replace("\\\n", ""), re.MULTILINE)


def fill_in(path):
    labels = map(json.loads, (data.ROOT / "demo" / "lasting.jsonl").read_text(encoding="utf-8").splitlines())
    facts = [label["words"] for label in labels if "words" in label]
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        lasting = any(all(word.lower()[:5] in row["memory"].lower() for word in words) for words in facts)
        junk = row["now"] == "dropped"
        row["verdict"] = "" if row["later"] else "lasting" if lasting else "reject" if junk else "detail"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.DictWriter(file, rows[0])
        sheet.writeheader()
        sheet.writerows(rows)


def test_the_walk_ends_in_a_gate_that_passes_and_can_fail(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(data.ROOT)
    for command in COMMANDS:
        command, _, redirected = command.partition(" > ")
        done = cli(*(words := shlex.split(command, comments=True)))
        assert done.exit_code == 0, (command, done.stderr)
        if redirected:
            Path(redirected.split()[0]).write_text(done.stdout, encoding="utf-8")
        if words[:2] == ["review", "--output"]:
            fill_in(Path(words[2]))
        if words[0] == "tune":
            assert "Precision against facts found" in done.stdout
    assert [command.split()[0] for command in COMMANDS[-3:]] == ["run", "review", "eval"]
    assert "pass: lasting_f1 is" in done.stdout
    assert 'data-chart="lasting"' in Path("memsift-store/report.html").read_text(encoding="utf-8")

    # The verdicts still correct the store, and must not hide that the setting is bad.
    worse = ("--set", "gate.min_worth=1")
    assert cli("run", "--direct", "--store", "ci-store", *worse).exit_code == 0
    failed = cli(*words, *worse)
    assert failed.exit_code == 1
    assert re.search(r"lasting_f1 is .* under the minimum.*lasting_found fell from the baseline", failed.stderr)
