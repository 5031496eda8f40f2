"""What the rule guards measure in one statement. Each function takes text with normalised whitespace."""

import re
import unicodedata

import polars as pl

from memsift.data import words

CONTENT = r"[\p{L}\p{N}]"
# Unicode's word boundary makes the regex engine fall back to a far slower search on any text with an accent.
EDGE = r"(?-u:\b)"

_COMPACT = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
_SELF = (
    r"i|i['’]?m|i['’]?ve|i['’](?:d|ll)|we|we['’]re|my|our"
    r"|ich|je|j['’]\pL+|soy|tengo|sou|tenho|eu|sono|ho|ik|jag|jeg|mam|olen|я|мне|أنا|انا|אני|मैं"
)
_LONGEST_GROUP = 20


def _one_of(name: str) -> str:
    return f"(?:{'|'.join(words(name))})"


def _however_typed(*names: str) -> str:
    """One entry of these lists, in any case and with or without its accents."""

    def either(letter: re.Match[str]) -> str:
        return f"[{letter[0]}{unicodedata.normalize('NFD', letter[0])[0]}]"

    return f"(?i:{re.sub('[à-ɏḀ-ỿ]', either, '|'.join(map(_one_of, names)))})"


def is_terse(text: pl.Expr, min_compact_chars: int) -> pl.Expr:
    """Whether the text says much in few characters: a first-person statement, or a compact script."""
    first_person = text.str.contains(rf"(?i)^(?:{_SELF}) {CONTENT}")
    return first_person | (text.str.count_matches(_COMPACT) >= min_compact_chars)


def has_content(text: pl.Expr, minimum: int) -> pl.Expr:
    """Whether there are at least this many letters and digits."""
    return text.str.contains(rf"(?:{CONTENT}.*){{{minimum}}}")


def word_count(text: pl.Expr) -> pl.Expr:
    """How many words there are, going by spaces."""
    return text.str.count_matches(" ", literal=True) + 1


def entropy(text: pl.Expr) -> pl.Expr:
    """Shannon entropy in bits per character."""
    return text.str.split("").list.eval(pl.element().unique_counts().entropy(base=2)).list.first().abs()


def real_word_share(text: pl.Expr) -> pl.Expr:
    """The share of words that are shaped like a word or number of some language. No dictionary covers them all."""
    letter, vowel = r"[a-zß-ɏḀ-ỿ'’-]", r"[aeiouyà-ɏḀ-ỿ]"
    latin = rf"(?:[A-ZÀ-Þ]?{letter}*{vowel}|[AEIOUYÀ-Þ]){letter}*|[A-Z]{{2,12}}"
    number = r"[$€£]?[0-9][0-9.,:/-]*[%a-zA-Z]{0,3}"
    other_script = r".*[Ͱ-᷿぀-퟿]{2}.*"
    real = rf"""(?m)^(?:["'“‘(¿¡*]*(?:{latin}|{number})["'”’).,;:!?*]*|{other_script})$"""
    return text.str.replace_all(" ", "\n", literal=True).str.count_matches(real) / word_count(text)


def filler_share(text: pl.Expr) -> pl.Expr:
    """The share of words that are filler."""
    rest = text.str.replace_all(rf"(?i){EDGE}{_one_of('guards/filler_words')}{EDGE}", "")
    return 1 - rest.str.count_matches(rf"{CONTENT}[^ ]*") / word_count(text)


def cased_letters(text: pl.Expr) -> pl.Expr:
    """How many letters are capital or small; many scripts have neither."""
    return text.str.count_matches(r"[\p{Lu}\p{Ll}]")


def caps_share(text: pl.Expr) -> pl.Expr:
    """The share of capitals among them."""
    return text.str.count_matches(r"\p{Lu}") / cased_letters(text).clip(1)


def is_placeholder(text: pl.Expr) -> pl.Expr:
    """Text typed to try a system out."""
    test = r"(?:this is |just |only )*(?:an? |another )?test(?:ing)?(?: message| msg| post| text)?"
    dummy = (
        r"foo|bar|baz|qux|bla+h?|abc|xyz|xxx+|hello,? world|placeholder(?: text)?|(?:sample|dummy|your) text(?: here)?"
    )
    extra = r"[0-9]|one|two|three|please|ignore|this|only|[ -/:-@]"
    whole = rf"^(?:{test}|{dummy})(?:{test}|{dummy}|{extra})*$"
    return text.str.contains(rf"(?i){whole}|^lorem ipsum|dolor sit amet|^the quick brown fox jumps")


