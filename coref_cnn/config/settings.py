"""The typed schema of every setting. The values, and what each means, are in `conf/`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct, json

if TYPE_CHECKING:
    from coref_cnn.nn.architecture import Architecture as AnyModel
else:
    AnyModel = Any  # each architecture has its own schema, which `architectures.read_architecture` applies first

Count = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0)]
Size = Annotated[int, Meta(ge=1, le=4096)]
Sizes = Annotated[tuple[Size, ...], Meta(min_length=1, max_length=64)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
Weight = Annotated[float, Meta(ge=0, le=1000)]

ClustererName = Literal[
    "best_first", "supp_bf", "supp_bf_1", "supp_bf_2", "closest_first", "aggressive_merge", "supp_entity"
]
SieveRule = Literal["exact", "partial", "abbreviation", "spelling"]
SingletonMode = Literal["off", "trained", "gold"]
SingletonThreshold = Share | Literal["own"] | None
MentionMode = Literal["gold", "predicted"]
Coverage = Literal["all", "chains", "entities", "some"]
Selection = Literal["conll", "pronouns"]
CorpusName = Literal[
    "sample",
    "carnatic",
    "idnews",
    "coin",
    "gum",
    "litbank",
    "gap",
    "indocoref",
    "indosum",
    "excerpts",
    "hard_excerpts",
    "written",
    "everyday",
    "files",
]


class Settings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class Data(Settings, frozen=True):
    name: CorpusName
    language: str | None
    train: str | None
    dev: str | None
    test: str | None
    format: str | None
    dev_fraction: Annotated[float, Meta(gt=0, lt=1)]
    train_on_dev: bool
    folds: Annotated[int, Meta(ge=2)] | None
    fold: Natural
    max_documents: Count | None
    max_scored: Count | None
    unlabelled: tuple[str, ...] | str
    window: Count | None
    warm_start: bool
    without: tuple[str, ...]
    weight: Annotated[float, Meta(gt=0, le=100)]
    convention: str | None
    coverage: Coverage

    @property
    def unlabelled_sources(self) -> tuple[str, ...]:
        return (self.unlabelled,) if isinstance(self.unlabelled, str) else self.unlabelled


class Vectors(Settings, frozen=True):
    source: Literal["word2vec", "file", "pinned", "shipped", "huggingface", "teacher", "auto"]
    path: str | None
    dimension: Size
    max_words: Count
    epochs: Count


class Candidates(Settings, frozen=True):
    window: Count | None
    same_name: Annotated[int, Meta(ge=0, le=64)]
    mention_threshold: Annotated[float, Meta(gt=0, lt=1)]
    detector_doubt: bool = True


class Training(Settings, frozen=True):
    epochs: Count
    patience: Count
    learning_rate: Annotated[float, Meta(gt=0, le=10)]
    transformer_learning_rate: Rate
    weight_decay: Weight
    batch_tokens: Count
    average: Rate
    loss: str
    pairs: Literal["all", "soon", "suherik"]
    max_mentions: Annotated[int, Meta(ge=2)]
    retokenize: bool
    max_tokens: Annotated[int, Meta(ge=16, le=2048)] = 2048
    max_gradient: Annotated[float, Meta(gt=0)] = 1.0
    restyle: Share = 0.0
    tag_weight: Weight = 0.0
    type_weight: Weight = 0.0
    pronoun_weight: Weight = 0.0
    name_weight: Weight = 0.0
    optimizer: Literal["adamw", "muon"] = "adamw"

    def __post_init__(self) -> None:
        if self.loss == "ranking" and self.pairs != "all":
            raise ValueError(f"training.pairs={self.pairs} needs training.loss=cross_entropy")


class Distillation(Settings, frozen=True):
    teacher: str | None
    cache: str | None
    workers: Count
    scheduler: str | None
    min_pronouns: Annotated[float, Meta(ge=0, le=100)]
    max_passages: Count | None
    hard_cases: Annotated[float, Meta(ge=0, le=100)]
    review: bool
    gold_repeats: Count
    state_weight: Weight
    conventions: dict[str, Share]

    def __post_init__(self) -> None:
        if sum(self.conventions.values()) > 1:
            raise ValueError("the shares of distillation.conventions add up to more than 1")


class Clustering(Settings, frozen=True, omit_defaults=True):
    name: ClustererName
    threshold: Share | None
    weight: Share
    k: Share
    conf_thresh: Share
    members: Annotated[int, Meta(ge=2, le=64)]
    tune: bool
    weights: dict[str, Annotated[float, Meta(ge=-100, le=100)]] | None = None  # supp_entity's, once they are fitted


class Calibration(Settings, frozen=True):
    """From the signs of `entities.confidence` to the probability that an edit is right."""

    weights: dict[str, Annotated[float, Meta(ge=-100, le=100)]]
    min_probability: Share  # edits below it are not made by default


class Decoding(Settings, frozen=True):
    """Everything between link probabilities and clusters or edits, with each choice made."""

    clustering: Clustering
    singletons: SingletonMode
    singleton_threshold: Share
    sieve: tuple[SieveRule, ...]
    calibration: Calibration | None = None
    spare_names: bool = False
    spare_antecedents: bool = False

    @property
    def rules(self) -> tuple[SieveRule, ...]:
        """Those whose links are read."""
        return (*self.sieve, "exact") if self.spare_names and "exact" not in self.sieve else self.sieve


class Given(Settings, frozen=True):
    """The dotted names of the settings that someone chose."""

    own: tuple[str, ...]  # for this job: each must take effect
    shared: tuple[str, ...]  # for several jobs, of which some may have no use for them
    presets: frozenset[str]  # those of `shared` that only a shipped experiment file sets
    defaults: dict[str, str]  # each setting that takes its value from another, and that other


class Job(Settings, frozen=True):
    given: Given
    data: Data
    allow_seen: bool
    output_dir: str | None
    overwrite: bool
    device: Annotated[str, Meta(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
    threads: Count | None
    singleton_threshold: SingletonThreshold
    spare_names: bool | None
    spare_antecedents: bool | None


class TrainJob(Job, frozen=True):
    seed: Annotated[int, Meta(ge=0, lt=2**32)]
    mix: dict[str, Data]
    select_by: Selection
    mentions: MentionMode
    model: AnyModel
    training: Training
    singletons: SingletonMode
    singleton_model: AnyModel
    singleton_training: Training
    singleton_from: str | None
    detector: AnyModel
    detector_training: Training
    detector_from: str | None
    vectors: Vectors
    candidates: Candidates
    clustering: Clustering
    sieve: tuple[SieveRule, ...] | Literal["auto", "off"]
    distillation: Distillation
    init: str | None
    warm_start: bool
    skip_finished: bool

    def __post_init__(self) -> None:
        tuned = self.clustering.threshold is None or self.singleton_threshold in (None, "own") or self.sieve == "auto"
        if self.data.train_on_dev and (tuned or self.clustering.tune):
            raise ValueError(
                "data.train_on_dev leaves nothing to tune on: set clustering.threshold, singleton_threshold and sieve"
            )


class EvaluateJob(Job, frozen=True):
    """None keeps what the model was saved with."""

    checkpoint: str
    encoder: str | None
    split: Literal["dev", "test"]
    as_typed: bool
    clustering: dict[str, Any]  # the fields of Clustering
    mentions: MentionMode | None
    singletons: SingletonMode | None
    sieve: tuple[SieveRule, ...] | Literal["auto", "off"] | None


_INCIDENTAL = ("given", "output_dir", "overwrite", "skip_finished", "device", "threads")


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return flat


def flat_settings(job: Job) -> dict[str, Any]:
    """Every setting that may bear on the result, by its dotted name."""
    return flatten({name: value for name, value in json.decode(json.encode(job)).items() if name not in _INCIDENTAL})
