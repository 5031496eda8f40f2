"""`export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from memsift.cli.shared import DEFAULT_STORE, ConfigOption, SetOption, StoreOption, printable_json, settings_from

ISO_UTC = "%Y-%m-%dT%H:%M:%S%.fZ"
SUFFIXES = (".parquet", ".csv", ".jsonl")


class Table(StrEnum):
    """What can be exported."""

    MESSAGES = "messages"
    DECISIONS = "decisions"
    MEMORIES = "memories"
    PEOPLE = "people"
    ABOUT = "about"
    SKIPS = "skips"


def export(
    table: Annotated[Table, typer.Argument(show_default=False)],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .parquet, .csv or .jsonl file.")] = None,
    scope: Annotated[str | None, typer.Option("--scope", help="Only this scope.")] = None,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Write a table as JSON Lines on stdout, or to a file."""
    import polars as pl
    import polars.selectors as cs

    from memsift.store.snapshot import read_current
    from memsift.store.views import view
    from memsift.transforms.spreadsheet import for_csv

    settings_from(config, overrides)  # a misspelt setting is an error in every command
    suffix = output.suffix.lower() if output else ".jsonl"
    if suffix not in SUFFIXES:
        raise typer.BadParameter(f"the name must end in {', '.join(SUFFIXES)}", param_hint="--output")
    where = pl.lit(True) if scope is None else pl.col("scope") == scope
    rows = read_current(store, lambda snapshot: view(snapshot, table.value).filter(where).collect())
    as_text = rows.with_columns(cs.datetime().dt.to_string(ISO_UTC))
    if output is None:
        for block in as_text.iter_slices():
            sys.stdout.write(printable_json(block.write_ndjson()))
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("wb") as file:  # Polars' own errors do not say which path failed, or why
        if suffix == ".parquet":
            rows.write_parquet(file)
        elif suffix == ".csv":
            for_csv(as_text).write_csv(file, include_bom=True)  # without the mark, Excel misreads UTF-8
        else:
            as_text.write_ndjson(file)
