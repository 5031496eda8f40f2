import re

import pytest

import memsift
from memsift.errors import SettingsError
from memsift.settings import Settings, load_settings


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_file_then_environment_then_flags(tmp_path, monkeypatch):
    content = "\ufeff[gate]\r\nmin_score = 0.1\r\nphatic = 0.1\r\nfiller = 0.1\r\n"  # as Notepad saves it
    (tmp_path / "memsift.toml").write_bytes(content.encode())
    monkeypatch.setenv("MEMSIFT_GATE__PHATIC", "0.2")
    monkeypatch.setenv("MEMSIFT_GATE__FILLER", "0.2")
    gate = load_settings(None, ["gate.filler=0.3"]).gate
    assert (gate.min_score, gate.phatic, gate.filler, gate.repetition) == (0.1, 0.2, 0.3, 0.85)


@pytest.mark.parametrize("typed", ['["ana", "ben"]', "ana,ben", "[ana, ben]"])
def test_lists_as_people_type_them(typed):
    assert load_settings(None, [f"exclude.people={typed}"]).exclude.people == ("ana", "ben")


@pytest.mark.parametrize("pattern", [r"[A-Z]{4,8}-\d+", r"KEY[0-9]", r"[A-Z]-[0-9]"])
def test_a_pattern_is_taken_whole(pattern):
    assert load_settings(None, [f"secrets.patterns={pattern}"]).secrets.patterns == (pattern,)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("gate.min_scor=0.5", "Unknown setting gate.min_scor. Did you mean gate.min_score?"),
        ("gaet.min_score=0.5", "Unknown setting gaet.min_score"),
        ("gate.min_score.low=1", "Unknown setting gate.min_score.low"),
        ("gate.min_score=1.5", "Setting gate.min_score"),
        ("gate.min_score=nan", "Setting gate.min_score"),
        ("time.zone=Lisbon", "IANA"),
        ("gate.min_score", "section.key=value"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        load_settings(None, [override])


def test_a_misspelt_variable_is_an_error(monkeypatch):
    monkeypatch.setenv("MEMSIFT_GATE_MIN_SCORE", "0.5")
    with pytest.raises(SettingsError, match=r"gate\.min_score"):
        load_settings()


def test_init_writes_every_default_and_keeps_an_existing_file(cli, tmp_path):
    assert cli("init", "--set", "input.user=Zoë").exit_code == 0
    assert load_settings().input.user == "Zoë"
    assert cli("init").exit_code == 1
    assert cli("init", "--force").exit_code == 0
    path = tmp_path / "memsift.toml"
    path.write_text(re.sub(r"(?m)^# ([\w.]+ = \S)", r"\1", path.read_text()))
    assert "\nmin_score = 0.75" in path.read_text()
    assert load_settings() == Settings()


def test_the_api_reads_the_file_that_the_environment_names(tmp_path, monkeypatch):
    (tmp_path / "team.toml").write_text('[exclude]\npeople = "sam"\n')  # one item needs no brackets
    monkeypatch.setenv("MEMSIFT_CONFIG", "team.toml")
    assert memsift.open_store().add("I collect old maps", speaker="sam").reason == "excluded"
