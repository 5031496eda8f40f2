"""Reduce the many wordings of a predicate to one, so that repeats and contradictions can be found by equality."""

import polars as pl

from memsift.transforms.consolidation.lexicon import EDGE, WORD, listed, synonyms

EMPHASIS = (
    r"(?:really|absolutely|totally|truly|definitely|honestly|actually|just|still|also|currently|finally|recently|"
    r"officially|already|both|right now|now|nowadays|these days|at the moment|any ?more|any longer|very much|so much|"
    r"at all|as well|by the way|btw|though|instead|from now on|after all)"
)
PAST = r"(?:[a-z]{2,}[a-df-z]ed|used|quit|left|sold|bought|become|given|gone|chosen|broken|lost|taken)"

# Each table is applied in order. The first leaves a predicate as "[not] VERB ..." or "the THING ...".
GRAMMAR = (
    (r"(?:\s|[.!…]|\p{Extended_Pictographic}|\x{FE0F})+$", ""),
    (r"not (?:just|only) ", "not-only "),
    (rf",? {EMPHASIS}{EDGE}", ""),
    (r",? (?:too|again|lol|haha)$| (?:and|but) (?:I )?(?:love|like|enjoy) it(?: here| there)?$", ""),
    (r"^ +", ""),
    (r"^(?:am|is|are) ", "be "),
    (r"^(?:has|have)(?: got)? ", "have "),
    (r"^(?:do not|does not|no longer|never) ", "not "),
    (r"^be (?:not|no longer) ", "not be "),
    (r"^have no ", "not have "),
    (r"^(?:have been|be) (living|working|studying|using|driving|renting) ", "$1 "),
    (r"^have been ", "be "),
    (rf"^have ({PAST}) ", "$1 "),
    (r"^((?:not |always |usually |often |only )?)has ", "${1}have "),
    (r"^((?:not |always |usually |often |only )?[a-z]+[^aeiou ])ies( |$)", "${1}y$2"),
    (r"^((?:not |always |usually |often |only )?(?:[a-z]+(?:ch|sh|ss|x)|go|do))es( |$)", "$1$2"),
    (r"^((?:not |always |usually |often |only )?(?:[a-z]+[^suiay ]|[a-z]+[^w ]ay|buy|enjoy|ski))s( |$)", "$1$2"),
)
PARAPHRASES = (
    (r"^(not )?(?:love|adore|enjoy|be (?:an? )?(?:big |huge |massive )?fan of|be (?:into|fond of|keen on)) ", "${1}like "),
    (r"^(?:hate|dislike|detest|loathe|despise|cannot (?:stand|bear)|gone off|went off|be (?:sick|tired) of) ", "not like "),
    (r"^(not )?(?:living|reside|be (?:living|based|located)|the home is) in ", "${1}live in "),
    (r"^(not )?(?:work|working|be working|be employed) (?:at|for|by) ", "${1}work at "),
    (r"^the (?:new |current )?employer is ", "work at "),
    (rf"^(not )?(?:work|working) as (?:an? )?((?:{WORD} ){{0,3}}{{occupation}})$", "${1}be a $2"),
    (r"^(not )?(?:be )?working ", "${1}work "),
    (r"^studying ", "study "),
    (r"^using ", "use "),
    (r"^driving ", "drive "),
    (r"^the (?:new |current )?car is (an? )", "drive $1"),
    (r"^(not )?own ", "${1}have "),
    (r"^(not )?have an allergy to ", "${1}be allergic to "),
    (r"^(not )?have (?:an? )?([a-z]+) allergy$", "${1}be allergic to $2"),
    (r"^(?:be (?:scared|terrified|frightened) of|have a (?:fear|phobia) of) ", "be afraid of "),
    (r"^(?:(?:originally )?come|be originally|hail) from ", "be from "),
    (r"^(?:be fluent in|speak fluent) ([a-z]+)$", "speak $1 fluently"),
    (r"^can speak ", "speak "),
    (r"^(?:suffer from|have been diagnosed with) ", "have "),
    (r"^(?:follow|eat|keep|be on) an? (vegan|vegetarian|pescatarian|keto|paleo|gluten-free) diet$", "be $1"),
    (r"^(?:be|the age is) ([0-9]{1,3})(?: years? old| years of age| yo)?$", "be $1 years old"),
    (r"^have an? ([a-z -]+?),? (?:called|named|whose name is) ", "the $1 is "),
    (r"^(the [a-z -]+?)(?:'s name is| is called| is named) ", "$1 is "),
    (r"^the (?:(?:new|current|all-time|absolute|personal) )+", "the "),
    (r"^(?:go by|be called) ", "the name is "),
    (r"^(?:picked|chosen|went with|gone with|be going with|(?:decided|settled) on|opted for|decided to (?:use|go with)) ", "chose "),
    (r"^(?:quit|gave up|given up|ceased) ([a-z]+ing)( |$)", "stopped $1$2"),
    (r"^(prefer .+) (?:to|rather than|instead of) ([^ ]+)$", "$1 over $2"),
    (r"^(?:plan|be planning|intend|be going) to ", "plan to "),
    (r"^(?:would (?:like|love)) to ", "want to "),
    (r"^(?:have|got) to |^must ", "need to "),
)


def canonical(predicates: pl.Series) -> pl.Series:
    """Predicates with one form for a verb and one phrase for a meaning. Names keep their capitals."""
    variants = {f" {word} ": f" {head} " for word, head in synonyms("spellings").items() if word != head}
    padded = " " + predicates.str.replace(r"[.!]+$", "") + " "
    text = padded.str.replace_many(variants, ascii_case_insensitive=True, leftmost=True)
    for pattern, replacement in GRAMMAR + PARAPHRASES:
        pattern = pattern.replace("{occupation}", listed("occupations"))
        text = text.str.replace_all(f"(?i){pattern}", replacement)
    return text


def gist(wording: pl.Expr) -> pl.Expr:
    """A canonical predicate without case, articles or punctuation. Word order, numbers and signs all count."""
    text = wording.str.to_lowercase().str.replace_all(r"[,.;:!]+( |$)|[\"“”*()]", " ").str.replace_all("([0-9]),([0-9]{3})", "$1$2")
    text = text.str.replace_all(r" (?:an?|the) ", " ").str.replace(" is (?:on|at) ", " is ").str.replace_all(" +", " ").str.strip_chars()
    # "I like dogs" is said of the kind, whereas "I have dogs" counts them.
    generic = text.str.contains("^(?:not )?(?:like|eat|be allergic to|be afraid of) ")
    return pl.when(generic).then(text.str.replace("([a-z]{3})s$", "$1")).otherwise(text)
