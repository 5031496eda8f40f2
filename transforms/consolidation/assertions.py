"""Read out of each claim the slots that it fills (see `rules`), in a form that can be compared."""

import polars as pl

from memsift.transforms.consolidation.lexicon import EDGE, WORD, among, listed, name_key, synonyms
from memsift.transforms.consolidation.rules import FEW, Rule, rules
from memsift.transforms.consolidation.subjects import MONTH, WEEKDAY
from memsift.transforms.consolidation.wording import canonical

ASSERTION = pl.Struct(
    {
        "slot": pl.String,
        "value": pl.String,
        "yields": pl.Boolean,  # whether a later, different value replaces the claim
        "ends": pl.Boolean,  # whether the claim replaces an earlier, different value
        "shared": pl.Boolean,  # whether the slot is the whole scope's, as the date of "the launch" is
    }
)

CHANGE = r"now|nowadays|these days|instead|actually|correction|again|new|switched|migrated|moved|changed|upgraded|traded|swapped|replaced|transferred|went back"
ADDITION = r"also|too|as well|another|second|on the side|part[- ]time|sometimes|temporarily|(?:on|at) (?:the )?weekends"
DOUBT = r"maybe|perhaps|probably|possibly|might|if|unless|hopefully|I think|I guess|I wish|not sure|kidding|in my dreams?"
POINTING = r"it|this|that|these|those|them|there|here|him|they|he|she|you|your|ones?"
JOINT = r"(?:,? (?:and|but|so|then)|;| -+| ?[—–]) ?(?:then |now |these days )?(?:(?:I|we) )?|, (?:now )?(?:I|we) "
SECOND_VERB = (
    r"(?:I|we|now|am|is|are|have|has|had|was|do|does|will|can|cannot|[a-z]+ed|got|went|left|quit|sold|bought|took|became|"
    r"(?:love|like|hate|live|work|use|drive|own|play|eat|drink|go|study|teach|speak|want|need|enjoy|prefer|run)s?|my|our|it|the [a-z]+ is)"
)
SLOT, VALUE, CLAUSE = pl.col("slot"), pl.col("value"), pl.col("clause")


def holds(text: pl.Expr, alternatives: str) -> pl.Expr:
    """Whether text holds one of the alternatives as whole words."""
    return text.str.contains(rf"(?i){EDGE}(?:{alternatives}){EDGE}")


def assertions(claims: pl.DataFrame) -> pl.DataFrame:
    """One row for each assertion: its claim's `row`, and ASSERTION's fields."""
    clauses = _clauses(claims)
    found = pl.concat(_apply(rule, clauses) for rule in rules())
    found = pl.concat([_refine(found).with_columns(shared=False), _schedules(clauses)])
    return (
        found.with_columns(
            slot=_stem(SLOT),
            # Replacing a claim that says several things would hide those that still hold.
            yields=pl.col("yields") & pl.col("whole"),
            ends=pl.col("ends") & ~pl.col("doubtful") & (~pl.col("additional") | VALUE.is_in(["yes", "no"])),
        )
        .filter(pl.col("yields") | pl.col("ends"))
        .group_by("row", "slot", "value", "shared")
        .agg(pl.col("yields", "ends").any())
        .sort("row", "slot", "value", "shared")
        .select("row", *(field.name for field in ASSERTION.fields))
    )


