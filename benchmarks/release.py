"""A whole `run --direct` against the same run by release 0.1.0, which is taken from git.

`python -m benchmarks.release FILE` measures on a native file of your own.
"""

import json
import subprocess
import sys
from pathlib import Path
from shutil import unpack_archive
from tempfile import TemporaryDirectory

from benchmarks.harness import Cost, memsift, messages, timed, write_lines

RELEASE, ROUNDS = "f0b26b9", 2
LAUNCH = "import sys; sys.path.insert(0, sys.argv.pop(1)); from memsift.cli.main import main; main()"


def check_out(folder: Path) -> None:
    """Lay the release out as an importable package."""
    archive, repository = folder / "release.tar", Path(__file__).parents[1]
    subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=repository, check=True)
    unpack_archive(archive, folder / "source")
    (folder / "source/core").rename(folder / "memsift")
    for name in ("cli", "data", "flows", "reports", "transforms"):
        (folder / "source" / name).rename(folder / "memsift" / name)


def measure(export: Path | None = None) -> dict[str, float]:
    """The two take turns, and the faster round of each counts, which leaves out the conversion of models."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        check_out(folder)
        export = export or write_lines(folder / "export.jsonl", messages(6000))
        rounds: list[tuple[Cost, Cost]] = [
            (
                memsift("run", export, store=folder / f"new{number}"),
                timed("-c", LAUNCH, folder, "run", export, "--direct", "--store", folder / f"old{number}"),
            )
            for number in range(ROUNDS)
        ]
    new, old = (min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True))
    return {
        "seconds": new.seconds,
        "release_seconds": old.seconds,
        "time_ratio": round(new.seconds / old.seconds, 2),
        "peak_mb": new.peak_mb,
    }


if __name__ == "__main__":
    print(json.dumps(measure(*map(Path, sys.argv[1:]))))
