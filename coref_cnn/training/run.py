"""A whole training run: data, networks, tuning, saving, then testing."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Any

import torch
from msgspec import structs

from coref_cnn.common.files import read_json, write_json
from coref_cnn.config.settings import Decoding, Job, TrainJob, flat_settings
from coref_cnn.corpora import Corpus
from coref_cnn.features.sieve import rules_named
from coref_cnn.formats import count_dropped
from coref_cnn.models.checkpoint import load_model, read_manifest, save_model
from coref_cnn.models.model import choose_device
from coref_cnn.training import outputs
from coref_cnn.training.calibration import calibrate
from coref_cnn.training.dashboard import Dashboard
from coref_cnn.training.development import Development
from coref_cnn.training.effects import report_idle, require_effect
from coref_cnn.training.plan import plan_training, used_settings
from coref_cnn.training.report import measure
from coref_cnn.training.scored_split import score_split
from coref_cnn.training.stages import Stages
from coref_cnn.training.tuning import tune

logger = logging.getLogger(__name__)


def prepare_device(job: Job) -> torch.device:
    if job.threads:
        torch.set_num_threads(job.threads)
    return choose_device(job.device)


def train(job: TrainJob) -> dict[str, Any]:
    """Returns what it writes to `metrics.json`."""
    device = prepare_device(job)
    plan = plan_training(job)
    job, corpora = plan.job, plan.corpora
    require_effect(job, plan.idle)
    report_idle(job, plan.idle)
    for corpus in corpora:
        for split, documents in corpus.splits.items():
            dropped = "".join(f"; dropped {count} {what}" for what, count in count_dropped(documents).items())
            logger.info("%s: %d documents%s", corpus.title(split), len(documents), dropped)
    identity = outputs.identify(used_settings(job, plan.idle), corpora)
    with outputs.claim_for_training(job, identity) as folder:
        return _train_in(folder, job, corpora, identity, device)


def _train_in(
    folder: Path, job: TrainJob, corpora: list[Corpus], identity: dict[str, Any], device: torch.device
) -> dict[str, Any]:
    if (folder / outputs.METRICS).exists() and not job.overwrite:
        logger.info("%s is already finished", folder)
        return read_json(folder / outputs.METRICS)
    given, corpus = job.mentions == "gold", corpora[0]
    if (folder / outputs.MODEL).exists() and not job.overwrite:  # the run stopped while testing
        model = load_model(folder / outputs.MODEL).to(device)
        devs = [score_split(model, own, "dev", given) for own in corpora]
    else:
        with (
            outputs.progress_folder(folder, identity) as progress,
            closing(Dashboard(folder / outputs.EVENTS)) as board,
        ):
            model = Stages(job, corpora, device, progress, board.scalar).train().to(device)
            devs = [score_split(model, own, "dev", given) for own in corpora]
            model.decoding = _tune(job, Development(devs, job.select_by))
            start = read_manifest(job.init).decoding.calibration if job.init else None
            fitted = calibrate(model, corpora, given, devs, start)
            model.decoding = structs.replace(model.decoding, calibration=fitted.calibration)
            for point in fitted.curves():
                board.scalar(*point)
            (folder / outputs.METRICS).unlink(missing_ok=True)
            save_model(model, folder / outputs.MODEL)
            write_json(folder / outputs.SETTINGS, identity)
    logger.info("the model is in %s", folder / outputs.MODEL)
    splits = {"dev": devs[0]} | ({"test": score_split(model, corpus, "test", given)} if "test" in corpus.splits else {})
    metrics = measure(corpus, splits, model.decoding, model.fingerprints, folder)
    if job.mix:
        others = zip(job.mix, corpora[1:], devs[1:], strict=True)
        metrics["mix"] = {
            name: measure(own, {"dev": dev}, model.decoding, model.fingerprints)["dev"] for name, own, dev in others
        }
    with closing(Dashboard(folder / outputs.EVENTS)) as board:
        board.curves(devs[0])
        board.hyperparameters(dict.fromkeys(flat_settings(job)) | identity, metrics)
    write_json(folder / outputs.METRICS, metrics)
    return metrics


def _tune(job: TrainJob, dev: Development) -> Decoding:
    decoding = Decoding(
        clustering=job.clustering,
        singletons=job.singletons,
        singleton_threshold=0.0,
        sieve=rules_named(job.sieve),
        spare_names=bool(job.spare_names),
        spare_antecedents=bool(job.spare_antecedents),
    )
    return tune(dev, decoding, job.singleton_threshold, job.sieve == "auto")
