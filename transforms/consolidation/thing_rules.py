"""Rules for what people own, use and do, and for "my X is Y"."""

from memsift.transforms.consolidation.lexicon import CAPITALISED, FEW, MONTH, WEEKDAY, WORD, listed
from memsift.transforms.consolidation.slots import PROPER, SINCE, SWITCHED, TAIL, THE, WHEN, Rule

NUMBER = r"[$€£¥]?[0-9][0-9.,:]*"
BECAME = (
    r"(?:is|are|(?:(?:has|have|was|were|got|has been|is) )?(?:changed|increased|decreased|rose|risen|dropped|fell|"
    r"grew|raised|cut|reduced|lowered|updated|(?:went |gone )?(?:up|down))(?: from [^ ]+)? to)"
)
# Denying one of these, or anything in the past or future, takes back no earlier statement.
NO_HABIT = (
    r"^(?:not )?(?:[a-z]+[^e ]ed|used|the|was|were|had|did|will|would|could|should|might|may|got|went|left|quit|met|"
    r"won|lost|made|took|gave|bought|sold|ran|came|became|saw|ate|know|think|mean|feel|see|get|say|mind|hope|wish) "
)
PASTIME = r"(?:smok|vap|drink|run|jog|swim|cycl|meditat|gambl|danc|paint|climb|surf|ski|driv|knit|teach|volunteer)"


def tools() -> list[Rule]:
    """`assertions` adds the product's kind to a slot that starts with "tool", so only its rivals replace it."""
    product = listed("consolidation/products")
    got = r"(?:bought|got|upgraded to|(?:traded|swapped|replaced) .{1,30} (?:for|with))"
    a_fine = rf"{THE}(?:(?:brand new|new|used|old|[0-9]{{4}}|red|blue|black|white|silver|gr[ae]y|green) )*"
    device = rf"{a_fine}({product}(?: (?:{CAPITALISED}|[0-9][^ ]*|phone|laptop|pro|air|mini|max|plus)){{0,2}}?){WHEN}"
    switched = rf"{SWITCHED} (?:from {THE}{FEW} )?to"
    uses = r"(?:use|chose|prefer|drink|wear|be on|be with|run on|(?:write|code|indent) (?:in|with)|started using)"
    usual = r"(?: [0-9.]+)?(?: as my .+| every [a-z]+| daily| for (?:everything|coding|indentation))?"
    runs = r"(?:uses?|runs? on|is (?:hosted |built |written )?(?:on|in|with))"
    moved_job = rf"{SWITCHED} {THE}({FEW}) (?:from {FEW} )?(?:over )?to ({product}){WHEN}"
    no_car = "drive a (?:lot|bit|car|hard|bus|truck|van|manual|stick|forklift|taxi|cab|tractor|lorry|train)|for work"
    kinds = r"(?:editor|(?i:ide|os)|database|browser|shell|hosting|everything)"
    instead = r"(?:for|with|in favou?r of)"
    return [
        Rule("tool", "$1", rf"(?:dropped|ditched|replaced|swapped) {THE}{FEW} {instead} ({product}){WHEN}"),
        Rule("car", "$1", rf"drive an? {a_fine}({FEW}){TAIL}", unless=no_car),
        Rule("car", "none", rf"(?:sold|got rid of) (?:my|our|the) car{WHEN}|not (?:have a car|drive)", yields=False),
        Rule("device", "$1", rf"(?:have|use|{got}|{switched}) {device}", ends="marked", unless=" (?:TV|tv|Watch|Buds)"),
        Rule("have $1", "yes", rf"(?:bought|got|adopted) (?:an?|my first) (?:new |used )?({WORD}){WHEN}", yields=False),
        Rule("tool", "$1", rf"{SWITCHED} {THE}{kinds} (?:from {FEW} )?(?:over )?to ({product}){WHEN}"),
        Rule("device", "$1", rf"the phone is {device}"),
        Rule("tool", "$1", rf"(?:{uses}|{switched}) {THE}({product}){usual}{WHEN}", ends="marked"),
        Rule("tool", "$1", rf"the (?:main |preferred )?{kinds} is ({product})"),
        Rule("tool preferred", "$1", rf"prefer {THE}({product})(?: over .+)?"),
        Rule("tool for $2", "$1", rf"(?:use|{switched}) ({product}) (?:for|as) ({FEW}){WHEN}", ends="marked"),
        Rule("tool for $2", "$1", rf"chose ({product}) (?:for|as) ({FEW}){WHEN}"),
        Rule("tool for $1", "$2", rf"the ({FEW}) (?:{runs}|(?:has |was )?{switched}) ({product}){WHEN}", ends="marked"),
        Rule("tool for $1", "$2", moved_job),
        Rule("means of $2", "$1", rf"(?:use|chose) ({FEW}) (?:for|as) ({FEW}){WHEN}", ends="revised"),
        Rule("means of $1", "$2", rf"{SWITCHED} {THE}({FEW}) (?:from {FEW} )?(?:over )?to ({PROPER}){WHEN}"),
        Rule("means of $2", "$1", rf"{switched} ({FEW}) (?:for|as) ({FEW}){WHEN}"),
        Rule(
            "commute",
            "$1",
            r"(?:take the |ride my )?(bus|train|tram|subway|metro|bike|cycle|walk|drive) to (?:work|the office).*",
            ends="marked",
        ),
        Rule("prefer $1 over $2", "yes", rf"prefer ({FEW}) over ({FEW})"),
        Rule("prefer $2 over $1", "no", rf"prefer ({FEW}) over ({FEW})", yields=False),
        Rule("prefer $2", "no", rf"prefer ({FEW}) over ({FEW})", ends="marked", yields=False),
    ]


