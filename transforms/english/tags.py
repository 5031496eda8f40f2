"""What the models say of each word."""

import polars as pl

WORD_CLASSES = (
    "noun",
    "nouns",
    "name",
    "pronoun",
    "determiner",
    "adjective",
    "adverb",
    "preposition",
    "conjunction",
    "subordinator",
    "number",
    "modal",
    "present",
    "past",
    "infinitive",
    "participle",
    "gerund",
    "other",
)
WORD_CLASS = pl.Enum(WORD_CLASSES)

# Each mark, with the probability from which it holds. Leaving words out is the riskiest edit, so it needs most.
MARKS = {
    "person": 0.35,  # part of a person's name
    "subject": 0.5,  # part of the subject of a main clause
    "speakers": 0.5,  # begins a predicate of the speaker's, whose "I" is dropped or stands further back
    "lacks_am": 0.5,  # begins one that has dropped "I am"
    "aside": 0.6,  # no part of a fact: a greeting, a lead-in, or the request around it
    "new_fact": 0.25,  # begins a further fact, which could change alone
}

# `start` is where a piece of a word begins, in characters.
TAGS = pl.List(pl.Struct({"start": pl.UInt32, "word_class": WORD_CLASS, **dict.fromkeys(MARKS, pl.Boolean)}))
# Where the appraiser finds a word that points outside its sentence, such as the "there" of "My aunt works there".
ORPHANS = pl.List(pl.UInt32)
