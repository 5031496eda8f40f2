"""Secrets that only the words around them give away: "my password is ...", `API_KEY=...`, a reply to "what's the PIN?".

A phrase is a name, perhaps some words that qualify it, a link and a value. The looser the phrase, the more the value
itself must look like a secret.
"""

import re
from collections.abc import Iterator
from functools import cache

import polars as pl

from memsift.data import words
from memsift.transforms.secret_shapes import Detector, Span, is_placeholder, is_random, shape

_PASSWORD = "|".join(words("password_names"))
# These also mean other things, so a plain word after them is never taken for a secret.
_LOGIN = r"pass|login|log-in|creds|credentials?|psk|clave|(?:wi-?fi|wlan|network|wpa2?) (?:key|code)|wi-?fi"
_KEY = r"token|secret|key|auth|sessionid|session_id|cookie"
_LOCKS = r"door|gate|alarm|garage|safe|lock|lockbox|keypad|padlock|entry|building|phone|voicemail|locker"
_PIN = (
    r"pin|puk|cvv2?|cvc2?|otp|totp|2fa|mfa|geheimzahl|пин|暗証番号|验证码"
    rf"|(?:{_LOCKS}|access|security|verification|unlock|backup|recovery|login|auth\w*|sms|one.time) (?:code|combo|combination)s?"
    rf"|(?:code|combo|combination) (?:for|to|of|on) (?:\w+ ){{0,3}}(?:{_LOCKS})"
)
_SSN = r"ssn|ss#|social security|my social"
_PHRASE = r"(?:seed|recovery|backup|secret) (?:phrase|words)|mnemonic(?: phrase)?|wallet seed"

# A name may end an identifier (DB_PASSWORD, dbPassword), but may not be a piece of another word (bypass, monkey).
_BEFORE = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))|(?=passw)|(?<=api)|(?<=auth)|(?<=db))"
_NAMES = rf"(?i){_BEFORE}(?:(?P<password>{_PASSWORD})|(?P<login>{_LOGIN})|(?P<token>{_KEY}))(?:(?<![a-z])|(?![a-z]))"
_NOT_SECRET_KEY = r"(?i)(public|pub|primary|foreign|cache|sort|partition|idempotency|object|s3|issue|row|host)[ _-]?$"

_VERB = (
    r"is|was|are|be|to|as|it['’]?s|its|now|reads|remains|becomes|use|try|with"
    r"|ist|lautet|es|est|c['’]est|é|è|är|er|to jest|это"
)
_SIGN = r"=>|->|:=|[:=：→]|[-–—](?=\s)|是|为|為|は|[은는]|\.\.\.|…"
_ASIDE = r"now|still|just|actually|currently|simply|literally|probably|always|like|btw|um+|uh+|either|set to|this"
_LINK = rf"(?:[ \t,*]*(?:(?<![a-z])(?:{_VERB})(?![\w'’])|{_SIGN})(?:[ ,]+(?:{_ASIDE})\b)*){{1,3}}"
# "The password for staging" is a password, while "the password manager" is not.
_QUALIFIER = (
    r"[ ]?[(,?]|[ ](?:for|to|on|of|at|in|from|i|we|you|he|she|they|that|which|has|had|got|will|should|would|might|must"
    r"|is|was|here|there|again|back|now|today|yesterday|if|btw|[a-z]+ly|changed|updated|reset to|set|used"
    r"|für|vom|zum|de|del|du|da|do|para|pour|per|voor|от|для)\b"
)
_VALUE = (
    r"""(?P<quote>["'`“‘«„]|\*\*)(?P<quoted>[^\n]{1,200}?)(?:(?P=quote)|[”’»“])(?!\w)|(?P<bare>[^\s，。]{1,4096})"""
)
_OPENING = r"(?:\s|```\w*\n|\*\* )*"
_NAME_END = r"""(?:['’]s(?= ))?["'`*\]]{0,2}"""
_REACH = 100  # characters from a name to its value

