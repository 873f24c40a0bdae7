"""Choosing thresholds, sieve rules and clusterer settings on development data."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import precision_recall_fscore_support

from coref_cnn.arrays import Array
from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import choose_links
from coref_cnn.decoding import SURE_MENTION, Scored, decode, link_table
from coref_cnn.document import Document
from coref_cnn.evaluation.matching import comparable_spans, entity_of_span
from coref_cnn.evaluation.metrics import CONLL_METRICS, Labelling, conll_f1, count
from coref_cnn.result import Result
from coref_cnn.settings import Clustering, Decoding

LINK_THRESHOLDS = (0.01, 0.02, *(step / 20 for step in range(1, 20)), 0.98, 0.99)
SINGLETON_THRESHOLDS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9  # a small development set has peaks that are only noise
_USUAL_THRESHOLD = 0.4
_PULL = 40  # towards it, in noise margins for each squared unit of distance
_MAX_PULL = 4  # noise margins
_WEIGHTS = (0.1, 0.3, 0.5, 0.7, 0.9)
_CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def _smoothed(scores: Sequence[float] | Array) -> Array:
    return np.convolve(np.pad(scores, len(_SMOOTHING) // 2, mode="edge"), _SMOOTHING, mode="valid")


def noise_margin(documents: Sequence[Document]) -> float:
    """Points of development score that may be chance: about 1 with 30 chains, and never under 0.1."""
    chains = sum(len(cluster) > 1 for document in documents for cluster in document.clusters or ())
    return float(np.clip(30 / max(chains, 1), 0.1, 1.5))


class ScoredSplit:
    """A model's scores on annotated documents, lined up with the key so that any decoding is judged quickly."""

    def __init__(self, keys: Sequence[Document], scored: Sequence[Scored]) -> None:
        self.keys, self.scored = keys, scored
        self.margin = noise_margin(keys)
        found: list[int] = []  # the key's entity for each scored mention, or -1
        missed: list[int] = []
        sizes: list[int] = []
        for key, result in zip(keys, scored, strict=True):
            entity = {span: len(sizes) + index for span, index in entity_of_span(key, result.document).items()}
            spans = comparable_spans(result.document, list(map(tuple, result.spans.tolist())), key)
            found += [entity.pop(span, -1) for span in spans]
            missed += entity.values()
            sizes += map(len, key.clusters or ())
        self.entity = np.array(found, dtype=np.int64)
        self.missed = np.array(missed, dtype=np.int64)
        self.is_coreferent = np.array([*sizes, 0])[self.entity] > 1
        self._singletons = np.split(~self.is_coreferent, np.cumsum([len(result.spans) for result in scored])[:-1])

    def tables(self, decoding: Decoding) -> list[Links]:
        return [link_table(result, decoding, gold) for result, gold in zip(self.scored, self._singletons, strict=True)]

    def results(self, decoding: Decoding) -> list[Result]:
        tables = zip(self.scored, self.tables(decoding), strict=True)
        return [decode(scored, table, decoding.clustering, singletons=True) for scored, table in tables]

    def conll(self, table: Links, clustering: Clustering) -> float:
        key = np.concatenate([self.entity, self.missed])
        response = np.concatenate([choose_links(table, clustering).entities(), np.full(len(self.missed), -1)])
        return float(conll_f1(count(Labelling(key, response, np.zeros_like(key), 1), metrics=CONLL_METRICS)))

    def best_threshold(self, decoding: Decoding) -> tuple[float, Decoding]:
        """The link threshold with the best smoothed score, and that score. A threshold that is set stays.

        The smaller the development set, the more an unusual threshold must gain to be believed.
        """
        table, clustering = Links.concatenate(self.tables(decoding)), decoding.clustering
        if clustering.threshold is not None:
            return self.conll(table, clustering), decoding
        scores = [self.conll(table, replace(clustering, threshold=threshold)) for threshold in LINK_THRESHOLDS]
        smooth = _smoothed(scores)
        pull = self.margin * np.minimum(_PULL * (np.array(LINK_THRESHOLDS) - _USUAL_THRESHOLD) ** 2, _MAX_PULL)
        best = int((smooth - pull).argmax())
        return float(smooth[best]), replace(decoding, clustering=replace(clustering, threshold=LINK_THRESHOLDS[best]))

    def tune(self, decoding: Decoding, choose_singleton_threshold: bool, choose_rules: bool) -> Decoding:
        """With `choose_rules`, `decoding.sieve` lists the rules to try."""
        start = replace(decoding, sieve=()) if choose_rules else decoding
        score, best = self.best_threshold(start)

        def consider(**changes: Any) -> None:
            nonlocal start, score, best
            new_score, tuned = self.best_threshold(replace(start, **changes))
            if new_score > score + self.margin:
                start, score, best = replace(start, **changes), new_score, tuned

        for rule in decoding.sieve if choose_rules else ():
            consider(sieve=(*start.sieve, rule))
        if choose_singleton_threshold and decoding.singletons == "trained":
            for threshold in SINGLETON_THRESHOLDS[1:]:  # the link threshold is chosen anew for each
                consider(singleton_threshold=threshold)
        if decoding.clustering.tune and decoding.clustering.name.startswith("supp_bf"):
            weights = [{}] if decoding.clustering.name == "supp_bf_2" else [{"weight": w, "k": w} for w in _WEIGHTS]
            for weight, confidence in product(weights, _CONFIDENCES):
                consider(clustering=replace(decoding.clustering, conf_thresh=confidence, **weight))
        return best

    def link_outcomes(self) -> tuple[Array, Array]:
        """Whether each link in the table is right, and its probability."""
        table = Links.concatenate([result.links for result in self.scored])
        return self._agree(table.anaphor, table.antecedent), table.probability

    def _agree(self, anaphor: Array, antecedent: Array) -> Array:
        return (self.entity[anaphor] == self.entity[antecedent]) & (self.entity[anaphor] >= 0)

    def rule_precision(self) -> dict[str, dict[str, float]]:
        offsets = np.cumsum([0, *(len(result.spans) for result in self.scored)])
        report = {}
        for rule in self.scored[0].sure:
            pairs = np.concatenate(
                [result.sure[rule] + at for result, at in zip(self.scored, offsets, strict=False)], axis=1
            )
            right = self._agree(*pairs)
            report[rule] = {"links": len(right), "precision": 100 * float(right.sum()) / max(len(right), 1)}
        return report

    def mention_f1(self) -> float:
        sure = np.concatenate([result.confidence for result in self.scored]) > SURE_MENTION
        gold = (self.entity >= 0).sum() + len(self.missed)
        return 200 * float((sure & (self.entity >= 0)).sum()) / max(int(sure.sum() + gold), 1)

    @property
    def coreferent(self) -> Array:
        """The singleton classifier's probability that each mention is no singleton."""
        return np.concatenate([result.coreferent for result in self.scored if result.coreferent is not None])

    def best_singleton_cut(self) -> tuple[float, float]:
        """The classifier's own best F1 on non-singletons, smoothed, and the threshold that gives it."""
        cuts = np.arange(1, 20) / 20
        said = self.coreferent >= cuts[:, None]
        f1 = 200 * (said & self.is_coreferent).sum(axis=1) / np.maximum(said.sum(axis=1) + self.is_coreferent.sum(), 1)
        smooth = _smoothed(f1)
        return float(smooth.max()), float(cuts[smooth.argmax()])

    def singleton_report(self, cut: float) -> dict[str, float]:
        """The measures of the CNN paper's Table I, and its accuracies on -nya and on names."""
        said, truth = self.coreferent >= cut, self.is_coreferent
        if not len(truth):
            return {}
        _, _, f1, support = precision_recall_fscore_support(truth, said, labels=[True, False], zero_division=0)
        report = {
            "threshold": cut,
            "non_singleton_f1": 100 * f1[0],
            "singleton_f1": 100 * f1[1],
            "weighted_f1": 100 * np.average(f1, weights=support),
        }
        words = [result.document.tokens[start:end] for result in self.scored for start, end in result.spans.tolist()]
        is_nya = np.array([len(tokens) == 1 and tokens[0].lower().strip('-.,"') == "nya" for tokens in words])
        for name, chosen in (("nya", is_nya), ("name", np.concatenate([result.is_name for result in self.scored]))):
            if chosen.any():
                report[f"{name}_accuracy"] = 100 * (said == truth)[chosen].mean()
        return {name: float(value) for name, value in report.items()}
