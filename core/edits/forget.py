"""Erasing memories, people and conversations for good.

Everything else in a store is derived from its messages. So forgetting takes the text out of them, marks them so that
no export brings it back, and derives the rest again.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from memsift.data import words
from memsift.edits.by_hand import rejudge_and_publish
from memsift.errors import MemsiftError
from memsift.recall.lookup import identify, roster
from memsift.records import Forgotten, Person
from memsift.settings import ExcludeOptions, Settings, as_built
from memsift.stages.consolidate import consolidate_scopes
from memsift.stages.ingest import clean_stored, excluded
from memsift.stages.judge import Judged
from memsift.stages.merge import Staging
from memsift.stages.tombstones import tombstones
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import Transaction, writing
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.search.terms import terms
from memsift.transforms.sentences.splitting import SentenceOptions, split_sentences

# The messages around a memory's source, in which its question and its echoes are looked for.
ECHO_OFFSETS = range(-2, 5)
# A memory's id comes from its sentence's number, so this holds the place of an erased sentence.
GAP = "[…]"
PIECES = {"message_id": pl.String, "text": pl.String}


def forget(
    root: Path,
    settings: Settings,
    *,
    ids: Sequence[str],
    person: str | None,
    conversation: str | None,
    scope: str | None,
) -> Forgotten:
    """Erase memories or messages by id, a person, or a conversation. The last two are looked for in one scope."""
    with writing(root, settings.run.lock_wait_seconds) as store:
        built, one_scope = as_built(store.manifest.settings, settings), "default" if scope is None else scope
        found = [identify(store, given, scope) for given in ids]
        memory_ids = [whole_id for table, whole_id in found if table == "memories"]
        whole = [among("message_id", [whole_id for table, whole_id in found if table == "messages"])]
        pieces = [pl.DataFrame(schema=PIECES)]
        if conversation is not None:
            whole.append(_conversation(store, one_scope, conversation))
        if person is not None:
            if not roster(store, one_scope).matching(person):  # they may have been ingested since the last run
                consolidate_scopes(store, Judged(scopes=(one_scope,)), built)
            people = roster(store, one_scope)
            names = [person.strip()]
            if people.matching(person) or not _only_mentioned(store, one_scope, names[0]):
                someone = people.one(person)
                names = [name for name in _names_of(someone) if people.matching(name) == [someone]]
                about = store.read("memories", pl.col("subject_person_ids").list.contains(someone.person_id))
                memory_ids += about["memory_id"].to_list()
                whole.append(_typed_by(store, someone))
            pieces.append(_mentions(store, one_scope, names))
            known_as = pl.any_horizontal(_naming(names, column) for column in ("name", "person"))
            store.remove("names", (pl.col("scope") == one_scope) & known_as)
        pieces += _sources_and_echoes(store, memory_ids)

        erased = _erase(store, pl.any_horizontal(whole), pl.concat(pieces), settings)
        clean_stored(store, settings)
        rejudge_and_publish(store, built, scopes=erased["scope"].unique().to_list(), allow_removal=True)
        gone = store.before.scan("memories").join(store.scan("memories"), on="memory_id", how="anti")
        return Forgotten(memories=gone.select(pl.len()).collect().item(), messages=erased.height)


def _erase(store: Transaction, whole: pl.Expr, pieces: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Remove the messages that match `whole`, cut the given pieces out of others, and return both kinds."""
    cuts = pieces.unique().sort(pl.col("text").str.len_chars(), descending=True).rows_by_key("message_id")
    shortened = store.read("messages", among("message_id", list(cuts)), ~whole)
    numbered = (pl.col("role") == "user") & ~pl.col("trusted")
    texts = [
        _without(text, [piece for (piece,) in cuts[message_id]], GAP if by_sentence else "")
        for message_id, text, by_sentence in shortened.select("message_id", "text", numbered).iter_rows()
    ]
    removed = store.read("messages", whole)
    messages = pl.concat([shortened, removed])
    staging = Staging(store)
    staging.overrule(messages.with_columns(text=pl.Series(texts + [None] * removed.height, dtype=pl.String)))
    staging.merge(settings.secrets)
    store.append("forgotten", tombstones(messages))
    return messages


def _without(text: str, pieces: list[str], gap: str) -> str | None:
    """The text with `gap` for each piece that more text follows. Line breaks keep the sentences around it apart."""
    first, *rest = re.split("|".join(map(re.escape, pieces)), text)
    kept = [first.strip(), *(part for after in rest for part in (gap, after.strip()))]
    while kept and not kept[-1].replace(GAP, "").strip():
        kept.pop()
    return "\n".join(filter(None, kept)) or None


def _conversation(store: Snapshot, scope: str, given: str) -> pl.Expr:
    """The one conversation that has this id, or else this name."""
    in_scope = store.scan("messages").filter(pl.col("scope") == scope)
    for meant in (pl.col("conversation_id") == given, excluded(ExcludeOptions(channels=(given,)))):
        ids = in_scope.filter(meant).select("conversation_id").unique().collect()["conversation_id"]
        if len(ids) == 1:
            return (pl.col("scope") == scope) & among("conversation_id", ids)
    problem = f"{len(ids)} conversations with that name" if len(ids) else "no conversation with that id or name"
    raise MemsiftError(f"This scope has {problem}. `memsift show ID` gives the id of a memory's.")


