"""Cuts what is no part of a fact, and parts a sentence that states several.

The selector proposes each cut. It is made only where what remains is still whole, and means the same.
"""

import polars as pl

from memsift.transforms.english.lexicon import (
    AUXILIARIES,
    I_FORMS,
    NEGATION,
    NO,
    NOUNS,
    POINTING,
    QUESTION_WORDS,
    SECOND_PERSON,
    SINGULAR,
    VERBS,
    YES,
)
from memsift.transforms.english.people import PERSON, is_relation
from memsift.transforms.english.words import (
    CLASS,
    FACT_GAP,
    LOWER,
    PLACE,
    SMILEY,
    WRITTEN,
    ahead,
    anywhere,
    back,
    following,
    latest,
    numbered,
    seen,
)

ASIDE, IS_WORD = pl.col("aside"), pl.col("is_word")
SLIGHT_WORDS = 3
_CODE = r"^(?:`|--?\w|\.\w)|\w[/_]|/\w"
_PREDICATE = CLASS.is_in(VERBS) | LOWER.str.contains("'|^(?:im|ive)$") | pl.col("speakers")
_ASKS = LOWER.is_in(["?", "please", *SECOND_PERSON, *QUESTION_WORDS])
_GOVERNING = ("determiner", "preposition", "infinitive")
_UNFINISHED = ("determiner", "preposition", "subordinator", "modal")


def facts(words: pl.DataFrame) -> pl.DataFrame:
    """The words that are kept. `unit` now numbers the facts, `row` is their statement, and `fact` counts within it."""
    words = _trimmed(_without_asides(_parted(words.with_columns(row="unit"))))
    return words.with_columns(unit=pl.struct("row", "fact").rle_id())


def _parted(words: pl.DataFrame) -> pl.DataFrame:
    has_subject = pl.col("speakers") | LOWER.is_in(SINGULAR) | (pl.col("subject") & IS_WORD)
    begins = pl.col("new_fact") & has_subject & ~pl.col("literal") & back(ASIDE | ~IS_WORD | (CLASS == "conjunction"))
    words = words.with_columns(before_orphan=_before_orphan())
    begins = (begins | pl.col("before_orphan")) & _outside_brackets() & ~_shares_subject()
    words = words.with_columns(begins=begins).with_columns(fact=pl.col("begins").cum_sum())
    whole = (IS_WORD & ~ASIDE & ~LOWER.is_in(I_FORMS)).sum().over("unit", "fact") >= 2
    alone = ~(LOWER.is_in(POINTING) & ~ASIDE).any().over("unit", "fact")
    # In "my favourite and my go-to when I cook", the only verb is that of the clause with "when".
    whole &= (
        _PREDICATE.filter(~ASIDE & (_PREDICATE | ((CLASS == "subordinator") & (pl.col("fact") > 0))))
        .first()
        .over("unit", "fact")
        .fill_null(False)
    )
    words = words.with_columns(whole=whole, alone=alone)
    begins = pl.col("begins") & back(pl.col("whole")) & ((pl.col("whole") & pl.col("alone")) | pl.col("before_orphan"))
    gap = WRITTEN == FACT_GAP
    words = words.with_columns(fact=(gap | (begins & ~anywhere(gap))).cum_sum().over("unit")).filter(~gap)
    return numbered(
        words.with_columns(unit=pl.struct("row", "fact").rle_id()).drop("begins", "whole", "alone", "before_orphan")
    )


def _before_orphan() -> pl.Expr:
    """Whether this begins the main clause with the first orphan. Parted from it, what comes before can be lasting."""
    joins = back(LOWER.is_in(["and", "but", "so"])) & (back(LOWER == ",", 2) | LOWER.is_in(I_FORMS))
    begins = joins & (pl.col("subject") | LOWER.is_in(I_FORMS)) & ~pl.col("literal")
    orphan = pl.col("is_orphan") & ~(ASIDE & anywhere(_ASKS))  # a request is cut anyway
    has_it = orphan | following(orphan, orphan | begins).fill_null(False)
    return begins & has_it & ~seen(orphan) & ~anywhere(LOWER.is_in(["if", "unless"]))


