"""`train`."""

import json
import shlex
import sys
from dataclasses import replace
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
    from memsift.models import training
    from memsift.models.encoder import load_encoder
    from memsift.models.scorer import ScorerOptions, load_scorer
    from memsift.stages.score import base_encoder

    if output.suffix != ".npz":
        raise typer.BadParameter("the name must end in .npz", param_hint="--output")
    settings = settings_from(config, overrides)
    team = training.team_labels(labels, settings.secrets) if labels else None
    examples = training.shipped_examples() if team is None else training.with_team(training.shipped_examples(), team)
    tested = examples if team is None else team
    print(f"Fitting on {examples.height:,} examples, which takes about a minute.", file=sys.stderr)

    vectors = load_encoder(settings.encoder).encode(examples["text"].to_list())
    head = training.fit(examples, vectors, settings.encoder.identity())
    held_out = training.held_out(examples, vectors, tested.height, settings.gate)
    qualities = {}
    if team is not None:
        head = replace(head, leniency=training.best_leniency(held_out))
        base, texts = base_encoder(settings), team["text"].to_list()
        shipped = load_scorer(ScorerOptions(), base).score(texts, load_encoder(base).encode(texts))
        qualities["shipped"] = training.quality(team, shipped, settings.gate)
    qualities["refitted, held out"] = held_out[head.leniency]
    head.save(output)

    facts = int(tested["keep"].sum())
    say(f"On {facts:,} sentences to keep and {tested.height - facts:,} to drop:\n")
    rows = [[name, *(f"{share:.1%}" for share in quality)] for name, quality in qualities.items()]
    say_table(["head", "facts kept", "junk rejected"], rows)
    say(f"\nTo use the new weights, pass --set {shlex.quote(f'scorer.head={output.resolve()}')}")
    say(f"or put head = {json.dumps(str(output.resolve()), ensure_ascii=False)} under [scorer] in memsift.toml.")
