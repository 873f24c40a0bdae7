"""An architecture: its settings, and all that the rest of the code needs to know about it."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from torch import nn

from coref_cnn.config.settings import AnyModel, Settings
from coref_cnn.features.catalogue import Catalogue, FeatureSet
from coref_cnn.features.mention_features import with_entity_types
from coref_cnn.vectors.table import VectorTable

Task = Literal["detect", "singletons", "link", "types"]
# Whether it applies; patterns for the names of settings; why they then have no effect.
IdleRule = tuple[object, str, str]


class Blueprint(Settings, frozen=True):
    """What a model folder says of one network."""

    architecture: AnyModel
    tasks: tuple[Task, ...]
    entity_types: tuple[str, ...]  # annotated ones, which are inputs with gold mentions
    conventions: tuple[str, ...]  # the ways of annotating that it has learned; the first is its default

    def mention_numbers(self) -> FeatureSet:
        return with_entity_types(self.architecture.feature_set("mention"), self.entity_types)


class Saved(NamedTuple):
    """What a network that is being loaded can read."""

    file: Callable[[str], bytes]  # one of those that its parts' `files` gave
    encoder: str | Path | None  # a folder with pretrained files, if the user named one


class Architecture(Settings, frozen=True, tag_field="kind"):
    """A subclass in `coref_cnn/architectures/` is found by its tag, which settings call `kind`."""

    name: str
    features: dict[str, tuple[str, ...]]  # the names in each group

    catalogues: ClassVar[Mapping[str, Catalogue]] = {}  # that each group chooses from
    uses: ClassVar[tuple[str, ...]] = ("model",)  # the settings that it can be: also singleton_model, or detector
    adjustable: ClassVar[tuple[str, ...]] = (
        "dropout",
    )  # fine-tuning may change these: no weight's shape depends on them

    def __post_init__(self) -> None:
        if self.features.keys() != self.catalogues.keys():
            raise ValueError(f"`features` must have the groups {', '.join(self.catalogues)}")
        for group, names in self.features.items():
            if not 0 < len(self.feature_set(group)) == len(names):
                raise ValueError(f"features.{group} must list one feature or more, each once")

    def feature_set(self, group: str) -> FeatureSet:
        return self.catalogues[group].select(self.features[group])

    def modules(self, blueprint: Blueprint, table: VectorTable | None, saved: Saved | None) -> dict[str, nn.Module]:
        """The encoder and the heads for the blueprint's tasks, under the names that `Network` has for them."""
        raise NotImplementedError

    @property
    def default_vectors(self) -> Literal["word2vec", "pinned", "shipped"] | None:
        """What `vectors=auto` means. None if it reads no table."""
        return "word2vec"

    @property
    def recipe(self) -> str:
        """The value of `model=` whose training settings suit it."""
        return self.name

    @property
    def has_pretrained_weights(self) -> bool:
        """Whether `training.transformer_learning_rate` applies."""
        return False

    @property
    def has_pinned_files(self) -> bool:
        """Whether its folder leaves out pretrained files, which `encoder=` can name."""
        return False

    def can_start_from(self, other: "Architecture") -> bool:
        """Whether the weights of `other` fit, for a warm start."""
        return False

    def idle_rules(self) -> Iterator[IdleRule]:
        """Its settings that can have no effect, and so are refused."""
        return iter(())
