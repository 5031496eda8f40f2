"""The first person into the third: who is named, who is "they", and when the result cannot be trusted."""

import polars as pl

from memsift.transforms.extraction.agreement import conjugate
from memsift.transforms.extraction.grammar import AUXILIARY, RELATION, SUBORDINATOR, rewrite
from memsift.transforms.extraction.tokens import ahead, back, latest, seen, tokenize

_JOINT_I = "i_"  # stands for the "I" of "Alice and I", whose verb is plural already
_COMPANION = (
    rf"(?:(?i:my|our) (?:[\w-]+ {RELATION}s?|[\w-]+)(?: \p{{Lu}}\w+)?|\p{{Lu}}\w+(?: \p{{Lu}}\w+)?"
    rf"|(?i:the|an?|some) (?:\w+ )?(?:{RELATION}|team|family)s?|you|he|she)"
)
_CLAUSE_START = (
    rf"(?:^|\b(?:{SUBORDINATOR}|and|but|think|what|how|\w+day|week|month|year|\d{{4}}|[a-z]{{3,}}[^su\W]s) |[,:] | - )"
)
_JOINT_SUBJECTS = (
    (rf"^(?i:me|I|myself) and ({_COMPANION}) ({AUXILIARY}|\w+ed|went|got|met|just|both|l[io][vk]e)\b", "$1 and I $2"),
    (rf" me and (my \w+) ({AUXILIARY}|\w+ed|went|got|met)\b", f" {_JOINT_I} and $1 $2"),
    (rf"({_CLAUSE_START}{_COMPANION},? (?:and|&)) I\b", f"$1 {_JOINT_I}"),
    (r"\band I (are|were|both)\b", f"and {_JOINT_I} $1"),
    (rf"\b{_JOINT_I} am\b", "I am"),
    (rf"\b[Mm]y ([\w-]+(?: [\w-]+){{0,2}}?) and {_JOINT_I}", f"{_JOINT_I} and my $1"),
)
_HABIT = r"\b(?:every|usually|always|often|sometimes|a lot|daily|mostly|rarely|a (?:day|week|month))\b"
_ONCE = r"\b(?:19|20)\d\d\b|\b(?:just|recently|ago|last|yesterday|finally)\b"

# What follows the name that replaces each word.
_ENDINGS = {
    **dict.fromkeys(("i", _JOINT_I, "me", "you"), ""),
    **dict.fromkeys(("my", "mine", "our", "ours", "your", "yours"), "'s"),
}
_PRONOUNS = {
    "i": "they", "me": "them", "my": "their", "mine": "theirs", "myself": "themself", "yourself": "themself",
    "we": "they", "us": "them", "our": "their", "ours": "theirs", "ourselves": "themselves",
}  # fmt: skip
_SECOND_PERSON = ("you", "your", "yours", "yourself")
_FIRST_PLURAL = ("we", "us", "ourselves")
_BEFORE_SUBJECT = ("", ",", "-", "and", "but", "hope", "know", "think", "glad", "sure", "bet", "say", "said")
_THIRD_PLURAL = ("they", "them", "their")
# "Mei Tanaka" is "Mei" the second time, and "Dr Tanaka" stays whole.
_GIVEN_NAME = r"^(\p{Lu}\p{Ll}+) \p{Lu}"
_TITLED = r"^(?:Dr|Mr|Mrs|Ms|Mx|Prof|Aunt|Uncle|The|Big|Little)\b"
_PERSONS = ("i", _JOINT_I, "he", "she", *_SECOND_PERSON, *_FIRST_PLURAL)
_EMBEDDING = ("it", "think", "know", "hope")


