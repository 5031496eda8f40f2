import json

import pytest

from memsift.errors import MemsiftError
from memsift.reports.evaluation.questions import SCORABLE, read_questions
from memsift.reports.evaluation.recall import questions_digest
from memsift.reports.tuning.choice import split

ROWS = [
    {"question": "Where does Zoë live?", "evidence": ["a", "b"], "answer": "Porto", "category": "place"},
    {"question": "How old is Rui?", "evidence": ["7"], "answer": "9", "scope": "home"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path):
    def read(content, scope="default"):
        path = tmp_path / "questions.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_questions(path, scope)

    return read


def test_the_native_format(read):
    assert read(LINES, "team").drop("key").rows() == [
        (1, "Where does Zoë live?", ["a", "b"], "team", "Porto", "place"),
        (2, "How old is Rui?", ["7"], "home", "9", None),
    ]


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n\r\n"),
        json.dumps(ROWS, indent=2),
        LINES.replace('["7"]', "7").replace('"9"', "9").replace('"b"', '"b", "a"'),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, content):
    assert read(content).equals(read(LINES))


def test_an_id_typed_as_a_number_keeps_its_zeros(read):
    assert read('{"question": "Who?", "evidence": [1768208598.954800]}')["evidence"].to_list() == [
        ["1768208598.954800"]
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES + '{"question": "private words', "line 3: not valid JSON"),
        (LINES + '{"query": "private words", "evidence": ["a"]}', "line 3: a question must look like"),
        (json.dumps([*ROWS, "private words"]), "item 3: a question must look like"),
        ("question,evidence\nprivate words,a\n", "line 1: not valid JSON"),
        ('{"question": "private words", "evidence": []}', "no question with evidence"),
        ("", "no question with evidence"),
        (LINES.encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_the_place_and_not_the_text(read, content, message):
    with pytest.raises(MemsiftError, match=message) as raised:
        read(content)
    assert "private words" not in str(raised.value)


def test_only_other_questions_or_evidence_change_the_digest(read):
    digest, (first, second) = questions_digest(read(LINES)), LINES.splitlines(keepends=True)
    blank = '{"question": "", "evidence": ["c"]}\n'
    assert read(LINES + blank).filter(SCORABLE).height == 2
    assert questions_digest(read(second + blank + first.replace('"a", "b"', '"b", "a"'))) == digest
    for other in (first, LINES + first, LINES.replace('"b"', '"c"'), LINES.replace("Rui", "Ana")):
        assert questions_digest(read(other)) != digest


def test_the_halves_share_no_evidence_and_ignore_the_files_order(read):
    rows = [json.dumps({"question": f"Q{number}", "evidence": [str(number // 2)]}) for number in range(40)]
    halves, backwards = (split(read("\n".join(lines))) for lines in (rows, rows[::-1]))
    assert halves["held_out"].sum() == 20
    assert halves.select("evidence", "held_out").n_unique() == 20
    assert set(halves.filter("held_out")["question"]) == set(backwards.filter("held_out")["question"])
    with pytest.raises(MemsiftError, match="two messages at least"):
        split(read("\n".join(rows[:2])))
