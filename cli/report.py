"""`report` and `sql`."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memsift.cli.export import ISO_UTC
from memsift.cli.run import LastingFile
from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    SetOption,
    StoreOption,
    printable,
    printable_json,
    progress_bars,
    say,
    settings_from,
)

if TYPE_CHECKING:
    import polars as pl

TERMINAL_ROWS = 60
TERMINAL_COLUMN_WIDTH = 12  # the least that is worth reading; columns that do not get it are left out
WIDEST_TABLE = 65_535  # that Polars draws


def report(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="An .html file, in place of the store's.")
    ] = None,
    no_text: Annotated[bool, typer.Option("--no-text", help="Leave out chat text, names and file names.")] = False,
    questions: Annotated[Path | None, typer.Option("--questions", help="Measure recall on these first.")] = None,
    lasting: LastingFile = None,
    scope: Annotated[str, typer.Option("--scope", help="The scope of questions that name none.")] = "default",
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Write the HTML report again from the store, and print its path."""
    from memsift.reports.evaluation.lasting_file import read_lasting
    from memsift.reports.evaluation.questions import read_questions
    from memsift.reports.html.report import write_report
    from memsift.stages.evaluate import evaluate, evaluate_lasting, with_front
    from memsift.store.snapshot import Snapshot, read_current

    if output and output.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("the name must end in .html", param_hint="--output")
    settings = settings_from(config, overrides)
    facts = read_lasting(lasting) if lasting else None

    def write(snapshot: Snapshot) -> Path:
        quality = None if facts is None else evaluate_lasting(snapshot, facts, settings)
        if not questions:
            return write_report(snapshot, output=output, no_text=no_text, lasting=quality)
        with progress_bars() as progress:
            asked = read_questions(questions, scope)
            measured = with_front(evaluate(snapshot, asked, settings, [], progress), snapshot, asked, settings)
        return write_report(
            snapshot,
            output=output,
            no_text=no_text,
            evaluation=measured.summary,
            pareto=measured.front,
            lasting=quality,
        )

    say(str(read_current(store, write)))


def sql(
    query: Annotated[str, typer.Argument(help='DuckDB SQL. "SHOW TABLES" lists the tables.', show_default=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Query the store's tables, read-only."""
    import polars.selectors as cs

    from memsift.reports.query import run_query
    from memsift.store.snapshot import read_current
    from memsift.transforms.spreadsheet import for_csv

    if as_json and as_csv:
        raise typer.BadParameter("choose one of --json and --csv")
    rows = read_current(store, lambda snapshot: run_query(snapshot, query))
    rows = rows.with_columns(cs.datetime().dt.to_string(ISO_UTC))
    if as_json:
        sys.stdout.writelines(printable_json(block.write_ndjson()) for block in rows.iter_slices())
    elif as_csv:
        sys.stdout.write(printable(for_csv(rows).write_csv()))
    else:
        say(_drawn(rows))


def _drawn(rows: "pl.DataFrame") -> str:
    """A table that fits a terminal and says what it leaves out, or else the whole table."""
    import polars as pl
    import polars.selectors as cs

    terminal, width = sys.stdout.isatty(), shutil.get_terminal_size().columns
    with pl.Config(
        tbl_rows=TERMINAL_ROWS if terminal else -1,
        tbl_cols=width // TERMINAL_COLUMN_WIDTH if terminal else -1,
        tbl_width_chars=width if terminal else WIDEST_TABLE,
        fmt_str_lengths=500 if terminal else WIDEST_TABLE,
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=not terminal,
        tbl_cell_numeric_alignment="RIGHT",
    ):
        return str(rows.with_columns(cs.list().cast(pl.List(pl.String)).list.join(", ")))
