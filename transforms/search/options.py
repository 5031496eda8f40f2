"""Settings of the search index and of recall."""

from typing import Annotated

from pydantic import Field

from memsift.transforms.options import Options, Share

Weight = Annotated[float, Field(ge=0, le=10)]


class IndexOptions(Options):
    """How much a memory's surroundings count in search, beside its own sentence at 1."""

    message: Weight = 1.0
    """The whole message that it came from."""
    previous: Weight = 0.4
    """The message before, which is often the question that it answers."""
    next: Weight = 0.3
    """The message after."""
    nearby: Weight = 0.2
    """The messages two before and two after."""


class RecallOptions(Options):
    """When recall returns a memory, and how it ranks them."""

    cheap_k: int = Field(3, ge=1, le=1000)
    """Memories that cheap recall returns at most."""
    heavy_k: int = Field(10, ge=1, le=1000)
    """Memories that heavy recall returns at most."""
    cheap_min_score: Share = 0.5
    """Cheap recall leaves out a memory that scores under this."""
    heavy_min_score: Share = 0.6
    """Heavy recall leaves out a memory that scores under this."""
    strong_match: Share = 0.95
    """In auto mode, a cheap score from this up starts heavy recall."""
    candidates: int = Field(40, ge=1, le=10_000)
    """Memories that each of the vector and full-text searches puts forward."""
    words_weight: Weight = 0.4
    """Weight of the query's words being found, beside cosine similarity at 1."""
    personal_weight: Weight = 0.2
    """Bonus when the query asks about the asker, other people or their work, such as "When is my flight?"."""
    advice_weight: Weight = 0.14
    """Bonus when the query seeks advice or a recommendation, such as "What should I cook?"."""
    topic_weight: Weight = 1.8
    """How far such a query leans towards the tastes and constraints of its topic, such as allergies."""
    detail_penalty: Weight = 0.15
    """Penalty for a detail, unless the query asks about what was said."""
    general_penalty: Weight = 0.15
    """Penalty when the query is a task or a question about the world, such as "How do I boil an egg?"."""
    small_talk_penalty: Weight = 0.5
    """Penalty when the query is a greeting, thanks or the like."""
    person_weight: Weight = 0.3
    """Penalty for a memory that is neither by nor about the people whom the query names."""
    date_weight: Weight = 0.3
    """Bonus for a memory from the period that the query names."""
    conversation_weight: Share = 0.2
    """Share of a memory's score that comes from the best match of its conversation on that day."""
    newest_margin: Weight = 0.15
    """When the query asks for "the latest", memories within this of the best match come newest first."""
    rival_margin: Weight = 0.6
    """How far behind a memory a later one that may replace it can be, and still come first. Doubt narrows it."""
    hearsay_penalty: Weight = 0.02
    """Penalty for hearsay."""
    same_message_penalty: Weight = 0.1
    """Penalty for all but the best memory of a message, so that a few memories cover more ground."""
    summary_weight: Share = 0.5
    """In heavy recall, the weight of the conversation so far, beside the request at 1."""
    reranker: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", min_length=1)
    """The cross-encoder of heavy recall: its name on Hugging Face, or a folder."""
    rerank_depth: int = Field(16, ge=1, le=1000)
    """Candidates that the cross-encoder reads."""
    rerank_weight: Share = 0.3
    """The cross-encoder's share of a heavy score."""
    prompt_chars: int = Field(2000, ge=200)
    """The size budget of `--format prompt`."""
