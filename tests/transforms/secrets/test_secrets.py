import random
import re
import string
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from memsift.transforms.secrets import phrases as secret_phrases
from memsift.transforms.secrets.labels import mask_label
from memsift.transforms.secrets.masking import (
    CONTEXT_MESSAGES,
    SecretOptions,
    held_secret,
    holds_secret,
    mask,
    mask_messages,
    mask_widely,
)

LINES = Path(__file__).with_name("secret_shapes.txt").read_text(encoding="utf-8").splitlines()
SHAPES = [line.replace("\\n", "\n").replace("\\t", "\t") for line in LINES if line and not line.startswith("#")]
ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "d": string.digits,
    "x": "0123456789abcdef",
    "U": string.ascii_uppercase + "234567",
}


def with_check_digit(body):
    def luhn(number):
        return sum(int(d) if i % 2 == 0 else sum(divmod(2 * int(d), 10)) for i, d in enumerate(reversed(number))) % 10

    return next(body + digit for digit in string.digits if luhn(body + digit) == 0)


def fill(shape, seed=0):
    rng = random.Random(f"{seed}{shape}")
    amex = with_check_digit("37" + "".join(rng.choices(string.digits, k=12)))
    shape = shape.replace("<dashes>", "-" * 5).replace("<amex>", f"{amex[:4]} {amex[4:10]} {amex[10:]}")
    shape = re.sub("<word>", lambda _: rng.choice(["walrus", "Cobalt", "juniper", "Falcon"]), shape)
    return re.sub(r"<(\w):(\d+)>", lambda m: "".join(rng.choices(ALPHABETS[m[1]], k=int(m[2]))), shape)


def apply(expression, texts, *patterns):
    frame = pl.DataFrame({"text": texts}, schema={"text": pl.String})
    return frame.select(expression(pl.col("text"), SecretOptions(patterns=patterns))).to_series().to_list()


def masked(text, *patterns):
    return apply(mask, [text], *patterns)[0]


def chat(*texts, conversations=None):
    frame = pl.DataFrame({"text": texts, "conversation_id": conversations or ["c"] * len(texts)})
    return frame.with_columns(scope=pl.lit("s"), speaker=pl.lit("ana"), speaker_name=pl.lit("Ana"), role=pl.lit("user"))


def masked_chat(frame):
    return mask_widely(mask_messages(frame, SecretOptions()), SecretOptions()).to_list()


@pytest.mark.parametrize("frame", ["{}", "I live in Turin. {} if you need it.", "here\n```\n{}\n```"])
def test_every_shape_is_masked_and_its_surroundings_stay(frame):
    parts = [re.split(r"\[\[|\]\]", fill(shape, seed)) for shape in SHAPES if "[[" in shape for seed in range(3)]
    texts = apply(mask, [frame.format("".join(part)) for part in parts])
    leaked = [text for text, (_, value, _) in zip(texts, parts, strict=True) if value[-5:] in text or value[:8] in text]
    assert leaked == []
    opening, closing = frame.split("{}")
    assert [text for text in texts if not (text.startswith(opening) and text.endswith(closing))] == []


def test_lookalikes_are_left_alone():
    texts = [fill(shape) for shape in SHAPES if "[[" not in shape]
    assert apply(mask, texts) == texts


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("Hi. My password is <word>42. I moved.", "Hi. My password is [secret:password]. I moved."),
        ("my pw is <word>42 and my flight is LH1234", "my pw is [secret:password] and my flight is LH1234"),
        ("mysql://app:<a:6>@<a:6>@db/main", "mysql://app:[secret:password]@db/main"),
        ("mysql -u root -p<word> shop", "mysql -u root -p[secret:password] shop"),
        ("try acme_live_<a:40>, please", "try [secret:token], please"),
        ("4<d:3> <d:4> <d:4> <d:4> 12/28", "[secret:card] 12/28"),
        ("PIN <d:4>, SSN <d:3>-<d:2>-<d:4>", "PIN [secret:pin], SSN [secret:ssn]"),
        ("<dashes>BEGIN RSA PRIVATE KEY<dashes>\n<a:64>\n<a:7>=\nI moved.", "[secret:private_key]\nI moved."),
        ("PuTTY-User-Key-File-3: rsa\nPublic-Lines: 1\n<a:4>\nPrivate-Lines: 1\n<a:64>", "[secret:private_key]"),
        ("my password is X", "my password is [secret:password]"),
        ("I have\n<dashes>BEGIN RSA PRIVATE KEY<dashes>", "I have\n[secret:private_key]"),
        ("| a | password |\n| jira | <word>lamp |", "| a | password |\n| jira | [secret:password] |"),
        ("I log in with mira.k and <word>_<d:3>.", "I log in with mira.k and [secret:password]."),
        ("to DE89 3704 0044 0532 0130 00 now", "to [secret:iban] now"),
        ("to NL91ABNA0417164300 from me", "to [secret:iban] from me"),
        ("My passport is X<d:7> and ends in 2029", "My passport is [secret:identity] and ends in 2029"),
        ("密码是<word>42，明天见", "密码是[secret:password]，明天见"),
    ],
)
def test_only_the_secret_is_replaced(shape, expected):
    assert masked(fill(shape)) == expected


