"""The little English that extraction knows: word classes as regular expressions, and the forms of verbs."""

from functools import cache
from importlib.metadata import distribution

import polars as pl

from memsift.data import words
from memsift.transforms.patterns import any_of, listed

# With the marks that `cleaning.shield` puts in. It compiles several times faster than the whole of Unicode's \w.
_LATIN = "[0-9A-Za-z_À-ɏḀ-ỿ\U00010000-\U0001000a]"
MODAL = r"(?:can|cannot|could|will|would|shall|should|may|might|must)"
AUXILIARY = rf"(?:am|is|are|was|were|do|does|did|have|has|had|{MODAL})"
# The letters before -ly tell "really" and "happily" from "apply", "family" and "Kelly".
_LY_ADVERB = r"(?:[a-z]{2,}(?:[b-eghkmnr-y]|[au]l|[a-ln-z]i|[er]p|ef)ly|only|early|fully)"
ADVERB = rf"(?:{listed('extraction/adverbs')}|{_LY_ADVERB}|kind of|sort of|no longer)"
ADVERBS = rf"(?:{ADVERB} )*"
PREPOSITION = (
    r"(?:about|above|across|after|against|along|among|around|as|at|before|behind|between|by|during|for|from|in|inside"
    r"|into|like|near|of|off|on|onto|outside|over|since|through|to|towards?|under|until|via|with|within|without)"
)
DETERMINER = r"(?:an?|the|my|our|your|his|her|their|its|this|that|these|those|some|any|every|each|no)"
SUBORDINATOR = r"(?:because|since|when|whenever|while|if|unless|although|though|where|which|who|that|so|until|as)"
WH_WORD = r"(?:what|which|who|whom|whose|where|when|why|how)"
FIRST_PERSON = r"\b(?:I|(?i:me|my|mine|myself|we|our|ours|ourselves)|[Uu]s)\b"
PLAIN_VERB = listed("extraction/verbs")
COMMON_VERB = rf"(?:{PLAIN_VERB}|{listed('extraction/noun_verbs')})"
PAST_VERB = (
    r"(?:[a-z]+[a-df-z]ed|agreed|ate|became|began|bought|broke|brought|built|came|caught|chose|drew|drove|fell|felt|flew"
    r"|forgot|found|gave|got|grew|had|heard|kept|knew|left|lost|made|met|paid|quit|ran|rode|said|sang|saw|sent|slept|sold"
    r"|spent|spoke|swam|taught|thought|threw|told|took|went|woke|won|wore|wrote)"
)
WOMAN, MAN = listed("extraction/women"), listed("extraction/men")
RELATION = any_of((*words("extraction/kin"), *words("extraction/women"), *words("extraction/men")))
CALENDAR_NAME = (
    r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?"
    r"|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?|Christmas|Easter)"
)
# A number, or a capital inside a sentence: the sign of a particular rather than a generality.
PARTICULAR = r"\d|[\w,] [\"(]?\p{Lu}[\p{L}]"
_FUNCTION_WORD = (
    rf"(?i)^(?:{AUXILIARY}|{PREPOSITION}|{DETERMINER}|{SUBORDINATOR}|{WH_WORD}|it|he|she|they|we|you|there|here|and|but"
    r"|or|(?:some|every|any|no)(?:one|thing|body)|one|all|both|most|many|such|not|me|be|been|being)$"
)
MEASURE = r"^[\d/. -]+ ?(?i:cups?|tb?sps?|t\w+spoons?|g|ml|oz|lbs?)\b"
# An inflected verb, as far as that shows without parsing.
FINITE_VERB = (
    rf"\b(?:{AUXILIARY}|{PAST_VERB}|{COMMON_VERB}e?s|(?i:I|we|you|they|he|she|it|people) [a-z]+"
    rf"|[a-z]+s (?:{ADVERB} )?(?:{COMMON_VERB}|{DETERMINER}|me|us|to|like)"
    rf"|(?i:the) (?:[\w-]+ ){{1,3}}[a-z]+s {PREPOSITION})\b"
)


@cache
def _inflections() -> pl.DataFrame:
    # LemmInflect's own functions take one word at a time, so its table is read whole.
    path = str(distribution("lemminflect").locate_file("lemminflect/resources/infl_lu.csv.gz"))
    columns = dict.fromkeys(("base", "word_class", "past", "participle", "gerund", "third"), pl.String)
    return pl.read_csv(path, has_header=False, schema=columns, quote_char=None, missing_columns="insert")


@cache
def _verbs() -> pl.DataFrame:
    """Each verb's `base` with its usual `past` and `third` person, and every form of its past in `pasts`."""
    base, pasts = pl.col("base"), pl.col("pasts")
    table = _inflections().filter(pl.col("word_class") == "verb", base != "be").unique("base", keep="first")
    unchanged = pasts.list.contains(base) & base.str.ends_with("t")  # the table lists "quitted" before "quit"
    table = table.with_columns(
        pasts=pl.concat_str("past", "participle", separator="/", ignore_nulls=True).str.split("/")
    )
    return table.select(
        base,
        pasts,
        past=pl.when(unchanged).then(base).otherwise(pasts.list.first()),
        third=pl.col("third").str.extract("^([^/]+)"),
    )


