"""How much a token, with no help from its context, looks like something that was chosen or issued as a secret."""

import re
from enum import IntEnum

from memsift.transforms.secrets.shapes import is_placeholder, is_random
from memsift.transforms.secrets.values import is_notation


class Look(IntEnum):
    """The surer the look, the less the words around it have to say."""

    PLAIN = 0
    POSSIBLE = 1  # harbour2, blue-harbour-19
    TYPICAL = 2  # harbour2019, which could as well be a user name
    LIKELY = 3  # Harbour19Lamp, H4rb0ur, kQ7mZx2Lp9
    SURE = 4  # H4rbour&Lamp


_LENGTHS = range(6, 129)
_SYMBOL = r"[!@#$%^&*+?~]"
_TERMS = (
    r"sha|md|aes|rsa|utf|base|argon|pbkdf|[her]s(?=256|384|512)|ed(?=25519)|curve|oauth|auth(?=0)|ipv|tlsv?|http|x(?=509|86)"
    r"|u?int|b?float|aarch|arm|amd|(?:py)?win|windows|python|node|java|php|ubuntu|debian|rhel|centos|office"
    r"|ios|iphone|ipad|galaxy|pixel|covid|[rg]tx|gpt|llama|iso|rfc|cve|route|log(?=4j)|i(?=18n)"
    r"|k(?=8s)|ec(?=2)|s(?=3)|boto|sqlite|psycopg|urllib|html|wpa|fido"
)
_REFERENCES = (
    r"(?:0x)?[0-9a-f-]+|(?:0x)?[0-9A-F-]+",  # a commit, a digest or a UUID
    r"[A-Z][A-Za-z]*-\d+|[A-Z]+-\d+(?:-[a-z]+)+|[A-Z]{1,5}\d+[A-Z]?|[A-G]#\w+",  # a ticket, a model or a chord
    r"[a-z]+(?:[A-Z][a-z]+){2,}\d+|[a-z]+\d+%",  # a variable, or a share that lacks its space
    r"[@#$%&*^~+.-][\w.-]+",  # a handle, a flag or a variable
    r"[a-z0-9_]+(?:[+*^]\w{1,2})+|\w{1,2}(?:[+*^&]\w+)+|[\w.-]+\++",  # a sum
    r"[\w.+-]+@(?:[\w-]+(?:\.[\w-]+)+|[v^~]?\d+(?:\.\w+)+|v\d+|latest|localhost|[A-Za-z]+(?:-\w+)+)",  # an address
    r"[\w.~@+-]*\w\.[a-z][a-z0-9]{0,4}|\w+(?:[.-]\w+)*\.[A-Za-z_]+|.*\d\.\d.*",  # a file, a host or a version
    r"\d{4}-?\d\d-?\d\d[T_-].*|\d+x\d+\w*|.*%(?:2[0CF]|3[AD]).*|.*&(?:amp|lt|gt|quot|nbsp|#).*",
    r"(?i:user|usr|cust|customer|client|guest|test|player|member|agent|host|srv|server|vlan|room|line|step)[_-]?\d+",
    r"(?:[a-z]{2,8}_){1,2}[A-Za-z0-9]{14,31}|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[UWCDT]0[A-Z0-9]{7,10}",  # ids, constants
)
_REFERENCE = re.compile("|".join(f"(?:{pattern})" for pattern in _REFERENCES))
_WORD = r"[^\W\d_]{3,}"


def look(token: str) -> Look:
    """Judge a token that has lost its quotes and the sentence's punctuation."""
    bare = token.rstrip("!?")
    if len(token) not in _LENGTHS or not re.search(r"[^\W\d_].*[^\W\d_]", bare) or re.search(r"[^\0-\u052f]", bare):
        return Look.PLAIN
    if re.fullmatch(r"[0-9a-f]{32}|[0-9a-f]{48}|[0-9a-f]{64}", bare):  # a key, unless it is a digest
        return Look.POSSIBLE
    if re.fullmatch(r"(?=.*\d[A-Z])[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){2,}", bare):  # a code in groups
        return Look.LIKELY
    if is_placeholder(token) or is_notation(bare) or _REFERENCE.fullmatch(bare):
        return Look.PLAIN
    # Technical terms bring their own digits, as in OAuth2Client and base64Encode.
    own = re.sub(rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{_TERMS})[_-]?\d+", "", bare)
    has_digit, has_capital = bool(re.search(r"\d", own)), bare != bare.lower()
    if re.search(_SYMBOL, bare):
        if has_digit:
            is_rich = (
                re.search("[a-z]{2}", bare) if has_capital else re.fullmatch(r"(?=.*\d\d)[a-z]{4}[\w!@#$%&]+", bare)
            )
            return Look.SURE if is_rich else Look.LIKELY
        return Look.LIKELY if has_capital and re.search(r"[A-Za-z](?:[@$#]+[A-Za-z]|![a-z])", bare) else Look.PLAIN
    if not has_digit:
        return Look.LIKELY if len(bare) >= 12 and _is_jumble(bare) else Look.PLAIN
    if re.fullmatch(r"[^\W\d_]{4,}[_.]?\d{2,8}[a-z]?!*", own + token[len(bare) :]) and not token.isupper():
        return Look.LIKELY if has_capital and token.endswith("!") else Look.TYPICAL
    if re.fullmatch(r"[a-z0-9]+(?:[_.-][a-z0-9]+)+", bare):  # most are names of branches, hosts and functions
        is_phrase = re.fullmatch(rf"(?:{_WORD}[_.-]){{1,4}}(?:[a-z]*[1-9]\d+|\d+[_.-]{_WORD})", bare)
        return Look.POSSIBLE if is_phrase else Look.PLAIN
    respelt = len(re.findall(r"[^\W\d_][013457]+(?=[a-z])", own)) >= 2
    joined = re.search(rf"{_WORD}[_.-]?\d\d+[_.-]?{_WORD}", own)
    if respelt or (has_capital and (joined or token.endswith("!") or (len(bare) >= 8 and _is_jumble(own)))):
        return Look.LIKELY
    return Look.POSSIBLE if len(bare) >= 7 and (re.search(_WORD, own) or is_random(own)) else Look.PLAIN


def _is_jumble(token: str) -> bool:
    """Whether most of it is no word. `is_random` alone also takes getUserById2."""
    in_words = sum(map(len, re.findall(r"[A-Z]?(?=[a-z]*[aeiouy])[a-z]{3,}|ID|By|To|Of|In|Is|On|API|URL", token)))
    return is_random(token) and token != token.upper() and in_words < 0.6 * len(token)