_TECHNICAL = (
    r"(?i)(?:(?:sha|md|aes|rsa|utf|base|argon|pbkdf|hs|rs|es|ed|wpa|oauth|ipv|tls|x|v|win|python|k|s|ec|q)-?\d[\d.]*[a-z]{0,2}"
    r"|2fa|1password|lastpass|keepass\w*|icloud|iphone\d*|github|gitlab|youtube|linkedin|paypal|whatsapp|\w+sql|\w+db"
    r"|[\d.,+-]+-?(?:st|nd|rd|th|[ap]m|[kmg]b?|m?s|h|d|x|%|bits?|bytes?|char\w*|digits?|days?|hours?|min\w*|years?)"
    r"|\d{1,2}:\d\d\S*|\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d+(?:\.\d+)+|\d{1,2}-\d{1,3}|[$€£][\d.,]+k?"
    r"|(?:https?://|www\.|[~.]{0,2}/[a-z_.-]+/|[a-z]:\\)\S*|[\w.+-]+@[a-z][\w-]*(?:\.[a-z]+)+"
    r"|[\w-]+\.(?:com|org|net|io|txt|json|ya?ml|env|py|js|pem|md|html))(?:-[a-z]+)*"
)
_CODE = r"[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_]\w*)*(?:\((?:[a-z_'\"{()]|\d+\b|$)|\[['\"\w]|<[a-zA-Z]+>).*|[A-Za-z_]\w*(?:\??\.[A-Za-z_]+)+"
_REMARK_ENDINGS = r"[a-z-]{2,}(?:ed|ing|ly|able|ible|less|ful|ous|ive|ical|proof)|\w+['’](?:s|t|m|ll|d|ve|re)"


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(words("not_passwords"))


def _is_remark(word: str) -> bool:
    return word.lower() in _ordinary_words() or bool(re.fullmatch(_REMARK_ENDINGS, word.lower()))


def _looks_secret(value: str) -> bool:
    """Whether no one would take the value for a word: it mixes letters with digits or symbols, or is a long number."""
    if len(value) < 4 or re.fullmatch(_TECHNICAL, value) or re.fullmatch(r"(19|20)\d\d|[@#][a-z_-]+", value):
        return False
    mixed = re.search(r"[^\W\d]", value) and re.search(r"\d|[!@#$%^&*+~?=]\w|\w[@#$%^&*+~]", value)
    return bool(mixed or re.fullmatch(r"[\d!@#$%*-]+", value) or (len(value) > 7 and is_random(value)))


def _looks_like_key(value: str) -> bool:
    return bool(re.fullmatch(r"[!-~]{8,}", value)) and not re.fullmatch(_TECHNICAL, value) and is_random(value)


def _value_at(text: str, position: int) -> tuple[int, str, bool]:
    """The start, text and quotedness of the value at a position; empty if it is code or a placeholder."""
    match = re.compile(rf"{_OPENING}(?:{_VALUE})").match(text, position)
    if not match:
        return position, "", False
    if quoted := match["quoted"]:
        return match.start("quoted"), "" if is_placeholder(quoted) else quoted, True
    bare = re.split(r"[;&,](?=[A-Za-z_ ]+=)|</", match["bare"])[0]  # the next field of a query or connection string
    value = bare.lstrip("\"'`“‘(")
    start = match.start("bare") + len(bare) - len(value)
    is_code = re.fullmatch(_CODE, value.rstrip(".,;:!?)}"))
    value = value.rstrip(".,;:?)]}\"'`”’\\")
    value = re.sub(r"(?<=[!-~]{4})[\u3040-\u9fff\uac00-\ud7af].*", "", value)  # scripts that go on without a space
    return start, "" if is_code or is_placeholder(value) or is_placeholder(bare) else value, False


