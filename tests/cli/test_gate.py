"""`make gate`, with its own limits: it passes on the demo, and fails in each direction."""

import re
import shutil
from pathlib import Path

import pytest

from memsift import data

MAKEFILE = (Path(__file__).parents[2] / "Makefile").read_text(encoding="utf-8")
LIMITS = re.search(r"^GATE_LIMITS := (.*)", MAKEFILE, re.MULTILINE)[1].split()
GATE = ("eval", "--questions", data.ROOT / "demo" / "questions.jsonl", "--mode", "cheap", *LIMITS)
GATE += ("--lasting", data.ROOT / "demo" / "lasting.jsonl")


def test_the_demo_passes(cli, demo_store):
    done = cli(*GATE, "--store", demo_store)
    assert (done.exit_code, done.stderr, done.stdout.count("pass: ")) == (0, "", 4)


@pytest.mark.parametrize(
    ("setting", "failure"),
    [
        ("gate.min_score=1", "recall@3 .* under the minimum.*lasting_found .* under"),
        ("gate.enabled=false", "lasting_precision .* under the minimum.*stored_share .* over the max"),
    ],
)
def test_a_bad_setting_fails(cli, demo_store, tmp_path, setting, failure):
    flags = ("--set", setting, "--store", shutil.copytree(demo_store, tmp_path / "store"))
    assert cli("run", "--direct", "--allow-removal", *flags).exit_code == 0
    done = cli(*GATE, *flags)
    assert done.exit_code == 1
    assert re.search(failure, done.stderr)
