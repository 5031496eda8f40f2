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
_ADDRESS = r"[\w.+-]@[a-z][\w-]*\.[a-z]|\d\.\d+\.\d+\.\d|(?:^|\s)p ?[:=]"  # or the shortest label of all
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
    r"(?i)(?:\b(?:is|are|was|be|it['’]?s|with|using|uses?|used|try|tried|types?|typed|enter|put|paste"
    r"|and|to|now|then|still|just|or|by|needs|word|ist|mit|und|es|con|y|est|avec|et|é|com|e)"
    r"|[:=/|,(+>→–—：是は]|\s-|\n|^)" + _GAP
)
_WORKS = re.compile(r"(?i)\W* (?:to (?:log|sign|get|unlock|open|connect)|(?:gets?|lets?) |works|should|unlocks|opens)")
_CLAUSE_END = re.compile(r"[.,;)]|\n|$| (?:if|and|but|so|then|btw|lol|now|for)\b")
_ACTS = re.compile(r"['’]s | (?:can|cannot|could|has|had|said|says|forgot|asked|needs|wants|logged|signed|tried|who)\b")
_NAMES_ANOTHER = re.compile(
    r"(?i)(?:\b(?:for|on|at|in|into|of|from|my|the|our|your|an?|named|called|(?<!up )as)"
    r"|(?:\b|_)(?:user|user ?name|handle|gamertag|nick\w*|e-?mail|id|uid|name|host|hostname|server|ssid"
    r"|network|database|db|bucket|repo|model|version|commit|branch|tag|ticket|order|serial|number|error|room|flight"
    r"|file|hash|class|function|def|import|const|let|var)"
    r"""(?:["']? ?[:=]| is| was)?|(?-i:[a-z]Id)["']? ?[:=]|\s-[uUhil]|\bssh-\w+)[ "'`“‘«(*\[]*$"""
)
# An account that everyone knows, or an address, with its password right behind it.
_ACCOUNT = re.compile(
    r"(?i)(?:\b(?:admin\w*|root|guest|sa|pi|postgres)|\d{4} ?\d{3,4}(?= /)|[\w.+-]@[a-z][\w.-]*\.[a-z]+)"
    r"(?: ?[:/|] ?| [-–] )[\"'`]?$"
)
_USER_BEFORE = re.compile(
    r"(?i) -u \S+ -p $|\b(?:user(?: ?name)?|login)\b[ :=]+(?:is )?\S+(?:\s*[,/|\n]\s*| and | with | - )$"
)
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
        return talks(_ANY_TALK, _FAR) or end - start in range(8, 33)
    if _ACCOUNT.search(before) or _USER_BEFORE.search(before):
        return True
    if _NAMES_ANOTHER.search(before) and not _WORKS.match(text, end):
        return False
    handed_over = _HANDED_OVER.search(before) or _WORKS.match(text, end)
    if seen is Look.LIKELY:
        return talks(_PLAIN_TALK, _FAR) or talks(_ANY_TALK, _NEAR)
    follower = _PAIRED.match(text, end)
    is_account = follower and (follower[1].startswith(BLANK) or look(follower[1].rstrip(".")))
    if _ACTS.match(text, end) or re.search(
        r"(?i)\blogin(?: is|:) $|\b(?:hotfix|fix|feat|feature|bugfix|release)/$", before
    ):
        return False  # a user or a branch
    is_named = re.search(r"(?i)\b(?:key|code|secret|combo|(?:new|old|temp\w*) one)(?: is| was|:) $", before)
    if is_account or not (handed_over or seen is Look.TYPICAL):
        return False
    stands_out = seen is Look.TYPICAL and (handed_over or _CLAUSE_END.match(text, end))
    return bool(is_named) or talks(_ANY_TALK if stands_out else _PLAIN_TALK, _NEAR)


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
        for opening in _CODE_LIST.finditer(text, max(hint, done), hint + _FAR):
            codes = _CODE_LIST.match(text, opening.start()) or opening  # the list may run on much further
            done, groups = codes.end(), re.findall(r"[A-Za-z0-9]{4,}", codes[0])
            has_digits = sum(bool(re.search(r"\d", group)) for group in groups) * 3 >= len(groups)
            is_seed = len(groups) >= 4 and len(set(map(len, groups))) == 1 and not any(map(is_remark, groups))
            is_dated = re.search(r"\b(?:19|20)\d\d\b", codes[0]) and len(groups) < 4
            is_other = is_dated or re.fullmatch(r"[A-Z]+-\d+|[A-Za-z]+\d+", codes[0])
            if (has_digits or is_seed) and len("".join(groups)) >= 8 and not is_other:
                yield Span(*codes.span(), "password")


