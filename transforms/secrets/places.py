"""Secrets that their place gives away: a table's column, a manifest's field, an argument of a command, a link."""

import re
from collections.abc import Iterator

from memsift.transforms.secrets.phrases import PASSWORD
from memsift.transforms.secrets.shapes import BLANK, KEY_HEADER, Detector, Span, is_placeholder, is_random, shape
from memsift.transforms.secrets.tokens import Look, look
from memsift.transforms.secrets.values import is_notation, is_remark, looks_secret, value_at

_FIELD = rf"(?:{PASSWORD}|pass|secret|token|pin|psk|credentials?|(?:api|access|secret|private|licen[cs]e)[ _.-]?key)"
_HEADING = rf"(?i)[\s*`\"']*(?:[\w-]+[ _-]){{0,2}}{_FIELD}[\s*`\"':]*"
# The cells of a row, for each way of dividing them.
_CELLS = {"|": r"[^|]*\|?", "\t": r"[^\t]*\t?", ";": r"[^;]*;?", ",": r'(?:"[^"]*"|[^,])*,?', "  ": r"(?:\S ?)+\s*"}


def _is_value(text: str) -> bool:
    """In a field that is kept for a secret, anything is one but a remark, a type, a blank or a pointer elsewhere."""
    if " " in text or is_placeholder(text) or not re.search(r"\w", text):
        return False
    is_pointer = re.search(rf"(?i)^[a-z_.-]*{_FIELD}s?(?:[_.-][a-z]+)*$|^[a-z]+\(|^(?:var|local|data)\.", text)
    is_plain = is_remark(text) or is_pointer or (is_notation(text) and not text.isdigit())
    return len(text) >= 4 and not is_plain


def _cells(line: re.Match[str], divider: str) -> list[tuple[int, str]]:
    cells = []
    for cell in re.compile(_CELLS[divider]).finditer(line.string, *line.span()):
        value = cell[0].removesuffix(divider).strip().strip("`\"'").removeprefix("**").removesuffix("**")
        if cell[0]:
            cells.append((cell.start() + cell[0].find(value), value))
    return cells


def _columns(text: str, hints: list[int]) -> Iterator[Span]:
    """The cells under a heading such as "password", in Markdown, CSV, pasted spreadsheets and aligned text."""
    divider, width, columns = "", 0, dict[int, str]()
    named_lines = {text.rfind("\n", 0, hint) + 1 for hint in hints}
    for line in re.finditer(r"(?m)^.+$", text):
        if not (columns or line.start() in named_lines) or re.fullmatch(r"[\s|+:=-]+", line[0]):
            continue
        if columns and divider in line[0] and len(cells := _cells(line, divider)) == width:
            for column, heading in columns.items():
                start, value = cells[column]
                if column == width - 1 and looks_secret(first := value.split(" ")[0]):  # the message goes on after it
                    value = first
                is_word_enough = re.search(PASSWORD, heading.lower()) and divider != "  "
                if _is_value(value) and (is_word_enough or looks_secret(value)):
                    yield Span(start, start + len(value), "password")
            continue
        divider, columns = next((divider for divider in _CELLS if divider in line[0].strip()), ""), {}
        if divider and line.start() in named_lines and not re.search(r"[=({]|[,;]\s*$", line[0]):
            cells = _cells(line, divider)
            width = len(cells)
            columns = {at: name for at, (_, name) in enumerate(cells) if re.fullmatch(_HEADING, name)}


_NAME_AT_END = r"[\w.:/-]*$"
# What comes before a field's name, what leads from there to its value, and whether a plain word counts.
_FIELD_FORMS = (
    # Kubernetes, ECS, Postman and XML settings give the name and the value a field each.
    (r"""(?:name|key|id)["']?\s?[:=]\s?["']?""", rf"""["']?[\s,]+["']?(?:\w{{0,9}}value|{BLANK}+)["']?\s?[:=]""", True),
    (r'variable\s+"', r'"\s*\{[^}]{0,200}?default\s*=', True),
    (r"<key>", r"</key>\s*<string>", True),
    (r"", r"""["']? --(?:value|secret-string|body)[ =]""", True),
    (r"", r": ?[|>]-?\n", False),
    (r"(?:^|\n)\|? ?", r" *[|\t]", False),
    (r"(?:secrets? (?:set|put)|config set|setx|\bENV) ", r" (?:-b )?", False),
)


