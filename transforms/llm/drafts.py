"""From what a model proposed to drafts, each tied to the sentences that it rests on."""

import polars as pl

from memsift.transforms.english.dates import Dater
from memsift.transforms.english.lexicon import first_person
from memsift.transforms.llm.support import faults, tokens
from memsift.transforms.llm.windows import Windows
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import DRAFTS

# What a draft takes from its sentence.
PLACE = ("scope", "conversation_id", "part_id", "position", "speaker", "speaker_name", "trusted", *SENTENCE)

_FIRST_PERSON = r"^(?:I|My|We|Our)\b|\b(?:I ?['’]\w|I [a-z]|my |our )"
_REPORTS = r"I (?:has |have )?(?:said|says|mention(?:s|ed)|report(?:s|ed)|state[sd]|hear[sd]|th(?:inks|ought)|believes)"


def to_drafts(proposals: pl.DataFrame, windows: Windows, resolve: Dater) -> tuple[pl.DataFrame, int]:
    """The drafts of proposals that have their `window`, and how many proposals were rejected.

    A memory that rests on several sentences has a draft for each, which consolidation folds into one again. A rejected
    one leaves its reason on the sentences that it cites, and none of its text.
    """
    proposals = proposals.with_row_index("memory").with_columns(
        pl.col("text").str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()
    )
    cited = (
        proposals.select("memory", "window", claimed="speaker", turn=pl.col("sources").list.unique())
        .explode("turn")
        .join(windows.turns, on=["window", "turn"], how="left")
        .sort("memory", "turn")
        .with_columns(own=_typed_by_speaker())
    )
    own = pl.col("own")
    citing = cited.group_by("memory").agg(
        pl.col("handle", "name", "sent_at").filter(own).last(),
        invented=pl.col("message_id").is_null().any(),
        one_speaker=pl.col("handle").filter(own).n_unique() == 1,
        cited="message_id",
    )
    memories = proposals.drop("speaker").join(citing, on="memory", how="left", maintain_order="left")
    memories = resolve(memories)
    cited = cited.drop_nulls("message_id")
    memories = faults(memories, cited, windows.turns, resolve)

    sentences = cited.filter(~pl.col("earlier")).select("memory", "window", "message_id", "own")
    sentences = sentences.join(_by_message(windows.sentences), on=["window", "message_id"]).drop("message_id")
    sentences = sentences.rename({"head": "message_id"}).unique(["memory", *SENTENCE])
    bases = _bases(memories, sentences.filter(own))
    memories = _with_verdict(memories.with_columns(based=pl.col("memory").is_in(bases["memory"].implode())))

    good, bad = memories.filter(pl.col("reason").is_null()), memories.filter(pl.col("reason").is_not_null())
    sources = pl.concat_list("message_id", "source_message_ids", "cited").list.unique(maintain_order=True)
    accepted = _with_people(good).join(bases, on="memory").with_columns(source_message_ids=sources)
    accepted = _attributed(accepted).with_columns(observed_at="sent_at")
    accepted = accepted.sort("memory", "position", "sentence").unique(
        [*SENTENCE, "text"], keep="first", maintain_order=True
    )
    rejected = bad.select("memory", "reason", "detail").join(sentences, on="memory").sort("memory")
    rejected = rejected.unique(SENTENCE, keep="first", maintain_order=True)
    return pl.concat([as_drafts(accepted), as_drafts(rejected)]), bad.height


