"""Tables I to IV of Auliarachman and Purwarianti, on idnews, and their network under our defaults."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from runs import Run, execute_all, main, parser

from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import paper_settings
from coref_cnn.config.settings import Decoding, SingletonMode, TrainJob
from coref_cnn.corpora import load_corpus
from coref_cnn.evaluation.scoring import score
from coref_cnn.evaluation.tables import markdown, spread
from coref_cnn.models.checkpoint import load_model
from coref_cnn.resolving.decoding import excluded
from coref_cnn.training.development import Development
from coref_cnn.training.run import prepare_device, train
from coref_cnn.training.scored_split import ScoredSplit, score_split
from coref_cnn.training.tuning import LINK_THRESHOLDS, tune

GROUPS = ("words", "context", "mention_features")
COMBINATIONS = [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2), (0, 1, 2)]  # the paper's feature groups 1 to 7
ALL_GROUPS = len(COMBINATIONS)
MODELS, PAIRS, LOSSES = ("wu_ma", "proposed"), ("all", "suherik"), ("ranking", "cross_entropy")
METRICS = {"muc": "MUC", "bcub": "B-cubed", "ceafe": "CEAF-e", "conll": "CoNLL"}
SINGLETON_MEASURES = {
    "non_singleton_f1": "Non-singleton F1",
    "singleton_f1": "Singleton F1",
    "weighted_f1": "Weighted F1",
    "nya_accuracy": "-nya accuracy",
    "name_accuracy": "Name accuracy",
}
SINGLETON_EPOCHS = {"wu_ma": 6, "proposed": 12}
TEST_TUNED = "CoNLL, threshold chosen on test"
DECODINGS = {
    "default": "The defaults",
    "off": "No exclusion",
    "sparing": "The proposed classifier, sparing names and antecedents",
    "proposed": "The proposed classifier, sparing nothing",
    "wu_ma": "The wu_ma classifier, sparing nothing, as in the paper",
}

# The paper's own figures, to print beside ours.
PAPER_SINGLETON_F1 = {"wu_ma": (68, 49, 69, 67, 68, 70, 71), "proposed": (68, 46, 69, 67, 69, 68, 62)}
PAPER_BASELINES = {"random": 7.00, "rules": 44.97, "tree": 60.22}
PAPER_EXCLUSIONS = {"off": "off", "wu_ma": "trained", "gold": "gold (oracle)"}
PAPER_CONLL = {
    ("wu_ma", "all"): (29.55, 52.31, 71.84),
    ("wu_ma", "suherik"): (40.34, 52.93, 70.95),
    ("proposed", "all"): (67.37, 63.27, 75.95),
    ("proposed", "suherik"): (55.91, 55.43, 77.49),
}


def figures(test: ScoredSplit, decoding: Decoding) -> dict[str, float]:
    scores = score(test.keys, [result.document for result in test.results(decoding)])
    table = Links.concatenate(test.tables(decoding))
    tuned = max(test.conll(table, replace(decoding.clustering, threshold=value)) for value in LINK_THRESHOLDS)
    found = {metric: scores[metric]["f1"] for metric in METRICS} | {"test_tuned": tuned}
    if decoding.singletons == "trained":
        gone = np.concatenate([excluded(scored, decoding) for scored in test.scored])
        found |= {"excluded": 100 * gone.mean(), "wrongly_excluded": 100 * gone[test.is_coreferent].mean()}
    return found


def measure_linker(wu_ma: Path | None, job: TrainJob) -> dict[str, Any]:
    """Test figures as the job decodes; then with no sieve: alone, after the oracle, and after each classifier.

    A network brings the proposed classifier, and `wu_ma` is the folder of the other. A baseline has neither.
    """
    train(job)
    corpus, model = load_corpus(job.data, "id"), load_model(str(job.output_dir)).to(prepare_device(job))

    def scored() -> list[ScoredSplit]:
        return [score_split(model, corpus, split, True) for split in ("dev", "test")]

    def without_sieve(exclusion: SingletonMode, sparing: bool = False) -> dict[str, float]:
        decoding = replace(
            model.decoding,
            clustering=paper_settings("best_first", None),
            singletons=exclusion,
            sieve=(),
            spare_names=sparing,
            spare_antecedents=sparing,
        )
        return figures(test, tune(Development([dev]), decoding, "own", choose_rules=False))

    dev, test = scored()
    found = {"default": figures(test, model.decoding), "off": without_sieve("off"), "gold": without_sieve("gold")}
    if wu_ma:
        found |= {"proposed": without_sieve("trained"), "sparing": without_sieve("trained", sparing=True)}
        model.singletons = load_model(wu_ma).to(model.device).singletons
        dev, test = scored()
        found["wu_ma"] = without_sieve("trained")
    return found


def measure_singletons(job: TrainJob) -> dict[str, Any]:
    metrics = train(job)
    return {split: metrics[split]["singleton_classifier"] for split in ("dev", "test")}


def cells(runs: list[Run], part: str, *names: str) -> list[str]:
    return [spread([run.results[part][name] for run in runs]) for name in names]


def tables(arguments: Namespace) -> str:
    few, many = arguments.seeds, max(arguments.seeds, arguments.main_seeds)

    def run(name: str, seed: int, measure: Callable[[TrainJob], dict[str, Any]], *overrides: str) -> Run:
        folder = arguments.output / name / f"seed-{seed}"
        return Run(folder, [*overrides, f"seed={seed}", *arguments.overrides], measure)

    def classifier(model: str, number: int, seed: int) -> Run:
        groups = (f"singleton_model.{name}={index in COMBINATIONS[number - 1]}" for index, name in enumerate(GROUPS))
        overrides = [f"singleton_model={model}", f"singleton_training.epochs={SINGLETON_EPOCHS[model]}", *groups]
        name = f"singletons-{model}-{number}"
        return run(name, seed, measure_singletons, "experiment=cnn_paper_singletons", *overrides)

    def system(model: str, pairs: str, loss: str, seed: int) -> Run:
        """With every default but these, so that one network serves both the paper's tables and ours."""
        folders = {name: classifier(name, ALL_GROUPS, seed).folder for name in MODELS}
        overrides = [f"model={model}", f"loss={loss}", f"training.pairs={pairs}"]
        overrides += ["data=idnews", f"singleton_from={folders['proposed']}"]
        return run(f"{model}-{pairs}-{loss}", seed, partial(measure_linker, folders["wu_ma"]), *overrides)

    def baseline(name: str, seed: int) -> Run:
        return run(name, seed, partial(measure_linker, None), "experiment=cnn_paper_baselines", f"model={name}")

    def seeded(make: Callable[..., Run], seeds: int, *row: Any) -> list[Run]:
        return [make(*row, seed) for seed in range(1, seeds + 1)]

    whole = {(model, ALL_GROUPS): seeded(classifier, many, model, ALL_GROUPS) for model in MODELS}
    parts = {row: seeded(classifier, few, *row) for row in product(MODELS, range(1, ALL_GROUPS))}
    ours = {loss: seeded(system, many, "proposed", "all", loss) for loss in LOSSES}
    others = {row: seeded(system, few, *row, "cross_entropy") for row in PAPER_CONLL if row != ("proposed", "all")}
    baselines = {name: seeded(baseline, few, name) for name in PAPER_BASELINES}
    stages: list[list[Mapping[Any, list[Run]]]] = [[whole], [ours, others, baselines, parts]]
    execute_all([[run for rows in own for runs in rows.values() for run in runs] for own in stages], arguments.workers)
    sections = {
        "Table I": singleton_table(whole | parts),
        "Tables II to IV": coreference_table(baselines, others | {("proposed", "all"): ours["cross_entropy"]}),
        "proposed, with our defaults and with each singleton classifier": exclusion_table(ours),
    }
    protocol = "idnews test, gold mentions, singletons dropped; mean ± standard deviation of the seeds"
    return "\n".join(f"{title} ({protocol})\n\n{markdown(rows)}" for title, rows in sections.items())


