"""Gemini in Google Takeout, Open WebUI, and Claude.ai's manifest."""

import pytest

from memsift.readers.io.html_text import html_text


def activity(title, minute=0, answers=(), product="Gemini Apps", **more):
    record = {"header": product, "title": title, "time": f"2026-03-02T10:{minute:02}:00.250Z", "products": [product]}
    return {**record, "safeHtmlItem": [{"html": answer} for answer in answers], **more}


def page(*cells, product="Gemini Apps"):
    records = "".join(
        f'<div class="outer-cell a"><div><div class="header-cell"><p>{product}<br></p></div>'
        f'<div class="content-cell">{cell}</div><div class="content-cell text-right"></div>'
        '<div class="content-cell caption"><b>Products:</b></div></div></div>'
        for cell in cells
    )
    return f"<html><head><style>{'a{} ' * 40_000}</style></head><body>{records}</body></html>"


def test_html_becomes_marked_text():
    html = (
        "<p>A &lt;b&gt;\n <b>bold</b>&nbsp;move<emoji alt='🐝'></emoji></p><script>x()</script>"
        "<ul><li><p>one</p></li></ul>"
        "<blockquote><p>I ski.</p><ul><li>I row.</li></ul></blockquote><pre><code>if a:\n  b</code></pre>end"
    )
    assert html_text(html) == "A <b> bold move🐝\n- one\n> I ski.\n> I row.\n```\nif a:\n  b\n```\nend"


def test_takeout_json(load):
    link = [{"url": "https://gemini.google.com/app/c0ffee"}]
    log = [
        activity("Searched for bees", 9, product="Search"),
        activity("Created Gemini Canvas titled Hives", 8, ["<p>A canvas.</p>"]),
        activity("Prompted And wasps?", 5, details=link),
        activity("Prompted I keep bees.", 1, ["<p>Lovely.</p>", "<p>Again.</p>"]),
    ]
    folder = "Takeout/My Activity/Gemini Apps"
    result = load({f"{folder}/MyActivity.json": log, f"{folder}/upload-0123456789abcdef.csv": "speaker,text\na,b"})
    assert result.texts == ["I keep bees.", "Lovely.", "And wasps?"]
    assert result.column("conversation_id") == ["gemini/2026-03-02"] * 2 + ["c0ffee"]
    assert result.left_out == {"other_product": 1, "notice": 1, "hidden_branch": 1, "side_file": 1}


@pytest.mark.parametrize("opening", ["Eingegebener Prompt: ", "送信したメッセージ: ", "Kehote annettu: ", "Zapytano "])
def test_takeout_in_other_languages(load, opening):
    prompts = [("I keep bees: two hives.", ["<p>a</p>"]), ("I row.", ["<p>b</p>"]), ("Unanswered.", [])]
    log = [activity(opening + text, n, answers) for n, (text, answers) in enumerate(prompts)]
    result = load({"a.json": [*log, activity("Palaute annettu", 9)]})
    assert result.texts == ["I keep bees: two hives.", "a", "I row.", "b", "Unanswered."]


@pytest.mark.parametrize(
    ("date", "offset"),
    [
        ("Mar 2, 2026, 5:01:00\u202fAM EST", -300),
        ("2 Mar 2026, 15:31:00 GMT+05:30", 330),
        ("02.03.2026, 11:01:00 MEZ", 60),
        ("2 mars 2026, 11:01:00 CET", 60),
        ("2 de mar. de 2026, 07:01:00 BRT", -180),
        ("2026/03/02 19:01:00 JST", 540),
        ("2026. 3. 2. 오후 7:01:00 KST", 540),
    ],
)
def test_takeout_html_gives_what_its_json_gives(load, date, offset):
    prompt = "I keep bees.\n2020-01-01 10:00:00 UTC\nSince <then>"
    typed = prompt.replace("<", "&lt;").replace("\n", "<br>")
    attached = 'Attached 1 file.<br>-&nbsp; <a href="hive.png">hive.png</a>'
    result = load({"a.html": page(f"Prompted\xa0{typed}<br>{attached}<br>{date}<br><p>Lovely.</p><br>")})
    same = load({"a.json": [activity(f"Prompted {prompt}", 1, ["<p>Lovely.</p>"])]})
    assert [{**row, "utc_offset": None} for row in result.rows] == same.rows
    assert (result.texts, result.column("utc_offset"), result.log.skips) == ([prompt, "Lovely."], [offset] * 2, [])


def test_takeout_html_says_what_it_cannot_tell(load):
    result = load({"a.html": page("Prompted\xa0Hi<br>13/03/2026, 15:30:00 IST<br>")}, timezone="Asia/Kolkata")
    assert (result.times, result.left_out) == (["2026-03-13T10:00:00"], {"assumed": 1})
    assert load({"a.html": page("Prompted\xa0Hi<br>02/03/2026, 15:30:00 UTC<br>")}).causes == ["ambiguous_date"]
    assert load({"a.html": page("Prompted\xa0Hi<br>no date", "Prompted\xa0Hi<br>x")[:-30]}).causes == [
        "malformed",
        "malformed",
        "damaged",
    ]
    other = load({"a.html": page("Searched for\xa0bees<br>2 Mar 2026, 10:00:00 UTC", product="Search")})
    assert (other.rows, other.left_out, other.causes) == ([], {"other_product": 1}, [])


def webui(key, owner="u1"):
    def node(parent, role, content, **more):
        return {"parentId": parent, "role": role, "content": content, "timestamp": 1_772_445_600, **more}

    output = [{"type": kind, "content": [{"type": "output_text", "text": kind}]} for kind in ("reasoning", "message")]
    nodes = {
        "old": node(None, "user", "Edited away."),
        "a": node(None, "user", [{"type": "text", "text": "I keep bees."}, {"type": "image_url"}]),
        "b": node("a", "assistant", '<details type="reasoning" done="true">Hmm.</details>\nLovely.', output=output),
        "c": node("b", "system", "Rules."),
        "d": node("c", "assistant", "", output=output),
    }
    return {"id": key, "user_id": owner, "chat": {"history": {"currentId": "d", "messages": nodes}}}


def test_open_webui_follows_the_visible_branch(load):
    for content in ([webui("w")], webui("w")["chat"]):
        result = load({"chat-export.json": content})
        assert result.texts == ["I keep bees.", "Lovely.", "message"]
        assert (result.left_out, result.causes) == ({"generated": 1, "hidden_branch": 1}, [])


def test_an_export_of_many_accounts_is_private(load):
    files = {"all-chats-export.json": [webui("w", "u1"), webui("x", "u2")]}
    assert (load(files).rows, load(files).causes) == ([], [])
    rows = load(files, include_private=True).rows
    assert {(row["scope"], row["speaker"]) for row in rows if row["role"] == "user"} == {
        ("team/u1", "u1"),
        ("team/u2", "u2"),
    }


def test_a_manifest_of_links_says_what_to_download(load):
    manifest = {"files": [{"url": "https://example.invalid/0?token=quokka", "filename": "conversations-000.zip"}]}
    (fault,) = load({"manifest.json": manifest}).faults
    assert (fault.cause, "download the zips" in fault.detail, "quokka" in repr(fault)) == ("links_only", True, False)
    chats = [{"uuid": "c", "chat_messages": [{"sender": "human", "text": "Hi"}]}]
    result = load({"manifest.json": manifest, "conversations-000.zip": {"conversations.json": chats}})
    assert (result.texts, result.causes) == (["Hi"], [])
