"""Speed and memory. `python -m benchmarks [NAME...]` runs them."""