def _fields(text: str, hints: list[int]) -> Iterator[Span]:
    for name in filter(None, (re.compile(_FIELD, re.IGNORECASE).match(text, start) for start in hints)):
        for before, after, is_word_enough in _FIELD_FORMS:
            lead = re.compile(after, re.IGNORECASE).match(text, name.end())
            if lead and re.search(f"(?i){before}{_NAME_AT_END}", text[max(0, name.start() - 80) : name.start()]):
                value = value_at(text, lead.end())
                if (is_word_enough or looks_secret(value.text)) and _is_value(value.text):
                    yield value.span("password")


def _secret_manifest(text: str, hints: list[int]) -> Iterator[Span]:
    """Every value in the data of a Kubernetes Secret, whatever its name."""
    for document in re.finditer(r"(?s)(?:(?!\n---).)+", text):
        if re.search(r"kind: Secret\b", document[0]):
            for data in re.compile(r"\b(?:stringD|d)ata:((?:\n[ \t]+\S.*)+)").finditer(text, *document.span()):
                for entry in re.compile(r"(?m)^[ \t]+[\w.-]+: ").finditer(text, *data.span(1)):
                    if _is_value((value := value_at(text, entry.end())).text):
                        yield value.span("password")


def _inserted_rows(text: str, hints: list[int]) -> Iterator[Span]:
    for insert in re.finditer(
        r"(?i)insert into \S+ ?\(([^()]{1,500})\)\s*values((?:[\s,]*\([^\n]*?\)(?!['\w]))+)", text
    ):
        secret = [bool(re.fullmatch(_HEADING, name)) for name in insert[1].split(",")]
        values = re.compile(r"'([^']*)'|\w+\([^()]*\)|[^\s,()]+").finditer(text, *insert.span(2))
        for at, value in enumerate(values):
            if secret[at % len(secret)] and _is_value(value[1] or ""):
                yield Span(*value.span(1), "password")


_ARGUMENT = r"""["']?([^\s"'`]+)"""
_QUOTED = r"""["']([^"'\n]+)["']"""
_SAME_LINE = r"\b[^\n]{0,200}?"
# What a command starts with, for the hint, and what then leads up to its secret.
_COMMANDS = {
    r"ldap(?:search|add|modify|whoami|delete)": rf"{_SAME_LINE} -w ?",
    r"htpasswd": r" -\w*b\w* (?:\S+ ){1,2}(?=\S+(?:\s*$|\n|`))",
    r"(?:un)?zip|bcp|isql|osql|mosquitto_[ps]ub|ipmitool": rf"{_SAME_LINE} -P ",
    r"(?:un)?rar|7za": rf"{_SAME_LINE} -h?p",
    r"smbclient|rpcclient": rf"{_SAME_LINE} -U ?[\"']?[^\s%]+%",
    r"sqlplus|expdp|impdp|rman target": r" (?:-\w+ )*\w+/(?=\S+@)",
    r"lftp": rf"{_SAME_LINE} -u \w+,",
    r"openssl": rf"{_SAME_LINE} (?:pass:|-k )",
    r"keytool|jarsigner": rf"{_SAME_LINE} -(?:store|key)pass ",
    r"net user": r" \S+ (?![/*])(?=\S*[\d!@#$])",
    r"wpa_passphrase": r""" (?:"[^"\n]+"|\S+) """,
    r"requirepass|masterauth|snmp-server community|enable secret(?: \d)?|pre-shared-key|wpa-psk": r" (?=\S*[\d!@#$])",
    r"rabbitmqctl (?:add_user|change_password)": r" \S+ ",
    r"ConvertTo-SecureString": r"(?: -String)? (?=[\"'])",
}
_CALLS = (
    r"auth ?= ?[(\[]|(?:Auth|Credentials?|[lL]ogin|[aA]uthenticate|[sS]ign_?[iI]n\w*)\("
    r"|(?:getConnection|connect|mysqli)\([^,\n()]+,"
)
_LINK_TALK = (
    r"(?i:reset|magic|invit|verif|confirm|activat|welcome|onboard|recover|log-?in|sign-?in|passw|unlock|one-?time"
    r"|secret|token)"
)
_PIPED_TO = r"chpasswd|sudo -S|passwd|--password-stdin|--passphrase-fd|cryptsetup|kinit"
_OPTION = r" -(?:[pPwk]|-?\w*(?:pass|pwd|secret))[ =]?"
_STATED = rf"(?:^|[^a-z])(?:my|our|the|his|her|\w+['’]s) (?:[\w-]+ )?{PASSWORD} is "


