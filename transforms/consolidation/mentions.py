"""Find the people whom a claim mentions.

Nothing here knows the scope, so a name is only a candidate: `people` decides who it is, and whether it is anyone.
"""

import polars as pl

from memsift.transforms.consolidation.lexicon import CAPITALISED, EDGE, WORD, among, listed, name_key
from memsift.transforms.consolidation.personhood import acts_as_person, could_be_name, is_given_name, suggests_person
from memsift.transforms.consolidation.subjects import ADVERB, AGED, GROUP, MY, NAME, QUALITY, RELATIONS, TITLE, VERB

MENTION = pl.Struct(
    {
        # subject: whom the memory is about. companion: a subject too, if it turns out to be a person.
        # passing: only tells who someone is. thing: a name that is used as no person's would be.
        "role": pl.String,
        "acts": pl.Boolean,  # whether it is the grammatical subject, whose slots the claim fills
        "kind": pl.String,  # self, you, unknown (he or she), group, pet or person
        "name": pl.String,
        "relation": pl.String,
        "owner": pl.String,  # whose relation it is; null for the speaker's
        "sure": pl.Boolean,  # whether the sentence alone shows that this is a person
        "likely": pl.Boolean,  # whether it suggests so
    }
)

# Words that tell one sister from another, and so belong to the relation.
DISTINCTION = rf"(?:{AGED}|older|oldest|elder|eldest|younger|youngest|little|big|other|middle|former|old) "
# "You can rent a boat there" is about anyone.
ANYONE_CAN = rf"^(?:{ADVERB} )?(?:can|cannot|could|would|should|know|get|go|have to|need|put|see|do not|will)"
SOCIAL = (
    r"(?:(?:married|engaged) to|dating|married|"
    r"(?:lunch|dinner|coffee|drinks|date|broke up|in love|friends|moved in|moving in|lives?) with)"
)

PHRASE, PREDICATE, STATED, SAID = pl.col("phrase"), pl.col("predicate"), pl.col("subjects"), pl.col("said")


def mentions(claims: pl.DataFrame) -> pl.DataFrame:
    """One row for each mention in claims that `split` has been through: its claim's `row`, and MENTION's fields."""
    found = [_actors(claims), _parties(claims), _companions(claims), _introductions(claims)]
    phrases = pl.concat(found, how="diagonal").with_columns(pl.col("acts").fill_null(False))
    described = phrases.join(_describe(phrases.select(PHRASE.unique())), on="phrase", maintain_order="left")
    acts, possible = pl.col("acts"), pl.col("possible")
    sure = pl.col("certain").fill_null(False) | pl.col("titled") | pl.coalesce(pl.col("human") & possible, "given")
    # In "Alice and Thandiwe" and "Thandiwe and I", one person vouches for the other.
    company = (acts & (sure | (pl.col("kind") == "self"))).any().over("row")
    beside_thing = (acts & ~possible & ~sure & (pl.col("kind") == "person")).any().over("row") & acts
    likely = pl.col("likely") | (acts & (acts & pl.col("likely")).any().over("row"))
    described = described.with_columns(
        sure=(sure | (company & acts & possible)).fill_null(False),
        likely=(likely & possible & pl.col("human").is_null() & ~beside_thing).fill_null(False),
    )
    everything = pl.concat([described, _things(claims)], how="diagonal")
    return everything.select("row", *(field.name for field in MENTION.fields))


def _actors(claims: pl.DataFrame) -> pl.DataFrame:
    """Each actor's `phrase`, and whether what is said of it is `human`: true, false, or null for no sign."""
    actors = claims.select("row", "subjects", "predicate", phrase="actors").explode("phrase")
    anyone = (PHRASE.str.to_lowercase() == "you") & PREDICATE.str.contains(ANYONE_CAN)
    # Most claims are about "I", and are spared the long patterns.
    predicate = pl.when(PHRASE != "I").then(PREDICATE)
    return actors.select(
        "row",
        phrase=pl.when(anyone).then(pl.lit("one")).otherwise(PHRASE),
        # An extractor that names the subjects has the last word on them.
        role=pl.when(STATED.is_null()).then(pl.lit("subject")).otherwise(pl.lit("passing")),
        acts=True,
        human=acts_as_person(predicate),
        likely=suggests_person(PHRASE, predicate),
    )


def _parties(claims: pl.DataFrame) -> pl.DataFrame:
    """The subjects that an extractor stated, or else those that are not actors."""
    # The speaker witnessed "Bob lent me a bike".
    witnessed = PREDICATE.str.contains(rf"^{VERB} (?:me|us){EDGE}") & ~PREDICATE.str.contains("^(?:told|tells) ")
    parties = pl.concat_list("named", pl.when(witnessed).then(pl.lit("I")))
    phrases = claims.select("row", phrase=pl.coalesce(STATED, parties)).explode("phrase").drop_nulls()
    return phrases.with_columns(role=pl.lit("subject"), certain=True)


