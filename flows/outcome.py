"""What a job did, in counts and in words. Prefect stores both, so neither holds chat text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from memsift._version import __version__
from memsift.errors import MemsiftError, TransientError
from memsift.profile.files import Refreshed
from memsift.readers import ASSUMED, Skip
from memsift.stages.ingest import Ingested
from memsift.stages.judge import Judged
from memsift.stages.llm import LlmUsage
from memsift.stages.publish import Published

REASONS_SHOWN = 3
WARNINGS_SHOWN = 20


@dataclass
class Outcome:
    """The results of the stages that ran."""

    ingested: Ingested
    run_id: str = ""
    upgraded_from: str | None = None  # the release that had judged the store, if it was an earlier one
    judged: Judged | None = None
    published: Published | None = None
    record: dict[str, Any] | None = None  # what `record_run` wrote
    report: Path | None = None
    failures: list[str] = field(default_factory=list)  # they fail the run, but do not stop its commit unless it is held
    held: bool = False
    profiles: Refreshed = field(default_factory=Refreshed)
    unknown_files: int = 0
    suspects: int = 0  # stored messages that seem to hold a secret
    transient: bool = False  # whether another try may go better

    @property
    def faults(self) -> list[Skip]:
        """The input that could not be read, as opposed to what is left out on purpose."""
        return [skip for skip in self.ingested.skips if not skip.expected]

    @property
    def llm(self) -> LlmUsage | None:
        return self.judged.llm if self.judged else None

    def failed_windows(self) -> list[dict[str, str]]:
        failed = [*self.llm.failed, *self.llm.declined] if self.llm else []
        return [{"message_id": message_id, "cause": failure.cause} for message_id, failure in failed]

    def fail_if_unanswered(self) -> None:
        """Fail the run if it asked a language model and got nothing."""
        if self.llm and self.llm.failed and not self.llm.answered:
            failure = self.llm.causes().most_common(1)[0][0]
            self.failures.append(f"every request to the model failed: {failure.detail}")
            self.transient = failure.transient

    def counts(self) -> dict[str, int]:
        read = self.ingested
        counts = {name: getattr(read, name) for name in ("files", "unchanged_files", "records", "new_messages")}
        counts["edited_messages"] = read.merged.edited
        counts["skipped"] = sum(skip.count for skip in read.skips if skip.cause != ASSUMED)
        if self.judged:
            counts |= {"judged_messages": self.judged.messages, "held_back": self.judged.held_back}
        if self.llm:
            counts |= self.llm.counts()
        return counts | (asdict(self.published) if self.published else {})

    def warnings(self) -> Iterator[str]:
        faults = self.faults
        for skip in faults[:WARNINGS_SHOWN]:
            place = ", ".join(filter(None, (skip.file, skip.position)))
            yield f"skipped {place}: {skip.detail}" + (f" ({skip.count:,} times)" if skip.count > 1 else "")
        if len(faults) > WARNINGS_SHOWN:
            yield f'and {len(faults) - WARNINGS_SHOWN:,} more; `memsift sql "FROM skips"` lists them'
        files_by_note: dict[str, list[str]] = {}
        for skip in self.ingested.skips:
            if skip.cause == ASSUMED:
                files_by_note.setdefault(skip.detail, []).append(skip.file)
        for note, files in files_by_note.items():
            yield f"{files[0]} {note}" + (f" (also {len(files) - 1:,} more)" if len(files) > 1 else "")
        yield from self.ingested.warnings
        yield from self.profiles.warnings
        if self.unknown_files:
            yield f"{self.unknown_files:,} of the store's files belong to no known state. Run `memsift check`"
        if self.suspects:
            yield (
                f"{self.suspects:,} of the stored messages may hold a secret, which is kept out of memories. "
                '`memsift sql "FROM suspects"` lists them, and --set secrets.mask_stored=true masks them for good'
            )
        if llm := self.llm:
            for failure, count in llm.causes().most_common():
                yield f"{count:,} of the model's windows failed, and the next run tries again: {failure.detail}"
            for failure, count in Counter(failure for _, failure in llm.declined).most_common():
                yield f"{count:,} of the model's windows gave no memory, and are not sent again: {failure.detail}"
            if llm.out_of_budget and llm.waiting:
                yield "llm.token_budget is used up. The next run goes on from here"

    def summary(self) -> dict[str, str]:
        """A few short lines, by heading."""
        read, skipped = self.ingested, Counter[str]()
        for skip in read.skips:
            if skip.cause != ASSUMED:
                skipped[skip.cause] += skip.count
        altered = {"edited": read.merged.edited, "deleted": read.merged.removed}
        lines = {
            "Upgrade": self._upgrade(),
            "Files": f"{read.files:,} ({read.unchanged_files:,} unchanged)" if read.files else "",
            "Messages": f"{read.messages:,} ({read.new_messages:,} new{_also(altered)})",
            "Skipped": _commonest(skipped),
        }
        if self.judged and self.judged.held_back:
            lines["Held back"] = f"{self.judged.held_back:,} (conversations that are still going on)"
        if self.llm:
            lines |= _llm_lines(self.llm)
        if self.record and (stored := self.published):
            dropped, share = Counter(self.record["reasons"]), self.record["stored_share"]
            sentences, kept = dropped.total(), dropped.pop("accepted", 0)
            lines |= {
                "Sentences": f"{kept:,} of {sentences:,} kept",
                "Dropped": _commonest(dropped, REASONS_SHOWN),
                "Memories": f"{stored.memories:,} ({stored.added:,} new, {stored.removed:,} removed"
                f"{_also({'superseded': stored.superseded})}, {stored.active:,} active)",
                "Tiers": ", ".join(f"{count:,} {tier}" for tier, count in self.record["tiers"].items()),
                "Stored": "" if share is None else f"{share:.0%} of the typed text",
                "Lasting": _lasting(self.record["lasting"]),
                **_recall(self.record["evaluation"]),
                "Profiles": f"{files:,} ({self.profiles.changed:,} changed)" if (files := self.profiles.files) else "",
                "Run": f"{self.run_id}{', held: the store is as it was' if self.held else ''}",
                "Report": str(self.report or ""),
            }
        return {heading: line for heading, line in lines.items() if line}

    def _upgrade(self) -> str:
        if not self.upgraded_from:
            return ""
        return (
            f"from {self.upgraded_from} to {__version__}: the stored messages are judged again. "
            "`memsift diff` lists the memories that went"
        )

    def text(self) -> str:
        return "\n".join(f"{heading:<10} {line}" for heading, line in self.summary().items())

    def raise_if_failed(self) -> None:
        if self.failures:
            error = TransientError if self.transient else MemsiftError
            causes = "; ".join(self.failures)
            if self.held:
                raise error(
                    f"The run is held and the store is as it was: {causes}. `memsift diff` lists what it would change."
                )
            raise error(f"The store is updated, but {causes}.")


def _also(counts: dict[str, int]) -> str:
    return "".join(f", {count:,} {name}" for name, count in counts.items() if count)


def _commonest(counts: Counter[str], shown: int | None = None) -> str:
    top = counts.most_common(shown)
    rest = counts.total() - sum(count for _, count in top)
    return ", ".join(f"{count:,} {name}" for name, count in [*top, ("other", rest)] if count)


def _llm_lines(llm: LlmUsage) -> dict[str, str]:
    windows = {"answered": llm.answered, "cached": llm.cached, "failed": len(llm.failed), "not sent": llm.waiting}
    to_come = f"; about {llm.waiting_tokens:,} in the windows not sent" if llm.waiting else ""
    return {
        "Windows": _commonest(Counter(windows | {"declined": len(llm.declined)})),
        "Tokens": f"{llm.prompt_tokens:,} sent, {llm.completion_tokens:,} received{to_come}",
        "Refused": f"{llm.rejected:,} of the model's memories" if llm.rejected else "",
    }


def _lasting(measured: dict[str, Any] | None) -> str:
    if not measured:
        return ""
    figures, details = (
        ", ".join(f"{name} {value:.2f}" for name, value in measured["lasting"].items()),
        measured["lasting_details"],
    )
    unknown = f" ({details['unknown']:,} labels are of unknown messages)" if details["unknown"] else ""
    return f"{figures} on {details['facts']:,} facts{unknown}"


def _recall(evaluation: dict[str, Any] | None) -> dict[str, str]:
    if not evaluation:
        return {}
    modes = []
    for mode, k in evaluation["k"].items():
        metric = f"recall@{k}"
        found, baseline = evaluation["metrics"][mode][metric], evaluation["baseline"][metric]
        others = f"{evaluation['same_ranker'][mode][metric]:.2f} with the same ranker, {baseline:.2f} with plain search"
        modes.append(f"{mode}@{k} {found:.2f} (keeping everything: {others})")
    unknown = evaluation["unknown_evidence"]
    return {
        "Recall": f"{', '.join(modes)} on {evaluation['questions']:,} questions",
        "Unknown": f"{unknown:,} of the questions' evidence ids, counted as missed" if unknown else "",
    }
