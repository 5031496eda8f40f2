"""Secrets that their shape gives away: providers' keys, private keys, credentials in URLs and commands, and numbers."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

# Stands in for the characters of an earlier marker.
BLANK = "\0"


class Span(NamedTuple):
    """Where a secret is, and the name for its marker."""

    start: int
    end: int
    kind: str


class Detector(NamedTuple):
    """`find` is only called for texts that match `hint`, a cheap Polars regex, and is told where the matches start."""

    hint: str
    find: Callable[[str, list[int]], Iterator[Span]]
    also: str = ""  # a second regex that the text must match


def shape(kind: str, hint: str, pattern: str, check: Callable[[str], bool] = bool) -> Detector:
    """Detect the pattern's last group that took part, or else its whole match, if `check` agrees."""

    def find(text: str, hints: list[int]) -> Iterator[Span]:
        for match in re.finditer(pattern, text, re.ASCII):
            if check(match[match.lastindex or 0]):
                yield Span(*match.span(match.lastindex or 0), kind)

    return Detector(hint, find)


_PLACEHOLDER = (
    r"\$[A-Z][A-Z_]*\d?|\$[a-z_]+|\$?\{.*|\$\(.*|%\w+%|%(\(\w+\))?s"  # variables
    r"|<.*>|<!?[A-Za-z_-]+|\[[a-z _-]*\]?"  # blanks to fill in
    r"|[*•.…xX_#?-]+|[\w-]{0,12}(\.\.\.|…|\*{3,}|[xX]{6,})\w{0,4}"  # already hidden
    r"|(?i:(your|insert|enter)[ _-]?[a-z _-]*(key|token|secret|password|here|id))"
)


def is_placeholder(value: str) -> bool:
    """Whether the value only shows where a secret would go: `$TOKEN`, `<password>`, `****`, `your-api-key`."""
    return not value or BLANK in value or bool(re.fullmatch(_PLACEHOLDER, value))


def is_random(value: str) -> bool:
    """Whether digits, capitals and small letters alternate more than they do in any name."""
    if re.fullmatch(r"(?=.*[2-7])[A-Z2-7]{16,}=*|[0-9a-f]{32,}", value):  # base 32 and hex have one case
        return True
    changes = len(re.findall(r"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9]", value))
    in_words = sum(map(len, re.findall(r"[A-Z]?[a-z]{4,}", value)))
    return changes >= max(2, len(value) / 10) and in_words < 0.7 * len(value)


def _is_real(value: str) -> bool:
    return not is_placeholder(value)


def _is_key(value: str) -> bool:
    """A provider's prefix also starts ordinary names, such as `sk-learn-compatible-estimators`."""
    return not is_placeholder(value) and bool(re.search(r"[A-Za-z0-9]{16}|\d{6}", value) or is_random(value))


def _is_prefixed_key(value: str) -> bool:
    is_digest = re.match(r"(?i)(sha|md)\d", value) or re.search(r"[_-](0x)?[0-9a-fA-F]{32,}$", value)
    return not is_digest and is_random(value) and bool(re.search("[A-Z]", value))


def _is_card(number: str) -> bool:
    if re.fullmatch(r"((19|20)\d\d\D+){3}(19|20)\d\d", number):  # a list of years
        return False
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    # One long number in ten passes Luhn, but timestamps and ISBNs do not start as cards do.
    return len(digits) == 16 or (luhn % 10 == 0 and number[0] in "23456")


