"""Tables in Markdown or CSV, and the table of a folder of runs."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from coref_cnn.errors import CorefError
from coref_cnn.files import read_json

_REPEATS = ("seed", "data.fold", "data.checksum")  # runs that differ only in these are averaged
_SCORES = {"MUC": "muc", "B-cubed": "bcub", "CEAF-e": "ceafe", "CoNLL": "conll"}


def markdown(rows: Sequence[Sequence[Any]]) -> str:
    """The first row is the header."""
    cells = [[re.sub(r"([\\|<>`*\[\]])", r"\\\1", " ".join(str(cell).split())) for cell in row] for row in rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in [cells[0], ["---"] * len(cells[0]), *cells[1:]])


def as_csv(rows: Sequence[Sequence[Any]]) -> str:
    """Text that a spreadsheet would run as a formula is quoted with an apostrophe."""
    out = io.StringIO()
    safe = (
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell for cell in row]
        for row in rows
    )
    csv.writer(out, lineterminator="\n").writerows(safe)
    return out.getvalue()


def spread(values: Sequence[float]) -> str:
    """The mean and the sample standard deviation."""
    return f"{mean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")


def gather(folders: Sequence[Path], separate_spread: bool) -> list[list[Any]]:
    """A row for each distinct setting of the runs below `folders`, averaged over seeds and folds."""
    runs = []
    for file in sorted({file for folder in folders for file in folder.rglob("metrics.json")}):
        metrics, settings = read_json(file), read_json(file.with_name("settings.json"))
        try:
            scores = metrics[metrics["split"]]
            labels = {
                "corpus": settings["data.name"],
                "split": f"{settings['data.folds']} folds" if settings["data.folds"] else metrics["split"],
                "mentions": scores["protocol"]["mentions"],
                "scored singletons": scores["protocol"]["singletons"],
            }
            values = [scores[metric]["f1"] for metric in _SCORES.values()]
        except (KeyError, TypeError) as error:
            raise CorefError(f"{file}: not the metrics of a run: {error} is missing") from None
        if metrics["decoding"]["singletons"] == "gold":
            settings["singletons"] = labels["oracle"] = "gold (oracle)"
        runs.append((labels, {name: value for name, value in settings.items() if name not in _REPEATS}, values))
    if not runs:
        raise CorefError(f"no finished runs below {', '.join(map(str, folders))}")
    columns = _telling_columns([settings for _, settings, _ in runs])
    if any("oracle" in labels for labels, _, _ in runs) and "singletons" not in columns:
        columns.append("singletons")
    groups = defaultdict(list)
    for labels, settings, values in runs:
        labels.pop("oracle", None)
        groups[*labels.values(), *(_text(settings.get(name, "")) for name in columns)].append(values)
    header = [
        *runs[0][0],
        *columns,
        "runs",
        *(name + end for name in _SCORES for end in ["", " sd"][: 1 + separate_spread]),
    ]

    def cells(values: Sequence[float]) -> list[Any]:
        if not separate_spread:
            return [spread(values)]
        return [round(mean(values), 2), round(stdev(values), 2) if len(values) > 1 else ""]

    return [header] + [
        [*group, len(scores), *(cell for values in zip(*scores, strict=True) for cell in cells(values))]
        for group, scores in sorted(groups.items())
    ]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _telling_columns(settings: Sequence[dict[str, Any]]) -> list[str]:
    """The settings that tell the runs apart, names first. One that follows from those before it is left out."""
    columns: list[str] = []

    def distinct(names: Sequence[str]) -> int:
        return len(
            {
                tuple(_text(run.get(name)) for name in ["data.name", "data.folds", "mentions", *names])
                for run in settings
            }
        )

    for name in sorted({name for run in settings for name in run}, key=lambda name: (not name.endswith(".name"), name)):
        if distinct([*columns, name]) > distinct(columns):
            columns.append(name)
    return columns
