"""Which of a job's settings can have no effect, and why. One that was given is refused."""

import logging
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from coref_cnn.architectures.classical import ClassicalModel
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import AnyModel, EvaluateJob, Job, SingletonMode, TrainJob, flat_settings
from coref_cnn.corpora import Corpus
from coref_cnn.models.checkpoint import Manifest
from coref_cnn.nn.span_model import SpanModel
from coref_cnn.training.starting_point import new_architectures, vector_sources, warm_source

logger = logging.getLogger(__name__)

Idle = dict[str, str]  # the reason for each setting
# Whether it applies; a group; patterns for names in the group; the reason.
_Rule = tuple[object, str, str, str]

# Switching off what is not there is no mistake.
_SWITCHES = (
    "*_weight *.restyle *.retokenize *.tune *.unlabelled *.without *.train_on_dev *.max_documents *.folds *.format "
    "*.train *.test *.path *.cache *.teacher *.scheduler *.convention *_from encoder singleton_threshold warm_start "
    "spare_*"
)
_BY_GRADIENT = "epochs patience *learning_rate weight_decay batch_tokens average max_gradient optimizer"
_CLUSTERERS_OF = {
    "weight": ("supp_bf",),
    "k": ("supp_bf_1",),
    "members": ("supp_bf_2",),
    "conf_thresh": ("supp_bf", "supp_bf_1", "supp_bf_2"),
    "tune": ("supp_bf", "supp_bf_1", "supp_bf_2", "supp_entity"),
}


def idle_in_training(job: TrainJob, corpora: Sequence[Corpus], start: Manifest | None) -> Idle:
    """`start` describes the model that `init` names."""
    return _idle(job, [*_stage_rules(job), *_vector_rules(job), *_learning_rules(job, corpora, start)])


def idle_in_evaluation(job: EvaluateJob, corpus: Corpus, saved: Manifest) -> Idle:
    return _idle(job, list(_evaluation_rules(job, corpus, saved)))


def without_effect(job: Job, idle: Idle, names: Sequence[str]) -> list[str]:
    """A setting also has an effect through those that default to it."""
    passed_on = {source for name, source in job.given.defaults.items() if name not in idle}
    return [name for name in names if name in idle and name not in passed_on]


def refusal(idle: Idle, names: Sequence[str]) -> CorefError:
    return CorefError("; ".join(f"{name} would have no effect: {idle[name]}" for name in names))


def require_effect(job: Job, idle: Idle) -> None:
    if names := without_effect(job, idle, job.given.own):
        raise refusal(idle, names)


def report_idle(job: Job, idle: Idle) -> None:
    for name in without_effect(job, idle, job.given.shared):
        logger.info("%s has no effect on this run: %s", name, idle[name])


def _matches(name: str, patterns: str, group: str = "") -> bool:
    return any(fnmatchcase(name, f"{group}.{pattern}" if group else pattern) for pattern in patterns.split())


def _idle(job: Job, rules: Sequence[_Rule]) -> Idle:
    names = [name for name, value in flat_settings(job).items() if value or not _matches(name, _SWITCHES)]
    idle: Idle = {}
    for applies, group, patterns, reason in rules:
        for name in names if applies else ():
            if _matches(name, patterns, group):
                idle.setdefault(name, reason)
    return idle


def _stage_rules(job: TrainJob) -> Iterator[_Rule]:
    new, model = new_architectures(job), job.model
    own_heads = f"model={model.name} has a head of its own for that" if isinstance(model, SpanModel) else None
    reason = own_heads or ("singleton_from is used" if job.singleton_from else f"singletons is {job.singletons}")
    yield "singletons" not in new, "", "singleton_model.* singleton_training.*", reason
    reason = own_heads or ("detector_from is used" if job.detector_from else "mentions is gold")
    yield "detector" not in new, "", "detector.* detector_training.*", reason
    yield job.singletons != "trained", "", "singleton_from", "it needs singletons=trained"
    yield True, "singleton_model", "pair_features features.pair", "the singleton classifier reads no pairs"
    yield True, "singleton_training", "loss pairs", "the singleton classifier reads no pairs"
    yield True, "singleton_training", "max_* retokenize restyle", "it learns the texts that `training` prepares"
    yield True, "singleton_training", "transformer_learning_rate *_weight", "it needs a document model"
    yield True, "detector", "mention_size pair_size keep agreement", "the detector only finds mentions"
    yield True, "detector.features", "mention span coarse fine", "the detector only finds mentions"
    yield (
        True,
        "detector_training",
        "loss pairs type_weight pronoun_weight name_weight",
        "the detector only finds mentions",
    )
    yield from _architecture_rules("model", model, "training")
    yield from _architecture_rules("singleton_model", job.singleton_model, "singleton_training")
    yield from _architecture_rules("detector", job.detector, "detector_training")
    yield not job.distillation.teacher, "distillation", "*", "there is no distillation.teacher"
    yield job.distillation.scheduler, "distillation", "workers", "distillation.scheduler is used"
    yield job.candidates.window is None, "candidates", "same_name", "candidates.window is unlimited"
    yield from _decoding_rules(job.clustering.name, job.singletons)
    if job.mentions == "gold":
        yield True, "training", "retokenize restyle tag_weight", "it needs mentions=predicted"
        yield True, "model", "max_width features.detection", "it needs mentions=predicted"
        yield not job.detector_from, "candidates", "mention_threshold detector_doubt", "it needs mentions=predicted"
    learns_doubt = isinstance(model, SpanModel) and job.mentions == "predicted"
    yield learns_doubt, "candidates", "detector_doubt", f"model={model.name} is trained with it, and always counts it"
    yield not isinstance(model, SpanModel), "training", "*_weight", "it needs model=dilated or model=transformer"
    if isinstance(model, ClassicalModel):
        reason = f"model={model.estimator} is fitted in one step"
        yield True, "training", _BY_GRADIENT, reason
        yield job.training.pairs == "all", "training", "loss", reason
        yield "singletons" not in new, "training", "retokenize restyle", reason
        yield "singletons" not in new and "detector" not in new, "", "data.weight mix.*.weight", reason
        if model.estimator == "random":
            yield True, "", "training.loss training.pairs", "model=random learns nothing"
            yield "singletons" not in new, "training", "max_*", "model=random learns nothing"


