"""Chat as it is typed into plain first-person English, which the later steps can read with simple patterns."""

import polars as pl

from memsift.data import words
from memsift.transforms.extraction.grammar import (
    ADVERBS,
    AUXILIARY,
    DETERMINER,
    PAST_VERB,
    PREPOSITION,
    RELATION,
    WH_WORD,
    rewrite,
)
from memsift.transforms.patterns import EMOJI, LIST_BULLET, listed

# Inside a title, a link or code, letters of a dead script (Linear B) stand in for spaces and punctuation, and one more
# closes the span. That makes it a single unknown word, which no rule can enter.
_SHIELDS = {mark: chr(0x10000 + number) for number, mark in enumerate(" ',?!;:/-.")}
_SHIELD_EDGE = chr(0x1000A)
_TITLE_WORD = r"(?:I|Me|My|Mine|You|Your|We|Us|Our|It|He|She|Her|They|Them)"
_VERBATIM = (
    r'"[^"]{1,200}"|`[^`]+`|(?:https?://|www\.)\S*[\w/]|\B\'\p{Lu}[^\']{1,60}\'\B'
    rf"| (?:\p{{Lu}}\p{{Ll}}+ )+(?:{_TITLE_WORD} )+\p{{Lu}}\p{{Ll}}+(?: \p{{Lu}}\p{{Ll}}*)*"
    r"|\b(?:War|Part|Phase|Type|Level|Stage|Class|Act|Volume|Chapter|Calculus) I\b|\bI[/-](?:O|\d+)\b"
    r"| Let's \p{Lu}\w+"
)

_LAUGHTER = r"(?:a?(?:ha){2,}h?|(?:he){2,}|lo+l|lmf?ao+)"
_TYPOGRAPHY = (
    ("[‘’´]", "'"),
    ("[“”]", '"'),
    (rf"^(?:{LIST_BULLET}|#+ )|{EMOJI}|(?:^| )(?:[:;]-?[()DPp]+|<3)(?: |$)", " "),
    (r"\p{Cf}|\*\*", ""),
    (r" (?:--|–|—) |—", " - "),
    (r"([a-z]{4})- ", "$1 - "),
    (r"\s+", " "),
    (r"^ | $", ""),
)
_PARTICIPLE = r"(?:been|got|gotten|had|become|gone|taken|given|made|helped|changed|brought|taught|shown|happened)"
_ENDINGS = (
    (rf"(?i)\b({AUXILIARY})n't\b", "$1 not"),
    (r"(?i)\bI'm\b", "I am"),
    (r"(?i)(\w)'re\b", "$1 are"),
    (r"(?i)(\w)'ve\b", "$1 have"),
    (r"(?i)(\w)'ll\b", "$1 will"),
    (r"'d quit\b", " would quit"),
    (
        rf"(?i)\b(I|we|you|he|she|they|it)'d ({ADVERBS}(?:better|seen|done|{_PARTICIPLE}|{PAST_VERB}))\b",
        "$1 had $2",
    ),
    (r"(?i)\b(I|we|you|he|she|they|it|that)'d\b", "$1 would"),
    (r"(?i)\b(how|where|what|why)'d\b", "$1 did"),
    (rf"(?i)\b(it|that|he|she|there|what|who|life|\w+thing)'s ({ADVERBS}{_PARTICIPLE})\b", "$1 has $2"),
    (rf"(?i)\b(it|that|he|she)'s ({ADVERBS}{PAST_VERB} (?:me|us|my|our|an?|the))\b", "$1 has $2"),
    (r"(?i)\b(it|that|he|she|there|here|what|who|where|when|how|\w+thing)'s\b", "$1 is"),
    (r"'s ([a-z]+ing(?:,| (?:off|up|out|to|well|an?|the|my|me)\b))", " is $1"),
    (r"'s ((?:always |just |never )?(?:been|got|happened))\b", " has $1"),
    (r"'s (an?|the|so|such|not|always|super|definitely|still|going to)( |$)", " is $1$2"),
    (r"(?i)\b(my (?:\w+ )?name)'s\b", "$1 is"),
    (r"(?i)^((?:my|our|the) \w+)'s (in|on|at|from|called|named|allergic|really|getting|coming|moving) ", "$1 is $2 "),
    (
        r"'s (delayed|late|dying|dead|about to \w+|due|sick|ill|pregnant)($|,| (?:again|today|on|in|by|with|so|and)\b)",
        " is $1$2",
    ),
    (r"^(\p{Lu}\p{Ll}+)'s ((?:my|our)\b|\w+(?:$|;| -))", "$1 is $2"),
    (r"\b([Ii])ts (an?|the|so|all|not|been|really|just|very|my|pretty|quite)\b", "${1}t is $2"),
    (r"\bI myself\b", "I"),
    (r"\bis been\b", "has been"),
    (r"\b(I|[Ww]e) going to\b", "$1 am going to"),
    (r"\b([Ww]e) am\b", "$1 are"),
    (r"\bhave have to\b", "have to"),
    (r"\bis have to\b", "has to"),
    (rf"\b(I|[Ww]e) have got ({DETERMINER}|\d+|two|three)\b", "$1 have $2"),
)

