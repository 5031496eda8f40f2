"""The rule guards: cheap checks that reject junk before anything is embedded. The first that matches wins."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Self

import polars as pl
from pydantic import Field, field_validator, model_validator

from memsift.transforms.guards import pastes, signs
from memsift.transforms.options import Options, Share
from memsift.transforms.schemas import VERDICT
from memsift.transforms.secrets.masking import held_secret

Count = Annotated[int, Field(ge=1, le=1000)]


class RuleOptions(Options):
    """Which rules run, and their thresholds."""

    disable: tuple[str, ...] = ()
    """Reason codes of rules to switch off."""
    enable: tuple[str, ...] = ()
    """Reason codes of rules to switch on that are off by default, such as all_caps."""
    min_chars: Count = 10
    """too_short: the shortest text that passes."""
    min_compact_chars: Count = 3
    """too_short: this many Chinese, Japanese, Korean or Thai characters are enough."""
    max_entropy: Annotated[float, Field(ge=0, le=16)] = 4.5
    """gibberish: Shannon entropy, in bits per character, above which text may be gibberish."""
    min_real_words: Share = 0.3
    """gibberish: the share of real words that saves it."""
    min_group_repeats: Annotated[int, Field(ge=3, le=1000)] = 3
    """spam_pattern: how many times in a row a group of characters must stand to be a repeat."""
    min_marketing_phrases: Count = 2
    """spam_pattern: how many marketing phrases make a message an advert."""
    max_repeated_chars: Annotated[int, Field(ge=3, le=1000)] = 10
    """repeated_chars: the longest run of one character that passes."""
    repeat_share: Annotated[float, Field(ge=0.6, le=1)] = 0.6
    """spam_pattern and repeated_chars: the share of the text that a repeat must make up."""
    min_filler_words: Count = 5
    """pure_filler: the fewest words that are judged."""
    max_filler_share: Share = 0.9
    """pure_filler: the highest share of filler words that passes."""
    min_content_chars: Annotated[int, Field(ge=1, le=20)] = 2
    """empty_semantic: the fewest letters and digits that pass."""
    min_caps_letters: Count = 10
    """all_caps: the fewest letters that are judged."""
    max_caps_share: Share = 0.9
    """all_caps: the highest share of capitals that passes."""
    min_paste_signs: Count = 2
    """system_prompt, heartbeat, stack_trace, log_output and code: how many doubtful lines make a paste."""

    @field_validator("disable", "enable")
    @classmethod
    def _known(cls, reasons: tuple[str, ...]) -> tuple[str, ...]:
        known = [rule.reason for rule in RULES]
        if unknown := [reason for reason in reasons if reason not in known]:
            raise ValueError(f"no rule that can be switched is called {unknown[0]!r}; choose from {', '.join(known)}")
        return reasons

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := sorted(set(self.enable) & set(self.disable)):
            raise ValueError(f"{both[0]} is in both enable and disable; remove it from one")
        return self

    def runs(self, rule: "Rule") -> bool:
        """Whether the rule is switched on."""
        return rule.reason not in self.disable and (rule.on_by_default or rule.reason in self.enable)


@dataclass(frozen=True)
class Rule:
    """One guard. `detail` gives the measurement and its threshold, and never quotes the text."""

    id: str
    reason: str
    description: str
    predicate: Callable[[RuleOptions], pl.Expr]
    detail: Callable[[RuleOptions], pl.Expr]
    on_by_default: bool = True


# The statement with its whitespace normalised. It is null in rows that the quality rules skip, which costs no time.
SAID = pl.col("said")
# The same for the sentence alone, without the question or fragments that its statement adds.
LINE = pl.col("line")


def _percent(share: pl.Expr) -> pl.Expr:
    return pl.format("{}%", (share.fill_nan(0) * 100).round().cast(pl.Int32))


def _too_short(options: RuleOptions) -> pl.Expr:
    return (SAID.str.len_chars() < options.min_chars) & ~signs.is_terse(SAID, options.min_compact_chars)


def _gibberish(options: RuleOptions) -> pl.Expr:
    wordless = pl.when(signs.real_word_share(SAID) < options.min_real_words).then(SAID)
    return signs.entropy(wordless) > options.max_entropy


def _spam_kind(options: RuleOptions) -> pl.Expr:
    return pl.coalesce(
        pl.when(matches).then(pl.lit(kind))
        for kind, matches in {
            "Test or placeholder text": signs.is_placeholder(SAID),
            "Keyboard mashing": signs.is_mashing(SAID),
            "Marketing": signs.is_marketing(SAID, options.min_marketing_phrases),
            "One group of characters, repeated": signs.group_repeats(SAID, options.repeat_share)
            >= options.min_group_repeats,
            "Digits only": signs.is_digits(SAID),
        }.items()
    )


def _social(options: RuleOptions) -> pl.Expr:
    # "Danke" answers no question. An English reply is left to the labels, since "Morning" may well answer one.
    reply = pl.when(pl.col("question").is_not_null()).then(LINE)
    return signs.is_social(SAID) | signs.is_foreign_courtesy(reply)


def _paste(id: str, reason: str, description: str, paste: pastes.Paste) -> Rule:
    detail = pl.lit(f"Part of {description.lower()}")
    return Rule(id, reason, description, lambda o: paste.covers(LINE, o.min_paste_signs), lambda o: detail)


RULES = (
    Rule(
        "R-001",
        "too_short",
        "Too short to hold a fact, unless in the first person or a compact script",
        _too_short,
        lambda o: pl.format(
            f"Content {{}} ({{}} chars, minimum {o.min_chars})",
            pl.when(_too_short(o)).then(pl.lit("too short")).otherwise(pl.lit("passes")),
            SAID.str.len_chars(),
        ),
    ),
    Rule(
        "R-002",
        "gibberish",
        "Random characters with few real words",
        _gibberish,
        lambda o: pl.format(
            f"Entropy {{}} bits (maximum {o.max_entropy}) with {{}} real words (minimum {o.min_real_words:.0%})",
            signs.entropy(SAID).round(2),
            _percent(signs.real_word_share(SAID)),
        ),
    ),
    Rule(
        "R-003",
        "spam_pattern",
        "Test text, keyboard mashing, marketing, a repeated group or digits only",
        lambda o: _spam_kind(o).is_not_null(),
        _spam_kind,
    ),
    Rule(
        "R-004",
        "repeated_chars",
        "Mostly one character, repeated",
        lambda o: signs.character_repeats(SAID, o.repeat_share) > o.max_repeated_chars,
        lambda o: pl.format(
            f"{{}} identical characters in a row make up most of it (maximum {o.max_repeated_chars})",
            signs.character_repeats(SAID, o.repeat_share),
        ),
    ),
    Rule(
        "R-005",
        "pure_filler",
        "Almost only filler words",
        lambda o: (signs.word_count(SAID) >= o.min_filler_words) & (signs.filler_share(SAID) > o.max_filler_share),
        lambda o: pl.format(
            f"{{}} filler in {{}} words (maximum {o.max_filler_share:.0%}, from {o.min_filler_words} words)",
            _percent(signs.filler_share(SAID)),
            signs.word_count(SAID),
        ),
    ),
    Rule(
        "R-006",
        "empty_semantic",
        "Nothing but emoji, punctuation and spaces",
        lambda o: ~signs.has_content(SAID, o.min_content_chars),
        lambda o: pl.format(
            f"{{}} chars without emoji, punctuation and spaces (minimum {o.min_content_chars})",
            SAID.str.count_matches(signs.CONTENT),
        ),
    ),
    Rule(
        "R-007",
        "all_caps",
        "Written in capitals",
        lambda o: (signs.cased_letters(SAID) >= o.min_caps_letters) & (signs.caps_share(SAID) > o.max_caps_share),
        lambda o: pl.format(f"{{}} capitals (maximum {o.max_caps_share:.0%})", _percent(signs.caps_share(SAID))),
        on_by_default=False,
    ),
    Rule(
        "R-008",
        "social_only",
        "Nothing but a greeting, thanks or an apology",
        _social,
        lambda o: pl.lit("Only a greeting, thanks or an apology"),
    ),
    _paste("R-009", "system_prompt", "A pasted system prompt", pastes.SYSTEM_PROMPT),
    _paste("R-010", "heartbeat", "A scheduler's or monitor's message", pastes.HEARTBEAT),
    _paste("R-011", "stack_trace", "A stack trace", pastes.STACK_TRACE),
    _paste("R-012", "log_output", "A log or a program's output", pastes.LOG),
    Rule(
        "R-013",
        "code",
        "Source code, commands or structured data, fenced or not",
        lambda o: (pl.col("kind") == "code") | pastes.CODE.covers(LINE, o.min_paste_signs),
        lambda o: pl.lit("Source code, commands or structured data"),
    ),
)

_NOT_USER = (pl.col("role") != "user").fill_null(True) & ~pl.col("trusted")
_JUDGED = ~pl.col("trusted") & ~_NOT_USER

# These come first and have no switch.
FIXED_RULES = (
    Rule(
        "F-001",
        "secret",
        "Held a password, key or other secret",
        lambda o: held_secret(pl.col("statement")) | held_secret(pl.col("text")),
        lambda o: pl.lit("Held a secret, which was masked"),
    ),
    Rule(
        "F-002",
        "not_user",
        "Not typed by a person",
        lambda o: _NOT_USER,
        lambda o: pl.lit("Written by an assistant, a system or a tool"),
    ),
    Rule(
        "F-003",
        "empty_semantic",
        "No text at all",
        lambda o: ~pl.col("statement").str.contains(r"\S").fill_null(False),
        lambda o: pl.lit("No text"),
    ),
)


def _prepared(sentences: pl.DataFrame) -> pl.DataFrame:
    prose = pl.when(_JUDGED & (pl.col("kind") != "code"))
    said, line = (prose.then(name).str.replace_all(r"\s{2,}|[^\S ]", " ") for name in ("statement", "text"))
    return sentences.with_columns(said=said.str.strip_chars(), line=line.str.strip_chars()).with_row_index("row")


def apply_rules(sentences: pl.DataFrame, options: RuleOptions, *, enabled: bool = True) -> pl.DataFrame:
    """Add each sentence's `reason` and `detail`, which are null if it passes."""
    rules = [*FIXED_RULES, *(rule for rule in RULES if enabled and options.runs(rule))]
    matches = (rule.predicate(options) & (_JUDGED | (rule in FIXED_RULES)) for rule in rules)
    first_match = pl.coalesce(pl.when(match).then(number) for number, match in enumerate(matches))
    statement = (~pl.col("continues")).cum_sum()  # the fragments of one statement share its outcome
    frame = _prepared(sentences).with_columns(rule=first_match).with_columns(pl.col("rule").min().over(statement))
    reasons, details = pl.DataFrame(schema=VERDICT).clear(len(frame))
    # Details are worked out only for the rows that each rule rejected.
    for (number,), rejected in frame.drop_nulls("rule").group_by("rule"):
        rule = rules[number]
        reasons.scatter(rejected["row"], rule.reason)
        details.scatter(rejected["row"], rejected.with_columns(detail=rule.detail(options))["detail"])
    return sentences.with_columns(reasons, details)


def rule_trace(sentences: pl.DataFrame, options: RuleOptions) -> pl.DataFrame:
    """One row for each sentence and rule, in the order in which they are tried. Measurements show for every rule."""
    frame = _prepared(sentences)
    steps = [
        frame.select(
            "row",
            "message_id",
            "sentence",
            id=pl.lit(rule.id),
            reason=pl.lit(rule.reason),
            enabled=pl.lit(True) if rule in FIXED_RULES else _JUDGED & options.runs(rule),
            matched=rule.predicate(options).fill_null(False),
            detail=rule.detail(options),
        ).with_columns(pl.when(pl.col("matched") | (not rule.detail(options).meta.is_literal())).then("detail"))
        for rule in (*FIXED_RULES, *RULES)
    ]
    return pl.concat(steps).sort("row", maintain_order=True).drop("row")
