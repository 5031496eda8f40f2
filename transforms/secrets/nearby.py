"""The general signal: a token that looks chosen or random, near any talk of logging in or access.

No wording is needed. Three things add up: the look of the token, how plain the talk is, and whether the token is
handed over ("with X", ": X") or only mentioned.
"""

import re
from collections.abc import Iterator

import polars as pl

from memsift.data import words
from memsift.transforms.secrets.phrases import PASSWORD
from memsift.transforms.secrets.shapes import BLANK, Detector, Span, is_random, shape
from memsift.transforms.secrets.tokens import Look, look
from memsift.transforms.secrets.values import is_remark

_TALK = "|".join((PASSWORD, *words("secrets/access_talk")))
_THINGS = "|".join(words("secrets/access_things"))
_ADDRESS = r"[\w.+-]@[a-z][\w-]*\.[a-z]"
# A secret that is masked already is the plainest talk of all.
_PLAIN_TALK = re.compile(rf"(?i)(?<![a-z])(?:{_TALK})(?![a-z])|{BLANK}")
_ANY_TALK = re.compile(rf"(?i)(?<![a-z])(?:{_TALK}|{_THINGS})(?![a-z])|{BLANK}|{_ADDRESS}")
_TALK_HINT = rf"(?i)(?:^|[^a-z])(?:{_TALK}|{_THINGS})(?:[^a-z]|$)|{_ADDRESS}"
_NEAR, _FAR = 80, 160  # characters
_ISSUED = 24  # characters, from which a token is no password that someone typed
_REPLY_WORDS = 8

MIXED = r"[^\W\d][._-]?\d|\d[._-]?[^\W\d]|\w[!@#$%^&*+?~]+\w|[A-Z][a-z]?[A-Z]+[a-z]+[A-Z]"
_RUN = re.compile(r"[^\s\"'`“”‘’«»<>(){}\[\],;|\0，。：、\u3040-\u9fff\uac00-\ud7af]{6,}")
_PLACE = r"(?i:^(?:sha|md)\d+[:-])|://|^[~.]{0,2}/|^www\.|\\|/[\w-]+#\d+|^[\w.-]+\.[a-z]+/"
_NO_BASE64 = r"/[a-z]{3,}/|^[^+/]*$"  # a path, or a token that can be judged as any other
_GAP = r"""[\s"'`“‘«(*\[]*$"""
_HANDED_OVER = re.compile(
    r"(?i)(?:\b(?:is|are|was|be|it['’]?s|with|using|uses?|used|try|tried|types?|typed|enter|put|paste|and|to|now|then|still"
    r"|just|or|by|needs|word|ist|mit|und|es|con|y|est|avec|et|é|com|e)|[:=/|,(>→–—：是は]|\s-|\n|^)" + _GAP
)
_WORKS = re.compile(r"(?i)\W* (?:to (?:log|sign|get|unlock|open|connect)|(?:gets?|lets?) |works|should|unlocks|opens)")
_NAMES_ANOTHER = re.compile(
    r"(?i)(?:\b(?:for|on|at|in|into|of|from|my|the|our|your|an?|named|called|(?<!up )as)"
    r"|(?:\b|_)(?:user|user ?name|handle|e-?mail|id|uid|name|host|hostname|server|ssid|network|database|db|bucket|repo"
    r"|model|version|commit|branch|tag|ticket|order|serial|number|error|room|flight|file|class|function|def|import|hash)"
    r"""(?:["']? ?[:=]| is| was)?|(?-i:[a-z]Id)["']? ?[:=]|\s-[uUhil]|\bssh-\w+)[ "'`“‘«(*\[]*$"""
)
# An account that everyone knows, or an address, with its password right behind it.
_ACCOUNT = re.compile(
    r"(?i)(?:\b(?:admin\w*|root|guest|sa|pi|postgres)|[\w.+-]@[a-z][\w.-]*\.[a-z]+)(?: ?[:/|] ?| [-–] )[\"'`]?$"
)
_USER_BEFORE = re.compile(r"(?i)\b(?:user(?: ?name)?|login)\b[ :=]+(?:is )?\S+(?:\s*[,/|\n]\s*| and | with | - )$")
_PAIRED = re.compile(r"[\"'`]?(?: ?[/:] ?| and | with |, | - )[\"'`]?([^\s\"'`,;]+)")


