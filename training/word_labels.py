"""Labels for each character of an example: grammar from spaCy's parser, and the rest from the example's own marks."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import spacy
from spacy.tokens import Doc

from memsift.transforms.english.tags import MARKS, WORD_CLASSES

PARSER = "en_core_web_lg"
UNKNOWN = -100
CLASS_OF_TAG = {
    "noun": "NN", "nouns": "NNS", "name": "NNP NNPS", "pronoun": "PRP EX WP", "determiner": "DT PDT PRP$ WDT WP$",
    "adjective": "JJ JJR JJS", "adverb": "RB RBR RBS", "preposition": "IN TO RP", "conjunction": "CC", "number": "CD",
    "subordinator": "WRB", "modal": "MD", "present": "VBP VBZ", "past": "VBD", "infinitive": "VB",
    "participle": "VBN", "gerund": "VBG",
}  # fmt: skip
CLASS_NUMBER = {tag: WORD_CLASSES.index(name) for name, tags in CLASS_OF_TAG.items() for tag in tags.split()}
COLUMN = {mark: number for number, mark in enumerate(MARKS, 1)}


@dataclass(frozen=True)
class Labelled:
    """A text, and a row for each character: its word class, then each of MARKS."""

    text: str
    labels: np.ndarray

    def names(self) -> list[re.Match[str]]:
        return [
            word for word in re.finditer(r"[^\W\d]+", self.text) if self.labels[word.start(), COLUMN["person"]] == 1
        ]

    def renamed(self, names: Sequence[str], rng: random.Random) -> "Labelled":
        """With other names for its people, so that a name is known by its place and not by heart."""
        text, labels = self.text, self.labels
        for word in reversed(self.names()):
            name = rng.choice(names)
            name = name.lower() if word[0].islower() else name
            text = text[: word.start()] + name + text[word.end() :]
            labels = np.vstack([labels[: word.start()], *[labels[word.start()]] * len(name), labels[word.end() :]])
        return Labelled(text, labels)


def unlabelled(text: str) -> Labelled:
    """A text of whose characters nothing is known."""
    return Labelled(text, np.full((len(text), 1 + len(MARKS)), UNKNOWN, dtype=np.int8))


def label_words(texts: Sequence[str], marked: Sequence[str | None], stored: Sequence[bool]) -> list[Labelled]:
    """`marked` is the end of each text with its markup, or None. Only what is `stored` is parsed and has facts."""
    found = list(map(unlabelled, texts))
    parsed = [each for each, wanted in zip(found, stored, strict=True) if wanted]
    parser = spacy.load(PARSER, exclude=["ner", "lemmatizer"])
    for each, doc in zip(parsed, parser.pipe(each.text for each in parsed), strict=True):
        _add_grammar(each.labels, doc)
    for each, markup, has_facts in zip(found, marked, stored, strict=True):
        if markup:
            _add_marks(each.labels, markup, has_facts=has_facts)
    return found


def _add_grammar(labels: np.ndarray, doc: Doc) -> None:
    def is_main(verb: spacy.tokens.Token) -> bool:
        # The parser hangs the first half of a run-on sentence under the second.
        run_on = verb.dep_ == "ccomp" and verb.i < verb.head.i
        return verb.dep_ == "ROOT" or ((verb.dep_ == "conj" or run_on) and is_main(verb.head))

    heads = [word for word in doc if word.dep_ in ("nsubj", "nsubjpass", "csubj", "expl") and is_main(word.head)]
    subjects = {word.i for head in heads for word in head.subtree}
    for word in doc:
        span = slice(word.idx, word.idx + len(word))
        subordinates = word.dep_ == "mark" or word.tag_ in ("WDT", "WP")
        number = WORD_CLASSES.index("subordinator") if subordinates else CLASS_NUMBER.get(word.tag_)
        labels[span, 0] = WORD_CLASSES.index("other") if number is None else number
        labels[span, COLUMN["subject"]] = word.i in subjects


def _add_marks(labels: np.ndarray, marked: str, *, has_facts: bool) -> None:
    rows, facts = [], 0
    state = dict.fromkeys(("person", "speakers", "lacks_am", "new_fact"), False) | {"aside": "⟦" in marked}
    for character in marked:
        if character in "«»":
            state["person"] = character == "«"
        elif character in "⟦⟧":
            facts += character == "⟦"
            state |= {"aside": character == "⟧", "new_fact": character == "⟦" and facts > 1}
        elif character in "§¶":
            state |= {"speakers": True, "lacks_am": character == "¶"}
        else:
            if character == " ":
                state |= dict.fromkeys(("speakers", "lacks_am", "new_fact"), False)
            rows.append(dict(state))
    for mark in state if has_facts else ["person"]:
        labels[-len(rows) :, COLUMN[mark]] = [row[mark] for row in rows]
    named = labels[:, COLUMN["person"]] == 1
    labels[named, 0] = WORD_CLASSES.index("name")
