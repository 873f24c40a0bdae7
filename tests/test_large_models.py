"""The shipped large models. Their encoders are downloaded on first use."""

import json

import pytest
from helpers import DATA, ROOT, skip_if_offline

import coref_cnn

CASES = [json.loads(line) for line in (DATA / "resolved-text.jsonl").read_text("utf-8").splitlines()]
NAMES = {
    "id": ("Rina Marlina bekerja di Bank Arta. Ia tinggal di Bogor.", ["Rina Marlina", "Bank Arta", "Bogor"]),
    "en": ("Rina Marlow works for Larkfield Bank. She lives in Leeds.", ["Rina Marlow", "Larkfield Bank", "Leeds"]),
}


@pytest.mark.parametrize("language", ["id", "en"])
def test_a_large_transformer_model_resolves_text(language):
    """One test for each, since loading is most of the cost."""
    folder = ROOT / f"checkpoints/{language}-large"
    assert sum(file.stat().st_size for file in folder.iterdir()) < 12_000_000
    try:
        resolver = coref_cnn.load(f"{language}-large", "cpu")
    except coref_cnn.CorefError as error:
        skip_if_offline(str(error))
        raise

    cases = [case for case in CASES if case["model"] == language]
    together = list(resolver.resolve_many(case["text"] for case in cases))
    assert [result.resolved_text() for result in together] == [case["expected"] for case in cases]
    assert [resolver.resolve(case["text"]).clusters for case in cases] == [result.clusters for result in together]

    text, names = NAMES[language]
    found = [(entity.name, entity.type) for entity in resolver.resolve(text).entities]
    assert found == list(zip(names, ["person", "organisation", "place"], strict=True))
    assert [resolver.resolve(text).clusters for text in ("", " \n", "?!")] == [[], [], []]