def _clauses(claims: pl.DataFrame) -> pl.DataFrame:
    """Each canonical `clause` that is said of a claim's actors, with what the claim as a whole signals."""
    claim, wording = pl.col("claim"), pl.col("wording")
    pieces = wording.str.replace_all(rf"(?i)(,? (?:and|but|so|then)|[;,]| -+| ?[—–]) ?({SECOND_VERB} )", "\t$2").str.split("\t")
    clauses = claims.select(
        "row",
        clause=pieces,
        whole=(pieces.list.len() == 1) & (wording.str.len_bytes() < 120),
        marked=holds(claim, CHANGE),
        additional=holds(claim, ADDITION),
        doubtful=holds(claim, DOUBT) | claim.str.contains("?", literal=True),
        common=~claim.str.contains(rf"(?i){EDGE}(?:my|I have){EDGE}") & pl.col("own"),
        own="own",
        # After "I told him that Bob quit and", the subject is anyone's guess.
        nested=holds(pieces.list.first(), "that|who|which|when|said|told|asked|heard|think|hope|want|plan|will|would|to be"),
    )
    later = clauses.filter(~pl.col("nested")).with_columns(CLAUSE.list.slice(1, 3)).explode("clause").drop_nulls("clause")
    later = later.filter(pl.col("own") | ~CLAUSE.str.contains("(?i)^(?:now )?(?:I|we|my|our) "))
    later = later.with_columns(CLAUSE.str.replace("(?i)^(?:now )?(?:I|we) ", "").str.replace("(?i)^(?:my|our) ", "the "))
    later = later.with_columns(clause=canonical(later["clause"]))
    clauses = pl.concat([clauses.with_columns(CLAUSE.list.first()), later])
    vague = CLAUSE.str.contains(rf"(?i)^(?:[^ ]+ ){{0,3}}(?:{POINTING})(?:[ ,]|$)") & ~holds(CLAUSE, "moved here|this (?:week|month|year)")
    return clauses.filter(~vague, CLAUSE.str.len_bytes() < 240).drop("nested", "own")


def _apply(rule: Rule, clauses: pl.DataFrame) -> pl.DataFrame:
    pattern = f"(?i)^(?:{rule.pattern})$"
    matched = clauses.filter(clauses["clause"].str.contains(pattern))
    if rule.unless and matched.height:
        matched = matched.filter(~CLAUSE.str.contains(f"(?i){rule.unless}"))
    filled = CLAUSE.str.replace(pattern, f"{rule.slot}\t{rule.value}") if matched.height else CLAUSE
    ends = pl.col("marked") if rule.ends == "marked" else pl.lit(rule.ends == "always")
    return matched.with_columns(clause=filled, ends=ends, yields=rule.yields)


def _refine(found: pl.DataFrame) -> pl.DataFrame:
    """Split filled templates into `slot` and `value`, and apply what is known of places and products."""
    parts = name_key(CLAUSE).str.split_exact("\t", 1).struct.rename_fields(["slot", "value"])
    found = found.with_columns(parts.struct.unnest()).with_columns(
        VALUE.str.replace_all(r"^(?:an?|the) |[,$€£¥\"]|:00|\.$| (?:inc|corp|corporation|ltd|llc|gmbh|labs|company)$", "").str.replace("([0-9])k$", "${1}000")
    )
    products = synonyms("products")
    kind = VALUE.str.extract(f"^({listed('products')})").replace_strict(products, default=None, return_dtype=pl.String)
    tools = found.filter(SLOT.str.starts_with("tool")).with_columns(slot=SLOT + " " + kind).filter(VALUE != kind)
    devices = found.filter(slot="device").with_columns(slot=kind).filter(SLOT.is_in(["car", "phone", "laptop"]), VALUE != SLOT)

    # Living in Porto agrees with living in Portugal, and not with living in Spain.
    homes = found.filter(slot="home").with_columns(town=VALUE.replace(synonyms("districts")))
    town = pl.col("town")
    country = town.replace_strict(synonyms("regions"), default=None, return_dtype=pl.String)
    levels = {
        "country": country,
        "state": pl.when(among(town, "states")).then(town),
        "town": pl.when(~among(town, "states") & town.ne_missing(country)).then(town),
        "district": pl.when(town != VALUE).then(VALUE),
    }
    places = [homes.with_columns(slot=pl.lit(f"home {level}"), value=value).drop("town") for level, value in levels.items()]
    others = found.filter(~SLOT.str.contains("^(?:home$|device$|tool)"))
    return pl.concat([others, tools, devices, *places]).drop_nulls("value")


