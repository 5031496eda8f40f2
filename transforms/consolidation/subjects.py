"""Split a claim into the people it mentions and what it says of them.

Nothing here knows the scope, so a name is only a candidate: `people` decides who it is, and whether it is anyone.
"""

import polars as pl

from memsift.transforms.consolidation.lexicon import CAPITALISED, EDGE, WORD, among, listed, name_key, synonyms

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
RELATIONS = ("relations_close", "relations_loose")

TITLE = r"(?:Dr|Mr|Mrs|Ms|Mx|Prof|Professor|Doctor|Coach|Aunt|Auntie|Uncle)\.? "
NAME = rf"(?:{TITLE})?{CAPITALISED}(?: (?:(?:van|von|de|der|da|del|bin|al) )*{CAPITALISED}){{0,2}}"
TYPED_NAME = r"@?[^ ,;:!?()'\"]+"
QUALITY = (
    r"(?:(?:new|old|older|oldest|elder|eldest|younger|youngest|little|big|baby|twin|best|close|closest|good|dear|"
    r"former|late|lovely|childhood|college|school|work|current|other|middle|teenage|[0-9]+[- ]year[- ]old) )*"
)
# Those that tell one sister from another, and so belong to the relation.
DISTINCTION = r"(?:older|oldest|elder|eldest|younger|youngest|little|big|other|middle|former|old) "
GROUP = rf"(?:the|my|our) (?:whole |entire )?(?:{WORD} ){{0,2}}?(?:team|squad|crew|group|department|family|band|club)"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
DATE = rf"(?:{WEEKDAY},? )?(?:{MONTH} (?:[0-9]{{1,2}}(?:-[0-9]+)?,? )?)?[0-9]{{4}}"
OPENER = (
    r"(?:actually|also|and|but|so|well|oh|yes|yeah|no|btw|fyi|anyway|plus|now|recently|lately|honestly|personally|"
    r"sadly|unfortunately|luckily|finally|currently|nowadays|these days|update|correction|(?:big|good|bad) news|"
    rf"by the way|guess what|turns out|today|yesterday|(?:on|in|since|as of|from) (?:the [a-z]+ of )?{DATE})[,:!]? "
)
# What follows is the claim proper, told at second hand or with doubt.
REPORT = (
    r"(?:(?:I (?:have |just )?(?:heard|hear|think|believe|guess|suspect|reckon|was told|found out|learned)|"
    rf"(?:my {WORD} )?{WORD}(?: {CAPITALISED})? (?:just )?(?:said|says|told (?:me|us)|tells me|mentioned|thinks))"
    rf"(?: that)?|apparently,?|maybe|perhaps|rumou?r has it(?: that)?|word is|according to [^,]{{1,40}},) "
)
ADVERB = r"(?:just|also|still|never|always|now|often|usually|sometimes|already|no longer|once|both|all|[a-z]+ly)"
VERB = (
    r"(?:[a-z]+(?:s|ed)|are|were|have|had|do|did|will|would|can|cannot|could|might|may|must|should|got|went|left|"
    r"quit|met|won|lost|made|took|gave|bought|sold|ran|broke|told|said|sent|wrote|came|became|began|built|found|"
    r"grew|taught|brought|chose|fell|flew|drove|spent|paid|put|set|hurt|read|led|kept|saw|ate|thought|felt|knew)"
)
HUMAN_ACT = (
    r"(?:likes|loves|hates|enjoys|prefers|dislikes|adores|lives|lived|studies|studied|teaches|speaks|eats|drinks|"
    r"drives|smokes|married|graduated|retired|resigned|quit|adopted|told|grew up|gave birth|broke (?:his|her|their)|"
    r"works (?:at|as|from home|remotely)|plays (?:the|chess|tennis|golf|football|soccer)|turned [0-9]+|"
    r"does not (?:like|eat|drink|live|drive)|cannot stand|has (?:a|an|two|three) (?:dog|cat|kid|son|daughter|baby)s?|"
    r"(?:is|was|got|is getting) (?:an? )?(?:allergic|pregnant|married|engaged|divorced|promoted|born|vegan|"
    r"vegetarian|afraid|sick|learning|studying|training for|dating|on (?:leave|vacation|holiday)))"
)
NATIONALITY = r"(?:an|ish|ese|ch|ic|i|Greek|Swiss|Welsh|Thai|Hindu|Muslim|ist)$"
THING_NOUN = (
    r"(?:city|town|village|country|state|place|capital|company|startup|brand|tool|app|library|language|framework|"
    r"database|product|project|service|model|book|film|movie|show|game|band|song|album|restaurant|month)"
)


