"""How a stage tells its caller how far it has come."""

from collections.abc import Callable

# Called with the step's name, the work done, and the total if that is known.
Progress = Callable[[str, int, int | None], None]


def silent(step: str, done: int, total: int | None) -> None:
    """Show no progress."""
