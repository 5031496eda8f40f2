"""Find the people whom a claim mentions.

Nothing here knows the scope, so a name is only a candidate: `people` decides who it is, and whether it is anyone.
"""

import polars as pl

from memsift.transforms.consolidation.lexicon import CAPITALISED, EDGE, WORD, among, listed, name_key
from memsift.transforms.consolidation.subjects import ADVERB, GROUP, MY, NAME, QUALITY, RELATIONS, TITLE, VERB

MENTION = pl.Struct(
    {
        "role": pl.String,  # actor (the grammatical subject), party (also a subject of the memory) or passing
        "kind": pl.String,  # self, you, unknown (he or she), group, pet or person
        "name": pl.String,
        "relation": pl.String,
        "owner": pl.String,  # whose relation it is; null for the speaker's
        "sure": pl.Boolean,  # whether the sentence alone shows that this is a person
    }
)

# Words that tell one sister from another, and so belong to the relation.
DISTINCTION = r"(?:older|oldest|elder|eldest|younger|youngest|little|big|other|middle|former|old) "
HUMAN_ACT = (
    r"(?:likes|loves|hates|enjoys|prefers|dislikes|adores|lives|lived|studies|studied|speaks|eats|drinks|cooks|sings|"
    r"drives an?|smokes|married|graduated|retired|resigned|quit|adopted an?|told|grew up|gave birth|passed away|"
    r"[a-z]+ (?:his|her)|works (?:at|as|from home|remotely|nights|part)|turn(?:s|ed) [0-9]+|had a baby|"
    r"plays (?:the (?:[a-qs-z]|rec)[a-z]+|chess|tennis|golf|football|soccer|guitar|piano|drums|bass)|"
    r"(?:does not|never|cannot|no longer) (?:like|eat|drink|live|drive|stand|swim|speak|smoke)s?|"
    rf"has (?:an?|two|three) (?:{WORD} )?(?:dog|cat|kid|son|daughter|baby|children|allergy|degree|phd)s?|"
    r"has (?:diabetes|asthma|cancer)|the (?:birthday|wedding|favou?rite|phone number|email|dog|cat|surgery)|"
    r"(?:is|was|got|is getting) (?:an? )?(?:allergic|pregnant|married|engaged|divorced|promoted|born|vegan|"
    r"vegetarian|afraid|sick|learning|studying|training for|dating|expecting|left-handed|[0-9]+ years old|"
    rf"on (?:{WORD} )?(?:leave|vacation|holiday)))"
)
# Firms and programs do these too, so they count only for a word that is not shaped like the name of a thing.
LIKELY_HUMAN_ACT = (
    r"(?:(?:moved|relocated|is moving|went|flew|is flying|is going) to (?:the )?[A-Z][a-z]*|bought an?|got an?|"
    r"(?:runs|owns|manages|leads|coaches|teaches|started|opened|founded|wrote) (?:an?|the|our)|teaches [a-z]+|"
    r"joined|left the|is (?:leaving|joining|visiting|writing|working on|from)|wants to|works (?:in|on the)|"
    r"ran (?:an?|the)|volunteers|collects|paints|bakes|won (?:an?|the)|finished)"
)
THING_SHAPE = r"^[^ ]+(?:[^s]s|ing|tion|ment|ness|ity|ex|ix|tech|corp|soft|ware|ify|ly|base|[A-Z0-9][a-z]*)$"
THING_NOUN = (
    r"(?:city|town|village|country|state|place|capital|company|startup|brand|tool|app|library|language|framework|"
    r"database|product|project|service|model|book|film|movie|show|game|band|song|album|restaurant|month|cluster|server)"
)
LANDMARK = r" (?:Street|Road|Park|Beach|Lake|Falls|City|University|College|School|Hospital|Inc|Ltd|Corp|Labs)$"
# "You can rent a boat there" is about anyone.
ANYONE_CAN = rf"^(?:{ADVERB} )?(?:can|cannot|could|would|should|know|get|go|have to|need|put|see|do not|will)"

PHRASE, PREDICATE, STATED = pl.col("phrase"), pl.col("predicate"), pl.col("subjects")


def mentions(claims: pl.DataFrame) -> pl.DataFrame:
    """One row for each mention in claims that `split` has been through: its claim's `row`, and MENTION's fields."""
    # The speaker witnessed "Bob lent me a bike".
    witnessed = PREDICATE.str.contains(rf"^{VERB} (?:me|us){EDGE}") & ~PREDICATE.str.contains("^(?:told|tells) ")
    parties = pl.concat_list("named", pl.when(witnessed).then(pl.lit("I")))
    parties = claims.select("row", phrase=pl.coalesce(STATED, parties)).explode("phrase").drop_nulls()
    phrases = pl.concat(
        [
            _actors(claims),
            parties.with_columns(role=pl.lit("party"), human=True),
            _introductions(claims).with_columns(role=pl.lit("passing"), human=True),
        ]
    )
    described = phrases.join(_describe(phrases.select(PHRASE.unique())), on="phrase", maintain_order="left")
    role, possible = pl.col("role"), pl.col("possible")
    sure = pl.col("certain") | (role == "party") | pl.coalesce(pl.col("human") & possible, "likely")
    # In "Alice and Thandiwe" and "Thandiwe and I", one person vouches for the other.
    company = ((role == "actor") & (sure | (pl.col("kind") == "self"))).any().over("row")
    sure = (sure | (company & possible)).fill_null(False)
    return described.with_columns(sure=sure).select("row", *(field.name for field in MENTION.fields))


