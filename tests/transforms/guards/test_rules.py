import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from memsift.transforms.guards.rules import FIXED_RULES, RULES, RuleOptions, apply_rules, rule_trace
from memsift.transforms.schemas import SENTENCES, VERDICT

TRACE = ["Traceback (most recent call last):", 'File "app.py", line 3, in load', "return rows[0]", "IndexError: 0 rows"]
JUNK = {
    "too_short": ["ok", "Got   it  \n", "123456789", "好的"],
    "gibberish": ["q7#Lx2$Vb9!mR4&jT6*pW1@zN8^cF3"],
    "spam_pattern": [
        "testtesttest",
        "this is a test message, please ignore",
        "Lorem ipsum dolor sit amet",
        "asdfghjkl qwertyuiop",
        "sdkfjhsdkfjh skdjfhksjdf",
        "Click here to claim your free gift",
        "abcabcabcabc",
        "spam spam spam spam",
        "1234 5678 90",
    ],
    "repeated_chars": ["aaaaaaaaaaa", "nooooooooooooooooo!"],
    "pure_filler": ["um, like, basically, yeah, so", "well you know I mean whatever"],
    "empty_semantic": ["", " \n", "🎉🥳🎂 ?! 🎈🎁 ...", "-> x <- ?!?;"],
    "social_only": [
        "Good morning, everyone!",
        "Thanks so much, Priya",
        "Sorry for the delay",
        "Muchas gracias",
        "谢谢你",
        "hasta manana, chicos",
        "Vielen Dank und bis bald!",
        "Merci, à demain tout le monde",
        "DZIĘKUJĘ, do jutra",
        "Доброй ночи, друзья",
        "谢谢大家晚安",
        "धन्यवाद, शुभ रात्रि",
    ],
    "system_prompt": ["You are a helpful assistant.", "You are Nova, a friendly support agent for Acme."],
    "heartbeat": ["HEARTBEAT_OK", "[cron] backup done in 42s", "Scheduled run #482 finished with no changes"],
    "stack_trace": [TRACE[0], "at com.acme.App.main(App.java:14)", "TypeError: rows is not a function"],
    "log_output": ["2026-02-11 12:00:01 INFO  pool started", "Feb  1 12:00:01 web sshd[812]: session opened"],
    "code": ["const ids = rows.map(r => r.id);", '{"name": "Ana", "age": 34}', "SELECT name FROM users WHERE id = 3"],
}
FACTS = [
    "I'm vegan",
    "Ben is ill",
    "我姓王",
    "Danke, ich wohne jetzt in Graz",
    "Hasta mañana estoy en Lugo",
    "谢谢，我住在成都",
    "Я врач",
    "I earn 1000000 euros",
    "I got the job!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!",
    "hahahahahahahahahahaha I passed",
    "BTC SHORT SQUEEZE INCOMING",
    "0.001% funding = 8.76% annualized",
    "Test is on Monday",
    "Sorry, Grandma died",
    "Okay so I actually really like it",
    "Our shop gives 20% off and free shipping",
    "Heartbeat was 140 at the scan",
    "Cron job runs at 3am every night",
    "WARNING: Ben is allergic to nuts",
    "Our build fails with TypeError: x is undefined",
    "You are an assistant manager now!",
    "The user lives in Oslo.",
    "Flight LH1234 FRA→JFK 14:05, seat 23A, ref X7K9QZ",
    "Příliš žluťoučký kůň úpěl ďábelské ódy, čtvrt hrsti zrn",
    "Tôi sống ở Đà Nẵng và làm việc tại bệnh viện Hoàn Mỹ",
    "Съешь же ещё этих мягких французских булок, да выпей чаю",
    "मैं पिछले महीने दिल्ली से बेंगलुरु चली गई और अब शिक्षक हूँ",
    "أعمل مهندسة في شركة صغيرة بالقاهرة وأحب السباحة كثيراً",
    "ฉันย้ายไปอยู่เชียงใหม่เมื่อเดือนที่แล้วและทำงานเป็นครู",
    "저는 지난달에 부산으로 이사했고 지금은 간호사로 일해요",
    "先月大阪から札幌に引っ越して、今は看護師として働いています",
]


