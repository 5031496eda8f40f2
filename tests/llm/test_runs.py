"""Whole runs against an endpoint on loopback."""

import json
import threading
import time

import polars as pl
import pytest

from memsift.errors import TransientError
from memsift.flows.job import Job, run_job
from memsift.reports.runs import read_runs
from memsift.reports.tuning.trial import trial
from memsift.settings import changed, load_settings

KEY = "sk-" + "k3Yv9" * 8
TOKEN = "ghp_" + "aB3dE6" * 6
DAYS = [
    "2026-02-11 ana: I live in Porto near the river. I play the cello in an orchestra.",
    "2026-02-12 ana: I keep bees on the roof.",
    "2026-02-13 ana: I work at Initech as a designer.",
    "2026-02-14 ana: I own a greyhound named Biscuit.",
]
RETOLD = {
    "Ana currently lives in Porto near the river",
    "Ana currently plays the cello in an orchestra",
    "Ana currently keeps bees on the roof",
    "Ana currently works at Initech as a designer",
    "Ana currently owns a greyhound named Biscuit",
}


def memory_id(chat, word):
    return chat.api.table("memories").filter(pl.col("text").str.contains(word))["memory_id"].item()


def last_run(chat):
    return read_runs(chat.path)[-1]


def test_a_sentence_that_is_no_memory_still_ends_one(chat, model):
    lines = ("ana: I need to call the plumber", "2026-02-13 ana: Please remove calling the plumber from my to-do list")
    chat.run([row for line in lines for row in chat.rows(line)], *model.flags())
    assert chat.api.table("memories")["status"].to_list() == ["superseded"]