def properties() -> list[Rule]:
    """A value is a name or a number: "My manager is Priya" gives one, and "My manager is kind" does not."""
    attribute = rf"(?:{WORD} ){{0,2}}?{listed('consolidation/attributes')}(?: (?:for|of|at|on) {FEW})?"
    value = rf"{THE}(?:Dr\.? )?({PROPER}|[^ ]*[0-9@/_][^ ]*(?: [0-9][^ ]*)*)"
    amount = rf"(?:about |around |roughly |only )?({NUMBER}k?)(?: ?(?:dollars|euros|pounds|USD|EUR|GBP))?"
    quantity = rf"{amount}(%| ?[A-Za-z]+)??(?:(?: an?| per|/) ?(?:hour|week|month|year))?{WHEN}"
    no_quantity = rf"{listed('consolidation/occasions')} is|[0-9] ?[ap]m| (?:is|to) (?:19|20)[0-9]{{2}}$"
    changed = r"(?:changed|switched|updated|raised|increased|cut|lowered|reduced|set|upped) (?:my|our|the)"
    measured = r"weigh|earn|make|pay|wear(?: a)? size|(?:wake up|get up|go to bed|start work|finish work) at|sleep|work"
    # One of many, or no choice at all: "my favourite part was", "my favourite cafe is closed".
    no_choice = (
        r"favourite (?:part|thing|way|memor|moment|1|bit)|"
        r" (?:is|are) (?:closed|closing|broken|gone|back|out|on|in|at|so|very|not|near|next|by|from|about|coming|"
        r"playing|touring)(?: |$)"
    )
    passing = "(?:question|option|idea|thing|day|hour|minute|week|meeting|problem|exam|interview)s"
    no_name = rf" is (?:OOO|WFH|AWOL|MIA|OK|{listed('consolidation/nationalities')})$"
    dose = rf"take ({NUMBER}) ?(mg|mcg|units|IU) (?:of )?({WORD})"
    colour = r"(black|brown|blonde?|red|gr[ae]y|blue|pink|purple|green)"
    return [
        Rule("$1", "$2", rf"the (favourite [^,]{{1,40}}?) {BECAME} ({FEW}){TAIL}", unless=no_choice),
        Rule("$1", "$2", rf"the ({attribute}) {BECAME} {value}{WHEN}", unless=no_name),
        Rule("$1", "$2", rf"{changed} ({attribute}) (?:from {FEW} )?to {THE}({FEW}){WHEN}"),
        Rule("$1", "$2", rf"the (major|role|title|position) is {THE}([a-z]+(?: [a-z]+){{0,2}})", ends="marked"),
        Rule("major", "$1", r"(?:be majoring|major) in (.+)", ends="marked"),
        Rule("major", "$1", rf"study ([a-z]+(?: [a-z]+)?){WHEN}(?: at {PROPER})?", ends="never"),
        Rule("way of $1", "$2", r"(?:like|take|drink|prefer|have) my ([a-z]+) (.+)", ends="revised"),
        Rule("manager", "$1", rf"(?:report to|have a new manager,?) ({PROPER}){WHEN}"),
        Rule("hair colour", "$1$2", rf"the hair is (?:dyed )?{colour}|dyed my hair {colour}{WHEN}"),
        Rule(
            "amount of $1 $3",
            "$2",
            rf"the ({WORD}(?: {WORD}){{0,5}}?) (?:{BECAME}|costs?) {quantity}",
            unless=no_quantity,
        ),
        Rule("amount of $1 $3", "$2", rf"{changed} ({FEW}) (?:from [^ ]+ )?to {quantity}"),
        Rule("$1 $3 $4", "$2", rf"(?:usually )?({measured}) {amount}( ?[a-z]+)??((?: (?:an?|per|in|for|on) [a-z ]+)?)"),
        Rule("count of $2", "$1", r"have ([0-9]+) ((?:[a-z]+ )?(?:[a-z]+s|child|children|cat|dog))", unless=passing),
        Rule("dose of $3 $2 $4", "$1", rf"{dose}(.*)"),
        Rule("dose of $3 $2", "$1", rf"{dose}(?: daily| a day| every day)?"),
    ]