def _is_passphrase(value: str) -> bool:
    return not any(map(is_remark, value.split() if " " in value else value.split("-")[1:-1]))


_SENT_CODE = (
    r"(?:texted|sms|text message|verif\w+|authenticator|2fa|one.time|log ?in|sign.?in|unlock\w*|alarm|door|gate)"
)
_DIGITS = r"(?<![\w.:/#$-])(?!(?:19|20)\d\d\b)(\d{3}[ -]\d{3}|\d{4,8})(?![\w%/]|[.,:-]\d)"
_OTHER_CODE = r"(?<!zip )(?<!post )(?<!postal )(?<!error )(?<!area )(?<!status )(?<!exit )(?<!sort )"
_LOCKS = r"lock\w*|padlock|keypad|door|gate|garage|safe|alarm|buzzer|intercom|voicemail|atm"
_NO_AMOUNT = r"(?=[,.;!)#*\n]|$| (?:if|and|then|btw|to|on|at|for)\b)"
_DEVICES = r"ipad|iphone|tablet|phone screen|laptop|screen time"
_QUESTIONS = r"maiden name|memorable (?:word|place|date|name)|secret answer|security answer"
_PLAIN_WORD = r"[a-z]{3,10}"
_SEED_TALK = r"wallet|metamask|ledger|trezor|seed|mnemonic|(?:12|24|twelve) words"
_SEED_WORD = r"(?:\d\d?[.)] ?)?(?!(?:the|and|for|you|with|that|was|are|but|not|from|its|your|has|had)\b)[a-z]{3,8}\b"

DETECTORS = (
    Detector(MIXED, _near_talk, also=rf"{_TALK_HINT}|\w[!@#$%^&*+?~]+\w*\d|\d\w*[@#$%^&*]|\d[!?]\w|\d / "),
    Detector(rf"(?i){_CODES}", _grouped_codes),
    shape(
        "pin",
        r"(?i:code)(?: is|:) [A-Z0-9]{5}",
        r"(?i:\b(?:guard|2fa|login|sign.?in|access|security|verification|pairing|unlock) code(?: is|:)) "
        r"([A-Z\d]{5,10})\b",
    ),
    shape(
        "pin",
        r"(?i)(?:set|chose|picked|made it|used?) [0-9]{4}",
        rf"(?i){_OTHER_CODE}\b(?:code|pin|combination)\b[^.\n\d]{{0,40}}?\b(?:set|chose|picked|made it|used?) "
        rf"{_DIGITS}{_NO_AMOUNT}",
    ),
    shape(
        "password",
        rf"(?i){PASSWORD}",
        rf"(?i)\b{PASSWORD}\b[a-z ]{{0,20}}[,:] ((?:[a-z]{{4,}}-){{2,7}}[a-z]{{4,}})(?=[.,;!]?(?:\s*$|\n| if\b))",
        _is_passphrase,
    ),
    # A long key in groups, of which four have been taken for a card.
    shape("password", r"\[secret:card\] [0-9]{4}", rf"{BLANK}+((?: \d{{4}}\b(?![/.-]\d)){{1,8}})"),
    shape(
        "pin",
        r"(?i)(?:in|enter|type|press|use|try|dial|it['’]?s|with) [0-9]{3}",
        rf"(?i)\b(?:{_LOCKS})\b[^\n\d]{{0,60}}?\b(?:(?:punch|key|type|tap|put) in|enter|type|press|use|try|it['’]?s) "
        rf"{_DIGITS}{_NO_AMOUNT}",
    ),
    shape(
        "pin",
        rf"(?i)(?:{_LOCKS}|{_DEVICES})[^\n0-9]{{0,20}} [0-9]{{4}}",
        rf"(?i)\b(?:(?:{_LOCKS})|(?:{_DEVICES})(?=\D+\d{{6}}\b))(?: \w+)?(?: is|:)? {_DIGITS}{_NO_AMOUNT}",
        lambda digits: not digits.endswith("00"),
    ),
    shape(
        "password",
        rf"(?i){_QUESTIONS}",
        rf"(?i)(?:(?:{_QUESTIONS})[^.\n]{{0,40}}?(?:security|bank|verif)|memorable \w+|(?:secret|security) answer)"
        r"[^.\n]{0,20}?(?: is|:) (\w{3,})",
        lambda answer: not is_remark(answer),
    ),
    shape(
        "password",
        r"(?i)(?:master|vault|unlock|encryption|disk)[a-z ]{0,10}(?: is|:) ",
        rf"(?i:master|vault|(?:unlock|encryption|disk) (?:phrase|key|words))(?: is|:) "
        rf"((?:{_PLAIN_WORD} ){{3,7}}{_PLAIN_WORD})\b",
        _is_passphrase,
    ),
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
