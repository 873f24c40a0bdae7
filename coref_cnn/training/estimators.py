"""Fitting the classical pair classifiers with scikit-learn, and keeping only their arrays."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from coref_cnn.architectures.classical import ClassicalLinker, ClassicalModel
from coref_cnn.common.arrays import Array
from coref_cnn.common.errors import CorefError
from coref_cnn.features.candidates import CandidateIndex
from coref_cnn.features.mentions import Mentions
from coref_cnn.nn.predictors import Fitted, rule_number, svm_margin
from coref_cnn.nn.tensors import moved
from coref_cnn.training.examples import Example
from coref_cnn.training.objective import Objective, read_batch
from coref_cnn.training.sampling import coreferent, sample_pairs

_POSITIVE_SHARE = 0.3  # of a sample, at most
_MLP_SAMPLES = 200_000  # that the feed-forward network sees, within its bounds on epochs


@torch.no_grad()
def fit_estimator(objective: Objective, examples: Sequence[Sequence[Example]], seed: int) -> None:
    network = objective.network
    settings, linker = network.blueprint.architecture, network.linker
    assert isinstance(settings, ClassicalModel) and isinstance(linker, ClassicalLinker)
    if settings.estimator == "random":
        linker.fitted = {"seed": np.array([seed])}
        return
    rng = np.random.default_rng(seed)
    quotas = {True: int(settings.max_pairs * _POSITIVE_SHARE), False: settings.max_pairs}
    pools: dict[bool, list[Array]] = {True: [], False: []}  # features, after a random first column to rank by
    seen = {True: 0, False: 0}
    for versions in examples:
        words, labels = read_batch(versions[:1], objective.language)
        if not len(labels.start):
            continue
        mentions = Mentions(words, labels.start, labels.end)
        pairs = CandidateIndex(mentions, objective.candidates).pairs(np.arange(len(mentions)))
        pairs = sample_pairs(pairs, labels, objective.training.pairs)
        whole = slice(0, len(words))
        vectors = network.embed(network.encode(words, whole), mentions, whole)
        features = linker.table(vectors, moved(linker.inputs(pairs), network.device)).cpu().numpy()
        ranked = np.column_stack([rng.random(len(features)), features]).astype(np.float32)
        truth = coreferent(pairs, labels)[pairs.valid]
        for side, pool in pools.items():
            pool.append(ranked[truth == side])
            seen[side] += len(pool[-1])
            if sum(map(len, pool)) > 2 * quotas[side]:
                pool[:] = [_lowest_ranked(pool, quotas[side])]
    if min(seen.values()) < 2:
        raise CorefError(
            f"too little training data for this classifier: {seen[True]} coreferent pairs, {seen[False]} others"
        )
    positives = _lowest_ranked(pools[True], quotas[True])[:, 1:]
    negatives = _lowest_ranked(pools[False], settings.max_pairs - len(positives))[:, 1:]
    truth = np.arange(len(positives) + len(negatives)) < len(positives)
    weights = np.where(truth, seen[True] / len(positives), seen[False] / len(negatives))  # pairs that each stands for
    linker.fitted = _FITTERS[settings.estimator](settings, np.concatenate([positives, negatives]), truth, weights, seed)


def _lowest_ranked(pool: list[Array], size: int) -> Array:
    rows = np.concatenate(pool)
    return rows[rows[:, 0].argsort(kind="stable")[:size]]


def fit_mlp(settings: ClassicalModel, features: Array, truth: Array, weights: Array, seed: int) -> Fitted:
    classifier = MLPClassifier(
        settings.hidden, alpha=0.01, batch_size=min(256, len(truth)), learning_rate_init=0.003, random_state=seed
    )
    classifier.set_params(max_iter=int(np.clip(_MLP_SAMPLES // len(truth), 10, 200)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit(features, truth)
    classifier.intercepts_[-1] += np.log(weights[0] / weights[-1])  # undo the sampling's shift of the odds
    return {
        f"{name}{layer}": array
        for name, arrays in (("weight", classifier.coefs_), ("bias", classifier.intercepts_))
        for layer, array in enumerate(arrays)
    }


def fit_svm(settings: ClassicalModel, features: Array, truth: Array, weights: Array, seed: int) -> Fitted:
    """Platt's calibration on a fifth of the sample that the SVM has not seen, weighted back to the true odds."""
    held_out = np.where(truth, truth.cumsum(), (~truth).cumsum()) % 5 == 1
    gamma = 1 / max(features.shape[1] * features.var(), 1e-6)
    classifier = SVC(C=settings.cost, gamma=gamma).fit(features[~held_out], truth[~held_out])
    fitted = {
        "support": classifier.support_vectors_.astype(np.float32),
        "weights": classifier.dual_coef_[0].astype(np.float32),
        "intercept": classifier.intercept_,
        "gamma": np.array([gamma]),
    }
    margins = svm_margin(fitted, features[held_out])[:, None]
    platt = LogisticRegression().fit(margins, truth[held_out], sample_weight=weights[held_out])
    return fitted | {"calibration": np.array([platt.coef_[0, 0], platt.intercept_[0]])}


def fit_tree(settings: ClassicalModel, features: Array, truth: Array, weights: Array, seed: int) -> Fitted:
    classifier = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=settings.min_leaf, random_state=seed)
    tree = classifier.fit(features, truth, sample_weight=weights).tree_
    return {
        "left": tree.children_left.copy(),
        "right": tree.children_right.copy(),
        "feature": tree.feature.copy(),
        "threshold": tree.threshold.copy(),
        "probability": tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1),
    }


def fit_rules(settings: ClassicalModel, features: Array, truth: Array, weights: Array, seed: int) -> Fitted:
    rules, rule = np.unique(rule_number(features), return_inverse=True)
    return {"rules": rules, "confidence": np.bincount(rule, weights * truth) / np.bincount(rule, weights)}


_FITTERS: dict[str, Callable[[ClassicalModel, Array, Array, Array, int], Fitted]] = {
    "mlp": fit_mlp,
    "svm": fit_svm,
    "tree": fit_tree,
    "rules": fit_rules,
}
