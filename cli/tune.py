"""`tune` and `questions`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memsift.cli.browse import AnyScope
from memsift.cli.evaluate import Depth, Labels, Questions, QuestionScope, note, note_sheet, require_questions
from memsift.cli.pages import say_sections
from memsift.cli.run import LastingFile
from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    JsonOption,
    SetOption,
    StoreOption,
    progress_bars,
    say_json,
    settings_from,
    warn,
)
from memsift.errors import MemsiftError, SettingsError

if TYPE_CHECKING:
    from memsift.reports.tuning.choice import Constraint
    from memsift.settings import Settings

DEFAULT_WITHIN = 0.01
DEFAULT_SAMPLE = 20


class TunedMode(StrEnum):
    """Which recall is tuned for."""

    CHEAP = "cheap"
    HEAVY = "heavy"


def tune(
    questions: Questions = None,
    scope: QuestionScope = "default",
    within: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Choose the smallest store this near the best recall. Default: 0.01."),
    ] = None,
    min_recall: Annotated[float | None, typer.Option(min=0, max=1, help="Or the smallest with this recall.")] = None,
    max_share: Annotated[float | None, typer.Option(min=0, max=2, help="Or the best within this stored share.")] = None,
    mode: Annotated[TunedMode | None, typer.Option(help="Default: cheap.")] = None,
    k: Depth = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Tune at this minimum score of recall, and write it too.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="The settings file to write. Its other settings stay."),
    ] = None,
    sample: Annotated[
        Path | None, typer.Option(help="Only write 100 sentences from all scores to this new CSV, to label.")
    ] = None,
    labels: Labels = None,
    lasting: LastingFile = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Show what each threshold costs and, given questions, labels or verdicts, choose. The store is not changed."""
    from memsift.models.label_file import read_labels
    from memsift.reports.evaluation.lasting_file import read_lasting
    from memsift.reports.evaluation.questions import read_questions
    from memsift.reports.results import Asking, tune_result
    from memsift.reports.tuning import page as tune_page
    from memsift.reports.tuning.settings_file import read_document
    from memsift.settings import changed
    from memsift.store.snapshot import read_current

    limits = {"--within": within, "--min-recall": min_recall, "--max-share": max_share}
    require_questions(questions, {**limits, "--mode": mode, "-k": k, "--min-score": min_score})
    constraint, settings = _constraint(within, min_recall, max_share), settings_from(config, overrides)
    if sample:
        if questions or labels or lasting or output or as_json:
            raise SettingsError("--sample only writes sentences to label. Give the other flags once it is filled in.")
        _write_sample(store, settings, sample)
        return
    if output:
        read_document(output)  # refuse another kind of file before the work, not after
    mode = mode or TunedMode.CHEAP
    minimum = {} if min_score is None else {f"recall.{mode}_min_score": min_score}
    settings = changed(settings, minimum)
    asking = Asking(read_questions(questions, scope), [mode.value], k) if questions else None
    labelled = read_labels(labels, settings.secrets) if labels else None
    facts = read_lasting(lasting) if lasting else None

    with progress_bars() as progress:
        result = read_current(
            store,
            lambda built: tune_result(
                built, settings, asking, constraint, labels=labelled, facts=facts, progress=progress
            ),
        )
    if output and not asking and "lasting" not in result:
        raise SettingsError(
            "--output needs questions or labels to choose by: --questions, --lasting or `memsift review`."
        )
    if as_json:
        say_json(result)
    else:
        say_sections(tune_page.sections(result))
    if not settings.gate.enabled:
        warn("gate.enabled is false, so the gate's thresholds change nothing.")
    for warning in tune_page.warnings(result):
        warn(warning)
    if asking and result["confirmation"]["verdict"] == "refuted":
        raise MemsiftError(
            "The choice failed on held-out questions, so it is not written. Add questions, or keep the thresholds."
        )
    if output:
        _write_choice(output, config, changed(settings, result["chosen"]), [*minimum], store)
    elif result.get("chosen"):
        note("`--output memsift.toml` writes the choice as settings.")


def start_questions(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID...", help="Messages or memories.", show_default=False)
    ] = None,
    matching: Annotated[str | None, typer.Option(help="Messages that hold this text, in any case.")] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, help="This many at random, kept or dropped. Default: 20 if none are chosen.")
    ] = None,
    scope: AnyScope = None,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Start a questions file: print a line for each chosen message, with the question left for you to write."""
    from memsift.reports.evaluation.starter import starter_lines
    from memsift.store.snapshot import read_current

    settings_from(config, overrides)  # a misspelt setting is an error in every command
    count = sample or (None if ids or matching is not None else DEFAULT_SAMPLE)
    lines = read_current(
        store, lambda built: starter_lines(built, ids or (), matching=matching, sample=count, scope=scope)
    )
    if not lines:
        raise MemsiftError("No message that a person typed fits. Check --matching and --scope.")
    for line in lines:
        say_json(line)
    note("Fill in each `question`, in other words than the message's. Lines that stay blank are not scored.")


def _constraint(within: float | None, min_recall: float | None, max_share: float | None) -> "Constraint":
    from memsift.reports.tuning.choice import Constraint

    if (within, min_recall, max_share).count(None) < 2:
        raise SettingsError("Choose one of --within, --min-recall and --max-share.")
    if min_recall is not None:
        return Constraint("min_recall", min_recall)
    if max_share is not None:
        return Constraint("max_share", max_share)
    return Constraint("within", DEFAULT_WITHIN if within is None else within)


def _write_sample(store: Path, settings: "Settings", path: Path) -> None:
    from memsift.reports.evaluation import sampling
    from memsift.reports.results import require_judged
    from memsift.reports.tuning.sweep import judged_sentences
    from memsift.store.snapshot import Snapshot, read_current

    sampling.require_new(path)
    require_judged(Snapshot.open(store), settings)
    rows = sampling.across_scores(read_current(store, lambda built: judged_sentences(built, settings)))
    sampling.write_sheet(rows, path)
    note_sheet(rows.height, path)


def _write_choice(output: Path, config: Path | None, tuned: "Settings", also: list[str], store: Path) -> None:
    from memsift.reports.tuning.settings_file import write_settings
    from memsift.reports.tuning.sweep import STEPS
    from memsift.settings import DEFAULT_FILE

    if left := write_settings(output, config or DEFAULT_FILE, tuned, [*STEPS, *also]):
        warn(f"{output} has other values than were measured for {', '.join(left)}. They are left as they are.")
    flags = [] if output.resolve() == DEFAULT_FILE.resolve() else ["--config", str(output)]
    flags += [] if store == DEFAULT_STORE else ["--store", str(store)]
    note(
        f"Wrote {output}. `{shlex.join(['memsift', 'run', *flags])}` applies it; with --dry-run it shows what changes."
    )
