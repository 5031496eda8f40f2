"""Whether the label scorer, which knows English alone, can judge a text.

Statistical language identifiers call short slang ("k thx bai") foreign about as often as English, which would wave
junk through. So text is English unless it shows that it is not.
"""

import polars as pl

from memsift.data import words

LATIN_WORD = r"\p{Latin}+(?:['’]\p{Latin}+)?"
OTHER_LETTER = r"[\p{L}&&\P{Latin}]"
DENSE_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"  # each says about as much as three Latin letters
NOT_PROSE = r"https?://\S+|\S*@\S+|\[[^\]]*\]"  # addresses, mentions, masks and photo captions
UNKNOWN_WORDS = 3  # so many plain words without an English one are a language that the lists lack


def is_english(text: pl.Expr) -> pl.Expr:
    """False for a sentence in another language or script; true for English, slang, typos and noise."""
    prose = text.fill_null("").str.replace_all(NOT_PROSE, " ")
    other_letters = prose.str.count_matches(OTHER_LETTER) + 2 * prose.str.count_matches(DENSE_LETTER)
    other_script = (other_letters >= 4) & (2 * other_letters > prose.str.count_matches(r"\p{Latin}"))

    word = pl.element()
    lower = word.str.to_lowercase().str.replace("’", "'", literal=True)
    english = lower.is_in(words("english_markers"))
    # A capital marks a name, and "José" or "Zürich" is at home in any language.
    foreign = lower.is_in(words("foreign_markers")) | word.str.contains(r"^(?:[a-z]*[\p{Ll}&&\P{ASCII}])")
    plain = word.str.contains(r"^\p{Latin}\p{Ll}{2,}$")
    found = prose.str.extract_all(LATIN_WORD).list.unique()
    english_words, foreign_words, plain_words = (found.list.eval(kind).list.sum() for kind in (english, foreign, plain))

    other_language = (foreign_words > english_words) & (found.list.len() >= 2)
    unknown_language = (english_words == 0) & (plain_words >= UNKNOWN_WORDS)
    return ~(other_script | other_language | unknown_language)
