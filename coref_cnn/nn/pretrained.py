"""Getting a Hugging Face encoder: for a new model, or as a saved one describes it."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from coref_cnn.common.errors import CorefError, require_extra
from coref_cnn.nn.bert import Bert, is_bert

_WEIGHTS, _TOKENIZER = "model.safetensors", "tokenizer.json"
_TASK_PREFIX = re.compile(r"^(bert|roberta|electra)\.")  # in a file that also holds a head


class Pin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The files that an adapter was trained on, which its folder leaves out."""

    name: str  # on the hub, or a folder
    revision: str | None  # None for a folder
    sha256: dict[str, str]  # of the weights and the tokenizer


class EncoderRecord(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a model folder says of its encoder. It has a tokenizer if it holds the weights, and else a pin."""

    config: dict[str, Any]
    marks: tuple[int, int, int, int]  # the pieces for: first, separator, padding, unknown
    tokenizer: dict[str, Any] | None = None
    pin: Pin | None = None


def describe_encoder(name: str, layers: int | None, pinned: bool) -> EncoderRecord:
    require_extra("transformers", "transformer")
    from transformers import AutoConfig, AutoTokenizer

    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise CorefError(f"cannot load the transformer {name!r}: {error}") from None
    marks = (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id, tokenizer.unk_token_id)
    if None in marks:
        raise CorefError(f"{name!r} is not an encoder of the BERT or RoBERTa kind")
    if layers:
        if layers > config.num_hidden_layers:
            raise CorefError(f"model.layers is {layers}, but {name!r} has only {config.num_hidden_layers}")
        config.num_hidden_layers = layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layers]
    if not pinned:
        return EncoderRecord(_plain(config.to_dict()), marks, json.loads(tokenizer.backend_tokenizer.to_str()))
    is_local = Path(name).is_dir()
    folder = Path(name).resolve() if is_local else _download(name, None)
    checksums = {file: _checksum(folder / file) for file in (_WEIGHTS, _TOKENIZER)}
    pin = Pin(str(folder), None, checksums) if is_local else Pin(name, folder.name, checksums)
    return EncoderRecord(_plain(config.to_dict()), marks, pin=pin)


def load_encoder(
    record: EncoderRecord, weights_from: str | None = None, folder: str | Path | None = None
) -> tuple[nn.Module, Tokenizer]:
    """A pinned encoder comes from `folder`, if there is one. Another's weights are random without `weights_from`."""
    require_extra("transformers", "transformer")
    if record.pin:
        weights_from = str(_verified_folder(record.pin, folder))
        tokenizer = Tokenizer.from_file(f"{weights_from}/{_TOKENIZER}")
    else:
        tokenizer = Tokenizer.from_str(json.dumps(record.tokenizer))
    if not is_bert(record.config):
        return _their_model(record, weights_from), tokenizer
    if weights_from is None:
        return Bert(record.config), tokenizer
    with torch.device("meta"):
        model = Bert(record.config)
    if record.pin:
        weights = _mapped_weights(Path(weights_from, _WEIGHTS))
    else:
        weights = _their_model(record, weights_from).state_dict()
    try:
        model.load_state_dict({name: weights[name].float() for name in model.state_dict()}, assign=True)
    except (KeyError, RuntimeError) as error:
        raise CorefError(
            f"cannot load the transformer {weights_from!r}: missing or misshapen weights: {error}"
        ) from None
    return model, tokenizer


def _mapped_weights(file: Path) -> dict[str, Tensor]:
    """Only what is used is ever read. The embeddings are mapped apart, so that the layers can be released."""
    try:
        weights = load_file(file) | {name: rows for name, rows in load_file(file).items() if "_embeddings." in name}
    except SafetensorError as error:
        raise CorefError(f"cannot load the transformer {str(file.parent)!r}: {error}") from None
    return {
        _TASK_PREFIX.sub("", name).replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias"): values
        for name, values in weights.items()
    }


def _their_model(record: EncoderRecord, weights_from: str | None) -> nn.Module:
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.for_model(**_plain(record.config))
    options = {"trust_remote_code": False, "dtype": torch.float32}
    if weights_from is None:
        model = AutoModel.from_config(config, **options)
    else:
        try:
            with _quiet():  # it would list the layers and heads that are left out on purpose
                model = AutoModel.from_pretrained(weights_from, config=config, use_safetensors=True, **options)
        except (OSError, ValueError) as error:
            raise CorefError(f"cannot load the transformer {weights_from!r}: {error}") from None
    model.pooler = None
    return model


def _verified_folder(pin: Pin, named: str | Path | None) -> Path:
    folder = Path(named or pin.name).expanduser() if named or not pin.revision else _download(pin.name, pin.revision)
    for file in (_WEIGHTS, _TOKENIZER):
        if _checksum(folder / file) != pin.sha256[file]:
            raise CorefError(
                f"{folder / file} is not the file of {pin.name} that this model was trained on (its checksum differs); "
                + (
                    "name a folder that has the right one"
                    if named or not pin.revision
                    else "delete it to fetch it again"
                )
            )
    return folder


def _download(name: str, revision: str | None) -> Path:
    """The cache's folder for that revision. With a revision, cached files are used without a request."""
    from huggingface_hub import hf_hub_download

    try:
        files = [hf_hub_download(name, file, revision=revision) for file in (_TOKENIZER, _WEIGHTS)]
    except Exception as error:  # the hub passes on the errors of whichever HTTP library its version uses
        raise CorefError(
            f"cannot download the encoder {name} ({type(error).__name__}). Connect to the internet once, or save "
            f"{_WEIGHTS} and {_TOKENIZER} from https://huggingface.co/{name}/tree/{revision or 'main'} in a folder, "
            "and name it with --encoder or encoder="
        ) from None
    return Path(files[0]).parent


def _checksum(file: Path) -> str:
    if not file.is_file():
        raise CorefError(
            f"{file}: no such file. An adapter's encoder is a folder with {_WEIGHTS} and {_TOKENIZER}; "
            "name it with --encoder or encoder="
        )
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _plain(config: dict[str, Any]) -> dict[str, Any]:
    """The entries that only describe the network, and name no path or code to load."""
    return {
        key: value
        for key, value in config.items()
        if not key.startswith("_")
        and key not in ("auto_map", "architectures", "transformers_weights", "quantization_config")
        and "implementation" not in key
    }


@contextmanager
def _quiet() -> Iterator[None]:
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