def _tokens(text: str) -> Iterator[tuple[int, int, Look]]:
    """Where each token is that is not plain. Of `name=X`, `account:X` and `account/X`, each side counts."""
    for run in _RUN.finditer(text):
        if not re.search(MIXED, run[0]) or re.search(_PLACE, run[0]) or text.startswith("(", run.end()):
            continue
        is_base64 = re.fullmatch(r"[A-Za-z0-9+/]{24,}={0,2}\.?", run[0]) and not re.search(_NO_BASE64, run[0])
        if run[0].count("/") > 1 and not is_base64:
            continue
        for piece in re.compile(r"[^.]+" if is_base64 else r"[^:=/]+").finditer(text, *run.span()):
            token = piece[0].rstrip(".?").removeprefix("**").removesuffix("**")
            start = piece.start() + 2 * piece[0].startswith("**")
            if seen := Look.LIKELY if is_base64 and is_random(token) else look(token):
                yield start, start + len(token), seen


def _is_secret(text: str, start: int, end: int, seen: Look) -> bool:
    before = text[max(0, start - _NEAR) : start]

    def talks(talk: re.Pattern[str], reach: int) -> bool:
        return bool(talk.search(text, max(0, start - reach), start) or talk.search(text, end, end + reach))

    if seen is Look.SURE:
        return talks(_ANY_TALK, _FAR) or bool(_HANDED_OVER.search(before) and end - start in range(8, 33))
    if _ACCOUNT.search(before) or _USER_BEFORE.search(before):
        return True
    if _NAMES_ANOTHER.search(before) and not _WORKS.match(text, end):
        return False
    handed_over = _HANDED_OVER.search(before) or _WORKS.match(text, end)
    if seen is Look.LIKELY:
        return talks(_PLAIN_TALK, _FAR) or bool((handed_over or end - start >= _ISSUED) and talks(_ANY_TALK, _NEAR))
    follower = _PAIRED.match(text, end)
    is_account = follower and (follower[1].startswith(BLANK) or look(follower[1].rstrip(".")))
    if re.search(r"(?i)\blogin(?: is|:) $|\b(?:hotfix|fix|feat|feature|bugfix|release)/$", before):
        return False  # a user or a branch
    is_named = re.search(r"(?i)\b(?:key|code|secret|combo|(?:new|old|temp\w*) one)(?: is| was|:) $", before)
    return bool(handed_over and not is_account and (is_named or talks(_PLAIN_TALK, _NEAR)))


def _near_talk(text: str, hints: list[int]) -> Iterator[Span]:
    for start, end, seen in _tokens(text):
        if _is_secret(text, start, end, seen):
            yield Span(start, end, "password" if end - start < _ISSUED else "token")


def invites(text: pl.Expr) -> pl.Expr:
    """Whether a message closes on talk of access, so that the next may hand over a secret without a word."""
    return text.str.tail(_FAR).str.contains(rf"(?i)(?:^|[^a-z])(?:{_TALK})(?:[^a-z]|$)").fill_null(False)


def in_reply(text: str) -> list[Span]:
    """The secrets in a short message that follows one which `invites`."""
    if len(text.split(maxsplit=_REPLY_WORDS)) > _REPLY_WORDS:
        return []
    talk = "login\n"
    return [Span(start - len(talk), end - len(talk), kind) for start, end, kind in _near_talk(talk + text, [])]


_CODES = (
    r"(?:recovery|backup|scratch|2fa|mfa|emergency|setup|secret|product|licen[cs]e|activation|serial|cd)"
    r"[ _-]?(?:code|key)|authenticator|authy|totp|two.factor|2fa|mfa|bitlocker|filevault|app.(?:specific.)?password"
)
_CODE_GROUP = r"(?:(?:[a-z2-7]{4} ){3,7}[a-z2-7]{4}|(?=[A-Za-z]*\d)[A-Za-z0-9]{4,16}|[A-Z]{4,8})(?![\w'’])"
_CODE = rf"(?<![\w./#-])(?:[A-Za-z0-9]{{2,8}}(?:-[A-Za-z0-9]{{4,8}})+(?![\w-])|{_CODE_GROUP})"
_CODE_LIST = re.compile(rf"{_CODE}(?:(?:[\s,;*•-]|\d{{1,2}}[.)] |and ){{1,8}}{_CODE})*")


