"""`python -m memsift.cli`."""

from memsift.cli.main import main

main()
