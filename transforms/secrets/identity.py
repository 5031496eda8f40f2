"""IBANs, and national identity and passport numbers.

A number that is called one is masked even if it is mistyped. With no name beside it, it needs both a layout that little
else has and its checksum.
"""

import re
from collections.abc import Callable, Iterator
from importlib import import_module

from memsift.data import words
from memsift.transforms.secrets.shapes import BLANK, Detector, Span, shape

# By the module of python-stdnum that checks them.
_LAYOUTS = {
    "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "be.nn": r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d",
    "ch.ssn": r"756\.\d{4}\.\d{4}\.\d\d",
    "cl.rut": r"\d\d?\.\d{3}\.\d{3}-[\dkK]",
    "cn.ric": r"[1-8]\d{5}(?:19|20)\d{9}[\dX]",
    "es.dni": r"\d{8}-?[A-Z]",
    "es.nie": r"[XYZ]-?\d{7}-?[A-Z]",
    "fi.hetu": r"\d{6}[A-]\d{3}[\dA-Y]",
    "fr.nir": r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d",
    "in_.pan": r"[A-Z]{3}P[A-Z]\d{4}[A-Z]",
    "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",
    "kr.rrn": r"\d{6}-[1-4]\d{6}",
    "mx.curp": r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d",
    "se.personnummer": r"(?:19|20)?\d{6}-\d{4}",
}
# Names that are also words or other abbreviations. In small letters they count only with the checksum.
_SHORT_NAMES = {
    module.partition(".")[2]: module
    for module in ("ca.sin", "au.tfn", "in_.pan", "es.nie", "fr.nir", "pt.nif", "cl.rut", "ie.pps", "dk.cpr", "ro.cnp")
} | {"ahv": "ch.ssn", "oib": "hr.oib"}
# "My ID is" may be followed by a member's or an order's, so it needs one of these checksums.
_BARE_NUMBERS = ("za.idnr", "tr.tckimlik", "pl.pesel", "in_.aadhaar", "il.idnr", "no.fodselsnummer", "th.pin")

_NAMES = "|".join(words("secrets/identity_names"))
_OWN_ID = r"(?:my|his|her) id"
_LEAD = r"(?:[^\d.!?\n]|(?<=\b[Nn][or])\.){0,45}?\n?"
_NUMBER = (
    r"(?<![\w$€£+/-])((?:[A-Z]{2} (?=\d)|[A-Z]{1,6}-?|[a-z]{1,2})?\d[A-Za-z\d]*"
    r"(?:[ ./-]\d[A-Z\d]*){0,7}(?:[ -][A-DK]\b)?)(?![\w%])"
)
_ANOTHER_NUMBER = (
    r"(?i)\b(?:call|phone|tel|hotline|fax|ref\w*|application|appointment|tracking|order|case|ticket|booking|flight"
    r"|form|fee|costs?|commit|version|port|error|issue)\b"
)
_DATE = r"(?:\d\d?[ ./-]\d\d?[ ./-](?:19|20)?\d\d|(?:19|20)\d\d[ ./-]\d\d?[ ./-]\d\d?|(?:19|20)\d\d[ /-](?:19|20)\d\d)"
_IBAN = r"\b[A-Za-z]{2}\d\d(?:[ \xa0-]?[A-Za-z\d]){11,30}"
_START, _END = r"(?<![\w./-])", r"(?![\w/]|[.-]\w)"


def _valid(module: str) -> Callable[[str], bool]:
    return lambda number: bool(import_module(f"stdnum.{module}").is_valid(number))


def _laid_out(text: str, hints: list[int]) -> Iterator[Span]:
    for module, layout in _LAYOUTS.items():
        for number in re.finditer(f"{_START}{layout}{_END}", text):
            if _valid(module)(number[0]):
                yield Span(*number.span(), "identity")


def _named(text: str, hints: list[int]) -> Iterator[Span]:
    names = re.compile(rf"(?i)(?<![a-z])(?:(?P<full>{_NAMES})|(?P<short>{'|'.join(_SHORT_NAMES)})|{_OWN_ID})(?![a-z])")
    for name in filter(None, (names.match(text, start) for start in hints)):
        if not (found := re.compile(_LEAD + _NUMBER).match(text, name.end())):
            continue
        number, lead = found[1], text[name.end() : found.start(1)]
        digits = len(re.findall(r"\d", number))
        is_long = digits >= 6 or (digits >= 3 and len(number) >= 9)
        if not is_long or re.fullmatch(_DATE, number) or re.search(_ANOTHER_NUMBER, lead):
            continue
        modules = [_SHORT_NAMES[name["short"].lower()]] if name["short"] else _BARE_NUMBERS
        is_plain = name["full"] or (name["short"] and name["short"].isupper() and len(lead) < 15)
        if is_plain or any(_valid(module)(number) for module in modules):
            yield Span(*found.span(1), "identity")


def _ibans(text: str, hints: list[int]) -> Iterator[Span]:
    from stdnum import iban

    for start in hints:
        if not (found := re.compile(_IBAN).match(text, start)):
            continue
        # The words after it look like more groups, so the checksum says where it ends.
        ends = [group.end() for group in re.compile(r"\w+").finditer(text, start, found.end() + 1)]
        valid = [end for end in ends if iban.is_valid(text[start:end].replace("\xa0", ""), check_country=False)]
        if valid:
            yield Span(start, valid[0], "iban")
        elif "iban" in text[max(0, start - 40) : start].lower():
            mistyped = re.compile(r"\w+(?: (?:[A-Z]{4}\b|[A-Z]*\d\w*))*").match(text, start)
            yield Span(*(mistyped or found).span(), "iban")


_NINO = r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] \d\d \d\d \d\d [A-D]"  # the British number, which has no checksum
_PASSPORT_LINE = r"[A-Z\d<]{9}\d[A-Z<]{3}\d{7}[MF<]\d{7}[A-Z\d<]{14,16}"  # the second machine-readable line

DETECTORS = (
    Detector(r"(?-u:\b)[A-Za-z]{2}[0-9]{2}[ \xa0-]?[A-Za-z0-9]{4}[ \xa0-]?[A-Za-z0-9]{3}", _ibans),
    Detector(f"(?-u){'|'.join(_LAYOUTS.values())}", _laid_out),
    Detector(
        rf"(?i){_NAMES}|(?-u:\b)(?:{'|'.join(_SHORT_NAMES)}|{_OWN_ID})(?-u:\b)",
        _named,
        also=r"[0-9][0-9 .-]{2}|[0-9][A-Z]",
    ),
    # Four groups of an IBAN's digits have been taken for a card by now.
    shape(
        "iban",
        r"\[secret:card\]",
        rf"\b[A-Z]{{2}}\d\d (?:[A-Z\d]{{4}} ){{0,3}}{BLANK}+(?: [A-Z]?\d[A-Z\d]{{0,3}}\b){{0,4}}",
    ),
    shape("identity", _NINO, rf"\b{_NINO}\b"),
    shape("identity", r"[0-9]{7}[MF<][0-9]{7}", _PASSPORT_LINE),
    shape(
        "identity",
        rf"(?i)[0-9][A-Z]? is (?:my|his|her) (?:\w+ )?(?:{_NAMES})",
        rf"{_NUMBER}(?i: is (?:my|his|her) (?:\w+ )?(?:{_NAMES}))",
        lambda number: len(number) >= 7,
    ),
)
