import re
import shlex
from itertools import product

import polars as pl
import pytest
import typer
from typer.testing import CliRunner

from memsift.cli.train import train
from memsift.models import training

PALLETS = [f"Pallet {number} was scanned at dock {dock}" for number, dock in product((12, 340, 77, 905), "ABC")]
FACTS = [
    f"My {who} {what}" for who, what in product(("aunt", "son", "boss"), ("keeps bees", "lives in Graz", "is vegan"))
]


@pytest.fixture(autouse=True)
def few_examples(monkeypatch):
    few = training.shipped_examples().gather_every(12)
    monkeypatch.setattr(training, "shipped_examples", lambda: few)


def call(*args):
    app = typer.Typer()
    app.command()(train)
    return CliRunner().invoke(app, list(map(str, args)))


def test_a_teams_labels_change_what_is_stored(new_chat, tmp_path):
    labels, weights = tmp_path / "labels.csv", tmp_path / "our weights" / "head.npz"
    labels.write_text("\n".join(["text,keep", *(f"{t},no" for t in PALLETS), *(f"{t},yes" for t in FACTS)]))
    before, after = new_chat(), new_chat()
    report = call("--labels", labels, "--output", weights).stdout
    assert "On 9 sentences to keep and 12 to drop" in report
    shipped, refitted = (float(share) for share in re.findall(r"% +([\d.]+)%", report))
    assert shipped < refitted

    messages = [{"text": "Pallet 58 was scanned at dock D"}, {"text": "My niece plays the harp"}]
    before.run(messages, "--set", "gate.min_storable=0")
    after.run(messages, "--set", "gate.min_storable=0", *shlex.split(re.search(r"--set .*", report)[0]))
    assert len(before.texts()) == 2
    assert ["harp" in text for text in after.texts()] == [True]


def test_labels_of_the_tier_move_it_without_refitting(chat, tmp_path, monkeypatch):
    monkeypatch.delattr(training, "fit")
    pets = [
        f"I have a {pet} called {name}" for pet, name in product(("cat", "dog", "rabbit"), ("Bo", "Pip", "Max", "Lu"))
    ]
    labels, weights = tmp_path / "labels.csv", tmp_path / "head.npz"
    labels.write_text("\n".join(["text,tier", *(f"{t},detail" for t in pets), *(f"{t},lasting" for t in FACTS)]))
    chat.run(
        [row for line in ("ana: I have a hamster called Zed.", "ana: My niece is a vegan.") for row in chat.rows(line)]
    )

    def tiers():
        return chat.api.table("memories").sort(pl.col("text").str.contains("hamster"))["tier"].to_list()

    assert tiers() == ["lasting", "lasting"]
    report = chat.call("train", "--labels", labels, "--output", weights).stdout
    assert "On 9 sentences that should be lasting and 12 that should not" in report
    chat.call("run", "--direct", "--set", f"scorer.head={weights}")
    assert tiers() == ["lasting", "detail"]
    chat.call("run", "--direct")
    assert tiers() == ["lasting", "lasting"]


def test_without_labels_it_fits_the_shipped_examples(tmp_path):
    assert "refitted, held out" in call("--output", tmp_path / "head.npz").stdout
    assert (tmp_path / "head.npz").exists()


def test_too_few_labels_are_refused(tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("text,keep\n" + "I keep bees,yes\nhello there,no\n" * 9)
    done = call("--labels", labels, "--output", tmp_path / "head.npz")
    assert "Label at least 5 of each" in str(done.exception)
    assert not (tmp_path / "head.npz").exists()


def test_the_output_cannot_overwrite_the_labels(tmp_path):
    assert call("--labels", tmp_path / "labels.csv", "--output", tmp_path / "labels.csv").exit_code == 2
