"""The statements that can replace one another, as patterns over canonical predicates (see `wording`).

A rule gives a slot a value. Of two statements on one person's slot with different values, the later one replaces the
earlier if it `ends` and the earlier `yields`. A slot that holds many things has the thing in its name, and "yes" or
"no" as its value, so that "like tea" and "like coffee" never meet.
"""

from functools import cache
from typing import Literal, NamedTuple

from memsift.transforms.consolidation.lexicon import CAPITALISED, EDGE, WORD, listed
from memsift.transforms.consolidation.subjects import MONTH, WEEKDAY


class Rule(NamedTuple):
    """`slot` and `value` are templates over the groups of `pattern`, which must match the whole clause."""

    pattern: str
    slot: str
    value: str
    ends: Literal["always", "marked", "never"] = "always"  # marked: only with a word of change, such as "now"
    yields: bool = True
    unless: str | None = None


PROPER = rf"{CAPITALISED}(?: (?:(?:de|of|upon|am|&) )?{CAPITALISED}){{0,3}}"
FEW = rf"{WORD}(?: {WORD}){{0,3}}?"
NUMBER = r"[$€£¥]?[0-9][0-9.,:]*"
DETERMINER = r"(?:(?:an?|the|my|our|his|her|their) )?"
# Words that begin a circumstance: "every morning", "with Bob".
CIRCUMSTANCE = (
    r"(?:every|each|daily|weekly|regularly|most|once|twice|a lot|all|on|in|at|with|when|for|after|before|since|"
    r"because|during|from|until|as|near|by|last|this|today|yesterday|to|so|and|but|which|where)"
)
ANY_TAIL = rf"(?:(?:,| {CIRCUMSTANCE}{EDGE}| [0-9(-]).*)?"
# A tail that gives a date or a reason, and so does not narrow what is denied as "after dinner" would.
DATED = rf"(?:(?:back )?(?:on|in|since|around|as of|during|over) )?(?:the [a-z]+ of )?(?:{WEEKDAY},? )?(?:(?:{MONTH}|spring|summer|autumn|fall|winter) [0-9, -]*)?[0-9]{{4}}"
AGO = rf"(?:last|this) [a-z]+|today|yesterday|(?:{WORD} ){{1,3}}ago|in {MONTH}"
IDLE_TAIL = rf"(?: (?:{DATED}|{AGO}|for good|completely|entirely|altogether))*(?:,? (?:because|since|due to|for (?:my )?health)(?: .*)?)?"
NOT_PRESENT = (
    r"^(?:not )?(?:[a-z]+[^e ]ed|used|the|was|were|had|did|will|would|could|should|might|may|got|went|left|quit|met|won|lost|made|"
    r"took|gave|bought|sold|ran|came|became|chose|saw|ate|know|think|mean|feel|see|get|say|mind|believe|hope|wish) "
)
PASTIME = r"(?:smok|vap|drink|run|jog|swim|cycl|meditat|gambl|danc|paint|climb|surf|ski|driv|knit|teach|cook|bak|journal|volunteer)"
DIET = r"(?:vegan|vegetarian|pescatarian|omnivore|carnivore|flexitarian|meat[- ]eater)"
SWITCHED = r"(?:switched|migrated|moved|changed|upgraded|went back|gone back|ported)(?: over| back)?"
CHANGED_TO = (
    r"(?:(?:has|have|was|were|got|has been|is) )?(?:changed|increased|decreased|rose|risen|dropped|fell|grew|raised|cut|"
    r"reduced|lowered|updated|(?:went |gone )?(?:up|down))(?: from [^ ]+)? to"
)


