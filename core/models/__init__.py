"""Internal: the encoder, label scorers and reranker."""
