"""`train`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    SetOption,
    StoreOption,
    say,
    say_table,
    settings_from,
)


def train(
    labels: Annotated[
        Path | None, typer.Option("--labels", help="CSV, TSV or JSON Lines with text, and keep or labels.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where the weights go.")] = Path("memsift-head.npz"),
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Refit the label scorer on the shipped examples and your own labels, and report its held-out quality."""
    from memsift.models.encoder import load_encoder
    from memsift.models.scorer import ScorerOptions, load_scorer
    from memsift.models.training import FOLDS, fit, held_out_scores, quality, shipped_examples, team_labels, with_team

    if output.suffix != ".npz":
        raise typer.BadParameter("the name must end in .npz", param_hint="--output")
    settings = settings_from(config, overrides)
    team = team_labels(labels, settings.secrets) if labels else None
    examples = shipped_examples() if team is None else with_team(shipped_examples(), team)
    vectors = load_encoder(settings.encoder).encode(examples["text"].to_list())
    fit(examples, vectors, settings.encoder.model).save(output)

    tested = examples if team is None else team
    scores = {"refitted, held out": held_out_scores(examples, vectors, tested.height)}
    if team is not None:
        shipped = load_scorer(ScorerOptions(), settings.encoder)
        scores["shipped"] = shipped.score(team["text"].to_list(), vectors[: team.height])
    facts = int(tested["keep"].sum())
    say(f"Fitted on {examples.height:,} examples.")
    say(f"Tested in {FOLDS} folds on {facts:,} to keep and {tested.height - facts:,} to drop.\n")
    rows = [
        [name, *(f"{share:.1%}" for share in quality(tested, found, settings.gate))] for name, found in scores.items()
    ]
    say_table(["head", "facts kept", "junk rejected"], rows)
    say(f"\nTo use the new weights, pass --set {shlex.quote(f'scorer.head={output.resolve()}')}")
    say(f"or put head = {json.dumps(str(output.resolve()), ensure_ascii=False)} under [scorer] in memsift.toml.")