def _schedules(clauses: pl.DataFrame) -> pl.DataFrame:
    """When occasions are. Each part of a time is a slot, so that "in March" and "on March 3 at 5pm" agree."""
    occasion = rf"(?P<what>(?:{WORD} ){{0,3}}?(?P<head>{listed('occasions')})(?: (?:for|with|to|of) {FEW})??)"
    moved = r"(?:moved|pushed|postponed|rescheduled|extended|delayed|shifted|bumped|changed|slipped|brought|put)"
    target = r"(?: back| up| out| forward)?(?: from .+?)? (?:to|until|till|for)"
    set_for = r"(?:is|are|starts?|leaves|will be)(?: (?:set|scheduled|planned|booked) for)?"
    been = r"(?:(?:has|have|was|were|got|is|been|being) )*"
    plain = (
        CLAUSE.str.to_lowercase()
        .str.replace(rf"^the ({FEW}) (?:is|are) due ", "the $1 deadline is ")
        .str.replace(rf"^{moved} (?:back )?(?:my|our|the) (.+?){target} ({MONTH}|{WEEKDAY}|[0-9]|the |next )", "the $1 moved to $2")
        .str.replace(r"^(?:cancelled|called off) (?:my|our|the) (.+?)$", "the $1 is cancelled")
        .str.replace(r"^have (?:an?|my|our) (.+?) ((?:on|at|in|every) .+)", "the $1 is $2")
    )
    found = clauses.filter(holds(CLAUSE, f"{listed('occasions')}|due")).with_columns(
        plain.str.extract_groups(
            rf"^the {occasion} (?:{been}(?P<off>cancelled|called off)(?: .*)?|(?:(?P<moved>{been}{moved}{target})|{set_for}) (?P<time>.+))$"
        ).struct.unnest()
    )
    time, off, head = pl.col("time"), pl.col("off").is_not_null(), pl.col("head")
    announced = off | pl.col("moved").is_not_null() | pl.col("marked")
    words = pl.col("what").str.replace_all(r"'s| (?:for|with|to|of|the|my|our)(?-u:\b)", "").str.split(" ")
    # There are many meetings, but one wedding, and one "budget deadline".
    unique = head.is_in(["deadline", "launch", "wedding", "birthday", "standup", "release", "surgery", "offsite", "start date"])
    found = found.drop_nulls("what").with_columns(what=words.list.sort().list.join(" "), announced=announced)
    named = found.with_columns(ends=pl.col("announced") | unique, yields=True, shared=False)
    # "The deadline moved" may mean "the tax deadline"; `changes` accepts that if no other deadline is open.
    unnamed = found.filter(pl.col("what") != head).with_columns(what=head, ends=False, yields=True, shared=False)
    found = pl.concat([named, unnamed])
    found = pl.concat([found, found.filter("common").with_columns(ends=pl.col("ends") & pl.col("announced"), shared=True)])
    time = time.str.replace(r",? (?:not|of|rather than) (?:on |at )?(?:[0-9]|[a-z]+day|[a-z]+ [0-9]+$).*", "")
    parts = {
        "month": time.str.extract(rf"{EDGE}({MONTH_NAME}){EDGE}").str.head(3),
        "day": pl.coalesce(time.str.extract(rf"{MONTH_NAME} ([0-9]{{1,2}})(?:[^0-9]|$)"), time.str.extract(rf"([0-9]{{1,2}})(?:st|nd|rd|th| {MONTH_NAME})")),
        "weekday": time.str.extract(f"({WEEKDAY})"),
        "hour": time.str.extract(r"(?:^|at )([0-9]{1,2}(?::[0-9]{2})?)(?: ?[ap]\.?m|$|,| o| every| in)").str.strip_suffix(":00"),
    }
    columns = [*clauses.columns, "ends", "yields", "slot", "value", "shared"]
    return pl.concat(
        found.with_columns(slot=f"when {part} " + pl.col("what"), value=pl.when(off).then(pl.lit("never")).otherwise(value))
        .drop_nulls("value")
        .select(columns)
        for part, value in parts.items()
    )


MONTH_NAME = r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"


def _stem(slot: pl.Expr) -> pl.Expr:
    """A slot's name without endings or articles, so that "stopped running" meets "run" and "be a vegan" "be vegan"."""
    text = slot.str.replace("^be ([a-z]+ing)", "$1").str.replace_all(r" (?:an?|the|my|our|his|her|their|any)( |$)", " ")
    text = text.str.replace_all(r"([a-z]{2})(?:ing|es|e|s)(?: |$)", "$1 ").str.replace("children", "child", literal=True)
    return text.str.replace_many({letter * 2: letter for letter in "bdglmnpt"}).str.replace_all(" +", " ").str.strip_chars()
