"""Runs the named benchmarks, or all of them, and prints each one's figures as a line of JSON."""

import argparse
import importlib
import json

NAMES = ("guards", "ingest", "speed", "release", "precision", "sweep", "growth", "approximate")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
for name in parser.parse_args().names or NAMES:
    print(json.dumps({name: importlib.import_module(f"benchmarks.{name}").measure()}), flush=True)