def _companions(claims: pl.DataFrame) -> pl.DataFrame:
    """Those who take part: "I run a shop with Bob" says what "Bob and I run a shop" does."""
    link = rf"{EDGE}(?P<link>{SOCIAL}|with) "
    someone = rf"(?:me|us|{MY} {QUALITY}{listed(*RELATIONS)}(?: {NAME})?|{NAME})"
    parts = PREDICATE.str.extract_groups(
        rf"{link}(?P<first>{someone})(?: and (?P<second>{someone}))?(?:[ ,;!]|\.?$)"
    ).struct.unnest()
    return (
        claims.filter(STATED.is_null(), PREDICATE.str.contains(link))
        .select("row", parts)
        .select("row", phrase=pl.concat_list("first", "second"), likely=pl.col("link") != "with")
        .explode("phrase")
        .drop_nulls("phrase")
        .with_columns(role=pl.lit("companion"))
    )


def _things(claims: pl.DataFrame) -> pl.DataFrame:
    """The names in "I use Zotero" and "a flat in Tromsø"."""
    lead = r"(?:in|at|on|via|the|an?|use[sd]?|using|install(?:ed|ing)?|tried|near) "
    names = SAID.str.extract_all(rf"{EDGE}{lead}{CAPITALISED}(?:[ ,.]|$)")
    return (
        claims.select("row", name=names)
        .explode("name")
        .drop_nulls()
        .with_columns(pl.col("name").str.extract(" ([^ ,.]+)"), role=pl.lit("thing"), kind=pl.lit("person"), acts=False)
    )


def _introductions(claims: pl.DataFrame) -> pl.DataFrame:
    """Each `phrase` like "my sister Priya" that a claim holds, however it was put."""
    relation = rf"{QUALITY}{listed(*RELATIONS, 'consolidation/pets')}"
    called = r"(?:,| is| is (?:called|named)|'s name is|,? (?:called|named))?"
    said = SAID.str.replace_all(rf"({NAME})(?: is(?: now)?|,) ({MY} {relation})(?:[.,!]|$)", "$2, $1, ")
    said = said.str.replace_all(rf"{EDGE}an? (?:{WORD} )?({relation},? (?:called|named) )", "my $1")
    first = name_key(PHRASE.str.extract(rf" ({CAPITALISED})"))
    # After a comma or "is", a capital may begin anything: "Thanks, my friend, Great to hear".
    doubtful = PHRASE.str.contains(rf"(?:,| is) {CAPITALISED}") & ~PHRASE.str.contains(listed("consolidation/pets"))
    post = SAID.str.extract(rf"^((?:{MY}|{NAME}'s) {relation})")
    return (
        claims.filter(SAID.str.contains(rf"{EDGE}{listed(*RELATIONS, 'consolidation/pets')}{EDGE}"))
        .select("row", phrase=said.str.extract_all(rf"{EDGE}{MY} {relation}{called} {NAME}"))
        .explode("phrase")
        .filter(
            ~among(first, "consolidation/not_names", "consolidation/regions"),
            ~doubtful | among(first, "consolidation/given_names"),
        )
        .select("row", PHRASE.str.replace(rf"{called} ({NAME})$", " $1"))
        .vstack(claims.drop_nulls("named").select("row", phrase=post + " " + pl.col("named")))
        .drop_nulls()
        .with_columns(role=pl.lit("passing"))
    )


def _describe(phrases: pl.DataFrame) -> pl.DataFrame:
    """What each distinct `phrase` refers to, and how far its words alone suggest a person."""
    lower, name, noun = PHRASE.str.to_lowercase(), pl.col("name"), pl.col("noun").str.to_lowercase()
    parts = PHRASE.str.replace(
        "^(?i)(m[ou]m|dad|grandma|grandpa|granny|hubby|wife|husband|boss)$", "my $1"
    ).str.extract_groups(
        rf"^(?:(?i-u:my|our|one of my|a) (?P<through>[a-z -]+'s )?|(?P<owner>.+)'s )(?P<quality>{QUALITY})"
        rf"(?P<noun>{listed(*RELATIONS, 'consolidation/pets')})(?: of mine)?(?:,? (?P<named>.+))?$"
    )
    distinction = pl.col("quality").str.extract(f"({DISTINCTION})")
    pronouns = {"you": "you", "he": "unknown", "she": "unknown"} | dict.fromkeys(
        ("i", "me", "myself", "we", "us"), "self"
    )
    kind = pl.coalesce(
        lower.replace_strict(pronouns, default=None, return_dtype=pl.String),
        pl.when(among(noun, "consolidation/pets")).then(pl.lit("pet")),
        pl.when(lower.str.contains(f"^{GROUP}$")).then(pl.lit("group")),
        pl.lit("person"),
    )
    return (
        phrases.with_columns(parts.struct.unnest())
        .with_columns(
            kind=kind,
            name=pl.when(kind == "group")
            .then(lower.str.replace("(?:whole|entire) ", ""))
            .when(noun.is_not_null())
            .then("named")
            .when(kind == "person")
            .then(PHRASE),
            relation=pl.col("through").fill_null("") + distinction.fill_null("") + noun,
        )
        .with_columns(
            titled=noun.is_not_null() | PHRASE.str.contains(f"^(?:@|{TITLE})"),
            possible=could_be_name(name),
            given=is_given_name(name),
        )
    )