def _without_asides(words: pl.DataFrame) -> pl.DataFrame:
    # A lone word inside a request is the model's slip.
    solid = ~ASIDE & (back(~ASIDE) | ahead(~ASIDE))
    words = words.with_columns(
        first=PLACE.filter(solid).min().over("unit"),
        last=PLACE.filter(solid).max().over("unit"),
        pause=latest(PLACE, ~IS_WORD | (CLASS == "conjunction")).fill_null(-1),
        turned=latest(PLACE, LOWER.str.contains(NEGATION) | LOWER.is_in(["if", "unless", "whether", "wish"])),
        free=_outside_brackets() & ~pl.col("literal") & ((pl.col("gap") != "") | ~IS_WORD | ~back(IS_WORD)),
    )
    # "I don't think" and "if" change what follows them, and a verb must not lose its subject.
    turned = (pl.col("turned") > pl.col("pause")).fill_null(False) | latest(LOWER == "if", IS_WORD).fill_null(False)
    beheaded = CLASS.is_in(["present", "past"]) & back(IS_WORD) & ~pl.col("speakers")
    beheaded |= LOWER.is_in(SECOND_PERSON) & back(LOWER.is_in(AUXILIARIES))  # "Did you win" is no "you win"
    literal = WRITTEN.str.contains(_CODE) | pl.col("literal")
    joint = ~IS_WORD | CLASS.is_in(["conjunction", "subordinator", "other"]) | (LOWER == "that")
    # With no pause, only a word or two can be a greeting.
    brief = (PLACE <= 2) & ~seen(LOWER.is_in(SINGULAR) | CLASS.is_in(_GOVERNING))
    brief &= ~CLASS.is_in(["preposition", "subordinator"])
    # Where the proposed cut is refused, "By the way," can still go.
    lead_in = (PLACE < pl.col("first")) & (PLACE <= SLIGHT_WORDS + 1) & back(LOWER == ",") & LOWER.is_in(I_FORMS)
    proposed = (PLACE == pl.col("first")) | lead_in
    opens = proposed & pl.col("free") & (back(joint) | brief) & ~seen(literal)
    # "While I ski, I don't skate" needs its "while".
    main_clause = following(PLACE, pl.col("subject") & ~ASIDE & back(LOWER == ",")).is_not_null()
    opens &= ~(back((CLASS == "subordinator") & (LOWER != "that")) & main_clause)
    within_phrase = back(CLASS == "conjunction") & back(CLASS.is_in(NOUNS), 2) & ~LOWER.is_in(I_FORMS)
    relative = LOWER.is_in(["that", "which", "who"]) & back(LOWER == ",") & (CLASS == "subordinator")
    relative |= back(LOWER.is_in(["that", "which", "who"])) & back(CLASS.is_in(NOUNS), 2)
    opens &= ~turned & ~beheaded & ~within_phrase & ~_shares_subject() & ~relative & (LOWER != "'s")
    # In "Read the guide, the notes and the log", the rest belongs to the order.
    ordered = anywhere((PLACE == 0) & (CLASS == "infinitive")) & following(LOWER == ",", _PREDICATE | (LOWER == ","))
    opens &= ~(ordered & back(LOWER == ",") & (CLASS == "determiner")).fill_null(False)
    # With no comma, a request can still follow a fact that ends in a noun.
    runs_on = CLASS.is_in([*NOUNS, "number"]) & ahead(CLASS.is_in(["modal", "infinitive", "pronoun", "adverb"]))
    unfinished = (CLASS.is_in(_UNFINISHED) | LOWER.is_in([*I_FORMS, *AUXILIARIES, "not"])) & ahead(IS_WORD)
    unfinished |= (CLASS == "adjective") & ahead(CLASS == "conjunction") & ahead(CLASS == "adjective", 2)
    unfinished |= LOWER.str.starts_with("http") & back(CLASS == "determiner")  # the link describes the next word
    ends = (PLACE == pl.col("last")) & ahead(pl.col("free")) & (joint | ahead(joint) | runs_on) & ~unfinished
    # A longer ending goes only if it asks for something. "But I prefer dogs" is more of the fact.
    asks = _ASKS | ((CLASS == "infinitive") & back(joint))
    words_left = IS_WORD.cum_sum(reverse=True).over("unit") - IS_WORD
    slight = (words_left <= SLIGHT_WORDS) & following(PLACE, literal | (CLASS.is_in(NOUNS) & ~ASIDE)).is_null()
    slight &= ~(runs_on & ahead(CLASS == "pronoun"))  # "the shade they give"
    ends &= slight | following(PLACE, asks).is_not_null()
    # Without its mark a question is a claim, unless the words that asked are cut too.
    asked_before = seen(ASIDE & (LOWER.is_in([*QUESTION_WORDS, *AUXILIARIES]) | (CLASS == "modal")))
    ends &= (words_left > 0) | following(PLACE, LOWER == "?").is_null() | asked_before
    ends &= following(PLACE, LOWER.is_in(["unless", "except"])).is_null()
    words = words.with_columns(opens=opens, ends=ends)  # inside `over`, each would be worked out unit by unit
    start, end = (PLACE.filter(pl.col(side)).max().over("unit") for side in ("opens", "ends"))
    kept = (start.fill_null(0) <= PLACE) & (end.fill_null(PLACE) >= PLACE)
    words = words.with_columns(kept=kept)
    enough = ((pl.col("kept") & IS_WORD).sum().over("unit") >= 2) & anywhere(pl.col("kept") & _PREDICATE)
    return numbered(
        words.filter(pl.col("kept") | ~enough).drop("first", "last", "pause", "turned", "free", "opens", "ends", "kept")
    )