def _grouped_codes(text: str, hints: list[int]) -> Iterator[Span]:
    """Recovery codes, authenticator seeds and licence keys, which come in groups and in lists."""
    done = 0
    for hint in hints:
        for codes in _CODE_LIST.finditer(text, max(hint, done), hint + 2000):
            if codes.start() > hint + _FAR:
                break
            done, groups = codes.end(), re.findall(r"[A-Za-z0-9]{4,}", codes[0])
            has_digits = sum(bool(re.search(r"\d", group)) for group in groups) * 3 >= len(groups)
            is_seed = len(groups) >= 4 and len(set(map(len, groups))) == 1 and not any(map(is_remark, groups))
            is_dated = re.search(r"\b(?:19|20)\d\d\b", codes[0]) and len(groups) < 4
            is_other = is_dated or re.fullmatch(r"[A-Z]+-\d+|[A-Za-z]+\d+", codes[0])
            if (has_digits or is_seed) and len("".join(groups)) >= 8 and not is_other:
                yield Span(*codes.span(), "password")


def _is_passphrase(value: str) -> bool:
    return not any(map(is_remark, re.split("[-_.]", value)[1:-1]))


_SENT_CODE = (
    r"(?:texted|sms|text message|verif\w+|authenticator|2fa|one.time|log ?in|sign.?in|unlock\w*|alarm|door|gate)"
)
_DIGITS = r"(?<![\w.:/#$-])(?!(?:19|20)\d\d\b)(\d{3}[ -]\d{3}|\d{4,8})(?![\w%/]|[.,:-]\d)"
_OTHER_CODE = r"(?<!zip )(?<!post )(?<!postal )(?<!error )(?<!area )(?<!status )(?<!exit )(?<!sort )"
_SEED_TALK = r"wallet|metamask|ledger|trezor|seed|mnemonic|(?:12|24|twelve) words"
_SEED_WORD = r"(?:\d\d?[.)] ?)?(?!(?:the|and|for|you|with|that|was|are|but|not|from|its|your|has|had)\b)[a-z]{3,8}\b"

DETECTORS = (
    Detector(MIXED, _near_talk, also=rf"{_TALK_HINT}|\w[!@#$%^&*+?~]+\w*\d|\d\w*[@#$%^&*]|\d[!?]\w"),
    Detector(rf"(?i){_CODES}", _grouped_codes),
    shape(
        "password",
        r"(?: with| is|[:/]) [\"'`]?(?:[A-Za-z]{3,}-){3}[A-Za-z]",
        rf"(?i)\b(?:{_TALK})\b[^\n]{{0,60}}?(?: with| is|[:/]) [\"'`]?"
        rf"((?:[a-z]{{3,}}-){{3,7}}[a-z]{{3,}})(?![\w/-]|\.\w)",
        _is_passphrase,
    ),
    shape(
        "pin",
        r"(?i)(?:code|digits)(?: is| was|:|,)? [0-9]{3}",
        rf"(?i)\b{_SENT_CODE}\b[^.!?\n\d]{{0,50}}?{_OTHER_CODE}\b(?:code|digits)(?: is| was|:|,)? {_DIGITS}",
    ),
    shape(
        "pin",
        r"(?i)code[^.!?\n0-9]{3,70}(?: is|:) [0-9]{3}",
        rf"(?i){_OTHER_CODE}\bcode\b[^.!?\n\d]{{0,30}}?{_SENT_CODE}[a-z ]{{0,20}}(?: is|:) {_DIGITS}",
    ),
    shape(
        "pin",
        r"(?i)\d (?:is|as|to) ",
        rf"(?i){_DIGITS} (?:(?:is|as) (?:your|my|the) (?:\w+ ){{0,3}}{_OTHER_CODE}code"
        r"|to (?:unlock|disarm|log in|sign in|get in))\b",
    ),
    shape(
        "password",
        rf"(?i){_SEED_TALK}",
        rf"(?i:{_SEED_TALK})[^\n]{{0,60}}?[\s\"':]((?:{_SEED_WORD},?\s+){{11,23}}{_SEED_WORD})",
    ),
)