def test_a_good_reply_becomes_memories_like_any_other(chat, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/elsewhere")
    model.respond = lambda _: model.reply(
        model.memory("Ana lives in Porto", subjects=["Ana"]),
        model.memory("Ana is vegan", type="preference"),
        model.memory("Bob loves pasta", sources=[2], subjects=["Bob", "Ana", "Pasta"]),
        model.memory("Ana adopted a greyhound called Biscuit", sources=[3, 4, 5], type="event"),
        model.memory("Ana has a dentist appointment on February 12, 2026", sources=[6], type="plan"),
        model.memory("Ana might sell the flat", sources=[7], confidence=0.2),
        model.memory("Ana moved to Berlin", sources=[8]),
        model.memory("Ana is learning Welsh", sources=[9, 44]),
    )
    rows = chat.rows(
        "ana: I live in Porto and I am vegan",
        "ana: Bob loves pasta more than anything",
        "ana: I adopted a greyhound from the shelter",
        "assistant: Lovely! Tell me more.",
        "ana: We named the dog Biscuit after my favourite snack",
        "ana: I have a dentist appointment tomorrow",
        "ana: I might sell the flat at some point",
        "ana: I moved to Berlin for a new job",
        "ana: I am learning Welsh with a tutor",
    )
    done = chat.run(rows, *model.flags())

    memories = chat.api.table("memories").rows_by_key("text", named=True, unique=True)
    assert {text: (row["status"], row["trust"], row["subject_names"]) for text, row in memories.items()} == {
        "Ana lives in Porto": ("superseded", "fact", ["Ana"]),
        "Ana is vegan": ("active", "fact", ["Ana"]),
        "Bob loves pasta": ("active", "hearsay", ["Bob"]),
        "Ana adopted a greyhound called Biscuit": ("active", "fact", ["Ana"]),
        "Ana has a dentist appointment on February 12, 2026": ("active", "fact", ["Ana"]),
        "Ana moved to Berlin": ("active", "fact", ["Ana"]),
    }
    assert len({row["memory_id"] for row in memories.values()}) == 6
    assert len(memories["Ana adopted a greyhound called Biscuit"]["source_message_ids"]) == 3
    assert str(memories["Ana has a dentist appointment on February 12, 2026"]["event_start"]) == "2026-02-12"
    reasons = chat.api.table("decisions").filter(role="user").sort("position")["reason"].to_list()
    assert reasons == [*["accepted"] * 5, "low_confidence", "accepted", "llm_invented_source"]
    explained = chat.call("explain", memory_id(chat, "Biscuit")).stdout
    assert explained.count("Kept (accepted)") == 2

    [request] = model.requests
    assert (request["path"], request["headers"]["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert request["body"]["response_format"]["type"] == "json_schema"
    assert "100 sent, 20 received" in done.stdout
    assert last_run(chat)["counts"].items() >= {"llm_prompt_tokens": 100, "llm_rejected": 1}.items()
    on_disk = chat.on_disk()
    assert KEY.lower() not in on_disk
    assert model.url not in on_disk


def test_no_secret_is_sent_and_none_in_a_reply_is_kept(chat, model, monkeypatch):
    own_key = "plainlylongwordsasakey"
    monkeypatch.setenv("TEAM_KEY", own_key)
    model.respond = lambda _: model.reply(
        model.memory(f"Ana keeps bees and the token {TOKEN}"),
        model.memory("Ana keeps bees on the roof", subjects=[TOKEN]),
        model.memory(f"Ana keeps bees for {own_key}"),
        model.memory("Ana lives in Porto", sources=[4]),
    )
    rows = chat.rows(
        f"ana: I keep bees on the roof. My token is {TOKEN}",
        f"assistant: I saw {KEY} and ACME-7781. What is your password?",
        "ana: hunter2!x",
        "ana: I live in Porto near the river",
    )
    chat.run(rows, *model.flags(api_key_env="TEAM_KEY"), r"--set=secrets.patterns=ACME-\d+")
    sent, on_disk = json.dumps([request["body"] for request in model.requests]), chat.on_disk()
    assert "bees" in sent
    for secret in (TOKEN, KEY, "hunter2", "ACME-7781", own_key):
        assert secret not in sent
        assert secret.lower() not in on_disk
    assert chat.texts() == ["Ana lives in Porto"]
    assert chat.api.table("decisions").filter(position=0, sentence=0)["reason"].item() == "secret"


def test_only_new_windows_that_passed_the_guards_are_sent(chat, model):
    rows = chat.rows(*DAYS, "2026-02-15 ana: Hi, how are you?", "2026-02-16 assistant: I like helping.")
    chat.run(rows[:3], *model.flags())
    assert "Authorization" not in model.requests[0]["headers"]
    assert "1 answered" in chat.run(rows, *model.flags()).stdout
    assert (len(model.requests), set(chat.texts())) == (4, RETOLD)

    elsewhere = model.flags(base_url=f"{model.url}/moved", concurrency=1, token_budget=5)
    chat.run(rows, *elsewhere)
    assert last_run(chat)["counts"]["judged_messages"] == 0
    chat.run(rows, *model.flags(), "--set=gate.min_score=0.7", "--set=extraction.min_confidence=0.5")
    assert (len(model.requests), last_run(chat)["counts"]["llm_cached"]) == (4, 4)
    chat.run(rows, *model.flags(model="large"))
    assert (len(model.requests), last_run(chat)["settings"]["llm.model"]) == (8, "large")


def test_the_default_extractor_ignores_llm_settings_and_keeps_its_memories_until_the_model_answers(chat, model):
    rows = chat.rows(*DAYS)
    chat.run(rows)
    before = chat.api.table("memories").sort("memory_id")
    chat.run(rows, *model.flags()[1:])
    assert (last_run(chat)["counts"]["judged_messages"], model.requests) == (0, [])
    assert not [name for name in last_run(chat)["settings"] if name.startswith("llm")]

    model.respond = lambda _: model.error(500)
    failed = chat.call("run", "--direct", *model.flags(), exit_code=1)
    assert "HTTP 500" in failed.stderr
    assert chat.api.table("memories").sort("memory_id").equals(before)
    model.respond = model.retell
    chat.call("run", "--direct", *model.flags())
    assert set(chat.texts()) == RETOLD


def test_failed_windows_are_recorded_and_tried_again(chat, model):
    def stall():
        model.closing.wait()
        return model.reply()

    faults = {
        "bees": lambda: model.completion('{"memories": [{"text": "Ana keeps be', "length"),
        "Initech": lambda: model.completion("Sure! Ana works at Initech."),
        "greyhound": stall,
        "tandem": lambda: model.error(500, message="You sent: I ride a tandem"),
        "violin": lambda: (200, {}, b"<html>Welcome</html>"),
    }

    def respond(transcript):
        fault = next((fault for word, fault in faults.items() if word in transcript), None)
        return fault() if fault else model.retell(transcript)

    model.respond = respond
    lines = [*DAYS, "ana: I ride a tandem to the office.", "ana: I own a violin from Cremona."]
    rows = [row for line in lines for row in chat.rows(line)]
    done = chat.run(rows, *model.flags(timeout_seconds=2))
    causes = sorted(window["cause"] for window in last_run(chat)["failed_windows"])
    assert causes == ["http_500", "invalid_reply", "invalid_reply", "timeout", "truncated"]
    assert "tandem" not in json.dumps(last_run(chat)) + done.stderr
    assert "cut off" in done.stderr
    assert (len(chat.texts()), last_run(chat)["reasons"]) == (2, {"accepted": 2, "llm_failed": 5})

    model.respond = model.retell
    chat.run(rows, *model.flags())
    assert (len(model.requests), len(chat.texts()), last_run(chat)["failed_windows"]) == (11, 7, [])


def test_a_rate_limit_is_waited_out(chat, model):
    times = []

    def respond(transcript):
        times.append(time.monotonic())
        return model.error(429, {"Retry-After": 1}) if len(times) == 1 else model.retell(transcript)

    model.respond = respond
    chat.run(chat.rows(DAYS[1]), *model.flags(retries=1))
    assert times[1] - times[0] >= 1  # the client's own back-off is half of that at most
    assert len(chat.texts()) == 1


@pytest.mark.parametrize(
    ("status", "headers", "requests", "transient"),
    [
        (503, {}, 5, True),
        (429, {"Retry-After": 3600}, 1, True),
        (401, {}, 1, False),
        (307, {"Location": "/x"}, 1, False),
    ],
)
def test_a_run_gives_up_on_an_endpoint_that_answers_nothing(chat, model, status, headers, requests, transient):
    model.respond = lambda _: model.error(status, headers)
    export = chat.file([row for _ in range(8) for row in chat.rows(DAYS[1])])
    flags = model.flags(concurrency=1, retries=int(status != 503))
    outcome = run_job(Job((export,), chat.path), load_settings(None, [flag.removeprefix("--set=") for flag in flags]))
    with pytest.raises(Exception, match=f"every request.*HTTP {status}") as raised:
        outcome.raise_if_failed()
    assert isinstance(raised.value, TransientError) == transient
    assert (len(model.requests), outcome.llm.waiting) == (requests, 8 - requests)


def test_parameters_that_a_server_refuses_are_left_out(chat, model):
    def respond(transcript):
        refused = [
            name for name in ("max_tokens", "temperature", "response_format") if name in model.requests[-1]["body"]
        ]
        return model.error(400, param=refused[0]) if refused else model.retell(transcript)

    model.respond = respond
    chat.run(chat.rows(*DAYS), *model.flags(concurrency=1))
    assert (set(chat.texts()), len(model.requests)) == (RETOLD, 3 + 4)
    assert model.requests[-1]["body"]["max_completion_tokens"] == 2000


def test_the_budget_stops_a_run_and_the_next_goes_on(chat, model):
    rows = [row for line in DAYS for row in chat.rows(line)]
    flags = [*model.flags(token_budget=200, concurrency=1), "--set=run.shard_messages=1"]
    done = chat.run(rows, *flags)
    assert "llm.token_budget is used up" in done.stderr
    assert (len(model.requests), last_run(chat)["counts"]["llm_waiting"]) == (2, 2)
    assert "llm_waiting" in last_run(chat)["reasons"]
    chat.run(rows, *flags)
    assert (len(model.requests), set(chat.texts())) == (4, RETOLD)


def test_concurrency_is_used_and_bounded(chat, model):
    together, running, peaks = threading.Barrier(2, timeout=30), [], []

    def respond(transcript):
        running.append(transcript)
        together.wait()
        time.sleep(0.05)  # room for a third request to arrive
        peaks.append(len(running))
        running.remove(transcript)
        return model.retell(transcript)

    model.respond = respond
    chat.run(chat.rows(*DAYS), *model.flags(concurrency=2))
    assert (max(peaks), set(chat.texts())) == (2, RETOLD)


def test_forget_needs_no_endpoint_and_loses_nothing_else(chat, model):
    rows = chat.rows(*DAYS)
    chat.run(rows, *model.flags())
    chat.call("forget", memory_id(chat, "Porto"))
    chat.call("forget", memory_id(chat, "bees"))
    chat.call("add", "I collect fountain pens", "--speaker", "ana")
    left = {text for text in RETOLD if "Porto" not in text and "bees" not in text} | {"Ana collects fountain pens"}
    assert (len(model.requests), set(chat.texts())) == (4, left)
    assert "porto" not in chat.on_disk()
    assert "bees on" not in chat.on_disk()

    chat.run(rows, *model.flags())
    assert len(model.requests) > 4
    assert not any("Porto" in transcript for transcript in model.transcripts[4:])
    assert set(chat.texts()) == left


def test_forget_reaches_every_turn_and_memory_that_held_the_fact(chat, model):
    model.respond = lambda _: model.reply(
        model.memory("Ana was diagnosed with lupus", sources=[1, 7]),
        model.memory("Ana takes daily tablets for lupus", sources=[1, 2]),
        model.memory("Ana takes daily tablets with breakfast", sources=[2]),
        model.memory("Ana keeps bees on the roof", sources=[3]),
    )
    rows = chat.rows(
        "ana: I was diagnosed with lupus in the spring",
        "ana: I take daily tablets for it with breakfast",
        "ana: I keep bees on the roof",
        *["assistant: Noted."] * 3,
        "assistant: Being diagnosed with lupus is hard.",
    )
    chat.run(rows, *model.flags())
    assert len(chat.texts()) == 4
    chat.call("forget", memory_id(chat, "diagnosed"))
    assert set(chat.texts()) == {"Ana takes daily tablets with breakfast", "Ana keeps bees on the roof"}
    assert "lupus" not in chat.on_disk()


@pytest.mark.parametrize(
    ("command", "how"),
    [
        *(("run", how) for how in ("deletion", "pattern", "pattern of the reply")),
        *(("ingest", how) for how in ("exclusion", "pattern of the reply")),
    ],
)
def test_erased_text_leaves_the_cache_while_the_endpoint_is_down(chat, model, command, how):
    rows = chat.rows(DAYS[0], "2026-02-12 bob: I keep hornets on the roof.")
    chat.run(rows, *model.flags())
    erased = "currently keeps" if how == "pattern of the reply" else "hornets"
    assert erased in chat.on_disk()
    if how == "deletion":
        rows = [rows[1] | {"deleted": True, "text": ""}]
    setting = {"exclusion": "exclude.people=bob", "deletion": "time.zone=UTC"}.get(how, f"secrets.patterns={erased}")
    model.respond = lambda _: model.error(500)
    chat.cli(command, chat.file(rows), "--direct", *model.flags(), "--set", setting, "--store", chat.path)
    assert erased not in chat.on_disk()
    chat.cli("run", "--direct", *model.flags(), "--set", setting, "--store", chat.path)
    assert len(chat.texts()) == 2


def test_dry_runs_trials_and_trusted_input_spend_nothing(chat, model):
    rows = chat.rows(*DAYS[:2], "2026-02-15 ana: Hi, how are you?")
    assert "2 not sent" in chat.run(rows, "--dry-run", *model.flags()).stdout
    chat.run(chat.rows("assistant: Invoices go out on the first of the month"), "--trusted", *model.flags())
    assert (model.requests, chat.texts()) == ([], ["Invoices go out on the first of the month"])

    chat.run(rows, *model.flags())
    settings = load_settings(None, [flag.removeprefix("--set=") for flag in model.flags()])
    with trial(chat.path, changed(settings, {"gate.enabled": False}), searchable=False) as loose:
        assert (loose.count("memories"), len(model.requests)) == (4, 2)


def test_input_with_nothing_to_ask_or_no_names_and_times(chat, model):
    chat.run(chat.rows("system: You are a helpful assistant"), *model.flags())
    assert not model.requests
    model.respond = lambda _: model.reply(model.memory("The user has an exam tomorrow", "user"))
    chat.run([{"text": "I have an exam tomorrow"}], *model.flags())
    assert "Date: unknown" in model.transcripts[0]
    assert chat.api.table("memories").select("text", "trust", "event_start").rows() == [
        ("The user has an exam tomorrow", "fact", None)
    ]


def test_a_closed_endpoint_is_named(chat, model):
    model.close()
    done = chat.call("run", chat.file(chat.rows(DAYS[1])), "--direct", *model.flags(), exit_code=1)
    assert f"127.0.0.1:{model.server.server_port} could not be reached" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base_url": ""}, "needs llm.base_url. There is no default"),
        ({"model": ""}, "needs llm.model"),
        ({"base_url": "127.0.0.1:{port}/v1"}, "http://"),
        ({"base_url": "http://ana:" + KEY + "@127.0.0.1:{port}/v1"}, "without credentials"),
        ({"base_url": "http://127.0.0.1:{port}/v1?key=" + KEY}, "without credentials"),
        ({"api_key_env": KEY}, "not the key itself"),
        ({"api_key_env": "NO_SUCH_KEY_VARIABLE"}, "is not set"),
    ],
)
def test_an_unusable_endpoint_is_refused_before_any_work(chat, model, monkeypatch, options, message):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    flags = model.flags(**{name: value.format(port=model.server.server_port) for name, value in options.items()})
    done = chat.call("run", chat.file(chat.rows(DAYS[1])), *flags, exit_code=2)
    assert message in done.stderr
    assert KEY not in done.stderr
    assert not model.requests
    assert not chat.path.exists()
