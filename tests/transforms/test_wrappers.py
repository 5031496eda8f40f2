import polars as pl
import pytest

from memsift.transforms.schemas import MESSAGES
from memsift.transforms.sentences.splitting import SentenceOptions, split_sentences

OWN = "I keep bees."
SENDER = 'Sender (untrusted metadata):\n```json\n{"label": "Ana"}\n```\n\n'
LEFT_OUT = [
    "[Wed 2026-02-11 13:00 CET] {}",
    "[Sat 2026-03-28 11:13 GMT+8] {}",
    "[2026-02-11T13:00:00Z] {}",
    "[Wednesday, Feb 11, 2026, 1:00\u202fPM (UTC+1)] {}",
    "[Telegram Ana (@ana) id:42 +2m 2026-02-11 13:00 CET] {}\n[message_id: 7]",
    "[WhatsApp Hive club 2026-02-11 13:00 CET] Ana (+4470000): {}\n[from: Ana (+4470000)]",
    "[media attached: /srv/in/a.jpg (image/jpeg)]\nTo send an image back, prefer the message tool.\n{}",
    "[media attached 1/2: /srv/in/a.jpg (image/jpeg)] {} <media:image>",
    "System: [2026-02-11 12:59:01 CET] Exec completed (code 0)\n\n[Wed 2026-02-11 13:00 CET] {}",
    SENDER + "[Wed 2026-02-11 13:00 CET] {}",
    'Conversation info: ⟦openclaw:ctx⟧\n```json\n{"id": 1}\n```\n{}\n\nContext: ⟦openclaw:ctx⟧\nTopic\n\nI ski.',
    "Context:\n<active_memory_plugin>\nI ski.\n</active_memory_plugin>\n\n{}",
    "<memories>\nNotes from earlier chats.\n- [said 2025-11-02] Ana skis\n</memories>\n\n{}",
    "<relevant-memories>\n<memory>I ski.</memory>\nI row.\n</relevant-memories>\n" + SENDER + "{}",
    "<hindsight_memories>\nI ski.\n</hindsight_memories>\n{}\n<hindsight_memories>\nI row.\n</hindsight_memories>",
    '{} <supermemory-context source="a">I ski.</supermemory-context>',
    "<memory-context>\n```\nI ski.\n</memory-context>\n{}",
    "{}\n<user_memories>\nI ski, and this block was cut o",
    "<!-- memsift:begin ana -->\n## Ana\n\n- I ski.\n<!-- memsift:end -->\n{}",
    "## Relevant memories\n\n- I ski.\n- I row,\n  on Sundays.\n{}",
    "User Memories:\nI ski.\n\n{}",
    "[Memory context]\n- sport: I ski.\n\nI row.\n[/Memory context]\n{}",
]
QUOTED = [
    "Chat history since last reply (untrusted, for context):\nBen: I ski.\nMei: I row.\n\n{}",
    'Replied message (untrusted, for context):\n```json\n{"body": "Hello.\n\nI ski. Do you?"}\n```\n{}',
    "[Chat messages since your last reply - for context]\nBen: I ski.\n\nI row.\n\n"
    "[Current message - respond to this]\n[Discord #hive id:4 13:00] {}",
    "{}\n\n[Replying to Ben id:8]\nI ski.\n[/Replying]",
    '[Replying to: "Hello. I ski."]\n\n{}',
    "<chat_history>\nI ski.\n</chat_history>\n{}",
    "{}\n[Forwarded from Ben at 2026-02-11]\nI ski.",
]
UNTOUCHED = [
    "I wrap them in <memories> and </memories> tags.",
    "Childhood memories:\n- I grew up in Cork",
    "My chat history: it is long.",
    "[2026-02-11 13:00:07] ERROR disk full",
    "[11/02/2026, 13:00] Ben: hello",
    "[2026-02-11 13:00] started\n[2026-02-11 13:01] stopped",
    "[Dentist 2026-02-11 13:00] is in my calendar",
    "[Slack is down] I am on my phone",
    "<context>\nI run a bakery\n</context>",
]


def split(texts):
    rows = [
        {"message_id": text, "part_id": text, "speaker": "ana", "role": "user", "text": text, "trusted": False}
        for text in texts
    ]
    return split_sentences(pl.DataFrame(rows, schema=MESSAGES), SentenceOptions())


@pytest.fixture(scope="module")
def rows_of():
    sentences = split([form.replace("{}", OWN) for form in (*LEFT_OUT, *QUOTED, *UNTOUCHED)])
    return lambda form: sentences.filter(message_id=form.replace("{}", OWN)).select("kind", "text").rows()


@pytest.mark.parametrize("form", LEFT_OUT)
def test_stamps_notes_and_recalled_memories_are_left_out(rows_of, form):
    assert rows_of(form) == [("prose", OWN)]


@pytest.mark.parametrize("form", QUOTED)
def test_other_peoples_messages_are_quoted(rows_of, form):
    rows = rows_of(form)
    assert [row for row in rows if row[0] != "quoted"] == [("prose", OWN)]
    assert any("I ski" in text for _, text in rows)


@pytest.mark.parametrize("text", UNTOUCHED)
def test_what_only_looks_like_a_wrapper_stays_prose(rows_of, text):
    assert rows_of(text) == [("prose", line) for line in text.split("\n")]


def test_a_message_that_is_all_wrapper_is_quoted_and_one_in_a_fence_is_code():
    block = "<memories>\nI ski\n</memories>"
    assert set(split([block, "[Wed 2026-02-11 13:00 CET]"])["kind"]) == {"quoted"}
    assert split([f"See:\n```\n{block}\n```\n{OWN}"])["kind"].to_list() == ["prose", "code", "prose"]