@pytest.mark.parametrize("word", ["knitting", "dragonfly", "seaweed", "olive", "turntable", "Blessed", "secret"])
def test_an_ordinary_word_that_ends_the_clause_is_a_password(word):
    frames = ["my password is {}", "The wifi password is {}. I moved.", "my password is {} if you need it"]
    assert apply(mask, [frame.format(word) for frame in frames]) == [f.format("[secret:password]") for f in frames]


def test_a_remark_that_ends_the_clause_stays():
    remarks = ["compromised", "expiring", "unguessable", "embarrassing, honestly", "sitting in a drawer", "EXPIRED"]
    texts = [f"my password is {remark}" for remark in remarks]
    assert apply(mask, texts) == texts


def test_a_word_is_read_once_however_many_names_stand_near_it(monkeypatch):
    read = []
    monkeypatch.setattr(secret_phrases, "looks_chosen", read.append)
    masked("password " * 300)
    assert len(read) == 300


@pytest.mark.parametrize("length", [13, 14, 15, 19])
def test_other_lengths_of_card_need_their_checksum(length):
    valid = with_check_digit(fill(f"4<d:{length - 2}>"))
    invalid = valid[:-1] + str((int(valid[-1]) + 1) % 10)
    assert apply(mask, [valid, invalid]) == ["[secret:card]", invalid]


@pytest.mark.parametrize(
    ("earlier", "reply", "expected"),
    [
        (["what's the password?"], "<word>7", "[secret:password]"),
        (["What is the wifi password again"], "sure, it's <word>", "sure, it's [secret:password]"),
        (["Please enter your PIN."], "<d:4>", "[secret:password]"),
        (["the password is"], "<word>", "[secret:password]"),
        (["wifi password"], "<word>!9", "[secret:password]"),
        (["I can't log in to the portal"], "try <word><d:3>", "try [secret:password]"),
        (["password?"], "the usual one, <word>42", "the usual one, [secret:password]"),
        (["can you send me the password?", "one sec", "found it"], "<word>7", "[secret:password]"),
    ],
)
def test_a_bare_reply_is_masked(earlier, reply, expected):
    assert masked_chat(chat(*earlier, fill(reply))) == [*earlier, expected]


@pytest.mark.parametrize(
    "texts",
    [
        ["what's the password?", "No idea"],
        ["what's the password?", "It's on the fridge"],
        ["what's the password?", "Ben got promoted"],
        ["what's the password?", "dunno", "Porto"],
        ["I forgot my password", "Bummer"],
        ["Which password manager do you use?", "Bitwarden"],
        ["what's the password?", *["hmm"] * CONTEXT_MESSAGES, "Apollo13"],
    ],
)
def test_other_replies_stay(texts):
    assert masked_chat(chat(*texts)) == texts


def test_context_stays_within_a_conversation_when_they_are_interleaved():
    frame = chat("password?", "Apollo13", "Apollo13", conversations=["a", "b", "a"])
    assert masked_chat(frame) == ["password?", "Apollo13", "[secret:password]"]
    assert frame["text"][2] == "Apollo13"


def test_a_handle_stays_in_its_own_conversation_only():
    frame = chat("hi", *["the login is with walrus1987"] * 2, conversations=["a", "a", "b"])
    texts = masked_chat(frame.with_columns(speaker=pl.Series(["walrus1987", "ana", "ana"])))
    assert texts[1:] == ["the login is with walrus1987", "the login is with [secret:password]"]