def inflect(verb: pl.Expr, form: str) -> pl.Expr:
    """The `base`, `past` or `third` person of a verb, or null for a word that is not the base of one."""
    return verb.replace_strict(_verbs()["base"], _verbs()[form], default=None)


def is_past(word: pl.Expr) -> pl.Expr:
    """Whether a word is the past or the participle of a verb."""
    unlisted = word.str.ends_with("ed") & ~word.is_in(_verbs()["base"].implode())
    return word.is_in(_verbs()["pasts"].explode().implode()) | unlisted


@cache
def _common_words() -> pl.Series:
    forms = _inflections().drop("word_class").unpivot()["value"].drop_nulls().str.split("/").explode()
    numbers = pl.Series(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twenty"])
    return forms.filter(~forms.is_in(words("extraction/names"))).append(numbers).unique().sort()


def _is_common_word(word: pl.Expr) -> pl.Expr:
    """Whether a word, in any case, is ordinary English and so need not be a name."""
    # A binary search, because `is_in` would hash all 70,000 words anew each time.
    known, lower = pl.lit(_common_words()), word.str.to_lowercase()
    listed_word = known.gather(known.search_sorted(lower).clip(upper_bound=len(_common_words()) - 1)) == lower
    return word.str.contains(_FUNCTION_WORD) | listed_word


def opens_with_name(text: pl.Expr) -> pl.Expr:
    """Whether the first word has a capital and is no ordinary word."""
    return text.str.contains(r"^\p{Lu}") & ~_is_common_word(text.str.extract(r"^\w+", 0))


def is_no_clause(text: pl.Expr) -> pl.Expr:
    """Whether a sentence is a bare phrase or an order, which no rewrite would turn into a statement."""
    main = text.str.replace(rf"(?i)^(?:(?:{PREPOSITION}|once|when|while)\b[^,]*, |[a-z]+ly,? )", "")
    verb_first = inflect(main.str.extract(r"^\w+", 0).str.to_lowercase(), "base").is_not_null()
    order = verb_first & ~main.str.contains(rf"^(?:\S+ ){{1,4}}(?:{AUXILIARY}|{PAST_VERB})\b|^\w+ \p{{Lu}}")
    verbless = ~text.str.contains(FINITE_VERB) | text.str.contains(MEASURE)
    # "My brother vlogs" gets the benefit of the doubt, and "My full support" does not.
    own_phrase = verbless & ~text.str.contains(r"\bI\b|\w \S+ (?:\S+ )*[a-z]+(?:[^s']s|ed)\b")
    return (
        pl.when(text.str.contains(FIRST_PERSON)).then(own_phrase).otherwise((order | verbless) & ~opens_with_name(text))
    )


@cache
def _empty_words() -> list[str]:
    return [word + ending for word in words("extraction/empty") for ending in ("", "s", "d", "ed", "ing")]


def content_words(text: pl.Expr) -> pl.Expr:
    """How many words say something particular: not function words, adverbs or stock praise."""
    word = pl.element()
    empty = word.is_in(_empty_words()) | word.str.contains(rf"{_FUNCTION_WORD}|^{ADVERB}$")
    return text.str.to_lowercase().str.extract_all(r"\w+(?:['-]\w+)*").list.eval(~empty).list.sum()


def capitalised(text: pl.Expr) -> pl.Expr:
    """With a capital first letter, unless the first word has its own way of writing, as iPhone does."""
    plain = text.str.contains(r"^\p{Ll}+(?:[ ,':-]|$)")
    return pl.when(plain).then(text.str.head(1).str.to_uppercase() + text.str.slice(1)).otherwise(text)


def uncapitalised(text: pl.Expr) -> pl.Expr:
    """Fit to continue a sentence: an ordinary first word loses its capital, and a name keeps it."""
    first = text.str.extract(r"^(\p{Lu}\p{Ll}*)(?:[ ,-]|$)")
    starts_name = text.str.contains(r"^\w+ \p{Lu}\p{Ll}") & ~first.str.contains(f"{_FUNCTION_WORD}|ing$")
    ordinary = _is_common_word(first) & (first != "I") & ~starts_name
    return pl.when(ordinary).then(text.str.head(1).str.to_lowercase() + text.str.slice(1)).otherwise(text)


def rewrite(text: pl.Expr, *rules: tuple[str, str]) -> pl.Expr:
    """Apply each pair of pattern and replacement in turn, everywhere that it matches. `\\w` is Latin only."""
    for pattern, replacement in rules:
        text = text.str.replace_all(pattern.replace(r"\w", _LATIN), replacement)
    return text


def first_of(*choices: tuple[str | None, pl.Expr]) -> pl.Expr:
    """The value, which may be None, of the first choice whose condition holds; null if none does."""
    return pl.coalesce(pl.when(applies).then(pl.lit(value or "")) for value, applies in choices).replace("", None)