def _plain_words(text: str, start: int) -> str:
    """The word or passphrase at `start`, unless it begins a remark such as "too weak" or "stored in the vault"."""
    run = re.compile(r"(?:[^\W\d_]|(?<=\w)[_'’.-](?=\w)){3,}(?: [^\W_]+(?:['’-]\w+)*){0,7}").match(text, start)
    if not run or re.fullmatch(_TECHNICAL, run[0].split()[0]) or re.match(r"[\u3040-\u9fff\uac00-\ud7af]", run[0]):
        return ""
    first, *others = run[0].split()
    phrase = [first]
    for word in others:
        if word.lower() in _ordinary_words() or "'" in word or "’" in word:
            break
        phrase.append(word)
    is_passphrase = len(phrase) >= 4 and not any(map(_is_remark, phrase[1:]))
    return " ".join(phrase) if is_passphrase or not _is_remark(first) else ""


def _after_name(text: str, name: re.Match[str]) -> Span | None:
    kind = "token" if name["token"] else "password"
    before = text[max(0, name.start() - 40) : name.start()]
    if name["token"] and re.search(_NOT_SECRET_KEY, before):
        return None
    for position, link, near in _links(text, name.end()):
        start, value, quoted = _value_at(text, position)
        assigned = near and bool(re.search("[:=：]", link))
        if not value:
            continue
        if name["token"]:
            named = re.search(r"(?i)(api|access|secret|auth|client|private|app|bot|[a-z]_)[ _-]?$", before)
            is_secret = _looks_like_key(value) and (len(value) >= 16 or bool(near and link))
            if is_secret or (near and link and (named or name[0].lower() == "secret") and _is_long_secret(value)):
                return Span(start, start + len(value), kind)
        elif _looks_secret(value) and (name["password"] or near or re.search(r"[^\W\d]", value)):
            return Span(start, start + len(value), kind)
        elif name["password"] and quoted and (link or near) and not _is_label(value):
            return Span(start, start + len(value), kind)
        elif name["password"] and not quoted and _states_it(before, link, near=near):
            value = value if re.fullmatch(r"\d{4}", value) else _plain_words(text, start)
            if value and not (assigned and _is_variable(value, before)):
                return Span(start, start + len(value), kind)
    return None


def _links(text: str, position: int) -> Iterator[tuple[int, str, bool]]:
    """Each place after a name where its value may stand: the position, the link, and whether nothing came between."""
    end = re.compile(rf"(?:[_-][A-Za-z0-9]+(?=\w*[\"']? ?[:=]))*{_NAME_END}").match(text, position)
    assert end
    if link := re.compile(_LINK, re.IGNORECASE).match(text, end.end()):
        yield link.end(), link[0], True
    elif re.compile(r"[ \n>]|, ?[\"']|(?<=[^\x00-\x7f])").match(text, end.end()):
        yield end.end() + (text[end.end() : end.end() + 1] in (">", ",")), "is" if end[0].endswith("s") else "", True
    if re.compile(_QUALIFIER, re.IGNORECASE).match(text, end.end()):
        clause = re.split(r"[.!;]\s|\n", text[end.end() : end.end() + _REACH])[0]
        for link in re.compile(_LINK, re.IGNORECASE).finditer(text, end.end(), end.end() + len(clause)):
            yield link.end(), text[end.end() : link.end()], False


def _states_it(before: str, link: str, *, near: bool) -> bool:
    """Whether the phrase is firm enough for a plain word to be the password."""
    if re.search(
        r"(?i)\b(a|an|any|each|every|no|which|what|whose|if|whether|when|that|of|forgot)( \w+){0,2} $", before
    ):
        return False
    if re.fullmatch(r"(?i) ?(back )?to", link):
        return bool(re.search(r"(?i)\b(changed?|(re)?set|updated?|switched)\b", before))
    owner = "" if near else r" (?:for|to|on|of|at)(?: [\w'’.-]+){1,4}?"
    return bool(re.fullmatch(rf"(?i){owner}[ *]*(?:is|was|ist|lautet|es|est|é|è|[:=：])[ :]*(?:{_ASIDE})?", link))


def _is_long_secret(value: str) -> bool:
    return len(value) >= 6 and _looks_secret(value) and not value.isdigit()