def test_empty_frames_and_null_text():
    assert masked_chat(chat("x").clear()) == []
    assert masked_chat(chat("password?", None)) == ["password?", None]


def test_later_layers_see_markers_and_third_person_text():
    texts = ["Ana's password is [secret:password]", fill("Ana's password is <word>"), "Ana forgot her password", None]
    assert apply(holds_secret, texts) == [True, True, False, False]
    assert apply(lambda text, _: held_secret(text), texts) == [True, False, False, False]


def test_identity_numbers_can_be_switched_off():
    texts = pl.Series("text", ["My passport number is X4830917", "NL91ABNA0417164300", "pw: Apollo13"]).to_frame()
    left = texts.select(mask(pl.col("text"), SecretOptions(identity_numbers=False)))["text"]
    assert left.to_list() == [*texts["text"][:2], "pw: [secret:password]"]


@pytest.mark.parametrize("wide", [False, True])
def test_a_speakers_handle_is_no_password_unless_it_is_a_secret_by_itself(wide):
    token = fill("ghp_<a:36>")
    rows = [
        ("mira116406", "The Wi-Fi mira116406 has is slow", False),
        ("mira116406", "mira116406 forgot the Wi-Fi password", False),
        ("mira116406", "mira116406's Wi-Fi password is Apollo13", True),
        ("ana", "mira116406 forgot the Wi-Fi password", True),
        (token, f"{token} keeps bees", True),
    ]
    drafts = pl.DataFrame(rows, ["speaker", "text", "held"], orient="row")
    found = drafts.select(holds_secret(pl.col("text"), SecretOptions(), wide=wide)).to_series()
    assert found.to_list() == drafts["held"].to_list()


def test_labels_get_distinct_stand_ins_that_stay():
    secret = [fill(f"chat-{shape}.json", n) for shape in ("ghp_<a:36>", "pw=<a:6>7 ") for n in range(2)]
    plain = [fill(shape) for shape in ("msg_<a:40>", "4<d:15>", "cust116406", "exports/passwords/Chat2024.txt")]
    once = apply(lambda label, _: mask_label(label), [*secret, *plain, None])
    assert all(re.fullmatch(r"chat-(pw=)?masked-[a-p]{12} ?\.json", label) for label in once[:4])
    assert (len(set(once[:4])), once[4:]) == (4, [*plain, None])
    assert apply(lambda label, _: mask_label(label), once) == once


def test_users_patterns_add_to_the_built_in_ones():
    assert masked("é\0 badge B-1234, pw: Apollo13", r"B-\d{4}") == "é\0 badge [secret:custom], pw: [secret:password]"


def test_a_users_pattern_neither_splits_a_key_nor_eats_a_marker():
    assert masked(fill("ghp_<a:10>1234<a:22>"), r"\d{4}") == "[secret:token]"
    assert masked("a secret, [secret:pin]", r"(?i)SECRET") == "a [secret:custom], [secret:pin]"


@pytest.mark.parametrize("pattern", ["tuna(", "tuna(?=x)", r"(tuna)\1", "(tuna)?", r"tuna|\b", "(?x)tuna #"])
def test_an_unusable_pattern_is_refused_without_being_echoed(pattern):
    with pytest.raises(ValidationError, match="pattern 2") as error:
        SecretOptions(patterns=("fine", pattern))
    assert "tuna" not in str(error.value)


PIECES = [*map(fill, SHAPES[::7]), "[secret:pin]", "[secret:", "password", " is ", ": ", "1234", " ", "\n", '"', "]"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=8).map("".join)
PATTERNS = st.lists(st.sampled_from([r"\w{6}", "secret", r"^.", r"\]", r"is \S+", r"\d\b", r".\["]), max_size=2)


@settings(max_examples=60)
@given(st.lists(TEXTS, max_size=10), PATTERNS)
def test_masking_twice_equals_masking_once(texts, patterns):
    once = apply(mask, texts, *patterns)
    assert apply(mask, once, *patterns) == once


@given(st.lists(TEXTS | st.sampled_from(["password?", "Apollo13", "maple", "ok"]), min_size=1, max_size=8))
def test_masking_messages_twice_equals_once(texts):
    once = masked_chat(chat(*texts))
    assert masked_chat(chat(*once)) == once
