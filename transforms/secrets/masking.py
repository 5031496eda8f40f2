"""Mask credentials before anything is written.

Polars picks out the few texts that could hold a secret. Only those are searched in Python, because telling a password
from a remark about one takes look-around and checksums, which Polars' regex engine lacks.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import polars as pl
from pydantic import field_validator

from memsift.transforms.options import Options
from memsift.transforms.patterns import SECRET_MARKER
from memsift.transforms.secrets import phrases as secret_phrases
from memsift.transforms.secrets import shapes as secret_shapes
from memsift.transforms.secrets.shapes import Span

CONTEXT_MESSAGES = 3
"""How many earlier messages of a conversation can make a bare reply a secret."""

_DETECTORS = (*secret_shapes.DETECTORS, *secret_phrases.DETECTORS)


class SecretOptions(Options):
    """Additions to the built-in patterns, which cannot be switched off."""

    patterns: tuple[str, ...] = ()
    """More regular expressions to mask, in Rust syntax: no look-around or backreferences."""

    @field_validator("patterns")
    @classmethod
    def _usable(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        # A pattern may be the secret itself, so errors give its number and never its text.
        probes = pl.Series(["", "a", "Zz 09_.\n"])
        for number, pattern in enumerate(patterns, 1):
            try:
                matches = probes.str.extract_all(pattern)
                probes.str.contains(_outside_markers(pattern))
            except pl.exceptions.PolarsError:
                raise ValueError(
                    f"pattern {number} is not a valid regular expression (look-around and backreferences do not work)"
                ) from None
            if matches.list.contains("").any():
                raise ValueError(f"pattern {number} matches empty text; make it need at least one character")
        return patterns


def mask(text: pl.Expr, options: SecretOptions) -> pl.Expr:
    """The text with each secret replaced by a marker such as `[secret:password]`."""
    return text.cast(pl.String).map_batches(partial(_mask, options=options), pl.String, is_elementwise=True)


def held_secret(text: pl.Expr) -> pl.Expr:
    """Whether a secret was masked in the text."""
    return text.str.contains(SECRET_MARKER).fill_null(False)


def holds_secret(text: pl.Expr, options: SecretOptions) -> pl.Expr:
    """Whether the text has a secret, masked or not."""
    return held_secret(mask(text, options))


def mask_messages(messages: pl.DataFrame, options: SecretOptions) -> pl.DataFrame:
    """Mask `text`, also where only an earlier message shows it to be a secret. Conversations may be interleaved."""
    messages = messages.with_columns(mask(pl.col("text"), options))
    announced = messages.with_row_index("row").with_columns(announces=secret_phrases.announces(pl.col("text")))
    if not announced["announces"].any():
        return messages

    def earlier(column: str, distance: int) -> pl.Expr:
        return pl.col(column).shift(distance).over("scope", "conversation_id")

    distances = range(1, CONTEXT_MESSAGES + 1)
    replies = announced.select(
        "row",
        "text",
        prompt=pl.coalesce(pl.when(earlier("announces", n)).then(earlier("text", n)) for n in distances),
        direct=earlier("announces", 1),
    ).drop_nulls()
    masked = [
        _cover(text, secret_phrases.in_reply(_blank_markers(text), prompt, direct=direct))
        for _, text, prompt, direct in replies.iter_rows()
    ]
    texts = _mask(pl.Series(masked, dtype=pl.String), options)
    return messages.with_columns(messages["text"].clone().scatter(replies["row"], texts))


def _mask(texts: pl.Series, options: SecretOptions) -> pl.Series:
    # Joined into one pattern, the hints outgrow the regex engine's automaton and take four times as long.
    hints = (*(detector.hint for detector in _DETECTORS), *options.patterns)
    suspect = texts.to_frame("text").select(pl.any_horizontal(map(pl.col("text").str.contains, hints))).to_series()
    texts, rows = texts.clone(), suspect.arg_true()
    # A marker can give its neighbours a new reading, so changed texts are searched again: masking twice equals once.
    while len(rows):
        pending = texts.gather(rows)
        covered = {row: _cover(pending[row], spans) for row, spans in _find(pending, options).items()}
        changed = {row: text for row, text in covered.items() if text != pending[row]}
        if not changed:
            break
        rows = rows.gather(list(changed))
        texts.scatter(rows, list(changed.values()))
    return texts


def _find(texts: pl.Series, options: SecretOptions) -> dict[int, list[Span]]:
    """The secrets of each row that has any. All patterns see the same text, so none can break up another's match."""
    found: dict[int, list[Span]] = defaultdict(list)
    for detector in _DETECTORS:
        for row, text, hints in _matches(texts, detector.hint):
            found[row] += detector.find(_blank_markers(text), [start for start, _ in hints])
    for pattern in options.patterns:
        for row, _, matches in _matches(texts, _outside_markers(pattern)):
            found[row] += [Span(start, end, "custom") for start, end in matches if start < end]
    return {row: spans for row, spans in sorted(found.items()) if spans}


def _matches(texts: pl.Series, pattern: str) -> Iterator[tuple[int, str, list[tuple[int, int]]]]:
    """Each row that matches, with its text and where each match starts and ends."""
    rows = texts.str.contains(pattern).arg_true()
    if rows.is_empty():
        return
    texts = texts.gather(rows)
    # Polars gives no offsets for a regex's matches, so they are fenced in and the pieces measured.
    fenced = texts.str.replace_all("\0", "\1", literal=True).str.replace_all(pattern, "\0${0}\0")
    for row, text, pieces in zip(rows, texts, fenced, strict=True):
        edges = list(accumulate(map(len, pieces.split("\0"))))
        yield row, text, list(zip(edges[::2], edges[1::2], strict=False))


def _outside_markers(pattern: str) -> str:
    return f"{SECRET_MARKER}|(?:{pattern})"


def _blank_markers(text: str) -> str:
    """The text at the same length, with markers unreadable: they hold words such as "secret" and "password"."""
    return re.sub(SECRET_MARKER, lambda marker: secret_shapes.BLANK * len(marker[0]), text)


def _cover(text: str, spans: list[Span]) -> str:
    """Put one marker over each group of overlapping spans, counting the markers that the text already has."""
    markers = [Span(*marker.span(), marker[0][len("[secret:") : -1]) for marker in re.finditer(SECRET_MARKER, text)]
    pieces, done = [], 0
    for start, end, kind in sorted(markers + spans, key=lambda span: span.start):
        if start >= done:
            pieces += [text[done:start], f"[secret:{kind}]"]
        done = max(done, end)
    return "".join(pieces) + text[done:]
