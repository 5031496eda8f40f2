import shutil
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from memsift.errors import MemsiftError
from memsift.models import encoder, hub
from memsift.models.encoder import EncoderOptions, load_encoder
from memsift.models.head import Head
from memsift.models.scorer import SHIPPED_HEAD, ScorerOptions, load_scorer
from memsift.settings import Settings, as_built, changed, differences, fingerprint, to_record

DEFAULT = EncoderOptions(runtime="onnx")


def in_folder(folder):
    return EncoderOptions(model=str(folder), runtime="onnx")


@pytest.mark.parametrize("typed", ["copy", "./copy/", "~/copy"])
def test_a_store_finds_its_folder_from_any_directory(typed, model_copy, monkeypatch):
    monkeypatch.chdir(model_copy.parent)
    monkeypatch.setenv("HOME", str(model_copy.parent))
    record = to_record(changed(Settings(), {"encoder.model": typed, "scorer.head": "own.npz"}))
    monkeypatch.chdir(model_copy / "1_Pooling")
    built = as_built(record, Settings())
    assert (built.encoder.model, built.scorer.head) == (str(model_copy), model_copy.parent / "own.npz")
    assert hub.weights_digest("~/copy") == hub.ENCODER.digest


def test_a_copy_of_the_default_is_the_default_even_when_saved_again(model_copy):
    weights = load_file(model_copy / "model.safetensors")
    del weights["embeddings.position_ids"]
    save_file(weights, model_copy / "model.safetensors", {"saved": "again"})
    copy = in_folder(model_copy)
    assert load_scorer(ScorerOptions(), copy).encoder == hub.ENCODER.name
    assert fingerprint(copy.resolved()) == fingerprint(DEFAULT.resolved()) == "964927d82b02815e819879a4"  # as in 0.1.0
    assert np.array_equal(load_encoder(copy).encode(["I keep bees"]), load_encoder(DEFAULT).encode(["I keep bees"]))


def test_other_weights_in_the_same_folder_are_noticed(other_model):
    built_on_the_copy = in_folder(other_model).model_copy(update={"digest": hub.ENCODER.digest})
    assert fingerprint(in_folder(other_model).resolved()) != fingerprint(built_on_the_copy)
    with pytest.raises(MemsiftError, match="has changed since the store was built"):
        load_encoder(built_on_the_copy)


def test_other_pooling_makes_another_model(model_copy):
    (model_copy / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    assert in_folder(model_copy).identity() != DEFAULT.identity()


def test_other_weights_on_the_hub_are_noticed(other_model, monkeypatch):
    monkeypatch.setattr(encoder, "model_file", lambda model, name: other_model / name)
    with pytest.raises(MemsiftError, match=f"not those that memsift's models were fitted on.*{hub.ENCODER.revision}"):
        encoder._load.__wrapped__(hub.ENCODER.name, "onnx", "")


def test_a_store_and_a_head_of_the_first_release_keep_working(other_model, tmp_path):
    settings = Settings(encoder=in_folder(other_model))
    assert not differences({name: v for name, v in to_record(settings).items() if name != "encoder.digest"}, settings)
    replace(Head.load(SHIPPED_HEAD), encoder=f"{other_model}/").save(tmp_path / "own.npz")
    assert load_scorer(ScorerOptions(head=tmp_path / "own.npz"), settings.encoder).encoder == f"{other_model}/"


def never_written(path):
    save_file({name: np.zeros_like(tensor) for name, tensor in load_file(path).items()}, path)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("tokenizer.json", lambda path: path.unlink(), "has no tokenizer"),
        ("1_Pooling/config.json", lambda path: path.unlink(), "has no 1_Pooling"),
        ("model.safetensors", lambda path: path.unlink(), "has no weights"),
        ("model.safetensors", lambda path: path.write_bytes(path.read_bytes()[:9999]), "incomplete or damaged"),
        ("model.safetensors", never_written, "the same vector"),
        (".", shutil.rmtree, "There is no model at"),
    ],
)
def test_half_a_model_is_refused(name, damage, words, model_copy):
    damage(model_copy / name)
    with pytest.raises(MemsiftError, match=words):
        load_encoder(in_folder(model_copy))


def test_a_download_that_was_broken_off_is_taken_up_again(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    snapshot = tmp_path / "models--some--model" / "snapshots" / "main"
    snapshot.mkdir(parents=True)
    stays_offline = []
    for name in ("config.json", "tokenizer_config.json", "model.safetensors", "vocab.txt"):
        (snapshot / name).touch()
        stays_offline.append(hub.load_whole("some/model", lambda model, local_files_only: local_files_only))
    assert stays_offline == [False, False, False, True]
