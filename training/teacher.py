"""A larger model that learns a task first. It knows more of language and the world, but is too slow to ship."""

from collections.abc import Sequence
from functools import partial

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from memsift.models.hub import model_file
from memsift.models.pairs import MAX_TOKENS
from training import lora

BASE = "cross-encoder/nli-deberta-v3-base"
ADAPTED, RANK, RATE = range(4, 12), 16, 6e-4
# DeBERTa projects a vector for every distance between two tokens in each pass. These texts are short.
DISTANCES = 48


class Teacher(nn.Module):
    """The adapted NLI model, with an output for each of three classes."""

    def __init__(self) -> None:
        super().__init__()
        self.bert = lora.adapted_bert(BASE, ADAPTED, RANK)
        self.outputs = nn.Linear(self.bert.config.hidden_size, 3)
        self.tokenizer = Tokenizer.from_file(str(model_file(BASE, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.distances = self.bert.encoder.get_rel_embedding().chunk(2)
        self.distances = torch.cat([self.distances[0][-DISTANCES:], self.distances[1][:DISTANCES]])
        for layer in self.bert.encoder.layer:
            layer.attention.self.pos_ebd_size = DISTANCES

    def forward(self, pairs: Sequence[Sequence[str]]) -> Tensor:
        encodings = self.tokenizer.encode_batch([tuple(pair[:2]) for pair in pairs])
        layers = [partial(self._layer, layer) for layer in self.bert.encoder.layer]
        lengths = torch.tensor(list(map(len, encodings)))
        tokens = lora.through(layers, lora.embedded(self.bert, encodings), lengths.tolist())
        return self.outputs(functional.dropout(tokens[lengths.cumsum(0) - lengths], 0.1, self.training))

    def _layer(self, layer: nn.Module, x: Tensor, attention_mask: Tensor) -> Tensor:
        return layer(x, attention_mask == 0, rel_embeddings=self.distances)[0]
