"""`mcp`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from memsift.cli.shared import DEFAULT_STORE, ConfigOption, ScopeOption, SetOption, StoreOption, settings_from
from memsift.errors import MemsiftError, SettingsError


def mcp(
    scope: ScopeOption = "default",
    asker: Annotated[str | None, typer.Option("--as", help="Whom the assistant serves. Default: input.user.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Leave out the remember tool.")] = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Serve recall, remember and profile to an assistant, over MCP on stdio."""
    if not find_spec("mcp"):
        raise MemsiftError("This needs the mcp extra. Install it with: pip install 'memsift[mcp]'")
    if asker is not None and not asker.strip():
        raise SettingsError("--as is empty. Name a person, or leave the flag out.")
    from memsift.cli.mcp_server import Tools, server

    server(Tools(store, settings_from(config, overrides), scope, asker), read_only=read_only).run("stdio")
