"""Secrets that only the words around them give away: "my password is ...", `API_KEY=...`, a reply to "what's the PIN?".

A phrase is a name, perhaps some words that qualify it, a link and a value. The looser the phrase, the more the value
itself must look like a secret.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from memsift.data import words
from memsift.transforms.secrets.shapes import BLANK, Detector, Span, shape
from memsift.transforms.secrets.values import (
    Value,
    is_caption,
    lone_word_at,
    looks_chosen,
    looks_generated,
    looks_secret,
    value_at,
    words_at,
)

PASSWORD = f"(?:{'|'.join(words('secrets/password_names'))})s?"
# These also mean other things, so they need a firmer phrase or a more telling value.
_PASS = r"pass|psk|clave|wi-?fi(?: key| code)?|(?:wlan|network|wpa2?) key|(?:backup|recovery) (?:codes?|key)"
_LOGIN = r"(?:log|sign)[ -]?[io]n|creds|credentials?"
_KEY = r"token|secret|key|auth|session_?id|cookie"
_LOCKS = r"door|gate|alarm|garage|safe|lock|lockbox|keypad|padlock|entry|building|phone|voicemail|locker"
_CODES = r"access|security|verification|unlock|backup|recovery|login|auth[a-z]*|sms|one.time"
_PIN = (
    r"pin|puk|cvv2?|cvc2?|otp|totp|2fa|mfa|geheimzahl|пин|暗証番号|验证码"
    rf"|(?:{_LOCKS}|{_CODES}) (?:code|combo|combination)s?"
    rf"|code (?:for|to|of|on) (?:[a-z']+ ){{0,3}}(?:{_LOCKS})|the comb(?:o|ination)|unlocks? (?:[a-z']+ ){{0,3}}with"
)
_SSN = r"ssn|ss#|social(?: security| insurance)?"
_SEED = r"(?:seed|recovery|backup|secret) (?:phrase|words)|mnemonic(?: phrase)?|wallet seed"
_SEED_WORD = r"[a-z]{3,8}\b"

# A name may end an identifier (DB_PASSWORD, dbPassword), but may not be a piece of another word (bypass, monkey).
_NAME_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))|(?=passw|kennw)|(?<=api)|(?<=auth)|(?<=db))"
_NAME_END = r"""(?:['’]s(?= ))?\\?["'`*\]]{0,2}"""
_NAME = (
    rf"(?i){_NAME_START}(?:(?P<password>{PASSWORD})|(?P<pass>{_PASS})|(?P<login>{_LOGIN})|(?P<key>{_KEY}))"
    rf"(?:(?<![a-z])|(?![a-z]))(?:[_-][a-z0-9]+(?=\w{{0,30}}[\"']? ?[:=]))*{_NAME_END}"
)

_VERB = r"is|was|are|be|to|as|it['’]?s|now|reads|remains|becomes|use|try|with|ist|lautet|es|est|é|è|är|er|jest|это"
_SIGN = r"=>|->|:=|[:=：→]|[-–—](?=\s)|是|为|為|は|[은는]|\.\.\.|…"
_ASIDE = r"now|still|just|actually|currently|simply|literally|probably|always|like|btw|um+|uh+|either|set to|this"
_LINK = rf"(?:[ \t,*]{{0,40}}(?:(?<![a-z])(?:{_VERB})(?![\w'’])|{_SIGN})(?:[ ,]+(?:{_ASIDE})\b)*){{1,3}}"
# "The password for staging" is a password, while "the password manager" is not.
_QUALIFIER = (
    r" ?[(,?]|[.!] | (?:for|to|on|of|at|in|from|i|we|you|he|she|they|that|which|has|had|got|will|should|would|might"
    r"|is|was|here|there|again|back|now|today|yesterday|if|btw|[a-z]+ly|changed|updated|reset to|set|used"
    r"|für|vom|zum|de|del|du|da|do|para|pour|per|voor|от|для)\b"
)
_NEW_SUBJECT = (
    r"(?i)\n|[.!;] (?!it\b|its|(?:the )?new one|now|try|use|[a-z]+\d)"
    r"|(?:,| and| but| so) (?:my|the|our|his|her) (?!new|old|other)"
)
_REACH = 100  # characters from a name to its value
_MOST_LINKS = 4

_ACCOUNT = r"[\w.@+-]{2,60}(?: ?[/:|] ?| and |, ?| - |\n)"
_AFTER_ACCOUNT = r"(?i)\b(?:user(?:name)?|login|e-?mail|ssid|u)\b\W{1,3}(?:is )?\S+[\s,/|]+(?:and )?$"
_NOT_SECRET = (
    r"(?i)(?:public|pub|primary|foreign|cache|sort|partition|idempotency|object|s3|issue|row|host"  # keys
    r"|boarding|season|bus|day|ski|rail|first|second)[ _-]?$"  # passes
)
_SECRET_KEY = r"(?i)(?:api|access|secret|auth|client|private|app|bot|license|licence|encryption|[a-z]_)[ _-]?$"
_MODIFIES = r"[ _-](?:manager|reset|change|polic|hash|field|length|strength|rule|require|valid|protect|recovery|expir)"
_NAMES_ACCOUNT = (
    r"(?i)\b(?:for|on|at|in|of|my|the|our|an?"
    r"|user|username|account|login|id|ticket|host|server|ssid|network|wi-?fi)\W+$"
)
_IN_GENERAL = r"(?i)\b(?:an?|any|each|every|no|which|what|whose|if|whether|when|of|forgot)(?: \w+){0,2} $"


class _Phrase(NamedTuple):
    before: str  # the text that leads up to the name
    name: str
    link: str  # everything between the name and the value
    near: bool  # whether no qualifier came between them
    value: Value


def _phrases(text: str, name: re.Match[str]) -> Iterator[_Phrase]:
    """Each reading of what follows a name, the closest first."""
    before, end = text[max(0, name.start() - 80) : name.start()], name.end()
    links = re.compile(_LINK, re.IGNORECASE)
    if link := links.match(text, end):
        yield _Phrase(before, name[0], link[0], True, value_at(text, link.end()))
    elif gap := re.compile(r"[ \t\n>]|, ?(?=[\"'])|(?<=[^\x00-\x7f])").match(text, end):
        yield _Phrase(before, name[0], "is" if re.search("['’]s$", name[0]) else "", True, value_at(text, gap.end()))
    if re.compile(_QUALIFIER, re.IGNORECASE).match(text, end):
        for link in islice(links.finditer(text, end, end + len(_clause(text, end))), _MOST_LINKS):
            yield _Phrase(before, name[0], text[end : link.end()], False, value_at(text, link.end()))


def _clause(text: str, start: int) -> str:
    return re.split(_NEW_SUBJECT, text[start : start + _REACH])[0]


def _is_firm(phrase: _Phrase) -> bool:
    """Whether the phrase states a password so plainly that even an ordinary word after it is one."""
    if not phrase.link:
        return bool(re.search(_AFTER_ACCOUNT, phrase.before) or phrase.before.endswith("--"))
    if re.fullmatch(r"(?i) ?(?:back )?to", phrase.link):
        return bool(re.search(r"(?i)\b(?:changed|reset|set|updated|switched) (?:\w+ ){1,3}$", phrase.before))
    owner = (
        r"(?: (?:for|to|on|of|at)(?: (?!is |was |and )[\w'’.@-]+){1,9}?| here| now|,[a-z' ]{1,30},| ?\([a-z ]{1,30}\))?"
    )
    states = rf"(?i){owner}[ \t*]*(?:is|was|ist|lautet|es|est|é|è|[:=：])[ :.]*(?:{_ASIDE})?"
    return bool(re.fullmatch(states, phrase.link)) and not re.search(_IN_GENERAL, phrase.before)


def _password(text: str, phrase: _Phrase) -> Value | None:
    value = phrase.value
    if looks_secret(value.text):
        return value
    if value.quoted:
        return value if (phrase.near or _is_firm(phrase)) and not is_caption(value.text) else None
    if not _is_firm(phrase):
        return None
    if re.fullmatch(r"\d{4}", value.text):
        return value
    in_code = re.search("[:=]", phrase.link) and not phrase.name.isupper() and not re.search(r"\w \w+ $", phrase.before)
    is_variable = in_code and re.search(r"(?i)passw|pwd|^[a-z]+_[a-z_]+$", value.text)
    return None if is_variable else lone_word_at(text, value.start) or words_at(text, value.start)


def _pass(text: str, phrase: _Phrase) -> Value | None:
    is_owned = re.search(r"(?i)(?:\bmy pass|fi (?:pass|key)|codes?)$", phrase.before + phrase.name)
    if is_owned or re.search(_AFTER_ACCOUNT, phrase.before) or (phrase.name.isupper() and phrase.link == "="):
        return _password(text, phrase)
    value = phrase.value
    return value if (_is_long_secret(value.text) if phrase.link else looks_chosen(value.text)) else None


def _login(text: str, phrase: _Phrase) -> Value | None:
    if account := re.compile(_ACCOUNT).match(text, phrase.value.start):
        second = value_at(text, account.end())
        if account[0].endswith(":"):  # perhaps user:password@host
            second = second._replace(text=re.sub(r"@[\w-]+\.[\w.-]+$", "", second.text))
        if (
            looks_secret(second.text)
            and (phrase.link or re.search("[/:]", account[0]))
            and "://" not in phrase.value.text
        ):
            return second
    is_username = re.fullmatch(r"[a-z]+[._][a-z0-9._]+", phrase.value.text)
    is_stated = re.search(r"(?:is|are|:)$", phrase.link) and not is_username
    return phrase.value if is_stated and _is_long_secret(phrase.value.text) else None


def _key(text: str, phrase: _Phrase) -> Value | None:
    value, direct = phrase.value.text, phrase.near and phrase.link
    if looks_generated(value) and (direct or len(value) >= 16):
        return phrase.value
    is_credential = re.search(_SECRET_KEY, phrase.before) or phrase.name.lower().startswith("secret")
    return phrase.value if direct and is_credential and _is_long_secret(value) else None


def _is_long_secret(value: str) -> bool:
    return len(value) >= 6 and looks_secret(value) and not (value.isdigit() and len(value) < 10)


_JUDGES = {"password": _password, "pass": _pass, "login": _login, "key": _key}


def _after_names(text: str, hints: list[int]) -> Iterator[Span]:
    nearby: set[int] = set()  # a word is read once, however many names stand near it
    for name in filter(None, (re.compile(_NAME).match(text, start) for start in hints)):
        judge = _JUDGES[str(name.lastgroup)]
        if judge is not _password and re.search(_NOT_SECRET, text[max(0, name.start() - 20) : name.start()]):
            continue
        judged = (judge(text, phrase) for phrase in _phrases(text, name) if phrase.value.text)
        secrets = [secret for secret in judged if secret and secret.text]
        if not secrets and judge is _password:
            nearby.update(_words_near(text, name))
        yield from (secret.span("token" if judge is _key else "password") for secret in secrets)
    # People phrase things in more ways than can be listed, so `Maple42` anywhere in a clause on passwords is one.
    yield from (secret.span("password") for secret in _chosen_at(text, sorted(nearby)))


def _words_near(text: str, name: re.Match[str]) -> list[int]:
    """Where the words of a name's clause start, unless the clause is about something else or has a marker."""
    if re.compile(_MODIFIES, re.IGNORECASE).match(text, name.end()):
        return []
    lead = re.split(r"\n|[.!?;] ", text[max(0, name.start() - _REACH) : name.start()])[-1]
    start, end = name.start() - len(lead), name.end() + len(_clause(text, name.end()))
    if BLANK in text[start:end]:
        return []
    return _word_starts(text, start, end)


def _word_starts(text: str, start: int, end: int) -> list[int]:
    return [word.start() for word in re.compile(r"(?<!\S)\S+").finditer(text, start, end)]


def _chosen_at(text: str, places: Iterable[int]) -> list[Value]:
    values = (value_at(text, at) for at in places if not re.search(_NAMES_ACCOUNT, text[max(0, at - 30) : at]))
    return [value for value in values if looks_chosen(value.text)]


def _digits_after(kind: str, names: str, digits: str) -> Detector:
    name = rf"{_NAME_START}(?:{names})(?:[ _-]?(?:code|number|no\.?|num|#))?{_NAME_END}"
    link = rf"(?:(?:(?:{_QUALIFIER})[^.!\n\d]{{0,50}}?)?{_LINK})?[\s\"'`“*#]{{0,9}}"
    no_quantity = r"(?![\w%/]|[.,:-]\d| (?:met|yards|feet|dollars|euros|people|users|times|followers|digits))"
    return shape(
        kind,
        rf"(?:^|[^A-Za-z])(?i:{names})(?:[^a-z]|code|num|$)|[a-z](?:Pin|Ssn|PIN|SSN)",
        rf"(?i){name}{link}({digits}){no_quantity}",
    )


_ANY_NAME = rf"{PASSWORD}|{_PIN}|ssn|social security|api.?key|token|creds|credentials|wi-?fi (?:key|code|pass)"
_NAMED_AFTERWARDS = (
    rf"(?: is| was| as| for|,? that['’]?s) (?:the|my|our|your|his|her) (?:[a-z'’-]+ ){{0,2}}(?:{_ANY_NAME})"
)
_ASKS = (
    r"what|which|send|give|tell|share|need|remind|know|have|got|enter|provide|type|paste|confirm|here|wie|cu[aá]l|quel"
)
_REPLY_OPENING = r"(?i)(?:\b(?:sure|ok(?:ay)?|yes|yeah|yep|oh|um+|it['’]?s|it is|try|use|just|still)\b[ ,:.!]*)*"


def announces(text: pl.Expr) -> pl.Expr:
    """Whether a message closes by asking for a secret, or breaks off just before giving one."""
    owner = r"(?: (?:for|to|on|of|at|again|please|pls|number|code|you|we|i|is|was|so)(?: [^\s.!?]+){0,5})?"
    name = rf"(?:^|[^a-z])(?:{_ANY_NAME}){owner}"
    asked = (
        rf"(?:^|[^a-z])(?:{_ASKS})[^\s.!?]*(?: [^\s.!?]+){{0,4}}{name}(?:[?.!,]|\s*$)|{name} ?(?:[?？]|是什么|是多少)"
    )
    broken_off = rf"{name}(?: is| was| to|是|[:：=…-]|\.\.\.)[\s:：.…]*$|^(?:[a-z-]+ )?(?:{_ANY_NAME})$"
    closing = text.str.tail(300).str.to_lowercase()
    return pl.when(closing.str.contains(_ANY_NAME)).then(closing).str.contains(f"{asked}|{broken_off}").fill_null(False)


def in_reply(text: str, prompt: str, *, direct: bool) -> list[Span]:
    """The secrets in a message that follows `prompt`, either directly or a little later."""
    value = value_at(text, len(text) - len(re.sub(_REPLY_OPENING, "", text, count=1)))
    secrets = _chosen_at(text, _word_starts(text, 0, _REACH))
    alone = _stands_alone(text, value)
    is_code = value.text and (value.quoted or (alone and re.fullmatch(r"\d{3,}", value.text)))
    if (looks_secret(value.text) and (direct or alone)) or (direct and is_code):
        secrets.append(value)
    elif direct and re.search(PASSWORD, prompt.lower()):
        value = words_at(text, value.start)
        if re.fullmatch(r"\S+|[a-z]+(?: [a-z]+){3,}", value.text) and _stands_alone(text, value):
            secrets.append(value)
    return [secret.span("password") for secret in secrets]


def _stands_alone(text: str, value: Value) -> bool:
    return not re.compile(r"[ '\"”`*]*\w").match(text, value.end)


DETECTORS = (
    _digits_after("pin", _PIN, r"\d{2,4}(?:[ -]\d{2,4}){1,3}|\d(?:[ -]\d){3,7}|\d{3,12}"),
    _digits_after("pin", r"(?:the|my|your) code", r"\d{4,8}"),
    _digits_after("ssn", _SSN, r"\d{3}[ .-]?\d\d[ .-]?\d{4}"),
    shape("password", r"(?i)(?:^|[^a-z])u ?[:=]", r"(?i)\bu ?[:=] ?\S{1,100}[\s,/]{1,3}p ?[:=] ?(\S+)"),
    shape("password", rf"(?i){_SEED}", rf"(?i)(?:{_SEED}){_LINK}[\s\"']*((?:{_SEED_WORD},?\s){{11,23}}{_SEED_WORD})"),
    shape(
        "password",
        rf"(?i){_NAMED_AFTERWARDS}",
        rf"""(?i)(?<!\S)["'`“]?(\S{{4,100}}?)["'`”]?{_NAMED_AFTERWARDS}(?:{_QUALIFIER}|[^\w ]|$| lol)""",
        looks_secret,
    ),
    Detector(rf"(?i){PASSWORD}|{_PASS}|{_LOGIN}|{_KEY}", _after_names),
)
