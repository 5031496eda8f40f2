from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = ["I keep bees", "thanks", "danke", "password: ", "```", "? ", ". ", "\n", "\0", "\u202e", "好", "🎉"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(), max_size=4).map("".join)


@settings(max_examples=2)  # each is a whole run, so it takes many texts
@given(texts=st.lists(TEXTS, min_size=50, max_size=50))
def test_any_unicode_text_gets_exactly_one_outcome(new_chat, texts):
    chat = new_chat()
    chat.run(chat.rows("ana: I live in Turin", *(f"ana: {text}" for text in texts)))
    decisions = chat.api.table("decisions")
    assert set(decisions["message_id"]) == set(chat.api.table("messages")["message_id"])
    assert not decisions.select("message_id", "sentence").is_duplicated().any()
    assert decisions.select("outcome", "reason", "detail").null_count().row(0) == (0, 0, 0)
    assert ((decisions["outcome"] == "kept") == (decisions["reason"] == "accepted")).all()
