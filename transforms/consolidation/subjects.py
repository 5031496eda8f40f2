"""Split a claim into its grammatical subject and what is said of it."""

import polars as pl

from memsift.transforms.consolidation.lexicon import CAPITALISED, DATE, EDGE, FEW, MONTH, WORD, among, listed, name_key

RELATIONS = ("consolidation/relations_close", "consolidation/relations_loose")

TITLE = r"(?:Dr|Mr|Mrs|Ms|Mx|Prof|Professor|Doctor|Coach|Aunt|Auntie|Uncle)\.? "
NAME = rf"(?:{TITLE})?{CAPITALISED}(?: (?:(?:van|von|de|der|da|del|bin|al) )*{CAPITALISED}){{0,2}}"
TYPED_NAME = r"[^ ,;:!?()'\"]+"
AND = r"(?:and|&|\+|nor)"
MY = r"(?i-u:my|our)"
AGED = r"[0-9a-z]+[- ](?:year|month)[- ]old"
QUALITY = (
    r"(?:(?:new|old|older|oldest|elder|eldest|younger|youngest|little|big|baby|twin|close|closest|good|dear|"
    rf"former|late|lovely|childhood|college|school|work|current|other|middle|teenage|{AGED}) )*"
)
GROUP = rf"(?i-u:the|my|our) (?:whole |entire )?(?:{WORD} ){{0,2}}?(?:team|squad|crew|group|department|family|band)"
# "Some personal news:", "Quick reminder for everyone -"
HEADLINE = (
    r"(?i-u:(?:(?:an?|some|just|one|more|quick|small|little|big|huge|good|bad|great|sad|exciting|happy|personal|life|"
    r"career|fun|random|side|important|friendly|final|health|job) )*"
    r"(?:news|update|note|reminder|announcement|fact|thing|confession|psa|ps|context)"
    r"(?: (?:for|from|on|about|to)(?: [a-z]+){1,4})?)(?:[,:!]| -+| ?[—–])"
)
ANNOUNCEMENT = (
    r"(?i-u:(?:(?:I )?(?:just |also )?(?:forgot to|should|want(?:ed)? to|have to|must)|"
    r"(?:I am )?(?:so )?(?:happy|excited|thrilled|pleased|proud|sad|sorry) to) "
    r"(?:mention|say|add|share|announce|report|admit|tell you|let you know)|you should know|(?:please )?note)"
    r"(?: that|[,:])?"
)
OPENER = (
    r"(?:(?:(?i-u:actually|also|and|but|so|well|oh|ok|okay|yes|yeah|no|btw|fyi|anyway|plus|now|recently|lately|"
    r"honestly|personally|sadly|unfortunately|luckily|thankfully|finally|currently|nowadays|these days|update|"
    r"correction|by the way|guess what|turns out|heads[- ]up|from now on|going forward|change of plans?|new plan|"
    r"scratch that|on second thoughts?|never mind|sorry|oops|wait|again|for the record|just so you know|to be clear|"
    r"remember(?: that)?|(?:as|like) I (?:said|mentioned)(?: before| earlier)?|as you know|in case you forgot|"
    r"I changed my mind|I meant|"
    rf"it is official)|{DATE})(?:[,:!]| -+| ?[—–])?|{HEADLINE}) "
)
# What follows is the claim proper, told at second hand or with doubt.
REPORT = (
    r"(?:(?:I (?:have |just )?(?:heard|hear|think|believe|guess|suspect|reckon|was told|found out|learned|know)|"
    rf"(?:{MY} {WORD} )?{WORD}(?: {CAPITALISED})? (?:just )?(?:said|says|told (?:me|us)|tells me|mentioned|thinks))"
    r"(?: that)?|(?i-u:(?:I am )?(?:pretty|fairly) sure|apparently|supposedly|maybe|perhaps|rumou?r has it|word is|"
    r"heard|(?:it )?(?:seems|(?:looks|sounds|seems) like))(?: that|,)?|[Aa]ccording to [^,]{1,40},) "
)
ADVERB = r"(?:just|also|still|never|always|now|often|usually|sometimes|already|no longer|once|both|all|[a-z]+ly)"
VERB = (
    r"(?:[a-z]+(?:s|ed)|are|were|have|had|do|did|will|would|can|cannot|could|might|may|must|should|got|went|left|"
    r"quit|met|won|lost|made|took|gave|bought|sold|ran|broke|told|said|sent|wrote|came|became|began|built|found|"
    r"grew|taught|swam|sang|spoke|caught|drew|rode|woke|wore|forgot|brought|chose|fell|flew|drove|spent|paid|put|set|"
    r"hurt|read|led|kept|saw|ate|thought|felt|knew|lent)"
)

