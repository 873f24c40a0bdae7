"""Table 2 of Ross and Bhattacharyya, by five-fold cross-validation on idnews and COIN."""

from argparse import Namespace
from itertools import product
from statistics import mean

from runs import Run, execute_all, main, parser

from coref_cnn.clustering.choice import CHOICES
from coref_cnn.evaluation.significance import compare
from coref_cnn.evaluation.tables import markdown, spread
from coref_cnn.formats import read_documents

CLASSIFIERS = ("mlp", "svm", "proposed")
FOLDS = 5


def tables(arguments: Namespace) -> str:
    repeats = list(product(range(1, arguments.seeds + 1), range(FOLDS)))
    variants = {name: [f"clustering={name}"] for name in CHOICES}
    rows: dict[tuple[str, str, str], list[Run]] = {}
    for corpus, mentions, model in product(arguments.corpora, ("gold", "predicted"), CLASSIFIERS):
        rows[corpus, mentions, model] = []
        for index, (seed, fold) in enumerate(repeats):
            overrides = [
                "experiment=clustering_paper",
                f"data={corpus}",
                f"data.fold={fold}",
                f"seed={seed}",
                f"mentions={mentions}",
                f"model={model}",
            ]
            if mentions == "predicted" and model != CLASSIFIERS[0]:  # all three link the same detected mentions
                overrides.append(f"detector_from={rows[corpus, mentions, CLASSIFIERS[0]][index].folder}")
            folder = arguments.output / f"{corpus}-{mentions}-{model}" / f"seed-{seed}-fold-{fold}"
            rows[corpus, mentions, model].append(Run(folder, [*overrides, *arguments.overrides], variants))
    for model in CLASSIFIERS:
        execute_all([run for row, runs in rows.items() if row[2] == model for run in runs], arguments.workers, model)

    def scores(runs: list[Run], clusterer: str, split: str, metric: str = "conll") -> list[float]:
        return [run.metrics(clusterer)[split][metric]["f1"] for run in runs]

    def p_value(runs: list[Run], clusterer: str) -> str:
        """The paper's t-test against best-first, on the first seed's folds together."""
        files = ("key.jsonl", "best_first/predictions.jsonl", f"{clusterer}/predictions.jsonl")
        key, baseline, other = (
            [doc for run in runs[:FOLDS] for doc in read_documents(run.folder / file)] for file in files
        )
        return f"{compare(key, baseline, other)['t_test']['p']:.2f}"

    def gain(runs: list[Run], clusterer: str) -> str:
        difference = mean(scores(runs, clusterer, "test")) - mean(scores(runs, "best_first", "test"))
        return f"{difference:+.2f} (p {p_value(runs, clusterer)})"

    others = list(CHOICES)[1:]
    gains = [
        [*row, spread(scores(runs, "best_first", "test")), *(gain(runs, name) for name in others)]
        for row, runs in rows.items()
    ]
    everything = [run for runs in rows.values() for run in runs]
    details = [
        [*row, name, *(spread(scores(runs, name, "test", metric)) for metric in ("muc", "bcub", "ceafe", "conll"))]
        for (row, runs), name in product(rows.items(), CHOICES)
    ]
    header = ["Corpus", "Mentions", "Classifier"]
    return "\n".join(
        [
            f"CoNLL F1 on the held-out folds, singletons dropped, {arguments.seeds} seed(s): "
            "best-first, and each gain on it\n",
            markdown([[*header, *CHOICES], *gains]),
            "Mean CoNLL F1 of all those runs on their development documents\n",
            markdown([list(CHOICES), [f"{mean(scores(everything, name, 'dev')):.2f}" for name in CHOICES]]),
            "Each metric's F1\n",
            markdown([[*header, "Clusterer", "MUC", "B-cubed", "CEAF-e", "CoNLL"], *details]),
        ]
    )


if __name__ == "__main__":
    options = parser(__doc__, "clustering-paper", seeds=1)
    options.add_argument("--corpora", nargs="+", default=["idnews", "coin"])
    main(tables, options)
