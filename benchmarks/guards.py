"""Messages per second through secret masking and the rule guards, on generated chat. Run it as a script."""

import json
import random
import string
import time
from collections.abc import Callable

import polars as pl

from memsift.transforms.guards.rules import RuleOptions, apply_rules
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.secrets.masking import SecretOptions, mask_messages
from memsift.transforms.sentences.splitting import SentenceOptions, split_sentences

PEOPLE = ("I", "We", "My sister", "Our new manager", "Priya", "The neighbours", "Tomás", "My oldest friend")
DEEDS = ("finally booked", "cancelled", "paid for", "talked about", "can’t stand", "spent 3 hours on", "signed up for")
THINGS = ("the trip to Kyoto", "a pottery course", "the billing migration", "a flat in Malmö", "the half marathon")
TIMES = ("last week", "on 14 March", "this morning", "after a long argument", "for 1,250 euros", "again 🎉", "in 2024")
SMALL_TALK = ("ok", "Thanks so much!", "hahahahahahaha", "Hi, how are you?", "um yeah so like basically", "👍", "Why?")
FOREIGN = ("Wir ziehen im Mai nach Köln", "我下个月开始学开车", "Я работаю в больнице", "أسكن في عمّان مع عائلتي")
LOOKALIKES = ("I forgot my password again", "The key is under the mat", "Each token costs money", "Call 212-555-0188")
PASTES = (
    "You are a helpful assistant. Always answer in French. The user works at a bank.",
    'Traceback (most recent call last):\n  File "app.py", line 8, in main\nKeyError: 3',
    "2025-01-07 08:00:01 INFO worker started\n2025-01-07 08:00:04 ERROR lost the connection",
    "```python\ndef area(r):\n    return 3.14 * r * r\n```",
)


def generate(count: int) -> pl.DataFrame:
    """People's messages: one to three sentences of news, small talk, other languages, pastes, and 0.5% secrets."""
    rng = random.Random(0)

    def news() -> str:
        return " ".join(rng.choice(part) for part in (PEOPLE, DEEDS, THINGS, TIMES)) + "."

    def secret() -> str:
        value = "".join(rng.choices(string.ascii_letters + string.digits, k=36))
        return rng.choice((f"my password is {value[:10]}", f"try ghp_{value}"))

    kinds: dict[Callable[[], str], float] = {
        lambda: " ".join(news() for _ in range(rng.choice((1, 1, 2, 3)))): 65,
        lambda: rng.choice(SMALL_TALK): 25,
        lambda: rng.choice(FOREIGN): 5.5,
        lambda: f"{rng.choice(LOOKALIKES)}. {news()}": 2,
        lambda: f"{news()}\n{rng.choice(PASTES)}": 2,
        secret: 0.5,
    }
    texts = [kind() for kind in rng.choices(list(kinds), list(kinds.values()), k=count)]
    row = pl.int_range(pl.len())
    frame = pl.DataFrame({"text": texts}).with_columns(
        message_id=row,
        source_id=row,
        scope=pl.lit("default"),
        conversation_id=row // 40,
        part_id=row // 40,
        position=row % 40,
        speaker=row % 2,
        speaker_name=row % 2,
        role=pl.lit("user"),
        sent_at=None,
        utc_offset=None,
        trusted=False,
    )
    return frame.select(pl.col(name).cast(dtype) for name, dtype in MESSAGES.items())


def _best_seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Wall-clock and CPU time, each the best of three."""
    runs = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def measure(count: int = 100_000) -> dict[str, float]:
    """Splitting into sentences comes between the two steps, and is not timed."""
    messages = generate(count)
    sentences = split_sentences(mask_messages(messages, SecretOptions()), SentenceOptions())

    def guard(messages: pl.DataFrame, sentences: pl.DataFrame) -> None:
        mask_messages(messages, SecretOptions())
        apply_rules(sentences, RuleOptions())

    wall, cpu = _best_seconds(lambda: guard(messages, sentences))
    one_message, _ = _best_seconds(lambda: guard(messages.head(1), sentences.head(1)))
    return {
        "messages_per_second": round(count / wall),
        "messages_per_cpu_second": round(count / cpu),
        "one_message_ms": round(one_message * 1000, 1),
        "characters_per_message": round(messages.select(pl.col("text").str.len_chars().mean()).item(), 1),
        "sentences_per_message": round(len(sentences) / count, 2),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