def relative() -> str:
    """A regex for "my sister", "Bob's boss" or "a friend of mine"."""
    relation = listed(*RELATIONS)
    return rf"(?:(?:my|our|{NAME}'s) {QUALITY}{relation}|(?:one of my|a) {QUALITY}{relation}(?: of mine)?){EDGE}"


def split(claims: pl.DataFrame) -> pl.DataFrame:
    """Add `actors` (phrases), `predicate` and `reported` to a frame with a `claim`.

    What is said of a thing ("My car is red", "Bob's car is red") is a predicate of its owner: "the car is red".
    """
    known = rf"{GROUP}{EDGE}|{relative()}(?:,? {NAME},?)?"
    member = rf"(?:{known}|{NAME}|{TYPED_NAME})"
    subject = rf"(?:both )?(?:{member}(?:, {member}){{0,8}},? (?:and|&) {member}|{member})"
    said, actors, rest = pl.col("said"), pl.col("actors"), pl.col("rest")
    opened = pl.col("claim").str.replace_all("’", "'", literal=True).str.replace_all(r"\s+", " ").str.strip_chars()
    opened = opened.str.replace(rf"(?i)^(?:{OPENER})+", "")
    # "Bob said he is leaving" is about Bob, and so keeps its subject.
    unwrap = opened.str.contains(rf"(?i)^{REPORT}(?:I |my |our |(?-i:\p{{Lu}}))")
    claims = claims.with_columns(
        said=pl.when(unwrap).then(opened.str.replace(f"(?i)^{REPORT}", "")).otherwise(opened),
        reported=pl.when(unwrap).then(opened.str.extract(f"(?i)^({REPORT})")),
    )
    # "Priya is my manager" and "Teal is my favourite colour" are turned round, to meet their usual wording.
    post = rf"(?:my|our|{NAME}'s) {QUALITY}{listed(*RELATIONS)}"
    favourite = rf"(?:my|our|{NAME}'s) (?:[a-z-]+ )?favou?rite(?: [a-z]+){{1,2}}?"
    turned = said.str.replace(rf"^({NAME}) is (?:now )?({post})(?: now)?[.!]*$", "$2 is $1").str.replace(
        rf"^((?:{WORD} ){{0,3}}?{WORD}) (?:is|are) (?:now |still )?({favourite})(?: now)?[.!]*$", "$2 is $1"
    )
    naming = rf"(?i)^({post})(?: is| is called| is named|'s name is) (?:now )?({NAME})(?: now)?[.!]*$"
    claims = claims.with_columns(said=turned).with_columns(named=said.str.extract(naming, 2))
    claims = claims.with_columns(named=pl.when(~pl.col("named").str.contains(NATIONALITY) | among(name_key(pl.col("named")), "given_names")).then("named"))
    plain = said.str.contains("(?i)^(?:I|we) ") & ~said.str.contains("(?i)^I (?:and|&) ")
    # Most claims begin with "I", and are spared the long pattern.
    parsed = pl.when(~plain).then(said.str.head(160)).str.extract(rf"(?i)^({subject})(?:'s? |,? )")
    parsed = pl.when(pl.col("named").is_null()).then(parsed).otherwise(said.str.extract(rf"^({NAME})'s "))
    claims = claims.with_columns(actors=pl.when(plain).then(said.str.extract("^([^ ]+)")).otherwise(parsed))
    claims = claims.with_columns(rest=said.str.strip_prefix(actors).str.strip_chars_start(", "))
    owned = rest.str.contains("^'s? ")
    several = actors.str.contains("(?i) (?:and|&) ")
    acts = (
        plain
        | owned
        | rest.str.contains(rf"^(?:{ADVERB} )*{VERB}{EDGE}")
        | several
        | actors.str.contains(rf"(?i)^(?:{known}|you)$")
    ) & ~among(actors.str.to_lowercase(), "not_names", "occasions", "attributes")
    thing = "the " + said.str.replace("(?i)^(?:my|our|the) ", "")
    phrases = actors.str.replace("(?i)^both ", "").str.replace_all(rf"(?i)^({relative()}), ({NAME}),?$", "$1 $2")
    return claims.with_columns(
        actors=pl.when(acts).then(phrases.str.replace_all("(?i),? (?:and|&) ", ", ").str.split(", ")).otherwise(["I"]),
        predicate=pl.when(acts).then(rest.str.replace("^'s? ", "the ")).otherwise(thing),
    ).drop("rest")


