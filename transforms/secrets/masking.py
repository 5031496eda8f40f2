"""Mask credentials before anything is written.

Polars picks out the few texts that could hold a secret. Only those are searched in Python, because telling a password
from a remark about one takes look-around and checksums, which Polars' regex engine lacks.

There are two sets of signals. A message without an id of its own is known by its text as the *narrow* set masks it, so
what that set matches must never change. Every newer signal belongs to the *wide* set, which is applied afterwards.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate

import polars as pl
import polars.selectors as cs
from pydantic import field_validator

from memsift.transforms.options import Options
from memsift.transforms.patterns import SECRET_MARKER
from memsift.transforms.secrets import identity, nearby, places
from memsift.transforms.secrets import phrases as secret_phrases
from memsift.transforms.secrets import shapes as secret_shapes
from memsift.transforms.secrets.shapes import Detector, Span

CONTEXT_MESSAGES = 3
"""How many earlier messages of a conversation can make a bare reply a secret."""

_NARROW = (*secret_shapes.DETECTORS, *secret_phrases.DETECTORS)
# Where the rows of drafts, memories and messages name people.
_NAMES = cs.by_name("speaker", "speaker_name", "source_username", "source_display_name", require_all=False)
_SUBJECTS = cs.by_name("subject_names", require_all=False)

# Whether a word of the text in some row is the handle of someone in that conversation.
IsHandle = Callable[[int, str], bool]


def _nobody(row: int, word: str) -> bool:
    return False


class SecretOptions(Options):
    """What is masked besides credentials, which always are."""

    patterns: tuple[str, ...] = ()
    """More regular expressions to mask, in Rust syntax: no look-around or backreferences."""
    identity_numbers: bool = True
    """Also mask IBANs, and national identity and passport numbers."""
    mask_stored: bool = False
    """Also mask, for good, what the table `suspects` lists in messages that are stored already."""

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
    return mask_narrowly(text, options).map_batches(partial(_widen, options=options), pl.String, is_elementwise=True)


def mask_narrowly(text: pl.Expr, options: SecretOptions) -> pl.Expr:
    """The same by the narrow signals and the user's patterns alone."""
    masked = partial(_mask, detectors=_NARROW, patterns=options.patterns)
    return text.cast(pl.String).map_batches(masked, pl.String, is_elementwise=True)


def _wide(options: SecretOptions) -> tuple[Detector, ...]:
    return (*(identity.DETECTORS if options.identity_numbers else ()), *places.DETECTORS, *nearby.DETECTORS)


def _widen(texts: pl.Series, options: SecretOptions, is_handle: IsHandle = _nobody) -> pl.Series:
    masked = _mask(texts, _wide(options), options.patterns, is_handle)
    changed = masked.ne_missing(texts).arg_true()  # the narrow signals may read these anew
    return _mask(masked, (*_NARROW, *_wide(options)), options.patterns, is_handle, changed)


def held_secret(text: pl.Expr) -> pl.Expr:
    """Whether a secret was masked in the text."""
    return text.str.contains(SECRET_MARKER).fill_null(False)


def holds_secret(text: pl.Expr, options: SecretOptions, *, wide: bool = False) -> pl.Expr:
    """Whether text that memsift has worded has a secret, masked or not.

    It names people by handles such as `cust116406`, so the names in the row's other columns are no secrets.
    """
    detectors = (*_NARROW, *_wide(options)) if wide else _NARROW

    def holds(rows: pl.Series) -> pl.Series:
        texts = rows.struct.field("text")
        found = _mask(texts, detectors, options.patterns).str.contains(SECRET_MARKER).fill_null(False)
        flagged = found.arg_true()
        if flagged.is_empty():
            return found
        nameless = _without_names(rows.gather(flagged).struct.unnest(), options)
        return found.scatter(flagged, _mask(nameless, detectors, options.patterns).str.contains(SECRET_MARKER))

    row = pl.struct(text.cast(pl.String).alias("text"), _NAMES, _SUBJECTS)
    return row.map_batches(holds, pl.Boolean, is_elementwise=True)


def _without_names(rows: pl.DataFrame, options: SecretOptions) -> pl.Series:
    """Each text without the handles that its row has in other columns, unless one is a secret all by itself."""
    names = rows.select(names=pl.concat_list(pl.col("text").str.head(0), pl.exclude("text")))["names"]
    distinct = names.explode().drop_nulls().unique()
    harmless = set(distinct.filter(~_mask(distinct, _NARROW, options.patterns).str.contains(SECRET_MARKER)))
    texts = []
    for text, own in zip(rows["text"], names, strict=True):
        handles = [re.escape(name.lstrip("@")) for name in own if name in harmless and re.search(r"\w[\d_]", name)]
        texts.append(re.sub(rf"(?i)(?<![\w:])(?:{'|'.join(handles)})(?!\w)", "someone", text) if handles else text)
    return pl.Series(texts, dtype=pl.String)


