"""Drafts from a language model: the cache of its replies, the requests, and what stands in for a missing reply.

It works in the writer's process, also when a cluster scores the shards. So one budget and one bound on concurrency
hold for a whole run, and the key stays on one machine.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from memsift.models.llm import CHARS_PER_TOKEN, DECLINED, INVALID, Endpoint, Failure
from memsift.models.selector import tagger
from memsift.settings import Settings, fingerprint
from memsift.stages.progress import Progress
from memsift.store.cache import Cache, caches
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.english.dates import resolve_dates
from memsift.transforms.ids import digest
from memsift.transforms.llm.carry import carry_over
from memsift.transforms.llm.drafts import PLACE, as_drafts, to_drafts
from memsift.transforms.llm.prompt import INSTRUCTIONS, PROPOSAL, SCHEMA, leaking, read_reply
from memsift.transforms.llm.windows import cut_windows
from memsift.transforms.schemas import TEXTS, Columns
from memsift.transforms.secrets.masking import SecretOptions

REPLY_CACHE = "replies"
_NEXT_RUN = "The next run asks for it"
# `shown` has a digest of each message in the window, by which a reply is erased along with any of them.
REPLIES: Columns = {"key": pl.String, "value": pl.List(pl.Struct(PROPOSAL)), "shown": TEXTS}


@dataclass
class LlmUsage:
    """What became of the windows that hold something which passed the guards. It has no chat text."""

    answered: int = 0
    cached: int = 0
    failed: list[tuple[str, Failure]] = field(default_factory=list)  # each with the id of its last message
    declined: list[tuple[str, Failure]] = field(default_factory=list)  # likewise, but these are not sent again
    waiting: int = 0  # not sent
    waiting_tokens: int = 0  # an estimate of their prompts
    rejected: int = 0  # memories that the model proposed and the checks refused
    prompt_tokens: int = 0
    completion_tokens: int = 0
    out_of_budget: bool = False

    def causes(self) -> Counter[Failure]:
        return Counter(failure for _, failure in self.failed)

    def counts(self) -> dict[str, int]:
        names = ("answered", "cached", "waiting", "rejected", "prompt_tokens", "completion_tokens")
        unanswered = {"llm_failed": len(self.failed), "llm_declined": len(self.declined)}
        return {f"llm_{name}": getattr(self, name) for name in names} | unanswered


def model_identity(settings: Settings) -> str:
    """A digest of what a reply depends on besides its window."""
    return fingerprint(settings.llm.model, INSTRUCTIONS, SCHEMA)


class LlmExtractor:
    """Drafts for the shards of one run. Unless it may `ask`, it only reads the cache."""

    def __init__(self, store: Snapshot, settings: Settings, *, ask: bool, progress: Progress) -> None:
        self.store, self.settings, self.progress = store, settings, progress
        self.usage = LlmUsage()
        self.unfinished: set[str] = set()  # the parts with a window that has no reply yet
        self._cache = Cache(store.root, f"{REPLY_CACHE}-{model_identity(settings)}")
        # Rows without proposals, which are erased with their messages as replies are.
        self._declined = {why: Cache(store.root, f"{self._cache.folder.name}-{why.cause}") for why in DECLINED}
        self._resolve = partial(resolve_dates, timezone=settings.time.zone, tag=tagger(settings.encoder.model))
        self._endpoint = Endpoint(settings.llm, INSTRUCTIONS, SCHEMA) if ask else None

    def extract(self, gated: pl.DataFrame) -> pl.DataFrame:
        """The drafts of whole parts, other than those of trusted input."""
        settings, zone = self.settings, self.settings.time.zone
        windows = cut_windows(gated, chars=settings.llm.window_chars, timezone=zone, secrets=settings.secrets)
        prompts = self._keyed(windows.prompts)
        missing = prompts.filter("wanted").join(self._replies(prompts), on="key", how="anti", maintain_order="left")
        failures = self._declined_before(missing)
        unasked = missing.filter(~pl.col("window").is_in(list(failures)))
        self.usage.cached += int(prompts["wanted"].sum()) - unasked.height
        failures |= self._ask(unasked)

        replies = prompts.join(self._replies(prompts), on="key", maintain_order="left")
        proposals = replies.filter(pl.col("value").list.len() > 0).select("window", "value").explode("value")
        drafts, rejected = to_drafts(proposals.unnest("value"), windows, self._resolve)
        self.usage.rejected += rejected

        unanswered = missing.join(replies, on="key", how="anti")
        if unanswered.is_empty():
            return drafts
        unsent = unanswered.filter(~pl.col("window").is_in(list(failures)))
        self.usage.waiting += unsent.height
        sizes = unsent["text"].str.len_chars().cast(pl.Int64) + len(INSTRUCTIONS)
        self.usage.waiting_tokens += int(sizes.sum()) // CHARS_PER_TOKEN
        settled = [window for window, failure in failures.items() if failure in DECLINED]
        self.unfinished.update(unanswered.filter(~pl.col("window").is_in(settled))["part_id"])
        waiting = windows.sentences.join(unanswered, on="window", how="semi", maintain_order="left")
        return pl.concat([drafts, self._earlier_drafts(gated, waiting), _placeholders(waiting, failures)])

    def _keyed(self, prompts: pl.DataFrame) -> pl.DataFrame:
        messages = self.store.scan("messages").filter(among("part_id", prompts["part_id"].unique()))
        shown = (
            prompts.select("window", message_id="message_ids")
            .explode("message_id")
            .join(messages.select("message_id", shown=_version()).collect(), on="message_id", maintain_order="left")
            .group_by("window")
            .agg("shown")
        )
        keyed = prompts.join(shown, on="window", maintain_order="left")
        return keyed.with_columns(key=digest("text", pl.col("shown").list.join(" ")))

    def _replies(self, prompts: pl.DataFrame) -> pl.DataFrame:
        found = self._cache.get(prompts["key"])
        return (pl.DataFrame(schema=REPLIES) if found is None else found).select("key", "value")

    def _declined_before(self, missing: pl.DataFrame) -> dict[int, Failure]:
        declined: dict[int, Failure] = {}
        for why, cache in self._declined.items():
            if (known := cache.get(missing["key"])) is not None:
                declined |= dict.fromkeys(missing.join(known, on="key", how="semi")["window"], why)
        return declined

    def _ask(self, missing: pl.DataFrame) -> dict[int, Failure]:
        """Cache each reply as it arrives, so that a killed run loses none. The failures are returned by window."""
        failures: dict[int, Failure] = {}
        if not (endpoint := self._endpoint) or missing.is_empty():
            return failures
        self.progress("Asking the model", 0, missing.height)
        for done, (place, reply) in enumerate(endpoint.ask(missing["text"].to_list()), 1):
            window = missing.row(place, named=True)
            proposals = read_reply(reply, self.settings.secrets) if isinstance(reply, str) else None
            if isinstance(reply, Failure) and reply in DECLINED:
                failures[window["window"]] = reply
                self.usage.declined.append((window["message_ids"][-1], reply))
                self._declined[reply].put(pl.DataFrame([window | {"value": []}], REPLIES))
            elif proposals is None:
                failures[window["window"]] = reply if isinstance(reply, Failure) else INVALID
                self.usage.failed.append((window["message_ids"][-1], failures[window["window"]]))
            else:
                self._cache.put(pl.DataFrame([window | {"value": proposals.to_dicts()}], REPLIES))
                self._cache.merge_small_files()
                self.usage.answered += 1
            self.progress("Asking the model", done, missing.height)
        self.usage.prompt_tokens, self.usage.completion_tokens = endpoint.prompt_tokens, endpoint.completion_tokens
        self.usage.out_of_budget = endpoint.out_of_budget
        return failures

    def _earlier_drafts(self, gated: pl.DataFrame, waiting: pl.DataFrame) -> pl.DataFrame:
        # By message, since erasing one moves another into the part before.
        drafts = self.store.read("drafts", among("message_id", waiting["message_id"]))
        before = self.store.read("decisions", among("part_id", drafts["part_id"].unique()))
        return carry_over(drafts, before, gated, waiting, self._resolve)


def erase_replies(store: Snapshot, secrets: SecretOptions) -> None:
    """Erase each cached reply that holds a secret, or was shown a message which the store no longer has as it was."""
    if not (reply_caches := caches(store.root, REPLY_CACHE)):
        return
    stored = store.scan("messages").select(_version()).collect().to_series()
    for cache in reply_caches:
        if (entries := cache.get()) is None:
            continue
        outdated = entries.select("key", "shown").explode("shown").filter(~among("shown", stored))
        leaks = entries.select("key", "value").explode("value").unnest("value").filter(leaking(secrets))
        cache.retain(~among("key", pl.concat([outdated["key"], leaks["key"]])))


def _version() -> pl.Expr:
    return digest("message_id", "text")


def _placeholders(waiting: pl.DataFrame, failures: dict[int, Failure]) -> pl.DataFrame:
    """A draft that says why each sentence has no memory yet."""
    reasons = {window: "llm_declined" if why in DECLINED else "llm_failed" for window, why in failures.items()}
    details = {
        window: f"The request failed: {why.detail}. {'It is not sent again' if why in DECLINED else _NEXT_RUN}"
        for window, why in failures.items()
    }
    window, unsent = pl.col("window"), f"Not sent to the model yet. {_NEXT_RUN}"
    return as_drafts(
        waiting.select(
            *PLACE,
            reason=window.replace_strict(reasons, default=pl.lit("llm_waiting"), return_dtype=pl.String),
            detail=window.replace_strict(details, default=pl.lit(unsent), return_dtype=pl.String),
        )
    )
