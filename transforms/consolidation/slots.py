"""What a rule for changing facts is, and the pieces that rules are written with.

A rule gives a slot a value. Of two statements on one person's slot with different values, the later one replaces the
earlier if it `ends` and the earlier `yields`. A slot that can hold many things has the thing in its name, and "yes" or
"no" as its value, so that "like tea" and "like coffee" never meet.
"""

from typing import Literal, NamedTuple

from memsift.transforms.consolidation.lexicon import CAPITALISED, DATE, EDGE


class Rule(NamedTuple):
    """`pattern` must match a whole canonical clause (see `wording`). `slot` and `value` may use its groups."""

    slot: str
    value: str
    pattern: str
    # marked: only with a hint of change, such as "new". revised: only with a plain sign of it, such as "now".
    # replacing: only with a word such as "instead", and only if there is one earlier value that it can mean.
    ends: Literal["always", "marked", "revised", "replacing", "never"] = "always"
    yields: bool = True  # false for an event, which stays true whatever follows
    unless: str | None = None

    @property
    def whole(self) -> str:
        return f"^(?:{self.pattern})$"


PROPER = rf"{CAPITALISED}(?: (?:(?:de|of|upon|am|&) )?{CAPITALISED}){{0,3}}"
THE = r"(?:(?:an?|the|my|our|his|her|their) )?"
SWITCHED = r"(?:switched|migrated|moved|changed|upgraded|went back|gone back|ported|be back)(?: over| back)?"

_CIRCUMSTANCE = (
    r"(?:every|each|daily|weekly|regularly|most|once|twice|a lot|all|on|in|at|with|when|for|after|before|since|"
    r"because|during|from|until|as|near|by|last|this|today|yesterday|to|so|which|where|instead|about|around|over|back|"
    r"earlier|not long|permanently|an? (?:[a-z]+ ){1,3}(?:ago|before))"
)
# Any circumstance: "every morning", "with Bob".
TAIL = rf"(?:(?:,| {_CIRCUMSTANCE}{EDGE}| [0-9(-]).*)?"
_REASON = (
    r"(?: (?:for good|completely|entirely|altogether|cold turkey|a while back|for now))?"
    r"(?:,? (?:because|since|due to|thanks to|for (?:my )?health|for [a-z]+ reasons|after [^ ]+ years)(?: .*)?)?"
)
_REMARK = r"(?:(?:, | -+ | ?[—–(] ?| and (?:could|never|feel|so far) ).*)?"
# Only a date, a reason or a remark, which do not narrow an event as "after dinner" would.
WHEN = rf"(?: (?:{DATE}|for good|completely))*{_REASON}{_REMARK}"
# A date does narrow a denial: "I do not like Rome in August".
SINCE = rf"(?: as of .+)?{_REASON}"
