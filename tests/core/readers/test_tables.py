import csv
import io
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

TEXT = st.text('ab ,;\t|"\n:-é', min_size=1).map(str.strip).filter(bool)
SPELLINGS = [
    "%Y-%m-%d %H:%M",
    "%Y/%m/%d %H:%M:%S",
    "%d/%m/%Y %H:%M",
    "%m/%d/%y %I:%M %p",
    "%d.%m.%Y, %H.%M",
    "%d-%b-%y %I:%M %p",
    "%B %d, %Y at %I:%M %p",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%Y%m%d%H%M%S",
]


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


@given(
    st.lists(TEXT, min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([[], [["Chat log"], []], [["Exported", "today"]]]),
    st.permutations(["Sender ", "MESSAGE", "Likes"]),
)
def test_csv_as_spreadsheets_save_it(load, texts, delimiter, encoding, title, header):
    rows = [[{"MESSAGE": text, "Likes": ""}.get(name, " NA") for name in header] for text in texts]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([*title, header, [""] * 3, *rows, []])
    result = load({"a.csv": buffer.getvalue().encode(encoding)})
    assert (result.texts, set(result.column("speaker")), result.causes) == (texts, {"NA"}, [])


@given(st.lists(st.datetimes(datetime(2002, 1, 1), datetime(2040, 1, 1)), max_size=4), st.sampled_from(SPELLINGS))
def test_date_spellings(load, moments, spelling):
    moments = [t.replace(second=0, microsecond=0) for t in (*moments, datetime(2024, 5, 21))]
    result = load({"a.csv": "date;text\n" + "".join(f"{t.strftime(spelling)};Note: a - b\n" for t in moments)})
    assert result.times == [t.isoformat() for t in moments]


@pytest.mark.parametrize(
    "written",
    ["1714557600", "1714557600000", "1714557600,0", "45413.5", "May 1 2024 12:00 GMT+2", "1 May 2024 6:00 EDT"],
)
def test_numbers_and_zones(load, written):
    assert load({"a.csv": f"time;text\n{written};hi"}, timezone="Europe/Oslo").times == ["2024-05-01T10:00:00"]


def test_times_that_say_too_little(load):
    result = load({"a.csv": "time,text\n3,a\n,b\n10:30,c\nMay 1 2024 10:00 XYZ,d"})
    assert (result.times, result.causes) == ([None] * 4, ["bad_time"] * 2)


def test_an_undecidable_date_is_never_guessed(load):
    files = {"a.csv": "Date,Time,Author,Message\n03/04/2024,10:00,Ivo,Note: hi\n"}
    assert load(files).times == [None]
    assert "input.date_order" in load(files).faults[0].detail
    assert load(files, date_order="dmy").times == ["2024-04-03T10:00:00"]


@pytest.mark.parametrize(
    "text",
    [
        "speaker,text\nIvo,figs, plums,1,000 pears\nSol,b",
        "speaker,text,\nIvo,figs, plums,1,000 pears,\nSol,b,",
        "text,speaker,files\nfigs, plums,1,000 pears,Ivo,\nb,Sol,",
        "text,speaker\nfigs, plums,1,000 pears,Ivo,\nb,Sol,",
    ],
)
def test_unquoted_delimiters_stay_in_the_text(load, text):
    result = load({"a.csv": text})
    assert (result.texts, result.column("speaker")) == (["figs, plums,1,000 pears", "b"], ["Ivo", "Sol"])


def test_an_open_quote_swallows_no_rows(load):
    result = load({"a.csv": 'speaker,text\nIvo,"open\nSol,b\nIvo,"c"\nstray\n'})
    assert result.texts == ["open", "b", "c"]
    assert [(skip.position, skip.cause) for skip in result.faults] == [
        ("line 2", "bad_quotes"),
        ("line 5", "malformed"),
    ]


def test_a_cell_past_pythons_default_limit(load):
    assert load({"a.csv": "speaker,text\nIvo," + "a" * 200_000}).texts == ["a" * 200_000]


def test_other_encodings_and_columns_need_a_setting(load):
    files = {"a.csv": "Wer;Was\nZoë;Grüße".encode("cp1252")}
    columns = {"text": "was", "speaker": "Wer"}
    assert "input.columns" in load(files).faults[0].detail
    assert "input.encoding" in load(files, columns=columns).faults[0].detail
    assert load(files, columns=columns, encoding="cp1252").texts == ["Grüße"]


def test_discord_csv(load):
    text = "AuthorID,Author,Date,Content\n5,ivo,2024-05-01,Pinned a message.\n5,ivo,2024-05-01,I row."
    result = load({"Club - general [77] [part 2].csv": text})
    assert (result.texts, result.column("speaker"), result.column("conversation_id")) == (["I row."], ["ivo"], ["77"])


def test_json_rows_under_other_names(load):
    result = load({"a.jsonl": [{"author": "Ivo", "message": "hi", "role": "customer", "chat_id": 4}]})
    assert [result.column(name) for name in ("speaker", "role", "conversation_id")] == [["Ivo"], ["user"], ["4"]]


def test_parquet_of_messages_and_of_conversations(load):
    sent = pl.Series([datetime(2024, 5, 1, 10, tzinfo=UTC), None]).dt.cast_time_unit("ns")
    flat = pl.DataFrame({"Author": ["Ivo", None], "Body": ["a", "b"], "sent_at": sent, "id": [2**60, 2]})
    result = load({"a.zip": {"a.parquet": parquet(flat)}})
    assert (result.texts, result.times) == (["a", "b"], ["2024-05-01T10:00:00", None])
    assert result.column("source_id") == [str(2**60), "2"]
    nested = pl.DataFrame({"messages": [[{"role": "user", "content": "c"}]]})
    assert load({"b": parquet(nested)}).texts == ["c"]
    assert load({"c.parquet": parquet(pl.DataFrame({"price": [1]}))}).causes == ["no_columns"]


def test_a_table_says_what_it_assumed(load):
    files = {"a.csv": "ticket,kind,speaker,text\n1,user,ivo,Hello\n1,bot,desk,Hi"}
    (note,) = load(files).log.skips
    assert (note.cause, note.expected, note.count) == ("assumed", True, 1)
    assert "no id, conversation or role column" in note.detail
    (note,) = load(files, columns={"conversation": "ticket", "role": "kind"}).log.skips
    assert "no id column" in note.detail
    assert load({"a.csv": "id,chat,role,text\n1,1,user,Hello"}).log.skips == []