def _trimmed(words: pl.DataFrame) -> pl.DataFrame:
    """Without smileys, bullets, "and", punctuation and the listener's name at either end. A question mark stays."""
    loose = WRITTEN.str.contains(rf"^(?:{SMILEY}|[\s.,;:!…*•–—-]+)$") | LOWER.is_in(["and", "but", "&"])
    loose &= ~pl.col("literal") & ~((LOWER == "-") & (pl.col("gap") == "") & back(pl.col("capital")))
    loose &= ~((LOWER == ".") & (pl.col("gap") != "") & back(IS_WORD))  # the dot of `git add .`
    loose |= (PLACE < 2) & anywhere((PLACE == 0) & LOWER.str.contains(r"^\d\d?$") & ahead(LOWER.is_in([".", ")"])))
    loose |= (PLACE == 0) & LOWER.is_in([*YES, *NO]) & ahead(LOWER.is_in(I_FORMS))
    loose |= (LOWER == "so") & back(LOWER == ",")
    loose |= _encloses() | _addresses_listener()
    solid = ~pl.col("loose")
    inside = (solid.cum_sum().over("unit") > 0) & (solid.cum_sum(reverse=True).over("unit") > 0)
    return numbered(words.with_columns(loose=loose).filter(inside | ~anywhere(solid)).drop("loose"))


def _encloses() -> pl.Expr:
    """Whether this is one of two brackets around the whole fact."""
    bracket = LOWER.is_in(["(", ")"])
    return bracket & ~anywhere(IS_WORD & (seen(LOWER == ")") | ~seen(LOWER == "(")))


def _addresses_listener() -> pl.Expr:
    """Whether this is the name of the only listener, with no word before it that could govern it."""
    named = PERSON & (pl.col("listener").str.to_lowercase().str.extract(r"^\S+", 0) == LOWER).fill_null(False)
    return named & back(CLASS.is_in(["noun", "nouns", "adjective"]) & ~PERSON & ~is_relation())


def _shares_subject() -> pl.Expr:
    """Whether this is the "I" of "my sister and I", whose clause has had no verb yet."""
    has_verb = latest(_PREDICATE, _PREDICATE | (CLASS == "subordinator")).fill_null(False)
    return (LOWER == "i") & back(LOWER == "and") & back(CLASS.is_in(NOUNS), 2) & ~has_verb


def _outside_brackets() -> pl.Expr:
    """Whether a cut just before this word leaves no bracket open."""
    depth = (LOWER == "(").cast(pl.Int32) - (LOWER == ")").cast(pl.Int32)
    return depth.cum_sum().over("unit") - depth <= 0
