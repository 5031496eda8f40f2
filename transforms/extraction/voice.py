"""The first person into the third. Each word gets a row, so that a rule can look at the words around it."""

import polars as pl

from memsift.data import words
from memsift.transforms.extraction.grammar import (
    ADVERB,
    AUXILIARY,
    DETERMINER,
    MODAL,
    PREPOSITION,
    RELATION,
    SUBORDINATOR,
    WH_WORD,
    inflect,
    rewrite,
    verbs,
)

_TOKEN = r" *(?:(?i:kind of|sort of|no longer)\b|\w+(?:['./@-]\w+)*|\S)"
_COMPANION = (
    rf"(?:(?i:my|our) (?:[\w-]+ {RELATION}s?|[\w-]+)(?: \p{{Lu}}\w+)?|\p{{Lu}}\w+(?: \p{{Lu}}\w+)?"
    rf"|(?i:the|an?|some) (?:\w+ )?(?:{RELATION}|team|family)s?)"
)
_JOINT_SUBJECTS = (
    (
        rf"^(?i:me|I|myself) and ({_COMPANION}) ({AUXILIARY}|\w+ed|went|got|met|just|both|love|like|live|work|go)\b",
        "${1} and I ${2}",
    ),
    (
        rf"((?:^|\b(?:{SUBORDINATOR}|and|but|think|\w+day|week|month|year) |[,:] | - ){_COMPANION},? (?:and|&) )I\b",
        "${1}Iˬ",
    ),
    (r"\b(and )I (are|were|both)\b", "${1}Iˬ ${2}"),
    (r"\bIˬ am\b", "I am"),
    (r"\b[Mm]y ((?:[\w-]+ ){1,3}?)and Iˬ", "Iˬ and my ${1}\t"),
    (r" \t", ""),
    (r"^((?i:you|he|she) and )I\b", "${1}Iˬ"),
)
_JOINT_I = "iˬ"  # the "I" of "Alice and I", whose verb is plural already
_NAMED = {
    "i": "",
    _JOINT_I: "",
    "me": "",
    "my": "'s",
    "mine": "'s",
    "our": "'s",
    "ours": "'s",
    "you": "",
    "your": "'s",
    "yours": "'s",
}
_PRONOUNS = {
    "i": "they", "my": "their", "mine": "theirs", "myself": "themself", "yourself": "themself",
    "we": "they", "us": "them", "our": "their", "ours": "theirs", "ourselves": "themselves",
}  # fmt: skip
_SINGULAR = {"am": "is", "are": "is", "were": "was", "have": "has", "do": "does"}
_PLURAL = {"am": "are", "was": "were"}
_STATIVE = ("love", "like", "hate", "prefer", "want", "need", "enjoy", "think", "hope", "plan", "am")
_HABIT = r"\b(?:every|usually|always|often|sometimes|a lot|daily|mostly|rarely|a (?:day|week|month))\b"
_ONCE = r"\b(?:19|20)\d\d\b|\b(?:just|recently|ago|last|yesterday|finally)\b"


