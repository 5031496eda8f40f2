"""What the fine-tuned models share: low-rank adapters on a BERT, the training loop, and the file that is shipped."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import AutoModel

from memsift.models.hub import weights_digest

Batch = TypeVar("Batch")
WARM_UP = 0.06
# Texts of like length go through the model together, so that little is spent on padding.
GROUP_TOKENS = 420


def adapted_bert(base: str, layers: range, rank: int) -> nn.Module:
    """The base model, frozen but for an adapter on every matrix of those layers."""
    bert = AutoModel.from_pretrained(
        base, add_pooling_layer=False, attention_probs_dropout_prob=0.0, hidden_dropout_prob=0.0
    )
    matrices = rf"encoder\.layer\.[{''.join(map(str, layers))}]\..*(?:query|key|value|dense)"
    return inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=matrices), bert)


def by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The places of all texts, in groups of like length."""
    group: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) + 1) * lengths[place] > GROUP_TOKENS:
            yield group
            group = []
        group.append(place)
    yield group


def through(layers: Sequence[nn.Module], states: Sequence[Tensor]) -> list[Tensor]:
    """The token vectors of each text after these layers."""
    results = list(states)
    for group in by_length([len(state) for state in states]):
        lengths = torch.tensor([len(states[place]) for place in group])
        x = nn.utils.rnn.pad_sequence([states[place] for place in group], batch_first=True)
        mask = (torch.arange(x.shape[1]) < lengths[:, None])[:, None, None, :]
        for layer in layers:
            x = layer(x, attention_mask=mask)
        for place, length, row in zip(group, lengths.tolist(), x.unbind(), strict=True):
            results[place] = row[:length]
    return results


def train(
    model: nn.Module,
    epochs: Sequence[Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    rate: float,
    after_epoch: Callable[[], str],
) -> None:
    """AdamW, with a rate that rises briefly and then falls to nothing."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, lr=rate, weight_decay=0.05, fused=True)
    steps, started = sum(map(len, epochs)), time.monotonic()
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * steps), (steps - step) / ((1 - WARM_UP) * steps))
    )
    for number, batches in enumerate(epochs, 1):
        model.train()
        total = 0.0
        for batch in batches:
            value = loss(batch)
            value.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            total += value.item()
        model.eval()
        with torch.no_grad():
            figures = after_epoch()
        seconds = time.monotonic() - started
        print(f"epoch {number}: loss {total / len(batches):.3f}, {figures}, {seconds:.0f} s", file=sys.stderr)


def save(model: nn.Module, base: str, path: Path) -> None:
    """Write what was trained, in half precision and under the names that `Adapter` reads."""
    renamed = {"bert.": "", "lora_A.default.weight": "down", "lora_B.default.weight": "up"}
    weights = {}
    for name, parameter in model.named_parameters():
        for old, new in renamed.items():
            name = name.replace(old, new)
        if parameter.requires_grad:
            weights[name] = parameter.detach().half().contiguous()
    save_file(weights, path, {"base": base, "base_digest": weights_digest(base)})
