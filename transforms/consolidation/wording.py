"""Reduce the many wordings of a predicate to one, so that repeats and contradictions can be found by equality."""

import polars as pl

from memsift.transforms.consolidation.lexicon import EDGE, FEW, MONTH, WORD, listed, synonyms
from memsift.transforms.patterns import EMOJI

EMPHASIS = (
    r"(?:really|absolutely|totally|truly|definitely|honestly|actually|just|still|also|currently|finally|recently|"
    r"officially|seriously|genuinely|literally|kinda|already|both|right now|now|nowadays|these days|at the moment|"
    r"any ?more|any longer|very much|so much|at all|as well|by the way|btw|though|from now on|going forward|after all|"
    r"in the end|at last|lately|at this point|unfortunately|sadly|of all time|for a living)"
)
PARTICIPLE = (
    r"(?:[a-z]{2,}[a-df-z]ed|used|quit|made|split|cut|left|sold|bought|become|given|gone|chosen|broken|lost|taken)"
)
BEFORE_VERB = r"^(?:not |always |usually |often |only )?"
NOT = r"^(not )?"

# Both tables are applied in order. The first leaves a predicate as "[not] VERB ..." or "the THING ...".
GRAMMAR = (
    (rf"(?: |[.!…]|{EMOJI})+$", ""),
    (r"not (?:just|only) ", "not-only "),
    (r", (?:just|only) ", "; I "),
    (rf" \({EMPHASIS}!?\)|,? {EMPHASIS}{EDGE}", ""),
    (r",? (?:in case|if) (?:that|it) (?:matters|helps)$|,? (?:fyi|for the record|just so you know|remember)$", ""),
    (r",? (?:too|again|instead|lol|haha|ever)$|,? (?:and|but) (?:I )?(?:love|like|enjoy) it(?: here| there)?$", ""),
    (r"^ +", ""),
    (r"^(?:am|is|are) ", "be "),
    (r"^(?:has|have)(?: got)? ", "have "),
    (r"^(?:do not|does not|no longer|never) ", "not "),
    (r"^be (?:not|no longer) ", "not be "),
    (r"^have no ", "not have "),
    (r"^(?:have been|be) (living|working|studying|using|driving) ", "$1 "),
    (r"^have not ([a-z]+?)(?:ne|ed|en) (.*?) ?(?:in|for) (?:months|years|ages|a long time)$", "stopped ${1}ing $2"),
    (r"^have been ", "be "),
    (r"^have (live|work)e?d (.+ (?:for|since) )", "$1 $2"),
    (rf"^have ({PARTICIPLE})( |$)", "$1$2"),
    (rf"({BEFORE_VERB})has ", "${1}have "),
    (rf"({BEFORE_VERB}[a-z]+[^aeiou ])ies( |$)", "${1}y$2"),
    (rf"({BEFORE_VERB}(?:[a-z]+(?:ch|sh|ss|x)|go|do))es( |$)", "$1$2"),
    (rf"({BEFORE_VERB}(?:[a-z]+[^suiay ]|[a-z]*[^w ][aouy]y|ski))s( |$)", "$1$2"),
)
PARAPHRASES = (
    (
        rf"{NOT}(?:love|adore|enjoy|be (?:an? )?(?:big |huge |massive )?fan of|be (?:into|fond of|keen on)|"
        r"be (?:obsessed with|crazy about|passionate about)|(?:have )?(?:grown|come) to (?:like|love)|"
        r"started (?:liking|loving|enjoying|to like|to love|to enjoy)) ",
        "${1}like ",
    ),
    (rf"{NOT}be an? (?:big |huge |massive )?({WORD}) (?:fan|lover)$", "${1}like $2"),
    (r"^(?:hate|dislike|detest|loathe|despise|cannot (?:stand|bear)|gone off|be (?:sick|tired) of) ", "not like "),
    (
        r"^(?:be (?:so )?over|went off|stopped (?:liking|enjoying)|(?:have )?(?:grown|come|started) to hate|"
        r"got sick of) ",
        "not like ",
    ),
    (r"^(not like .+|like .+) a lot$", "$1"),
    (r"^used to (?:love|adore|enjoy) ", "used to like "),
    (r"^(used to .+?),? but (?:not|(?:I )?(?:do not|stopped|quit))$", "$1"),
    (r"^(drink|eat|play|use|do) (?:a lot of|lots of|loads of|too much|tons of) ", "$1 lots of "),
    (r"^not be (using|living|working) ", "not $1 "),
    (rf"{NOT}(?:living|reside|be (?:living|residing|based|located)|the home is) in ", "${1}live in "),
    (rf"^be an? ({FEW}) resident$|^be a resident of ({FEW})$", "live in $1$2"),
    (r"^the (?:new )?home(?: for (?:me|us)| base)? is ([A-Z])", "live in $1"),
    (rf"^be in ({FEW}),? (?:and )?(?:I )?(?:have )?(?:been living|lived) here", "live in $1"),
    (r"^be based out of ", "live in "),
    (rf"^call ({FEW}) home$", "live in $1"),
    (
        r"^(?:made|completed|finished) (?:the|my|our) (?:big )?move |^(?:packed up and|ended up) mov(?:ed|ing) ",
        "moved ",
    ),
    (
        r"^(?:(?:switched|changed) jobs|(?:got|have|started) a new job)(?:,| and| -)(?: I am| am)? (?:at|with) ",
        "work at ",
    ),
    (r"^(?:moved|relocated)(?: house| flats?)?(?:,| and| -) (?:(?:I|we) )?(?:am|are) in ", "moved to "),
    (rf"^(?:switched|changed) ([a-z]+?)s?(?:,| and| -) I (?:see|go to|use|am with) ({FEW})$", "the $1 is $2"),
    (r"^(?:switched|changed) ([a-z]+?)s to ([A-Z])", "the $1 is $2"),
    (r"^(be seeing|be dating|started seeing) (?:an?|this) [a-z]+ (?:called|named) ", "be dating "),
    (
        r"^(?:be getting (?:a divorce|divorced)|be (?:separating|splitting up)|called it quits|ended things|"
        r"not be (?:together|a couple))",
        "split up",
    ),
    (r"^(?:had|be|started) my first day at ", "started at "),
    (r"^had my last day at |^handed in my notice at ", "left "),
    (r"^the divorce (?:is|was|got|has been) (?:finali[sz]ed|final|official)|^got a divorce", "got divorced"),
    (r"^(?:tied the knot|eloped)", "got married"),
    (rf"{NOT}(?:work|working|be working|be employed) (?:at|for|by) ", "${1}work at "),
    (rf"^work at an? {FEW} (?:called|named) ", "work at "),
    (rf"^work at ({FEW}) as (an? {FEW})$", "work as $2 at $1"),
    (r"^(not )?(?:work from home|wfh|work remote)$", "${1}work remotely"),
    (r"^the (?:new |current )?employer is ", "work at "),
    (rf"{NOT}(?:be )?working ", "${1}work "),
    (rf"{NOT}(liv|us|driv)ing ", "${1}${2}e "),
    (r"^studying ", "study "),
    (r"^the (?:new |current )?car is (an? )|^(?:bought|got|have) a new car(?:,|:| -)(?: it is)? (an? )", "drive $1$2"),
    (r"^commute by (?:bike|cycling)|^(?:bike|ride my bike) to work", "cycle to work"),
    (r"^(?:commute|get to work|go to work) by car", "drive to work"),
    (r"^(?:commute|get to work|go to work) by ([a-z]+)", "take the $1 to work"),
    (rf"{NOT}own ", "${1}have "),
    (rf"{NOT}have an allergy to ", "${1}be allergic to "),
    (rf"{NOT}have (?:an? )?([a-z]+) allergy$", "${1}be allergic to $2"),
    (rf"{NOT}(?:be (?:scared|terrified|frightened) of|have a (?:fear|phobia) of) ", "${1}be afraid of "),
    (r"^(?:(?:originally )?come|be originally|hail) from ", "be from "),
    (rf"^(?:be fluent in|speak fluent) ({WORD})$", "speak $1 fluently"),
    (r"^can (speak|play) ", "$1 "),
    (rf"^be an? ({WORD}) player$", "play $1"),
    (rf"^be an? (?:native |fluent )?({WORD}) speaker$", "speak $1"),
    (r"^be a non-?smoker$", "not smoke"),
    (r"^(be from .+) originally$", "$1"),
    (r"^get up at ", "wake up at "),
    (r"^be (?:down|up) to ([0-9.]+ ?(?:kg|lb|pounds))", "weigh $1"),
    (r"^be (?:on|taking) ([0-9.]+ ?(?:mg|mcg))", "take $1"),
    (r"^suffer from ", "have "),
    (rf"{NOT}be (?:an? )?diabetic$", "${1}have diabetes"),
    (rf"{NOT}be (?:an? )?asthmatic$", "${1}have asthma"),
    (r"^(?:follow|eat|keep|be on) an? (vegan|vegetarian|pescatarian|keto|paleo|gluten-free) diet$", "be $1"),
    (r"^(?:be|the age is) ([0-9]{1,3})(?: years? old| years of age| yo)?$", "be $1 years old"),
    (r"^have an? ([a-z -]+?),? (?:called|named|whose name is) ", "the $1 is "),
    (r"^(the [a-z -]+?)(?:'s name is| is called| is named) ", "$1 is "),
    (r"^the (?:(?:new|current|all-time|absolute|correct) )+", "the "),
    (r"^the (?:go-to|daily driver|everyday) ", "the main "),
    (r"^the number is ([+(0-9][0-9 ()-]{6})", "the phone number is $1"),
    (rf"^(?:have|got) a new ({FEW})(?:,|:| -)(?: it is)? ([^ ]*[0-9@].*|[A-Z][^ ]*)$", "the $1 is $2"),
    (r"^(?:go by|be called) ", "the name is "),
    (r"^(?:picked|chosen|(?:went|gone|be going|will go|let us go) with|(?:decided|settled) on|opted for) ", "chose "),
    (r"^(?:decided|agreed) to (?:use|go with|stick with|stay with|stay on) |^be sticking with ", "chose "),
    (r"^(?:(?:decided|agreed) to (?:switch|migrate)|be (?:switching|migrating)) ", "switched "),
    (r"^(?:(?:decided|agreed) to move|be moving) (.+ to )", "switched $1"),
    (r"^(?:(?:decided|agreed) to (?:drop|ditch|scrap)|be (?:dropping|ditching|scrapping)) ", "dropped "),
    (r"^(?:gave|given) up on ", "gave up "),
    (rf"^(?:gave|given) ((?:my|our|the) {FEW}|[a-z]+) (away|up)$", "gave $2 $1"),
    (rf"^(?:gave|given|donated) ((?:my|our) {FEW}) to .*|^donated (.+)|^given away (.+)", "gave away $1$2$3"),
    (r"^(?:quit|gave up|given up|ceased) ([a-z]+ing)( |$)", "stopped $1$2"),
    (r"^(prefer .+) (?:to|rather than|instead of) ([^ ]+)$", "$1 over $2"),
    (rf"{NOT}(?:be planning|intend|be going) to ", "${1}plan to "),
    (r"^(not )?plan to ([A-Z])", "${1}plan to go to $2"),
    (r"^would (?:like|love) to ", "want to "),
    (r"^(?:have|got) to |^must ", "need to "),
)


