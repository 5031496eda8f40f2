"""Read out of each claim the slots that it fills (see `slots`), in a form that can be compared."""

import polars as pl

from memsift.transforms.consolidation import life_rules, thing_rules
from memsift.transforms.consolidation.lexicon import among, holds, is_english_word, listed, name_key, synonyms
from memsift.transforms.consolidation.schedules import schedules
from memsift.transforms.consolidation.slots import Rule
from memsift.transforms.consolidation.wording import canonical

ASSERTION = pl.Struct(
    {
        "slot": pl.String,
        "value": pl.String,
        "yields": pl.Boolean,  # whether a later, different value replaces the claim
        "ends": pl.Boolean,  # whether the claim replaces an earlier, different value
        "shared": pl.Boolean,  # whether the slot is the whole scope's, as the date of "the launch" is
        "lone": pl.Boolean,  # whether it is replaced only as the one open value of its slot
        "grace_days": pl.Int16,  # for an occasion, how long after its date it can still be moved
    }
)

CHANGE = (
    r"actually|again|new|switch(?:ed|ing)?|migrat(?:ed?|ing)|mov(?:ed|ing)|changed|upgraded|traded|swapped|replaced|"
    r"transferred|back"
)
REPLACEMENT = r"instead|correction|change of plans?|scratch that|changed (?:my|our) minds?|I meant|on second thoughts?"
REVISION = (
    rf"{REPLACEMENT}|now|nowadays|these days|any ?more|no longer|going forward|after all|"
    r"^(?:actually|update|sorry|oops|wait)"
)
# What comes on top of something, or lasts a short while, does not replace it.
ADDITION = (
    r"also|too|as well|another|second|on the side|part[- ]time|sometimes|temporarily|(?:on|at) (?:the )?weekends|"
    r"now and (?:then|again)|for (?:a|one|two|a few|the) (?:day|week|weekend|month)s?|every (?:summer|winter)|"
    r"when(?:ever)? I"
)
DOUBT = (
    r"maybe|perhaps|probably|possibly|might|if|unless|except|hopefully|I (?:think|guess|wish)|not sure|kidding|dreams?"
)
POINTING = r"it|this|that|these|those|them|there|here|him|they|he|she|you|your"
JOINT = r"(?:,? (?:and|but|so|then)|[;,:]| -+| ?[—–]) ?"
CLAUSE_START = (
    r"(?:I|i|we|now|am|is|are|have|has|had|was|do|does|will|can|cannot|[a-z]+ed|got|went|left|quit|sold|bought|took|"
    r"became|my|our|it|the [a-z]+ is|"
    r"(?:love|like|hate|live|work|use|drive|own|play|eat|drink|go|study|teach|speak|want|need|enjoy|prefer|run)s?) "
)
# A consequence or a remark that falls with the clause before it.
ASIDE = r"(?:,? (?:so|because) |(?:,| and|;| -) (?:it|that) (?:is|was|has been|feels) |,? (?:and|but) (?:I )?love ).*"
# After "I told him that Bob quit and" or "In my novel,", the next clause may hold of someone else, or of another time.
NESTING = (
    r"that [^ ]+ (?:is|was|has|had)|who|which|when|said|told|asked|heard|think|hope|want|plan to|will|would|"
    r"ago|back then|as a (?:child|teen|student)|^the in (?:an?|my|the|this)"
)
SLOT, VALUE, CLAUSE = pl.col("slot"), pl.col("value"), pl.col("clause")


