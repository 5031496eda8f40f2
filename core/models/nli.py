"""Zero-shot label scores: how strongly a sentence entails a description of each label."""

from collections.abc import Sequence

import numpy as np

from memsift.errors import MemsiftError
from memsift.models.head import DECIMALS, Head
from memsift.models.hub import load_whole, model_errors
from memsift.transforms.schemas import LABELS

HYPOTHESES = {
    "phatic": "The speaker is only greeting, thanking or saying goodbye.",
    "filler": "The speaker is only hesitating or making a noise.",
    "acknowledgment": "The speaker is only saying okay.",
    "positive": "Something good happened.",
    "negative": "Something bad happened.",
    "joy": "Someone is happy.",
    "fear": "Someone is afraid.",
    "shame": "Someone is ashamed.",
    "pride": "Someone is proud.",
    "stress": "Someone is stressed.",
    "anger": "Someone is angry.",
    "sad": "Someone is sad.",
    "success": "Someone succeeded.",
    "failure": "Something failed.",
    "reward": "Someone was rewarded.",
    "punishment": "Someone was punished.",
    "decision": "Someone made a decision.",
    "progress": "Someone is making progress.",
    "conflict": "People are in conflict.",
    "fact": "This states a fact about someone's life or work.",
    "time": "A date or time is mentioned.",
    "place": "A place is mentioned.",
    "entity": "A person, company or product is named.",
    "preference": "Someone likes or dislikes something.",
    "plan": "Someone plans to do something.",
    "goal": "Someone wants to achieve something.",
    "task": "Someone has to do something.",
}


class NliScorer:
    """Scores `labels` with a cross-encoder, one pass for each sentence and label, and the others with `rest`."""

    def __init__(self, model: str, labels: Sequence[str] = LABELS, rest: Head | None = None) -> None:
        from sentence_transformers import CrossEncoder

        with model_errors(model):
            self._model = load_whole(model, CrossEncoder)
        classes = {name.lower(): index for index, name in self._model.config.id2label.items()}
        if "entailment" not in classes:
            raise MemsiftError(f"{model} has no entailment class. Set scorer.nli_model to an NLI cross-encoder.")
        self._entailment = classes["entailment"]
        self._labels, self._rest = labels, rest

    def score(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """One row of label scores for each text and its vector."""
        scores = self._rest.score(texts, vectors) if self._rest else np.zeros((len(texts), len(LABELS)), np.float32)
        if len(texts):
            pairs = [(text, HYPOTHESES[label]) for text in texts for label in self._labels]
            entailed = self._model.predict(pairs, apply_softmax=True, show_progress_bar=False)[:, self._entailment]
            scores[:, [LABELS.index(label) for label in self._labels]] = entailed.reshape(len(texts), -1).round(
                DECIMALS
            )
        return scores
