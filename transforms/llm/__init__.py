"""All of the LLM extractor that needs no network: what is sent, and what is made of the replies."""
