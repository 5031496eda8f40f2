"""Erasing memories, people and conversations for good.

Everything else in a store is derived from its messages. So forgetting takes the text out of them, marks them so that
no export brings it back, and derives the rest again.
"""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from memsift.data import words
from memsift.edits.naming import holds_word, names_person
from memsift.edits.spared import spared_facts
from memsift.errors import MemsiftError, SettingsError
from memsift.profile.files import files_of
from memsift.recall.lookup import identify, roster
from memsift.records import Forgotten, Person
from memsift.settings import Settings, as_built
from memsift.stages.consolidate import consolidate_scopes
from memsift.stages.corrections import erase_edits
from memsift.stages.exclusions import in_channel
from memsift.stages.history import erase_changes
from memsift.stages.index import index
from memsift.stages.ingest import clean_stored
from memsift.stages.judge import Judged, judge
from memsift.stages.merge import Staging
from memsift.stages.publish import commit
from memsift.stages.tombstones import Nameless, name_tombstones, tombstones, traces_of
from memsift.store.cache import leaving_no_trace
from memsift.store.run_files import read_record, record_files, write_record
from memsift.store.snapshot import Snapshot, among, unknown_files
from memsift.store.transaction import Transaction, writing
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.search.terms import terms
from memsift.transforms.sentences.splitting import SentenceOptions, split_sentences

# The messages around a memory's source, in which its question and its echoes are looked for.
ECHO_OFFSETS = range(-2, 5)
# A memory's id comes from its sentence's number, so this holds the place of an erased sentence.
GAP = "[…]"
# A shorter text, such as "Yes", says nothing by standing in another message.
SHORTEST_QUOTE = 12
ANY_EXPORT = ("chat", "chats", "conversation", "conversations", "default", "export", "exports", "messages")
PIECES = {"message_id": pl.String, "text": pl.String}


@dataclass(frozen=True)
class Erasure:
    """What forgetting took, or would take."""

    memories: pl.DataFrame  # their ids and texts
    messages: int
    mentions: list[str]  # the ids of other messages that still hold the name, or the words that tell the memories
    strays: int  # files of the store that no manifest knows, and that were therefore left alone
    files: list[str]  # outside the store, which `profile --write` may have put the text into

    def counts(self) -> Forgotten:
        return Forgotten(
            memories=self.memories.height, messages=self.messages, mentions=len(self.mentions), files=self.files
        )


def forget(
    root: Path,
    settings: Settings,
    *,
    ids: Sequence[str],
    person: str | None,
    conversation: str | None,
    scope: str | None,
    dry_run: bool = False,
) -> Erasure:
    """Erase memories or messages by id, a person, or a conversation. The last two are looked for in one scope."""
    if not ids and person is None and conversation is None:
        raise SettingsError("Say what to forget: ids, a person or a conversation.")
    with writing(root, settings.run.lock_wait_seconds) as store, leaving_no_trace(root) if dry_run else nullcontext():
        built, one_scope = as_built(store.manifest.settings, settings), "default" if scope is None else scope
        found = [identify(store, given, scope) for given in ids]
        memory_ids = [whole_id for table, whole_id in found if table == "memories"]
        whole = [among("message_id", [whole_id for table, whole_id in found if table == "messages"])]
        pieces, names, in_scope = [pl.DataFrame(schema=PIECES)], list[str](), pl.col("scope") == one_scope
        if conversation is not None:
            whole.append(_conversation(store, one_scope, conversation))
        if person is not None:
            names, someone = _resolve(store, one_scope, person, built)
            if someone:
                about = store.read("memories", pl.col("subject_person_ids").list.contains(someone.person_id))
                memory_ids += about["memory_id"].to_list()
                whole.append(_typed_by(store, someone))
            named = names_person(store, one_scope, names)
            mentioning = store.read("messages", in_scope, holds_word(names, "text"))
            pieces.append(_sentences(mentioning).filter(named).select(*PIECES))
            _erase_history(store, in_scope & named)
            erase_changes(store, in_scope & holds_word(names, "text"))
            erase_edits(store, in_scope & (holds_word(names, "text") | holds_word(names, "original")))
            store.remove("names", in_scope & (holds_word(names, "name") | holds_word(names, "person")))
        pieces += _sources_and_echoes(store, memory_ids)

        spared = spared_facts(store, memory_ids) if person is None else {}
        erased = _erase(store, pl.any_horizontal(whole), pl.concat(pieces), spared, settings)
        clean_stored(store, settings)
        changed = store.read("progress", among("part_id", list(store.erased_parts)))["part_id"]
        judged = judge(store, built, only=among("part_id", changed))
        # A scope's people are listed afresh even if no message of theirs has been judged.
        scopes = consolidate_scopes(store, replace(judged, scopes=tuple({*judged.scopes, *erased["scope"]})), built)
        gone = store.before.read("memories").join(store.read("memories"), on="memory_id", how="anti")
        mentions = _still_mentioning(
            store, gone if person is None else gone.clear(), in_scope & holds_word(names, "text")
        )
        strays, files = len(unknown_files(store.before)), files_of(root, {*erased["scope"], *gone["scope"]})
        erasure = Erasure(gone.select("memory_id", "text"), erased.height, mentions, strays, files)
        if not dry_run:
            erase_changes(store, among("text", gone["text"]))
            _erase_names(store, [*names, *_telling_words(conversation or "")])
            index(store, scopes, judged.part_ids, built)
            commit(store, built)
        return erasure