def _actors(claims: pl.DataFrame) -> pl.DataFrame:
    """Each actor's `phrase`, and whether what is said of it is `human`: true, false, or null for no sign."""
    start = rf"^(?:{ADVERB} )*"
    job = rf"^(?:is|was|became) (?:an?|the|my|our) (?:{WORD} ){{0,2}}{listed('occupations', *RELATIONS)}(?: at | in |\.?$)"
    inanimate = rf"^(?:is|was) (?:an?|the|my|our) (?:[a-z-]+ ){{0,2}}{THING_NOUN}(?:[ ,.]|$)"
    human = (
        pl.when(STATED.is_not_null() | PREDICATE.str.contains(f"{start}{HUMAN_ACT}{EDGE}|{job}"))
        .then(True)
        .when(PREDICATE.str.contains(inanimate))
        .then(False)
        .when(PREDICATE.str.contains(f"{start}{LIKELY_HUMAN_ACT}{EDGE}") & ~PHRASE.str.contains(THING_SHAPE))
        .then(True)
    )
    anyone = (PHRASE.str.to_lowercase() == "you") & PREDICATE.str.contains(ANYONE_CAN)
    # An extractor that names the subjects has the last word on them.
    confirmed = STATED.list.eval(pl.element().str.to_lowercase()).list.contains(PHRASE.str.to_lowercase())
    return (
        claims.select("row", "subjects", "predicate", phrase="actors")
        .explode("phrase")
        .filter(STATED.is_null() | confirmed)
        .select("row", phrase=pl.when(anyone).then(pl.lit("one")).otherwise(PHRASE), role=pl.lit("actor"), human=human)
    )


def _introductions(claims: pl.DataFrame) -> pl.DataFrame:
    """Each `phrase` like "my sister Priya" that a claim holds, however it was put."""
    relation = rf"{QUALITY}{listed(*RELATIONS, 'pets')}"
    called = r"(?:,| is| is (?:called|named)|'s name is|,? (?:called|named))?"
    said = pl.col("said").str.replace_all(rf"({NAME})(?: is(?: now)?|,) ({MY} {relation})(?:[.,!]|$)", "$2, $1, ")
    said = said.str.replace_all(rf"{EDGE}an? (?:{WORD} )?({relation},? (?:called|named) )", "my $1")
    first = name_key(PHRASE.str.extract(rf" ({CAPITALISED})"))
    # After a comma or "is", a capital may begin anything: "Thanks, my friend, Great to hear".
    doubtful = PHRASE.str.contains(rf"(?:,| is) {CAPITALISED}") & ~PHRASE.str.contains(listed("pets"))
    return (
        claims.filter(pl.col("said").str.contains(rf"{EDGE}{listed(*RELATIONS, 'pets')}{EDGE}"))
        .select("row", phrase=said.str.extract_all(rf"{EDGE}{MY} {relation}{called} {NAME}"))
        .explode("phrase")
        .filter(~among(first, "not_names", "regions"), ~doubtful | among(first, "given_names"))
        .select("row", PHRASE.str.replace(rf"{called} ({NAME})$", " $1"))
        .vstack(
            claims.select(
                "row", phrase=pl.col("said").str.extract(rf"^((?:{MY}|{NAME}'s) {relation})") + " " + pl.col("named")
            )
        )
        .drop_nulls()
    )


def _describe(phrases: pl.DataFrame) -> pl.DataFrame:
    """What each distinct `phrase` refers to, and how far its words alone suggest a person."""
    lower, name, noun = PHRASE.str.to_lowercase(), pl.col("name"), pl.col("noun").str.to_lowercase()
    parts = PHRASE.str.replace("^(?i)(m[ou]m|dad|grandma|grandpa)$", "my $1").str.extract_groups(
        rf"^(?:(?i-u:my|our|one of my|a)|(?P<owner>.+)'s) (?P<quality>{QUALITY})"
        rf"(?P<noun>{listed(*RELATIONS, 'pets')})(?: of mine)?(?:,? (?P<named>.+))?$"
    )
    pronouns = {"you": "you", "he": "unknown", "she": "unknown"} | dict.fromkeys(("i", "me", "myself", "we"), "self")
    kind = pl.coalesce(
        lower.replace_strict(pronouns, default=None, return_dtype=pl.String),
        pl.when(among(noun, "pets")).then(pl.lit("pet")),
        pl.when(lower.str.contains(f"^{GROUP}$")).then(pl.lit("group")),
        pl.lit("person"),
    )
    first = name_key(name).str.extract("^([^ ]+)")
    given = among(first, "given_names") & ~name.str.contains(LANDMARK)
    thing = among(name_key(name), "regions", "products") | among(first, "not_names", "brands")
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
            relation=pl.col("quality").str.extract(f"({DISTINCTION})").fill_null("") + noun,
        )
        .with_columns(
            certain=noun.is_not_null() | PHRASE.str.contains(f"^(?:@|{TITLE})"),
            possible=given
            | (name.str.contains(r"^[\p{Lu}\p{Lo}]") & ~thing & ~name.str.contains(f"{LANDMARK}|..ing$")),
            likely=given.fill_null(False),
        )
    )
