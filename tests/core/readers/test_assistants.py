import pytest
from hypothesis import given
from hypothesis import strategies as st

START = 1714557600
ROOT = "00000000-0000-4000-8000-000000000000"


def node(parent, text, role="user", at=0, **fields):
    message = {"author": {"role": role}, "create_time": START + at, "content": {"parts": [text]}, **fields}
    return {"parent": parent, "message": message}


def chatgpt(nodes, **fields):
    return [{"id": "chat", "mapping": {"root": {"parent": None, "message": None}, **nodes}, **fields}]


@st.composite
def trees(draw):
    parents = [draw(st.integers(-1, n - 1)) for n in range(draw(st.integers(1, 10)))]
    path = [draw(st.integers(0, len(parents) - 1))]
    while parents[path[0]] >= 0:
        path.insert(0, parents[path[0]])
    return parents, path, draw(st.permutations(range(len(parents))))


@given(trees())
def test_chatgpt_follows_the_current_node(load, tree):
    parents, path, order = tree
    nodes = {f"n{n}": node(f"n{parents[n]}" if parents[n] >= 0 else "root", f"t{n}", at=-n) for n in order}
    assert load({"c.json": chatgpt(nodes, current_node=f"n{path[-1]}")}).texts == [f"t{n}" for n in path]


@given(trees())
def test_claude_follows_the_current_leaf(load, tree):
    parents, path, order = tree
    links = [f"n{parent}" if parent >= 0 else ROOT for parent in parents]
    rows = [{"uuid": f"n{n}", "parent_message_uuid": links[n], "sender": "human", "text": f"t{n}"} for n in order]
    chat = {"uuid": "c", "chat_messages": rows, "current_leaf_message_uuid": f"n{path[-1]}"}
    assert load({"c.json": chat}).texts == [f"t{n}" for n in path]


def test_the_later_export_decides_which_branch_shows(load):
    old = {"a": node("root", "I live in Bern.")}
    new = {**old, "b": node("root", "I live in Basel.", at=9)}
    first, edited = chatgpt(old), chatgpt(new)
    switched_back = chatgpt(new, current_node="a", update_time=START + 99)
    assert load({"1.json": edited, "2.json": first}).surviving == ["I live in Basel."]
    assert load({"1.json": switched_back, "2.json": edited}).surviving == ["I live in Bern."]
    assert load({"1.json": chatgpt(new, is_do_not_remember=True), "2.json": first}).surviving == []


def test_chatgpt_keeps_only_what_was_said(load):
    voice = {
        "content_type": "multimodal_text",
        "parts": [{"content_type": "audio_transcription", "text": "I hum."}, {}],
    }
    cited = 'Try \ue200entity\ue202["city","Oulu"]\ue201.\ue200cite\ue202turn0\ue201【4†source】 【注意】'
    nodes = {
        "a": node("root", "", content={"content_type": "user_editable_context"}),
        "b": node("a", "", content=voice),
        "c": node("b", "hums", "assistant", recipient="bio"),
        "d": node("c", "saved", "tool"),
        "e": node("lost", "hidden", metadata={"is_visually_hidden_from_conversation": True}),
        "f": node("e", cited, "assistant"),
    }
    result = load({"c.json": [{"id": "bad-1"}, *chatgpt(nodes), {"id": "bad-2"}]}, user="mira")
    assert result.texts == ["I hum.", "Try Oulu. 【注意】"]
    assert result.column("speaker") == ["mira", "assistant"]
    assert result.faults[0].position.endswith("item 1")
    assert "bad-2" in result.faults[1].detail


def test_a_deep_or_circular_chain_ends(load):
    nodes = {f"n{n}": node(f"n{(n - 1) % 3000}", "again") for n in range(3000)}
    assert len(load({"c.json": chatgpt(nodes, current_node="n2999")}).texts) == 3000


def test_claude_prefers_text_blocks(load):
    blocks = [
        {"type": "thinking", "thinking": "hm"},
        {"type": "text", "text": " Yes."},
        {"type": "novel", "text": "no"},
    ]
    rows = [
        {"uuid": "a", "sender": "human", "text": "Flat?", "content": [], "attachments": [{"extracted_content": "doc"}]},
        {"uuid": "b", "sender": "assistant", "text": "hm Yes.", "content": blocks},
    ]
    assert load({"c.json": [{"uuid": "c", "chat_messages": rows}]}).texts == ["Flat?", "Yes."]


@given(st.lists(st.lists(st.sampled_from(["Hi", "ok"]), min_size=1, max_size=3), min_size=1, max_size=5), st.booleans())
def test_repeated_conversations_stay_apart(load, chats, sharegpt):
    key, who, what = ("conversations", "from", "value") if sharegpt else ("messages", "role", "content")
    result = load({"a.jsonl": [{key: [{who: "human", what: text} for text in chat]} for chat in chats]})
    assert result.texts == [text for chat in chats for text in chat]
    assert len(set(result.column("conversation_id"))) == len(chats)


