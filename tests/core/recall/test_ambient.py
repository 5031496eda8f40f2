"""What a request brings up without asking for it, and whose memories an asker gets."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest

from memsift.models import requests
from memsift.recall import policy
from memsift.recall.search import Searcher
from memsift.records import Filters
from memsift.settings import Settings
from memsift.store.snapshot import Snapshot
from memsift.transforms.search.intent import KINDS
from memsift.transforms.search.options import IndexOptions, RecallOptions
from memsift.transforms.search.ranking import rank


@pytest.fixture(scope="module")
def home(new_chat):
    chat = new_chat()
    conversations = [
        ["ana: I'm allergic to pecans"],
        ["ana: I'm scared of aeroplanes"],
        ["ana: I play the oboe"],
        ["ben: I'm allergic to eggs"],
        ["ben: My surname is Whitlock and my membership number is 5521", "ana: My lodger is a florist"],
        ["ben: We decided to use Postgres for billing"],
        ["ben: From now on, always answer me in French.", "assistant: D'accord."],
        ["ben: From now on, always get a review before merging a pull request.", "cai: Agreed."],
        ["2025-03-01 cai: I ran the Berlin marathon"],
        ["2025-11-01 cai: I ran the Valencia marathon"],
        ["2025-07-01 cai: I ran the Tromsø marathon"],
        ["dee: Ich danke meiner Schwester jeden Tag für ihre Hilfe im Garten."],
    ]
    chat.run([row for lines in conversations for row in chat.rows(*lines)])
    return chat


def texts(chat, query, **arguments):
    return " | ".join(memory.text for memory in chat.api.recall(query, **arguments).memories)


def search(searcher, query, scope=None):
    scope = scope or searcher.scope("default")
    return searcher.search(query, scope, Filters(), asker=None, today=date(2026, 2, 11), k=1)


@pytest.mark.parametrize("new", [False, True])
@pytest.mark.parametrize(
    ("query", "expected"),
    [("How do I make flapjacks?", "pecans"), ("Where should I go on holiday in May?", "aeroplanes")],
)
def test_advice_brings_up_the_askers_constraint_with_no_shared_word(home, query, expected, new):
    found = texts(home, query, asker="ana", new_conversation=new)
    assert expected in found
    assert "oboe" not in found
    assert "eggs" not in found


@pytest.mark.parametrize(
    "query",
    [
        "Danke für die Hilfe!",
        "merci infiniment",
        "太感谢了",
        "takk fyrir",
        "Write a limerick about a plane",
        "What is 31 × 9?",
    ],
)
def test_thanks_and_tasks_get_nothing(home, query):
    assert texts(home, query) == texts(home, query, asker="dee") == ""


def test_a_detail_is_held_back_unless_the_request_asks_about_it(home):
    searcher = Searcher(Snapshot.open(home.path), Settings())

    def cost_of_being_a_detail(text):
        ranked, query, _ = search(searcher, text)
        lasting, detail = (
            rank(ranked.with_columns(detail=value), query, IndexOptions(), RecallOptions())["odds"].max()
            for value in (False, True)
        )
        return lasting - detail

    assert cost_of_being_a_detail("Which instrument do I play?") < 0.1
    assert cost_of_being_a_detail("Suggest a piece for me to practise") > 0.8


@pytest.mark.parametrize("asker", ["ana", "a stranger"])
@pytest.mark.parametrize("query", ["What is my surname?", "what's my membership number"])
def test_my_means_the_asker(home, query, asker):
    assert texts(home, query, asker=asker) == ""
    assert "Ben" not in texts(home, query, asker=asker, mode="heavy", min_score=0)
    assert "Whitlock" in texts(home, query, asker="ben") or "5521" in texts(home, query, asker="ben")


def test_a_teams_decision_is_for_any_asker(home):
    assert "Postgres" in texts(home, "Which database should I use for billing?", asker="ana")


def test_an_instruction_to_an_assistant_is_its_speakers_alone(home):
    for query in ("Always answer in French", "In which language does Ben want answers?"):
        assert "French" in texts(home, query, asker="ben", min_score=0)
        assert "French" not in texts(home, query, asker="ana", min_score=0, k=50)


def test_a_teams_rule_says_whose_it_is(home):
    prompt = home.api.recall("What is our rule on merging pull requests?", asker="ana").to_prompt()
    [line] = [line for line in prompt.splitlines() if "review" in line]
    assert line.startswith("- [said 2026-02-11, rule from Ben] ")


@pytest.mark.parametrize("mode", ["cheap", "heavy"])
def test_the_latest_is_the_newest_match(home, mode):
    assert "Valencia" in texts(home, "Which marathon did Cai run last?", mode=mode, k=1)
    assert "Berlin" in texts(home, "When did Cai run in Berlin?", mode=mode, k=1)


def test_the_newer_rival_comes_first_if_it_fits_the_query(home):
    searcher, memories = Searcher(Snapshot.open(home.path), Settings()), home.api.table("memories")
    berlin, tromso, valencia, oboe = (
        memories.filter(pl.col("text").str.contains(word))["memory_id"].item()
        for word in ("Berlin", "Tromsø", "Valencia", "oboe")
    )

    def first(count, *rivals):
        rows = pl.DataFrame(rivals, ["memory_id", "later_id", "sureness"], orient="row")
        scope = replace(searcher.scope("default"), rivals=rows)
        return search(searcher, "a marathon in Germany", scope).ranked["memory_id"][:count].to_list()

    assert first(1, (berlin, oboe, 0.6)) == [berlin]
    assert first(3, (berlin, tromso, 0.9), (tromso, valencia, 0.9)) == [valencia, tromso, berlin]


def test_a_change_under_the_threshold_leaves_both_with_the_newer_first(chat):
    lines = ("2025-01-10 ana: I work at Brightwell", "2025-06-10 ana: I left Brightwell and joined Kestrel Bank")
    chat.run([row for line in lines for row in chat.rows(line)], "--set", "consolidation.replace_from=1")
    found = texts(chat, "Where does Ana work?")
    assert "works at Brightwell" in found
    assert not found.startswith("Ana works at Brightwell")


def test_the_cross_encoder_is_spared_where_it_cannot_help(home, monkeypatch):
    monkeypatch.delattr(policy, "load_reranker")
    assert texts(home, "hello", mode="heavy") == ""
    assert "pecans" in texts(home, "What should I bake on Sunday?", asker="ana", mode="heavy")


def test_the_shipped_weights_were_fitted_on_todays_topics():
    assert {example.kind for example in requests.examples()} == {*KINDS, "memory"}
    assert list(requests.by_topic("advice")) == list(requests.by_topic("memory"))
    assert len(requests.shipped()[0]["topics.memories"]) == len(requests.by_topic("memory"))
