"""The first person into the third: who is named, which verbs agree, and when only a quote is safe."""

import polars as pl

from memsift.transforms.english.dates import dated
from memsift.transforms.english.lexicon import (
    AUXILIARIES,
    BE,
    HE,
    I_FORMS,
    NOUNS,
    PLURAL,
    POINTING,
    SECOND_PERSON,
    SHE,
    SINGULAR,
    THEY,
    VERBS,
    capitalised,
    is_known,
    is_past,
    is_third_person,
    third_person,
)
from memsift.transforms.english.people import PERSON, is_relation
from memsift.transforms.english.tags import WORD_CLASS
from memsift.transforms.english.words import (
    CLASS,
    LOWER,
    PLACE,
    WRITTEN,
    ahead,
    anywhere,
    back,
    following,
    joined,
    latest,
    numbered,
    seen,
)

# Letters of a dead script stand for names, until it is known which of a memory's is the first.
FULL_NAME, GIVEN_NAME, LISTENER = (chr(0x10000 + number) for number in range(3))

_ENDINGS = {"i": "", "i'm": " is", "im": " is", "i've": " has", "ive": " has", "i'll": " will", "i'd": " would"}
_ENDINGS |= {"me": "", "my": "'s", "mine": "'s", "you": "", "your": "'s"}
_PRONOUNS = {
    "i": "they", "i'm": "they are", "im": "they are", "i've": "they have", "ive": "they have", "i'll": "they will",
    "i'd": "they'd", "me": "them", "my": "their", "mine": "theirs", "myself": "themself",
    **{word: word.replace("we", "they") for word in PLURAL[:5]},
    "us": "them", "our": "their", "ours": "theirs", "ourselves": "themselves",
}  # fmt: skip
_AFTER_NAME = {
    "am": "is", "are": "is", "were": "was", "have": "has", "do": "does", "don't": "doesn't", "dont": "doesn't",
    "haven't": "hasn't", "havent": "hasn't", "wanna": "wants to", "gotta": "has to",
}  # fmt: skip
_AFTER_THEY = {"am": "are", "was": "were", "wasn't": "weren't"}
_UNCHANGING = r"n't$|^(?:was|cannot|cant|wont|didnt|wasnt|couldnt|wouldnt|can|could|will|would|should|might|may|must)$"
_DEMONSTRATIVES = ("this", "that", "these", "those")
_FUNCTION_WORDS = ("determiner", "pronoun", "preposition", "subordinator", "conjunction")
_ADVERB = (CLASS == "adverb") & ~LOWER.is_in(["not", *AUXILIARIES]) & ~LOWER.str.contains(_UNCHANGING)
_CONTRACTED = LOWER.str.contains(r"'(?:m|ve|ll|d|re)$|^(?:im|ive|its|thats|theres|hes|shes|theyre)$")


def restore_subject(words: pl.DataFrame) -> pl.DataFrame:
    """Put back the "I" of "moved to Leeds", and the "I'm" of "moving to Leeds"."""
    leading = ~seen(~_ADVERB)
    verb = leading & ~_ADVERB
    finite = CLASS.is_in(["present", "past", "modal"]) | (is_past(LOWER) & (CLASS != "infinitive"))
    finite |= (pl.col("fact") > 0) & third_person(LOWER).is_not_null()  # no order follows "I live in Hull and"
    state = anywhere(leading & pl.col("lacks_am")) | (CLASS == "gerund")
    state |= (CLASS == "participle") & LOWER.str.ends_with("ing")
    dropped = anywhere(leading & pl.col("speakers")) & ~PERSON & ~LOWER.is_in([*SINGULAR, *PLURAL, "is", "has"])
    dropped &= ~pl.col("instruction")  # "Do not push" is no "I do not push"
    # In "Moving house was hard" and "Drew from sales left", a later verb shows that nothing was dropped.
    inflected = CLASS.is_in(["present", "past", "modal"])
    new_subject = (CLASS == "subordinator") | ((CLASS == "pronoun") & (pl.col("subject") | ~back(CLASS == "gerund")))
    pause = (CLASS == "conjunction") | ~pl.col("is_word")
    later_verb = following(inflected, inflected | new_subject | pause).fill_null(False)
    later_verb |= (CLASS == "gerund") & following(inflected & ~pl.col("speakers"), inflected | new_subject).fill_null(
        False
    )
    # "Driving home, I listen to podcasts" has its subject.
    before_subject = following(ahead(LOWER == "i") & (LOWER == ","), ~pl.col("is_word")).fill_null(False)
    later_verb |= (CLASS == "gerund") & before_subject
    subject = (
        pl.when(LOWER == "am")
        .then(pl.lit("I"))
        .when(state)
        .then(pl.when(CLASS.is_in(["gerund", "adjective", "participle", "past", "preposition"])).then(pl.lit("I'm")))
        .when((CLASS == "participle") & ~is_past(LOWER))
        .then(pl.lit("I've"))
        .when(finite)
        .then(pl.lit("I"))
    )
    words = words.with_columns(restored=pl.when(verb & dropped & ~later_verb).then(subject))
    words = words.with_columns(pl.col("restored").max().over("unit"))
    opening = pl.col("restored").is_not_null() & (PLACE == 0)
    added = words.filter(opening).with_columns(
        written="restored",
        word=pl.col("restored").str.to_lowercase(),
        word_class=pl.lit("pronoun", WORD_CLASS),
        place=pl.lit(-1, pl.Int64),
        subject=True,
        speakers=False,
    )
    rest = words.with_columns(
        gap=pl.when(opening).then(pl.lit(" ")).otherwise("gap"),
        written=pl.when(opening).then(_uncapitalised()).otherwise(WRITTEN),
    )
    return numbered(pl.concat([added, rest]).sort("unit", "place").drop("restored"))