def _is_argument(value: str) -> bool:
    return not is_placeholder(value) and not value.startswith("-")


def _is_issued(value: str) -> bool:
    is_uuid = re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", value)
    return bool(is_uuid) or (is_random(value) and not re.search(r"[a-z]{3}[_-][a-z]{3,}[_-][a-z]{2}", value))


def _is_stand_in(value: str) -> bool:
    """A password too short for any other signal, or the X that stands for one."""
    return value in "XYZ" or not is_remark(value)


DETECTORS = (
    shape("private_key", KEY_HEADER, rf"[-–—]{{3,5}} ?{KEY_HEADER} ?[-–—]{{0,5}}|(?m:^){KEY_HEADER}(?m:$)"),
    shape("password", rf"(?i){_STATED}", rf"(?i){_STATED}([a-z0-9]{{1,3}})(?=[.!]?(?:\n|$)|[.!] )", _is_stand_in),
    Detector(rf"(?i){_FIELD}", _columns, also=r"[|\t;,].*\n.*[|\t;,]|\S  +\S.*\n"),
    Detector(rf"(?i){_FIELD}", _fields),
    Detector(r"kind: Secret", _secret_manifest),
    Detector(r"(?i)insert into", _inserted_rows),
    shape(
        "password",
        "|".join(_COMMANDS),
        rf"\b(?:{'|'.join(f'(?:{name}){lead}' for name, lead in _COMMANDS.items())}){_ARGUMENT}",
        _is_argument,
    ),
    shape("password", _OPTION, rf"(?<!mkdir){_OPTION}{_ARGUMENT}", lambda value: look(value) >= Look.LIKELY),
    shape(
        "password",
        _PIPED_TO,
        rf"""\b(?:echo|printf)(?: -\w+)? ["']?(?:[\w.-]+:)?([^\s"'|]+)["']? ?\|[^\n|]{{0,100}}?(?:{_PIPED_TO})""",
        _is_argument,
    ),
    shape("password", _CALLS, rf"""(?:{_CALLS})\s*(?:["'][^"'\n]+["']|[\w.]+),\s*{_QUOTED}""", _is_value),
    # A line of .pgpass, a Wi-Fi QR code, and password hashes, which can be cracked.
    shape(
        "password",
        r":(?:\d{4,5}|\*):[\w*-]+:[\w.-]+:",
        r":(?:\d{4,5}|\*):[\w*-]+:[A-Za-z][\w.-]*:([^\s`\"']{4,})",
        _is_value,
    ),
    shape("token", r"AC[0-9a-f]{32}", r"\bAC[0-9a-f]{32}\b(?s:.){1,60}?\b([0-9a-f]{32})\b"),  # Twilio's pair
    # The rest of a quoted secret that has a space or a bracket in it.
    shape(
        "password",
        r"\[secret:",
        rf"""(?i)(?: -p ?|(?:salt|secret|password)["']?(?: ?[:=]|,) ?)"""
        rf"""["']([^"'\n]{{0,80}}{BLANK}[^"'\n]{{0,80}})["']""",
    ),
    shape("password", r"WIFI:", r"WIFI:(?:[^\n]{0,100}?;)?P:([^;\n]+);", _is_argument),
    shape("password", r"\$(?:\d[abxy]?|y|apr1|argon2\w*)\$", r"\$(?:\d[abxy]?|y|apr1|argon2\w*)\$[\w./$=,+]{20,}"),
    shape(
        "token",
        rf"https?://\S*{_LINK_TALK}",
        rf"https?://\S{{0,200}}?{_LINK_TALK}[\w-]{{0,20}}(?:/\w{{1,8}})?(?:/|[?&#]\w+=|=)([\w.~%=-]{{15,}}[\w=])",
        _is_issued,
    ),
    shape(
        "token",
        r"(?i)cookie: ",
        r"(?i)\bcookie: ?(?:\S+; ){0,9}?[\w.-]*(?:sess|sid|auth)[\w.-]*=([^\s;\"']{12,})",
        _is_issued,
    ),
)
