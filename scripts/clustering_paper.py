"""Table 2 and Figure 2 of Ross and Bhattacharyya, by five-fold cross-validation on idnews and COIN."""

from argparse import Namespace
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from msgspec.structs import replace
from runs import Run, execute_all, main, parser

from coref_cnn.clustering.choice import CHOICES, paper_settings
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import load_corpus
from coref_cnn.evaluation.link_errors import ANAPHOR_TYPES, SIDES, tally
from coref_cnn.evaluation.matching import label
from coref_cnn.evaluation.metrics import CONLL_METRICS, Counts, count, summarize
from coref_cnn.evaluation.significance import compare_counts
from coref_cnn.evaluation.tables import markdown, spread
from coref_cnn.features.sieve import rules_named
from coref_cnn.languages import get_language
from coref_cnn.models.checkpoint import load_model, save_model
from coref_cnn.training.development import Development
from coref_cnn.training.outputs import MODEL
from coref_cnn.training.run import prepare_device
from coref_cnn.training.scored_split import score_split
from coref_cnn.training.stages import Stages
from coref_cnn.training.tuning import best_threshold, tune

PAPERS_CLASSIFIERS = ("mlp", "svm")  # only these get the members that supp_bf_2 needs: nine more CNNs are too dear
CLASSIFIERS = (*PAPERS_CLASSIFIERS, "proposed")
ERROR_CLUSTERERS = ("best_first", "supp_bf")
FOLDS = 5
# An epoch of COIN has three times the steps of one of idnews.
RECIPES = {("coin", "proposed"): ["training.epochs=3"]}

_corpus = cache(load_corpus)


def measure_clusterers(members_from: Path | None, job: TrainJob) -> dict[str, Any]:
    """For each clusterer, its development score and the counts of each test document.

    The first seed's model is saved: the other seeds borrow its members, if it has any.
    """
    corpus, device = _corpus(job.data, job.data.language), prepare_device(job)
    with TemporaryDirectory() as progress:
        model = Stages(job, [corpus], device, Path(progress), lambda *_: None).train()
    if members_from:
        model.members = load_model(members_from).members
    else:
        save_model(model, Path(str(job.output_dir), MODEL))
    model.to(device)
    scored, test = (score_split(model, corpus, split, job.mentions == "gold") for split in ("dev", "test"))
    dev = Development([scored])
    tuned = tune(dev, replace(model.decoding, sieve=rules_named(job.sieve)), 0.0, job.sieve == "auto")
    figures: dict[str, Any] = {"sieve": tuned.sieve}
    for name in (name for name in CHOICES if model.members or name != "supp_bf_2"):
        _, decoding = best_threshold(dev, replace(tuned, clustering=paper_settings(name, threshold=None)))
        pairs = [(key, result.document) for key, result in zip(test.keys, test.results(decoding), strict=True)]
        figures[name] = {
            "dev": best_threshold(dev, decoding)[0],
            "threshold": decoding.clustering.threshold,
            "test": {metric: own.tolist() for metric, own in count(label(pairs, False), False, CONLL_METRICS).items()},
        }
    return figures


def measure_errors(run: Run, job: TrainJob) -> dict[str, Any]:
    """The link errors of a finished run's saved model on its held-out fold, with that run's sieve and thresholds."""
    model = load_model(run.folder)
    model.members = []  # only supp_bf_2 reads them
    model.to(prepare_device(job))
    test = score_split(model, _corpus(job.data, job.data.language), "test", job.mentions == "gold")
    figures = {}
    for name in ERROR_CLUSTERERS:
        clustering = paper_settings(name, run.results[name]["threshold"])
        results = test.results(replace(model.decoding, sieve=tuple(run.results["sieve"]), clustering=clustering))
        pairs = zip(test.keys, (result.document for result in results), strict=True)
        figures[name] = tally(pairs, get_language(model.language))
    return figures


def plan(arguments: Namespace) -> tuple[dict[tuple[str, str, str], list[Run]], list[list[Run]]]:
    """Each row's runs, seed by seed, and the stages in which they can be run."""
    rows: dict[tuple[str, str, str], list[Run]] = {}
    stages: dict[tuple[bool, bool], list[Run]] = {}
    for row in product(arguments.corpora, ("gold", "predicted"), arguments.classifiers):
        corpus, mentions, model = row
        for seed, fold in product(range(1, arguments.seeds + 1), range(FOLDS)):
            folder, first = (arguments.output / "-".join(row) / f"seed-{own}-fold-{fold}" for own in (seed, 1))
            overrides = ["experiment=clustering_paper", f"data={corpus}", f"data.fold={fold}", f"seed={seed}"]
            overrides += [f"mentions={mentions}", f"model={model}", *RECIPES.get((corpus, model), [])]
            detector = arguments.output / f"{corpus}-{mentions}-{CLASSIFIERS[0]}" / first.name
            if borrows := mentions == "predicted" and folder != detector:  # a fold's runs link the same mentions
                overrides.append(f"detector_from={detector}")
            if seed > 1 or model not in PAPERS_CLASSIFIERS:
                overrides.append("clustering=best_first")
            measure = partial(measure_clusterers, first if seed > 1 else None)
            run = Run(folder, [*overrides, *arguments.overrides], measure)
            rows.setdefault(row, []).append(run)
            stages.setdefault((seed > 1, borrows), []).append(run)
    return rows, [stages[key] for key in sorted(stages)]