# After these, "Esme's" means "Esme is".
AFTER_IS = (
    r"at|on|in|from|now|not|an?|the|my|our|into|off|really|so|very|still|also|always|never|no|allergic|afraid|scared|"
    r"terrified|pregnant|married|engaged|obsessed|learning|studying|moving|leaving|getting|working|visiting"
)
MOVED = r"(?:moved|pushed|postponed|rescheduled|extended|delayed|shifted|bumped|changed|slipped|brought|put)"

SAID, ACTORS = pl.col("said"), pl.col("actors")


def relative() -> str:
    """A regex for "my sister", "Bob's boss", "my wife's aunt" or "a friend of mine"."""
    whose = rf"(?:{MY}(?: (?:best )?[a-z-]+'s)?|{NAME}'s|[Oo]ne of my|[Aa])"
    return rf"{whose} {QUALITY}{listed(*RELATIONS)}(?: of mine)?"


def split(claims: pl.DataFrame) -> pl.DataFrame:
    """Add `actors` (a list of phrases) and `predicate` to a frame with a `claim`.

    What is said of a thing ("My car is red", "Bob's car is red") is a predicate of its owner: "the car is red".
    Also added are `said`, the claim without its opening words; `reported`, those of them that make it a report or a
    guess; and `named`, the person whom a claim like "My manager is Priya" names.
    """
    claims = _turned_round(_unwrapped(claims))
    member = rf"(?:{GROUP}|{relative()}(?:,? {NAME},?)?|{NAME}|{TYPED_NAME})"
    subject = rf"(?:[Bb]oth |[Nn]either )?(?:{member}(?:, {member}){{0,8}},? {AND} {member}|{member})"
    # Most claims begin with "I", and are spared the long pattern.
    plain = SAID.str.contains("^(?i-u:I|we) ") & ~SAID.str.contains("^[Ii] (?:and|&) ")
    claims = claims.with_columns(
        actors=pl.when(plain)
        .then(SAID.str.head(2).str.strip_chars())
        .when(pl.col("named").is_not_null())
        .then(SAID.str.extract(rf"^({NAME})'s "))
        .otherwise(pl.when(~plain).then(SAID.str.head(160)).str.extract(rf"^({subject})(?:'s? |,? )"))
    )
    rest = SAID.str.strip_prefix(ACTORS).str.strip_chars_start(", ")
    # "Nadia from accounting is retiring" is about Nadia.
    placed = rf"^(?:from|in|at|on) (?:the |my |our )?{WORD}(?: team| office)? (?:{ADVERB} )*{VERB}{EDGE}"
    given = among(name_key(ACTORS), "consolidation/given_names") | ACTORS.str.contains(f"^{relative()}")
    plural = ACTORS.str.contains(rf" {AND} |^{MY} .*(?:[^s]s|children)$|^[Yy]ou$")
    plural &= ~rest.str.starts_with("of ")
    acts = (
        plain
        | plural
        | (given & rest.str.contains(placed))
        | rest.str.contains(rf"^(?:'s? |who |(?:{ADVERB} )*{VERB}{EDGE})")
    )
    # "The band" is a group, but "my favourite band" is a choice.
    thing = among(
        ACTORS.str.to_lowercase(), "consolidation/not_names", "consolidation/occasions", "consolidation/attributes"
    ) | ACTORS.str.contains("favou?rite")
    phrases = ACTORS.str.replace("^(?:[Bb]oth|[Nn]either) ", "")
    phrases = phrases.str.replace_all(rf"({relative()}), ({NAME})(?:,?$|, and)", "$1 $2, ")
    phrases = phrases.str.replace_all(rf",? +{AND} |, +", "\t").str.strip_chars(",\t").str.split("\t")
    owned = SAID.str.replace(r"^(?i-u:my|our|the) ", "")
    uncapitalised = SAID.str.head(1).str.to_lowercase() + SAID.str.slice(1)
    owned = "the " + pl.when(owned == SAID).then(uncapitalised).otherwise(owned)
    denial = pl.when(ACTORS.str.contains("^[Nn]either ")).then(pl.lit("never ")).otherwise(pl.lit(""))
    return claims.with_columns(
        actors=pl.when(acts & ~thing).then(phrases).otherwise(["I"]),
        predicate=pl.when(acts & ~thing).then(denial + rest.str.replace("^'s? ", "the ")).otherwise(owned),
    )