def _home() -> list[Rule]:
    side = r"(?:(?:downtown|central|north|south|east|west|northern|southern|eastern|western) )?"
    place = rf"(?:the )?(?:({PROPER})|([\p{{L}}-]+(?: [\p{{L}}-]+)??))"
    dwelling = rf"(?:an? (?:{WORD} ){{0,3}}(?:flat|house|studio|condo|town|village|suburb) (?:in|of) )?"
    moved = r"(?:moved|relocated|emigrated)(?: back| here| over| out| house)?(?: from [^,]{1,30}?)? to|settled(?: down)? in"
    elsewhere = rf" (?:in|to) (?:{listed('not_places', 'products', 'brands')})(?:[ ,]|$)"
    elsewhere = elsewhere.replace("|the|", "|").replace("|an|", "|").replace("|a)", ")")
    common = rf"^[^A-Z]*? (?:in|to) (?:an?|the) [^A-Z]*$"
    brief = r" for (?:the|a|[0-9]+) (?:summer|winter|weekend|weeks?|semester)| (?:in|during) the (?:summer|winter|week)| as a (?:child|teen)| when I"
    unless = f"^(?:live|moved|relocated|emigrated|settled)(?: back)?{elsewhere}|(?-i:{common})|{brief}"
    return [
        Rule(rf"(?:live in|{moved}) {dwelling}{side}{place}{ANY_TAIL}", "home", "$1$2", unless=unless),
        Rule(rf"(?:{moved}) {place}{IDLE_TAIL}", "live in $1$2", "yes", unless=unless),
        Rule(rf"(?:moved (?:out of|away from)|left) ({PROPER})(?: for good| behind)", "live in $1", "no", yields=False),
        Rule(rf"moved (?:out of|away from) ({PROPER}){IDLE_TAIL}", "live in $1", "no", yields=False),
        Rule(rf"(?:live at|moved to|the address is) ([0-9]+[a-z]? {WORD}).*", "address", "$1", unless="[0-9] ?[ap]m"),
        Rule(r"live (?:alone|by myself|on my own)", "household", "alone"),
        Rule(r"(?:live|moved in) (?:with .+|together)", "household", "shared", unless="with (?:(?:a|my) )?(?:dog|cat)"),
    ]


def _work() -> list[Rule]:
    job = rf"((?:[^ ,]+ ){{0,3}}?{listed('occupations')})"
    firm = rf"(?:the )?(?:({PROPER})|([a-z]+))"
    post = rf"(?:an?|my) (?:{WORD} ){{0,2}}(?:job|role|position)(?: as [^,]{{1,40}}?)?"
    hired = rf"(?:(?:started|began) (?:working |work )?(?:at|for)|(?:got|took|taken|landed|accepted|started|have) {post} (?:at|with)|(?:got|was) hired (?:at|by)|(?:switched|changed) (?:jobs|companies) to|the job is at)"
    employed = rf"(?:work at|(?:work as|be) an? (?:{WORD} ){{0,3}}?{listed('occupations')} (?:at|for)|{hired})"
    nowhere = rf" (?:at|for|with) {listed('not_places')}(?: [a-z0-9]|,|$)|student|volunteer"
    pastime = rf"^joined (?:{listed('not_places', 'given_names')}|facebook|instagram|tiktok|twitter|reddit|tinder|strava|discord){EDGE}|club|gym|fitness|group|society|choir|league|church|class|anonymous|toastmasters|association"
    out = r"(?:(?:quit|left|lost|resigned from) (?:my|his|her|their) job|resigned|retired|(?:got|was|be) (?:laid off|fired|let go|made redundant))"
    return [
        Rule(rf"{employed} {firm}{ANY_TAIL}", "employer", "$1$2", unless=nowhere),
        Rule(rf"joined ({PROPER})(?: as .+)?{IDLE_TAIL}", "employer", "$1", unless=pastime),
        Rule(rf"(?:left|quit) .{{1,30}} (?:for|to join) ({PROPER}){IDLE_TAIL}", "employer", "$1", unless=f"(?:for|join) {listed('regions')}"),
        Rule(rf"{employed} {firm}{ANY_TAIL}", "work at $1$2", "yes", unless=nowhere),
        Rule(rf"joined ({PROPER})(?: as .+)?{IDLE_TAIL}", "work at $1", "yes"),
        Rule(rf"(?:work at|work in|{hired}) an? ({FEW}){ANY_TAIL}", "workplace", "$1", ends="marked"),
        Rule(rf"{employed} ({PROPER}){ANY_TAIL}", "workplace", "$1", ends="marked", yields=False),
        Rule(rf"(?:{out} (?:at|from|by|with)|left|quit|resigned from) (?:the |my )?({FEW}){IDLE_TAIL}", "work at $1", "no", yields=False),
        *(Rule(rf"{out}{IDLE_TAIL}", slot, "none", yields=False) for slot in ("employer", "workplace")),
        *(Rule(r"be (?:unemployed|retired|between jobs|out of work|jobless)", slot, "none") for slot in ("employer", "workplace")),
        Rule(rf"(?:be|work as|the job is) an? {job}{ANY_TAIL}", "job", "$1", ends="marked"),
        Rule(rf"(?:became|become|retrained as|(?:got |was |be )?promoted to|(?:started|began) (?:working )?as|(?:got|started|took|have) an? new job as) {DETERMINER}{job}{ANY_TAIL}", "job", "$1"),
        Rule(rf"(?:retired|be retired){IDLE_TAIL}", "job", "none", yields=False),
        Rule(rf"(?:study at|be a student at|transferred to) (?:the )?({PROPER}){ANY_TAIL}", "school", "$1", ends="marked"),
        Rule(r"work (?:remotely|from home|fully remote)", "work mode", "remote"),
        Rule(r"(?:work|be back) (?:from|in|at) the office(?: full[- ]time| every day)?", "work mode", "office"),
    ]


