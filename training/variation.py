"""Varies the examples, since people type less carefully than they are written, and a model learns their habits."""

import random
import re

import numpy as np

from training.word_labels import COLUMN, UNKNOWN, Labelled

JOINTS = (", ", ", ", ", ", " ", " ", " -- ", " - ", "... ", "; ", " and ", ", and ", ", but ", ", so ")
ADORNMENTS = (
    "{}!",
    "{}!",
    "{}!!",
    "{}.",
    "{}...",
    "({})",
    "- {}.",
    "{} :smile:",
    "{} https://example.org/a",
    "@Noor {}.",
)


def run_on(own: Labelled, other: Labelled, rng: random.Random, *, may_lead: bool) -> Labelled:
    """With a sentence that stores nothing run into it, which is no part of any fact."""
    labels = other.labels.copy()
    has_facts = (own.labels[:, COLUMN["aside"]] != UNKNOWN).any()
    labels[:, COLUMN["aside"]] = 1 if has_facts else UNKNOWN
    first, second = own, Labelled(other.text, labels)
    if may_lead and rng.random() < 0.5:
        first, second = second, first
    end, joint = len(first.text.rstrip(".!?")), rng.choice(JOINTS)
    between = np.full((len(joint), labels.shape[1]), UNKNOWN, dtype=labels.dtype)
    rest = re.sub(r"^[A-Z](?=[a-z])", lambda capital: capital[0].lower(), second.text)
    return Labelled(first.text[:end] + joint + rest, np.vstack([first.labels[:end], between, second.labels]))


def mistyped(example: Labelled, rng: random.Random) -> Labelled:
    """With two letters of a word swapped, or one left out."""
    words = list(re.finditer(r"[a-z]{4,}", example.text))
    if not words:
        return example
    word, order = rng.choice(words), list(range(len(example.text)))
    at = rng.randrange(word.start() + 1, word.end() - 1)
    order[at : at + 2] = rng.choice(([at + 1, at], [at + 1]))
    return Labelled("".join(example.text[place] for place in order), example.labels[order])


def adorned(text: str, rng: random.Random) -> str:
    """With marks that real chat has far more often than the examples, and that change nothing."""
    return rng.choice(ADORNMENTS).format(text.rstrip(".!"))


def recombined(own: str, other: str, rng: random.Random) -> str:
    """A new sentence from the words of two. Its label is anybody's guess, so a teacher has to give it one."""
    first, second, way = own.split(), other.split(), rng.random()
    if way < 0.3:
        return rng.choice(JOINTS).join(text.rstrip(".!") for text in rng.sample([own, other], 2))
    if way < 0.65:  # cross over, at a word that both have if there is one
        shared = [(at, second.index(word)) for at, word in enumerate(first) if at and word in second]
        end, start = rng.choice(shared or [(rng.randint(1, len(first)), rng.randrange(len(second)))])
        return " ".join(first[:end] + second[start:])
    if way < 0.88:
        long_words = [word for word in second if len(word) > 4] or second
        return " ".join(rng.choice(long_words) if len(word) > 4 and rng.random() < 0.35 else word for word in first)
    start = rng.randint(0, len(first) // 2)
    return " ".join(first[start : start + rng.randint(4, 14)])
