"""A trained model: its networks, and the settings that turn their scores into clusters."""

from dataclasses import dataclass, field

import torch

from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import Candidates, Decoding, MentionMode, Settings
from coref_cnn.models.fingerprints import Fingerprints
from coref_cnn.nn.network import Network

_CPU = torch.device("cpu")


class TrainingData(Settings, frozen=True):
    """One corpus that a model, or the model that it started from, has learned."""

    name: str
    documents: int
    tokens: int
    weight: float
    convention: str | None
    without: tuple[str, ...]


@dataclass
class Model:
    """One network may fill several roles."""

    language: str
    mentions: MentionMode  # what it was trained on
    candidates: Candidates
    decoding: Decoding
    linker: Network | None = None
    singletons: Network | None = None
    detector: Network | None = None
    members: list[Network] = field(default_factory=list)  # the classifiers whose variance supp_bf_2 reads
    training_data: tuple[TrainingData, ...] = ()
    fingerprints: Fingerprints = field(default_factory=Fingerprints)  # also of what its sources have read
    device: torch.device = _CPU

    @property
    def networks(self) -> list[Network]:
        roles = [self.linker, self.singletons, self.detector, *self.members]
        return list(dict.fromkeys(network for network in roles if network is not None))

    def convention(self, wanted: str) -> str:
        """The one that the linker follows when this is asked for."""
        known = self.linker.blueprint.conventions if self.linker else ()
        return wanted if wanted in known else next(iter(known), "")

    @property
    def counts_doubt(self) -> bool:
        """Whether the detector's doubt about two mentions lowers their link. A linker that detects was trained so."""
        return self.candidates.detector_doubt or (self.linker is not None and "detect" in self.linker.tasks)

    def to(self, device: torch.device) -> "Model":
        """Make ready for resolving."""
        self.device = device
        for network in self.networks:
            network.place(device, training=False)
        return self


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if name != "cpu" and not (
        kind == "cuda" and (index or "0").isdecimal() and int(index or 0) < torch.cuda.device_count()
    ):
        raise CorefError(f"the device {name!r} is not available; choose auto, cpu, or a CUDA GPU that exists")
    return torch.device(name)
