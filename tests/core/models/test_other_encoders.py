import json
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors.numpy import load_file, save_file

from memsift.models import calibration, hub
from memsift.models.encoder import EncoderOptions, Prompts, load_encoder, search_prompts


def declare(folder, name, **content):
    (folder / name).write_text(json.dumps(content))


def test_an_encoder_with_another_scale_and_prompts_recalls_as_the_default_does(chat, model_copy, monkeypatch):
    # As with E5, all vectors of this model point much the same way.
    weights = load_file(model_copy / "model.safetensors")
    weights["encoder.layer.5.output.LayerNorm.bias"] += 0.6
    save_file(weights, model_copy / "model.safetensors")
    declare(model_copy, "config_sentence_transformers.json", prompts={"query": "query: ", "document": "note: "})
    encoder = load_encoder(EncoderOptions(model=str(model_copy)))
    assert np.dot(*encoder.encode(["What is 31 times 9?", "I got divorced"])) > 0.7

    seen, encode = [], encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: seen.extend(texts) or encode(texts))
    lines = ("ana: I got divorced in 2019", "ana: I'm allergic to pecans")
    chat.run([row for line in lines for row in chat.rows(line)], "--set", f"encoder.model={model_copy}")
    assert chat.api.recall("What is 31 times 9?").memories == []
    assert "note: I'm allergic to pecans" in seen
    assert "query: What is 31 times 9?" in seen

    calibration.calibration.cache_clear()
    monkeypatch.delattr(calibration, "measure")  # it is on disk now
    [memory] = chat.api.recall("How do I make flapjacks?").memories
    assert "pecans" in memory.text


@pytest.mark.parametrize(("name", "expected"), [("e5-small-v2", ("query: ", "passage: ")), ("base5-small", ("", ""))])
def test_e5_gets_the_prompts_that_its_files_do_not_declare(model_copy, name, expected):
    assert search_prompts(str(model_copy.rename(model_copy.with_name(name)))) == Prompts(*expected)


def test_a_text_is_read_in_pieces_of_the_models_own_length(model_copy):
    declare(model_copy, "sentence_bert_config.json", max_seq_length=8)
    encoder = load_encoder(EncoderOptions(model=str(model_copy), runtime="onnx"))
    cut, cut_too = encoder.encode(["a b c d e f bees", "a b c d e f soap"])
    assert np.array_equal(cut, cut_too)
    long, longer = encoder.encode([f"{'nevertheless ' * 20}{end}" for end in ("bees", "soap")])
    assert not np.array_equal(long, longer)


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (None, 2)])
def test_a_file_that_a_mirror_lacks_is_asked_for_once_and_none_is_needed_offline(
    model_copy, monkeypatch, status, requests
):
    asked, cause = [], OSError()
    cause.response = SimpleNamespace(status_code=status)

    def download(*arguments):
        asked.append(arguments)
        raise LocalEntryNotFoundError("not there") from cause

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert [hub.optional_file("someone/encoder", "prompts.json") for _ in range(2)] == [None, None]
    assert len(asked) == requests
