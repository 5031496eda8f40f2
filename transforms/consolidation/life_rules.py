"""Rules for what a person has one of at a time: a home, a job, an age, a partner, a diet."""

from memsift.transforms.consolidation.lexicon import EDGE, FEW, WORD, listed
from memsift.transforms.consolidation.slots import PROPER, SWITCHED, TAIL, THE, WHEN, Rule


def home() -> list[Rule]:
    """`assertions` spreads the slot "home" over country, state, town and district."""
    way = r"(?: (?:back|here|over|out|house|up|down|north|south|home)){0,2}"
    moved = rf"(?:moved|relocated|emigrated){way}(?: from [^,]{{1,30}}?)? to"
    moved = rf"(?:{moved}|(?:be )?settled(?: down| in)? in|left {PROPER} for)"
    dwelling = rf"(?:{WORD} ){{0,3}}(?:flat|house|studio|condo|town|village|suburb|place|home|cottage|farm)"
    at_home = rf"(?:live (?:in|on)|{moved}|moved into|settled into)"
    side = r"(?:(?:downtown|central|(?:north|south|east|west)(?:ern)?) )?"
    place = rf"{side}(?:(?:the )?({PROPER})|([a-zà-ÿ-]+(?: [a-zà-ÿ-]+)??))"
    no_place = rf"^(?:live in|{moved}) (?:{listed('consolidation/not_places', 'consolidation/products', 'consolidation/brands')}(?:,|$| [^A-Z])|(?:an?|the) [a-z0-9])"
    for_a_while = r" (?:for|in|during) (?:the|a|[0-9]+) (?:summer|winter|weekend|weeks?|semester)"
    long_ago = r" as a (?:child|teen)| when I"
    unless = f"{no_place}|{for_a_while}|{long_ago}"
    return [
        Rule("home", "$1$2", rf"(?:live in|{moved}) {place}{TAIL}", unless=unless),
        Rule("home", "$1", rf"{at_home} {THE}{dwelling} (?:in|of) ({PROPER}){TAIL}", unless=for_a_while),
        Rule("home", "$1", rf"(?:live|moved in) (?:alone|with {FEW}) in ({PROPER}){TAIL}", unless=for_a_while),
        Rule("home", "$1", rf"rent {THE}(?:{WORD} )?(?:flat|house|room|place) in ({PROPER}){WHEN}", ends="never"),
        Rule("home", "$1", rf"live (?:near|outside|outside of|close to) ({PROPER}){TAIL}", ends="revised"),
        Rule("live in $1$2", "yes", rf"{moved} {place}{WHEN}", unless=unless),
        Rule("live in $1", "no", rf"moved (?:out of|away from) ({PROPER}){WHEN}", yields=False),
        Rule("address", "$1", rf"(?:live at|moved to|the address is) ([0-9]+[a-z]? {WORD}).*", unless="[0-9] ?[ap]m"),
        Rule("household", "alone", r"live (?:alone|by myself|on my own)"),
        Rule("household", "shared", r"(?:live|moved in) (?:with .+|together)", unless="with (?:[^ ]+ )?(?:dog|cat)"),
        Rule("household", "shared", r"have (?:an?|[0-9]) (?:room|flat|house)mates?"),
    ]