def _life() -> list[Rule]:
    partner = r"(?:boyfriend|girlfriend|partner|wife|husband|fianc[eé]e?)"
    parted = r"(?:(?:got )?divorced|broke up|broken up|split up|separated)"
    return [
        Rule(rf"(?:be ([0-9]+) years old|be an? ([0-9]+)[- ]year[- ]old|turned ([0-9]+){IDLE_TAIL})", "age", "$1$2$3"),
        Rule(r"be single", "partnered", "no"),
        Rule(rf"be (?:happily )?(?:married|engaged|dating|in a relationship)(?: .*)?|have a {partner}|the {partner} is {PROPER}", "partnered", "yes"),
        Rule(rf"got (?:married|engaged)(?: .*)?|started dating .+|married {PROPER}{IDLE_TAIL}", "partnered", "yes", yields=False),
        Rule(rf"(?:{parted}(?: (?:with|from) my {partner})?|be (?:divorced|separated|widowed)){IDLE_TAIL}", "partnered", "no", yields=False),
        Rule(rf"be (?:happily )?(married|engaged|dating|divorced|separated){EDGE}.*", "stage", "$1", unless="dating"),
        Rule(rf"got (married|engaged|divorced){EDGE}.*", "stage", "$1", yields=False),
        Rule(rf"(?:be (?:dating|married to|engaged to|in a relationship with)|started dating|the {partner} is) ({PROPER}){ANY_TAIL}", "partner", "$1"),
        Rule(rf"(?:be (?:dating|married to|engaged to|in a relationship with)|the {partner} is) ({PROPER}){ANY_TAIL}", "partner $1", "yes"),
        Rule(rf"{parted}(?: with| from)? ({PROPER}){IDLE_TAIL}", "partner $1", "no", yields=False),
        Rule(r"be (?:[0-9]+ (?:weeks|months) )?pregnant", "pregnant", "yes"),
        Rule(r"(?:gave birth|had (?:the|my|our) baby).*", "pregnant", "no", yields=False),
        Rule(rf"(?:be|went|gone|became|become|turned|switched to(?: being)?) (?:an? )?(?:fully |strict )?({DIET})(?: diet)?{ANY_TAIL}", "diet", "$1"),
        Rule(rf"(?:eat|started eating|be eating) (?:meat|chicken|beef|steak){IDLE_TAIL}", "diet", "omnivore", yields=False),
        Rule(rf"(?:(?:eat|started eating|be eating) (?:fish|seafood)){IDLE_TAIL}", "diet", "pescatarian", ends="marked", yields=False),
        Rule(r"be (?:an? )?(?:morning person|early bird|early riser)", "sleep", "early"),
        Rule(r"be a night (?:owl|person)", "sleep", "late"),
    ]