def mentions(claims: pl.DataFrame) -> pl.DataFrame:
    """One row for each mention in claims that `split` has been through: its claim's `row`, and MENTION's fields."""
    phrase, predicate, stated = pl.col("phrase"), pl.col("predicate"), pl.col("subjects")
    joint = pl.col("actors").list.eval(pl.element().str.to_lowercase().is_in(["i", "me"])).list.any()
    human = predicate.str.contains(rf"^(?:{ADVERB} )*{HUMAN_ACT}{EDGE}") | joint
    inanimate = predicate.str.contains(rf"^(?:is|was) (?:an?|the|my|our) (?:[a-z-]+ ){{0,2}}{THING_NOUN}(?:[ ,.]|$)")
    actors = claims.select(
        "row",
        "subjects",
        phrase="actors",
        role=pl.lit("actor"),
        sure=pl.when(human).then(True).when(inanimate).then(False),
    ).explode("phrase")
    # An extractor that names the subjects has the last word on them.
    confirmed = stated.list.eval(pl.element().str.to_lowercase()).list.contains(phrase.str.to_lowercase())
    actors = actors.filter(stated.is_null() | confirmed).with_columns(
        sure=pl.when(stated.is_null()).then("sure").otherwise(True)
    )
    named = claims.filter(stated.list.len() > 0).select("row", phrase=stated).explode("phrase").drop_nulls()
    # The speaker witnessed "Priya is my manager" and "Bob lent me a bike".
    involved = rf"^(?:is (?:now )?(?:my|our) {QUALITY}{listed(*RELATIONS)}(?: now)?[.!]*$|{VERB} (?:me|us){EDGE})"
    witnessed = predicate.str.contains(involved) & ~predicate.str.contains("^(?:told|tells) ") & stated.is_null()
    parties = pl.concat([named, claims.filter(witnessed).select("row", phrase=pl.lit("I")), claims.filter(stated.is_null()).select("row", phrase="named").drop_nulls()])
    phrases = pl.concat(
        [
            actors.drop("subjects"),
            parties.with_columns(role=pl.lit("party"), sure=True),
            introductions(claims).with_columns(role=pl.lit("passing"), sure=True),
        ]
    )
    described = phrases.join(describe(phrases.select("phrase").unique()), on="phrase", maintain_order="left")
    sure = pl.col("certain") | pl.coalesce(pl.col("sure") & pl.col("possible"), "likely")
    sure = sure | (pl.col("role") == "party")
    return described.with_columns(sure=sure).select("row", *(field.name for field in MENTION.fields))