def test_a_conversation_keeps_its_name_and_the_name_holds_no_secret(load):
    def name(*texts):
        return load({"a.json": [{"role": "user", "content": text} for text in texts]}).column("conversation_id")[0]

    assert name("a", "b") == name("a", "b", "c") != name("a", "x")
    assert name("My password is Tundra77!x", "b") == name("My password is Velvet19?q", "b")


def test_content_parts_and_roles(load):
    parts = [
        {"type": "image_url", "content": "x.png"},
        {"type": "text", "content": "a"},
        {"type": "text", "value": "b"},
    ]
    turns = [{"role": "system", "content": "rules"}, {"from": "human", "content": parts}, {"role": "assistant"}]
    result = load({"a.json": {"messages": [*turns, {"role": "oracle", "content": "?"}, {"from": "gpt", "value": "c"}]}})
    assert (result.texts, result.causes) == (["a\nb", "c"], ["malformed"])


def turn(uuid, parent, content, kind="user", **fields):
    message = {"content": content, "id": fields.pop("reply", None)}
    return {"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": message, **fields}


def test_claude_code_keeps_only_what_was_typed(load):
    rows = [
        {"type": "summary", "summary": "x", "leafUuid": "a"},
        turn("a", None, "<system-reminder>rules</system-reminder>Use tabs."),
        turn("b", "a", [{"type": "tool_result", "content": "out"}]),
        turn("c", "b", "meta", isMeta=True),
        turn("d", "c", "hooked", origin={"kind": "hook"}),
        turn("e", "d", "<command-name>/clear</command-name>"),
        turn("f", "e", "delegated", isSidechain=True),
        turn("g", "e", "Tabs,", "assistant", reply="m1"),
        turn("h", "g", "then.", "assistant", reply="m1"),
        turn("a", None, "Use tabs."),
    ]
    result = load({"s.jsonl": rows, "s/subagents/agent-1.jsonl": [turn("z", None, "Search the repo.")]})
    assert (result.texts, result.causes) == (["Use tabs.", "Tabs,\n\nthen."], [])


def test_claude_code_erases_what_a_rewind_replaced(load):
    before = [turn("a", None, "Start."), turn("b", "a", "Use npm."), turn("c", "b", "npm it is.", "assistant")]
    assert load({"1.jsonl": [*before, turn("d", "a", "Use pnpm.")], "2.jsonl": before}).surviving == [
        "Start.",
        "Use pnpm.",
    ]


@pytest.mark.parametrize(("absorbed", "attached"), [(True, True), (True, False), (False, True), (False, False)])
def test_a_queued_prompt_counts_once(load, absorbed, attached):
    queue = {"type": "queue-operation", "sessionId": "s", "timestamp": "2024-05-01T10:00:00Z", "content": "Wait."}
    rows = [
        {**queue, "operation": "enqueue"},
        {**queue, "operation": "remove", "reason": absorbed and "absorbed_mid_turn"},
    ]
    if attached:
        rows.append({"type": "attachment", "uuid": "a", "attachment": {"type": "queued_command", "prompt": "Wait."}})
    elif not absorbed:
        rows.append(turn("a", None, "Wait."))
    assert load({"s.jsonl": rows}).texts == ["Wait."]


def rollout(*rows, **header):
    rows = [(0, "session_meta", {"id": "t", **header}), *rows]
    return [{"timestamp": f"2024-05-01T10:00:{at:02}Z", "type": kind, "payload": payload} for at, kind, payload in rows]


def event(at, role, text):
    return at, "event_msg", {"type": "user_message" if role == "user" else "agent_message", "message": text}


def completed(at, role, text):
    item = {"type": "UserMessage" if role == "user" else "AgentMessage", "content": [{"type": "Text", "text": text}]}
    return at, "event_msg", {"type": "item_completed", "item": item}


def item(at, role, text):
    return at, "response_item", {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


@given(
    st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.sampled_from(["ok", "go"])), min_size=1, max_size=8),
    st.sampled_from([[event], [item], [item, event], [completed, item]]),
)
def test_codex_counts_each_turn_once(load, turns, forms):
    rows = [form(at, *said) for at, said in enumerate(turns) for form in forms]
    result = load({"r.jsonl": rollout(item(0, "user", "<environment_context>x</environment_context>"), *rows)})
    assert list(zip(result.column("role"), result.texts, strict=True)) == turns


def test_codex_forks_children_and_rollbacks(load):
    fork = rollout(
        (0, "session_meta", {"id": "p"}), event(0, "user", "old"), event(9, "user", "new"), forked_from_id="p"
    )
    result = load({"fork.jsonl": fork, "child.jsonl": rollout(event(1, "user", "task"), parent_thread_id="t")})
    assert (result.texts, result.column("conversation_id"), result.causes) == (["new"], ["t"], [])
    undo = (4, "event_msg", {"type": "thread_rolled_back", "num_turns": 1})
    rows = rollout(event(1, "user", "a"), event(2, "user", "b"), event(3, "assistant", "c"), undo)
    assert load({"r.jsonl": rows}).texts == ["a"]
