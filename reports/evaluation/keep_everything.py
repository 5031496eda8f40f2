"""The plain baseline: every message that a person typed is kept, and found by BM25 and vectors, fused by rank."""

import numpy as np
import polars as pl

from memsift.models.encoder import EncoderOptions, Vectors, load_encoder, search_prompts
from memsift.reports.database import query
from memsift.stages.score import embed
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.search.terms import terms

# How far down each of the two rankings is fused, at least.
FUSED_DEPTH = 100


def search_messages(store: Snapshot, questions: pl.DataFrame, encoder: EncoderOptions, k: int) -> pl.DataFrame:
    """For each question's `number`, the `message_id` at each `place`."""
    found = [pl.DataFrame(schema={"number": pl.Int64, "message_id": pl.String, "place": pl.Int64})]
    depth, typed = max(k, FUSED_DEPTH), (pl.col("role") == "user") | pl.col("trusted")
    for (scope,), asked in questions.group_by("scope"):
        messages = store.read("messages", pl.col("scope") == scope, typed).sort("message_id")
        if messages.is_empty():
            continue
        vectors, ids = _message_vectors(store, messages, encoder), messages["message_id"]
        queries = load_encoder(encoder).encode((search_prompts(encoder.model).query + asked["question"]).to_list())
        nearest = asked.select("number").with_columns(
            message_id=pl.Series([ids.gather(np.argsort(-(vectors @ one), kind="stable")[:depth]) for one in queries])
        )
        tables = {
            "documents": messages.select("message_id", terms=terms(messages["text"])),
            "questions": asked.select("number", terms=terms(asked["question"])),
            "nearest": nearest.explode("message_id").with_columns(rank=pl.int_range(1, pl.len() + 1).over("number")),
        }
        found.append(query("keep_everything", tables, depth=depth).filter(pl.col("place") <= k))
    return pl.concat(found)


def _message_vectors(store: Snapshot, messages: pl.DataFrame, encoder: EncoderOptions) -> Vectors:
    """The mean of a message's cached sentence vectors, by length. Only a message that has none is embedded afresh."""
    messages = messages.with_row_index("row")
    sentences = (
        store.scan("decisions")
        .filter(among("part_id", messages["part_id"].unique()), pl.col("rule_reason").is_null())
        .join(messages.lazy().select("message_id", "row"), on="message_id")
        .select("row", "statement", length=pl.col("text").str.len_chars().cast(pl.Float32))
        .collect()
    )
    prompt = search_prompts(encoder.model).passage
    known = embed(store.root, sentences["statement"], encoder, prompt=prompt)
    vectors = np.zeros((messages.height, known.shape[1]), dtype=np.float32)
    np.add.at(vectors, sentences["row"].to_numpy(), known * sentences["length"].to_numpy()[:, None])
    rest = messages.join(sentences, on="row", how="anti")
    if rest.height:
        texts = rest["text"].unique().sort()
        fresh = load_encoder(encoder).encode((prompt + texts).to_list())
        vectors[rest["row"].to_numpy()] = fresh[texts.search_sorted(rest["text"]).to_numpy()]
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), dtype=np.float32)
