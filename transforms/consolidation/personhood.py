"""Judge from one sentence whether a name is a person's."""

import polars as pl

from memsift.transforms.consolidation.lexicon import EDGE, WORD, among, is_english_word, listed, name_key
from memsift.transforms.consolidation.subjects import ADVERB, RELATIONS, VERB

BE = r"(?:is|are|was|were|got|(?:is|are) getting|(?:has|have) been)"
HUMAN_ACT = (
    r"(?:(?:like|love|hate|enjoy|prefer|dislike|adore|live|speak|eat|drink|cook|sing|smoke)s?|lived|stud(?:y|ies|ied)|"
    r"drives? an?|married|graduated|retired|resigned|quit|adopted an?|told|grew up|gave birth|passed away|broke up|"
    r"had twins|(?:broke|hurt|lost|sold|passed|failed|finished|defended|celebrated|lives with) (?:his|her)|had a baby|"
    r"works? (?:at|as|from home|remotely|nights|part)|turn(?:s|ed) [0-9]+|plays? (?:the (?:[a-qs-z]|rec)[a-z]+|chess|"
    r"tennis|golf|football|soccer|guitar|piano|drums|bass)|(?:do(?:es)? not|never|cannot|no longer) (?:like|eat|drink|"
    r"live|drive|stand|swim|speak|smoke)s?|"
    rf"ha(?:s|ve) (?:an?|two|three|four) (?:{WORD} ){{0,2}}(?:dog|cat|kid|son|daughter|baby|children|allergy|phd)s?|"
    rf"ha(?:s|ve) an? (?:{WORD} )?(?:twin|sister|brother|wife|husband|girlfriend|boyfriend|interview|degree)|"
    rf"(?:is|was) an? (?:{WORD} ){{0,3}}(?:fan|lover|person|guy|girl|man|woman|owl|runner|player|speaker|smoker)|"
    r"ha(?:s|ve) (?:diabetes|asthma|cancer|twins)|"
    r"the (?:birthday|wedding|favou?rite|phone number|email|dog|cat|surgery|last day|first day|flight|exam|visa|"
    r"thesis)|"
    rf"{BE} (?:{ADVERB} )?(?:an? )?(?:allergic|pregnant|married|engaged|divorced|promoted|born|vegan|vegetarian|afraid|"
    r"scared|terrified|sick|diagnosed|hired|fired|laid off|learning|studying|training for|dating|expecting|retiring|"
    r"in charge|responsible for|into|obsessed|(?:out|off) sick|on call|ill|single|widowed|homesick|fluent|keen|"
    rf"left-handed|colou?r-?blind|diabetic|lactose|[0-9]+ years old|on (?:{WORD} )?(?:leave|vacation|holiday)))"
)
# Firms and programs do these too, so they count only for a word that is not shaped like the name of a thing.
LIKELY_HUMAN_ACT = (
    r"(?:(?:moved|relocated|is moving|went|flew|is flying|is going) to (?:the )?[A-Z][a-z]*|bought an?|got an?|"
    r"(?:runs|owns|manages|leads|coaches|teaches|started|opened|founded|wrote) (?:an?|the|our)|teaches [a-z]+|"
    r"has been (?:at|with)|gave an? (?:talk|speech)|(?:starts|started) (?:at|as|school|college)|joined|left the|"
    r"is (?:leaving|joining|visiting|writing|working on|from)|wants to|works (?:in|on the)|ran (?:an?|the)|volunteers|"
    r"collects|paints|bakes|won (?:an?|the)|finished)"
)
# A word that is in no dictionary is taken for a person when it does anything but what places and programs do.
ANY_ACT = rf"(?:(?:will|can|cannot|has|does not|did not) [a-z]+|{VERB}|[a-z]+ (?:an?|the|together))"
PERSONAL_STATE = (
    rf"(?:(?:{ADVERB}|so|very|super|not) )*(?:[a-z]+ing|out|off|away|back|late|busy|(?:good|bad|great) (?:at|with)|"
    rf"{listed('consolidation/personal_states')}|{listed('consolidation/nationalities')}$|[0-9]{{1,2}}$|"
    rf"(?:an?|the|my|our) (?:{WORD} ){{0,3}}(?:[a-z]+(?:ist|ian)|{listed('consolidation/occupations')}))"
)
THING_ACT = (
    rf"(?:(?:will|can|cannot|has|does|does not|did not) )?(?:{listed('consolidation/thing_verbs')}(?:e?s|e?d)?|"
    rf"{BE} (?:{ADVERB} )?(?:amazing|interesting|stunning|exciting|confusing|running|throwing|failing|costing)|"
    r"be (?:an?|the|[a-z]+ed)|been|had|(?:an?|the|some|many|so|no|more|great|good))"
)
THING_SHAPE = r"^[^ ]+(?:[^saiouy]s|ing|tion|ment|ness|ity|ex|ix|tech|corp|soft|ware|ify|ly|base|[A-Z0-9][a-z]*)$"
THING_NOUN = (
    r"(?:city|town|village|country|state|place|capital|company|startup|brand|tool|app|library|language|framework|"
    r"database|product|project|service|model|book|film|movie|show|game|band|song|album|restaurant|month|cluster|server)"
)
LANDMARK = r" (?:Street|Road|Park|Beach|Lake|Falls|City|University|College|School|Hospital|Inc|Ltd|Corp|Labs)$"


