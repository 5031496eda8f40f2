import shutil

import pytest
from safetensors.numpy import load_file, save_file

from memsift.models import hub

FILES = ("config.json", "modules.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors")


@pytest.fixture
def model_copy(tmp_path, monkeypatch):
    """A folder that holds the default encoder. What is derived from it stays out of the user's cache."""
    folder = tmp_path / "copy"
    (folder / "1_Pooling").mkdir(parents=True)
    for name in FILES:
        shutil.copyfile(hub.model_file(hub.ENCODER.name, name), folder / name)
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "assets")
    return folder


@pytest.fixture
def other_model(model_copy):
    """The same folder after a little more training."""
    weights = load_file(model_copy / "model.safetensors")
    weights["embeddings.LayerNorm.bias"] += 0.01
    save_file(weights, model_copy / "model.safetensors")
    return model_copy