def work() -> list[Rule]:
    """An employer is replaced by the next. A trade is not, without a sign of change: a nurse may be a writer too."""
    job = rf"(?:{WORD} ){{0,3}}?{listed('consolidation/occupations')}"
    post = rf"(?:an?|my) (?:{WORD} ){{0,2}}(?:job|role|position)"
    took = r"(?:got|took|taken|landed|accepted|started|began|have)"
    hired = (
        rf"(?:(?:started|began) (?:working |work )?(?:at|for)|{took} {post}(?: as an? {job})? (?:at|with)|"
        r"accepted (?:an|the) offer (?:at|from|with)|"
        r"(?:got|was|be) hired (?:at|by)|(?:switched|changed) (?:jobs|companies) to|the job is at)"
    )
    employed = rf"(?:work at|(?:work as|be|started as) (?:an?|the) {job} (?:at|for)|{hired})"
    at_firm = rf"{employed} (?:(?:the )?({PROPER})|([a-z]+)){TAIL}"
    no_firm = rf"^{employed} (?:{listed('consolidation/not_places')}(?: [a-z0-9]|,|$)|(?:an?|the|my) [a-z0-9])|student|volunteer"
    joined = rf"(?:joined|(?:left|quit) .{{1,30}} (?:for|to join)) ({PROPER})(?: as .+)?{WHEN}"
    pastime = (
        rf"(?:^joined|for|to join) {listed('consolidation/not_places', 'consolidation/given_names', 'consolidation/regions')}{EDGE}|Facebook|Instagram|TikTok|"
        r"Twitter|Reddit|Tinder|Strava|Discord|Club|Gym|Fit|Society|Choir|League|Church|Anonymous|Toastmasters|"
        r"Parkrun|Duolingo"
    )
    dismissed = r"(?:got|was|be) (?:laid off|fired|let go|made redundant)"
    out = rf"(?:(?:quit|left|lost|resigned from) {THE}job|resigned|retired|{dismissed})"
    promoted = r"(?:got |was |be )?promoted to"
    became = rf"(?:became|become|(?:retrained|qualified) as|{promoted}|started (?:working )?as|{took} {post} as)"
    amateur = r"^be an? (?:new|good|bad|decent|terrible|great|keen|amateur|aspiring|slow|fast|better|confident|avid) "
    sport = r"foot|soccer|ball|hockey|rugby|cricket|swim|rowing|tennis|quiz|debate|chess"
    always = "(?: full[- ]time| every day| 5 days a week)?"
    return [
        Rule("employer", "$1$2", at_firm, unless=no_firm),
        Rule("employer", "$1", joined, unless=pastime),
        Rule("work at $1$2", "yes", at_firm, unless=no_firm),
        Rule("work at $1", "yes", joined),
        Rule(
            "work at $1",
            "no",
            rf"(?:{out} (?:at|from|by|with)|left|quit|resigned from) {THE}({FEW}){WHEN}",
            yields=False,
        ),
        # "A bank" may well be Barclays, so only a sign of change sets one against the other.
        Rule("workplace", "$1", rf"(?:work at|work in|{hired}) an? ({FEW}){TAIL}", ends="marked"),
        Rule("work at $1", "yes", rf"(?:work at|work in|{hired}) an? ({FEW}){TAIL}"),
        Rule("workplace", "$1", rf"{employed} ({PROPER}){TAIL}", ends="marked", yields=False),
        Rule("employed", "yes", rf"(?:{employed}|work as an?) .+", unless="at (?:night|home|my)|student"),
        Rule("employed", "no", rf"{out}{WHEN}", yields=False),
        Rule("employed", "no", r"be (?:unemployed|retired|between jobs|out of work|jobless)|not have a job"),
        Rule("job", "$1", rf"(?:be|the job is) (?:an?|the) ({job})(?: of {FEW})?{TAIL}", ends="marked", unless=amateur),
        Rule("job", "$1", rf"(?:be|{became}) {THE}((?:head|[Hh]ead|VP|[Dd]irector) of {FEW}){TAIL}", ends="marked"),
        Rule("job", "$1", rf"{promoted} {THE}({FEW}){TAIL}"),
        Rule(
            "team",
            "$1",
            rf"(?:(?:be|work) (?:on|in)|joined) the ({FEW}) (?:team|department){WHEN}",
            ends="revised",
            unless=sport,
        ),
        Rule("team", "$1", rf"(?:{SWITCHED}|transferred) (?:teams )?to the ({FEW}) (?:team|department){WHEN}"),
        Rule("student", "yes", rf"be an? (?:{WORD} ){{0,2}}student{TAIL}", ends="never"),
        Rule("student", "no", rf"(?:graduated|dropped out){WHEN}", yields=False),
        Rule("job", "$1", rf"(?:work as|{became}) {THE}({job}){TAIL}"),
        Rule("job", "$1", rf"work as an? ({FEW}){TAIL}"),
        Rule("job", "none", rf"(?:be )?retired{WHEN}", yields=False),
        Rule("school", "$1", rf"(?:study at|be a student at|transferred to) {THE}({PROPER}){TAIL}", ends="marked"),
        Rule("work mode", "remote", rf"(?:work (?:remotely|from home)|(?:work|be|went) (?:fully )?remote){always}"),
        Rule("work mode", "office", rf"(?:work|be back|went back) (?:from|in|at|to) the office{always}"),
    ]