def _resolve(store: Transaction, scope: str, given: str, built: Settings) -> tuple[list[str], Person | None]:
    """The names that mean only this person, and their entry if they have one."""
    if not roster(store, scope).matching(given):  # they may have been ingested since the last run
        consolidate_scopes(store, Judged(scopes=(scope,)), built)
    people = roster(store, scope)
    if not people.matching(given) and _only_mentioned(store, scope, given.strip()):
        return [given.strip()], None
    someone = people.one(given)
    return [name for name in _names_of(someone) if people.matching(name) == [someone]], someone


def _erase(
    store: Transaction, whole: pl.Expr, pieces: pl.DataFrame, spared: dict[str, dict[str, str]], settings: Settings
) -> pl.DataFrame:
    """Remove the messages that match `whole`, cut the given pieces out of others, and return both kinds."""
    cuts = pieces.unique().sort(pl.col("text").str.len_chars(), descending=True).rows_by_key("message_id")
    shortened = store.read("messages", among("message_id", list(cuts)), ~whole)
    numbered = (pl.col("role") == "user") & ~pl.col("trusted")
    texts = [
        _without(text, [piece for (piece,) in cuts[message_id]], GAP if by_sentence else "", spared.get(message_id, {}))
        for message_id, text, by_sentence in shortened.select("message_id", "text", numbered).iter_rows()
    ]
    removed = store.read("messages", whole)
    messages = pl.concat([shortened, removed])
    # An earlier version of any message may say the same.
    said = pl.concat([pieces["text"], removed["text"]]).unique()
    quotes = said.filter(said.str.len_chars() >= SHORTEST_QUOTE).to_list() if store.files("revisions") else []
    repeats = pl.col("text").str.contains_any(quotes) if quotes else pl.lit(False)
    in_scopes = among("scope", messages["scope"].unique())
    _erase_history(store, whole | among("message_id", messages["message_id"]) | (in_scopes & repeats))
    staging = Staging(store)
    staging.overrule(messages.with_columns(text=pl.Series(texts + [None] * removed.height, dtype=pl.String)))
    staging.merge(settings.secrets)
    store.append("forgotten", tombstones(messages))
    return messages


def _erase_history(store: Transaction, where: pl.Expr) -> None:
    """Erase these earlier versions of messages, so that neither an undo nor an export brings them back."""
    revisions = store.read("revisions", where)
    store.replace("revisions", where, revisions.clear())
    store.append("forgotten", traces_of(revisions))
    store.erased_parts.update(revisions["part_id"].fill_null(""))