def third_person(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    """Add `rewritten`: `column` as said of `name` to `listener`. It is null where the rewrite might be wrong."""
    tokens = (
        frame.select(
            "row",
            "name",
            "listener",
            habit=pl.col(column).str.contains(_HABIT) & ~pl.col(column).str.contains(_ONCE),
            token=rewrite(pl.col(column), *_JOINT_SUBJECTS).str.extract_all(_TOKEN),
        )
        .explode("token")
        .drop_nulls("token")
        .with_columns(written=pl.col("token").str.strip_chars_start(), first=_differs("row"))
    )
    tokens = _conjugate(_choose_names(_classify(tokens)))
    space = pl.when(pl.col("token").str.starts_with(" ")).then(pl.lit(" ")).otherwise(pl.lit(""))
    output = pl.when("elided").then(pl.lit("")).otherwise(pl.coalesce(space + pl.coalesce("person", "agreed"), "token"))
    rewritten = (
        tokens.select("row", "doubt", output=output)
        .group_by("row")
        .agg(pl.col("output").str.join(), pl.col("doubt").any())
        .select("row", rewritten=pl.when(~pl.col("doubt")).then("output"))
    )
    return frame.join(rewritten, on="row", how="left", maintain_order="left")


def _differs(column: str) -> pl.Expr:
    return pl.col(column).ne_missing(pl.col(column).shift())


def _latest(value: pl.Expr, where: pl.Expr) -> pl.Expr:
    """The `value` at the last earlier word of the sentence for which `where` holds, or the empty string."""
    earlier = pl.when("first").then(pl.lit("")).when(where.shift()).then(value.shift())
    return earlier.forward_fill()


def _seen(where: pl.Expr) -> pl.Expr:
    return _latest(pl.lit("seen") + pl.col("word"), where) != ""


def _classify(tokens: pl.DataFrame) -> pl.DataFrame:
    """Look each distinct word up once, then add its neighbours."""
    written, word = pl.col("written"), pl.col("word")
    title_case = written.str.contains(r"^\p{Lu}.")
    lexicon = (
        tokens.select(written.unique())
        .with_columns(
            word=pl.when(written.is_in(["US", "ME", "IT"])).then(written).otherwise(written.str.to_lowercase())
        )
        .with_columns(
            capital=title_case & (word != _JOINT_I),
            third=inflect(word, "third"),
            past=word.is_in(verbs()["pasts"].explode().implode())
            | word.str.ends_with("ed") & inflect(word, "third").is_null(),
            own_past=inflect(word, "past") == word,
            adverb=word.str.contains(f"^{ADVERB}$"),
            modal=word.str.contains(f"^{MODAL}$"),
            auxiliary=word.str.contains(f"^{AUXILIARY}$"),
            plain_verb=word.is_in(words("extraction_verbs")),
            noun_verb=word.is_in(words("extraction_noun_verbs")),
            opens_object=word.str.contains(rf"^(?:{DETERMINER}|{PREPOSITION}|it|them|out|up|\d.*|\w+ly|\w+ing)$")
            | title_case,
            opens_clause=word.str.contains(rf"^(?:{SUBORDINATOR}|{WH_WORD}|he|she|they|we|i)$"),
            preposition=word.str.contains(f"^{PREPOSITION}$"),
            rival=word.str.contains(rf"^(?:{RELATION}s|children|people|family|team|they|them|their)$"),
        )
    )
    tokens = tokens.join(lexicon, on="written", how="left", maintain_order="left")
    last = pl.col("first").shift(-1, fill_value=True)
    return tokens.with_columns(
        before=_latest(word, ~pl.col("adverb")),
        after=pl.when(~last).then(pl.when(~pl.col("adverb") | last).then(word).backward_fill().shift(-1)).fill_null(""),
        object_follows=~last & pl.col("opens_object").shift(-1),
    )


def _choose_names(tokens: pl.DataFrame) -> pl.DataFrame:
    """Add `person`. The speaker is named first, and is "they" afterwards unless that could mean someone else."""
    word, before, after = pl.col("word"), pl.col("before"), pl.col("after")
    second = word.is_in(["you", "your", "yours", "yourself"])
    plural = word.is_in(["we", "us", "ourselves"])
    companion = (word == _JOINT_I) | (word == "with")
    tokens = tokens.with_columns(
        named=_seen(word.is_in(["i", "me"])) | (word.shift(2) == _JOINT_I),
        accompanied=_seen(word.is_in(["i", _JOINT_I]))
        & (_seen(companion) | _seen(pl.col("rival")) | _seen(word.is_in(["met", "visited", "called"]))),
        contested=(_seen(pl.col("rival") | second | plural | (word == _JOINT_I)) & (word.shift(2) != _JOINT_I))
        | word.is_in(["they", "them", "their"]).any().over("row"),
        after_name=(before == "and") & pl.col("capital").shift(2) | pl.col("capital").shift(),
        # "I cook and I bake" needs no second subject while the first clause is still the only one.
        simple=_latest(
            word,
            pl.col("opens_clause")
            | (pl.col("auxiliary") & (before != "i"))
            | word.is_in(["it", "think", "know", "hope", "not", "never"]),
        )
        == "i",
        opens_with_i=pl.when("first").then(word == "i").forward_fill(),
        subjects=(word == "i").cum_sum().over("row"),
    )
    elided = (
        (word == "i")
        & pl.col("simple")
        & pl.col("opens_with_i")
        & (pl.col("subjects") == 2)
        & word.shift().is_in(["and", "but"])
    )
    suffix = word.replace_strict(_NAMED, default=None)
    pronoun = word.replace_strict(_PRONOUNS, default=None)
    as_they = (pl.col("named") & ~pl.col("contested") & ~((word == "i") & pl.col("after_name"))) | suffix.is_null()
    as_they |= (word == "our") & pl.col("accompanied")
    person = (
        pl.when(second & suffix.is_not_null())
        .then(pl.col("listener") + suffix)
        .when(as_they & pronoun.is_not_null())
        .then(pronoun)
        .otherwise(pl.col("name") + suffix)
    )
    clause_start = (
        before.is_in(["", ",", "and", "but", "-", "hope", "know", "think", "glad", "sure", "bet"])
        | pl.col("opens_clause").shift()
    )
    verb_follows = after.str.contains(f"^{AUXILIARY}$") | after.str.ends_with("ed") & ~pl.col("preposition").shift()
    you_acts = (word == "you") & (clause_start | verb_follows | pl.col("past").shift(-1)) & (after != "")
    tokens = tokens.with_columns(person=person, elided=elided, you_acts=you_acts.fill_null(False))
    they = (pl.col("person") == "they") & ~pl.col("elided")
    return tokens.with_columns(
        number=pl.when((word == "i") & they)
        .then(pl.lit("plural"))
        .when((word == "i") | pl.col("you_acts"))
        .then(pl.lit("singular")),
        doubt=(second & pl.col("listener").is_null())
        | (plural & ~pl.col("accompanied"))
        | ((word == "you") & after.is_in(["guys", "two"]))
        | word.is_in(["yourselves", "ain't"]),
    )


def _conjugate(tokens: pl.DataFrame) -> pl.DataFrame:
    """Add `agreed`, the verbs that have to change with their subject."""
    word, before, number = pl.col("word"), pl.col("before"), pl.col("number")
    tokens = tokens.with_columns(
        governed=_latest(number.fill_null(""), ~pl.col("adverb")), subject=_latest(number, number.is_not_null())
    )
    finite = (pl.col("governed") != "") & ~pl.col("adverb")
    # After "to", a modal or another subject, a verb that follows "and" may belong to those instead.
    takes_infinitive = (
        (
            before.is_in(["to", "me", "us", "them", "him", "her", "help", "helps"])
            & pl.col("third").is_not_null()
            & (pl.col("plain_verb") | pl.col("noun_verb"))
        )
        | pl.col("modal")
        | (word == "did")
    )
    other_subject = (pl.col("opens_clause") & number.is_null() & ~word.is_in(["as", "so", "since"])) | (
        word == _JOINT_I
    )
    negated = (word == "not") & (before == "do")
    state = (
        pl.when(number.is_not_null())
        .then(number)
        .when(other_subject)
        .then(pl.lit("other"))
        .when(negated)
        .then(pl.lit("negated"))
        .otherwise(pl.lit("infinitive"))
    )
    tokens = tokens.with_columns(
        finite=finite, state=_latest(state, number.is_not_null() | other_subject | takes_infinitive | negated)
    )
    state, after = pl.col("state"), pl.col("after")
    joined = before.is_in(["and", "but", "or"]) | (
        (before == ",") & (pl.col("plain_verb") | pl.col("object_follows") | pl.col("finite").shift(2))
    )
    after_verb = (pl.col("finite") & ~pl.col("auxiliary") & ~word.is_in(_STATIVE)).shift(2) | (
        pl.col("finite").shift(4) & (word.shift(3) == ",")
    )
    verb_here = pl.col("plain_verb") | (
        pl.col("noun_verb")
        & (
            pl.col("object_follows")
            | after_verb
            | pl.col("adverb").shift()
            | word.is_in(["like", "play", "drink", "watch"]) & (after != "")
        )
    )
    surely_finite = (
        (word == "am")
        | (word.is_in(["do", "have"]) & after.is_in(["not", "been"]))
        | (word.is_in(_STATIVE) & (before == "but"))
    )
    coordinated = (
        joined
        & ~pl.col("capital")
        & (
            (verb_here & ((state == "singular") | ((state == "negated") & (before != "or") & word.is_in(_STATIVE))))
            | (surely_finite & (pl.col("subject") == "singular") & ((state != "other") | (word == "am")))
        )
    )
    present = pl.col("third").is_not_null() & (~pl.col("past") | pl.col("plain_verb") | pl.col("noun_verb"))
    undecided = pl.col("own_past") & ~pl.col("habit")
    singular = pl.coalesce(
        word.replace_strict(_SINGULAR, default=None), pl.when(present & ~undecided & ~pl.col("modal")).then("third")
    )
    agreed = (
        pl.when((pl.col("finite") & (pl.col("governed") == "singular")) | coordinated)
        .then(singular)
        .when((pl.col("finite") | joined & (word == "am")) & (pl.col("subject") == "plural"))
        .then(word.replace_strict(_PLURAL, default=None))
    )
    no_verb = pl.col("finite") & ~(pl.col("third").is_not_null() | pl.col("past") | pl.col("auxiliary"))
    stranded = number.is_not_null() & (after == "")
    return tokens.with_columns(agreed=agreed).with_columns(
        doubt=pl.col("doubt") | no_verb | stranded | ((word == "am") & joined & pl.col("agreed").is_null())
    )