_PAUSE = r"(?: ?[,.!:;…–—]+ ?| - |- )"
_INTERJECTION = rf"(?:{listed('extraction/interjections')}|{_LAUGHTER})"
_OPENERS = rf"(?:{_INTERJECTION}(?:{_PAUSE}| )|{listed('extraction/openers')}{_PAUSE})"
_PREAMBLE = (
    r"(?:(?:please )?(?:remember|note|keep in mind|do not forget|bear in mind)(?: that|[,:])?"
    r"|(?:I )?(?:just )?wanted to (?:let you know|tell you|share|say|mention)(?: that)?"
    r"|(?:it )?turns out(?: that)?|for me,?)"
)
_TAG = r"(?:you know|right|huh|eh|man|dude|thanks|thank you|(?:is|was|do) not (?:it|you think))"
_HOW_I_AM = (
    rf"(?:I am |(?:I|things) have been )?(?:doing )?{ADVERBS}(?:pretty )?(?:good|fine|well|great|ok|okay)"
    r"(?:,? thanks?(?: you)?(?: for asking)?)?"
)
_HEADLINE = (
    r"(?:(?:\w+ )?(?:news|update|reminder|announcement)\b[a-z ]{0,30}: "
    r"|(?:(?:a lot|so much) has happened|you will (?:not|never) (?:believe|guess) (?:it|this|what))(?:[,:]| -) "
    r"|(?:I )?(?:just )?(?:wanted|had|have) to (?:share|tell you|give you|let you)[a-z ]{0,50}(?::| -) )"
)
_PADDING = (
    (r"(?i)^did (?:I tell you|I mention|you know|you hear)(?: that)? ((?:I|my|we) [^?]+)\?*$", "$1"),
    (rf"(?i)^I (?:am|was) {ADVERBS}(?:curious|wondering)[,:] ", ""),
    (r"(?i),? ?\bsince (?:we last (?:talked|spoke|chatted)|(?:our|the) last (?:chat|talk|conversation))", ""),
    (r"^I am (?:good|fine|okay) just ", "just "),
    (rf"(?i)^(?:{_OPENERS}|{_HOW_I_AM}(?:,| -) |{_HEADLINE})+", ""),
    (rf"(?i)^(?:{listed('extraction/openers')}|{_PREAMBLE}) (I|my|we|our)\b", "$1"),
    (r"^(?i:so|well) ((?:the|it|this|that|he|she|they|now|yesterday|today|last|next)\b)", "$1"),
    (rf"^(?i:so) ((?:please|{WH_WORD}|does|can|should) )", "$1"),
    (r"^(?i:just) (yesterday|last|this morning)\b", "$1"),
    (rf"(?i),? \b(?:{_LAUGHTER}|btw|tbh|fyi|ngl|omg|ugh|smh|by the way|to be honest)\b", ""),
    (r"(?i), (?:you know|like|um|uh|I mean|honestly),", ","),
    (rf"(?i)^((?:\S+ ){{3,}}\S*\w),? {AUXILIARY} not (?:I|we|they)[?.!]*$", "$1"),
    (rf"(?i)(?:, {_TAG}[?.!]*| though[.!]*)$", ""),
    (r"(?i), (?:so )?(?:sorry (?:for|about)|thanks for|thank you for) [^,]+$", ""),
    (r"^[\s,.;:!…–—-]+|[\s,.;!…–—-]+$", ""),
    (r" ([,;?])", "$1"),
)
_NAME_AS_OBJECT = rf"\b(?:{PREPOSITION}|{AUXILIARY}|{PAST_VERB}|{RELATION}|and|or|love|miss) \S+$"
# Where a name is a vocative even if it is not that of a known speaker.
_ADDRESSED = (
    (r"^(?i:hey|hi|hello|thanks|thank you|wow|congrats),? \p{Lu}\p{Ll}+(?:[,!]| -) ", ""),
    (rf"^@[\w.-]+[,:]? ((?i:{WH_WORD}|{AUXILIARY} your?|I|my|we|our|your?)\b)", "$1"),
    (r"^(.*\b(?i:glad|hope|thank|sorry|sounds)\b[^,]* [a-z]+), \p{Lu}\p{Ll}+!+$", "$1"),
)


