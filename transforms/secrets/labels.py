"""Secrets outside a message's text: in handles, display names, ids, file names and categories.

These tell things apart, and a handle is written into memories. So in place of a marker they get a stand-in such as
`masked-kcpdhfaobnme`, which is the same wherever the secret is the same.
"""

import hashlib
import re
from collections.abc import Sequence
from functools import cache, partial

import polars as pl

from memsift.transforms.secrets import phrases, shapes
from memsift.transforms.secrets.masking import find
from memsift.transforms.secrets.shapes import BLANK, Span

_STAND_IN = r"masked-[a-p]{12}"
_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # digits would make it look like a password
# An id is random by nature, so only a provider's mark makes it a secret, or words around it.
_WORDED = r"[ =]"
_GUESSABLE_CHARS = 20


def mask_label(label: pl.Expr, patterns: Sequence[str] = ()) -> pl.Expr:
    """The name or id, with a stand-in for each secret in it."""
    return label.map_batches(partial(_mask_labels, patterns=patterns), pl.String, is_elementwise=True)


def masked_label(label: str, patterns: Sequence[str] = ()) -> str:
    """The same for a single one."""
    return str(_mask_labels(pl.Series([label]), patterns)[0])


def _mask_labels(labels: pl.Series, patterns: Sequence[str]) -> pl.Series:
    distinct = labels.drop_nulls().unique()
    readable = distinct.str.replace_all(_STAND_IN, BLANK * len("masked-") + BLANK * 12)
    found = find(readable, shapes.KEYS, patterns)
    worded = readable.str.contains(_WORDED).arg_true()
    for row, spans in find(readable.gather(worded), (*shapes.COMMANDS, *phrases.DETECTORS)).items():
        found.setdefault(worded[row], []).extend(spans)
    masked = {distinct[row]: _cover(distinct[row], spans) for row, spans in found.items()}
    return labels.replace(masked) if masked else labels


def _cover(label: str, spans: list[Span]) -> str:
    hidden = {at for start, end, _ in spans for at in range(start, end)}
    hidden -= {at for earlier in re.finditer(_STAND_IN, label) for at in range(*earlier.span())}
    runs = re.finditer(r"x+|-+", "".join("x" if at in hidden else "-" for at in range(len(label))))
    return "".join((_stand_in if run[0][0] == "x" else str)(label[run.start() : run.end()]) for run in runs)


@cache
def _stand_in(secret: str) -> str:
    """A short secret could be found by trying, so its digest is a slow one."""
    rounds = 100_000 if len(secret) < _GUESSABLE_CHARS else 1
    return "masked-" + hashlib.pbkdf2_hmac("sha256", secret.encode(), b"memsift", rounds, 6).hex().translate(
        _AS_LETTERS
    )
