"""Read when meetings, deadlines and other occasions are set for, and whether they have been moved."""

import polars as pl

from memsift.transforms.consolidation.lexicon import EDGE, FEW, MONTH, WEEKDAY, WORD, among, holds, listed
from memsift.transforms.consolidation.subjects import MOVED

TO = r"(?: back| up| out| forward)?(?: from .+?)? (?:to|until|till|for)"
SET_FOR = r"(?:is|are|starts?|leaves|departs|will be)(?: (?:set|scheduled|planned|booked|happening)(?: for)?)?"
# "The lease ends in May" times the lease's end.
MILESTONE = r"(?:ships|launches|releases|opens|closes|ends|expires|arrives|renews|begins|goes live)"
BEEN = r"(?:(?:has|have|was|were|got|is|been|being) )*"
# There are many meetings, but one wedding and one "tax deadline": a new date for these needs no word of change.
ONE_OFF = ("deadline", "launch", "wedding", "birthday", "standup", "release", "surgery", "offsite")
# "My exam is on the 5th" speaks of one exam, whereas "my class is on Monday" leaves room for one on Thursday.
SINGLE = ("exam", "interview", "appointment", "party", "trip", "conference", "audit", "demo", "presentation", "defence")


def schedules(clauses: pl.DataFrame) -> pl.DataFrame:
    """Add an assertion's fields to the clauses that time an occasion.

    Each part of a time has a slot of its own, so that "in March" and "on March 3 at 5pm" agree.
    """
    occasion = rf"(?P<what>(?:{WORD} ){{0,3}}?(?P<head>{WORD}|1:1)(?: (?:for|with|to|of) {FEW})?)"
    called_off = r"(?:cancelled|called off).*|off|postponed(?: indefinitely)?"
    timing = rf"{BEEN}(?P<off>{called_off})|(?:(?P<moved>{BEEN}{MOVED}{TO})|{SET_FOR}) (?P<time>.+)"
    plain = (
        pl.col("clause")
        .str.to_lowercase()
        .str.replace(rf"^the ({FEW}) (?:is|are) due ", "the $1 deadline is ")
        .str.replace(r"^(?:had|decided) to (?:move|push|postpone|reschedule) ", "moved ")
        .str.replace(r"^(?:had|decided) to (?:cancel|call off) ", "cancelled ")
        .str.replace(
            rf"^{MOVED} (?:back )?(?:my|our|the) (.+?){TO} ({MONTH}|{WEEKDAY}|[a-z]+ 20|the |next |[0-9])",
            "the $1 moved to $2",
        )
        .str.replace(r"^(?:cancelled|called off) (?:my|our|the) (.+?)$", "the $1 is cancelled")
        .str.replace(r"^(?:be |will |plan to )?(launch|release)(?:ing)? ((?:on|in) )", "the $1 is $2")
        .str.replace(r"^(?:be getting|will get) married ((?:on|in) )", "the wedding is $1")
        .str.replace(rf"^the ({FEW}) ({MILESTONE}) ((?:on|in|at) )", "the $1 $2 event is $3")
        .str.replace(r"^have (?:an?|my|our) (.+?) ((?:on|at|in|every) .+)", "the $1 is $2")
    )
    what, head, parts = pl.col("what"), pl.col("head"), _parts(pl.col("time"))
    # Anything can be set for a time, but only a known occasion is taken to be so without a plain date.
    occasional = among(head, "consolidation/occasions")
    definite = pl.col("clause").str.starts_with("the ")
    # Whatever was put off until "spring" or "further notice" is no longer at its old time.
    put_off = pl.col("time").str.contains(
        "^(?:next |the )?(?:spring|summer|autumn|fall|winter|further|later|q[1-4]|20)"
    )
    off = pl.col("off").is_not_null() | (pl.col("moved").is_not_null() & put_off)
    found = (
        clauses.filter(
            holds(
                pl.col("clause"),
                f"{listed('consolidation/occasions')}|due|{MILESTONE}|{MONTH}|{WEEKDAY}s?|[0-9]+ ?[ap]m",
            )
        )
        .with_columns(plain.str.extract_groups(rf"^the {occasion} (?:{timing})$").struct.unnest())
        .filter(
            occasional | pl.col("time").str.contains(f"^(?:(?:on|at|in|every) )?(?:{MONTH}|{WEEKDAY}|[0-9]+ ?[ap:])")
        )
        .with_columns(
            # "The dentist appointment" is "the appointment with my dentist".
            what.str.replace_all(rf"'s| (?:for|with|to|of|the|my|our){EDGE}", "")
            .str.split(" ")
            .list.sort()
            .list.join(" "),
            announced=off | pl.col("moved").is_not_null() | pl.col("revised") | (pl.col("marked") & occasional),
        )
        .with_columns(
            ends=pl.col("announced") | head.is_in(ONE_OFF) | (head.is_in(SINGLE) & definite),
            yields=True,
            shared=False,
            lone=True,
            # A deadline may be moved after it has passed, whereas an appointment has then taken place.
            grace_days=pl.when(head.is_in(ONE_OFF)).then(180).otherwise(2).cast(pl.Int16),
        )
    )
    # "The deadline moved" may mean the tax deadline; `changes` accepts that if no other deadline is open.
    found = found.vstack(
        found.filter(what != head, among(head, "consolidation/occasions")).with_columns(what=head, ends=False)
    )
    found = found.vstack(found.filter("common").with_columns(ends=pl.col("ends") & pl.col("announced"), shared=True))
    columns = [*clauses.columns, "ends", "yields", "slot", "value", "shared", "lone", "grace_days"]
    return pl.concat(
        found.with_columns(slot=f"when {part} " + what, value=pl.when(off).then(pl.lit("never")).otherwise(value))
        .drop_nulls("value")
        .select(columns)
        for part, value in parts.items()
    )


def _parts(time: pl.Expr) -> dict[str, pl.Expr]:
    time = time.str.replace(r",? (?:not|instead of|rather than) .*", "")
    day = rf"{MONTH} ([0-9]{{1,2}})(?:[^0-9]|$)", rf"{EDGE}([0-9]{{1,2}})(?:st|nd|rd|th| {MONTH})"
    hour = time.str.extract(r"(?:^|at )([0-9]{1,2}(?::[0-9]{2})?)(?: ?[ap]\.?m|$|,| o'?clock| every| in)")
    return {
        "month": time.str.extract(rf"{EDGE}({MONTH}){EDGE}").str.head(3),
        "day": pl.coalesce(time.str.extract(pattern) for pattern in day),
        "weekday": time.str.extract(f"({WEEKDAY})"),
        "hour": hour.str.strip_suffix(":00"),
    }
