import json

from hypothesis import given
from hypothesis import strategies as st

TEXT = st.text("ab <>&@#|;\\xé\n", min_size=1).map(str.strip).filter(bool)
WORKSPACE = {
    "users.json": [{"id": "U1", "name": "ivo", "profile": {"display_name": "", "real_name": "Ivo Rask"}}],
    "channels.json": [{"id": "C1", "name": "café"}],
    "groups.json": [{"id": "G1", "name": "board"}],
    "dms.json": [{"id": "D1"}],
}


def post(second, text, **fields):
    return {"type": "message", "user": "U1", "ts": f"17145576{second:02}.000100", "text": text, **fields}


@given(TEXT)
def test_slack_escapes_round_trip(load, text):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert load({"ops/2024-05-01.json": [post(1, escaped)]}).texts == [text]


def test_slack_people_markup_and_notices(load):
    day = [
        post(1, "<@U1> see <#C1> and <https://example.org|the plan>, <!here>"),
        post(2, "hello", user="U9", user_profile={"name": "sol", "real_name": "Sol Amar"}, subtype="thread_broadcast"),
        post(3, "x", subtype="file_comment", comment={"user": "U8", "comment": "nice chart"}),
        post(4, "joined", subtype="channel_join"),
        post(5, "built", bot_id="B1"),
    ]
    export = {
        **WORKSPACE,
        "cafe\u0301/2024-05-01.json": day,
        "café/canvas_in_the_conversation.json": [post(6, "canvas")],
    }
    result = load({"export.zip": {**export, "café/2024-05-02.json": [], "café/2024-05-03.json": day[3:]}})
    assert result.texts == ["@ivo see #café and the plan, @here", "hello", "nice chart"]
    assert result.column("speaker_name") == ["Ivo Rask", "Sol Amar", "U8"]
    assert (result.column("conversation_id"), result.causes) == (["C1"] * 3, [])


def test_slack_zip_names_without_the_utf8_flag(load, encode):
    archive = encode("a.zip", {**WORKSPACE, "cafXX/2024-05-01.json": [post(1, "hi")]})
    assert load({"a.zip": archive.replace(b"cafXX", "café".encode())}).column("conversation_id") == ["C1"]


def test_slack_private_channels_need_the_setting(load):
    export = {**WORKSPACE, **{f"{name}/2024-05-01.json": [post(1, name)] for name in ("D1", "board", "café")}}
    result = load(export)
    assert (result.texts, result.left_out["private"], result.causes) == (["café"], 2, [])
    assert load(export, include_private=True).column("scope") == ["team/D1", "team/G1", "team"]
    assert load({**export, "groups.json": '[{"id": '}).texts == []


def test_slack_edits_and_deletions(load):
    first, second, third = post(1, "old"), post(2, "regretted", edited={"ts": "1714559999"}), post(3, "draft")
    later = [
        post(1, "new", edited={"ts": "1714557700"}),
        post(10, "", subtype="message_deleted", deleted_ts=second["ts"]),
        post(11, "final", subtype="message_changed", original=third),
    ]
    result = load({"a/ops/2024-05-02.json": later, "b/ops/2024-05-01.json": [first, second, third]})
    assert result.surviving == ["final", "new"]


def test_discord(load):
    author = {"id": "5", "name": "ivo", "nickname": "Ivo Rask", "discriminator": "0000"}
    said = {"type": "Default", "author": author, "timestamp": "2024-05-01T12:00:00.1234567+02:00"}
    messages = [
        {**said, "id": "1", "content": "Ask <@!5> <:wave:99>", "mentions": [author]},
        {**said, "id": "2", "content": "Pinned a message.", "type": "ChannelPinnedMessage"},
        {**said, "id": "3", "content": "beep", "author": {**author, "isBot": True}},
        {**said, "id": "4", "content": "", "forwardedMessage": {"content": "theirs"}},
        {"id": "5"},
    ]
    channel = {"guild": {}, "channel": {"id": "7", "name": "general"}}
    result = load({"general [7].json": {**channel, "messages": messages}})
    assert (result.texts, result.times) == (["Ask @ivo :wave:"], ["2024-05-01T10:00:00.123456"])
    assert (result.left_out, result.causes) == ({"notice": 1, "bot": 1, "forwarded": 1}, ["malformed"])
    blank = load({"general [7].json": {**channel, "messages": [{**said, "content": ""}, messages[1]]}})
    assert "no text" in blank.faults[0].detail


@given(st.lists(TEXT, min_size=1, max_size=4))
def test_telegram_joins_pieces_and_repairs_escapes(load, pieces):
    text = ["a\x07", *({"type": "bold", "text": piece} if n % 2 else piece for n, piece in enumerate(pieces))]
    chat = {"id": 1, "messages": [{"type": "message", "date": "2024-05-01T10:00:00", "text": text}]}
    assert load({"result.json": json.dumps(chat).replace("\\u0007", "\\x07")}).texts == ["a\x07" + "".join(pieces)]


def test_telegram_roles_and_times(load):
    said = {"type": "message", "date": "2024-05-01T13:00:00", "from": "Ivo", "from_id": 5}
    messages = [
        {**said, "text": "local"},
        {**said, "text": "reply", "from": None, "from_id": "user9", "date_unixtime": "1714557600"},
        {**said, "text": "theirs", "forwarded_from": None},
        {**said, "text": "pinned", "type": "service"},
    ]
    result = load({"result.json": {"id": 9, "type": "bot_chat", "messages": messages}}, timezone="Europe/Riga")
    assert (result.column("speaker"), result.column("role")) == (["user5", "user9"], ["user", "assistant"])
    assert result.times == ["2024-05-01T10:00:00"] * 2


def test_telegram_marks_quotations_and_reads_rich_messages(load):
    def plain(text):
        return {"type": "plain", "text": text}

    blocks = [
        {
            "type": "paragraph",
            "text": {"type": "concat", "text": [plain("I "), {"type": "bold", "text": plain("row.")}]},
        },
        {"type": "thinking", "text": plain("Hmm.")},
        {"type": "list", "items": [{"text": plain("oars")}]},
        {"type": "quote", "blocks": [{"type": "paragraph", "text": plain("I ski.")}], "caption": {"type": "empty"}},
        {"type": "code", "text": plain("x = 1")},
        {"type": "table", "rows": [{"cells": [{"text": plain("a")}, {"text": plain("b")}]}]},
    ]
    pieces = ["Sol said ", {"type": "blockquote", "text": "I moved.\n🎉 I ski."}, "Good for her"]
    said = {"type": "message", "date": "2024-05-01T10:00:00"}
    result = load(
        {"result.json": {"messages": [{**said, "text": pieces}, {**said, "rich_message": {"blocks": blocks}}]}}
    )
    assert result.texts == [
        "Sol said \n> I moved.\n> I ski.\nGood for her",
        "I row.\n- oars\n> I ski.\n```\nx = 1\n```\na | b",
    ]


def test_a_discord_mention_is_its_persons_handle(load):
    bob = {"id": "1", "name": "bobk", "nickname": "Big Bob K", "discriminator": "0000"}
    big = {"id": "2", "name": "Old Timer", "nickname": "Big", "discriminator": "0042"}
    rows = [
        {"author": who, "mentions": [big, bob], "content": "@Big Bob K, @Big and <@2>, not a@Big"} for who in (bob, big)
    ]
    result = load({"a.json": {"guild": {}, "channel": {"id": "7"}, "messages": rows}})
    assert result.texts[0] == "@{0}, @{1} and @{1}, not a@Big".format(*result.column("speaker"))