def singleton_table(classifiers: Mapping[tuple[str, int], list[Run]]) -> list[list[Any]]:
    rows: list[list[Any]] = [
        ["Sizes", "Groups", "Seeds", "Dev non-singleton F1", *SINGLETON_MEASURES.values(), "Paper's non-singleton F1"]
    ]
    for model in MODELS:
        for number, paper in enumerate(PAPER_SINGLETON_F1[model], 1):
            runs = classifiers[model, number]
            ours = [*cells(runs, "dev", "non_singleton_f1"), *cells(runs, "test", *SINGLETON_MEASURES)]
            rows.append([model, number, len(runs), *ours, paper])
    return rows


def coreference_table(
    baselines: Mapping[str, list[Run]], systems: Mapping[tuple[str, str], list[Run]]
) -> list[list[Any]]:
    def row(model: str, pairs: str, exclusion: str, runs: list[Run], paper: float) -> list[Any]:
        ours = cells(runs, exclusion, *METRICS, "test_tuned")
        return [model, pairs, PAPER_EXCLUSIONS[exclusion], len(runs), *ours, f"{paper:.2f}"]

    rows = [["Model", "Pairs", "Singleton exclusion", "Seeds", *METRICS.values(), TEST_TUNED, "Paper's CoNLL"]]
    for name, paper in PAPER_BASELINES.items():
        rows.append(row(name, "suherik" if name == "tree" else "all", "off", baselines[name], paper))
    for system, papers in PAPER_CONLL.items():
        rows += [row(*system, own, systems[system], paper) for own, paper in zip(PAPER_EXCLUSIONS, papers, strict=True)]
    return rows


def exclusion_table(by_loss: Mapping[str, list[Run]]) -> list[list[Any]]:
    """Both losses' networks stand after the same classifiers, so the shares excluded are given once."""
    titles = [f"{loss}: {title}" for title in ("CoNLL", TEST_TUNED) for loss in by_loss]
    rows = [["Decoding", *titles, "% of mentions excluded", "% of non-singletons excluded"]]
    for part, title in DECODINGS.items():
        scores = [cells(runs, part, name)[0] for name in ("conll", "test_tuned") for runs in by_loss.values()]
        excludes = part not in ("default", "off")
        shares = cells(by_loss[LOSSES[0]], part, "excluded", "wrongly_excluded") if excludes else ["", ""]
        rows.append([title, *scores, *shares])
    return rows


if __name__ == "__main__":
    options = parser(__doc__, "cnn-paper")
    options.add_argument("--main-seeds", type=int, default=5, help="for proposed on all pairs, and both classifiers")
    main(tables, options)
