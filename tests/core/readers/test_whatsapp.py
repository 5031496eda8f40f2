from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

ARABIC_DIGITS = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")
STYLES = [
    lambda t: f"{t:%d/%m/%Y, %H:%M} - ",
    lambda t: f"{t.month}/{t.day}/{t:%y}, {t:%I:%M}\u202f{'AP'[t.hour > 11]}M - ",
    lambda t: f"[{t:%d.%m.%y, %H:%M:%S}] ",
    lambda t: f"[{t:%Y-%m-%d, %I:%M:%S} {'ap'[t.hour > 11]}.\xa0m.] ",
    lambda t: f"{t:%Y/%m/%d} {'上下'[t.hour > 11]}午{t:%I:%M} - ",
    lambda t: f"{t.year}. {t.month}. {t.day}. 오{'전후'[t.hour > 11]} {t:%I:%M} - ",
    lambda t: f"{t.day}.{t.month}.{t.year} klo {t:%H.%M} - ",
    lambda t: f"{t:%d/%m/%Y, %I:%M} da {('manhã', 'tarde')[t.hour > 11]} - ",
    lambda t: f"\u200f{t.day}\u200f/{t.month}\u200f/{t.year}، {t:%I:%M} {'صم'[t.hour > 11]} - ".translate(
        ARABIC_DIGITS
    ),
    lambda t: f"[{t:%H:%M, %d/%m/%Y}] ",
    lambda t: f"{t:%d-%m-%y %H:%M:%S}: ",
]
MOMENT = st.datetimes(datetime(2015, 1, 1), datetime(2023, 1, 1)).map(lambda t: t.replace(second=0, microsecond=0))
TEXT = st.sampled_from(["ok", "At 10:30: the dock - north", "one\n\n1/2/2020 was cold\nthree", "<3", "a <b> c"])
NAME = st.sampled_from(["Ivo", "+47 555 01 234", "🦊", 'Jo "Bee" Lund'])


@pytest.mark.parametrize("style", STYLES)
def test_every_hour_in_every_style(load, style):
    moments = [datetime(2024, 5, 21, hour, 7) for hour in range(24)]
    result = load({"a.txt": "".join(f"{style(t)}Ivo: hi\n" for t in moments)})
    assert (result.times, result.causes) == ([t.isoformat() for t in moments], [])


@given(st.sampled_from(STYLES), st.lists(st.tuples(MOMENT, NAME, TEXT), max_size=6), st.sampled_from(["\n", "\r\n"]))
def test_round_trip(load, style, said, line_end):
    said = [*sorted(said), (datetime(2024, 5, 21), "Ivo", "ok")]
    result = load({"a.txt": "".join(f"{style(t)}{name}: {text}\n" for t, name, text in said).replace("\n", line_end)})
    assert list(zip(result.times, result.column("speaker"), result.texts, strict=True)) == [
        (t.isoformat(), name, text) for t, name, text in said
    ]
    assert len(result.surviving) == len(said)


def test_an_undecidable_order_is_reported_and_changes_no_id(load):
    files = {"a.txt": "03/04/2024, 10:00 - Ivo: hi\n"}
    guessed, told = load(files), load(files, date_order="mdy")
    assert "input.date_order" in guessed.faults[0].detail
    assert (told.times, told.causes) == (["2024-03-04T10:00:00"], [])
    assert guessed.column("source_id") == told.column("source_id")


@pytest.mark.parametrize(
    ("days", "last"),
    [(["1/2/24", "1/9/24", "2/1/24"], "2024-02-01"), (["24/03/30", "24/03/31", "24/04/01"], "2024-04-01")],
)
def test_dates_that_only_run_forward_one_way(load, days, last):
    result = load({"a.txt": "".join(f"{day}, 10:00 - Ivo: hi\n" for day in days)})
    assert (result.times[-1], result.causes) == (f"{last}T10:00:00", [])


def test_android_notices_and_media(load):
    lines = [
        'Ivo changed the subject to "Plan: B"',
        "Ivo hat den Betreff zu „Plan: C“ geändert",
        "Ivo: <Medien ausgeschlossen>",
        "Ivo: IMG-20240521-WA0001.jpg (file attached)\nMy new kayak",
        "Ivo: This message was deleted",
        "~ Sol: I row. <This message was edited>\n[21.05.24, 10:00:00] Pasted: line",
        "Sol: I swim. <This message was edited>",
    ]
    result = load({"a.txt": "".join(f"21/05/2024, 10:00 - {line}\n" for line in lines)})
    assert (result.texts[0], result.texts[2]) == ("My new kayak", "I swim.")
    assert result.texts[1].endswith("Pasted: line")
    assert result.column("speaker") == ["Ivo", "Sol", "Sol"]


def test_ios_edits_deletions_and_renamed_contacts(load):
    def export(*lines):
        notice = "[21.05.24, 09:00:00] Rowers: \u200eMessages and calls are end-to-end encrypted.\n"
        return {"_chat.txt": notice + "".join(f"\u200e[21.05.24, 10:00:0{n}] {line}\n" for n, line in enumerate(lines))}

    old = export("Ivo: I row.", "Sol: Oops.", "Sol: My boat \u200eimage omitted", "Sol: a.pdf • \u200e2 pages")
    new = export("Ivo Rask: I scull. \u200e<This message was edited>", "Sol: \u200eThis message was deleted.")
    assert load({"a.zip": new, "WhatsApp Chat - Rowers (1).zip": old}).surviving == ["I scull.", "My boat"]


def test_overlapping_exports_agree_and_other_chats_do_not(load):
    lines = [f"21/05/2024, 10:00 - {line}\n" for line in ("Ivo: first", "Sol: ok", "Sol: ok", "Ivo: the last")]
    nights = {"WhatsApp Chat with Sol.txt": "".join(lines[:3]), "WhatsApp Chat with Sol (1).txt": "".join(lines[1:])}
    assert load(nights).surviving == ["first", "ok", "ok", "the last"]
    assert len(load({**nights, "WhatsApp Chat with Rowers.txt": lines[1]}).surviving) == 5
