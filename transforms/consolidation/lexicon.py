"""Word lists as regex pieces and look-up tables."""

from functools import cache
from importlib.metadata import distribution

import polars as pl

from memsift.data import words
from memsift.transforms.patterns import any_of

# Spelt out because Unicode classes make a regex many times slower to compile and to run.
EDGE = r"(?-u:\b)"
WORD = r"[^ ,;:!?()]+"
FEW = rf"{WORD}(?: {WORD}){{0,3}}?"
CAPITALISED = r"(?-i:[A-ZÀ-ÞĆČĐİŁŚŞŠŻŽΑ-ΩА-Я])[^ ,.;:!?()'\"]*(?:'(?-i:[A-Z])[a-z]+)?"
MONTH = (
    r"(?i-u:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|"
    r"oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
WEEKDAY = r"(?i-u:(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_DATE_WORD = (
    r"(?i-u:on|in|at|since|around|as|of|during|over|back|before|the|an?|few|couple|several|start|beginning|middle|end|"
    r"early|late|mid|morning|afternoon|evening|night|weekend|(?:day|week|month|year)s?)"
)
# A date as the extractor writes it, or as it was typed in a message that has no time.
DATE = (
    rf"(?:(?:(?:{_DATE_WORD}|{WEEKDAY},?) )*(?:(?:(?:{MONTH}|spring|summer|autumn|fall|winter) [0-9, -]*){{1,2}}|"
    rf"(?i-u:in|since|around|of) )[0-9]{{4}}|(?i-u:today|yesterday|not long ago)|"
    rf"(?i-u:last|this) (?:week|weekend|month|year|spring|summer|autumn|fall|winter|{WEEKDAY})|"
    rf"(?:{WORD} ){{1,3}}(?:days?|weeks?|months?|years?|while) ago|(?i-u:in|since) {MONTH})"
)


@cache
def synonyms(*lists: str) -> dict[str, str]:
    """Each word of lists whose entries read `head = other = other`, mapped to its head."""
    entries = [entry.split(" = ") for name in lists for entry in words(name)]
    return {word: entry[0] for entry in entries for word in entry}


@cache
def listed(*lists: str) -> str:
    """A regex for any word of the named lists, in either case."""
    return f"(?i-u:{any_of(synonyms(*lists))})"


def among(text: pl.Expr, *lists: str) -> pl.Expr:
    """Whether lower-case text is a word of the named lists."""
    return text.is_in(list(synonyms(*lists)))


@cache
def _dictionary() -> pl.Series:
    path = str(distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz"))
    return pl.read_csv(path, has_header=False, columns=[0], infer_schema=False, quote_char=None).to_series()


def is_english_word(text: pl.Expr) -> pl.Expr:
    """Whether lower-case text is a form of an ordinary word. The dictionary writes names with a capital."""
    return text.is_in(_dictionary().implode())


def name_key(name: pl.Expr) -> pl.Expr:
    """A name without case, accents or a leading @, so that it matches however it was typed."""
    return name.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]|^@", "").str.to_lowercase().str.strip_chars()


def holds(text: pl.Expr, alternatives: str) -> pl.Expr:
    """Whether text holds one of the alternatives as whole words, in either case."""
    return text.str.contains(rf"{EDGE}(?i:{alternatives}){EDGE}")