def voices(words: pl.DataFrame) -> pl.DataFrame:
    """For each `unit`, the `claim` as the speaker put it, and `told`, the same of them, which is null where in doubt.

    `quoted` is the claim with its dates resolved. `reported` says that `told` has to follow "Ana said".
    The words carry `listener` and `habit`.
    """
    # After a name that it does not know, the selector can take "likes" for a noun.
    after_name = (PLACE == 1) & back(pl.col("capital") & ~CLASS.is_in([*_FUNCTION_WORDS, "adjective"]))
    misread = after_name & is_third_person(LOWER) & ahead(pl.col("is_word")) & ~anywhere(CLASS.is_in(VERBS))
    words = words.with_columns(
        pl.when(misread).then(pl.lit("present", WORD_CLASS)).otherwise(CLASS).alias("word_class")
    )
    words = _with_verbs(_with_persons(words))
    verb = CLASS.is_in(VERBS) | LOWER.is_in(["'s", "from"])
    before_verb = ahead(verb) | (ahead(_ADVERB) & following(verb | is_third_person(LOWER), ~_ADVERB).fill_null(False))
    opens_as_name = PERSON | (CLASS == "name") | (pl.col("capital") & ~CLASS.is_in([*_FUNCTION_WORDS, "gerund"]) & (
        before_verb & ~LOWER.is_in([*THEY, "it", "there"])
    ))  # fmt: skip
    speaker = LOWER.is_in([*SINGULAR, *PLURAL])
    words = words.with_columns(
        reported=pl.when(anywhere(speaker))
        .then(anywhere(LOWER.is_in(PLURAL) & ~seen(LOWER.is_in(SINGULAR))))
        .otherwise(~anywhere((PLACE == 0) & opens_as_name)),
    )
    ordinary = CLASS.is_in([*_FUNCTION_WORDS, "adverb"])
    as_typed = (
        pl.when(pl.col("reported") & (PLACE == 0) & ~opens_as_name)
        .then(_uncapitalised())
        .when((PLACE == 0) & ordinary)
        .then(capitalised(WRITTEN))
        .otherwise(WRITTEN)
    )
    is_clause = (pl.col("subject") | ((PERSON | (LOWER == "my")) & (PLACE == 0))).any() & (
        CLASS.is_in(VERBS) | _CONTRACTED
    ).any()
    is_clause |= LOWER.is_in(I_FORMS).first() | (pl.col("opens_as_name").first() & CLASS.is_in(VERBS).any())
    asks = (LOWER == "?").any() | (CLASS.first().is_in(["infinitive", "modal"]) & ~pl.col("opens_as_name").first())
    asks |= (LOWER == "please").any() | (CLASS.is_in(VERBS) & (LOWER.shift(-1) == "me") & (LOWER.shift() == ",")).any()
    asks |= LOWER.first().str.ends_with("n't") & LOWER.is_in(["we", "you", "it", *THEY]).slice(1, 1).any()
    return (
        words.with_columns(
            told=dated(pl.coalesce("swapped", "agreed", as_typed)),
            opens_as_name=opens_as_name,
            dangles=LOWER.is_in(POINTING) & (CLASS != "subordinator") & ~seen(CLASS.is_in([*NOUNS, "gerund"])),
        )
        .group_by("unit", maintain_order=True)
        .agg(
            pl.col("row", "fact", "borrowed", "reported").first(),
            claim=joined(WRITTEN),
            quoted=joined(dated(WRITTEN)),
            told=pl.when(is_clause & ~asks & ~pl.col("doubt").any()).then(joined(pl.col("told"))),
            asks=(LOWER == "?").any(),
            points=(
                LOWER.is_in([*HE, *SHE, *THEY, "here"]) | (LOWER.is_in(_DEMONSTRATIVES) & (CLASS == "pronoun"))
            ).first(),
            dangles=pl.col("dangles").any(),
            has_orphan=pl.col("is_orphan").any(),
            complete=(pl.col("opens_as_name") | (LOWER == "you")).first() & ~LOWER.is_in(POINTING).any(),
            first=pl.col("start").min(),
            last=(pl.col("start") + WRITTEN.str.len_chars()).last(),
        )
    )