def habits() -> list[Rule]:
    """Anything in the present tense, and the ways of taking it back."""
    often = r"(?:(?:always|usually|often|regularly|sometimes) )?"
    act = rf"(?:be )?{WORD}(?: (?:to|in|at|on|for|with|from))?(?: {WORD}){{1,4}}?"
    phrase = rf"{WORD}(?: {WORD}){{0,9}}?"
    keeps = (
        r"(?:drink|eat|use|take|have|drive|ride|wear|chose|run|keep|rent|subscribe to|be subscribed to|pay for|be on)"
    )
    # Selling a guitar does not end playing it, but giving it up does.
    pursues = (
        r"(?:play|do|practi[sc]e|study|coach|attend|host|manage|lead|grow|watch|follow|teach|(?:go|belong|listen) to|"
        r"(?:sing|play|train|volunteer|swim|dance|serve|work out|help out) (?:in|at|for|with|on)|"
        r"be (?:in|(?:a member|part) of|signed up for|enrolled in|[a-z]+ing))"
    )
    dropped = (
        r"(?:gave up|given up|quit|sold|cancelled|dropped|ditched|got rid of|cut out|stopped|be off|be done with|"
        r"gave away|scrapped|abandoned|deleted|returned|rehomed|totall?ed|came off|decided against|"
        r"unsubscribed from|(?:moved|switched|migrated) (?:off|away from))"
    )
    replaced = (
        rf"(?:{SWITCHED} from|replaced|swapped|ditched|dropped|traded(?: in)?) {THE}({FEW}) "
        rf"(?:to|with|for|in favou?r of) {FEW}"
    )
    denied = " (?:not|no longer) "
    arrangement = "(?: (?:subscription|membership|account|lessons|class|classes|diet))?"
    ceased = (
        r"(?:gave up|given up|quit|dropped(?: out of)?|ditched|stopped|be done with|"
        r"(?:not|stopped) (?:do|doing|go to|going to|attend|attending|taking|be (?:on|in|part of|a member of)))"
    )
    club = rf"(?:{WORD} )?(?:choir|band|club|team|group|league|orchestra|committee|board|church|union)"
    owns, pet = "(?:have|drive|ride) an?", listed("consolidation/pets")
    gone = "(?:has )?(?:died|passed away|was put down|passed)"
    # "A red bike" is a bike, whereas "a problem with bikes" is not.
    quality = (
        rf"(?:{CAPITALISED}|old|new|used|red|blue|black|white|green|gr[ae]y|silver|big|small|little|electric|vintage|"
        r"road|mountain|strong|iced)"
    )
    return [
        Rule("$1", "yes", rf"{often}({act}){TAIL}", unless=f"^not |{NO_HABIT}"),
        Rule("$1", "yes", rf"{often}({phrase})", unless=f"^not |{NO_HABIT}"),
        Rule(
            "$1$2$3",
            "yes",
            rf"{often}(?:be |go )?({PASTIME}[a-z]?(?:e|ing)?){TAIL}|(smoke|vape|teach) .*|be a (smoke)r",
        ),
        Rule("$1$2", "yes", r"(run|swim|cycle) [0-9].*|(drink) (?:a glass of )?(?:beer|wine|whisk|socially).*"),
        Rule("drink", "no", rf"(?:be|got|went) (?:sober|teetotal){TAIL}|(?:gave up|quit) alcohol{WHEN}"),
        Rule("$1", "yes", rf"(?:started|be back to|took up|resumed) ([a-z]+ing(?: {FEW})??){WHEN}"),
        Rule("$1", "no", rf"not ({phrase}){SINCE}", unless=NO_HABIT),
        Rule("$1", "no", rf"stopped ([a-z]+ing(?: {phrase})??){WHEN}"),
        Rule("eat $1$2", "no", rf"avoid ({FEW}){SINCE}|be ({WORD})[- ]free", ends="never"),
        Rule("drink $1", "no", rf"avoid ({FEW}){SINCE}", ends="never"),
        Rule("$1", "no", rf"used to ({phrase})", yields=False),
        Rule("chose $1", "no", rf"(?:not use|stopped using) ({FEW}){WHEN}", ends="revised", yields=False),
        Rule("$1 is $2", "yes", rf"the ({FEW}) (?:is|are) ({FEW})", unless=denied),
        Rule("$1 is $2", "no", rf"the ({FEW}) (?:is|are){denied}({FEW})"),
        Rule("$1 $2", "yes", rf"the ({FEW}) (uses? {FEW})", unless=denied),
        Rule("$1 $2", "no", rf"the ({FEW}) (?:does not|do not|no longer) (uses? {FEW})"),
        # "I gave up coffee" does not say what was done with it.
        Rule("keep $1", "yes", rf"{often}{keeps} {THE}(?:lots of )?({FEW}){arrangement}{TAIL}", ends="never"),
        Rule("keep $1", "yes", rf"{often}{keeps} {THE}(?:{quality} ){{1,2}}([a-z]+){TAIL}", ends="never"),
        Rule(
            "keep $1",
            "yes",
            rf"{owns} (?:{WORD} )??({CAPITALISED}|{listed('consolidation/products')})(?: .*)?",
            ends="never",
        ),
        Rule("keep $1", "yes", rf"{owns} {CAPITALISED} ({CAPITALISED})(?: .*)?", ends="never"),
        Rule("keep $1", "yes", rf"the ({pet}) is {PROPER}", ends="never"),
        Rule("keep $1", "yes", rf"the {pet} is ({PROPER})", ends="never"),
        Rule("keep $1$2", "no", rf"the (?:({pet})|{pet},? ({PROPER}),?) {gone}{TAIL}", yields=False),
        Rule("keep $1", "no", rf"the ({FEW}) (?:was|got|has been) (?:stolen|sold|totall?ed){WHEN}", yields=False),
        Rule("keep $1", "no", rf"{dropped} {THE}({FEW}){arrangement}{WHEN}", yields=False),
        Rule("keep $1", "no", rf"sold (?:my|our|the) ({FEW}) (?:on|to|for) .+", yields=False),
        Rule("keep $1", "no", rf"not (?:have|need) {THE}({FEW}){SINCE}", ends="revised", yields=False),
        Rule(
            "pursue $1",
            "yes",
            rf"{often}(?:{keeps}|{pursues}) {THE}(?:lots of )?({FEW}){arrangement}{TAIL}",
            ends="never",
        ),
        Rule(
            "pursue $1",
            "no",
            rf"{ceased} {THE}({FEW}){arrangement}{WHEN}",
            yields=False,
            unless="^not .* (?:on|in) .*[0-9]",
        ),
        Rule("pursue $1", "no", rf"cancelled {THE}({FEW}) (?:membership|subscription|lessons){WHEN}", yields=False),
        Rule("pursue $1", "no", rf"left (?:the|my|our) ({club}){WHEN}", yields=False),
        Rule("keep $1", "no", rf"{replaced}{WHEN}", yields=False, unless=" to .+ for "),
        Rule("keep $1", "no", rf"(?:{keeps}|{pursues}) {FEW} (?:instead of|rather than) ({FEW})", yields=False),
    ]


