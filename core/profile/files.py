"""The files that hold a profile. A store notes each one, so that a run can refresh it and `forget` can name it."""

import json
import os
import shutil
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memsift.errors import MemsiftError, text_free_errors
from memsift.profile.block import block_key, write_block
from memsift.profile.build import build_profile
from memsift.profile.record import Profile
from memsift.recall.lookup import roster
from memsift.records import Person
from memsift.settings import Settings, fingerprint
from memsift.store.manifest import written_whole
from memsift.store.snapshot import Snapshot

# One note for each file. They stand outside the manifest, so that writing a profile needs no lock.
NOTES = "profiles"


@dataclass(frozen=True)
class Target:
    """A file, and whose profile it holds. Apart from the path it has only digests, so `forget` has nothing to erase."""

    path: str
    scope_key: str
    person_id: str | None
    budget: int | None

    def key(self, root: Path) -> str:
        """What its opening marker says, so that a copy of the store, or another store, leaves the block alone."""
        return fingerprint(str(root.resolve()), self.scope_key, self.person_id)[:8]


@dataclass
class Refreshed:
    """What a run did to the files. It has no chat text."""

    files: int = 0
    changed: int = 0
    warnings: list[str] = field(default_factory=list)


def write_profile(
    store: Snapshot, settings: Settings, path: Path, scope: str, person: Person | None, budget: int | None
) -> Profile:
    """Put into the file as much of a profile as an agent may obey."""
    target = Target(str(path.resolve()), fingerprint(scope), person.person_id if person else None, budget)
    profile = build_profile(store, settings, scope, person, budget=budget, for_file=True)
    # The note comes first, so that no file ever holds text that `forget` knows nothing of.
    note = store.root / NOTES / f"{fingerprint(target.path, target.key(store.root))}.json"
    known = note.exists()
    with written_whole(note) as partial:
        partial.write_text(json.dumps(asdict(target)), encoding="utf-8")
    try:
        write_block(path, target.key(store.root), profile.to_markdown())
    except (MemsiftError, OSError):
        if not known:
            note.unlink()
        raise
    return profile


def refresh_profiles(store: Snapshot, settings: Settings) -> Refreshed:
    """Bring each file that still has its block up to date. One that cannot be written fails no run."""
    done, by_path = Refreshed(), dict[str, list[Target]]()
    for target in _targets(store.root) if settings.profile.refresh else ():
        by_path.setdefault(target.path, []).append(target)
    for path, targets in by_path.items():
        try:
            with text_free_errors():
                _refresh(store, settings, Path(path), targets, done)
        except MemsiftError as error:
            done.warnings.append(f"a profile was not refreshed. {str(error).rstrip('.')}")
    return done


def files_of(root: Path, scopes: Collection[str]) -> list[str]:
    """The files that a profile of these scopes was ever written to, and that still exist."""
    keys = set(map(fingerprint, scopes))
    return sorted({target.path for target in _targets(root) if target.scope_key in keys and Path(target.path).exists()})


def tracked_by_git(path: Path) -> bool:
    """Whether a commit would publish what is written to the file."""
    real = path.resolve()
    if not (git := shutil.which("git")):
        return False
    command = [git, "--literal-pathspecs", "-c", "core.fsmonitor=", "ls-files", "--error-unmatch", "--", real.name]
    # Inside a hook, these variables name the hook's repository.
    plain = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    return subprocess.run(command, cwd=real.parent, env=plain, capture_output=True, check=False).returncode == 0


def _refresh(store: Snapshot, settings: Settings, path: Path, targets: list[Target], done: Refreshed) -> None:
    if (key := block_key(path)) is None:
        return
    target = next((each for each in targets if each.key(store.root) == key), None)
    if target is None:
        raise MemsiftError(f"{path} was written from a store in another place. `profile --write` takes it over.")
    scopes = store.scan("people").select("scope").unique().collect()["scope"]
    scope = next((name for name in scopes if fingerprint(name) == target.scope_key), None)
    people = [] if scope is None else roster(store, scope).people
    person = next((each for each in people if each.person_id == target.person_id), None)
    text = ""
    if scope is not None and (person or target.person_id is None):
        text = build_profile(store, settings, scope, person, budget=target.budget, for_file=True).to_markdown()
    else:
        done.warnings.append(f"the profile in {path} is empty: its person or scope is no longer in the store")
    done.changed += write_block(path, key, text)
    done.files += 1


def _targets(root: Path) -> Iterator[Target]:
    for note in sorted((root / NOTES).glob("*.json")):
        with suppress(ValueError, TypeError):  # not a note of ours
            yield Target(**json.loads(note.read_bytes()))
