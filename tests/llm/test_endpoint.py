"""What servers really answer, against an endpoint on loopback."""

import json

import pytest

from memsift.models import llm
from memsift.models.llm import FILTERED, REFUSED, Endpoint, LlmOptions
from memsift.reports.runs import read_runs
from memsift.transforms.llm.prompt import read_reply
from memsift.transforms.secrets.masking import SecretOptions


def ask(model, *prompts, **options):
    endpoint = Endpoint(LlmOptions(base_url=model.url, model="small", concurrency=1, **options), "Be brief", {})
    return [reply for _, reply in endpoint.ask(prompts)]


@pytest.mark.parametrize(
    ("frame", "found"),
    [
        ("Here is what I found: JSON Let me know if {anything} is missing!", True),
        ('The user keeps bees, so not {"memories": [7]}.</think>\nJSON', True),
        ('The form is {"memories": []}, so:\n```json\nJSON\n```\nDone.', True),
        ("<think>Perhaps JSON", False),
        ("<think>Perhaps JSON</think>I found nothing.", False),
    ],
)
def test_json_is_found_among_prose_but_not_among_thoughts(model, frame, found):
    content = frame.replace("JSON", json.dumps({"memories": [model.memory("Ana keeps {bees}")]}))
    proposals = read_reply(content, SecretOptions())
    assert (None if proposals is None else proposals["text"].item()) == ("Ana keeps {bees}" if found else None)


def test_refusals_and_filters_are_named(model):
    refusal = {"choices": [{"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}]}
    replies = {
        "field": (200, {}, refusal),
        "words": model.completion("I'm sorry, but I can't help with that."),
        "reply": model.completion('{"memories": [', "content_filter"),
        "request": model.error(400, code="content_filter"),
    }
    model.respond = replies.get
    assert ask(model, *replies) == [REFUSED, REFUSED, FILTERED, FILTERED]


def test_a_declined_window_is_paid_for_once(chat, model):
    model.respond = lambda text: model.retell(text) if "Initech" in text else model.error(400, code="content_filter")
    rows = chat.rows("ana: I keep bees on the roof.", conversation="home")
    assert "content filter" in chat.run(rows, *model.flags()).stderr
    assert [window["cause"] for window in read_runs(chat.path)[-1]["failed_windows"]] == ["content_filter"]
    later = chat.rows("2026-03-01 ana: I work at Initech as a designer.", conversation="home", id="later")
    chat.run([*rows, *later], *model.flags())
    assert len(model.requests) == 2
    assert (chat.api.table("decisions")["reason"] == "llm_declined").to_list() == [True, False]


def test_the_limit_is_renamed_when_only_the_message_asks_for_it(model):
    refusal = model.error(400, message="'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    model.respond = lambda _: refusal if "max_tokens" in model.requests[-1]["body"] else model.completion("fine")
    assert ask(model, "one", "two") == ["fine", "fine"]
    assert len(model.requests) == 3


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_endpoint_is_waited_for_but_not_for_ever(model, monkeypatch, status):
    assert 50 <= sum(llm.BUSY_PAUSES) <= 90
    monkeypatch.setattr(llm, "BUSY_PAUSES", (0, 0, 0))
    model.respond = lambda _: model.completion("fine") if len(model.requests) == 5 else model.error(status)
    answered, failed = ask(model, "one", "two", "never sent", retries=1)
    assert (answered, failed.cause, failed.transient, len(model.requests)) == ("fine", f"http_{status}", True, 10)


def test_a_400_stops_the_run_only_if_every_request_gets_it(model):
    model.respond = lambda _: model.error(400)
    assert len(ask(model, *["long"] * 20)) == llm.MAX_REJECTIONS
    model.respond = lambda prompt: model.error(400) if prompt == "long" else model.completion("fine")
    assert ask(model, *["long"] * 8, "short")[8:] == ["fine"]


def test_openais_own_headers_go_to_no_other_endpoint(model, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: for-openai\nAuthorization: Bearer for-openai")
    monkeypatch.setenv("LOCAL_KEY", "local")
    for variable in ("LOCAL_KEY", ""):
        ask(model, "one", api_key_env=variable)
    assert [request["headers"]["Authorization"] for request in model.requests] == ["Bearer local", None]
    assert "for-openai" not in "".join(str(request["headers"]) for request in model.requests)