def mask_messages(messages: pl.DataFrame, options: SecretOptions) -> pl.DataFrame:
    """Mask `text` narrowly, also where an earlier message gives a secret away. Conversations may be interleaved."""
    messages = messages.with_columns(mask_narrowly(pl.col("text"), options))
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
    texts = _mask(pl.Series(masked, dtype=pl.String), _NARROW, options.patterns)
    return messages.with_columns(messages["text"].clone().scatter(replies["row"], texts))


def mask_widely(messages: pl.DataFrame, options: SecretOptions) -> pl.Series:
    """The text of messages that `mask_messages` has seen, after the wide signals and the user's patterns."""
    conversations = messages.select("scope", "conversation_id")
    speakers = (messages.select("scope", "conversation_id", name).unique() for name in ("speaker", "speaker_name"))
    typists = {typist for rows in speakers for typist in rows.iter_rows()}

    def is_handle(row: int, word: str) -> bool:
        return (*conversations.row(row), word) in typists

    texts = _widen(messages["text"], options, is_handle)
    invited = nearby.invites(pl.col("text")).shift().over("scope", "conversation_id")
    rows = messages.select((invited & pl.col("text").str.contains(nearby.MIXED)).arg_true()).to_series()
    replies = [
        _cover(text, _except(is_handle, row, text, nearby.in_reply(_blank_markers(text))))
        for row, text in zip(rows, texts.gather(rows), strict=True)
    ]
    return texts.scatter(rows, pl.Series(replies, dtype=pl.String))


def _mask(
    texts: pl.Series,
    detectors: Sequence[Detector],
    patterns: Sequence[str],
    is_handle: IsHandle = _nobody,
    only: pl.Series | None = None,
) -> pl.Series:
    texts, rows = texts.clone(), pl.int_range(len(texts), dtype=pl.UInt32, eager=True) if only is None else only
    # A marker can give its neighbours a new reading, so changed texts are searched again: masking twice equals once.
    while len(rows):
        pending = texts.gather(rows)
        covered = {
            row: _cover(pending[row], _except(is_handle, rows[row], pending[row], spans))
            for row, spans in find(pending, detectors, patterns).items()
        }
        changed = {row: text for row, text in covered.items() if text != pending[row]}
        if not changed:
            break
        rows = rows.gather(list(changed))
        texts.scatter(rows, list(changed.values()))
    return texts


def _except(is_handle: IsHandle, row: int, text: str, spans: list[Span]) -> list[Span]:
    return [span for span in spans if span.kind == "custom" or not is_handle(row, text[span.start : span.end])]


def find(texts: pl.Series, detectors: Sequence[Detector], patterns: Sequence[str] = ()) -> dict[int, list[Span]]:
    """The secrets of each row that has any. All patterns see the same text, so none can break up another's match."""
    found: dict[int, list[Span]] = defaultdict(list)
    if texts.is_empty():  # compiling the hints takes longer than searching a few texts
        return {}
    # Joined into one pattern, the hints outgrow the regex engine's automaton and take four times as long.
    hinted = texts.to_frame("text").select(
        pl.col("text").str.contains(detector.hint).alias(str(at)) for at, detector in enumerate(detectors)
    )
    for detector, has_hint in zip(detectors, hinted, strict=True):
        if not has_hint.any():
            continue
        rows = has_hint.arg_true()
        if detector.also:
            rows = rows.filter(texts.gather(rows).str.contains(detector.also))
        for row, text, hints in _matches(texts, rows, detector.hint):
            found[row] += detector.find(_blank_markers(text), [start for start, _ in hints])
    for pattern in map(_outside_markers, patterns):
        for row, _, matches in _matches(texts, texts.str.contains(pattern).arg_true(), pattern):
            found[row] += [Span(start, end, "custom") for start, end in matches if start < end]
    return {row: spans for row, spans in sorted(found.items()) if spans}


def _matches(texts: pl.Series, rows: pl.Series, pattern: str) -> Iterator[tuple[int, str, list[tuple[int, int]]]]:
    """Each of the rows, with its text and where each match starts and ends."""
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
