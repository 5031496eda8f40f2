"""Importing part of a package without paying for the rest."""

import sys
from importlib.util import find_spec, module_from_spec
from typing import Any


def defer(package: str) -> None:
    """Let its submodules be imported, and run its own `__init__` only when one of that file's names is asked for."""
    if package in sys.modules or not (spec := find_spec(package)) or not (loader := spec.loader):
        return
    module = module_from_spec(spec)

    def initialise(name: str) -> Any:
        del vars(module)["__getattr__"]
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = initialise
    sys.modules[package] = module
