"""Takes messages through split, guard, score, extract and decide, shard by shard.

Each part records what its rows were made from, so only new content and the steps that a changed setting affects are
redone. A shard reads committed or staged files and writes new ones, and so can run on any worker. With the LLM
extractor a shard only scores, and the writer has its drafts made.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import ParamSpec, TypeVar

import polars as pl

from memsift import data
from memsift._version import __version__
from memsift.models.adapter import adapter_digest
from memsift.models.appraiser import APPRAISER
from memsift.models.pairs import PAIRS
from memsift.models.scorer import scorer_identity
from memsift.models.selector import SELECTOR
from memsift.settings import Settings, changed, fingerprint
from memsift.stages.decide import decide
from memsift.stages.extract import analyse, extract
from memsift.stages.guard import guard
from memsift.stages.llm import LlmExtractor, LlmUsage, model_identity
from memsift.stages.progress import Progress, silent
from memsift.stages.score import score
from memsift.stages.split import split
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest
from memsift.transforms.outcomes import SENTENCE, apply_gate
from memsift.transforms.secrets.masking import holds_secret

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
STEPS = ("scored", "extracted", "decided")


@dataclass(frozen=True)
class Shard:
    """Whole parts that need the same steps."""

    store: Snapshot
    part_ids: tuple[str, ...]
    messages: int
    settings: Settings
    rescore: bool
    reextract: bool
    added: bool = False

    @property
    def needs_llm(self) -> bool:
        return self.reextract and self.settings.extraction.backend == "llm"


@dataclass(frozen=True)
class ShardOutput:
    """The files that a shard wrote, by table, and how long each of its stages took."""

    files: dict[str, str]
    seconds: dict[str, float]


@dataclass(frozen=True)
class Judged:
    """What the stage did. It has no chat text."""

    part_ids: tuple[str, ...] = ()  # those whose rows changed or went
    scopes: tuple[str, ...] = ()
    messages: int = 0
    held_back: int = 0  # conversations that are still going on
    llm: LlmUsage | None = None
    seconds: dict[str, float] = field(default_factory=dict)  # of each stage, over all shards


ShardRunner = Callable[[Sequence[Shard], Progress], Iterable[ShardOutput]]


def in_this_process(shards: Sequence[Shard], progress: Progress) -> Iterable[ShardOutput]:
    """Run shards one after the other. Polars and the encoder each use every core."""
    done, total = 0, sum(shard.messages for shard in shards)
    for shard in shards:

        def advance(share: float, done: int = done, size: int = shard.messages) -> None:
            progress("Judging messages", done + int(share * size), total)

        yield judge_shard(shard, advance)
        advance(1)
        done += shard.messages


def judge(
    store: Transaction,
    settings: Settings,
    *,
    only: pl.Expr | None = None,
    runner: ShardRunner = in_this_process,
    ask_llm: bool = False,
    progress: Progress = silent,
) -> Judged:
    """Bring decisions and drafts up to date with the messages and settings, for all parts or `only` some.

    Without `ask_llm` no request is made. A window with no cached reply then keeps its drafts, and waits for a run.
    """
    uses_llm = settings.extraction.backend == "llm"
    llm = LlmExtractor(store, settings, ask=ask_llm, progress=progress) if uses_llm else None
    leaking = mark_leaks(store, settings)
    parts, done = store.read("parts"), _to_extract_again(store.read("progress"), leaking)
    wanted = _with_fingerprints(parts, settings).join(done.drop("scope"), on="part_id", how="left", suffix="_done")
    stale = wanted.filter(
        pl.col("decided").ne_missing(pl.col("decided_done")),
        *([] if only is None else [only | among("part_id", leaking)]),
    )
    # What has been erased must leave the derived tables now, settled or not.
    waiting = _unsettled(settings.run.settle_minutes) & ~among("part_id", list(store.erased_parts))
    due = stale.filter(~waiting)

    shards = _shards(due, store, settings) if due.height else []
    outputs = list(runner(shards, progress)) if shards else []
    if llm:
        pairs = zip(shards, outputs, strict=True)
        outputs = [_with_llm_drafts(shard, output, llm) if shard.needs_llm else output for shard, output in pairs]
    replaced = pl.concat([due.select("part_id", "scope"), done.join(parts, on="part_id", how="anti")], how="diagonal")
    withdraw(store, replaced["part_id"])
    seconds = Counter[str]()
    for output in outputs:
        seconds.update(output.seconds)
        for table, file in output.files.items():
            store.adopt(table, file)
    store.append("progress", _to_extract_again(due, list(llm.unfinished)) if llm else due)
    return Judged(
        part_ids=tuple(replaced["part_id"]),
        scopes=tuple(replaced["scope"].unique()),
        messages=int(due["messages"].sum()),
        held_back=stale.height - due.height,
        llm=llm.usage if llm else None,
        seconds=dict(seconds),
    )


def mark_leaks(store: Transaction, settings: Settings) -> list[str]:
    """Count as erased, and name, the parts with a draft that matches a new secret pattern. Its message may not."""
    if not settings.secrets.patterns or store.manifest.cleaned_with == store.before.manifest.cleaned_with:
        return []
    leaking = store.read("drafts", holds_secret(pl.col("text"), settings.secrets))["part_id"].unique().to_list()
    store.erased_parts.update(leaking)
    return leaking


def withdraw(store: Transaction, part_ids: pl.Series) -> None:
    """Remove all that was derived from these parts. The next run judges those that still exist."""
    if len(part_ids):
        for table in ("decisions", "drafts", "progress"):
            store.remove(table, among("part_id", part_ids))


def judge_shard(shard: Shard, advance: Callable[[float], None] = lambda share: None) -> ShardOutput:
    """Redo the steps that the shard needs, and write its decisions and drafts."""
    store, settings, these = shard.store, shard.settings, among("part_id", list(shard.part_ids))
    seconds: dict[str, float] = {}

    def timed(stage: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        started = time.perf_counter()
        result = stage(*args, **kwargs)
        seconds[stage.__name__] = time.perf_counter() - started
        return result

    if shard.rescore:
        sentences = timed(split, store.read("messages", these), settings)
        guarded = timed(guard, sentences, settings)
        scored = timed(score, store.root, guarded, settings, advance, added=shard.added)
    else:
        scored = store.read("decisions", these).sort("part_id", "position", "sentence")
    if shard.needs_llm:
        drafts = store.scan("drafts").clear().collect()
    else:
        drafts = timed(extract, store.root, scored, settings) if shard.reextract else store.read("drafts", these)
    return _written(shard, *timed(decide, scored, drafts, settings), seconds)


def _with_llm_drafts(shard: Shard, output: ShardOutput, llm: LlmExtractor) -> ShardOutput:
    root, settings = shard.store.root, shard.settings
    gated = apply_gate(pl.read_parquet(root / "tables" / output.files["decisions"], glob=False), settings.gate)
    drafts = analyse(root, llm.extract(gated), gated, settings)
    if (trusted := gated.filter("trusted")).height:  # stored as written, so there is nothing to ask
        drafts = pl.concat([drafts, extract(root, trusted, settings)], how="diagonal_relaxed")
    # The model reports memories, and a sentence that only ends one is none.
    endings = gated.filter("ends", ~pl.col("trusted"), ~pl.col("asked_for")).join(drafts, on=SENTENCE, how="anti")
    if endings.height and settings.gate.enabled:
        unstored = extract(root, endings, settings).with_columns(pl.col("worth", "storable") * 0)
        drafts = pl.concat([drafts, unstored], how="diagonal_relaxed")
    return _written(shard, *decide(gated, drafts, settings), output.seconds)


def _written(shard: Shard, decisions: pl.DataFrame, drafts: pl.DataFrame, seconds: dict[str, float]) -> ShardOutput:
    write = shard.store.write
    return ShardOutput({"decisions": write("decisions", decisions), "drafts": write("drafts", drafts)}, seconds)


def _to_extract_again(progress: pl.DataFrame, part_ids: list[str]) -> pl.DataFrame:
    return progress.with_columns(pl.when(~among("part_id", part_ids)).then(pl.col("extracted", "decided")))


def _with_fingerprints(parts: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    word_lists = data.content_digest("words/*/*.txt")
    guarded = fingerprint(__version__, word_lists, settings.sentences, settings.rules, settings.gate.enabled)
    selected = fingerprint(guarded, adapter_digest(SELECTOR), adapter_digest(APPRAISER))
    scored = fingerprint(selected, settings.encoder.resolved(), scorer_identity(settings.scorer))
    extracted = fingerprint(selected, settings.time, settings.extraction.model_dump(exclude={"min_confidence"}))
    if settings.scorer.head:  # drafts carry the scores that a team's head corrects
        extracted = fingerprint(extracted, scored)
    if settings.extraction.backend == "llm":  # the gate decides which windows are sent
        extracted = fingerprint(extracted, scored, settings.gate, model_identity(settings), settings.llm.window_chars)
    decided = fingerprint(scored, extracted, settings.gate, settings.extraction, adapter_digest(PAIRS))
    keys = zip(STEPS, (scored, extracted, decided), strict=True)
    return parts.with_columns(**{step: digest("content", pl.lit(key)) for step, key in keys})


def _unsettled(minutes: float) -> pl.Expr:
    now = datetime.now(UTC)
    quiet = timedelta(minutes=minutes)
    # A time far in the future is a wrong clock, and would hold its conversation back for ever.
    going_on = pl.col("last_sent_at").is_between(now - quiet, now + quiet, closed="none").fill_null(False)
    return going_on & ~pl.col("added")


def _shards(due: pl.DataFrame, store: Snapshot, settings: Settings) -> list[Shard]:
    # Text added by hand passed the gate when it was added, and no later setting takes it away.
    by_hand = changed(settings, {"gate.enabled": False, "extraction.min_confidence": 0, "extraction.backend": "rules"})
    needs = {step: pl.col(step).ne_missing(pl.col(f"{step}_done")) for step in ("scored", "extracted")}
    kind = ("added", *needs)
    number = ((pl.col("messages").cum_sum() - pl.col("messages")) // settings.run.shard_messages).over(kind)
    groups = due.with_columns(**needs).with_columns(number=number).group_by(*kind, "number", maintain_order=True)
    return [
        Shard(
            Snapshot(store.root.resolve(), store.manifest),
            tuple(parts["part_id"]),
            int(parts["messages"].sum()),
            by_hand if added else settings,
            rescore=bool(rescore),
            reextract=bool(reextract),
            added=bool(added),
        )
        for (added, rescore, reextract, _), parts in groups
    ]
