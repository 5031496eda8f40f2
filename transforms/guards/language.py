"""Whether the label scorer, which knows English alone, can judge a text.

Statistical language identifiers call short slang ("k thx bai") foreign about as often as English, which would wave
junk through. So text is English unless it shows that it is not.
"""

from string import ascii_lowercase

import polars as pl

from memsift.data import words
from memsift.transforms.english.lexicon import is_third_person

LATIN_WORD = r"\p{Latin}+(?:['’]\p{Latin}+)?"
OTHER_LETTER = r"[\p{L}&&\P{Latin}]"
DENSE_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"  # each says about as much as three Latin letters
NOT_PROSE = r"https?://\S+|\S*@\S+|\[[^\]]*\]"  # addresses, mentions, masks and photo captions
ACCENTED = r"^[a-z]*[\p{Ll}&&\P{ASCII}]"  # in lower case: names such as "José" are at home in any language
PRONOUN_I = r"^i |\bI\b"  # elsewhere in a sentence, a small i means "and" or "in" in many languages
PLAIN = r"^\p{Latin}\p{Ll}{2,}$"
UNSPEAKABLE = "|".join([r"[b-df-hj-np-tv-xz]{4}", r"^[^aeiouy]+$", *(letter * 3 for letter in ascii_lowercase)])
INFLECTION = r"(?:'s|e?s|e?d|ing|ly|er)$"
ENGLISH_ENDING = r"\p{L}{3}(?:ing|[^e]ed|ly|ness|less|ful|ous|ight|ize|ship|ies)$"
UNKNOWN_WORDS = 3  # so many, and as many again for each English word, are a language that the lists lack


def is_english(text: pl.Expr) -> pl.Expr:
    """False for a sentence in another language or script; true for English, slang, typos and noise."""
    prose = text.fill_null("").str.replace_all(NOT_PROSE, " ")
    other_letters = prose.str.count_matches(OTHER_LETTER) + 2 * prose.str.count_matches(DENSE_LETTER)
    other_script = (other_letters >= 4) & (2 * other_letters > prose.str.count_matches(r"\p{Latin}"))

    word = pl.element()
    lower = word.str.to_lowercase().str.replace("’", "'", literal=True)
    known = lower.is_in(words("guards/english_markers"))
    found = prose.str.extract_all(LATIN_WORD).list.unique()
    english = found.list.eval(known).list.sum() + prose.str.contains(PRONOUN_I)
    foreign = found.list.eval(lower.is_in(words("guards/foreign_markers")) | word.str.contains(ACCENTED)).list.sum()
    # Too weak a sign to outweigh a listed language, but enough to say that a word is no stranger.
    stem = lower.str.replace(INFLECTION, "")
    listed_stem = stem.is_in(words("guards/english_markers")) | (stem + "e").is_in(words("guards/english_markers"))
    familiar = known | (listed_stem & (stem.str.len_chars() >= 3)) | lower.str.contains(ENGLISH_ENDING)
    unknown = found.list.eval(~familiar & word.str.contains(PLAIN) & ~lower.str.contains(UNSPEAKABLE)).list.sum()

    # Other languages borrow English words more freely than English borrows theirs.
    listed_language = (2 * foreign > english) & (found.list.len() >= 2)
    # Uma and Sana are foreign words, but before an English verb they are names.
    opening = prose.str.extract_groups(r"^(\p{Lu}\p{Ll}+) (\p{Ll}+)").struct
    is_name = opening["1"].str.to_lowercase().is_in(words("guards/foreign_markers")) & is_third_person(opening["2"])
    listed_language &= ~(is_name.fill_null(False) & (foreign == 1))
    unlisted_language = unknown >= UNKNOWN_WORDS * (english + 1)
    return ~(other_script | listed_language | unlisted_language)