def plan_errors(rows: dict[tuple[str, str, str], list[Run]]) -> dict[tuple[str, str], list[Run]]:
    """For each corpus and classifier, the first seed's folds on predicted mentions. Only that seed saves its models."""
    return {
        (corpus, model): [
            Run(run.folder / "errors", run.overrides, partial(measure_errors, run)) for run in runs[:FOLDS]
        ]
        for (corpus, mentions, model), runs in rows.items()
        if mentions == "predicted"
    }


def error_cells(runs: list[Run], side: str) -> list[str]:
    """For each anaphor type, best-first's errors over the folds, and how many more supp_bf makes."""
    totals = (
        [sum(run.results[name][side][kind] for run in runs) for name in ERROR_CLUSTERERS] for kind in ANAPHOR_TYPES
    )
    return [f"{baseline} ({supported - baseline:+d})" for baseline, supported in totals]


def counts(runs: list[Run], clusterer: str) -> Counts:
    """Of each document of the runs' folds, summed over the seeds."""
    seeds = [runs[start : start + FOLDS] for start in range(0, len(runs), FOLDS)]
    return {
        metric: np.sum([np.concatenate([run.results[clusterer]["test"][metric] for run in own]) for own in seeds], 0)
        for metric in CONLL_METRICS
    }


def scores(runs: list[Run], clusterer: str, metric: str = "conll") -> list[float]:
    return [summarize(counts([run], clusterer))[metric]["f1"] for run in runs]


def gain(runs: list[Run], clusterer: str, baseline: str = "best_first") -> str:
    """With the p of the paper's t-test."""
    if clusterer not in runs[0].results:
        return ""
    outcome = compare_counts(counts(runs, baseline), counts(runs, clusterer))
    return f"{outcome['difference']:+.2f} (p {outcome['t_test']['p']:.2f})"


def mean_on_dev(runs: list[Run], clusterer: str) -> str:
    return f"{mean(run.results[clusterer]['dev'] for run in runs):.2f}" if clusterer in runs[0].results else ""


def tables(arguments: Namespace) -> str:
    rows, stages = plan(arguments)
    error_rows = plan_errors(rows)
    execute_all([*stages, [run for runs in error_rows.values() for run in runs]], arguments.workers)
    others, variants = list(CHOICES)[1:], ("supp_bf_1", "supp_bf_2")
    gains = [
        [*row, spread(scores(runs, "best_first")), *(gain(runs, name) for name in others)] for row, runs in rows.items()
    ]
    dynamic = [[*row, *(gain(runs, name, "supp_bf") for name in variants)] for row, runs in rows.items()]
    by_model = {
        model: [run for row in rows if row[-1] == model for run in rows[row]] for model in arguments.classifiers
    }
    on_dev = [[model, *(mean_on_dev(runs, name) for name in CHOICES)] for model, runs in by_model.items()]
    details = [
        [*row, name, *(spread(scores(runs, name, metric)) for metric in (*CONLL_METRICS, "conll"))]
        for (row, runs), name in product(rows.items(), CHOICES)
        if name in runs[0].results
    ]
    errors = [[*row, side, *error_cells(runs, side)] for side in SIDES for row, runs in error_rows.items()]
    header = ["Corpus", "Mentions", "Classifier"]
    return "\n".join(
        [
            f"CoNLL F1 on the held-out folds, singletons dropped, {arguments.seeds} seed(s): "
            "best-first, and each gain on it over all the folds' documents\n",
            markdown([[*header, *CHOICES], *gains]),
            "The gain of each dynamic λ on supp_bf\n",
            markdown([[*header, *variants], *dynamic]),
            "Mean CoNLL F1 of each classifier's runs on their development documents\n",
            markdown([["Classifier", *CHOICES], *on_dev]),
            "Link errors by anaphor type on the held-out folds, predicted mentions, seed 1: "
            "best-first's, and the change with supp_bf\n",
            markdown([["Corpus", "Classifier", "Errors", *ANAPHOR_TYPES], *errors]),
            "Each metric's F1\n",
            markdown([[*header, "Clusterer", "MUC", "B-cubed", "CEAF-e", "CoNLL"], *details]),
        ]
    )


if __name__ == "__main__":
    options = parser(__doc__, "clustering-paper")
    options.add_argument("--corpora", nargs="+", default=["idnews", "coin"])
    options.add_argument(
        "--classifiers",
        nargs="+",
        default=CLASSIFIERS,
        help=f"all use the detectors of {CLASSIFIERS[0]}",
    )
    main(tables, options)