def third_person(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    """Add `rewritten`: `column` as said of `name` to `listener`. It is null where the rewrite might be wrong.

    `named` says whether the speaker's name comes before any "they" that stands for them.
    """
    text = pl.col(column)
    habit = text.str.contains(_HABIT) & ~text.str.contains(_ONCE)
    claims = frame.select("row", "name", "listener", column, habit=habit).drop_nulls(column)
    tokens = conjugate(_mark_subjects(_choose_names(tokenize(claims, rewrite(text, *_JOINT_SUBJECTS)))))
    space = pl.when(pl.col("token").str.starts_with(" ")).then(pl.lit(" ")).otherwise(pl.lit(""))
    output = pl.when(~pl.col("elided")).then(pl.coalesce(space + pl.coalesce("person", "agreed"), "token"))
    rewritten = (
        tokens.select("row", "named", output=output, doubt=pl.col("unknown_person") | pl.col("unknown_verb"))
        .group_by("row")
        .agg(pl.col("output").str.join(), pl.col("doubt").any(), pl.col("named").first())
        .select("row", "named", rewritten=pl.when(~pl.col("doubt")).then("output"))
    )
    return frame.join(rewritten, on="row", how="left", maintain_order="left")


def _choose_names(tokens: pl.DataFrame) -> pl.DataFrame:
    """Add `person`. The speaker is named first, and is "they" afterwards unless that could mean someone else."""
    word, name = pl.col("word"), pl.col("name")
    second, plural, joint = word.is_in(_SECOND_PERSON), word.is_in(_FIRST_PLURAL), word == _JOINT_I
    tokens = tokens.with_columns(
        acted=seen(word.is_in(["i", "me"])),
        mentioned=seen(word.is_in(["i", "me", "my", "mine", _JOINT_I]) | ((word == "our") & (pl.col("place") == 0))),
        other_person=seen(pl.col("relation") | pl.col("capital") & (pl.col("place") > 0) | word.is_in(["he", "she"])),
        latest_person=latest(word, word.is_in(_PERSONS) | pl.col("group") | pl.col("relation")),
        other_group=seen(pl.col("group") | second | plural | joint),
        any_they=word.is_in(_THIRD_PLURAL).any().over("row"),
        ending=word.replace_strict(_ENDINGS, default=None),
        pronoun=word.replace_strict(_PRONOUNS, default=None),
    )
    mentioned, ending, pronoun = pl.col("mentioned"), pl.col("ending"), pl.col("pronoun")
    # In "Ana's sister says they are late" it is the sister who is late, and in "Ana's budget for their trip" it is Ana.
    known = pl.col("acted") | (mentioned & ~pl.col("other_person"))
    beside_name = (word == "i") & (back(pl.col("capital")) | (back(word == "and") & back(pl.col("capital"), 2)))
    beside_name &= ~back(pl.col("preposition"), 3)
    tokens = tokens.with_columns(
        clear=(known & ~pl.col("other_group") & ~pl.col("any_they") & ~beside_name)
        | back(joint, 2)
        | ((word == "my") & (pl.col("latest_person") == "i")),
        named=~((plural | ((word == "our") & (pl.col("place") > 0))) & ~mentioned).any().over("row"),
        given=pl.when(~name.str.contains(_TITLED)).then(name.str.extract(_GIVEN_NAME)),
    )
    shared = (word == "our") & (pl.col("place") > 0) & (mentioned | ~pl.col("named")) & ~pl.col("any_they")
    short_name = pl.when(mentioned | ~pl.col("named")).then("given")
    return tokens.with_columns(
        person=pl.when(second & ending.is_not_null())
        .then(pl.col("listener") + ending)
        .when(pronoun.is_not_null() & (pl.col("clear") | ending.is_null() | shared))
        .then(pronoun)
        .otherwise(pl.coalesce(short_name, name) + ending),
        unknown_person=(second & pl.col("listener").is_null())
        | ((plural | ~pl.col("named")) & pl.col("any_they"))
        | ((word == "you") & pl.col("after").is_in(["guys", "two"]))
        | ((word == "yourself") & ~seen(word == "you"))
        | (word == "yourselves"),
    )


def _mark_subjects(tokens: pl.DataFrame) -> pl.DataFrame:
    """Add the `number` that a rewritten subject demands of its verb, and whether the subject is `elided`."""
    word, before, after = pl.col("word"), pl.col("before"), pl.col("after")
    is_i = word == "i"
    # "I cook and I bake" needs no second subject while the first clause is still the only one.
    interrupts = pl.col("opens_clause") | (pl.col("auxiliary") & (before != "i")) | word.is_in(_EMBEDDING)
    interrupts |= back(word.is_in(["and", "but", "so"])) & word.is_in(["my", "our", "the"])
    only_clause = seen(is_i & (pl.col("place") == 0)) & ~seen(interrupts & (pl.col("place") > 0))
    tokens = tokens.with_columns(
        elided=is_i & only_clause & back(word.is_in(["and", "but"])) & ~back(pl.col("modal"), 2)
    )

    opens_clause = before.is_in(_BEFORE_SUBJECT) | back(pl.col("opens_clause"))
    verb_follows = ahead(pl.col("auxiliary") | pl.col("past")) & ~back(pl.col("preposition"))
    verb_follows |= after.is_in(["are", "were"]) & (before == "like")
    you_act = (word == "you") & (opens_clause | verb_follows) & (after != "")
    return tokens.with_columns(
        number=pl.when(is_i & (pl.col("person") == "they") & ~pl.col("elided"))
        .then(pl.lit("plural"))
        .when(is_i | you_act)
        .then(pl.lit("singular")),
        other_subject=(word == _JOINT_I) | (pl.col("opens_clause") & ~word.is_in(["i", "as", "so", "since"])),
    )
