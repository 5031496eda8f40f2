"""`python -m training [MODEL ...]` fits shipped models again. `make fit` installs what that needs."""

import argparse
from importlib import import_module
from pathlib import Path

EPOCHS = {"selector": 3, "appraiser": 1, "pairs": 9, "requests": 500}  # the appraiser starts from the selector

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", nargs="*", help=f"any of {', '.join(EPOCHS)}; all by default")
parser.add_argument("--epochs", type=int)
parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "data" / "weights")
arguments = parser.parse_args()
for name in arguments.models or EPOCHS:
    import_module(f"training.{name}").fit(arguments.output / f"{name}.safetensors", arguments.epochs or EPOCHS[name])