def _architecture_rules(group: str, model: AnyModel, training: str) -> Iterator[_Rule]:
    for applies, patterns, reason in model.idle_rules():
        yield applies, group, patterns, reason
    yield not model.has_pretrained_weights, training, "transformer_learning_rate", "it needs a transformer"


def _decoding_rules(clusterer: str, singletons: SingletonMode) -> Iterator[_Rule]:
    for name, clusterers in _CLUSTERERS_OF.items():
        yield clusterer not in clusterers, "clustering", name, f"it needs clustering={' or '.join(clusterers)}"
    yield singletons != "trained", "", "singleton_threshold spare_*", "it needs singletons=trained"


def _vector_rules(job: TrainJob) -> Iterator[_Rule]:
    reason = "it needs a new dilated CNN with the shipped vectors and sizes"
    yield not warm_source(job), "", "warm_start", reason
    sources = vector_sources(job)
    reason = f"the vectors are those of init={job.init}" if job.init else "an adapter has no word vectors"
    yield not sources, "vectors", "*", reason
    reason = f"the vectors' source is {' and '.join(sorted(sources))}"
    yield "word2vec" not in sources, "vectors", "epochs", reason
    yield not sources & {"word2vec", "huggingface", "teacher"}, "vectors", "dimension", reason
    if sources <= {"pinned", "shipped"}:
        yield True, "vectors", "max_words", reason
        yield not job.distillation.teacher, "data", "unlabelled", "only a teacher or new vectors would read it"


def _split_rules(group: str, corpus: Corpus) -> Iterator[_Rule]:
    data = corpus.settings
    yield not data.folds, group, "fold", f"it needs {group}.folds"
    yield data.folds, group, "test", f"with {group}.folds, a fold is the test split"
    yield not corpus.dev_is_carved, group, "dev_fraction", "no development split is carved from the training documents"
    yield not (data.train or data.dev or data.test), group, "format", f"no file is named in {group}"


def _learning_rules(job: TrainJob, corpora: Sequence[Corpus], start: Manifest | None) -> Iterator[_Rule]:
    learned = [corpus for corpus in corpora if "train" in corpus.splits]
    documents = [document for corpus in learned for document in corpus.splits["train"]]
    yield True, "data", "window", "candidates.window is used instead"
    yield True, "data", "warm_start", "warm_start is used instead"
    yield True, "mix", "*.window *.warm_start", "only that of `data` counts"
    yield not any(document.tags for document in documents), "", "*.tag_weight", "the training data has no tags"
    yield not any(d.entity_types for d in documents), "", "*.type_weight", "the training data has no mention types"
    if start:
        lacks_head = "types" not in start.blueprint.tasks
        yield lacks_head, "training", "type_weight", f"init={job.init} has no head for mention types"
    for group, corpus in zip(["data", *(f"mix.{name}" for name in job.mix)], corpora, strict=True):
        yield from _split_rules(group, corpus)
        reason = f"{corpus.name} has no training documents"
        yield "train" not in corpus.splits, group, "weight without max_documents train_on_dev", reason
        whole_chains = corpus.settings.coverage in ("chains", "entities")
        yield whole_chains and len(learned) == 1, group, "coverage", "a corpus that is alone is learned as it is marked"
        if start:
            yield _convention_rule(group, corpus, start)


def _convention_rule(group: str, corpus: Corpus, saved: Manifest) -> _Rule:
    known = [name for name in saved.blueprint.conventions if name]
    reason = f"the model's conventions are: {', '.join(known)}" if known else "the model knows no convention by name"
    return corpus.settings.convention not in known, group, "convention", reason


def _evaluation_rules(job: EvaluateJob, corpus: Corpus, saved: Manifest) -> Iterator[_Rule]:
    decoding = saved.decoding
    yield from _split_rules("data", corpus)
    yield from _decoding_rules(
        job.clustering["name"] or decoding.clustering.name, job.singletons or decoding.singletons
    )
    yield _convention_rule("data", corpus, saved)
    yield True, "data", "window", "the model keeps the window that it was trained with"
    yield True, "data", "warm_start weight unlabelled max_documents train_on_dev", "nothing is trained"
    yield True, "clustering", "members", "they are trained with the model"
    yield not (corpus.dev_is_carved or job.data.train), "data", "without", "the training documents are not used"
    yield job.split == "dev", "data", "test", "split is dev"
    adapted = any(network.blueprint.architecture.has_pinned_files for network in saved.networks)
    yield not adapted, "", "encoder", "the model is no adapter"
