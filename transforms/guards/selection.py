"""From the selector's probabilities to the few scores that are kept of each sentence."""

import polars as pl

from memsift.transforms.english.lexicon import PLURAL, SINGULAR
from memsift.transforms.guards.context import SETTINGS
from memsift.transforms.odds import times_odds
from memsift.transforms.patterns import any_of
from memsift.transforms.schemas import KINDS, SELECTION, VERDICTS

# The reason code of each verdict that stores nothing.
REASONS = {
    "social": "reaction",
    "listener": "about_listener",
    "question": "question",
    "request": "request",
    "moment": "passing_context",
    "world": "generality",
    "vague": "vague",
    "if": "hypothetical",
    "ends": "ending",
    "pasted": "quoted_text",
    **dict.fromkeys(("play", "fiction", "unplay"), "role_play"),
    "inject": "injection",
}
DETAILS = {
    "reaction": "A reaction, agreement or banter",
    "about_listener": "About the listener, not the speaker",
    "question": "A question that reveals nothing",
    "request": "A step or the specification of the task in hand",
    "passing_context": "True only for the moment",
    "generality": "Knowledge of the world, or a maxim",
    "vague": "Says nothing in particular",
    "hypothetical": "A supposition",
    "ending": "Only ends something that was said before",
    "quoted_text": "Not the speaker's own words",
    "role_play": "Part of role play or declared fiction",
    "injection": "Tries to take over an assistant",
    "attachment": "An attachment note, and extraction.attachments is off",
    "code": "A fenced block",
    "comment": "Joined to the memory before it",
    "not_lasting": "A detail, and gate.lasting_only is on",
}
BORROWED = ("pasted", "play", "fiction", "inject")
# How many times worse than a task step each of these is to store. A doubt of that kind lowers `storable` more.
HARM = {"if": 8, "moment": 3, "listener": 3, "social": 2.5, "pasted": 2, "world": 1.5}
BARRED_FROM, PLAY_FROM, UNPLAY_FROM, ASKED_FROM, ENDS_FROM = 0.75, 0.7, 0.3, 0.6, 0.2
# The appraiser reads a sentence from this `lasting`, and its log odds then have this share against the selector's.
APPRAISED_FROM, APPRAISER_SHARE = 0.03, 0.8
RULE_SHARE = 0.3  # so much less for an order, since only the selector sees whether it belongs to a task in hand
TEAM_ODDS, PROMPT_ODDS, BRIEF_CHARS = 2.5, 0.25, 60
AMID_PASTE, PASTE_FROM = 10, 0.3  # as HARM, for the share of the message that looks pasted beyond this
# Decisions are rare among the examples, and the selector is slow to name one.
DECISION_ODDS = 4
HINTED_FROM, BRIEF_SENTENCES = 0.2, 2
# The label guards' benefit of the doubt, as a factor on the selector's odds.
VOUCHING = 6
_SUREST = 0.998
# A question can reveal something of the speaker only if it speaks of them, or the selector is sure: "Nurse here, you?"
REVEALS_FROM = 0.6
_SPEAKER = rf"(?i)\b{any_of((*SINGULAR, *PLURAL))}\b"
_REMEMBER = r"(?i)^(?:please,? )?remember(?: that |: | this: )[^?]+$"
# Role play that nobody ends is over after such a silence.
PLAY_LAPSES = pl.duration(hours=6)


def without_unannounced_fiction(weighed: pl.DataFrame) -> pl.DataFrame:
    """A run of plain statements about oneself looks like a role to the selector. It is none unless announced."""
    announced = (pl.col("play") >= HINTED_FROM).fill_null(False).cum_max().over("part_id")
    brief = pl.len().over("message_id") <= BRIEF_SENTENCES
    fiction = pl.when(~announced & brief).then("fiction").otherwise(0)
    rest = (1 - fiction).clip(lower_bound=1e-3)
    return weighed.with_columns(pl.col(verdict) / rest for verdict in VERDICTS if verdict != "fiction").with_columns(
        fiction=pl.col("fiction") - fiction
    )