def shield(text: pl.Expr) -> pl.Expr:
    """Tidy the typography, and turn each title, link and piece of code into a single word."""
    marked = rewrite(text, *_TYPOGRAPHY, (_VERBATIM, "\n\t${0}\n"), ("\n\t ", " \n\t"))
    piece = pl.element()
    hidden = (
        piece.str.slice(1)
        .str.replace_many(_SHIELDS)
        .str.replace(r'^(["`]?)(.*?)(["`]?)$', f"${{1}}${{2}}{_SHIELD_EDGE}${{3}}")
    )
    return (
        marked.str.split("\n")
        .list.eval(pl.when(piece.str.starts_with("\t")).then(hidden).otherwise(piece))
        .list.join("")
    )


def unshield(text: pl.Expr) -> pl.Expr:
    """Undo `shield`."""
    return text.str.replace_many([*_SHIELDS.values(), _SHIELD_EDGE], [*_SHIELDS, ""])


def expand_contractions(text: pl.Expr) -> pl.Expr:
    """Write "I'm", "dont" and "gonna" out in full."""
    short, long = zip(*(entry.split("=") for entry in words("extraction/contractions")), strict=True)
    spellings = {
        f"\n{form}\n": full for word, full in zip(short, long, strict=True) for form in (word, word.capitalize())
    }
    spellings.pop("\nU\n")
    whole_words = text.str.replace_all(r"[\w']+(?:[.-]\w+)*", "\n${0}\n").str.replace_many(spellings)
    return rewrite(whole_words.str.replace_all("\n", "", literal=True), *_ENDINGS)


def strip_padding(text: pl.Expr) -> pl.Expr:
    """Remove interjections, laughter, tag questions and closing punctuation other than a question mark."""
    return rewrite(text, *_PADDING)


def strip_vocative(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    """Remove the name by which a sentence addresses someone in `names`, or its short form."""
    text = pl.col(column)
    greeting = rf"(?i:{_OPENERS}*(?:{listed('extraction/openers')} )?)"
    places = (
        rf"^{greeting}@?(?P<name>\p{{L}}+)(?:[,!:]| -) (?P<after>.*)",
        r"^(?P<before>.*), (?P<name>\p{Lu}\p{L}+)(?P<after>(?:[,!]| -) .*|[.!?]*)$",
    )
    for place in places:
        frame = frame.with_columns(found=text.str.extract_groups(place))
        found = pl.col("found").struct
        called = pl.col("names").str.contains(" " + found["name"].str.to_lowercase(), literal=True)
        rest = found["before"] + found["after"] if "before" in place else found["after"]
        in_list = found["after"].str.contains(r"^,? ?(?:\w+,? )?and (?:I|\p{Lu}\w+)\b")
        addressed = called & (found["name"].str.len_chars() > 1) & ~in_list
        frame = frame.with_columns(pl.when(addressed).then(rest).otherwise(text).alias(column))
    # With no comma, a closing name is a vocative only where it is the one listener's and can be no object.
    closing = text.str.extract(r"[a-z] (\p{Lu}\p{Ll}{2,})[.!?]*$")
    unmarked = pl.col("listener").str.starts_with(closing) & ~text.str.contains(_NAME_AS_OBJECT)
    frame = frame.with_columns(pl.when(unmarked).then(text.str.replace(r" \S+$", "")).otherwise(text).alias(column))
    return frame.drop("found").with_columns(rewrite(text, *_ADDRESSED))
