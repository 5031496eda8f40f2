import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memsift.readers.formats import native
from memsift.readers.io import json_items

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\0"), min_size=1).filter(str.strip)
NAME = st.none() | st.sampled_from(["", " ivo ", "user", "Bot", "Zoë"])
TIME = st.sampled_from([None, "2024-05-01T10:00:00Z", "2024-05-01T10:00:00.25+05:30", "2024-05-01 10:00", 1714557600.5])
ROW = st.fixed_dictionaries(
    {"text": TEXT},
    optional={
        "speaker": NAME,
        "speaker_name": NAME,
        "role": st.sampled_from([None, "user", "Assistant", "human", "tool"]),
        "id": NAME | st.integers(0, 2**62),
        "conversation": NAME,
        "scope": NAME,
        "timestamp": TIME,
        "edited_at": TIME,
        "deleted": st.just(False),
    },
)
ODD_ROW = st.sampled_from(
    [{"text": ["a"]}, {"text": "half \ud83d a pair"}, {"text": " "}, {"id": 1}, {"text": "a", "role": "cat"}, 7]
) | st.sampled_from([{"text": "a", "timestamp": "soon"}, {"id": 1, "deleted": True}, {"text": "a", "id": True}])


@given(st.lists(TEXT, min_size=1, max_size=6), st.sampled_from([None, 0, 2]), st.booleans(), st.integers(1, 40))
def test_the_window_never_changes_what_is_read(load, texts, indent, ascii_only, window):
    messages = [{"id": n, "date_unixtime": "1714557600", "from": "Ivo", "text": text} for n, text in enumerate(texts)]
    chat = {"id": 1234567, "messages": messages}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_items, "_WINDOW", window)
        patch.setattr("memsift.readers.recognition._HEAD_CHARS", 12)
        account = {"chats": {"list": [chat]}, "contacts": [1.5, None], "left_chats": {"list": [chat]}}
        result = load({"result.json": json.dumps(account, indent=indent, ensure_ascii=ascii_only)})
    assert (result.texts, result.causes) == ([text.strip() for text in texts] * 2, [])
    assert set(result.column("conversation_id")) == {"1234567"}


@given(st.lists(ROW, min_size=1, max_size=8), st.lists(ODD_ROW, max_size=1), st.sampled_from([50, 5000]))
def test_blocks_and_single_rows_agree(load, rows, odd, block):
    files = {"a.jsonl": [{"text": "first"}, *rows, *odd, *rows]}
    slow = load(files, user="ivo", timezone="Asia/Tokyo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(native, "_SMALL_BLOCK_CHARS", 0)
        patch.setattr(native, "_BLOCK_CHARS", block)
        if not odd:
            patch.setattr(native, "message", None)  # plain rows never need it
        fast = load(files, user="ivo", timezone="Asia/Tokyo")
    assert fast.rows == slow.rows
    assert [(skip.position, skip.cause) for skip in fast.faults] == [
        (skip.position, skip.cause) for skip in slow.faults
    ]


def test_native_fields_and_their_fallbacks(load):
    rows = [
        {"text": "a\r\nb", "id": 7, "conversation": "c", "scope": "own", "speaker_name": "Ivo"},
        {"text": "c", "speaker": "assistant", "timestamp": "2024-07-01 12:00"},
        {"text": "d"},
    ]
    result = load({"a.jsonl": rows}, user="mira", timezone="Europe/Oslo")
    assert result.texts == ["a\nb", "c", "d"]
    assert result.column("scope") == ["own", "team", "team"]
    assert result.column("source_id") == ["7", None, None]
    assert result.column("speaker") == result.column("speaker_name") == ["Ivo", "assistant", "mira"]
    assert result.column("role") == ["user", "assistant", "user"]
    assert result.times == [None, "2024-07-01T10:00:00", None]


def test_native_edits_and_deletions(load):
    edited = {"text": "new", "edited_at": "2024-05-02T00:00:00Z"}
    rows = [{"id": 1, **edited}, {"id": 1, "text": "old"}, {"id": 2, "deleted": True}, {"id": 2, **edited}]
    assert load({"a.jsonl": rows}).surviving == ["new"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", ",\n\n"])
def test_lines_as_editors_save_them(load, encoding, line_end):
    text = line_end.join(['{"text": "Zoë\u2028\x85!"}', '{"text": "m\\udcb2", "score": NaN}', '{"text": "c"}'])
    assert load({"a": text.encode(encoding)}).texts == ["Zoë\u2028\x85!", "m\ufffd", "c"]


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ('{"text": "a"}\n{"text": oops}\n{"text": "b"}\n', "line 2"),
        ('ext": "torn"}\n{"text": "a"}\n{"text": "b"}\n', "line 1"),
        ('{"text": "a"}\n{"text": "b"}\n{"text": "to', "line 3"),
        ('[{"text": "a"},\n{"text": "]}",\n"x": oops},\n{"text": "b"}]', "line 3, item 2"),
        ('[{"text": "a"},\n{"text": "b"},\n{"text": "to', "line 3, item 3"),
        ('[{"text": "a"},\n' + "[" * 3000 + "]" * 3000 + ',{"text": "b"}]', "line 2, item 2"),
    ],
    ids=range(6),
)
def test_a_broken_item_costs_only_itself(load, text, position):
    result = load({"a.json": text})
    assert (result.texts, [skip.position for skip in result.faults]) == (["a", "b"], [position])


def test_size_limits_skip_one_row(load):
    rows = [{"text": "a"}, {"text": "x" * 2_500_000}, {"text": "y" * 11}, {"text": "b"}]
    result = load({"a.jsonl": rows}, max_record_mb=1, max_message_chars=10)
    assert result.texts == ["a", "b"]
    assert [(s.position, s.cause) for s in result.faults] == [
        ("line 2", "record_too_large"),
        ("line 3", "message_too_long"),
    ]


def test_a_format_can_be_forced(load):
    files = {"a.jsonl": [{"text": "a", "ts": "1714557600", "user": "U1"}]}
    assert list(load(files).log.formats.values()) == ["slack"]
    assert list(load(files, format="native").log.formats.values()) == ["native"]
    assert load(files, format="chatgpt").causes == ["malformed"]