def _telling_words(title: str) -> list[str]:
    """The words of a conversation's name, but not those that any export's name may have."""
    found = re.findall(r"[^\W\d_]{3,}", title)
    return [word for word in found if word.lower() not in (*ANY_EXPORT, *words("search/stop_words"))]


def _erase_names(store: Transaction, names: list[str]) -> None:
    """Take the names out of every path that the store has noted, now and in future."""
    if not names:
        return
    store.append("forgotten", name_tombstones(names))
    store.purging, nameless = True, Nameless(store)
    paths = {"sources": ("file",), "imports": ("file", "path"), "skips": ("file", "position")}
    for table, columns in paths.items():
        store.update(table, pl.col("origin").is_not_null(), **{name: nameless.column(pl.col(name)) for name in columns})
    store.update(
        "history", pl.col("run").is_not_null(), inputs=pl.col("inputs").list.eval(nameless.column(pl.element()))
    )
    for file in record_files(store.root):
        if (record := read_record(file)) is None:
            file.unlink(missing_ok=True)
        elif (inputs := list(map(nameless, record["inputs"]))) != record["inputs"]:
            write_record(file, record | {"inputs": inputs})


def _still_mentioning(store: Transaction, gone: pl.DataFrame, named: pl.Expr) -> list[str]:
    """The messages that are `named`, or have most of the words of a memory that is gone, or all its rare ones."""
    found = set(store.read("messages", named)["message_id"])
    telling = _telling_terms(store.before, gone).join(gone.select("memory_id", "scope"), on="memory_id")
    wanted = telling.explode("terms").select(
        "memory_id", "scope", term="terms", rare=pl.col("unique").list.contains(pl.col("terms"))
    )
    wanted = wanted.with_columns(all_terms=pl.len().over("memory_id"), all_rare=pl.col("rare").sum().over("memory_id"))
    if wanted.height:
        # A stem may differ from its word in the last letter.
        starts = wanted["term"].str.replace(r"(...).$", "${1}").unique().to_list()
        likely = pl.col("text").str.contains_any(starts, ascii_case_insensitive=True)
        messages = store.read("messages", among("scope", gone["scope"].unique()), likely)
        shared = (
            messages.select("message_id", "scope", term=terms(messages["text"]))
            .explode("term")
            .join(wanted, on=["scope", "term"])
            .group_by("message_id", "memory_id", "all_terms", "all_rare")
            .agg(terms=pl.len(), rare=pl.col("rare").sum())
        )
        most = pl.col("terms") * 2 > pl.col("all_terms")
        found.update(shared.filter(most | (pl.col("rare") == pl.col("all_rare")) & (pl.col("rare") > 0))["message_id"])
    return sorted(found)


def _without(text: str, pieces: list[str], gap: str, spared: dict[str, str]) -> str | None:
    """The text with what is `spared` of each piece, or else `gap` if more text follows. Line breaks part sentences."""
    parts = re.split(f"({'|'.join(map(re.escape, pieces))})", text)
    kept = [spared.get(part, gap) if number % 2 else part.strip() for number, part in enumerate(parts)]
    while kept and not kept[-1].replace(GAP, "").strip():
        kept.pop()
    return "\n".join(filter(None, kept)) or None


def _conversation(store: Snapshot, scope: str, given: str) -> pl.Expr:
    """The one conversation that has this id, or else this name."""
    in_scope = store.scan("messages").filter(pl.col("scope") == scope)
    for meant in (pl.col("conversation_id") == given, in_channel(given)):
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
    named = (pl.col("scope") == scope) & capitalised & names_person(store, scope, [name]) if wordlike else None
    return named is not None and any(store.count(table, named) for table in ("messages", "revisions"))


def _names_of(person: Person) -> list[str]:
    first = [] if "'s " in person.name else person.name.split()[:1]
    return [name for name in (person.name, person.handle, *person.aliases, *first) if name and name.lower() != "user"]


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
