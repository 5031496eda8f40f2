"""Reading the value that follows a word such as "password", and telling a secret from a remark about one."""

import re
from functools import cache
from typing import NamedTuple

from memsift.data import words
from memsift.transforms.secrets.shapes import Span, is_placeholder, is_random

_OPENING = r"(?:\s|```\w*\n|\*\* |[\U0001f000-\U0001faff\u2600-\u27bf\ufe0f])*+"
_QUOTED = r"""(?P<quote>["'`“‘«„「]|\*\*|\|\|)(?P<quoted>[^\n]{1,200}?)(?:(?P=quote)|[”’»“」])(?!\w)"""
_VALUE = rf"{_OPENING}(?:{_QUOTED}|(?P<bare>[^\s，。]{{1,4096}}))"
_NEXT_FIELD = r"[;&,](?=[A-Za-z_ ]+=)|</|\\n"  # of a query, a connection string or escaped text
_SPACELESS = r"[\u3040-\u9fff\uac00-\ud7af]"  # scripts that go on after a value without a space

_IDENTIFIER = r"[A-Za-z_$][\w$]*+"
_CODE = (
    rf"@?{_IDENTIFIER}(?:\??\.{_IDENTIFIER})*+(?:\((?:[a-z_'\"{{()]|\d+\b|$)|\[['\"\w]|<[a-zA-Z]+>).*"  # a call
    r"|@?[A-Za-z_]+(?:\??\.[A-Za-z_]+)+"  # an attribute
    r"|[A-Za-z_-]{3,}==?[^=].*"  # another assignment
)
_STANDARDS = (
    r"(?:sha|md|aes|rsa|utf|base|argon|pbkdf|bcrypt|hs|rs|es|ed|wpa|oauth|ipv|tls|v|win|windows|python|office|fido|k|s|ec)"
    r"-?\d[\d.]{0,4}[a-z]{0,2}|2fa|1password|lastpass|keepass\w*|icloud|iphone\d*|github|gitlab|linkedin|whatsapp"
)
_QUANTITIES = (
    r"[\d.,+-]+-?(?:st|nd|rd|th|[ap]m|[kmg](?:b|bps|hz)?|m?s|h|d|x|%|bits?|bytes?|char\w*|digits?|days?|hours?|min\w*|years?)"
    r"|\d{1,2}:\d\d\S*|\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d+(?:\.\d+)+|\d{1,2}-\d{1,3}|[$€£][\d.,]+k?|(?:19|20)\d\d"
)
_ADDRESSES = (
    r"(?:https?://|www\.|arn:|[~.]{0,2}/[a-z_.-]+/|[a-z]:\\)\S*|[\w.+-]+@[a-z][\w-]*(?:\.[a-z]+)+|[@#][a-z_-]+"
    r"|[\w.-]+\.(?:com|org|net|io|txt|json|ya?ml|env|py|js|pem|md|html)"
)
_NO_SECRET = rf"(?i)(?:{_STANDARDS}|{_QUANTITIES})(?:-[a-z]+)*|{_ADDRESSES}"

_WORDS = r"(?:[^\W\d_]|(?<=\w)[_'’.-](?=\w)){3,}(?: [^\W_]+(?:['’-]\w+)*){0,7}"
_REMARK_ENDINGS = r"[a-z-]{2,}(?:ed|ing|ly|able|ible|less|ful|ous|ive|ical|proof)|\w+['’](?:s|t|m|ll|d|ve|re)"
_PASSPHRASE_WORDS = 4
_LONE_WORD = r"[^\W\d_]{3,}+(?=[.,;!)]*(?:\n|$)|[.,;!)] | (?:if|and|but|so|btw|lol|by the way|in case)\b)"
_SURE_REMARK = r"[a-z]{2,}[^e]ed|[A-Z]{2,}ED|(?i:(?:un|in|im|non)[a-z]+ble)"
_FAVOURITES = ("secret", "hello", "whatever", "default", "private")  # remarks that are among the commonest passwords


class Value(NamedTuple):
    """A candidate secret and where it starts. Its text is empty for code, a placeholder or a marker."""

    start: int
    text: str
    quoted: bool = False

    @property
    def end(self) -> int:
        """Where it ends."""
        return self.start + len(self.text)

    def span(self, kind: str) -> Span:
        """The span that masks it."""
        return Span(self.start, self.end, kind)