def private_life() -> list[Rule]:
    """Age, partner and diet."""
    partner = r"(?:boyfriend|girlfriend|partner|wife|husband|fianc[eé]e?)"
    parted = r"(?:(?:got )?divorced|broke up|broken up|split up|separated)"
    together = rf"(?:be (?:dating|married to|engaged to|in a relationship with)|started dating|the {partner} is)"
    diet = r"(?:vegan|vegetarian|pescatarian|omnivore|carnivore|flexitarian|meat[- ]eater)"
    became = r"(?:be|went|gone|became|become|turned|switched to(?: being| eating)?|eat)"
    eats = r"(?:eat|started eating|be eating|(?:went|gone|be) back to eating)"
    return [
        Rule("age", "$1$2$3", rf"be ([0-9]+) years old|be an? ([0-9]+)[- ]year[- ]old|turned ([0-9]+){WHEN}"),
        Rule("partnered", "no", r"be single|not be (?:seeing|dating) any(?:one|body)"),
        Rule(
            "partnered", "no", rf"{parted}(?: (?:with|from) my {partner})?{WHEN}|be (?:divorced|widowed)", yields=False
        ),
        Rule("partnered", "yes", r"be (?:happily )?(?:married|engaged|in a relationship)(?: (?:to|for|since) .+)?"),
        Rule("partnered", "yes", rf"{together} {PROPER}{TAIL}|have a (?:new )?{partner}|be (?:dating|seeing) someone"),
        Rule("partnered", "yes", rf"got (?:married|engaged){TAIL}|married {PROPER}{WHEN}", yields=False),
        Rule("stage", "$1", r"be (?:happily )?(married|engaged|divorced|separated)(?: (?:to|for|since|from) .+)?"),
        Rule("stage", "$1", rf"got (married|engaged|divorced){TAIL}", yields=False),
        Rule("partner", "$1", rf"{together} ({PROPER}){TAIL}"),
        Rule("partner $1", "yes", rf"{together} ({PROPER}){TAIL}"),
        Rule("partner $1", "no", rf"{parted}(?: with| from)? ({PROPER}){WHEN}", yields=False),
        Rule("stage", "none", rf"(?:called off|broke off|ended) {THE}engagement{WHEN}", yields=False),
        Rule("pregnant", "yes", r"be (?:[0-9]+ (?:weeks|months) )?pregnant"),
        Rule("pregnant", "no", r"(?:gave birth|had (?:the|my|our) baby).*", yields=False),
        Rule("diet", "$1", rf"{became} (?:an? )?(?:fully |strict )?({diet})(?: diet)?{TAIL}"),
        Rule("be $1", "yes", rf"{became} (?:an? )?(?:fully |strict )?({diet})(?: diet)?{TAIL}"),
        Rule("diet", "omnivore", rf"{eats} (?:meat|chicken|beef|steak|everything){WHEN}", yields=False),
        Rule("diet", "pescatarian", rf"{eats} (?:fish|seafood){WHEN}", ends="marked", yields=False),
        Rule("eat meat", "no", rf"{became} (?:an? )?(?:vegan|vegetarian){EDGE}{WHEN}", yields=False),
        Rule("sleep", "early", r"be an? (?:morning person|early bird|early riser)"),
        Rule("sleep", "late", r"be a night (?:owl|person)"),
    ]
