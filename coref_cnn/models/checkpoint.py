"""The model folder: JSON and safetensors, with no pickle and no class path."""

from functools import cache, partial
from pathlib import Path
from typing import Annotated
from zlib import crc32

import msgspec
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from coref_cnn.architectures import read_architecture
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import atomic
from coref_cnn.config.settings import AnyModel, Candidates, Decoding, MentionMode
from coref_cnn.models.fingerprints import Fingerprints
from coref_cnn.models.folder import MANIFEST, find_model
from coref_cnn.models.migration import FORMAT_VERSION, migrate
from coref_cnn.models.model import Model, TrainingData
from coref_cnn.nn.architecture import Blueprint, Saved
from coref_cnn.nn.network import Network
from coref_cnn.vectors.table import VectorTable

_WEIGHTS = "network.safetensors"
_FITTED = "fitted."  # starts the names of a scikit-learn estimator's arrays

FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")]
Index = Annotated[int, msgspec.Meta(ge=0)]


class _SavedNetwork(msgspec.Struct, forbid_unknown_fields=True):
    blueprint: Blueprint
    vectors: FileName | None


class Manifest(msgspec.Struct, forbid_unknown_fields=True):
    format_version: int
    language: str
    mentions: MentionMode
    candidates: Candidates
    decoding: Decoding
    networks: list[_SavedNetwork]
    linker: Index  # the roles are places in `networks`
    singletons: Index | None
    detector: Index | None
    members: list[Index]
    training_data: tuple[TrainingData, ...]
    checksums: dict[FileName, int]
    fingerprints: Fingerprints

    @property
    def blueprint(self) -> Blueprint:
        return self.networks[self.linker].blueprint

    def __post_init__(self) -> None:
        if self.linker >= len(self.networks):
            raise ValueError(f"there is no network {self.linker}")


def round_weights(network: Network) -> None:
    """Weights are saved as float16. Rounding them first makes the model that is tuned the one that is saved."""
    for parameter in network.own_weights().values():
        parameter.data.copy_(parameter.data.half())


def network_tensors(network: Network) -> dict[str, torch.Tensor]:
    tensors = {name: weights.detach().half().cpu().contiguous() for name, weights in network.own_weights().items()}
    fitted = network.linker.fitted if "link" in network.tasks else {}
    return tensors | {_FITTED + name: torch.tensor(array).contiguous() for name, array in fitted.items()}


def restore_tensors(network: Network, tensors: dict[str, torch.Tensor]) -> None:
    if "link" in network.tasks:
        fitted = [name for name in tensors if name.startswith(_FITTED)]
        network.linker.fitted = {name.removeprefix(_FITTED): tensors.pop(name).numpy() for name in fitted}
    if differing := tensors.keys() ^ network.own_weights().keys():
        raise ValueError(f"the weights {min(differing)!r} are missing or unexpected")
    network.load_state_dict(tensors, strict=False)


def _own_file(folder: Path, index: int, name: str) -> Path:
    """A network's files carry its number: transformer-0.json."""
    return (folder / name).with_stem(f"{Path(name).stem}-{index}")


def save_model(model: Model, folder: Path) -> None:
    networks = model.networks

    def place(network: Network | None) -> int | None:
        return None if network is None else networks.index(network)

    with atomic(folder) as draft:
        draft.mkdir()
        for index, network in enumerate(networks):
            save_file(network_tensors(network), _own_file(draft, index, _WEIGHTS))
            if network.table:
                network.table.save(draft)
            for name, content in network.files().items():
                _own_file(draft, index, name).write_bytes(content)
        manifest = Manifest(
            FORMAT_VERSION,
            model.language,
            model.mentions,
            model.candidates,
            model.decoding,
            [_SavedNetwork(network.blueprint, network.table.name if network.table else None) for network in networks],
            linker=0,
            singletons=place(model.singletons),
            detector=place(model.detector),
            members=[networks.index(member) for member in model.members],
            training_data=model.training_data,
            checksums={file.name: crc32(file.read_bytes()) for file in sorted(draft.iterdir())},
            fingerprints=model.fingerprints,
        )
        write_manifest(manifest, draft)
        for file in draft.iterdir():
            file.chmod((draft / MANIFEST).stat().st_mode)  # safetensors makes its files private


