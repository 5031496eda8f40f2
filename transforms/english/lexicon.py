"""The words that the English layer knows by heart: closed classes, relations, and the forms of verbs."""

from collections.abc import Collection
from functools import cache
from importlib.metadata import distribution

import polars as pl
from Stemmer import Stemmer

from memsift.data import words

I_FORMS = ("i", "i'm", "im", "i've", "ive", "i'll", "i'd")
SINGULAR = (*I_FORMS, "me", "my", "mine", "myself")
PLURAL = ("we", "we're", "we've", "we'll", "we'd", "us", "our", "ours", "ourselves")
SECOND_PERSON = ("you", "you're", "youre", "you've", "you'll", "you'd", "your", "yours", "yourself", "u", "ur", "y'all")
THEY = ("they", "they're", "theyre", "they've", "they'll", "they'd", "them", "their", "theirs")
HE, SHE = ("he", "him", "his"), ("she", "her")
POINTING = (*THEY, *HE, *SHE, "it", "its", "there", "that", "this", "these", "those")
BE = ("am", "is", "are", "was", "were", "'s")
AUXILIARIES = (*BE, "do", "does", "did", "have", "has", "can", "will")
QUESTION_WORDS = ("what", "which", "who", "where", "when", "why", "how")
YES, NO = ("yes", "yeah", "yep", "yup", "ya", "yea"), ("no", "nope", "nah")
NEGATION = r"^(?:not|no|never|nobody|nothing|cannot|(?:do|does|did|ca|wo|is|are|was|have|has)nt)$|n't$"
_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
DIGITS = {word: str(number) for number, word in enumerate(_COUNTS, 2)}  # "one" is as often a pronoun
VERBS = ("present", "past", "infinitive", "modal")
NOUNS = ("noun", "nouns", "name")
TITLES = ("dr", "mr", "mrs", "ms", "mx", "miss", "prof", "professor", "sir")
RELATIONS = ("english/relations_close", "english/relations_loose")
# Words that tell one sister from another, and so belong to the relation.
DISTINCTIONS = ("older", "oldest", "elder", "eldest", "younger", "youngest", "little", "big", "other", "former", "old")


@cache
def inflections() -> pl.DataFrame:
    """LemmInflect's table of English words. Its own functions take one word at a time."""
    path = str(distribution("lemminflect").locate_file("lemminflect/resources/infl_lu.csv.gz"))
    columns = dict.fromkeys(("base", "word_class", "past", "participle", "gerund", "third"), pl.String)
    return pl.read_csv(path, has_header=False, schema=columns, quote_char=None, missing_columns="insert")


@cache
def _verbs() -> pl.DataFrame:
    verbs = inflections().filter(pl.col("word_class") == "verb", pl.col("base") != "be").unique("base", keep="first")
    return verbs.select("base", pl.col("past").str.split("/"), pl.col("third").str.extract("^([^/]+)"))


def third_person(verb: pl.Expr) -> pl.Expr:
    """The form that follows a name, or null for a word that is not the base of a verb."""
    return verb.replace_strict(_verbs()["base"], _verbs()["third"], default=None)


def first_person(verb: pl.Expr) -> pl.Expr:
    """The form that follows "I", or null for a word that is no verb's third person."""
    verbs = _verbs().drop_nulls("third").unique("third", keep="first")
    return verb.replace_strict([*verbs["third"], "is"], [*verbs["base"], "am"], default=None)


def is_third_person(word: pl.Expr) -> pl.Expr:
    """Whether a word can be a verb's form after a name."""
    return word.is_in(_verbs()["third"].drop_nulls().implode())


def is_known(word: pl.Expr) -> pl.Expr:
    """Whether the table has a word, in any class."""
    return word.is_in(inflections()["base"].implode())


def is_past(word: pl.Expr) -> pl.Expr:
    """Whether a word can be the past tense of a verb."""
    unlisted = word.str.ends_with("ed") & ~word.is_in(_verbs()["base"].implode())
    return word.is_in(_verbs()["past"].explode().drop_nulls().implode()) | unlisted


def only_past(word: pl.Expr) -> pl.Expr:
    """Whether it is a past tense that is no verb's base, unlike "put"."""
    return is_past(word) & third_person(word).is_null()


@cache
def synonyms(*lists: str) -> dict[str, str]:
    """Each word of lists whose entries read `head = other = other`, mapped to its head."""
    entries = [entry.split(" = ") for name in lists for entry in words(name)]
    return {word: entry[0] for entry in entries for word in entry}


def stems(found: pl.Series, ignored: Collection[str]) -> pl.Series:
    """For each list of words, their distinct stems, so that "lives" meets "living"."""
    vocabulary = list(set(found.explode().unique()).difference([None, *ignored]))
    cut = pl.Series(Stemmer("english").stemWords(vocabulary), dtype=pl.String)
    stem = pl.element().replace_strict(pl.Series(vocabulary, dtype=pl.String), cut, default=None)
    return found.list.eval(stem).list.drop_nulls().list.unique(maintain_order=True)


def name_key(name: pl.Expr) -> pl.Expr:
    """A name without case, accents or a leading @, so that it matches however it was typed."""
    return name.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]|^@", "").str.to_lowercase().str.strip_chars()


def capitalised(text: pl.Expr) -> pl.Expr:
    """With a capital first letter, unless the first word has its own way of writing, as iPhone does."""
    plain = text.str.contains(r"^\p{Ll}+(?:[ ,'’]|$)")
    return pl.when(plain).then(text.str.head(1).str.to_uppercase() + text.str.slice(1)).otherwise(text)
