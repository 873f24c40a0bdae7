"""Training a model's networks, one stage after another."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from coref_cnn.architectures.classical import ClassicalModel
from coref_cnn.clustering.choice import paper_settings
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import AnyModel, Decoding, Training, TrainJob
from coref_cnn.corpora import Corpus
from coref_cnn.distilling.course import teach
from coref_cnn.distilling.shards import Shard
from coref_cnn.languages import get_language
from coref_cnn.models.checkpoint import Manifest, load_model, read_manifest, round_weights
from coref_cnn.models.model import Model, TrainingData
from coref_cnn.nn.architecture import Blueprint, Task
from coref_cnn.nn.network import Network
from coref_cnn.nn.span_model import SpanModel
from coref_cnn.resolving.pipeline import score_documents
from coref_cnn.training.development import Development, noise_margin
from coref_cnn.training.estimators import fit_estimator
from coref_cnn.training.examples import Example, make_examples, span_keys
from coref_cnn.training.exposure import reading_of
from coref_cnn.training.loop import Report, fit
from coref_cnn.training.objective import Objective
from coref_cnn.training.review import Review
from coref_cnn.training.scored_split import ScoredSplit, score_split
from coref_cnn.training.side_tasks import SideTasks
from coref_cnn.training.starting_point import choose_source, new_architectures, starting_vectors, warm_start
from coref_cnn.training.tuning import best_threshold
from coref_cnn.vectors.table import VectorTable

logger = logging.getLogger(__name__)

_MAX_ENTITY_TYPES = 32
_PLAIN_DECODING = Decoding(
    clustering=paper_settings("best_first", threshold=None), singletons="off", singleton_threshold=0.0, sieve=()
)

DEFAULT_CONVENTION = "guidelines"  # in a run that has it; otherwise that of the first corpus

Examples = list[list[Example]]


def _described(corpus: Corpus) -> TrainingData:
    documents, data = corpus.splits["train"], corpus.settings
    tokens = sum(len(document.tokens) for document in documents)
    return TrainingData(corpus.name, len(documents), tokens, data.weight, data.convention, data.without)


class Stages:
    """A document model detects mentions and singletons with heads of its own; the others get separate networks."""

    def __init__(
        self, job: TrainJob, corpora: Sequence[Corpus], device: torch.device, progress: Path, report: Report
    ) -> None:
        self.job, self.corpora, self.device, self.progress, self.report = job, corpora, device, progress, report
        self.corpus = corpus = corpora[0]
        self.learned = [corpus for corpus in corpora if "train" in corpus.splits]
        self.language = get_language(corpus.language)
        self.model = Model(corpus.language, job.mentions, job.candidates, _PLAIN_DECODING, device=device)
        if job.init and isinstance(job.model, ClassicalModel):
            raise CorefError(f"init={job.init}: model={job.model.name} is fitted in one step, so it cannot go on")
        self.initial = self._borrow(job.init, "linker", job.model) if job.init else None
        self.shards: list[Shard] = []
        self.train_documents = train = [document for corpus in self.learned for document in corpus.splits["train"]]
        self.conventions = tuple(dict.fromkeys(corpus.settings.convention or "" for corpus in self.learned))
        self.conventions = tuple(sorted(self.conventions, key=lambda name: name != DEFAULT_CONVENTION))
        self.model.training_data += tuple(map(_described, self.learned))
        self.model.fingerprints |= reading_of(corpora)
        types = Counter(kind for document in train for kinds in document.entity_types.values() for kind in kinds)
        common = sorted(kind for kind, _ in types.most_common(_MAX_ENTITY_TYPES))
        self.entity_types = tuple(common) if job.mentions == "gold" else ()
        self.tables: dict[str, VectorTable | None] = {
            "none": None,
            "init": self.initial.table if self.initial else None,
        }

    def train(self) -> Model:
        job, model = self.job, self.model
        joint = isinstance(job.model, SpanModel)
        predicted = job.mentions == "predicted"
        examples, new = self._examples(job.training), new_architectures(job)
        if job.detector_from:
            model.detector = self._borrow(job.detector_from, "detector")
        elif "detector" in new:
            self._train_detector()
        if predicted and not joint:
            examples = self._with_detected_spans(examples)
        if job.singleton_from:
            model.singletons = self._borrow(job.singleton_from, "singletons")
        elif "singletons" in new:
            self._train_singletons(examples)
        tasks: tuple[Task, ...] = ("link",)
        if joint:
            tasks = ("detect", "singletons", "link") if predicted else ("singletons", "link")
            tasks += ("types",) if job.training.type_weight else ()
        self._train_linker(tasks, examples)
        if job.clustering.name == "supp_bf_2":
            self._train_members(examples)
        return model

    def _train_detector(self) -> None:
        network = self.model.detector = self._new("detector", self.job.detector, ("detect",))
        training = self.job.detector_training
        self._fit(
            "detector", network, training, self._examples(training), lambda: self._on_dev(self.model)[0].mention_f1()
        )

    def _train_singletons(self, examples: Examples) -> None:
        network = self.model.singletons = self._new("singletons", self.job.singleton_model, ("singletons",))
        self._fit(
            "singletons",
            network,
            self.job.singleton_training,
            examples,
            lambda: self._on_dev(self.model)[0].best_singleton_cut()[0],
        )

    def _train_linker(self, tasks: tuple[Task, ...], examples: Examples) -> None:
        job, model = self.job, self.model
        if teacher := job.distillation.teacher:
            if "detect" not in tasks:
                raise CorefError("distillation needs model=dilated mentions=predicted")
            cache = Path(job.distillation.cache or self.progress / "taught")
            self.shards, read = teach(teacher, job, self.corpora, cache)
            model.fingerprints |= read
            self._inherit(read_manifest(teacher))
            examples = examples * job.distillation.gold_repeats
        network = model.linker = self.initial or self._new("linker", job.model, tasks)
        model.detector = model.detector or (network if "detect" in tasks else None)
        alone = replace(model, singletons=None)
        self._fit("linker", network, job.training, examples, lambda: self._link_score(alone))
        model.singletons = model.singletons or (network if "singletons" in tasks else None)

    def _train_members(self, examples: Examples) -> None:
        """Each member learns its own share of the documents. Those with chains are dealt out first."""
        assert self.model.linker is not None
        blueprint, count = self.model.linker.blueprint, self.job.clustering.members

        def links(versions: list[Example]) -> int:
            entity = versions[0].labels.entity
            return int((entity >= 0).sum()) - len(set(entity.tolist()) - {-1})

        dealt = sorted(random.Random(self.job.seed).sample(examples, len(examples)), key=links, reverse=True)
        if (linked := sum(links(versions) > 0 for versions in dealt)) < count:
            raise CorefError(
                f"supp_bf_2 needs a document with a chain for each of its {count} classifiers, "
                f"and there are {linked}; lower clustering.members"
            )
        for index in range(count):
            member = self._new(f"member-{index}", blueprint.architecture, blueprint.tasks)
            self._fit(f"member-{index}", member, self.job.training, dealt[index::count], None)
            self.model.members.append(member)

    def _examples(self, training: Training) -> Examples:
        examples: Examples = []
        for corpus in self.learned:
            data, documents = corpus.settings, corpus.splits["train"]
            # Alone, a corpus with whole chains is learned as it is marked: nothing else says what is no mention.
            coverage = data.coverage if len(self.learned) > 1 or data.coverage == "some" else "all"
            examples += make_examples(
                documents, self.job.mentions, training, self.language, data.convention or "", coverage, data.weight
            )
        return examples

    def _with_detected_spans(self, examples: Examples) -> Examples:
        """Add the detector's wrong spans, so that the classifiers meet some before the test."""
        flat = [example for versions in examples for example in versions]
        scored = score_documents(self.model, [example.document for example in flat], given_mentions=False)

        def extended(example: Example) -> Example:
            labels = example.labels
            start, end = np.concatenate([np.stack([labels.start, labels.end]), next(scored).spans.T], axis=1)
            rows = np.unique(span_keys(start, end), return_index=True)[1]
            return replace(example, labels=labels.at(start[rows], end[rows]))

        return [[extended(example) for example in versions] for versions in examples]

    def _borrow(self, name: str, role: str, linker: AnyModel | None = None) -> Network:
        source = load_model(name, linker=linker)
        if source.language != self.corpus.language:
            raise CorefError(f"{name} is a model of the language {source.language!r}, not {self.corpus.language!r}")
        if (network := getattr(source, role)) is None:
            raise CorefError(f"{name} has no {role} network")
        self._inherit(source)
        return network.place(self.device, training=True)

    def _inherit(self, source: Model | Manifest) -> None:
        """What a model has read counts for every model that takes from it."""
        self.model.training_data += tuple(data for data in source.training_data if data not in self.model.training_data)
        self.model.fingerprints |= source.fingerprints

    def _new(self, stage: str, architecture: AnyModel, tasks: tuple[Task, ...]) -> Network:
        job, language = self.job, self.corpus.language
        source = choose_source(job, architecture)
        if source not in self.tables:
            self.tables[source] = starting_vectors(source, job, language, self.train_documents, self.shards)
        torch.manual_seed(random.Random(f"{job.seed} {stage}").getrandbits(32))
        blueprint = Blueprint(architecture, tasks, self.entity_types, self.conventions)
        network = Network(blueprint, self.tables[source])
        if job.warm_start and source == "shipped":
            shipped = load_model(name := job.vectors.path or language)
            if warm_start(network, shipped.networks[0]):
                logger.info("%s: starting from the weights of the model %r", stage, name)
                self._inherit(shipped)
        return network.place(self.device, training=True)

    def _fit(
        self, stage: str, network: Network, training: Training, examples: Examples, validate: Callable[[], float] | None
    ) -> None:
        objective = Objective(network, self.language, self.job.candidates, training)
        architecture = network.blueprint.architecture
        if isinstance(architecture, ClassicalModel):
            fit_estimator(objective, examples, self.job.seed)
            return
        shards = self.shards if stage == "linker" else []
        if isinstance(architecture, SpanModel):
            flat = [example for versions in examples for example in versions]
            weights = self.job.distillation.state_weight, training.tag_weight
            taught = shards[0].channels if shards else 0
            objective.side_tasks = SideTasks(architecture.channels, taught, flat, *weights).to(self.device)
            objective.review = Review() if shards and self.job.distillation.review else None
        margin = noise_margin([document for corpus in self.corpora for document in corpus.splits["dev"]])
        fit(objective, examples, validate, margin, self.job.seed, self.progress / f"{stage}.pt", self.report, shards)
        round_weights(network)

    def _on_dev(self, model: Model) -> list[ScoredSplit]:
        return [score_split(model, corpus, "dev", self.job.mentions == "gold", plain=True) for corpus in self.corpora]

    def _link_score(self, model: Model) -> float:
        development = Development(self._on_dev(model), self.job.select_by)
        score, decoding = best_threshold(development, _PLAIN_DECODING)
        if len(self.corpora) > 1:
            measures = development.measures(decoding)(decoding.clustering)
            for corpus, own in zip(self.corpora, measures, strict=True):
                logger.info(
                    "  %s dev: %s", corpus.name, ", ".join(f"{name} {value:.1f}" for name, value in own.items())
                )
        return score