def write_manifest(manifest: Manifest, folder: Path) -> None:
    with atomic(folder / MANIFEST) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def load_model(name: str | Path, encoder: str | Path | None = None, linker: AnyModel | None = None) -> Model:
    """`encoder` is a folder with an adapter's pretrained files, to use instead of the hub's.

    `linker` replaces the linker's architecture, to train on with more dropout, or with a further head, untrained.
    """
    folder, manifest = find_model(name), read_manifest(name)
    if linker:
        manifest.networks[manifest.linker].blueprint = msgspec.structs.replace(manifest.blueprint, architecture=linker)
    try:
        with torch.random.fork_rng(devices=[]):  # building the layers must not disturb the caller's random numbers
            torch.default_generator.manual_seed(0)
            _verify(folder, manifest)
            return _load(folder, manifest, encoder, changed=manifest.linker if linker else None)
    except CorefError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError, msgspec.DecodeError) as error:
        raise CorefError(f"{folder}: the model is damaged: {error}") from None


def read_manifest(name: str | Path) -> Manifest:
    """What a model says of itself, without loading it."""
    folder = find_model(name)
    try:
        fields = msgspec.json.decode((folder / MANIFEST).read_bytes().removeprefix(b"\xef\xbb\xbf"), type=dict)
        fields = migrate(fields, folder / MANIFEST)
        for blueprint in (network["blueprint"] for network in fields["networks"]):
            blueprint["architecture"] = read_architecture(blueprint["architecture"], "architecture")
        return msgspec.convert(fields, Manifest)
    except CorefError:
        raise
    except (OSError, ValueError, LookupError, TypeError, msgspec.DecodeError) as error:
        raise CorefError(f"{folder / MANIFEST}: the model is damaged: {error}") from None


def _verify(folder: Path, manifest: Manifest) -> None:
    for name, checksum in manifest.checksums.items():
        if not (folder / name).is_file() or crc32((folder / name).read_bytes()) != checksum:
            raise CorefError(f"{folder / name}: the model is damaged: this file is missing, incomplete or changed")


def _load(folder: Path, manifest: Manifest, encoder: str | Path | None, changed: int | None) -> Model:
    table = cache(lambda name: VectorTable.load(folder, name))

    def read(index: int, name: str) -> bytes:
        return _own_file(folder, index, name).read_bytes()

    networks = []
    for index, saved in enumerate(manifest.networks):
        if saved.vectors is None and saved.blueprint.architecture.default_vectors:
            raise ValueError(f"network {index} has no vectors")
        vectors = table(saved.vectors) if saved.vectors else None
        network = Network(saved.blueprint, vectors, Saved(partial(read, index), encoder))
        tensors = load_file(_own_file(folder, index, _WEIGHTS))
        if index == changed:
            tensors = {name: tensors.get(name, fresh) for name, fresh in network.own_weights().items()}
        restore_tensors(network, tensors)
        networks.append(network.eval())

    def role(index: int | None, task: str) -> Network | None:
        if index is not None and task not in networks[index].tasks:
            raise ValueError(f"network {index} has no head for the task {task!r}")
        return None if index is None else networks[index]

    return Model(
        manifest.language,
        manifest.mentions,
        manifest.candidates,
        manifest.decoding,
        role(manifest.linker, "link"),
        role(manifest.singletons, "singletons"),
        role(manifest.detector, "detect"),
        [networks[index] for index in manifest.members],
        manifest.training_data,
        manifest.fingerprints,
    )