def intentions() -> list[Rule]:
    """Plans and decisions, and calling them off."""
    deed = rf"{WORD}(?: {WORD}){{0,7}}?"
    will = r"(?:(?:decided|agreed|plan|want|chose) to|will)"
    will_not = r"(?:(?:decided|agreed|chose) (?:not to|to not|against)|not (?:plan|want) to|will not|not be)"
    away = rf"(?:(?:plan to (?:go to|visit|travel to) |be (?:visiting|flying to|travell?ing to) )({PROPER}))"
    trip = rf"(?:({PROPER}) (?:trip|holiday)|(?:trip|holiday|flight) to ({PROPER}))"
    return [
        Rule("intend $1", "yes", rf"{will} ({deed}){WHEN}", ends="marked", unless="^will not "),
        Rule("intend $1", "yes", rf"be ([a-z]+ing {deed}){WHEN}", ends="never"),
        Rule("intend $1", "yes", rf"(?:decided|agreed) to ({deed}){WHEN}"),
        Rule("intend $1", "no", rf"{will_not} ({deed}){SINCE}"),
        Rule("intend $1", "yes", rf"{will} ({deed})", ends="never", unless="^will not "),
        Rule("option to $1", "$2", rf"{will} ({WORD} {WORD}) (.+)", ends="replacing"),
        Rule("option to $1 $3", "$2", rf"{will} ({WORD}) (.+) ({WORD})", ends="replacing"),
        Rule("option $1", "$2", r"(be [a-z]+ing|study|chose) (.+)", ends="replacing"),
        Rule("trip $1", "yes", rf"{away}{TAIL}", ends="never"),
        Rule("trip $1$2", "no", rf"(?:had to cancel|cancelled|called off) {THE}{trip}{TAIL}", yields=False),
        Rule(
            "trip $1$2", "no", rf"the {trip} (?:is|was|got|has been) (?:cancelled|off|called off){TAIL}", yields=False
        ),
    ]