_KEY_PREFIXES = (
    r"sk-|[sr]k_(?:live|test|prod)_|whsec_|sq0(?:atp|csp)-|shp(?:at|ca|pa|ss)_|rzp_(?:live|test)_|access_token\$"
    r"|gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt|cbt|soat|oas)-|ATATT|ATBB|dckr_(?:pat|oat)_|npm_|pypi-|rubygems_"
    r"|xox[a-z][-.]|xapp-|AIza|ya29\.|GOCSPX-|1//0|SG\.|xkeysib-|xsmtpsib-|EAA[A-Z]"
    r"|hf_|r8_|gsk_|xai-|pplx-|nvapi-|tvly-|pcsk_|lsv2_|sk_|do[opr]_v1_|hv[sbr]\.|dp\.(?:pt|st|sa|ct)\.|tskey-"
    r"|lin_api_|ntn_|figd_|PMAK-|NRAK-|sntry[su]_|gl(?:sa|c)_|sbp_|sb_secret_|pscale_|nfp_|pul-|fo1_|AGE-SECRET-KEY-"
)
_AWS_ID = r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}"
_FIXED_KEYS = (
    _AWS_ID,
    r"LTAI[A-Za-z0-9]{12,20}",  # Alibaba Cloud
    r"(?:SK|key-|dapi)[0-9a-f]{32}",  # Twilio, Mailgun, Databricks
    r"[0-9a-f]{32}-us[0-9]{1,2}",  # Mailchimp
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",  # Airtable
    r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}",  # Resend
    r"(?:bot)?[0-9]{8,10}:[A-Za-z0-9_-]{34,}",  # Telegram
    r"[MNO][A-Za-z0-9_-]{22,27}\.[A-Za-z0-9_-]{6}\.[A-Za-z0-9_-]{27,}",  # Discord
    r"[A-Za-z0-9_~.-]{3}[0-9]Q~[A-Za-z0-9_~.-]{31,34}",  # Microsoft Entra
    r"(?:[sp]k\.)?eyJ[A-Za-z0-9_=-]{8,}(?:\.[A-Za-z0-9_=+/-]{2,}){1,4}",  # JWT
)
_FIXED_KEY = "|".join(_FIXED_KEYS)
_START = r"(?<![A-Za-z0-9])"

KEY_HEADER = r"(?:BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?|PuTTY-User-Key-File-[0-9])"
_KEY_FOOTER = r"END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?[-–— ]{0,5}(?<! )"
_KEY_FIELD = r"(?:Proc-Type|DEK-Info|Version|Comment|Encryption|Key-Derivation|Argon2-\w+|\w+-Lines|Private-MAC): "
_KEY_LINE = rf"(?:{_KEY_FIELD}.*|[A-Za-z0-9+/=]{{16,}}|[A-Za-z0-9+/=]+(?=\s+{_KEY_FIELD}))"
_KEY_BREAK = r"(?:[\s>\"',]|\\[rn])*+"
# Without its footer, a block runs as far as its lines look like a key's.
_PRIVATE_KEY = (
    rf"[-–—]{{0,5}}{KEY_HEADER}(?:[-–— ]*+|: .*)(?:{_KEY_BREAK}{_KEY_LINE})++"
    rf"(?:[^-–—]{{0,200}}[-–— ]{{0,5}}{_KEY_FOOTER}|(?:\n|\\n)[A-Za-z0-9+/=]+(?=\n|$))?"
)

_WEBHOOK = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/"
    r"|webhook\.office\.com/webhookb2/|hooks\.zapier\.com/hooks/catch/"
)
_URL_PARAMETER = r"(?i:[?&](?:sig|signature|secret|x-amz-signature|key|auth|code|appid|jwt)=)"
_ARGUMENT = r"""["']?([^\s"'`]+)"""
_COMMANDS = (
    r"\b(?:mysql\w*|mariadb|7z)\b[^\n]{0,200}? -p",
    r"\b(?:sshpass|mongo\w*|(?:docker|podman|helm registry|az|oc) login)\b[^\n]{0,200}? -p ?(?=\S*[^\d\s])",
    r"\bredis-cli\b[^\n]{0,200}? -a ",
    r"\bsqlcmd\b[^\n]{0,200}? -P ?",
    r"""\b(?:curl|wget|http)\b[^\n]{0,300}? (?:-u|-a|--user|--auth)[ =]?["']?[^\s:]{1,100}:""",
    r"(?i:\bidentified (?:with \w+ )?by) (?=['\"])",
)

