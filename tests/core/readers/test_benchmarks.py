"""Invented samples in the shapes of the LoCoMo and LongMemEval files."""

import json

import pytest

from memsift.reports.evaluation.questions import read_questions

LOCOMO = {
    "qa": [
        {"question": "When did Ida buy a kiln?", "answer": 2023, "evidence": ["D1:1"], "category": 2},
        {"question": "What has Ida made?", "answer": "bowls", "evidence": ["D1:02; D:10:1"], "category": 1},
        {"question": "What did Olle glaze?", "adversarial_answer": "bowls", "evidence": ["D10:1"], "category": 5},
        {"question": "Would Ida like a wheel?", "answer": "Yes", "evidence": [], "category": 3},
    ],
    "conversation": {
        "speaker_a": "Ida",
        "speaker_b": "Olle",
        "session_1_date_time": "2:05 pm on 9 March, 2023",
        "session_1": [
            {"speaker": "Ida", "dia_id": "D1:1", "text": "I bought a kiln. "},
            {"speaker": "Olle", "dia_id": "D1:2", "text": "Like this?", "img_url": ["x"], "blip_caption": "a bowl"},
        ],
        "session_10_date_time": "12:30 am on 1 April, 2023",
        "session_10": [{"speaker": "Ida", "dia_id": "D10:1", "text": "I glazed six bowls."}],
        "session_11_date_time": "9:00 am on 2 April, 2023",
    },
    "event_summary": {},
    "observation": {},
    "session_summary": {"session_1_summary": "Not a message."},
    "sample_id": "conv-1",
}
LONGMEMEVAL = {
    "question_id": "q1",
    "question_type": "single-session-user",
    "question": "What is my boat called?",
    "answer": "Tern",
    "question_date": "2023/06/01 (Thu) 10:00",
    "haystack_dates": ["2023/05/20 (Sat) 02:21", "2023/05/21 (Sun) 18:00"],
    "haystack_session_ids": ["filler", "answer_1"],
    "haystack_sessions": [
        [{"role": "user", "content": "Write a haiku."}],
        [
            {"role": "user", "content": "I named my boat Tern.", "has_answer": True},
            {"role": "assistant", "content": "A fine name.", "has_answer": False},
        ],
    ],
    "answer_session_ids": ["answer_1"],
}


@pytest.fixture
def questions(tmp_path):
    def questions(items):
        (tmp_path / "benchmark.json").write_text(json.dumps(items, indent=2), encoding="utf-8")
        return read_questions(tmp_path / "benchmark.json").select("scope", "evidence", "answer", "category").rows()

    return questions


def test_locomo_messages(load):
    found = load({"locomo10.json": [LOCOMO]})
    assert found.texts == ["I bought a kiln.", "Like this? [photo: a bowl]", "I glazed six bowls."]
    assert found.column("source_id") == ["conv-1/D1:1", "conv-1/D1:2", "conv-1/D10:1"]
    assert found.column("speaker_name") == ["Ida", "Olle", "Ida"]
    assert found.times == ["2023-03-09T14:05:00", "2023-03-09T14:05:00", "2023-04-01T00:30:00"]
    assert (set(found.column("scope")), set(found.column("role")), found.faults) == ({"conv-1"}, {"user"}, [])


def test_locomo_questions_with_their_mistyped_evidence(questions):
    assert questions([LOCOMO]) == [
        ("conv-1", ["conv-1/D1:1"], "2023", "temporal"),
        ("conv-1", ["conv-1/D1:2", "conv-1/D10:1"], "bowls", "multi_hop"),
        ("conv-1", ["conv-1/D10:1"], "", "adversarial"),
        ("conv-1", [], "Yes", "open_domain"),
    ]


def test_longmemeval_messages(load):
    found = load({"longmemeval_s.json": [LONGMEMEVAL]})
    assert found.texts == ["Write a haiku.", "I named my boat Tern.", "A fine name."]
    assert found.column("source_id") == ["filler_1", "answer_1_1", "answer_1_2"]
    assert found.column("role") == ["user", "user", "assistant"]
    assert found.times[:2] == ["2023-05-20T02:21:00", "2023-05-21T18:00:00"]
    assert (set(found.column("scope")), found.faults) == ({"q1"}, [])


def test_a_longmemeval_question_on_abstention_has_no_evidence(questions):
    assert questions([LONGMEMEVAL, LONGMEMEVAL | {"question_id": "q1_abs"}]) == [
        ("q1", ["answer_1_1"], "Tern", "single-session-user"),
        ("q1_abs", [], "Tern", "single-session-user"),
    ]


@pytest.mark.parametrize(
    ("good", "damage"), [(LOCOMO, {"conversation": {"session_1": [{}]}}), (LONGMEMEVAL, {"haystack_dates": []})]
)
def test_a_damaged_item_is_reported_and_the_rest_is_read(load, good, damage):
    found = load({"benchmark.json": [good, good | damage]})
    assert (len(found.texts), len(found.faults)) == (3, 1)


def test_both_files_serve_as_export_and_as_questions(chat):
    files = [chat.folder / "locomo.json", chat.folder / "longmemeval.json"]
    for path, item in zip(files, (LOCOMO, LONGMEMEVAL), strict=True):
        path.write_text(json.dumps([item]), encoding="utf-8")
    chat.call("run", *files, "--direct")
    for path, scored in zip(files, (3, 1), strict=True):
        result = json.loads(chat.call("eval", "--questions", path, "--mode", "cheap", "--json").stdout)
        assert (result["questions"], result["unknown_evidence"]) == (scored, 0)
        assert result["metrics"]["cheap"]["recall@3"] > 0
