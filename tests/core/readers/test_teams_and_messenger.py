import json

import pytest

from memsift.readers import ReadLog, ReadOptions, discover, read

TEAM = "0" * 36


def post(minute, html, channel="general", **more):
    return {
        "id": str(minute),
        "messageType": "message",
        "createdDateTime": f"2026-03-02T10:{minute:02}:00.12Z",
        "from": {"application": None, "user": {"id": "u1", "displayName": "Ivo Rask"}},
        "body": {"contentType": "html", "content": html},
        "channelIdentity": channel and {"channelId": channel, "teamId": TEAM},
        "chatId": None if channel else "chat",
        **more,
    }


def capitalised(value):
    if isinstance(value, dict):
        return {key[0].upper() + key[1:]: capitalised(inner) for key, inner in value.items()}
    return list(map(capitalised, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("form", [capitalised, lambda rows: {"value": rows}])
def test_teams_messages(load, form):
    mentions = [{"id": n, "mentioned": {"user": {"id": person}}} for n, person in enumerate("ssm")]
    names = '<at id="0">Sol</at>&nbsp;<at id="1">Berg</at> <at id="2">Mei</at> look'
    rows = [
        post(6, "", deletedDateTime="2026-03-02T11:00:00Z"),
        post(5, "<systemEventMessage/>", messageType="unknownFutureValue", **{"from": None}),
        post(4, "beep", **{"from": {"application": {"id": "b"}, "user": None}}),
        post(3, "", body={"contentType": "text", "content": "a <b> c"}),
        post(1, "<p>Hives</p>", subject="Plan", replies=[post(2, names, mentions=mentions, replyToId="1")]),
    ]
    result = load({"messages.json": form(rows)})
    assert result.texts == ["Plan\nHives", "@Sol Berg @Mei look", "a <b> c"]
    assert [row["source_id"] for row in result.rows] == ["1", "1/2", "3", "6"]
    assert (set(result.column("speaker_name")), result.left_out) == ({"Ivo Rask"}, {"notice": 1, "bot": 1})


def export(privacy="Public"):
    channels = [
        {"id": key, "displayName": key.title(), "membershipType": kind}
        for key, kind in [("general", "standard"), ("board", "private")]
    ]
    files = {
        "teams/teamsList.json": [{"groupsId": TEAM, "privacy": privacy}],
        f"teams/{TEAM}/channels_{TEAM}.json": channels,
        f"teams/{TEAM}/messages_{TEAM}.json": [post(1, "open"), post(2, "closed", "board")],
        "users/u1/messages_u1.json": [post(3, "direct", None)],
        "users/u2/messages_u2.json": [],
    }
    return {name: capitalised(rows) for name, rows in files.items()}


def test_private_teams_channels_and_chats_need_the_setting(load):
    for files in (export(), {"export.zip": export()}):
        result = load(files)
        assert (result.texts, result.column("conversation_name")) == (["open"], ["General"])
        assert (result.left_out["private"], result.causes) == (2, [])
    assert load(export("Private")).rows == []
    assert load(export(), include_private=True).column("scope") == ["team", "team/board", "team/chat"]
    assert load({**export(), "teams/teamsList.json": "[{"}).texts == []


@pytest.mark.parametrize(
    ("name", "chats", "count"), [("page.json", "a", 1), ("page.json", "ab", 0), ("users/u1/messages_u1.json", "a", 0)]
)
def test_a_teams_chat_is_chosen_only_by_naming_a_file_of_its_own(tmp_path, name, chats, count):
    path, options = tmp_path / name, ReadOptions()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps([post(1, "direct", None, chatId=chat) for chat in chats]))
    (source,) = discover([path], options)
    assert sum(map(len, read(source, options, ReadLog(), scope="team", timezone="UTC"))) == count


def garbled(text):
    return text.encode().decode("latin-1")


def thread(*contents, path="inbox/zoe_1001"):
    rows = [
        {"sender_name": garbled("Zoë Voilà"), "timestamp_ms": 1_772_445_600_000 + 1000 * n}
        | (content if isinstance(content, dict) else {"content": garbled(content)})
        for n, content in enumerate(contents)
    ]
    return {
        "participants": [{"name": garbled("Zoë Voilà")}],
        "messages": rows[::-1],
        "title": garbled("Café"),
        "thread_path": path,
    }


def test_messenger_mends_the_text_and_leaves_out_notices(load):
    notices = [
        "Zoë sent an attachment.",
        "Reacted 😂 to your message ",
        "You named the group Hive.",
        {"content": "Call", "call_duration": 3},
    ]
    chat = thread("Déjà 🐝", *notices, "My boss left the group.", {"photos": []}, {"content": "café (edited)"})
    folder = "your_facebook_activity/messages"
    files = {
        f"{folder}/inbox/zoe_1001/message_1.json": chat,
        f"{folder}/inbox/zoe_1001/files/rows.jsonl": [{"text": "An attachment."}],
        f"{folder}/inbox/sol_1002/message_1.json": thread({"photos": []}),
        f"{folder}/autofill_information.json": {"a": 1},
        "ads_information/ads.json": {"a": 1},
    }
    result = load(files)
    assert result.texts == ["Déjà 🐝", "My boss left the group.", "café"]
    assert (set(result.column("speaker")), set(result.column("conversation_name"))) == ({"Zoë Voilà"}, {"Café"})
    assert (result.left_out, result.causes) == ({"notice": 4, "no_text": 2, "side_file": 3}, [])


def test_a_messenger_chat_keeps_its_id_when_it_is_large_or_archived(load):
    result = load({"a.json": thread(*["x" * 9000] * 300), "b.json": thread("y", path="archived_threads/zoey_1001")})
    assert (set(result.column("conversation_id")), set(result.column("conversation_name"))) == ({"1001"}, {"Café"})


def test_messengers_encrypted_chats(load):
    rows = [
        {"senderName": "Zoë", "timestamp": 1_772_445_600_000, "text": text, "isUnsent": not text}
        for text in ("Ã© is é", "b", "")
    ]
    chats = {
        f"Zoë_{n}.json": {"participants": ["Zoë", "Ivo"], "threadName": f"Zoë_{n}", "messages": rows} for n in (3, 4)
    }
    result = load({"messages.zip": chats})
    assert (result.texts, len(set(result.column("conversation_id")))) == (["Ã© is é", "b"] * 2, 1)