def _unwrapped(claims: pl.DataFrame) -> pl.DataFrame:
    """Add `said` and `reported`. "Bob said he is leaving" stays whole, since it is about Bob."""
    opened = pl.col("claim").str.replace_all("’", "'", literal=True).str.replace_all(r"\s{2,}|[\t\n]", " ")
    opened = opened.str.strip_chars().str.replace(rf"^(?:{OPENER})+", "")
    claims = claims.with_columns(said=opened.str.replace(rf"^{ANNOUNCEMENT} ((?:I|we|my|our) )", "$1"))
    contracted = (
        rf"^((?:{WORD} ){{0,3}}{WORD})'s ((?:{MONTH}|{AFTER_IS}|[a-z]+ing (?:an?|the|to|for|his|her|my|up|out)) )"
    )
    claims = claims.with_columns(SAID.str.replace(rf"^({WORD}|{MY} {WORD})'s (got|been|had|gone) ", "$1 has $2 "))
    claims = claims.with_columns(SAID.str.replace(contracted, "$1 is $2"))
    reported = SAID.str.extract(rf"^({REPORT})(?:my |our |{CAPITALISED}|[a-z]+ (?:is|has|got) )")
    reported = pl.when(~SAID.str.contains(rf"^{REPORT}(?:he|she|they) ")).then(reported)
    claims = claims.with_columns(reported=reported)
    return claims.with_columns(said=SAID.str.strip_prefix(pl.col("reported").fill_null("")))


def _turned_round(claims: pl.DataFrame) -> pl.DataFrame:
    """Put first whom a claim is about, as "My manager is Priya" does for "Priya is my manager", and add `named`."""
    post = rf"(?:(?:{MY}|{NAME}'s) {QUALITY}{listed(*RELATIONS)})"
    favourite = rf"(?:my|our|{NAME}'s) (?:[a-z-]+ )?favou?rite(?: [a-z]+){{1,2}}?"
    is_now, end = "is (?:now |still )?", rf"(?: now| these days| {DATE})?[.!]*$"
    others = rf"(?:[Tt]hey|[Tt]he {WORD}) (?:have |has |just )*"
    rewrites = (
        # Relations and groups
        (rf"({NAME}) {is_now}({post}|{MY} {listed('consolidation/pets')}){end}", "$2 is $1"),
        (rf"({NAME}) is ({post}),? and (?:s?he|they) ", "$2 $1 "),
        (rf"({NAME}), ({post}), ", "$2 $1 "),
        (rf"({post}|{NAME}) and (?:his|her) ({listed(*RELATIONS)}) ", "$1 and $1's $2 "),
        (rf"({MY} {AGED}) ({VERB}) ", "$1 child $2 "),
        (rf"(?:[Ee]very(?:one|body) (?:on|in)|[Aa]ll of|[Tt]he rest of) ({GROUP}) ", "$1 "),
        (r"The user('s)? ", "User$1 "),
        # What is said of the speaker, with something else in front
        (rf"({FEW}) (?:is|are|has become) (?:now |still )?({favourite}){end}", "$2 is $1"),
        (rf"({FEW}) {is_now}(?:(?:my |our )?(?:new )?home|where (?:I|we) live){end}", "I live in $1"),
        (rf"({FEW}) {is_now}(?:my (?:new )?employer|where I work){end}", "I work at $1"),
        (rf"({FEW}) is (?:something I (?:really )?(?:love|like|enjoy)|my passion){end}", "I like $1"),
        (rf"(?:(?:{DATE}|[Ii]t) )?(?:is|was) my ((?:first|last) day) (?:at|with) ", "I had my $1 at "),
        (r"(?:[Pp]lease |[Yy]ou can |[Jj]ust )*[Cc]all me ", "I go by "),
        (rf"{others}({MOVED}) ((?:{MY}|the) {FEW}) (to|until) ", "$2 $1 $3 "),
    )
    said = SAID
    for pattern, replacement in rewrites:
        said = said.str.replace(f"^{pattern}", replacement)
    naming = rf"^{post}(?: is| is called| is named|'s name is) (?:now )?({NAME}){end}"
    claims = claims.with_columns(said=said).with_columns(named=SAID.str.extract(naming))
    # "My wife is Brazilian" and "My manager is OOO" name nobody.
    named = pl.col("named")
    is_name = ~among(name_key(named), "consolidation/nationalities") & (named != named.str.to_uppercase())
    return claims.with_columns(named=pl.when(is_name).then(named))