def _things() -> list[Rule]:
    product = listed("products")
    got = r"(?:bought|got|upgraded to|switched to|(?:traded|swapped|replaced) .{1,30} (?:for|with))"
    model = rf"{DETERMINER}(?:(?:brand )?new |used |old |[0-9]{{4}} |red |blue |black |white |silver |gr[ae]y |green )*"
    chosen = rf"(?:use|chose|prefer|drink|wear|be on|be with|bank with|run on|(?:write|code) in|{SWITCHED} to)"
    switched = rf"{SWITCHED} (?:from {FEW} )?to"
    runs = r"(?:uses?|runs? on|is (?:hosted |built |written )?(?:on|in|with))"
    return [
        Rule(rf"drive an? {model}({FEW}){ANY_TAIL}", "car", "$1", unless="drive a (?:lot|bit|car|hard|bus|truck|van|manual|stick)|for work"),
        Rule(rf"(?:sold|got rid of) (?:my|our|the) car{IDLE_TAIL}|not (?:have a car|drive)", "car", "none", yields=False),
        Rule(rf"(?:have|use|drive|the phone is|{got}) {model}({product}(?: {WORD}){{0,2}}?){IDLE_TAIL}", "device", "$1", ends="marked"),
        Rule(rf"(?:the phone is) {model}({product}(?: {WORD}){{0,2}}?){IDLE_TAIL}", "device", "$1"),
        Rule(rf"(?:{chosen}|{switched}|started using) {DETERMINER}({product})(?: [0-9.]+)?(?: as my .+| every [a-z]+| daily)?{IDLE_TAIL}", "tool", "$1", ends="marked"),
        Rule(rf"prefer {DETERMINER}({product})", "tool preferred", "$1"),
        Rule(rf"the (?:main |primary |preferred )?(?:editor|ide|database|browser|shell|os|laptop) is {DETERMINER}({product})", "tool", "$1"),
        Rule(rf"(?:use|chose|{switched}) ({FEW}) (?:for|as) ({FEW}){IDLE_TAIL}", "means of $2", "$1", ends="marked"),
        Rule(rf"chose ({product}) (?:for|as) ({FEW}){IDLE_TAIL}", "tool for $2", "$1"),
        Rule(rf"{SWITCHED} ({FEW}) (?:from {FEW} )?(?:over )?to ({product}){IDLE_TAIL}", "means of $1", "$2", unless=f"^{SWITCHED} from"),
        Rule(rf"the ({FEW}) (?:{runs}|(?:has |was )?{switched}) ({product}){IDLE_TAIL}", "tool for $1", "$2", ends="marked"),
        Rule(rf"{SWITCHED} ({FEW}) (?:from {FEW} )?(?:over )?to ({product}){IDLE_TAIL}", "tool for $1", "$2"),
        Rule(rf"prefer ({FEW}) over ({FEW})", "prefer $1 over $2", "yes"),
        Rule(rf"prefer ({FEW}) over ({FEW})", "prefer $2 over $1", "no", yields=False),
        Rule(rf"prefer ({FEW}) over ({FEW})", "prefer $2", "no", ends="marked", yields=False),
    ]


def _properties() -> list[Rule]:
    attribute = rf"(?:{WORD} ){{0,2}}?{listed('attributes')}(?: (?:for|of|at|on) {FEW})?"
    # "My manager is Priya" gives a value, and "My manager is kind" an opinion.
    value = rf"{DETERMINER}(?:Dr\.? )?((?:{PROPER}|[^ ]*[0-9@/_][^ ]*(?: [0-9][^ ]*)*))"
    amount = rf"(?:about |around |roughly )?({NUMBER}k?)(?: ?(?:dollars|euros|pounds|usd|eur|gbp))?"
    rate = r"(?:(?: an?| per|/) ?(?:hour|week|month|year))?"
    measured = r"weigh|earn|make|pay|wear(?: a)? size|wake up at|get up at|go to bed at|start work at|finish work at|sleep|work"
    occasion = listed("occasions")
    return [
        Rule(rf"the (favourite [^,]{{1,40}}?) (?:is|are|{CHANGED_TO}) ({FEW}){ANY_TAIL}", "$1", "$2", unless=r"favourite (?:part|thing|way|memor|moment|1|bit)| (?:is|are) (?:closed|closing|broken|gone|back|out|on|in|at|so|very|not|coming|playing)(?: |$)"),
        Rule(rf"the ({attribute}) (?:is|are|{CHANGED_TO}) {value}{IDLE_TAIL}", "$1", "$2"),
        Rule(rf"(?:changed|switched|updated) (?:my|our|the) ({attribute}) (?:from {FEW} )?to {DETERMINER}({FEW}){IDLE_TAIL}", "$1", "$2"),
        Rule(rf"the (major|role|title|job title|position|name) is {DETERMINER}([a-z]+(?: [a-z]+)?)", "$1", "$2", ends="marked"),
        Rule(r"(?:be majoring|major) in (.+)", "major", "$1", ends="marked"),
        Rule(rf"report to ({PROPER})|have a new manager,? (?:called |named )?({PROPER})", "manager", "$1$2"),
        Rule(rf"the hair is (?:dyed )?(black|brown|blonde?|red|gr[ae]y|blue|pink|purple|green)|dyed my hair ([a-z]+){IDLE_TAIL}", "hair colour", "$1$2"),
        Rule(rf"the ({WORD}(?: {WORD}){{0,5}}?) (?:is|are|costs?|{CHANGED_TO}) {amount}(%| [a-z]+)??{rate}{IDLE_TAIL}", "amount of $1 $3", "$2", unless=rf"{occasion} is|[0-9] ?[ap]m| (?:is|to) (?:19|20)[0-9]{{2}}$"),
        Rule(rf"(?:raised|increased|cut|lowered|reduced|changed|set|upped) (?:my|our|the) ({FEW}) (?:from [^ ]+ )?to {amount}(%| [a-z]+)??{rate}{IDLE_TAIL}", "amount of $1 $3", "$2"),
        Rule(rf"(?:usually )?({measured}) {amount}( ?[a-z]+)??((?: (?:an?|per) [a-z]+)?(?: (?:in|for|on) [a-z ]+)?)(?: every day)?", "$1 $3 $4", "$2"),
        Rule(rf"have ([0-9]+) ((?:[a-z]+ )?(?:[a-z]+s|children|people))", "count of $2", "$1", unless="(?:question|option|idea|thing|day|hour|minute|week|meeting|problem)s"),
        Rule(r"have (?:1|an?) (child|cat|dog|son|daughter|car)", "count of $1", "1", ends="never", unless="have an? "),
        Rule(rf"take ({NUMBER}) ?(mg|mcg|units|iu) (?:of )?({WORD})((?: .*)?)", "dose $3 $2 $4", "$1"),
    ]


