"""Tables I to IV of Auliarachman and Purwarianti, on idnews."""

from argparse import Namespace
from collections.abc import Sequence
from itertools import product

from runs import Run, execute_all, main, parser

from coref_cnn.evaluation.tables import markdown, spread

GROUPS = ("words", "context", "mention_features")
COMBINATIONS = [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2), (0, 1, 2)]  # the paper's feature groups 1 to 7
MODELS, PAIRS, EXCLUSIONS = ("wu_ma", "proposed"), ("all", "suherik"), ("off", "trained", "gold")
METRICS = ("muc", "bcub", "ceafe", "conll")

# The paper's own figures, to print beside ours.
PAPER_SINGLETON_F1 = {"wu_ma": (68, 49, 69, 67, 68, 70, 71), "proposed": (68, 46, 69, 67, 69, 68, 62)}
PAPER_BASELINES = {"random": 7.00, "rules": 44.97, "tree": 60.22}
PAPER_CONLL = {
    ("wu_ma", "all"): (29.55, 52.31, 71.84),
    ("wu_ma", "suherik"): (40.34, 52.93, 70.95),
    ("proposed", "all"): (67.37, 63.27, 75.95),
    ("proposed", "suherik"): (55.91, 55.43, 77.49),
}


def tables(arguments: Namespace) -> str:
    def seeded(name: str, *overrides: str, exclusions: Sequence[str] = ()) -> list[Run]:
        variants = {mode: [f"singletons={mode}"] for mode in exclusions}
        return [
            Run(
                arguments.output / name / f"seed-{seed}",
                [*(item.replace("{seed}", str(seed)) for item in overrides), f"seed={seed}", *arguments.overrides],
                variants,
            )
            for seed in range(1, arguments.seeds + 1)
        ]

    singletons = {
        (model, number): seeded(
            f"singletons-{model}-{number}",
            "experiment=cnn_paper_singletons",
            f"singleton_model={model}",
            *(f"singleton_model.{group}={index in chosen}" for index, group in enumerate(GROUPS)),
        )
        for model, (number, chosen) in product(MODELS, enumerate(COMBINATIONS, 1))
    }
    baselines = {name: seeded(name, "experiment=cnn_paper_baselines", f"model={name}") for name in PAPER_BASELINES}
    best_singletons = f"singleton_from={arguments.output}/singletons-wu_ma-7/seed-{{seed}}"  # as in the paper
    systems = {
        (model, pairs): seeded(
            f"{model}-{pairs}",
            "experiment=cnn_paper",
            f"model={model}",
            f"training.pairs={pairs}",
            best_singletons,
            exclusions=("off", "gold"),
        )
        for model, pairs in product(MODELS, PAIRS)
    }
    for title, group in (("Table I", singletons), ("Baselines", baselines), ("Tables III and IV", systems)):
        execute_all([run for runs in group.values() for run in runs], arguments.workers, title)

    def classifier(runs: list[Run], split: str, name: str) -> str:
        return spread([run.metrics()[split]["singleton_classifier"][name] for run in runs])

    def scores(runs: list[Run], variant: str = "") -> list[str]:
        return [spread([run.metrics(variant)["test"][metric]["f1"] for run in runs]) for metric in METRICS]

    measures = ("non_singleton_f1", "singleton_f1", "weighted_f1", "nya_accuracy", "name_accuracy")
    first = [
        [
            "Sizes",
            "Groups",
            "Dev non-singleton F1",
            "Non-singleton F1",
            "Singleton F1",
            "Weighted F1",
            "-nya accuracy",
            "Name accuracy",
            "Paper's non-singleton F1",
        ]
    ]
    for (model, number), runs in singletons.items():
        ours = [classifier(runs, "dev", measures[0]), *(classifier(runs, "test", name) for name in measures)]
        first.append([model, str(number), *ours, str(PAPER_SINGLETON_F1[model][number - 1])])
    second = [["Model", "Pairs", "Singleton exclusion", "MUC", "B-cubed", "CEAF-e", "CoNLL", "Paper's CoNLL"]]
    for name, runs in baselines.items():
        second.append(
            [name, "suherik" if name == "tree" else "all", "off", *scores(runs), f"{PAPER_BASELINES[name]:.2f}"]
        )
    for system, runs in systems.items():
        for mode, paper in zip(EXCLUSIONS, PAPER_CONLL[system], strict=True):
            label = "gold (oracle)" if mode == "gold" else mode
            second.append([*system, label, *scores(runs, "" if mode == "trained" else mode), f"{paper:.2f}"])
    protocol = f"idnews test, gold mentions, singletons dropped; mean ± standard deviation of {arguments.seeds} seeds"
    return f"Table I ({protocol})\n\n{markdown(first)}\nTables II to IV ({protocol})\n\n{markdown(second)}"


if __name__ == "__main__":
    main(tables, parser(__doc__, "cnn-paper", seeds=3))