def _says(predicate: pl.Expr, act: str) -> pl.Expr:
    return predicate.str.contains(rf"^(?:{ADVERB} )*(?:{act}){EDGE}")


def acts_as_person(predicate: pl.Expr) -> pl.Expr:
    """True where only a person does what is said, false where no person does, and otherwise null."""
    role = listed("consolidation/occupations", *RELATIONS)
    job = rf"(?:is|was|became) (?:an?|the|my|our) (?:{WORD} ){{0,2}}{role}(?: at | in | and |,|\.?$)"
    job += r"|(?:is|was|became) (?:the|my|our) (?:new )?(?:[Hh]ead|VP|[Dd]irector|[Cc]hief) "
    inanimate = rf"(?:is|was) (?:an?|the|my|our) (?:[a-z-]+ ){{0,2}}{THING_NOUN}(?:[ ,.]|$)"
    human = _says(predicate, HUMAN_ACT) | predicate.str.contains(f"^(?:now |also )?(?:{job})")
    return pl.when(human).then(True).when(predicate.str.contains(f"^{inanimate}")).then(False)


def suggests_person(name: pl.Expr, predicate: pl.Expr) -> pl.Expr:
    """Weaker evidence, which the scope's other sentences may overrule."""
    acts = _says(predicate, ANY_ACT) & ~_says(predicate, THING_ACT)
    acts &= ~predicate.str.contains(rf"^(?:{ADVERB} )*{BE} ") | predicate.str.contains(rf"^{BE} {PERSONAL_STATE}{EDGE}")
    first, last = (is_english_word(name_key(name).str.extract(word)) for word in ("^([^ -]+)", "([^ -]+)$"))
    unheard_of = ~first & ~last & name.str.contains(r"^[^ -]{3,}(?:[ -]\p{Lu}[^ ]+)?$") & ~name.str.contains("[0-9.]")
    unheard_of |= among(name_key(name), "consolidation/word_names")
    return ~name.str.contains(THING_SHAPE) & (_says(predicate, LIKELY_HUMAN_ACT) | (acts & unheard_of))


def is_given_name(name: pl.Expr) -> pl.Expr:
    """Whether a name begins with a common given name."""
    return (
        among(name_key(name).str.extract("^([^ ]+)"), "consolidation/given_names") & ~name.str.contains(LANDMARK)
    ).fill_null(False)


def could_be_name(name: pl.Expr) -> pl.Expr:
    """Whether anything said of it could make this a person."""
    key = name_key(name)
    thing = among(key, "consolidation/regions", "consolidation/products") | among(
        key.str.extract("^([^ ]+)"), "consolidation/not_names", "consolidation/brands"
    )
    gerund = key.str.ends_with("ing") & is_english_word(key)
    return is_given_name(name) | (
        name.str.contains(r"^[\p{Lu}\p{Lo}]") & ~(thing | gerund | name.str.contains(LANDMARK))
    )