def _with_persons(words: pl.DataFrame) -> pl.DataFrame:
    """Add `swapped`. The speaker is named first, and is "they" afterwards unless that could mean someone else."""
    singular, plural, someone = LOWER.is_in(SINGULAR), LOWER.is_in(PLURAL), PERSON | is_relation()
    # "You" is often anyone, so it is the listener only where it opens a statement that also has the speaker.
    listener = (
        (PLACE == 0)
        & LOWER.is_in(["you", "your"])
        & pl.col("listener").is_not_null()
        & anywhere(LOWER.is_in(["me", "my"]))
    )
    named = seen(singular)
    clear = named & ~anywhere(LOWER.is_in(THEY)) & ~seen(someone | plural | listener)
    clear |= (LOWER == "my") & latest(LOWER.is_in(I_FORMS), singular | plural | someone) & ~anywhere(LOWER.is_in(THEY))
    with_others = back(pl.col("capital") | pl.col("subject"), 2) | (back(LOWER == "my", 3) & (LOWER == "i"))
    clear &= ~(back(LOWER == "and") & with_others & LOWER.is_in(I_FORMS))
    done = CLASS.is_in(["participle", "past"]) & (third_person(LOWER).is_null() | is_past(LOWER)) & (LOWER != "be")
    perfect = (LOWER == "i'd") & following(done | (LOWER == "better"), ~_ADVERB)
    ending = pl.when(perfect).then(pl.lit(" had")).otherwise(LOWER.replace_strict(_ENDINGS, default=None))
    words = words.with_columns(
        swapped=pl.when(listener)
        .then(LISTENER + ending)
        .when(plural | (singular & clear) | (LOWER == "myself"))
        .then(LOWER.replace_strict(_PRONOUNS, default=None))
        .when(singular)
        .then(pl.when(named).then(pl.lit(GIVEN_NAME)).otherwise(pl.lit(FULL_NAME)) + ending)
    )
    return words.with_columns(
        doubt=(LOWER.is_in(SECOND_PERSON) & pl.col("swapped").is_null())
        | (plural & anywhere(LOWER.is_in(THEY)))
        | ((LOWER == "us") & named & ahead(LOWER == "to"))  # "Ana wants them to" would leave her out
        | ((LOWER == "myself") & ~named)
        | (_only_addressed() & ~anywhere(singular | plural))
        | (LOWER.is_in(["he", "she", *THEY, *BE]) & (PLACE == 0))
        | (singular & CLASS.is_in(["noun", "name", "number"]) & LOWER.is_in(["i", "mine"]))
        | ((LOWER == "let") & ahead(LOWER == "'s") & ~(pl.col("capital") & (PLACE > 0)))
    )


def _only_addressed() -> pl.Expr:
    """Whether this word follows opening mentions that are not its subject, as in "@Noor glad to join"."""
    mention = WRITTEN.str.starts_with("@")
    follows = back(mention) & ~mention & ~seen(~mention)
    return (
        follows
        & CLASS.is_in(["adjective", "participle", "gerund", "determiner", "noun", "nouns"])
        & ~PERSON
        & ~is_third_person(LOWER)
    )


