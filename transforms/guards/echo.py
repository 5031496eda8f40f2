"""How much a sentence only repeats what somebody else has just said."""

import numpy as np
import polars as pl

from memsift.data import words

ROWS_BACK = 8
MESSAGES_BACK = 3

# Hands the other's words back to them.
RESTATING = (
    r"(?i)\byou(?:['’]re| are| were| just)? (?:said|say|saying|mean|meant|mentioned|told me|telling me)\b"
    r"|^(?:(?:ah+|oh+|ok|okay|right|wait|got it|i see)\W+)*(?:so|in other words|just to confirm)\W+(?:you|your)\b"
)
# Speakers who say the same of themselves, or of someone else as well, add a fact.
OWN_CLAIM = r"(?i)\b(?:i|im|ive|me|my|mine|we|us|our|ours|let['’]?s|too|also|as well|either|neither|same)\b"
LISTENING = r"(?i)\b(?:i see|i hear|i understand|i guess|i got it|told me|telling me)\b"
NEGATION = r"(?i)\b(?:not|no|never|nobody|nothing|cannot|dont|doesnt|didnt|isnt|cant|wont)\b|n['’]t\b"
ASKS = r"\?\W*$|(?i)^(?:what|when|where|who|which|why|how|do|does|did|is|are|can|could|should|shall)\b[^.!]*$"
NAME_OR_NUMBER = r"\s\p{Lu}\p{L}+|\d+"


def repetition(sentences: pl.DataFrame, vectors: np.ndarray) -> pl.Series:
    """A score from 0 to 1 for each row of SENTENCES and VERDICT, given one vector a row.

    It is the squared share of the sentence's content words that a recent sentence by another speaker held. An open
    restatement ("So you said...") may use other words, and makes up the missing share by its similarity.
    """
    pairs = _neighbours(sentences)
    similarity = np.einsum("ij,ij->i", vectors[pairs["row"].to_numpy()], vectors[pairs["earlier"].to_numpy()])

    own, heard = _stems(pl.col("statement").str.replace_all(RESTATING, " ")), _stems(pl.col("heard"))
    novel = own.list.set_difference(heard)
    covered = (1 - novel.list.len() / own.list.len()).fill_nan(0)
    particulars = _stems(pl.col("statement").str.extract_all(NAME_OR_NUMBER).list.join(" "))
    corrects = (novel.list.set_intersection(particulars.list.concat(_particular_stems())).list.len() > 0) | (
        pl.col("statement").str.contains(NEGATION) != pl.col("heard").str.contains(NEGATION)
    )
    restated = covered + (1 - covered) * pl.lit(pl.Series(similarity)).clip(0, 1)
    echo = pl.when(corrects).then(0).when("restating").then(restated).otherwise(covered**2)
    best = pairs.with_columns(echo=echo).group_by("row").agg(pl.col("echo").max())

    scores = np.zeros(sentences.height, np.float32)
    scores[best["row"].to_numpy()] = best["echo"].round(3).to_numpy()
    shared = pl.when(~pl.col("continues")).then(pl.Series(scores)).forward_fill()
    return sentences.select(repetition=shared).to_series()


def _neighbours(sentences: pl.DataFrame) -> pl.DataFrame:
    """Each sentence that could be an echo, once beside every recent sentence that it could be an echo of."""
    statement = pl.col("statement")
    rows = sentences.select("part_id", "position", "speaker", "statement", "question", "reason").with_row_index("row")
    own_claim = statement.str.replace_all(LISTENING, "").str.contains(OWN_CLAIM)
    candidates = rows.filter(pl.col("reason").is_null(), pl.col("question").is_null(), ~own_claim).with_columns(
        restating=statement.str.contains(RESTATING),
        earlier=pl.int_ranges(pl.col("row").cast(pl.Int64) - ROWS_BACK, "row"),
    )
    heard = rows.with_columns(pl.col("row").cast(pl.Int64), heard=statement, asks=statement.str.contains(ASKS))
    return (
        candidates.explode("earlier")
        .join(heard, left_on=("part_id", "earlier"), right_on=("part_id", "row"), suffix="_heard")
        .filter(
            pl.col("position") - pl.col("position_heard") <= MESSAGES_BACK,
            pl.col("speaker").ne_missing(pl.col("speaker_heard")),
            # An answer reuses its question's words. And what a rule rejected, such as an assistant's advice, is not
            # stored, so taking it up may be the only record of a decision.
            pl.col("restating") | (~pl.col("asks") & pl.col("reason_heard").is_null()),
        )
    )


def _stems(text: pl.Expr) -> pl.Expr:
    """The distinct content words, cut short so that "lives" meets "living". Numbers stay whole."""
    word = pl.element()
    stem = pl.when(word.str.contains(r"\d")).then(word).otherwise(word.str.replace(r"(?:ing|ed|es|e|s)$", ""))
    tokens = text.str.to_lowercase().str.extract_all(r"\d+|\p{L}{2,}")
    return tokens.list.filter(~word.is_in(words("echo_ignored"))).list.eval(stem).list.unique()


def _particular_stems() -> pl.Expr:
    """Words that name a day or an amount, which people also type in lower case."""
    return _stems(pl.lit(" ".join(words("echo_particulars"))))