def as_drafts(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with the columns of DRAFTS, of which those that they lack are empty."""
    blank = {name: None for name in DRAFTS if name not in rows.columns}
    filled = rows.with_columns(**blank).with_columns(pl.col("quote").cast(pl.Boolean).fill_null(False))
    return filled.select(pl.col(name).cast(kind) for name, kind in DRAFTS.items())


def _typed_by_speaker() -> pl.Expr:
    """Models give the speaker as a handle, a name, or both as the transcript has them."""
    claimed = pl.col("claimed").str.strip_chars().str.strip_chars_start("@").str.to_lowercase()
    forms = (pl.col("handle"), pl.col("name"), pl.format("{} ({})", "handle", "name"), _first_name())
    named = pl.any_horizontal(claimed == form.str.to_lowercase() for form in forms)
    return (named & (pl.col("role") == "user")).fill_null(False)


def _first_name() -> pl.Expr:
    return pl.col("name").str.extract(r"^(\S+)")


def _by_message(sentences: pl.DataFrame) -> pl.DataFrame:
    """A row for each message of a statement, so that citing a joined fragment cites the sentence that it continues."""
    typed = pl.col("source_message_ids").list
    fragments = pl.when(pl.col("question").is_null()).then("source_message_ids").otherwise(typed.head(typed.len() - 1))
    rows = sentences.select(*PLACE, "window", "statement", "source_message_ids", head="message_id", typed_in=fragments)
    return rows.with_columns(message_id="typed_in").drop("typed_in").explode("message_id")


def _bases(memories: pl.DataFrame, sentences: pl.DataFrame) -> pl.DataFrame:
    """Of the speaker's cited sentences, the one that shares most words with a memory, and those that add to it."""
    shared = pl.col("shared")
    found = (
        sentences.with_columns(words=tokens(sentences["statement"]))
        .join(memories.select("memory", "content"), on="memory")
        .with_columns(shared=pl.col("words").list.set_intersection("content"))
        .sort(-shared.list.len().cast(pl.Int64), "position", "sentence")
        .explode("shared")
        .drop_nulls("shared")
    )
    return (
        found.unique(["memory", "shared"], keep="first")
        .unique(["memory", *SENTENCE])
        .select("memory", *PLACE, "source_message_ids")
    )


def _with_verdict(memories: pl.DataFrame) -> pl.DataFrame:
    fault = pl.col("fault")
    verdicts = (
        (pl.col("text").is_null(), "secret", pl.lit("The model's memory held a secret")),
        (pl.col("invented"), "llm_invented_source", pl.lit("The model cited a turn that does not exist")),
        (
            ~pl.col("one_speaker").fill_null(False),
            "llm_wrong_speaker",
            pl.lit("The model's speaker typed none of the cited turns"),
        ),
        (fault.is_not_null(), "llm_unsupported", pl.format("The cited turns lack {} of the model's memory", fault)),
        (~pl.col("based"), "llm_unsupported", pl.lit("The model's memory rests on no sentence of its speaker")),
    )
    return memories.with_columns(
        reason=pl.coalesce(pl.when(failed).then(pl.lit(code)) for failed, code, _ in verdicts),
        detail=pl.coalesce(pl.when(failed).then(detail) for failed, _, detail in verdicts),
    )


def _attributed(memories: pl.DataFrame) -> pl.DataFrame:
    """Set `text`. What a model left in the first person stands alone only as a quote."""
    quote = pl.col("resolved").str.replace_all(r'["“][^"“”]*["”]', "").str.contains(_FIRST_PERSON)
    quoted = pl.format('{} said: "{}"', pl.coalesce("name", "handle"), "resolved")
    return memories.with_columns(quote=quote, text=pl.when(quote).then(quoted).otherwise("resolved"))


def _with_people(memories: pl.DataFrame) -> pl.DataFrame:
    """Add `claim`, and keep the `subjects` that the text names. Consolidation knows the speaker as "I"."""
    frames = [
        rows.with_columns(
            claim=_first_person(pl.col("resolved"), names),
            subjects=pl.col("subjects").list.eval(_first_person(pl.element().str.strip_chars(), names)),
        )
        for names, rows in memories.with_columns(first=_first_name()).group_by("name", "first", "handle")
    ]
    if not frames:
        return memories.with_columns(claim="text")
    claim, subject = pl.col("claim"), pl.col("subject")
    memories = pl.concat(frames)
    # "Priya" stands for "my sister Priya", which is the phrase that consolidation finds as the actor.
    whole = pl.format(r"(?i)(?:^|\W)((?:my [\w-]+(?: [\w-]+)?,? )?{})(?:$|\W)", subject.str.escape_regex())
    others = (
        memories.select("memory", "claim", subject="subjects")
        .explode("subject")
        .with_columns(subject.str.strip_chars_start("@"))
        .filter(~subject.is_in(["I", ""]))
        .with_columns(subject=claim.str.extract(whole))
        .filter(subject.str.contains(r"(?:^| )[\p{Lu}\p{Lo}]\S*$"))
        .group_by("memory")
        .agg(others=subject.unique(maintain_order=True))
    )
    # Trust hangs on whether the speaker is a subject, so the text decides that, whatever the model listed.
    takes_part = claim.str.replace(rf"^{_REPORTS}\b", "").str.contains(r"(?:^|\W)I(?:$|\W)")
    memories = memories.join(others, on="memory", how="left").with_columns(pl.col("others").fill_null([]))
    subjects = pl.concat_list("others", pl.when(takes_part).then(pl.lit("I"))).list.drop_nulls()
    # With no one else named, attribution reads the claim as it does the default extractor's.
    return memories.with_columns(subjects=pl.when(pl.col("others").list.len() > 0).then(subjects))


def _first_person(text: pl.Expr, names: tuple[object, ...]) -> pl.Expr:
    """The text as its speaker would say it."""
    forms = "|".join(pl.escape_regex(str(name)) for name in names if name)
    # Only capitalised: "Will" is the speaker, and "will" is not. A handle may be in lower case at the very start.
    speaker = rf"(?:(?:^|@)(?i:(?:the )?(?:{forms}))|\b(?:{forms.title()}|{pl.escape_regex(str(names[0]))}))"
    text = text.str.replace_all(rf"{speaker}['’]s\b", "my").str.replace_all(
        rf"{speaker}( [^\p{{Lu}}]|[,.;!]|$)", "I${1}"
    )
    text = text.str.replace(r"^my ", "My ").str.replace(r"^I has\b", "I have")
    text = text.str.replace(rf"^{_REPORTS}(?: that)? (?:they|he|she) ", "I ")
    parts = text.str.extract_groups(r"^(I (?:\w+ly )?)(\w+)(.*)$").struct
    return pl.coalesce(pl.concat_str(parts["1"], first_person(parts["2"]), parts["3"]), text)
