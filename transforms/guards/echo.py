"""How much a sentence only repeats what somebody else has just said."""

import numpy as np
import polars as pl

from memsift.data import words
from memsift.transforms.english.lexicon import NEGATION, stems
from memsift.transforms.english.words import tokens
from memsift.transforms.patterns import listed
from memsift.transforms.schemas import TEXTS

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
ASKS = r"\?\W*$|(?i)^(?:what|when|where|who|which|why|how|do|does|did|is|are|can|could|should|shall)\b[^.!]*$"


def repetition(sentences: pl.DataFrame, vectors: np.ndarray) -> pl.Series:
    """A score from 0 to 1 for each row of SENTENCES and VERDICT, given one vector a row.

    It is the squared share of the sentence's content words that a recent sentence by another speaker held. An open
    restatement ("So you said...") may use other words, and makes up the missing share by its similarity.
    """
    scores, pairs = np.zeros(sentences.height, np.float32), _neighbours(sentences)
    if pairs.height:
        np.maximum.at(scores, pairs["row"].to_numpy(), _echoes(_with_words(pairs), vectors).to_numpy())
    return sentences.select(repetition=pl.when(~pl.col("continues")).then(pl.Series(scores)).forward_fill()).to_series()


def _echoes(pairs: pl.DataFrame, vectors: np.ndarray) -> pl.Series:
    similarity = np.einsum("ij,ij->i", vectors[pairs["row"].to_numpy()], vectors[pairs["heard_row"].to_numpy()])
    novel = pl.col("stems").list.set_difference("stems_heard")
    covered = (1 - novel.list.len() / pl.col("stems").list.len()).fill_nan(0)
    corrects = (novel.list.set_intersection("particulars").list.len() > 0) | (
        pl.col("negated") != pl.col("negated_heard")
    )
    restated = covered + (1 - covered) * pl.lit(pl.Series(similarity)).clip(0, 1)
    echo = pl.when(corrects).then(0).when("restating").then(restated).otherwise(covered**2)
    return pairs.select(echo.round(3)).to_series()


def _neighbours(sentences: pl.DataFrame) -> pl.DataFrame:
    """Each sentence that could be an echo, once beside every recent sentence that it could be an echo of."""
    statement = pl.col("statement")
    rows = sentences.select(
        "part_id", "position", "speaker", "statement", "question", "reason", row=pl.int_range(pl.len())
    )
    own_claim = statement.str.replace_all(LISTENING, "").str.contains(OWN_CLAIM)
    return (
        rows.filter(pl.col("reason").is_null(), pl.col("question").is_null(), ~own_claim)
        .with_columns(
            restating=statement.str.contains(RESTATING),
            heard_row=pl.int_ranges(pl.col("row") - ROWS_BACK, "row"),
        )
        .explode("heard_row")
        .join(rows, left_on=("part_id", "heard_row"), right_on=("part_id", "row"), suffix="_heard")
        .filter(
            pl.col("position") - pl.col("position_heard") <= MESSAGES_BACK,
            pl.col("speaker").ne_missing(pl.col("speaker_heard")),
            # An answer reuses its question's words. And what a rule rejected, such as an assistant's advice, is not
            # stored, so taking it up may be the only record of a decision.
            pl.col("restating") | (pl.col("reason_heard").is_null() & ~pl.col("statement_heard").str.contains(ASKS)),
        )
    )


def _with_words(pairs: pl.DataFrame) -> pl.DataFrame:
    """With the `stems`, `particulars` and `negated` of both sentences."""
    statement = pl.col("statement")
    read = pl.concat([pairs["statement"], pairs["statement_heard"]]).unique().to_frame()
    read = read.with_columns(words=_words(statement)).select(
        statement,
        stems=_stems(pl.col("words")),
        particulars=_stems(_words(statement.str.extract_all(_particular()).list.join(" "))),
        negated=pl.col("words").list.eval(pl.element().str.contains(NEGATION)).list.any(),
    )
    return pairs.join(read, on="statement", maintain_order="left").join(
        read, left_on="statement_heard", right_on="statement", suffix="_heard", maintain_order="left"
    )


def _particular() -> str:
    """A name, a number or a day: a new one makes a restatement a correction."""
    return rf"\s@?\p{{Lu}}\p{{L}}+|\S*\d\S*|\b(?i:{listed('guards/echo_particulars')})\b"


def _words(text: pl.Expr) -> pl.Expr:
    plain = tokens(text.str.to_lowercase().str.replace_all("’", "'")).list.eval(pl.element().str.strip_chars())
    return plain.list.filter(pl.element().str.contains(r"\d|\w\w"))


def _stems(found: pl.Expr) -> pl.Expr:
    """The distinct content words."""
    uncontracted = found.list.eval(pl.element().str.replace("'.*", ""))
    return uncontracted.map_batches(lambda each: stems(each, words("guards/echo_ignored")), TEXTS)