def _with_verbs(words: pl.DataFrame) -> pl.DataFrame:
    """Add `agreed`: the new form of each verb whose subject was "I"."""
    after_and = back(LOWER.is_in(["and", "&"]))
    joint = (after_and & back(pl.col("subject")) & back(pl.col("subject"), 2)) | ahead(LOWER.is_in(["and", "both"]))
    joint |= after_and & (ahead(LOWER.is_in(["are", "were"])) | ~seen(CLASS.is_in(VERBS) | _CONTRACTED))
    joint |= after_and & back(LOWER == "my", 3) & back(CLASS == "subordinator", 4)
    is_subject = (LOWER == "i") | ((LOWER == "you") & pl.col("swapped").is_not_null())
    words = words.with_columns(
        joint=joint, single=is_subject & ~joint, as_they=pl.col("swapped").str.starts_with("they")
    )
    own_verb = latest(pl.col("single"), ~_ADVERB).fill_null(False) & ~_ADVERB
    last_is_own = latest(own_verb & ~LOWER.is_in(AUXILIARIES) & (CLASS == "present"), CLASS.is_in(VERBS)).fill_null(
        False
    )
    further = pl.col("speakers") | back(pl.col("speakers") & _ADVERB) | (last_is_own & (CLASS == "present"))
    further |= (
        back(CLASS == "conjunction")
        & ~pl.col("capital")
        & ((last_is_own & (CLASS == "infinitive")) | _goes_on(own_verb))
    )
    further &= third_person(LOWER).is_not_null() | LOWER.is_in(list(_AFTER_NAME))
    further &= (CLASS.is_in(VERBS) | (CLASS == "noun")) & latest(
        LOWER.is_in(["and", "but", "or", ",", "so", "&"]), ~_ADVERB
    ).fill_null(False)
    further &= latest(~pl.col("joint"), LOWER.is_in(I_FORMS)).fill_null(False)
    as_they = latest(pl.col("as_they"), LOWER.is_in(I_FORMS)).fill_null(False)
    words = words.with_columns(own_verb=own_verb, agrees=own_verb | further, as_they=as_they)

    # "I read" is a past unless it tells of a habit.
    in_story = following((CLASS == "past") & after_and, CLASS.is_in(VERBS)).fill_null(False)
    past = is_past(LOWER) & ~(third_person(LOWER).is_not_null() & (CLASS != "past") & ~in_story & pl.col("habit"))
    stays = past | LOWER.str.contains(_UNCHANGING) | (CLASS.is_in(["past", "modal"]) & third_person(LOWER).is_null())
    regular = pl.when(CLASS == "present", ~is_known(LOWER), ~ahead(CLASS.is_in(VERBS))).then(
        LOWER.str.extract(r"^[a-z]*[^sxzhy\W]$", 0) + "s"
    )
    after_name = pl.coalesce(
        LOWER.replace_strict(_AFTER_NAME, default=None),
        pl.when(stays).then(WRITTEN).otherwise(pl.coalesce(third_person(LOWER), regular)),
    )
    agreed = pl.when("as_they").then(LOWER.replace_strict(_AFTER_THEY, default=None)).otherwise(after_name)
    words = words.with_columns(agreed=pl.when("agrees").then(agreed))
    unknown_verb = pl.col("own_verb") & pl.col("agreed").is_null() & ~(pl.col("as_they") & pl.col("is_word"))
    inverted = (LOWER == "i") & back(LOWER.is_in(["am", "do", "can", "should", "did", "could"]))
    stranded = pl.col("single") & following(PLACE, ~_ADVERB).is_null()
    # "...the songs Noor and I write" may have one subject or two.
    unsure = (
        pl.col("single") & after_and & back(PERSON | is_relation(), 2) & ~pl.col("subject") & ahead(CLASS == "present")
    )
    left_over = (LOWER == "am") & pl.col("agreed").is_null() & ~back(CLASS == "number")
    return words.with_columns(doubt=pl.col("doubt") | unknown_verb | inverted | stranded | unsure | left_over)


def _goes_on(own_verb: pl.Expr) -> pl.Expr:
    """Whether this is a verb in the present whose nearest subject is "I"."""
    subject = pl.col("subject") | LOWER.is_in([*I_FORMS, *PLURAL, *THEY, "you", "who", "that", "which"])
    negated = LOWER.is_in(["haven't", "havent", "don't", "dont"])
    first = (
        (CLASS == "present")
        & ~back(LOWER == ",", 2)
        & ~seen(CLASS.is_in(["present", "infinitive", "modal"]) & ~own_verb)
    )
    return (negated | first) & latest(LOWER.is_in(I_FORMS), subject).fill_null(False)


def _uncapitalised() -> pl.Expr:
    return pl.when(WRITTEN.str.contains(r"^\p{Lu}[\p{Ll}'’]*$")).then(WRITTEN.str.to_lowercase()).otherwise(WRITTEN)
