"""A trained model: its networks, and the settings that turn their scores into clusters."""

from dataclasses import dataclass, field

import torch

from coref_cnn.errors import CorefError
from coref_cnn.nn.network import Network
from coref_cnn.settings import Candidates, Decoding, MentionMode

_CPU = torch.device("cpu")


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
    device: torch.device = _CPU

    @property
    def networks(self) -> list[Network]:
        roles = [self.linker, self.singletons, self.detector, *self.members]
        return list(dict.fromkeys(network for network in roles if network is not None))

    def to(self, device: torch.device) -> "Model":
        self.device = device
        for network in self.networks:
            network.to(device).eval()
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
