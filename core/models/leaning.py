"""A team's own leaning: a small correction to the selector's scores, fitted on its labels in seconds.

It adds to a score's log-odds a weighted sum of those log-odds, a constant and the sentence's vector. The weights are
held near zero, so that a few labels move the boundary and only many can bend it.
"""

import numpy as np

SCORES = ("worth", "storable")
FOLDS = 5
# Standard deviations of the weights' priors. The vector's is chosen from these by held-out log loss.
SLOPE_PRIOR, SHIFT_PRIOR, VECTOR_PRIORS = 0.3, 1.0, (0.01, 0.5, 1.0, 2.0, 4.0)
_SUREST = 0.999  # scores are rounded to three places


def leant(scores: np.ndarray, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The corrected scores."""
    return _sigmoid(_logit(scores) + _features(scores, vectors) @ weights)


def fit_leaning(scores: np.ndarray, vectors: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and each example's corrected score from weights that were fitted without it."""
    fold = np.empty(len(target), dtype=int)
    shuffled = np.random.default_rng(0).permutation(len(target))
    fold[shuffled[np.argsort(target[shuffled], kind="stable")]] = np.arange(len(target)) % FOLDS
    unseen = np.empty((len(VECTOR_PRIORS), len(target)))
    for at, prior in enumerate(VECTOR_PRIORS):
        for held in (fold == number for number in range(FOLDS)):
            weights = _fit(scores[~held], vectors[~held], target[~held], prior)
            unseen[at, held] = leant(scores[held], vectors[held], weights)
    best = int(np.log(np.where(target, unseen, 1 - unseen) + 1e-9).sum(axis=1).argmax())
    return _fit(scores, vectors, target, VECTOR_PRIORS[best]), unseen[best]


def centred(weights: np.ndarray, unseen: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Both results of `fit_leaning`, shifted so that the threshold lies where the best F1 is to be expected.

    Where facts are rare, hardly any sentence is likelier lasting than not, and true odds would leave the tier empty.
    A sentence raises the expected F1 if its chance is over half of that F1.
    """
    ranked = np.sort(unseen)[::-1]
    best = (2 * ranked.cumsum() / (np.arange(1, len(ranked) + 1) + ranked.sum())).max()
    shift = _logit(np.array(threshold)) - _logit(np.array(best / 2))
    return weights + np.float32(shift) * (np.arange(len(weights)) == 1), _sigmoid(_logit(unseen) + shift)


def _fit(scores: np.ndarray, vectors: np.ndarray, target: np.ndarray, vector_prior: float) -> np.ndarray:
    """Logistic regression on top of the selector's log-odds, which scikit-learn's cannot take as an offset."""
    from scipy.optimize import minimize

    priors = np.array([SLOPE_PRIOR, SHIFT_PRIOR, *[vector_prior] * vectors.shape[1]])
    features, offset = _features(scores, vectors) * priors, _logit(scores)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offset + features @ weights
        loss = np.logaddexp(0, np.where(target, -logits, logits)).sum() + weights @ weights / 2
        return loss, features.T @ (_sigmoid(logits) - target) + weights

    weights = minimize(cost, np.zeros(len(priors)), jac=True, method="L-BFGS-B").x * priors
    return np.asarray(weights, dtype=np.float32)


def _features(scores: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([_logit(scores), np.ones(len(scores)), vectors])


def _logit(scores: np.ndarray) -> np.ndarray:
    scores = scores.astype(np.float64).clip(1 - _SUREST, _SUREST)
    return np.asarray(np.log(scores / (1 - scores)))


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