def _habits() -> list[Rule]:
    often = r"(?:(?:always|usually|often|regularly|sometimes) )?"
    act = rf"(?:be )?{WORD}(?: (?:to|in|at|on|for|with|from))?(?: {WORD}){{1,4}}?"
    enjoyed = r"(?:drink|eat|play|use|do|practi[sc]e|take|go to|have|drive|ride|wear|study|subscribe to|chose|be (?:on|in|a member of|[a-z]+ing))"
    dropped = r"(?:gave up|given up|quit|sold|cancelled|dropped|ditched|got rid of|cut out|stopped|be off|be done with|gave away|(?:moved|switched|migrated) (?:off|away from))"
    return [
        Rule(rf"{often}({act}){ANY_TAIL}", "$1", "yes", unless=f"^not |{NOT_PRESENT}"),
        Rule(rf"{often}({WORD}(?: {WORD}){{0,9}})", "$1", "yes", unless=f"^not |{NOT_PRESENT}"),
        Rule(rf"{often}(?:be |go )?({PASTIME}[a-z]?(?:e|ing)?){ANY_TAIL}|(smoke|vape) .*|be a (?:heavy )?(smoke)r", "$1$2$3", "yes"),
        Rule(rf"(?:started|be back to|took up|resumed) ([a-z]+ing(?: {FEW})??){IDLE_TAIL}", "$1", "yes"),
        Rule(rf"not ({WORD}(?: {WORD}){{0,9}}?){IDLE_TAIL}", "$1", "no", unless=NOT_PRESENT),
        Rule(rf"stopped ([a-z]+ing(?: {WORD}){{0,9}}?){IDLE_TAIL}", "$1", "no"),
        Rule(rf"used to ({WORD}(?: {WORD}){{0,5}}?)", "$1", "no", yields=False),
        Rule(rf"the ({FEW}) (?:is|are) (?:not|no longer) ({FEW})", "$1 is $2", "no"),
        Rule(rf"the ({FEW}) (?:is|are) ({FEW})", "$1 is $2", "yes", unless=" (?:not|no longer) "),
        Rule(rf"the ({FEW}) (?:does not|do not|no longer) ({WORD} {FEW})", "$1 $2", "no"),
        Rule(rf"the ({FEW}) (uses? {FEW})", "$1 $2", "yes", unless=" (?:not|no longer) "),
        # "I gave up coffee" does not say what was done with it.
        Rule(rf"{often}{enjoyed} {DETERMINER}({FEW}){ANY_TAIL}", "keep $1", "yes", ends="never"),
        Rule(rf"(?:have|drive|ride) an? (?:{WORD} )?({PROPER})", "keep $1", "yes", ends="never"),
        Rule(rf"(?:have|drive) an? (?:{WORD} )?({listed('products')}) .+", "keep $1", "yes", ends="never"),
        Rule(rf"{dropped} {DETERMINER}({FEW})(?: subscription| membership)?{IDLE_TAIL}", "keep $1", "no", yields=False),
        Rule(rf"(?:{SWITCHED} from|replaced|swapped|ditched|dropped) {DETERMINER}({FEW}) (?:to|with|for) {FEW}{IDLE_TAIL}", "keep $1", "no", yields=False, unless=" to .+ for "),
        Rule(rf"use {FEW} (?:of|rather than) ({FEW})", "keep $1", "no", yields=False),
    ]


@cache
def rules() -> tuple[Rule, ...]:
    """Every rule. They are built on first use, since they hold word lists."""
    return (*_home(), *_work(), *_life(), *_things(), *_properties(), *_habits())