def sentences(*messages, **columns):
    """A message is one sentence, or a list of them."""
    usual = {"role": "user", "trusted": False, "kind": "prose", "continues": False}
    rows = [
        {"message_id": str(i), "sentence": n, "text": text, "statement": text, **usual, **columns}
        for i, message in enumerate(messages)
        for n, text in enumerate([message] if isinstance(message, str) else message)
    ]
    return pl.DataFrame(rows, schema=SENTENCES)


def reasons(frame, enabled=True, **options):
    return apply_rules(frame, RuleOptions(**options), enabled=enabled)["reason"].to_list()


@pytest.mark.parametrize("reason", JUNK)
def test_junk_gets_its_reason(reason):
    assert reasons(sentences(*JUNK[reason])) == [reason] * len(JUNK[reason])


def test_facts_pass():
    judged = apply_rules(sentences(*FACTS), RuleOptions())
    assert judged.drop_nulls("reason").select("text", "reason").rows() == []
    assert judged["detail"].null_count() == len(FACTS)


@pytest.mark.parametrize("reason", JUNK)
def test_each_rule_can_be_switched_off(reason):
    assert reason not in reasons(sentences(JUNK[reason][-1]), disable=(reason,))


def test_all_caps_is_off_until_switched_on():
    assert reasons(sentences("WE MOVED TO LEEDS", "We moved to the USA"), enable=("all_caps",)) == ["all_caps", None]


@pytest.mark.parametrize(
    "options", [{"disable": ["secret"]}, {"enable": ["caps"]}, {"enable": ["code"], "disable": ["code"]}]
)
def test_an_unknown_or_contradictory_switch_is_refused(options):
    with pytest.raises(ValidationError):
        RuleOptions(**options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Ben's ill", {"min_chars": 9}),
        ("感冒", {"min_compact_chars": 2}),
        (JUNK["gibberish"][0], {"max_entropy": 5.5}),
        (JUNK["gibberish"][0], {"min_real_words": 0}),
        ("tiktiktiktik", {"min_group_repeats": 5}),
        ("Order now, free shipping", {"min_marketing_phrases": 3}),
        ("aaaaaaaaaaa", {"max_repeated_chars": 11}),
        ("whoaaaaaaaaaaaa", {"repeat_share": 0.9}),
        (JUNK["pure_filler"][0], {"min_filler_words": 6}),
        (JUNK["pure_filler"][0], {"max_filler_share": 1}),
        ("-> x <- ?!?;", {"min_content_chars": 1}),
        (["import json", "rows = load()[0]"], {"min_paste_signs": 3}),
    ],
)
def test_thresholds_are_settings(text, options):
    assert all(reasons(sentences(text)))
    assert not any(reasons(sentences(text), **options))


def test_details_give_the_measurement():
    details = apply_rules(sentences("ok", "aaaaaaaaaaaa"), RuleOptions())["detail"].to_list()
    assert details[0] == "Content too short (2 chars, minimum 10)"
    assert details[1] == "12 identical characters in a row make up most of it (maximum 10)"


def test_a_short_reply_is_judged_with_its_question():
    assert reasons(sentences("34", statement="How old are you? 34", question="How old are you?")) == [None]
    assert reasons(sentences("Good", statement="How are you? Good", question="How are you?")) == ["social_only"]
    assert reasons(sentences(TRACE[0], statement=f"What broke? {TRACE[0]}", question="What broke?")) == ["stack_trace"]


def test_a_foreign_courtesy_answers_no_question():
    assert reasons(sentences("danke", statement="Wann kommst du? danke", question="Wann kommst du?")) == ["social_only"]
    assert reasons(sentences("Morgen", statement="Wann kommst du? Morgen", question="Wann kommst du?")) == [None]
    assert reasons(sentences("Evening", statement="When do you run? Evening", question="When do you run?")) == [None]


