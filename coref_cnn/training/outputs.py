"""A run's folder: claiming it safely, and what is written into it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from coref_cnn.corpora import Corpus
from coref_cnn.errors import CorefError
from coref_cnn.files import read_json, write_json
from coref_cnn.settings import Job, TrainJob

MODEL, METRICS, SETTINGS, PROGRESS, EVENTS = "model", "metrics.json", "settings.json", "progress", "tensorboard"
_INCIDENTAL = ("output_dir", "overwrite", "skip_finished", "device", "threads")


def flat_settings(job: Job) -> dict[str, Any]:
    """Every setting that bears on the result, by its dotted name."""

    def flatten(values: dict[str, Any], prefix: str) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, value in values.items():
            flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        return flat

    settings = flatten(json.loads(msgspec.json.encode(job)), "")
    return {name: value for name, value in settings.items() if name not in _INCIDENTAL}


def unused_folder(stem: str, marker: str) -> Path:
    folders = (Path("outputs") / (stem if index == 1 else f"{stem}-{index}") for index in count(1))
    return next(folder for folder in folders if not (folder / marker).exists())


def identify(job: TrainJob, corpus: Corpus) -> dict[str, Any]:
    """What makes two runs the same: their settings and their documents."""
    content = sha256()
    for documents in corpus.splits.values():
        for document in documents:
            content.update(repr((document.tokens, document.clusters)).encode())
    return flat_settings(job) | {"data.checksum": content.hexdigest()[:16]}


def choose_folder(job: TrainJob, identity: dict[str, Any]) -> Path:
    """The folder for this run. It may hold an unfinished run, but only the same one."""
    if job.output_dir:
        folder = Path(job.output_dir).expanduser()
    else:
        stem = f"{job.data.name}-{job.model.name}-{sha256(json.dumps(identity).encode()).hexdigest()[:8]}"
        folder = Path("outputs") / stem if job.skip_finished or job.overwrite else unused_folder(stem, METRICS)
    if folder.exists() and not folder.is_dir():
        raise CorefError(f"output_dir {folder} is a file")
    if job.overwrite:
        return folder
    advice = "choose another output_dir, or pass overwrite=true to replace it"
    for record, marks in ((folder, (MODEL, METRICS, SETTINGS)), (folder / PROGRESS, ("",))):
        if any((record / mark).exists() for mark in marks) and (previous := recorded_identity(record)) != identity:
            changed = [name for name in identity if previous and identity[name] != previous.get(name)]
            detail = f" with other settings ({', '.join(changed[:5])})" if changed else ""
            raise CorefError(f"{folder} already holds a model or a run{detail}; {advice}")
    if (folder / METRICS).exists() and not job.skip_finished:
        raise CorefError(f"{folder} already holds a finished model; {advice}")
    return folder


def recorded_identity(folder: Path) -> dict[str, Any] | None:
    return read_json(folder / SETTINGS) if (folder / SETTINGS).exists() else None


@contextmanager
def progress_folder(folder: Path, identity: dict[str, Any]) -> Iterator[Path]:
    """Where epochs are saved. It goes when training ends, or fails before the first epoch is done."""
    progress = folder / PROGRESS
    if progress.exists() and recorded_identity(progress) != identity:
        shutil.rmtree(progress)
    is_new = not folder.exists()
    write_json(progress / SETTINGS, identity)
    try:
        yield progress
    except BaseException:
        if not any(progress.glob("*.pt")) and not any(progress.glob("*.safetensors")):
            shutil.rmtree(folder if is_new and not (folder / MODEL).exists() else progress)
        raise
    shutil.rmtree(progress)
