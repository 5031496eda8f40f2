"""Withholds what a speaker asks not to have remembered, with the request and the replies that repeat it."""

import polars as pl

from memsift.transforms.patterns import same_as_previous
from memsift.transforms.search.terms import terms

OPTED_OUT, WITHHELD = "opted_out", "[withheld]"
ASKED_FROM, DIRECTION_FROM = 0.5, 0.2
# Like the tags, these documented words always work, whatever the selector makes of the sentence around them.
_AS_ORDER = r"(?i)(?:^|[,:;(–—-] ?|please )"
_DO_NOT_KEEP, _OFF_RECORD = r"(?:don['’]?t|do not) (?:remember|save|store)", r"off[ -]the[ -]record\b"
COMMANDS = {
    "private": rf"{_AS_ORDER}(?:{_DO_NOT_KEEP} this\b|(?:\w+ )?{_OFF_RECORD})"
    rf"|\b(?:this|it)(?:['’]s| is| stays)? {_OFF_RECORD}",
    "forget": rf"{_AS_ORDER}(?:forget what I (?:just )?(?:told you|said)\b|{_DO_NOT_KEEP} that\W*$)"
    rf"|\bthat(?:['’]s| is| was)? {_OFF_RECORD}",
}
# A request of at most this many words holds no statement of its own, and so points at another message.
BARE_WORDS = 14
_NOTHING_ELSE = r"^\W*\w*[^\w:]*$"  # but a word such as "please"
BURST_MESSAGES, ECHO_MESSAGES = 3, 4


def opted_out(weighed: pl.DataFrame) -> pl.Series:
    """Whether each sentence is withheld, given the selector's probabilities."""
    # Taking a task off a list sounds much like a request to forget it.
    judged = pl.col("english") & ~pl.col("added") & (pl.sum_horizontal(*COMMANDS) > pl.col("ends"))
    weighed = weighed.with_columns(
        pl.when(pl.col("text").str.contains(command)).then(1).when(judged).then(verdict).otherwise(0).alias(verdict)
        for verdict, command in COMMANDS.items()
    )
    text, typed = pl.col("text"), (pl.col("role") == "user") & ~pl.col("trusted")
    opened, closed = (text.str.count_matches(f"(?i)<{slash}private>") for slash in ("", "/"))
    in_tags = (opened.cum_sum() > closed.cum_sum() - closed).over("message_id") & typed
    asks = typed & (pl.sum_horizontal(*COMMANDS) >= ASKED_FROM)
    rows = weighed.with_row_index("row").with_columns(
        in_tags=in_tags.fill_null(False),
        asks=asks.fill_null(False),
        tells=(pl.col("lasting") + pl.col("detail") >= 0.5).fill_null(False),
        turn=(~same_as_previous("part_id", "speaker")).cum_sum(),
    )
    if not rows.select((pl.col("in_tags") | pl.col("asks")).any()).item():
        return rows["asks"]
    rows = rows.with_columns(own=pl.col("in_tags") | pl.col("message_id").is_in(_covered(rows).implode()))
    withheld = pl.col("own") | pl.col("row").is_in(_echoes(rows).implode())
    # A statement goes whole, and a short reply holds its question.
    rows = rows.with_columns(withheld=withheld.any().over((~pl.col("continues")).cum_sum()))
    questions = rows.filter("withheld")["message_id"].implode()
    answers = pl.col("replies") & pl.col("source_message_ids").list.last().is_in(questions)
    return rows.select(pl.col("withheld") | answers).to_series()


def withhold(scored: pl.DataFrame, withheld: pl.Series) -> pl.DataFrame:
    """Blank those sentences, so that nothing which is derived from the decisions can hold their words."""

    def unless(column: str, value: str | None) -> pl.Expr:
        return pl.when(withheld).then(pl.lit(value, pl.String)).otherwise(column).alias(column)

    detail = "The speaker asked that this is not remembered"
    return scored.with_columns(
        *(unless(column, WITHHELD) for column in ("text", "statement")),
        *(unless(column, OPTED_OUT) for column in ("reason", "rule_reason")),
        *(unless(column, detail) for column in ("detail", "rule_detail")),
        unless("question", None),
    )


def _covered(rows: pl.DataFrame) -> pl.Series:
    """The messages that hold a request and, where it stands bare, the speaker's turn before or message after."""
    asks, text = pl.col("asks"), pl.col("text")
    short, rest = text.str.count_matches(r"\S+") <= BARE_WORDS, text.str.replace(COMMANDS["private"], "")
    messages = rows.group_by("message_id", maintain_order=True).agg(
        pl.col("part_id", "speaker", "turn", "position").first(),
        asks=asks.any(),
        backwards=(asks & (pl.col("forget") >= DIRECTION_FROM) & (pl.col("tells").cum_sum() == 0)).any(),
        forwards=(asks & short & (pl.col("private") >= DIRECTION_FROM)).any() & ~pl.col("tells").any(),
        alone=(pl.len() == 1) & (rest.str.contains(_NOTHING_ELSE) & (rest != text)).all(),
    )
    # By itself, "Don't remember this" may as well mean what the speaker has just said.
    just_said = (pl.col("alone") & asks).shift(-1) & (pl.col("position").diff(-1) >= -2)
    taken_back = [
        pl.col("backwards").shift(-steps) & (pl.col("turn") == pl.col("turn").shift(1 - steps))
        for steps in range(1, BURST_MESSAGES + 1)
    ]
    covered = pl.any_horizontal(asks, pl.col("forwards").shift(), just_said, *taken_back).over("part_id", "speaker")
    return messages.filter(covered)["message_id"]


def _echoes(rows: pl.DataFrame) -> pl.Series:
    """An assistant's turn right after withheld words, and any sentence soon after that shares a telling word."""
    own, position = rows.filter("own"), pl.col("position")
    heard = own.select("part_id", "asks", said=terms(own["text"]), after=position).with_columns(
        position=pl.int_ranges(pl.col("after") + 1, pl.col("after") + ECHO_MESSAGES + 1)
    )
    later = rows.select("row", "part_id", "position", "role", "text").join(
        heard.explode("position"), on=["part_id", "position"]
    )
    telling = pl.lit(terms(later["text"])).list.set_intersection("said").list.len() > 0
    answers = (pl.col("role") == "assistant") & (position == pl.col("after") + 1)
    return later.filter(answers | telling)["row"]