def assertions(claims: pl.DataFrame) -> pl.DataFrame:
    """One row for each assertion: its claim's `row`, and ASSERTION's fields."""
    clauses = _clauses(claims)
    rules = life_rules.home() + life_rules.work() + life_rules.private_life()
    rules += thing_rules.tools() + thing_rules.properties() + thing_rules.habits()
    rules += thing_rules.intentions() + thing_rules.revisions()
    # One query lets Polars compile and run the patterns side by side.
    fits = clauses.select(CLAUSE.str.contains(rule.whole).alias(str(number)) for number, rule in enumerate(rules))
    matches = [_fill(rule, clauses.filter(fit)) for rule, fit in zip(rules, fits, strict=True) if fit.any()]
    found = pl.concat([clauses.clear().with_columns(ends=False, yields=False, lone=False), *pl.collect_all(matches)])
    found = _refine(found).with_columns(shared=False)
    # What "we" use for a purpose is the whole scope's business, so a colleague's word of a change counts.
    joint = found.filter("joint", SLOT.str.contains("^(?:tool for|means of|keep) "))
    joint = joint.with_columns(shared=True, ends=pl.col("ends") & (pl.col("marked") | (VALUE == "no")))
    found = pl.concat([found, joint, schedules(clauses)], how="diagonal")
    return (
        found.with_columns(
            slot=_stem(SLOT),
            # Replacing a claim that says several things would hide those that still hold.
            yields=pl.col("yields") & pl.col("whole"),
            ends=pl.col("ends") & ~pl.col("doubtful") & (~pl.col("additional") | VALUE.is_in(["yes", "no"])),
        )
        .filter(pl.col("yields") | pl.col("ends"))
        .group_by("row", "slot", "value", "shared")
        .agg(pl.col("yields", "ends", "lone").any(), pl.col("grace_days").max())
        .sort("row", "slot", "value", "shared")
        .select("row", *(field.name for field in ASSERTION.fields))
    )


def _clauses(claims: pl.DataFrame) -> pl.DataFrame:
    """Each canonical `clause` that is said of a claim's actors, with what the claim as a whole signals."""
    claim, wording = pl.col("claim"), pl.col("wording")
    # Rules are written in the first person, and serve for "Kim sold her car" too.
    wording = pl.when("own").then(wording).otherwise(wording.str.replace_all(" (?:his|her|their) ", " my "))
    pieces = wording.str.replace_all(f"{JOINT}({CLAUSE_START})", "\t$1").str.split("\t")
    main = wording.str.replace(ASIDE, "")
    clauses = claims.select(
        "row",
        clause=pieces,
        whole=~main.str.contains(f"{JOINT}{CLAUSE_START}") & (main.str.len_bytes() < 120),
        marked=holds(claim, f"{CHANGE}|{REVISION}"),
        revised=holds(claim, REVISION),
        replacing=holds(claim.str.replace_all("instead of", ""), REPLACEMENT),
        joint=pl.col("own") & holds(claim, "we|our") & holds(claim, listed("consolidation/products")),
        additional=holds(claim, ADDITION),
        doubtful=holds(claim, DOUBT) | claim.str.contains("?", literal=True),
        common=~holds(claim, "my|I have") & pl.col("own"),
        own="own",
        nested=holds(pieces.list.first(), NESTING),
    )
    later = (
        clauses.filter(~pl.col("nested")).with_columns(CLAUSE.list.slice(1, 3)).explode("clause").drop_nulls("clause")
    )
    later = later.filter(pl.col("own") | ~CLAUSE.str.contains("(?i)^(?:now )?(?:I|we|my|our) "))
    later = later.with_columns(
        CLAUSE.str.replace("(?i)^(?:now )?(?:I|we) ", "").str.replace("(?i)^(?:my|our) ", "the ")
    )
    later = later.with_columns(clause=canonical(later["clause"]))
    clauses = pl.concat([clauses.with_columns(CLAUSE.list.first()), later])
    dated = CLAUSE.str.replace("this (?:week|weekend|month|year)|moved here", "")
    vague = dated.str.contains(rf"^(?:[^ ]+ ){{0,3}}(?:{POINTING})(?:[ ,]|$)")
    return clauses.filter(~vague, CLAUSE.str.len_bytes() < 240).drop("nested", "own")