def _typed_by(store: Snapshot, person: Person) -> pl.Expr:
    """Their messages, and all of a conversation in which nobody else typed, since an assistant's replies retell it."""
    in_scope = pl.col("scope") == person.scope
    handles = [name.lower() for name in (person.handle, *person.aliases) if name and person.handle]
    speakers = store.scan("messages").filter(in_scope).select("speaker").unique().collect()["speaker"]
    others = {other.handle for other in roster(store, person.scope).people if other != person}
    theirs = among("speaker", [name for name in speakers if name.lower() in handles and name not in others])
    typed = store.scan("messages").filter(in_scope, pl.col("role") == "user").group_by("conversation_id")
    alone = typed.agg(alone=theirs.all()).filter("alone").collect()["conversation_id"]
    return in_scope & (theirs | among("conversation_id", alone))


def _only_mentioned(store: Snapshot, scope: str, name: str) -> bool:
    """Whether messages write this as a name. The people table lacks those of whom nothing was remembered."""
    capitalised = pl.col("text").str.contains_any([name[:1].upper() + name[1:], name.title()])
    wordlike = len(name) > 1 and name[0].isalpha() and name.lower() not in words("search/stop_words")
    return wordlike and store.count("messages", pl.col("scope") == scope, capitalised, _naming([name], "text")) > 0


def _names_of(person: Person) -> list[str]:
    first = [] if "'s " in person.name else person.name.split()[:1]
    return [name for name in (person.name, person.handle, *person.aliases, *first) if name and name.lower() != "user"]


def _naming(names: Sequence[str], column: str) -> pl.Expr:
    """Whether the column holds one of the names as a whole word. "Will" has to be capitalised to be a name."""
    patterns = [
        pl.escape_regex(name.title()) if name.lower() in words("search/stop_words") else f"(?i:{pl.escape_regex(name)})"
        for name in names
    ]
    edge = r"[^\w--[\p{Han}\p{Hiragana}\p{Katakana}]]"
    return pl.col(column).str.contains(rf"(?:^|{edge})(?:{'|'.join(patterns)})(?:$|{edge})") if names else pl.lit(False)


def _mentions(store: Snapshot, scope: str, names: Sequence[str]) -> pl.DataFrame:
    named = _naming(names, "text")
    return _sentences(store.read("messages", pl.col("scope") == scope, named)).filter(named).select(*PIECES)


def _sources_and_echoes(store: Snapshot, memory_ids: list[str]) -> list[pl.DataFrame]:
    """The sentences that the memories came from, their dropped twins, and what repeats them nearby."""
    these = among("memory_id", memory_ids)
    citations = store.read("citations", these)
    if citations.is_empty():
        return []
    in_scopes = among("scope", citations["scope"])
    decisions = store.read("decisions", among("part_id", citations["part_id"])).sort("part_id", "position", "sentence")
    # A joined fragment goes with the sentence that it continues.
    statements = decisions.with_columns(number=(~pl.col("continues")).cum_sum())
    heads = statements.join(citations.select("memory_id", *SENTENCE), on=SENTENCE)
    sources = statements.join(heads, on="number", how="semi")
    dropped = store.scan("decisions").filter(in_scopes, pl.col("outcome") == "dropped")
    twins = dropped.join(heads.lazy(), on=["scope", "speaker", "statement"], how="semi").select(*PIECES).collect()

    around = heads.select("memory_id", "part_id", "position").join(pl.DataFrame({"offset": ECHO_OFFSETS}), how="cross")
    around = around.select("memory_id", "part_id", position=pl.col("position") + pl.col("offset"))
    # A language model's memory can also rest on messages that are further away.
    memories = store.read("memories", these)
    cited = memories.select("memory_id", message_id="source_message_ids").explode("message_id")
    around = pl.concat([around, cited.join(decisions, on="message_id").select(around.columns)]).unique()
    nearby = store.read("messages", among("part_id", citations["part_id"])).join(
        around, on=["part_id", "position"], how="semi"
    )
    unused = _sentences(nearby).join(decisions.filter(outcome="kept"), on=list(PIECES), how="anti")
    echoes = (
        unused.with_columns(said=terms(unused["text"]))
        .join(around, on=["part_id", "position"])
        .join(_telling_terms(store, memories), on="memory_id")
        .filter(
            (pl.col("said").list.set_intersection("terms").list.len() * 2 > pl.col("terms").list.len())
            | (pl.col("said").list.set_intersection("unique").list.len() > 0)
        )
    )
    return [sources.select(*PIECES), twins, echoes.select(*PIECES)]


def _telling_terms(store: Snapshot, memories: pl.DataFrame) -> pl.DataFrame:
    """For each memory, its `terms` other than its speaker's name, and those of them that no other memory has."""
    own = memories.select(
        "scope", "memory_id", term=terms(memories["text"]).list.set_difference(terms(memories["source_display_name"]))
    )
    counts = store.read("terms", among("scope", memories["scope"]))
    return (
        own.explode("term")
        .join(counts, on=["scope", "term"])
        .with_columns(only_here=pl.col("memories") <= pl.len().over("scope", "term"))
        .group_by("memory_id")
        .agg(terms="term", unique=pl.col("term").filter("only_here"))
    )


def _sentences(messages: pl.DataFrame) -> pl.DataFrame:
    """Every message split as if a person had typed it, so that a reply loses a sentence and not all its text."""
    typed = messages.select(*MESSAGES).with_columns(role=pl.lit("user"), trusted=False).sort("part_id", "position")
    return split_sentences(typed, SentenceOptions()).filter(pl.col("text") != "")
