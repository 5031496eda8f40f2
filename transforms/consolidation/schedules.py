"""Read when meetings, deadlines and other occasions are set for, and whether they have been moved."""

import polars as pl

from memsift.transforms.consolidation.lexicon import EDGE, FEW, MONTH, WEEKDAY, WORD, holds, listed

MOVED = r"(?:moved|pushed|postponed|rescheduled|extended|delayed|shifted|bumped|changed|slipped|brought|put)"
TO = r"(?: back| up| out| forward)?(?: from .+?)? (?:to|until|till|for)"
SET_FOR = r"(?:is|are|starts?|leaves|will be)(?: (?:set|scheduled|planned|booked) for)?"
BEEN = r"(?:(?:has|have|was|were|got|is|been|being) )*"
# There are many meetings, but one wedding and one "tax deadline": a new date for these needs no word of change.
ONE_OFF = ("deadline", "launch", "wedding", "birthday", "standup", "release", "surgery", "offsite", "start date")


def schedules(clauses: pl.DataFrame) -> pl.DataFrame:
    """Add an assertion's fields to the clauses that time an occasion.

    Each part of a time has a slot of its own, so that "in March" and "on March 3 at 5pm" agree.
    """
    occasion = rf"(?P<what>(?:{WORD} ){{0,3}}?(?P<head>{listed('occasions')})(?: (?:for|with|to|of) {FEW})??)"
    timing = rf"{BEEN}(?P<off>cancelled|called off).*|(?:(?P<moved>{BEEN}{MOVED}{TO})|{SET_FOR}) (?P<time>.+)"
    plain = (
        pl.col("clause")
        .str.to_lowercase()
        .str.replace(rf"^the ({FEW}) (?:is|are) due ", "the $1 deadline is ")
        .str.replace(rf"^{MOVED} (?:back )?(?:my|our|the) (.+?){TO} ({MONTH}|{WEEKDAY}|[0-9])", "the $1 moved to $2")
        .str.replace(r"^(?:cancelled|called off) (?:my|our|the) (.+?)$", "the $1 is cancelled")
        .str.replace(r"^have (?:an?|my|our) (.+?) ((?:on|at|in|every) .+)", "the $1 is $2")
    )
    what, head, off = pl.col("what"), pl.col("head"), pl.col("off").is_not_null()
    found = (
        clauses.filter(holds(pl.col("clause"), f"{listed('occasions')}|due"))
        .with_columns(plain.str.extract_groups(rf"^the {occasion} (?:{timing})$").struct.unnest())
        .drop_nulls("what")
        .with_columns(
            # "The dentist appointment" is "the appointment with my dentist".
            what.str.replace_all(rf"'s| (?:for|with|to|of|the|my|our){EDGE}", "")
            .str.split(" ")
            .list.sort()
            .list.join(" "),
            announced=off | pl.col("moved").is_not_null() | pl.col("marked"),
        )
        .with_columns(ends=pl.col("announced") | head.is_in(ONE_OFF), yields=True, shared=False)
    )
    # "The deadline moved" may mean the tax deadline; `changes` accepts that if no other deadline is open.
    found = found.vstack(found.filter(what != head).with_columns(what=head, ends=False))
    found = found.vstack(found.filter("common").with_columns(ends=pl.col("ends") & pl.col("announced"), shared=True))
    columns = [*clauses.columns, "ends", "yields", "slot", "value", "shared"]
    return pl.concat(
        found.with_columns(slot=f"when {part} " + what, value=pl.when(off).then(pl.lit("never")).otherwise(value))
        .drop_nulls("value")
        .select(columns)
        for part, value in _parts(pl.col("time")).items()
    )


def _parts(time: pl.Expr) -> dict[str, pl.Expr]:
    time = time.str.replace(r",? (?:not|instead of|rather than) .*", "")
    day = rf"{MONTH} ([0-9]{{1,2}})(?:[^0-9]|$)", rf"{EDGE}([0-9]{{1,2}})(?:st|nd|rd|th| {MONTH})"
    hour = time.str.extract(r"(?:^|at )([0-9]{1,2}(?::[0-9]{2})?)(?: ?[ap]\.?m|$|,| o| every| in)")
    return {
        "month": time.str.extract(rf"{EDGE}({MONTH}){EDGE}").str.head(3),
        "day": pl.coalesce(time.str.extract(pattern) for pattern in day),
        "weekday": time.str.extract(f"({WEEKDAY})"),
        "hour": hour.str.strip_suffix(":00"),
    }
