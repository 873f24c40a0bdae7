"""A model's scores on one split of a corpus, beside the key."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import choose_links
from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document
from coref_cnn.config.settings import Clustering, Decoding
from coref_cnn.corpora import Corpus
from coref_cnn.entities.evidence import SURE_MENTION
from coref_cnn.evaluation.matching import comparable_spans, entity_of_span
from coref_cnn.evaluation.metrics import CONLL_METRICS, Labelling, conll_f1, count
from coref_cnn.evaluation.pronouns import headlines, pronoun_scores
from coref_cnn.features.mention_types import broad_type
from coref_cnn.features.sieve import RULES
from coref_cnn.languages import get_language
from coref_cnn.models.model import Model
from coref_cnn.resolving.decoding import Scored, decode, link_table
from coref_cnn.resolving.pipeline import score_documents
from coref_cnn.resolving.result import Result

_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9  # a small development set has peaks that are only noise


def smoothed(scores: Sequence[float] | Array) -> Array:
    return np.convolve(np.pad(scores, len(_SMOOTHING) // 2, mode="edge"), _SMOOTHING, mode="valid")


class ScoredSplit:
    """A model's scores on annotated documents, lined up with the key so that any decoding is judged quickly."""

    def __init__(self, keys: Sequence[Document], scored: Sequence[Scored], marks_all_chains: bool = True) -> None:
        self.keys, self.scored = keys, scored
        # Then right links that the key lacks would count as wrong.
        self.is_partial = any(key.probe for key in keys) or not (marks_all_chains or scored[0].given_mentions)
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
        return [decode(scored, table, decoding.clustering, True, decoding.calibration) for scored, table in tables]

    def conll(self, table: Links, clustering: Clustering) -> float:
        key = np.concatenate([self.entity, self.missed])
        response = np.concatenate([choose_links(table, clustering).entities(), np.full(len(self.missed), -1)])
        return float(conll_f1(count(Labelling(key, response, np.zeros_like(key), 1), metrics=CONLL_METRICS)))

    def pronoun_measures(self, tables: Sequence[Links], clustering: Clustering) -> dict[str, float]:
        responses = (decode(*own, clustering, False).document for own in zip(self.scored, tables, strict=True))
        pairs = list(zip(self.keys, responses, strict=True))
        return headlines(pronoun_scores(pairs, get_language(self.scored[0].language)))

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

    def type_accuracy(self) -> float | None:
        """Over the key's typed mentions that were found, if the model gives types."""
        right = []
        for key, result in zip(self.keys, self.scored, strict=True):
            if result.types is not None:
                spans = comparable_spans(key, list(key.entity_types), result.document)
                wanted = dict(zip(spans, map(broad_type, key.entity_types.values()), strict=True))
                found = comparable_spans(result.document, list(map(tuple, result.spans.tolist())), key)
                right += [
                    wanted[s] == kind for s, kind in zip(found, result.types, strict=True) if wanted.get(s, -1) >= 0
                ]
        return 100 * float(np.mean(right)) if right else None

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
        cuts = np.array([0.01, 0.02, *np.arange(1, 20) / 20])
        said = self.coreferent >= cuts[:, None]
        f1 = 200 * (said & self.is_coreferent).sum(axis=1) / np.maximum(said.sum(axis=1) + self.is_coreferent.sum(), 1)
        smooth = smoothed(f1)
        return float(smooth.max()), float(cuts[smooth.argmax()])

    def singleton_report(self, cut: float) -> dict[str, float]:
        """The measures of the CNN paper's Table I, and its accuracies on -nya and on names."""
        said, truth = self.coreferent >= cut, self.is_coreferent
        if not len(truth):
            return {}
        _, _, f1, support = precision_recall_fscore_support(truth, said, labels=[True, False], zero_division=0)
        report = {
            "threshold": cut,
            "share_called_singleton": 100 * (~said).mean(),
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


def score_split(
    model: Model,
    corpus: Corpus,
    split: str,
    given_mentions: bool,
    inputs: Sequence[Document] | None = None,
    plain: bool = False,
) -> ScoredSplit:
    """Under the corpus's own convention. Unless `plain`, with every sieve rule and the members' variance, so that any
    decoding can be tried on it.
    """
    keys, data = corpus.splits[split], corpus.settings
    scored = score_documents(model, inputs or keys, given_mentions, () if plain else RULES, not plain, data.convention)
    return ScoredSplit(keys, list(scored), marks_all_chains=data.coverage != "some")
