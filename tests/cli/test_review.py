import csv
import json
import os
import pty
import select
import shutil
import subprocess
import sys
import termios
import time

import pytest

# Whatever the pair model notices stays a rival, for a person to decide.
UNDECIDED = ("--set", "consolidation.replace_from=1")
LINES = (
    "2026-01-05 ana: I love coffee.",
    "2026-02-05 ben: I work as a nurse at the city hospital.",
    "2026-03-05 ben: I am allergic to peanuts.",
    "2026-03-09 ben: I drive a green Volvo estate.\n<private>I owe the bank a fortune.</private>",
    "2026-04-05 mei: I play the cello in a string quartet.",
    "2026-05-05 mei: =SUM(A1:A9) is my favourite formula, and I use it every day at work.",
    "2026-06-05 ana: I don't like coffee anymore.",
)


@pytest.fixture(scope="module")
def home(new_chat):
    chat = new_chat()
    chat.run([row for line in LINES for row in chat.rows(line)], *UNDECIDED)
    return chat


@pytest.fixture
def chat(home, new_chat):
    chat = new_chat()
    shutil.copytree(home.path, chat.path)
    return chat


def sheet(chat, name="review.csv"):
    chat.call("review", "--output", chat.folder / name)
    with (chat.folder / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def memories(chat):
    return chat.api.table("memories").rows_by_key("memory_id", named=True, unique=True)


def about(rows, word):
    return next(row for row in rows if word in row["memory"] and not row["later"])


def saved(chat, rows, delimiter=";", encoding="utf-8-sig"):
    """As a spreadsheet saves it: with a title, sorted otherwise, and with its own delimiter and line ends."""
    path = chat.folder / "saved.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(f"sep={delimiter}\r\nReview of June{delimiter * 3}\r\n")
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(reversed(rows))
    return path


@pytest.mark.parametrize(("delimiter", "encoding", "ruling"), [(";", "utf-8-sig", "Newer"), ("\t", "utf-16", "b")])
def test_verdicts_come_back_from_a_spreadsheet(chat, delimiter, encoding, ruling):
    rows = sheet(chat)
    assert "fortune" not in str(rows)
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    pair = next(row for row in rows if "loves" in row["memory"] and "anymore" in row["later"])
    nurse, cello, peanuts = (about(rows, word) for word in ("nurse", "cello", "peanuts"))
    pair["verdict"], nurse["verdict"], cello["verdict"] = ruling, "REJECT ", "detail"
    peanuts["new_text"] = 'Ben can’t eat "nuts"; any'
    chat.call("review", "--apply", saved(chat, rows, delimiter, encoding))

    chat.call("run", "--direct", "--set", "gate.min_worth=0.1")  # and with the usual replace_from
    now = memories(chat)
    assert now[pair["id"][1:25]]["status"] == ("active" if ruling == "b" else "superseded")
    assert (now[nurse["id"][1:]]["status"], now[cello["id"][1:]]["tier"]) == ("rejected", "detail")
    assert now[peanuts["id"][1:]]["text"] == peanuts["new_text"]
    assert {row["id"] for row in sheet(chat, "next.csv")}.isdisjoint(row["id"] for row in (pair, nurse, cello, peanuts))
    labels = json.loads(chat.call("eval", "--json", "--set", "gate.min_worth=0.1").stdout)["labels"]
    assert (labels["keep"], labels["drop"]) == (1, 1)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"verdict": "newer"}, "line 4: The verdict must be one of lasting, detail"),
        ({"verdict": "l", "id": "1.2E+23"}, "line 4: The id is not"),
        ({"new_text": "His password is hunter2Xy99!"}, "line 4: Not stored"),
        ({}, "has no verdicts"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_applied(chat, cells, message):
    rows, before = sheet(chat), memories(chat)
    good = about(rows, "nurse") | {"verdict": "reject" if cells else ""}
    done = chat.call("review", "--apply", saved(chat, [good, about(rows, "cello") | cells]), exit_code=1)
    assert (message in done.stderr, "hunter2" in done.stderr, memories(chat)) == (True, False, before)


def test_without_a_terminal_it_points_to_the_file(home):
    assert "--output FILE" in home.call("review", exit_code=2).stderr


class Terminal:
    """A command on a real pseudo-terminal."""

    def __init__(self, *args):
        self.end, theirs = pty.openpty()
        command = [sys.executable, "-m", "memsift.cli", *map(str, args)]
        self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.unread = b""

    def until(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.end], [], [], 300)[0], self.unread
            self.unread += os.read(self.end, 4096)
        shown, _, self.unread = self.unread.partition(text.encode())
        return shown.decode()

    def press(self, key):
        """The screen up to the prompt. The key is sent once the terminal passes single keys on."""
        shown = self.until("[q]uit > ")
        while termios.tcgetattr(self.end)[3] & termios.ICANON and self.process.poll() is None:
            time.sleep(0.01)
        os.write(self.end, key.encode())
        return shown


@pytest.mark.slow
def test_in_a_terminal_each_item_takes_one_key(chat):
    rows = sheet(chat)
    first, second, third = [row for row in rows if not row["later"]][:3]
    answers = {first["id"]: "r", second["id"]: "e", third["id"]: "p"}
    terminal = Terminal("review", "--store", chat.path)
    assert first["source"] in terminal.press("l")
    terminal.press("u")
    for row in rows[: rows.index(third) + 1]:
        assert row["memory"].lstrip("'") in terminal.press(answers.get(row["id"], "s"))
        if row is second:
            terminal.until("New text: ")
            os.write(terminal.end, "Mei plays the érhú\n".encode())
    terminal.press("\x03")  # Ctrl-C keeps what was answered
    terminal.until("Saved: 1 rejected, 1 edited, 1 pinned.")
    assert terminal.process.wait() == 0
    os.close(terminal.end)

    now = [memories(chat)[row["id"][1:]] for row in (first, second, third)]
    assert (now[0]["status"], now[1]["text"], now[2]["pinned"]) == ("rejected", "Mei plays the érhú", True)