def canonical(predicates: pl.Series) -> pl.Series:
    """Predicates with one form for a verb and one phrase for a meaning. Names keep their capitals."""
    # Spaces are doubled so that each word has its own on both sides.
    variants = {
        f" {word.replace(' ', '  ')} ": f" {head} " for word, head in synonyms("consolidation/spellings").items()
    }
    padded = " " + predicates.str.strip_chars_end(".!").str.replace_all(" ", "  ", literal=True) + " "
    text = padded.str.replace_many(variants, ascii_case_insensitive=True, leftmost=True).str.replace_all("  +", " ")
    for pattern, replacement in GRAMMAR:
        text = text.str.replace_all(pattern, replacement)
    # Few predicates fit any paraphrase, and one pass finds them.
    fitting = text.str.contains("|".join(pattern for pattern, _ in PARAPHRASES)).arg_true()
    reworded = text.gather(fitting)
    for pattern, replacement in PARAPHRASES:
        reworded = reworded.str.replace(pattern, replacement)
    return text.scatter(fitting, reworded)


def gist(wording: pl.Expr) -> pl.Expr:
    """A canonical predicate without case, articles or punctuation. Word order, numbers and signs all count."""
    text = (
        wording.str.to_lowercase()
        .str.replace_all(r"[,.;:!]+( |$)|[\"“”*()]", " ")
        .str.replace_all("([0-9]),([0-9]{3})", "$1$2")
        .str.replace_all(r" (?:an?|the) ", " ")
        .str.replace_all("([a-z])-([a-z])", "$1 $2")
        .str.replace(
            rf"^(?:work as|the job is) ((?:{WORD} ){{0,3}}{listed('consolidation/occupations')}(?: at .*)?)$", "be $1"
        )
        .str.replace(" is (?:on|at) ", " is ")
        .str.replace_all("([0-9])(?:st|nd|rd|th)( |$)", "$1$2")
        .str.replace_all(rf" ([0-9]{{1,2}}) (?:of )?({MONTH}){EDGE}", " $2 $1")
        .str.replace_all("  +", " ")
        .str.strip_chars()
    )
    # "I like dogs" is said of the kind, whereas "I have dogs" counts them.
    generic = text.str.contains("^(?:not )?(?:like|eat|be allergic to|be afraid of) ")
    pastime = text.str.replace("like to ([a-z]{2,}?)e?( |$)", "like ${1}ing$2")
    pastime = pastime.str.replace_many({f"{letter * 2}ing": f"{letter}ing" for letter in "gmnpt"})
    return pl.when(generic).then(pastime.str.replace("([a-z]{3})s$", "$1")).otherwise(text)