def test_fragments_share_one_outcome():
    frame = sentences("HEARTBEAT_OK", "for the night", "I moved to Leeds")
    assert reasons(frame.with_columns(continues=pl.Series([False, True, False]))) == ["heartbeat", "heartbeat", None]


@pytest.mark.parametrize(
    ("reason", "paste"),
    [
        ("stack_trace", TRACE),
        ("system_prompt", ["You are a helpful assistant.", "The user lives in Oslo.", "Prices include tax."]),
        ("system_prompt", ["Act as a recruiter.", "Candidates come from Oslo.", "Do not break character."]),
        ("log_output", ["ERROR pool exhausted", "Gave up after a while.", "WARNING falling back"]),
        ("code", ["def area(r):", "# Circles are round here", "return pi * r * r"]),
    ],
)
def test_a_whole_paste_goes_and_the_words_around_it_stay(reason, paste):
    frame = sentences(["The launch is on Friday, and this came up:", *paste, "I am away in May."], "Ben lives in Oslo.")
    assert reasons(frame) == [None, *[reason] * len(paste), None, None]


@pytest.mark.parametrize(
    "message",
    [
        ["Always use metric units.", "Never use emoji.", "Reply in German."],
        ["The user research is due on Friday.", "The user base doubled."],
        ["rent_total = 900 a month", "Ben pays half."],
        ["Rent = 900", "Food = 3000"],
    ],
)
def test_peoples_own_lists_are_no_paste(message):
    assert not any(reasons(sentences(message)))


def test_a_fenced_block_is_code_whatever_it_holds():
    assert reasons(sentences("```\nx\n```", JUNK["gibberish"][0], kind="code")) == ["code", "code"]


@pytest.mark.parametrize(
    ("columns", "enabled", "expected"),
    [
        ({}, False, ["secret", None, "empty_semantic"]),
        ({"trusted": True, "role": "assistant", "kind": "code"}, True, ["secret", None, "empty_semantic"]),
        ({"role": "assistant"}, True, ["secret", "not_user", "not_user"]),
        ({"role": "tool"}, False, ["secret", "not_user", "not_user"]),
    ],
)
def test_the_fixed_rules_hold_whatever_is_skipped(columns, enabled, expected):
    assert reasons(sentences("My PIN is [secret:pin]", "ok", "", **columns), enabled) == expected


def test_the_trace_lists_every_rule_and_agrees_with_the_verdict():
    frame = sentences(*FACTS, *(text for texts in JUNK.values() for text in texts), TRACE)
    trace = rule_trace(frame, RuleOptions())
    assert trace.columns == ["message_id", "sentence", "id", "reason", "enabled", "matched", "detail"]
    assert trace["id"].to_list() == [rule.id for rule in (*FIXED_RULES, *RULES)] * len(frame)
    assert trace.filter("matched")["detail"].null_count() == 0
    passed = dict(trace.filter(message_id="1").select("reason", "detail").rows())
    assert (passed["too_short"], passed["secret"]) == ("Content passes (10 chars, minimum 10)", None)
    first = pl.col("reason").filter("enabled", "matched").first()
    assert trace.group_by("message_id", "sentence", maintain_order=True).agg(first)["reason"].to_list() == reasons(
        frame
    )


def test_empty_frames():
    assert apply_rules(sentences(), RuleOptions()).schema == pl.Schema({**SENTENCES, **VERDICT})
    assert rule_trace(sentences(), RuleOptions()).is_empty()


@settings(max_examples=25)
@given(st.lists(st.text() | st.sampled_from([*FACTS, *TRACE]), min_size=1, max_size=30))
def test_any_text_gets_one_verdict_that_other_messages_do_not_change(texts):
    frame = sentences(*texts)
    judged = apply_rules(frame, RuleOptions())
    assert judged.drop(*VERDICT).equals(frame)
    assert judged["reason"].is_null().equals(judged["detail"].is_null())
    assert reasons(sentences(*reversed(texts))) == judged["reason"].reverse().to_list()
