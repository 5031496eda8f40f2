"""`train`."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from memsift.errors import MemsiftError

if TYPE_CHECKING:
    from memsift.models.head import Head
    from memsift.reports.tuning.leaning import Fitted
    from memsift.settings import Settings


def train(
    labels: Annotated[
        Path | None,
        typer.Option("--labels", help="CSV, TSV or JSON Lines with text, and keep, labels, lasting or tier."),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where the weights go.")] = Path("memsift-head.npz"),
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Fit the scorer to your own labels and review verdicts, and report its held-out quality."""
    from memsift.models.label_file import read_labels
    from memsift.models.scorer import load_head
    from memsift.reports.evaluation.labels import with_verdicts
    from memsift.reports.tuning.leaning import fit_leanings
    from memsift.store.manifest import is_store
    from memsift.store.snapshot import Snapshot

    if output.suffix != ".npz":
        raise typer.BadParameter("the name must end in .npz", param_hint="--output")
    settings, snapshot = settings_from(config, overrides), Snapshot.open(store) if is_store(store) else None
    given = read_labels(labels, settings.secrets) if labels else None
    known = with_verdicts(snapshot, given) if snapshot else given

    # Labels of the tier are for the selector's scores. Only those of keeping alone are worth minutes of refitting.
    if known is None or (given is not None and (given["lasting"].is_null() & given["keep"]).any()):
        head, refitted = _refit(labels, settings), True
    else:
        head, refitted = load_head(settings.scorer.head, settings.encoder), False
    fitted = {} if known is None else fit_leanings(snapshot, known, settings)
    if not (refitted or fitted):
        raise MemsiftError(
            "There are too few labels. Label at least 5 different English sentences lasting and 5 not, "
            "with `memsift review` or in --labels."
        )
    weights = {name: its.weights for name, its in fitted.items()}
    replace(head, worth_weights=weights.get("worth"), storable_weights=weights.get("storable")).save(output)
    for name, its in fitted.items():
        _say_leaning(name, its)
    say(f"To use the new weights, pass --set {shlex.quote(f'scorer.head={output.resolve()}')}")
    say(f"or put head = {json.dumps(str(output.resolve()), ensure_ascii=False)} under [scorer] in memsift.toml.")


def _say_leaning(score: str, fitted: "Fitted") -> None:
    wanted, kind = int(fitted.target.sum()), "lasting" if score == "worth" else "stored"
    say(f"On {wanted:,} sentences that should be {kind} and {len(fitted.target) - wanted:,} that should not:\n")
    rows = []
    for name, chosen in (("shipped", fitted.before), ("corrected, held out", fitted.after)):
        right = (chosen & fitted.target).sum()
        rows.append([name, *(f"{right / max(whole, 1):.3f}" for whole in (chosen.sum(), wanted))])
    say_table([score, "precision", "found"], rows)
    say()


def _refit(labels: Path | None, settings: "Settings") -> "Head":
    """The label scorer, fitted on the shipped examples and on the file's column `keep`."""
    from memsift.models import training
    from memsift.models.encoder import load_encoder
    from memsift.models.scorer import ScorerOptions, load_scorer
    from memsift.stages.score import base_encoder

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

    facts = int(tested["keep"].sum())
    say(f"On {facts:,} sentences to keep and {tested.height - facts:,} to drop:\n")
    rows = [[name, *(f"{share:.1%}" for share in quality)] for name, quality in qualities.items()]
    say_table(["head", "facts kept", "junk rejected"], rows)
    say()
    return head