def revisions() -> list[Rule]:
    """The same words with another figure, name or day: "I bank with Monzo", then "I bank with Starling now"."""
    # The value has to follow the verb, since "The Berlin office is shut" and "The Paris office is shut" both hold.
    verb = rf"(?:the (?:{WORD} ){{1,4}}?(?:is|are|has|have|takes|starts|runs|uses|meets|opens|closes)|[a-z]+)"
    start = rf"{verb}(?: [a-z]+){{0,4}}?"
    many = (
        r"^(?:like|not|speak|know|want|need|plan|be (?:allergic|afraid|friends|interested|able)|be [a-z]+ing) |"
        r"^(?:work|play|go|talk|live|run) with|^(?:[a-z]+[^e ]ed|was|were|had|did|went|got|won|made|took|ran|spent|"
        r"paid) "
    )
    figure = rf"(?:about |around )?({NUMBER}(?:k|st|nd|rd|th| ?[ap]m)?)"
    days = rf"((?:{WEEKDAY}s?(?:,| and)? ?)+|(?:the )?(?:morning|evening|night|weekend)s?)"
    exclusive = r"shifts?|rota|schedule|plan|tier|floor|wing|building|diet|school|grade|milk|hair"
    placed = r"(?:is (?:located |based )?in|(?:has )?(?:moved|relocated) to)"
    linked = rf"(?:{start} (?:at|in|on|with|by|to)|the {FEW} (?:is|are|uses)) "
    return [
        Rule("figure in $1 $3", "$2", rf"({start}) {figure}([^0-9]*)", ends="revised", unless=many),
        Rule("day in $1", "$2", rf"({start}) (?:on|every|in|at) {days}", ends="revised", unless=many),
        Rule(
            "kind of $1 $3", "$2", rf"(be on|be in|work|drink|teach|have) {THE}({WORD}) ({exclusive})", ends="revised"
        ),
        Rule(
            "place of $1", "$2", rf"the ({FEW}) {placed} ({PROPER}){WHEN}", ends="marked", unless=f" (?:in|to) {MONTH}"
        ),
        Rule("day in $1", "$2", rf"(work) {days}", ends="revised"),
        Rule(
            "name in $1 $3",
            "$2",
            rf"({linked}){THE}({PROPER})((?: for {FEW})?)",
            ends="revised",
            unless=f"{many}|^be [aio]",
        ),
    ]
