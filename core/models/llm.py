"""A language model behind an OpenAI-compatible endpoint."""

import multiprocessing
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import orjson
from pydantic import Field, field_validator

from memsift.errors import MemsiftError, SettingsError
from memsift.transforms.options import Options

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

USUAL_KEY_VARIABLE = "OPENAI_API_KEY"
# For a server that reports no usage, and for a dry run.
CHARS_PER_TOKEN = 4
# After this many requests in a row that found the endpoint down, a run sends no more.
MAX_OUTAGES = 5
# After this many that were rejected before any was answered, a harmless one shows whether all would be.
MAX_REJECTIONS = 3
HARMLESS_PROMPT = "New turns:\n[1] @user: Hello"
# Seconds between tries while the endpoint is busy and does not say for how long. Most limits are by the minute.
BUSY_PAUSES = (2, 4, 8, 16, 16, 16)
# What any endpoint needs. The client adds more from OPENAI_ORG_ID and the like, which is meant for OpenAI alone.
PLAIN_HEADERS = frozenset(
    ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "x-stainless-raw-response")
)
# Local servers take any word as a key, and a memory may hold that word.
SHORTEST_REAL_KEY = 16


class LlmOptions(Options):
    """The language model of extraction.backend = "llm". Masked chat text is sent to it."""

    base_url: str = ""
    """An OpenAI-compatible endpoint, such as http://localhost:8080/v1. There is no default."""
    model: str = ""
    """The model's name at that endpoint."""
    api_key_env: str = USUAL_KEY_VARIABLE
    """The environment variable that holds the endpoint's key. Empty sends none."""
    window_chars: int = Field(4000, ge=200, le=20_000)
    """About how much chat text one request holds."""
    max_reply_tokens: int = Field(2000, ge=1)
    """The longest reply. A window whose reply is cut off fails."""
    token_budget: int = Field(0, ge=0)
    """Start no more requests once a run has used this many tokens. 0 sets no limit."""
    concurrency: int = Field(4, ge=1, le=256)
    """Requests at a time."""
    timeout_seconds: float = Field(120, gt=0, le=86_400)
    """How long to wait for a reply."""
    retries: int = Field(2, ge=0, le=10)
    """How often a request is repeated after a timeout, a rate limit or a server error. 0 waits for nothing."""

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        if not (url := url.strip()):
            return url
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or re.search(r"\s", url):
            raise ValueError("give an http:// or https:// address, such as http://localhost:8080/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("give the address without credentials or a query; llm.api_key_env names the key")
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_env")
    @classmethod
    def _variable(cls, name: str) -> str:
        if not re.fullmatch(r"(?:[A-Z_][A-Z0-9_]*)?", name):
            raise ValueError("give the name of an environment variable, in capitals, and not the key itself")
        return name

    def check(self) -> None:
        """Raise unless requests can be made."""
        if missing := [f"llm.{name}" for name in ("base_url", "model") if not getattr(self, name).strip()]:
            raise SettingsError(f"extraction.backend=llm needs {' and '.join(missing)}. There is no default.")
        if self.api_key_env not in ("", USUAL_KEY_VARIABLE) and not self.key():
            raise SettingsError("The variable that llm.api_key_env names is not set. Export the key in it.")
        if not re.fullmatch(r"[!-~]*", self.key()):
            raise SettingsError("The key in the variable that llm.api_key_env names has spaces or odd characters.")
        if not find_spec("openai"):
            raise MemsiftError(
                "extraction.backend=llm needs the llm extra. Install it with: pip install 'memsift[llm]'"
            )

    def key(self) -> str:
        return os.environ.get(self.api_key_env, "").strip() if self.api_key_env else ""


@dataclass(frozen=True)
class Failure:
    """Why a request gave nothing. It never quotes the server, whose errors can repeat the request or the key."""

    cause: str
    detail: str
    transient: bool = False
    final: bool = False  # every other request would fail alike


TRUNCATED = Failure("truncated", "the reply was cut off (raise llm.max_reply_tokens or lower llm.window_chars)")
INVALID = Failure("invalid_reply", "the reply was not the JSON that was asked for")
REFUSED = Failure("refused", "the model refused to answer")
FILTERED = Failure("content_filter", "the endpoint's content filter blocked the request or its reply")
DECLINED = (REFUSED, FILTERED)  # asking again would cost the same and give the same
_FILTER_CODES = r"content_filter|content_policy|content management policy|usage polic|ResponsibleAIPolicy|moderation"
_REFUSAL_IN_WORDS = (
    r"(?i)\s*(?:I['’]m sorry|I am sorry|sorry|I apologi[sz]e)?[,.]? ?(?:but )?I (?:can['’]?t|cannot|won['’]t) "
    r"(?:help|assist|comply|fulfil|do that|provide|process|continue)[^{]*"
)
_NO_COMPLETION = Failure("invalid_reply", "the endpoint sent no chat completion (check llm.base_url)")


class Endpoint:
    """The requests of one run, which share a budget."""

    def __init__(self, options: LlmOptions, instructions: str, schema: dict[str, Any]) -> None:
        options.check()
        self.options, self.instructions = options, instructions
        self.prompt_tokens = self.completion_tokens = 0
        self._outages, self._given_up, self._lock = 0, False, threading.Lock()
        self._rejections, self._accepts_requests = 0, False
        self._extras: dict[str, Any] = {
            "temperature": 0,
            "max_tokens": options.max_reply_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "memories", "strict": True, "schema": schema},
            },
        }

    @property
    def out_of_budget(self) -> bool:
        return 0 < self.options.token_budget <= self.prompt_tokens + self.completion_tokens

    @property
    def stopped(self) -> bool:
        return self._given_up or self.out_of_budget

    def ask(self, prompts: Sequence[str]) -> Iterator[tuple[int, str | Failure]]:
        """Each prompt's place and its reply, as they arrive. Prompts whose turn comes after a stop are left out."""
        if self.stopped or not prompts:
            return
        # Unlike an executor, this pool does not make Ctrl-C wait for the requests under way.
        with self._client() as client, ThreadPool(self.options.concurrency) as pool:
            replies = pool.imap_unordered(lambda place: (place, self._ask(client, prompts[place])), range(len(prompts)))
            pending = len(prompts)
            while pending:
                try:
                    # Once Polars has set its signal handler, a wait without a time limit no longer notices Ctrl-C.
                    place, reply = replies.next(timeout=0.5)
                except multiprocessing.TimeoutError:
                    continue
                pending -= 1
                if reply is not None:
                    yield place, reply

    def _client(self) -> "OpenAI":
        import openai

        key = self.options.key()

        def keep_plain_headers(request: Any) -> None:
            for name in set(request.headers) - PLAIN_HEADERS:
                del request.headers[name]
            request.headers.update({"User-Agent": "memsift"} | ({"Authorization": f"Bearer {key}"} if key else {}))

        is_openai = f".{urlsplit(self.options.base_url).hostname}".endswith(".api.openai.com")
        # The address and the key are always given, or the client would take its own from the environment.
        return openai.OpenAI(
            base_url=self.options.base_url,
            api_key=key or "none",
            timeout=self.options.timeout_seconds,
            max_retries=self.options.retries,  # it backs off, and waits as long as Retry-After says
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,  # chat text goes to that address only
                event_hooks={"request": [] if is_openai else [keep_plain_headers]},
            ),
        )

    def _ask(self, client: "OpenAI", prompt: str) -> str | Failure | None:
        if self.stopped:
            return None
        reply = self._try(client, prompt)
        failure = reply if isinstance(reply, Failure) else None
        with self._lock:
            self._outages = self._outages + 1 if failure and failure.transient else 0
            self._given_up |= self._outages >= MAX_OUTAGES or bool(failure and failure.final)
            self._rejections += _is_rejection(reply)
            in_doubt = _is_rejection(reply) and self._rejections == MAX_REJECTIONS and not self._accepts_requests
        # A few windows that are always rejected come first every night, and must not shut out the rest.
        if in_doubt and _is_rejection(self._try(client, HARMLESS_PROMPT)):
            self._given_up = True
        return reply

    def _try(self, client: "OpenAI", prompt: str) -> str | Failure:
        import openai

        host, pauses = urlsplit(self.options.base_url).netloc, iter(BUSY_PAUSES)
        while True:
            try:
                return self._read(self._post(client, prompt), prompt)
            except openai.APITimeoutError:
                return Failure("timeout", f"{host} did not reply in time (see llm.timeout_seconds)", transient=True)
            except openai.APIConnectionError:
                return Failure("unreachable", f"{host} could not be reached (check llm.base_url)", transient=True)
            except openai.APIStatusError as error:
                failure = _failure(host, error)
                if not (self.options.retries and _is_busy(error)):
                    return failure
            if self.stopped or (pause := next(pauses, None)) is None:
                return replace(failure, final=True)
            time.sleep(pause)
            client = client.with_options(max_retries=0)

    def _post(self, client: "OpenAI", prompt: str) -> bytes:
        import openai

        while True:
            extras = self._extras
            try:
                response = client.chat.completions.with_raw_response.create(
                    model=self.options.model,
                    messages=[{"role": "system", "content": self.instructions}, {"role": "user", "content": prompt}],
                    extra_headers=None if self.options.key() else {"Authorization": openai.omit},
                    **extras,
                )
                return bytes(response.content)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if (fewer := _without_refused(extras, error)) == extras:
                    raise
                self._extras = fewer

    def _read(self, body: bytes, prompt: str) -> str | Failure:
        try:
            completion = orjson.loads(body)
            choice = completion["choices"][0]
            content, usage = choice["message"].get("content") or "", completion.get("usage") or {}
            sent = int(usage.get("prompt_tokens") or len(self.instructions + prompt) // CHARS_PER_TOKEN)
            received = int(usage.get("completion_tokens") or len(content) // CHARS_PER_TOKEN)
        except (ValueError, LookupError, TypeError, AttributeError):
            return _NO_COMPLETION
        with self._lock:
            self.prompt_tokens += sent
            self.completion_tokens += received
            self._accepts_requests = True
        if choice.get("finish_reason") == "content_filter":
            return FILTERED
        if choice["message"].get("refusal") or choice.get("finish_reason") == "refusal":
            return REFUSED
        if choice.get("finish_reason") == "length":
            return TRUNCATED
        if not isinstance(content, str):
            return INVALID
        if re.fullmatch(_REFUSAL_IN_WORDS, content.rpartition("</think>")[2]):
            return REFUSED
        key = self.options.key()
        return content.replace(key, "[secret:api_key]") if len(key) >= SHORTEST_REAL_KEY else content


def _without_refused(extras: dict[str, Any], error: "APIStatusError") -> dict[str, Any]:
    """Reasoning models refuse a temperature and have another name for the limit. Some servers know no schemas."""
    fewer = dict(extras)
    if "max_tokens" in fewer and (error.param == "max_tokens" or "max_completion_tokens" in error.message):
        fewer["max_completion_tokens"] = fewer.pop("max_tokens")
    for name in ("temperature", "response_format"):
        if error.param == name or name in error.message:
            fewer.pop(name, None)
    return fewer


def _is_busy(error: "APIStatusError") -> bool:
    """Whether waiting may help, and the client has not done so already. A quota does not come back in a minute."""
    told_when = any(name in error.response.headers for name in ("retry-after", "retry-after-ms"))
    return error.status_code in (429, 503) and not told_when and "insufficient_quota" not in error.response.text


def _is_rejection(reply: str | Failure) -> bool:
    return isinstance(reply, Failure) and reply.cause in ("http_400", "http_422")


def _failure(host: str, error: "APIStatusError") -> Failure:
    status = error.status_code
    if status in (400, 403) and re.search(_FILTER_CODES, error.response.text):
        return FILTERED
    cause, answered = f"http_{status}", f"{host} answered HTTP {status}"
    if status == 429:
        return Failure(cause, f"{answered} (a rate limit or a quota; try a lower llm.concurrency)", True, final=True)
    if status >= 500 or status in (408, 409):
        return Failure(cause, answered, transient=True)
    if status in (401, 402, 403):
        return Failure(cause, f"{answered} (check the key in the variable that llm.api_key_env names)", final=True)
    if status < 400 or status in (404, 405):
        return Failure(cause, f"{answered} (check llm.model, and llm.base_url, which usually ends in /v1)", final=True)
    return Failure(cause, f"{answered} (check llm.model, or lower llm.window_chars or llm.max_reply_tokens)")
