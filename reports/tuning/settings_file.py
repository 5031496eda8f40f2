"""Writing tuned values to a settings file, with its other lines and comments left as they are."""

from collections.abc import Collection
from pathlib import Path

import tomlkit

from memsift.errors import SettingsError
from memsift.settings import Settings, changed, flat, to_record
from memsift.store.manifest import written_whole


def read_document(path: Path) -> tomlkit.TOMLDocument:
    """A settings file to edit, which is empty if there is none. Any other kind of file is refused."""
    try:
        document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
        changed(Settings(), document.unwrap())
    except (ValueError, SettingsError):
        raise SettingsError(f"{path} is not a valid memsift settings file, so it is left alone.") from None
    return document


def write_settings(path: Path, in_force: Path, tuned: Settings, thresholds: Collection[str]) -> list[str]:
    """Make `path` give these thresholds, and name the other settings in which it then differs from `tuned`.

    Nothing else changes in a file that exists. A new one starts as a copy of `in_force`, and also gets what `--set` and
    variables added to the measurement, so that it alone gives the same store.
    """
    exists = path.exists()
    document = read_document(path if exists else in_force)
    has = flat(changed(Settings(), document.unwrap()))
    measured = {*to_record(tuned), *flat(tuned, "recall")}
    differing = {name: value for name, value in flat(tuned).items() if name in measured and has.get(name) != value}
    left = [name for name in differing if exists and name not in thresholds]
    for name in differing:
        if name not in left:
            section, key = name.split(".", 1)
            document.setdefault(section, tomlkit.table())[key] = differing[name]
    target = path.resolve()  # a link stays a link
    with written_whole(target) as partial:
        partial.write_text(tomlkit.dumps(document), encoding="utf-8", newline="")
        if exists or in_force.exists():  # it may hold a secret pattern
            partial.chmod((target if exists else in_force).stat().st_mode)
    return left
