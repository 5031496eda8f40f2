"""Reduce the many wordings of a predicate to one, so that repeats and contradictions can be found by equality."""

import polars as pl

from memsift.transforms.consolidation.lexicon import EDGE, WORD, listed, synonyms
from memsift.transforms.patterns import EMOJI

EMPHASIS = (
    r"(?:really|absolutely|totally|truly|definitely|honestly|actually|just|still|also|currently|finally|recently|"
    r"officially|already|both|right now|now|nowadays|these days|at the moment|any ?more|any longer|very much|so much|"
    r"at all|as well|by the way|btw|though|from now on|after all|unfortunately|sadly|of all time|for a living)"
)
PARTICIPLE = r"(?:[a-z]{2,}[a-df-z]ed|used|quit|left|sold|bought|become|given|gone|chosen|broken|lost|taken)"
BEFORE_VERB = r"^(?:not |always |usually |often |only )?"
NOT = r"^(not )?"

# Both tables are applied in order. The first leaves a predicate as "[not] VERB ..." or "the THING ...".
GRAMMAR = (
    (rf"(?: |[.!…]|{EMOJI})+$", ""),
    (r"not (?:just|only) ", "not-only "),
    (rf",? {EMPHASIS}{EDGE}", ""),
    (r",? (?:too|again|instead|lol|haha)$|,? (?:and|but) (?:I )?(?:love|like|enjoy) it(?: here| there)?$", ""),
    (r"^ +", ""),
    (r"^(?:am|is|are) ", "be "),
    (r"^(?:has|have)(?: got)? ", "have "),
    (r"^(?:do not|does not|no longer|never) ", "not "),
    (r"^be (?:not|no longer) ", "not be "),
    (r"^have no ", "not have "),
    (r"^(?:have been|be) (living|working|studying|using|driving) ", "$1 "),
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
        rf"{NOT}(?:love|adore|enjoy|be (?:an? )?(?:big |huge |massive )?fan of|be (?:into|fond of|keen on)) ",
        "${1}like ",
    ),
    (rf"{NOT}be an? (?:big |huge |massive )?({WORD}) (?:fan|lover)$", "${1}like $2"),
    (r"^(?:hate|dislike|detest|loathe|despise|cannot (?:stand|bear)|gone off|be (?:sick|tired) of) ", "not like "),
    (r"^(not like .+|like .+) a lot$", "$1"),
    (rf"{NOT}(?:living|reside|be (?:living|based|located)|the home is) in ", "${1}live in "),
    (r"^the (?:new )?home is ([A-Z])", "live in $1"),
    (rf"{NOT}(?:work|working|be working|be employed) (?:at|for|by) ", "${1}work at "),
    (r"^the (?:new |current )?employer is ", "work at "),
    (rf"{NOT}(?:be )?working ", "${1}work "),
    (r"^(liv|us|driv)ing ", "${1}e "),
    (r"^studying ", "study "),
    (r"^the (?:new |current )?car is (an? )", "drive $1"),
    (rf"{NOT}own ", "${1}have "),
    (rf"{NOT}have an allergy to ", "${1}be allergic to "),
    (rf"{NOT}have (?:an? )?([a-z]+) allergy$", "${1}be allergic to $2"),
    (rf"{NOT}(?:be (?:scared|terrified|frightened) of|have a (?:fear|phobia) of) ", "${1}be afraid of "),
    (r"^(?:(?:originally )?come|be originally|hail) from ", "be from "),
    (rf"^(?:be fluent in|speak fluent) ({WORD})$", "speak $1 fluently"),
    (r"^can (speak|play) ", "$1 "),
    (r"^suffer from ", "have "),
    (r"^(?:follow|eat|keep|be on) an? (vegan|vegetarian|pescatarian|keto|paleo|gluten-free) diet$", "be $1"),
    (r"^(?:be|the age is) ([0-9]{1,3})(?: years? old| years of age| yo)?$", "be $1 years old"),
    (r"^have an? ([a-z -]+?),? (?:called|named|whose name is) ", "the $1 is "),
    (r"^(the [a-z -]+?)(?:'s name is| is called| is named) ", "$1 is "),
    (r"^the (?:(?:new|current|all-time|absolute|personal) )+", "the "),
    (r"^(?:go by|be called) ", "the name is "),
    (r"^(?:picked|chosen|(?:went|gone|be going) with|(?:decided|settled) on|opted for) ", "chose "),
    (r"^decided to (?:use|go with) ", "chose "),
    (r"^decided to switch ", "switched "),
    (r"^(?:quit|gave up|given up|ceased) ([a-z]+ing)( |$)", "stopped $1$2"),
    (r"^(prefer .+) (?:to|rather than|instead of) ([^ ]+)$", "$1 over $2"),
    (r"^(?:be planning|intend|be going) to ", "plan to "),
    (r"^would (?:like|love) to ", "want to "),
    (r"^(?:have|got) to |^must ", "need to "),
)


def canonical(predicates: pl.Series) -> pl.Series:
    """Predicates with one form for a verb and one phrase for a meaning. Names keep their capitals."""
    # Spaces are doubled so that each word has its own on both sides.
    variants = {f" {word.replace(' ', '  ')} ": f" {head} " for word, head in synonyms("spellings").items()}
    padded = " " + predicates.str.strip_chars_end(".!").str.replace_all(" ", "  ", literal=True) + " "
    text = padded.str.replace_many(variants, ascii_case_insensitive=True, leftmost=True).str.replace_all("  +", " ")
    for pattern, replacement in GRAMMAR + PARAPHRASES:
        text = text.str.replace_all(pattern, replacement)
    return text


def gist(wording: pl.Expr) -> pl.Expr:
    """A canonical predicate without case, articles or punctuation. Word order, numbers and signs all count."""
    text = (
        wording.str.to_lowercase()
        .str.replace_all(r"[,.;:!]+( |$)|[\"“”*()]", " ")
        .str.replace_all("([0-9]),([0-9]{3})", "$1$2")
        .str.replace_all(r" (?:an?|the) ", " ")
        .str.replace(rf"^(?:work as|the job is) ((?:{WORD} ){{0,3}}{listed('occupations')}(?: at .*)?)$", "be $1")
        .str.replace(" is (?:on|at) ", " is ")
        .str.replace_all("  +", " ")
        .str.strip_chars()
    )
    # "I like dogs" is said of the kind, whereas "I have dogs" counts them.
    generic = text.str.contains("^(?:not )?(?:like|eat|be allergic to|be afraid of) ")
    return pl.when(generic).then(text.str.replace("([a-z]{3})s$", "$1")).otherwise(text)