def introductions(claims: pl.DataFrame) -> pl.DataFrame:
    """Each `phrase` like "my sister Priya" that a claim holds, however it was put."""
    relation = rf"{QUALITY}{listed(*RELATIONS, 'pets')}"
    called = r"(?:,| is| is (?:called|named)|'s name is|,? (?:called|named))?"
    said = pl.col("said").str.replace(
        rf"^({NAME})(?: is(?: now)?|,) ((?:my|our) {relation})(?:[.,!]|$| [a-z])", "$2 $1, "
    )
    said = said.str.replace_all(rf"I (?:have|have got|got|adopted) an? ({relation},? (?:called|named) )", "my $1")
    return (
        claims.filter(pl.col("said").str.contains(listed(*RELATIONS, "pets")))
        .select("row", phrase=said.str.extract_all(rf"{EDGE}(?:[Mm]y|[Oo]ur) {relation}{called} {NAME}"))
        .explode("phrase")
        .with_columns(
            pl.col("phrase").str.replace(rf"{called} ({NAME})$", " $1"),
            copula=pl.col("phrase").str.contains(r" is \p{Lu}"),
        )
        .with_columns(first=name_key(pl.col("phrase").str.extract(rf" ({CAPITALISED})")))
        # "My wife is Brazilian" and "I saw my sister Friday" name nobody.
        .filter(
            ~among(pl.col("first"), "not_names", "regions"), ~pl.col("copula") | among(pl.col("first"), "given_names")
        )
        .select("row", "phrase")
    )


def describe(phrases: pl.DataFrame) -> pl.DataFrame:
    """What each distinct `phrase` refers to, and how far its words alone suggest a person."""
    phrase, lower, name = pl.col("phrase"), pl.col("phrase").str.to_lowercase(), pl.col("name")
    relations = synonyms(*RELATIONS, "pets")
    parts = phrase.str.replace("^(M[ou]m|Dad|Grandma|Grandpa)$", "my $1").str.extract_groups(
        rf"(?i)^(?:my|our|one of my|a|(?P<owner>.+)'s) (?P<quality>{QUALITY})"
        rf"(?P<noun>{listed(*RELATIONS, 'pets')})(?: of mine)?(?: (?P<named>.+))?$"
    )
    noun = pl.col("noun").str.to_lowercase()
    kind = (
        pl.when(lower.is_in(["i", "me", "myself", "we", "us"]))
        .then(pl.lit("self"))
        .when(lower == "you")
        .then(pl.lit("you"))
        .when(lower.is_in(["he", "she"]))
        .then(pl.lit("unknown"))
        .when(among(noun, "pets"))
        .then(pl.lit("pet"))
        .when(noun.is_null() & lower.str.contains(f"^{GROUP}$"))
        .then(pl.lit("group"))
        .otherwise(pl.lit("person"))
    )
    first = name_key(name).str.extract("^([^ ]+)")
    thing = among(name_key(name), "not_names", "regions", "products", "brands") | among(first, "not_names", "products")
    landmark = name.str.contains(r" (?:Street|Road|Park|Beach|Lake|City|University|College|School|Inc|Ltd|Corp|Labs)$")
    return (
        phrases.with_columns(parts.struct.unnest())
        .with_columns(
            kind=kind,
            name=pl.when(kind == "group")
            .then(lower.str.replace("^(?:the|my|our) (?:whole |entire )?", ""))
            .when(noun.is_not_null())
            .then("named")
            .when(kind == "person")
            .then(phrase),
            relation=pl.col("quality").str.extract(f"({DISTINCTION})").fill_null("") + noun,
        )
        .with_columns(
            certain=noun.is_in(list(relations)).fill_null(False) | phrase.str.contains(f"^(?:@|{TITLE})"),
            possible=(name.str.contains(r"^[\p{Lu}\p{Lo}]") & ~thing & ~landmark) | among(first, "given_names"),
            likely=(among(first, "given_names") & ~landmark).fill_null(False),
        )
    )
