"""What the fine-tuned models share: low-rank adapters on a BERT, the training loop, and the file that is shipped."""

import sys
import time
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import load_file, save_file
from tokenizers import Encoding
from torch import Tensor, nn
from transformers import AutoModel

from memsift.models.hub import weights_digest

Batch = TypeVar("Batch")
WARM_UP = 0.06
# Several texts share a row of this many tokens, so that little is spent on padding.
ROW_TOKENS = 64
# Where the processor has instructions for it, half precision trains several times as fast.
PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def adapted_bert(base: str, layers: range, rank: int) -> nn.Module:
    """The base model, frozen but for an adapter on every matrix of those layers."""
    plain = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0, "attn_implementation": "eager"}
    bert = AutoModel.from_pretrained(base, dtype=torch.float32, **plain)
    bert.encoder.to(PRECISION)
    matrices = rf"encoder\.layer\.(?:{'|'.join(map(str, layers))})\..*(?:query|key|value|dense)(?:_proj)?"
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=matrices), bert)
    for parameter in bert.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()
    for module in bert.modules():
        module.cast_input_dtype_enabled = False
    return bert


def embedded(bert: nn.Module, encodings: Sequence[Encoding]) -> Tensor:
    """The input vectors of all texts' tokens, one text after the other."""
    ids, types, places = (
        torch.tensor([[value for encoding in encodings for value in part(encoding)]])
        for part in (attrgetter("ids"), attrgetter("type_ids"), lambda encoding: range(len(encoding)))
    )
    return bert.embeddings(ids, types, places)[0]


def through(layers: Sequence[nn.Module], tokens: Tensor, lengths: Sequence[int]) -> Tensor:
    """The tokens of texts of these lengths after the layers. A token sees only its own text."""
    width, filled, starts = max(ROW_TOKENS, *lengths), [0], [0] * len(lengths)
    for text in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        row = next(row for row, used in enumerate([*filled, 0]) if used + lengths[text] <= width)
        filled += [0] * (row == len(filled))
        starts[text] = row * width + filled[row]
        filled[row] += lengths[text]
    places = torch.tensor(
        [start + step for start, length in zip(starts, lengths, strict=True) for step in range(length)]
    )
    owners = torch.full((len(filled) * width,), -1).index_copy(0, places, _owners(lengths)).view(-1, 1, width)
    mask = torch.where(owners[..., None] == owners[..., None, :], 0, -torch.inf).to(PRECISION)
    x = torch.zeros(owners.numel(), tokens.shape[1]).index_copy(0, places, tokens).view(len(filled), width, -1)
    x = x.to(PRECISION)
    with torch.autocast("cpu", enabled=PRECISION == torch.bfloat16):
        for layer in layers:
            x = layer(x, attention_mask=mask)
    return x.flatten(0, 1)[places].float()


def means(tokens: Tensor, lengths: Sequence[int]) -> Tensor:
    """The mean vector of each text."""
    sums = torch.zeros(len(lengths), tokens.shape[1]).index_add(0, _owners(lengths), tokens)
    return sums / torch.tensor(lengths)[:, None]


def _owners(lengths: Sequence[int]) -> Tensor:
    return torch.repeat_interleave(torch.tensor(lengths))


def batches(items: Sequence[Batch], size: int) -> list[Sequence[Batch]]:
    """The items in order, so many at a time."""
    return [items[start : start + size] for start in range(0, len(items), size)]


@torch.no_grad()
def shares(model: Callable[[Sequence[Batch]], Tensor], items: Sequence[Batch], size: int) -> Tensor:
    """A classifier's probabilities for each item."""
    return torch.cat([model(batch).softmax(1) for batch in batches(items, size)])


def train(
    model: nn.Module,
    epochs: Sequence[Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    rate: float,
    after_epoch: Callable[[], str],
    decay: float = 0.05,
) -> None:
    """AdamW, with a rate that rises briefly and then falls to nothing."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, lr=rate, weight_decay=decay, fused=True)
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
    """Write what was trained, in half precision."""
    weights = {name: parameter.detach().half().contiguous() for name, parameter in _trained(model).items()}
    save_file(weights, path, {"base": base, "base_digest": weights_digest(base)})


def go_on_from(model: nn.Module, path: Path) -> None:
    """Take over the weights of a saved model that have the same name and shape."""
    saved = load_file(path)
    for name, parameter in _trained(model).items():
        if name in saved and saved[name].shape == parameter.shape:
            parameter.data = saved[name].float()


def _trained(model: nn.Module) -> dict[str, nn.Parameter]:
    """The weights that training changes, under the names that `Adapter` reads."""
    renamed = {"bert.": "", "lora_A.default.weight": "down", "lora_B.default.weight": "up"}
    weights = {}
    for name, parameter in model.named_parameters():
        for old, new in renamed.items():
            name = name.replace(old, new)
        if parameter.requires_grad:
            weights[name] = parameter
    return weights