def _is_label(value: str) -> bool:
    """A form's caption or error message, which code keeps under the name `password` too."""
    return bool(re.search(r"(?i)\bpassword\b|^(required|string|text)$|^\W|\s$", value)) and not _looks_secret(value)


def _is_variable(value: str, before: str) -> bool:
    return bool(re.search(r"(?i)passw|pwd|_pw|^[a-z]+_[a-z_]+$", value)) and not re.search(r"[A-Z]_$", before)


def _named_values(text: str) -> Iterator[Span]:
    return filter(None, (_after_name(text, name) for name in re.finditer(_NAMES, text)))


def _digits_after(kind: str, names: str, digits: str) -> Detector:
    filler = r"(?:[ _-]?(?:code|number|no\.?|num|#))?"
    qualified = rf"(?:(?:{_QUALIFIER})[^.!\n\d]{{0,50}}?)?"
    return shape(
        kind,
        rf"(?i)(?:{names})(?s:.){{0,80}}\d",
        rf"(?i){_BEFORE}(?:{names}){filler}{_NAME_END}(?:{qualified}{_LINK})?[\s\"'`“*#]*({digits})(?![\w%/]|[.,:-]\d)",
    )


_PAIR = r"[\w.@+-]{2,60}(?: ?[/:|] ?| and |, )"
_ASKS = r"what|whats|which|send|give|tell|share|need|remind|know|have|got|enter|provide|type|paste|confirm|here|sending"
_ANY_NAME = rf"{_PASSWORD}|{_PIN}|{_SSN}|api.?key|token|creds|credentials|wi-?fi (?:key|code|pass)"
_REPLY_OPENING = (
    r"(?i)(?:\W*?\b(?:sure|ok(?:ay)?|yes|yeah|yep|oh|um+|it['’]?s|it is|its|try|use|just|still)\b[ ,:.!]*)*"
)


def announces(text: pl.Expr) -> pl.Expr:
    """Whether a message asks for a secret, or breaks off just before giving one."""
    name = rf"(?:^|[^a-z])(?:{_ANY_NAME})"
    owner = r"(?: (?:for|to|on|of|at|again|please|pls|number|code|you|we|i)(?: [^\s.!?]+){0,5})?"
    asked = rf"(?:{_ASKS})[^.!?\n]{{0,50}}{name}{owner}(?:[?.!,]|\s*$)|{name}{owner} ?[?？]"
    broken_off = rf"{name}{owner}(?: is| was| to|是)?[\s:：=.…-]*$|{name}是(?:什么|多少)"
    return text.str.to_lowercase().str.contains(f"{asked}|{broken_off}").fill_null(False)


def in_reply(text: str, prompt: str, *, direct: bool) -> Iterator[Span]:
    """The secret in a message that follows `prompt`, either directly or a little later."""
    opening = re.match(_REPLY_OPENING, text)
    assert opening
    start, value, quoted = _value_at(text, opening.end())
    if _looks_secret(value) or (direct and (quoted or re.fullmatch(r"\d{3,}", value)) and value):
        yield Span(start, start + len(value), "password")
    elif direct and re.search(rf"(?i){_PASSWORD}", prompt) and (value := _plain_words(text, start)):
        if not re.search(r"\w", text[start + len(value) :]):
            yield Span(start, start + len(value), "password")


DETECTORS = (
    _digits_after("pin", _PIN, r"\d{2,4}(?:[ -]\d{2,4}){1,3}|\d(?:[ -]\d){3,7}|\d{3,12}"),
    _digits_after("ssn", _SSN, r"\d{3}[ .-]?\d\d[ .-]?\d{4}"),
    shape(
        "password", rf"(?i){_PHRASE}", rf"(?i)(?:{_PHRASE}){_LINK}[\s\"']*((?:[a-z]{{3,8}},?\s){{11,23}}[a-z]{{3,8}})\b"
    ),
    Detector(rf"(?i){_PASSWORD}|(?:{_LOGIN}|{_KEY})(?s:.){{0,{_REACH}}}(?:[0-9]|[!-~]{{12}})", _named_values),
)