def is_mashing(text: pl.Expr) -> pl.Expr:
    """Runs along a row of the keyboard, or nothing but its home row."""
    run = r"[a-z;]*(?:asdf|sdfg|dfgh|fghj|ghjk|hjkl|qwer[ty]|uiop|zxcv|xcvb|vbnm|lkjh|fdsa|abcdef|asdasd)[a-z0-9;]*"
    home_row = r"[asdfghjkl;]*[sdfghjkl]{4}[asdfghjkl;]*|[b-df-hj-np-tv-xz]{7,}"
    word = rf"(?:{run}|{home_row})"
    return text.str.contains(rf"(?i)^(?:[asdfjkl;]{{3}} )*{word}(?: (?:{word}|[asdfjkl;]+))*[.!?]*$")


def is_marketing(text: pl.Expr, min_phrases: int) -> pl.Expr:
    """A sentence of an advert, and not someone telling of one. The phrases are counted over the whole message."""
    phrases = text.str.count_matches(rf"(?i){EDGE}{_one_of('guards/marketing_phrases')}")
    advert = (phrases > 0) & (phrases.sum().over(pl.col("message_id").rle_id()) >= min_phrases)
    personal = text.str.contains(rf"(?i){EDGE}(?:i|my){EDGE}|^(?:we|our) ")
    return (advert | text.str.contains(r"(?i)^(?:buy now|click here)")) & ~personal


def is_digits(text: pl.Expr) -> pl.Expr:
    """A number with nothing to say what it is."""
    return text.str.contains(r"^[ .,-]*[0-9][0-9 .,-]*$")


def is_social(text: pl.Expr) -> pl.Expr:
    """Only greetings, thanks and apologies, perhaps to someone by name."""
    return _is_made_of(text, _however_typed("guards/social_phrases", "guards/social_foreign"))


def is_foreign_courtesy(text: pl.Expr) -> pl.Expr:
    """The same, in other languages than English alone."""
    return _is_made_of(text, _however_typed("guards/social_foreign"))


def _is_made_of(text: pl.Expr, phrase: str) -> pl.Expr:
    gap, padding = r"[^\p{L}\p{N}]", _however_typed("guards/social_padding")
    name = r"(?:,? (?:@[A-Za-z0-9_.]+|[A-Z][a-z]+))?"
    whole = rf"^{gap}*(?:{padding}{gap}+)*(?:{phrase}{name}(?:{gap}+{padding}{name})*(?:{gap}+|$))+$"
    return text.str.replace_all(r"['’]", "").str.contains(whole)


def character_repeats(text: pl.Expr, share: float) -> pl.Expr:
    """The length of a run of one character that makes up this share of the text, else 0."""
    return _repeats(text, share, r"(.)\1{2,}")


def group_repeats(text: pl.Expr, share: float) -> pl.Expr:
    """How often a group of characters is repeated to make up this share of the text, else 0."""
    return _repeats(text + " ", share, rf"(?i)(?!(?P<same>.)(?P=same){{4}})(.{{2,{_LONGEST_GROUP}}}?)\2{{2,}}")


def _repeats(text: pl.Expr, share: float, pattern: str) -> pl.Expr:
    def count(text: str) -> int:
        for run in re.finditer(pattern, text):
            # "I got the job!!!!!!!!!!!!!!!!!!!!!!!" still says something.
            if len(run[0]) >= share * len(text) and len(re.findall(r"\w+", text.replace(run[0], " "))) < 2:
                return len(run[0]) // len(run.groups()[-1])
        return 0

    # Polars has no backreferences. But a repeat that fills most of a text covers its middle, so only texts whose middle
    # recurs are searched in Python.
    length = text.str.len_chars()
    middle = text.str.slice(length * 5 // 12, (length // 6).clip(2))
    suspect = text.str.count_matches(middle, literal=True) >= 2
    return pl.when(suspect).then(text).map_elements(count, pl.Int32).fill_null(0)