_GAP = r"(?: {1,2}| ?[-–] ?|[.,_\xa0\u2009\u202f\n])"
_CARD_LAYOUTS = (
    rf"\d{{4}}({_GAP})\d{{4}}{_GAP}\d{{4}}{_GAP}\d{{4}}(?:\1\d{{3}}(?![\d/]))?",
    r"\d{13,19}|\d{8}[ -]\d{8}|\d{4}[ -]\d{6}[ -]\d{4,6}|\d{4}[ -]\d{4}[ -]\d{4}[ -]\d{1,3}|\d\d(?:[ -]\d\d){7}",
)
# Not a piece of a hash, a UUID, a decimal, a path or an international phone number.
_NUMBER_START = r"(?<![A-Za-z0-9+/_])(?<![0-9][.-])(?<![0-9a-f]{4}-)"
_NUMBER_END = r"(?![A-Za-z0-9]|-[0-9a-f]{4})"


def _cards(text: str, hints: list[int]) -> Iterator[Span]:
    for match in re.finditer(rf"{_NUMBER_START}(?:{'|'.join(_CARD_LAYOUTS)}){_NUMBER_END}", text):
        # Three more digits may be a longer card's, or the security code: either way they go too.
        if _is_card(match[0][:-3].rstrip(match[1]) if match[1] and len(re.findall(r"\d", match[0])) > 16 else match[0]):
            yield Span(*match.span(), "card")


_PROVIDER_KEYS = (
    shape("private_key", KEY_HEADER, _PRIVATE_KEY),
    shape(
        "token",
        rf"(?:{_KEY_PREFIXES})[A-Za-z0-9_+/=$.-]{{12}}",
        rf"{_START}(?:{_KEY_PREFIXES})(?=[\w+/=$.-]{{12}})[\w+/=$-]+(?:\.[\w+/=-]{{6,}})*",
        _is_key,
    ),
    shape("token", _FIXED_KEY, rf"{_START}(?:{_FIXED_KEY})(?![A-Za-z0-9])"),
)
_CARRIED_KEYS = (
    shape("token", _AWS_ID, rf"{_AWS_ID}(?s:.){{0,80}}?(?<![\w/+])([A-Za-z0-9/+]{{40}})(?![\w/+])", is_random),
    shape("token", r"(?i)bearer\s", r"(?i)\bbearer\s+([\w.~+/=|-]{11,}[\w=])", _is_key),
    shape(
        "token",
        r"(?i)authorization",
        r"""(?i)authorization["']?\s?[:=,]\s?["']?(?:[a-z-]{3,12} )?([\w.~+/=|:-]{7,}[\w=])""",
        is_random,
    ),
    shape("token", _WEBHOOK, rf"(?:{_WEBHOOK})([\w/@-]{{12,}})", _is_real),
    shape("token", _URL_PARAMETER, rf"{_URL_PARAMETER}([\w%+/=.~-]{{15,}}[\w=])", _is_key),
    shape("password", r"://\S*:\S+@", r"://[^\s:/]{0,100}:(?!\d+[/?#])([^\s\"'<>]{1,200})@(?=[\w\[$<{])", _is_real),
    shape("token", r"://[^\s/]{20,}@", r"://([\w-]{20,})@", is_random),
)
KEYS = (*_PROVIDER_KEYS, *_CARRIED_KEYS)
COMMANDS = (
    shape(
        "password",
        r" -[pPau]| --(?:user|auth)|(?i:identified )",
        rf"(?:{'|'.join(_COMMANDS)}){_ARGUMENT}",
        _is_real,
    ),
)
# Of two matches that start together the first names the marker, so this order is part of messages' identity.
DETECTORS = (
    *_PROVIDER_KEYS,
    # Most providers now issue a short prefix and a long random tail, so unlisted ones are caught too.
    shape(
        "token",
        r"[_-][A-Za-z0-9]{32}",
        r"(?<![\w/.=+-])(?:[A-Za-z][A-Za-z0-9]{0,11}[_-]){1,3}[A-Za-z0-9]{32}[\w-]*",
        _is_prefixed_key,
    ),
    *_CARRIED_KEYS,
    *COMMANDS,
    shape("ssn", r"\d{3}[-–]\d\d[-–]\d{4}", rf"{_NUMBER_START}\d{{3}}[-–]\d\d[-–]\d{{4}}(?!-?[A-Za-z0-9])"),
    Detector(r"\d(?:[\s.,_–-]{0,3}\d){12}", _cards),
)
