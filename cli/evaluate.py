"""`eval`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from memsift.cli.pages import say_sections
from memsift.cli.recall import Mode
from memsift.cli.run import FailOver, FailUnder, LastingFile
from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    JsonOption,
    SetOption,
    StoreOption,
    printable,
    progress_bars,
    say_json,
    settings_from,
    warn,
)
from memsift.errors import MemsiftError, SettingsError

if TYPE_CHECKING:
    from memsift import records

Questions = Annotated[
    Path | None,
    typer.Option("--questions", help="JSON Lines of {question, evidence}, or a LoCoMo or LongMemEval file."),
]
QuestionScope = Annotated[str, typer.Option("--scope", help="The scope of questions that name none.")]
Labels = Annotated[
    Path | None, typer.Option("--labels", help="CSV, TSV or JSON Lines with text, and keep, lasting or tier.")
]
Depth = Annotated[int | None, typer.Option("-k", min=1, max=1000, help="Memories at most. Default: 3 cheap, 10 heavy.")]


def evaluate(
    questions: Questions = None,
    scope: QuestionScope = "default",
    mode: Annotated[list[Mode] | None, typer.Option(help="Repeatable. Default: cheap and heavy.")] = None,
    k: Depth = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, help="0 switches recall's thresholds off.")] = None,
    misses: Annotated[bool, typer.Option("--misses", help="List each miss, with the stage that caused it.")] = False,
    labels: Labels = None,
    lasting: LastingFile = None,
    borderline: Annotated[
        Path | None, typer.Option(help="Write the 100 sentences nearest a threshold to this new CSV, to label.")
    ] = None,
    fail_under: FailUnder = None,
    fail_over: FailOver = None,
    baseline: Annotated[
        Path | None, typer.Option(help="Earlier output of --json, or another store. Exit 1 if a figure clearly fell.")
    ] = None,
    as_json: JsonOption = False,
    junit: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the checks here as JUnit XML.")] = None,
    markdown: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the tables here as Markdown.")] = None,
    no_text: Annotated[bool, typer.Option("--no-text", help="Leave out all chat and question text.")] = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Measure recall on questions, the memories on labels or verdicts, and else drift. It can fail a CI job."""
    from memsift.models.label_file import read_labels
    from memsift.reports.evaluation import page as eval_page
    from memsift.reports.evaluation import sampling
    from memsift.reports.evaluation.gates import parse_gates
    from memsift.reports.evaluation.labels import match_labels, with_verdicts
    from memsift.reports.evaluation.lasting_file import read_lasting
    from memsift.reports.evaluation.questions import read_questions
    from memsift.reports.results import Asking, eval_result
    from memsift.reports.tuning.sweep import judged_sentences
    from memsift.store.snapshot import Snapshot, read_current

    gates = parse_gates(fail_under or (), fail_over or ())
    flags = {"--fail-under": [gate for gate in gates if gate.mode], "--mode": mode, "-k": k, "--min-score": min_score}
    require_questions(questions, flags)
    if borderline and no_text:
        raise SettingsError("--borderline writes chat text, so it does not go with --no-text.")
    _require_distinct([junit, markdown, borderline], [questions, labels, lasting, baseline, config])
    if borderline:
        sampling.require_new(borderline)
    settings = settings_from(config, overrides)
    modes = [*(each.value for each in mode or (Mode.CHEAP, Mode.HEAVY)), *(gate.mode for gate in gates if gate.mode)]
    asked = cast("list[records.Mode]", list(dict.fromkeys(modes)))
    asking = Asking(read_questions(questions, scope), asked, k, min_score) if questions else None
    labelled = read_labels(labels, settings.secrets) if labels else None
    facts = read_lasting(lasting) if lasting else None

    def judge(snapshot: Snapshot) -> dict[str, Any]:
        with progress_bars() as progress:
            return eval_result(
                snapshot,
                settings,
                asking,
                labels=labelled,
                facts=facts,
                gates=gates,
                baseline=baseline,
                text=not no_text,
                progress=progress,
            )

    result = read_current(store, judge)
    if misses and "lasting" not in result:
        require_questions(questions, {"--misses": misses})
    if as_json:
        say_json(result)
    else:
        say_sections(eval_page.sections(result, misses=misses))
    sys.stdout.flush()
    for warning in eval_page.warnings(result):
        warn(warning)
    for gate in gates:
        if gate.mode and gate.cutoff and gate.cutoff > (depth := result["k"][gate.mode]):
            warn(
                f"{gate.metric} is measured on the {depth} memories that {gate.mode} recall returns. -k asks for more."
            )
    _write_files(result, junit, markdown, misses)
    if borderline:
        sentences = read_current(store, lambda snapshot: judged_sentences(snapshot, settings))
        known = read_current(store, lambda snapshot: with_verdicts(snapshot, labelled))
        rows = sampling.borderline(sentences if known is None else match_labels(sentences, known)[0], settings)
        sampling.write_sheet(rows, borderline)
        note_sheet(rows.height, borderline)
    elif not (questions or labels or gates or as_json or "lasting" in result):
        note("`--questions FILE` measures recall. `--lasting FILE` or `memsift review` measures the memories.")
    if failed := [check["detail"] for check in result["checks"] if not check["passed"]]:
        raise MemsiftError(f"{'; '.join(failed)}.")


def require_questions(questions: Path | None, flags: Mapping[str, object]) -> None:
    """Refuse a flag that was given but would do nothing."""
    if not questions and (given := [name for name, value in flags.items() if value not in (None, [])]):
        raise SettingsError(f"{given[0]} needs questions to measure. Give --questions FILE.")


def note(text: str) -> None:
    """Say what was written or what to do next, apart from the data."""
    sys.stdout.flush()
    print(text, file=sys.stderr)


def note_sheet(count: int, path: Path) -> None:
    """Say how to label a file of sentences."""
    note(f"Wrote {count:,} sentences to {path}. In its column `keep`, put yes for what is worth remembering, else no.")
    note("Then give it as --labels to eval, tune or train.")


def _require_distinct(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    paths = [path.resolve() for path in (*outputs, *inputs) if path]
    for output in outputs:
        if output and paths.count(output.resolve()) > 1:
            raise SettingsError(f"{output} is given twice, and would be overwritten. Give the output another name.")


def _write_files(result: dict[str, Any], junit_path: Path | None, markdown_path: Path | None, misses: bool) -> None:
    from memsift.reports.evaluation import page as eval_page
    from memsift.reports.evaluation.junit import junit
    from memsift.reports.pages import Section, markdown

    # A job's summary is read from the top, and without its log.
    page = sorted(eval_page.sections(result, misses=misses), key=lambda section: section.title != "Checks")
    if warnings := list(eval_page.warnings(result)):
        page.append(Section("Warnings", warnings))
    for path, text in ((junit_path, junit(result)), (markdown_path, printable(markdown(page)))):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
