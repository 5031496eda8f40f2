"""Support logs: each customer's messages go to a scope of their own, and the agents' replies with them."""

from collections.abc import Callable, Iterator

import polars as pl

from memsift.readers.log import ASSUMED, ReadLog
from memsift.readers.options import ReadOptions

CONVERSATION = ("scope", "conversation_id")
# What a log calls every customer when it does not say who they are.
_NAMELESS = ("user", "human", "customer", "client", "visitor", "guest", "anonymous")
_CROWDED = (
    "has conversations with several customers, whose agents' replies were given to none of them. "
    "If one of the speakers is an agent, add them to input.agents"
)
_ALONE = "has conversations without a customer, which stay in the run's own scope. Export whole conversations"


def by_customer(
    read: Callable[[ReadLog], Iterator[pl.DataFrame]], options: ReadOptions, log: ReadLog, file: str
) -> Iterator[pl.DataFrame]:
    """The records that `read` gives, in their new scopes. It reads twice, because an agent often speaks first."""
    customer = _customer(options)
    present = [records.select(*CONVERSATION, customer=customer).unique() for records in read(ReadLog())]
    if not present:
        yield from read(log)
        return
    known = pl.col("customer").drop_nulls()
    chats = pl.concat(present).group_by(CONVERSATION).agg(customers=known.n_unique(), first=known.first())
    for cause, note, counts in (
        ("crowded", _CROWDED, chats["customers"] > 1),
        (ASSUMED, _ALONE, chats["customers"] == 0),
    ):
        if counts.any():
            log.add(file, "", cause, note, expected=cause == ASSUMED, count=int(counts.sum()))
    sole = chats.filter(customers=1).select(*CONVERSATION, "first")
    for records in read(log):
        own = pl.concat_str("scope", pl.coalesce(customer, "first"), separator="/")
        placed = records.join(sole, on=CONVERSATION, how="left", maintain_order="left")
        yield placed.with_columns(scope=pl.coalesce(own, "scope")).drop("first")


def _customer(options: ReadOptions) -> pl.Expr:
    """The customer who typed a record: their handle, or its conversation's id if they have none. Else null."""
    speaker = pl.col("speaker").str.to_lowercase()
    agents = [agent.strip().removeprefix("@").lower() for agent in options.agents]
    nameless = speaker.is_in([*_NAMELESS, options.user.lower()])
    # Only the handle counts, since a customer may share an agent's name. A deletion need not say whose it is.
    typed = (pl.col("role") == "user") & ~speaker.is_in(agents) & ~(nameless & pl.col("deleted").fill_null(False))
    return pl.when(typed).then(pl.when(nameless).then("conversation_id").otherwise("speaker"))
