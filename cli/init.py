"""`init`."""

import textwrap
from pathlib import Path
from typing import Annotated

import orjson
import typer

from memsift.cli.shared import DEFAULT_STORE, SetOption, StoreOption, say
from memsift.errors import MemsiftError

HEADER = """\
# memsift's settings, each at its default. Remove the # before a setting to change it.
# MEMSIFT_SECTION__KEY variables override this file, and --set section.key=value overrides both.
"""


def init(
    config: Annotated[Path, typer.Option("--config", "--output", help="The file to write.")] = Path("memsift.toml"),
    force: Annotated[bool, typer.Option("--force", help="Overwrite it if it exists.")] = False,
    store: StoreOption = DEFAULT_STORE,
    overrides: SetOption = None,
) -> None:
    """Write a commented settings file. Values given with --set are written switched on."""
    from memsift.settings import Settings, changed, flat, parse_overrides

    if config.exists() and not force:
        raise MemsiftError(f"{config} exists already. Pass --force to overwrite it.")
    defaults, chosen = flat(Settings()), flat(changed(Settings(), parse_overrides(overrides or ())))
    lines = [HEADER.rstrip()]
    for section, options in Settings():
        lines += ["", *_comment((type(options).__doc__ or "").splitlines()[0]), f"[{section}]"]
        for key, field in type(options).model_fields.items():
            lines += _comment(field.description or "")
            name = f"{section}.{key}"
            values = {full: value for full, value in chosen.items() if f"{full}.".startswith(f"{name}.")} or {name: {}}
            for full, value in values.items():
                switch = "# " if value in ({}, defaults.get(full)) else ""
                # JSON's strings, numbers, booleans and lists are also TOML's, which has no null.
                lines.append(
                    f"{switch}{full.partition('.')[2]} = {'' if value is None else orjson.dumps(value).decode()}"
                )
    config.write_text("\n".join(map(str.rstrip, lines)) + "\n", encoding="utf-8")
    say(f"Wrote {config}")


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 116, initial_indent="## ", subsequent_indent="## ")