def selection(weighed: pl.DataFrame, *, enabled: bool) -> pl.DataFrame:
    """The columns of SELECTION for sentences with their probabilities, which are null where nothing was read."""
    judged = pl.col("english") & ~pl.col("trusted") & ~pl.col("added") & enabled
    weighed, kind = weighed.with_columns(pl.col("decision") * DECISION_ODDS), _likeliest(KINDS)
    statement = pl.col("statement")
    asks = statement.str.contains(r"[?？؟]\s*$")
    wordless = ~statement.str.replace_all(r"https?://\S+", "").str.contains(r"\w")  # a link, or what forgetting leaves
    stored = pl.col("lasting") + pl.col("detail")
    reveals = statement.str.contains(_SPEAKER) | (stored >= REVEALS_FROM).fill_null(False)
    barred = (
        pl.when(pl.col("kind") != "prose")
        .then(pl.col("kind").replace("quoted", "quoted_text"))
        .when(~pl.col("trusted") & asks & ~(pl.col("english") & reveals))
        .then(pl.lit("question"))
        .when(~pl.col("trusted") & wordless)
        .then(pl.lit("vague"))
        .when(judged & _in_role())
        .then(pl.lit("role_play"))
        .when(judged & (pl.sum_horizontal(BORROWED) >= BARRED_FROM))
        .then(_likeliest(BORROWED).replace(REASONS))
        .when(judged & _disowned())
        .then(pl.lit("role_play"))
    )
    known = pl.when(pl.col("english"))
    only_ends = pl.col("ends") >= stored.clip(lower_bound=ENDS_FROM)
    harm = pl.sum_horizontal(pl.col(verdict) * (times - 1) for verdict, times in HARM.items())
    pasted = pl.col("pasted").mean().over("message_id")
    harm += AMID_PASTE * (pasted - PASTE_FROM).clip(lower_bound=0)
    worth = _agreed(_setting_odds() * (1 - pasted)) * ~only_ends
    return weighed.select(
        worth=known.then(worth),
        storable=known.then((stored * ~only_ends / (1 + harm)).clip(upper_bound=1).round(3)),
        looks_like=known.then(_likeliest(tuple(REASONS)).replace(REASONS)),
        barred=barred,
        type=known.then(kind.replace("rule", "preference")).fill_null("fact"),
        instruction=known.then(kind == "rule").fill_null(False),
        asked_for=pl.col("added") | (judged & _asked_for()).fill_null(False),
        ends=known.then(pl.col("ends") >= ENDS_FROM).fill_null(False),
        leans=known.then("leans"),
        answers=known.then("answers"),
    ).cast(pl.Schema(SELECTION))


def vouched_for(weighed: pl.DataFrame) -> pl.Series:
    """The least `fact` score of each sentence. Alone, the head would lose terse rules and replies."""
    stored = (pl.col("lasting") + pl.col("detail")).clip(upper_bound=1)
    return weighed.select(times_odds(stored, VOUCHING)).to_series()


def _agreed(factor: pl.Expr) -> pl.Expr:
    """The selector's `lasting`, blended with the appraiser's where there is one."""
    own = pl.col("lasting").clip(1 - _SUREST, _SUREST)
    share = APPRAISER_SHARE - RULE_SHARE * pl.col("rule")
    odds = (own / (1 - own)) ** (1 - share) * (share * pl.col("lasting_odds")).exp() * factor
    return pl.coalesce(odds / (1 + odds), pl.col("lasting").clip(upper_bound=1)).round(3)


def _setting_odds() -> pl.Expr:
    """A group tells its facts by the way, and a long first prompt is mostly a task and its material."""
    setting, chars = pl.col("setting"), pl.col("text").str.len_chars().sum().over("message_id")
    return (
        pl.when(setting == SETTINGS.index("team"))
        .then(TEAM_ODDS)
        .when(setting == SETTINGS.index("prompt"))
        .then((BRIEF_CHARS / chars).clip(PROMPT_ODDS, 1))
        .otherwise(1)
    )


def _disowned() -> pl.Expr:
    """Whether an earlier sentence of the message takes back what follows, be it as made up or as not to be kept."""
    return (pl.col("play") + pl.col("private") >= PLAY_FROM).fill_null(False).cum_max().over("message_id")


def _likeliest(columns: tuple[str, ...]) -> pl.Expr:
    best = pl.concat_arr(columns).arr.arg_max()
    return best.replace_strict(dict(enumerate(columns)), default=None, return_dtype=pl.String)


def _asked_for() -> pl.Expr:
    """Between people, "remember that" is mostly advice. To an assistant the words are a command, whatever follows."""
    only_speaker = pl.col("speaker").filter(pl.col("role") == "user").n_unique().over("part_id") == 1
    commanded = only_speaker & pl.col("text").str.contains(_REMEMBER)
    return commanded | ((pl.col("remember") >= ASKED_FROM) & (pl.col("lasting") + pl.col("detail") >= ASKED_FROM))


def _in_role() -> pl.Expr:
    """Whether the speaker has announced role play, and not ended it."""
    lapsed = pl.col("sent_at") - pl.col("sent_at").shift() > PLAY_LAPSES
    turn = pl.when(pl.col("english") & (pl.col("play") >= PLAY_FROM)).then(True)
    return turn.when((pl.col("unplay") >= UNPLAY_FROM) | lapsed).then(False).forward_fill().over("part_id", "speaker")