def value_at(text: str, position: int) -> Value:
    """The value at a position, without its quotes or the sentence's punctuation."""
    match = re.compile(_VALUE).match(text, position)
    if not match:
        return Value(position, "")
    if quoted := match["quoted"]:
        return Value(match.start("quoted"), "" if is_placeholder(quoted) else quoted, quoted=True)
    bare = re.split(_NEXT_FIELD, match["bare"])[0]
    value = bare.lstrip("\"'`“‘(")
    start = match.start("bare") + len(bare) - len(value)
    is_code = re.fullmatch(_CODE, value.rstrip(".,;:!?)}")) and not is_random(value)
    value = re.sub(rf"(?<=[!-~]{{4}}){_SPACELESS}.*", "", value).rstrip(".,;:?)]}\"'`”’\\").removesuffix("**")
    return Value(start, "" if is_code or is_placeholder(value) or is_placeholder(bare) else value)


def is_notation(value: str) -> bool:
    """Whether the value names a standard, a quantity or an address."""
    return bool(re.fullmatch(_NO_SECRET, value))


def looks_secret(value: str) -> bool:
    """Whether no one would take the value for a word: it mixes letters with digits or symbols, or is a long number."""
    if len(value) < 4 or re.fullmatch(_NO_SECRET, value):
        return False
    mixed = re.search(r"[^\W\d]", value) and re.search(r"\d|[!@#$%^&*+~?=]\w|\w[@#$%^&*+~]", value)
    return bool(mixed or re.fullmatch(r"\d[\d!@#$%*-]+", value) or (len(value) > 7 and is_random(value)))


def looks_chosen(value: str) -> bool:
    """Whether the value is made as people make passwords: a word with digits or symbols after or inside it."""
    shaped = re.fullmatch(r"(?=.*\d)[^\W\d]{3,}[\w!@#$%&*.-]+|[A-Z]\w*[@$!#]\w*\d[\w!@#$%&*]*", value)
    is_reference = re.fullmatch(r"[0-9a-f-]+|[A-Z]+-\d+|\w+_\w+_\w+", value)  # a commit, a ticket or a name in code
    return bool(shaped) and not is_reference and len(value) >= 7 and looks_secret(value)


def looks_generated(value: str) -> bool:
    """Whether the value is the kind of string that a machine issues."""
    return bool(re.fullmatch(r"[!-~]{8,}", value)) and is_random(value) and not re.fullmatch(_NO_SECRET, value)


def is_caption(value: str) -> bool:
    """Whether quoted text is a form's label or error message, which code keeps under the name `password` too."""
    return bool(re.search(r"(?i)\bpassword\b|^(required|string|text)$|^\W|\s$", value)) and not looks_secret(value)


def is_remark(word: str) -> bool:
    """Whether the word is one that people use to talk about a password."""
    return word.lower() in _ordinary_words() or bool(re.fullmatch(_REMARK_ENDINGS, word.lower()))


def lone_word_at(text: str, start: int) -> Value | None:
    """A word that ends its clause. There "fishing" or "lovely" is a password, unless it is a known remark."""
    found = re.compile(_LONE_WORD).match(text, start)
    if not found or re.match(_SPACELESS, found[0]) or re.fullmatch(f"{_SURE_REMARK}|(?i:{_STANDARDS})", found[0]):
        return None
    word = found[0].lower()
    return Value(start, found[0]) if word in _FAVOURITES or word not in _ordinary_words() else None


def words_at(text: str, start: int) -> Value:
    """The plain word or passphrase at `start`, unless it begins a remark such as "too weak"."""
    run = re.compile(_WORDS).match(text, start)
    if not run or re.match(_SPACELESS, run[0]):
        return Value(start, "")
    first, *others = run[0].split()
    phrase = [first]
    for word in others:
        if word.lower() in _ordinary_words() or re.search("['’]", word):
            break
        phrase.append(word)
    value = Value(start, " ".join(phrase))
    is_passphrase = len(phrase) >= _PASSPHRASE_WORDS and not any(map(is_remark, phrase[1:]))
    has_object = re.compile(r" (?:an?|the|that|your|you|is|are|was)\b").match(text, value.end)
    if has_object or re.fullmatch(_NO_SECRET, first) or (is_remark(first) and not is_passphrase):
        return Value(start, "")
    return value


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(words("secrets/not_passwords"))