def _fill(rule: Rule, clauses: pl.DataFrame) -> pl.LazyFrame:
    """Clauses that fit a rule, each replaced by the rule's slot and value."""
    allowed = clauses.lazy().filter(~CLAUSE.str.contains(rule.unless)) if rule.unless else clauses.lazy()
    return allowed.with_columns(
        CLAUSE.str.replace(rule.whole, f"{rule.slot}\t{rule.value}"),
        ends=pl.lit(rule.ends == "always") if rule.ends in ("always", "never") else pl.col(rule.ends),
        yields=rule.yields,
        lone=rule.ends == "replacing",
    )


def _refine(found: pl.DataFrame) -> pl.DataFrame:
    """Split filled templates into `slot` and `value`, and apply what is known of places and products."""
    parts = name_key(CLAUSE).str.split_exact("\t", 1).struct.rename_fields(["slot", "value"])
    trimming = r"^(?:an?|the) |[,$€£¥\"]|:00|\.$| (?:inc|corp|corporation|ltd|llc|gmbh|labs|company)$"
    value = VALUE.str.replace_all(trimming, "").str.replace("([0-9])k$", "${1}000")
    found = found.with_columns(parts.struct.unnest()).with_columns(value)
    # "I live in sweatpants" names no town, and "Google Zurich" no other firm than Google.
    found = found.filter(
        ~(CLAUSE.str.contains("^home\t[a-z]") & is_english_word(VALUE) & ~among(VALUE, "consolidation/regions"))
    )
    firm = VALUE.str.extract("^((?:st |[^ ]+ of )?[^ ]+)")
    found = found.with_columns(value=pl.when(SLOT == "employer").then(firm).otherwise(VALUE))
    products = synonyms("consolidation/products")
    kind = VALUE.str.extract(f"^({listed('consolidation/products')})").replace_strict(
        products, default=None, return_dtype=pl.String
    )
    purpose = SLOT.str.replace("(for .+) (?:service|app|system|project)$", "$1")
    tools = found.filter(SLOT.str.contains("^tool( |$)")).with_columns(slot=purpose + " " + kind).filter(kind != VALUE)
    devices = (
        found.filter(slot="device")
        .with_columns(slot=kind)
        .filter(SLOT.is_in(["car", "phone", "laptop"]), VALUE != SLOT)
    )

    # Living in Porto agrees with living in Portugal, and not with living in Spain.
    homes = found.filter(slot="home").with_columns(town=VALUE.replace(synonyms("consolidation/districts")))
    town = pl.col("town")
    country = town.replace_strict(synonyms("consolidation/regions"), default=None, return_dtype=pl.String)
    levels = {
        "country": country,
        "state": pl.when(among(town, "consolidation/states")).then(town),
        "town": pl.when(~among(town, "consolidation/states") & town.ne_missing(country)).then(town),
        "district": pl.when(town != VALUE).then(VALUE),
    }
    places = [
        homes.with_columns(slot=pl.lit(f"home {level}"), value=value).drop("town") for level, value in levels.items()
    ]
    others = found.filter(~SLOT.str.contains("^(?:home$|device$|tool( |$))"))
    return pl.concat([others, tools, devices, *places]).drop_nulls("value")


def _stem(slot: pl.Expr) -> pl.Expr:
    """A slot's name without endings or articles, so that "stopped running" meets "run" and "be a vegan" "be vegan"."""
    text = slot.str.replace("^be ([a-z]+ing)", "$1").str.replace_all(r" (?:an?|the|my|our|his|her|their|any)( |$)", " ")
    text = text.str.replace_all(r"([a-z]{2})(?:ing|es|e|s)(?: |$)", "$1 ").str.replace(
        "children", "child", literal=True
    )
    return (
        text.str.replace_many({letter * 2: letter for letter in "bdglmnpt"})
        .str.replace_all(" +", " ")
        .str.strip_chars()
    )
