import tomllib

import pytest

from memsift.errors import SettingsError
from memsift.reports.tuning.settings_file import write_settings
from memsift.reports.tuning.sweep import STEPS
from memsift.settings import changed, load_settings

CHOICE = {"gate.min_score": 0.93, "extraction.min_confidence": 0.73}
MINE = """\
# Agreed in March.
[exclude]
people = ["bot"]  # noisy

[gate]
min_score = 0.61  # a guess
dynamic = false
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.toml").write_text(MINE, encoding="utf-8")
    return tmp_path / "mine.toml"


def test_only_the_thresholds_change_in_a_file_that_exists(mine):
    mine.chmod(0o600)
    tuned = changed(load_settings(mine, ["gate.dynamic=true"]), CHOICE)
    assert write_settings(mine, mine, tuned, STEPS) == ["gate.dynamic"]
    assert mine.read_text(encoding="utf-8") == MINE.replace("0.61", "0.93") + "\n[extraction]\nmin_confidence = 0.73\n"
    assert mine.stat().st_mode & 0o777 == 0o600


def test_a_new_file_alone_gives_the_measured_settings(mine):
    tuned, new = changed(load_settings(mine, ["time.zone=Europe/Oslo"]), CHOICE), mine.parent / "out" / "new.toml"
    assert write_settings(new, mine, tuned, STEPS) == []
    assert (load_settings(new), mine.read_text(encoding="utf-8")) == (tuned, MINE)


@pytest.mark.parametrize(
    "content", [b"gate.dynamic = false\n", b"gate = {dynamic = false}", b"\xef\xbb\xbf[gate]\r\ndynamic = false\r\n"]
)
def test_any_way_of_writing_a_section(mine, content):
    mine.write_bytes(content)
    tuned = changed(load_settings(mine), CHOICE)
    write_settings(mine, mine, tuned, STEPS)
    assert load_settings(mine) == tuned


def test_the_file_that_init_writes_keeps_its_comments(cli, tmp_path):
    path = tmp_path / "memsift.toml"
    cli("init", "--config", path)
    lines = path.read_text(encoding="utf-8").splitlines()
    write_settings(path, path, changed(load_settings(path), CHOICE), STEPS)
    text = path.read_text(encoding="utf-8")
    assert set(text.splitlines()) - set(lines) == {"min_score = 0.93", "min_confidence = 0.73"}
    assert set(lines) <= set(text.splitlines())
    assert tomllib.loads(text)["gate"] == {"min_score": 0.93}


@pytest.mark.parametrize("content", [b'[project]\nname = "other"\n', b'{"question": "Who?"}\n', b"\xff\xfe"])
def test_another_kind_of_file_is_left_alone(mine, content):
    tuned = load_settings(mine)
    mine.write_bytes(content)
    with pytest.raises(SettingsError, match="left alone"):
        write_settings(mine, mine, tuned, STEPS)
    assert mine.read_bytes() == content
