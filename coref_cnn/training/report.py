"""A model's scores on a corpus, as `metrics.json` and as text."""

from pathlib import Path
from typing import Any

import msgspec

from coref_cnn.common.files import write_text
from coref_cnn.config.settings import Decoding
from coref_cnn.corpora import Corpus
from coref_cnn.evaluation.edits import edit_scores, format_edit_counts
from coref_cnn.evaluation.pronouns import headlines
from coref_cnn.evaluation.scoring import format_scores, score
from coref_cnn.formats import write_documents
from coref_cnn.languages import get_language
from coref_cnn.models.fingerprints import Fingerprints
from coref_cnn.training.exposure import seen_counts, seen_label
from coref_cnn.training.scored_split import ScoredSplit


def measure(
    corpus: Corpus, splits: dict[str, ScoredSplit], decoding: Decoding, read: Fingerprints, folder: Path | None = None
) -> dict[str, Any]:
    """Score each split. The last is the headline: its scores are also at the top, and its documents go to `folder`.

    Scores on documents that the model has `read` are labelled so.
    """
    metrics: dict[str, Any] = {"decoding": msgspec.to_builtins(decoding)}
    for name, split in splits.items():
        results = split.results(decoding)
        responses, language = [result.document for result in results], get_language(corpus.language)
        seen = seen_counts(read, split.keys, name)
        title = corpus.title(name) + ", annotated in part" * split.is_partial + seen_label(seen, len(split.keys))
        metrics[name] = score(split.keys, responses, language=language) | {"title": title, "seen": seen}
        metrics[name]["edits"] = edit_scores(
            split.keys, [result.reading for result in results], corpus.marks_every_chain
        )
        if (types := split.type_accuracy()) is not None:
            metrics[name]["mention_types"] = {"accuracy": types}
        if split.scored[0].coreferent is not None and not split.is_partial:
            cut = splits["dev"].best_singleton_cut()[1] if "dev" in splits else 0.5
            metrics[name]["singleton_classifier"] = split.singleton_report(cut)
    if "dev" in splits:
        metrics["dev"]["sieve_rules"] = splits["dev"].rule_precision()
    if folder:
        write_documents(split.keys, folder / "key.jsonl")
        write_text(folder / "predictions.jsonl", "".join(result.to_json() + "\n" for result in results))
    return {
        "split": name,
        **{figure: metrics[name][figure] for figure in ["conll", *headlines(metrics[name])]},
        **metrics,
    }


def format_report(metrics: dict[str, Any]) -> str:
    decoding, headline = metrics["decoding"], metrics[metrics["split"]]
    exclusion = {
        "off": "off",
        "trained": f"trained, threshold {decoding['singleton_threshold']}",
        "gold": "gold (an ORACLE: it reads the key)",
    }[decoding["singletons"]]
    lines = [
        format_scores(headline, headline["title"]),
        f"Clustering {decoding['clustering']['name']}, threshold {decoding['clustering']['threshold']}; "
        f"singleton exclusion {exclusion}; sieve {', '.join(decoding['sieve']) or 'off'}",
    ]
    if edits := headline.get("edits"):
        lines.append(f"Edits at min_probability {edits['min_probability']:g}: {format_edit_counts(edits)}")
    if classifier := headline.get("singleton_classifier"):
        values = (f"{name.replace('_', ' ')} {value:.2f}" for name, value in classifier.items())
        lines.append(f"Singleton classifier: {', '.join(values)}")
    if types := headline.get("mention_types"):
        lines.append(f"Types of the key's mentions that were found: {types['accuracy']:.2f} right")
    for scores in metrics.get("mix", {}).values():
        figures = ", ".join(f"{name} {value:.2f}" for name, value in headlines(scores).items())
        lines.append(f"{scores['title']}, under the same rules: {figures}")
    if metrics["split"] == "dev":
        lines.append("These are development scores: they flatter if the thresholds were chosen on the same documents.")
    return "\n".join(lines)
