"""The manual's commands, read from its pages. Each block runs in an empty folder, with the inputs that it names.

`coref-cnn` runs as it is written. `evaluate` and `calibrate` score only a few documents. Training runs, at a small
size, where a later command reads its folder; otherwise each of its jobs is planned, which checks every setting.
"""

import csv
import json
import shlex
import shutil
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import pandas as pd
import pytest
from commands import EVALUATE, SHELLS, TRAIN, Command, commands_of, corpus_limits, run, succeed
from helpers import ROOT, skip_if_offline
from hydra.core.override_parser.overrides_parser import OverridesParser
from manual import PAGES, blocks, code_spans

import coref_cnn
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import EvaluateJob, TrainJob
from coref_cnn.corpora import NAMED
from coref_cnn.formats import read_documents, write_documents
from coref_cnn.training.effects import require_effect
from coref_cnn.training.plan import plan_training

pytestmark = pytest.mark.usefixtures("corpora_read_once")

NOT_RUN = {  # by how they start
    "bash scripts/quickstart.sh": "it makes an environment and installs into it",
    "bash scripts/test.sh": "it runs these tests",
    "python scripts/benchmark.py": "it only measures time, for a quarter of an hour",
    "python scripts/cnn_paper.py": "it takes 21 minutes",
    "python scripts/clustering_paper.py": "it trains for minutes",
    "python -m coref_cnn.train model=dilated 'model.features.fine=": "test_extending.py adds the feature, and runs it",
    "python -m coref_cnn.train model=recurrent": "test_extending.py adds the encoder, and runs it",
}
EXAMPLES = [one for one in blocks() if one.language in SHELLS]
TEXTS = {
    "id": ["Sari menjual sepedanya. Ia butuh uang.", "Budi datang terlambat. Ia meminta maaf."],
    "en": ["Mira sold her bike. She needed money.", "Tom lost his keys. He was late."],
}
PLACEHOLDERS = {"KEY": "gold.conllu", "RESPONSE": "out.jsonl", "A": "out.jsonl", "B": "strict.jsonl"}
OFFLINE_CORPORA = ("sample", "carnatic", "written", "everyday", "files")


def flat_tree(document):
    return (start if token > start else -1 for start, end in document.sentence_spans for token in range(start, end))


def annotated(language):
    """With a flat tree, for `--match head`."""
    documents = NAMED["sample" if language == "id" else "carnatic"]()["train"][:8]
    return [replace(one, governors=tuple(flat_tree(one))) for one in documents]


def make_input(name, language):
    """The file or folder that a reader is taken to have under this name."""
    path, texts = Path(name), TEXTS[language]
    match name:
        case "berita.txt" | "story.txt" | "new.txt":
            path.write_text(texts[0])
        case "letters/":
            path.mkdir()
            for index, text in enumerate(texts):
                (path / f"{index}.txt").write_text(text)
        case "berita.csv":
            pd.DataFrame({"id": ["007", "008"], "isi": texts}).to_csv(path, index=False)
        case "posts.parquet":
            pd.DataFrame({"id": [7, 8], "body": texts}).to_parquet(path)
        case "corpus/" | "annotated/":
            path.mkdir()
            write_documents(annotated(language), path / "documents.jsonl")
        case "corpus.jsonl" | "gold.conllu":
            write_documents(annotated(language), path)
        case "out.jsonl" | "strict.jsonl":
            resolver, keys = coref_cnn.load(language, "cpu"), annotated(language)
            records = ({"doc_key": key.key, "text": key.text} for key in keys)
            results = resolver.resolve_many(records, threshold=0.999 if name == "strict.jsonl" else None)
            path.write_text("".join(f"{result.to_json()}\n" for result in results))
        case "my-run/model" | "checkpoints/id":
            shutil.copytree(ROOT / "checkpoints/id", path)


def make_inputs(command):
    values = [word.rpartition("=")[2] for word in command.words]
    language = "en" if {"en", "en-large"} & set(values) else "id"
    for before, value in pairwise(values):
        if before not in ("-o", "--text") and not Path(value).exists():
            make_input(value, language)


def jobs_of(command):
    """One for each combination in a sweep."""
    kind = EvaluateJob if command.starts(*EVALUATE) else TrainJob
    overrides = [word for word in command.words[3:] if word != "-m"]
    if "-m" not in command.words[3:]:
        return [compose(overrides, kind)]
    choices = [
        [f"{one.get_key_element()}={value}" for value in one.sweep_string_iterator()]
        if one.is_sweep_override()
        else [one.input_line]
        for one in OverridesParser.create().parse_overrides(overrides)
    ]
    return [compose(combination, kind, shared=True) for combination in product(*choices)]


def need_corpora(job, request):
    if any(data.name not in OFFLINE_CORPORA for data in (job.data, *getattr(job, "mix", {}).values())):
        request.getfixturevalue("corpora")


def plan(command, where, request):
    try:
        for job in jobs_of(command):
            need_corpora(job, request)
            require_effect(job, plan_training(job).idle)
    except coref_cnn.CorefError as error:
        pytest.fail(f"{where}: `{command}` is refused: {error}", pytrace=False)


def with_and_without_options(command):
    """A synopsis has `[--option value]`."""
    words = command.words
    first = next((index for index, word in enumerate(words) if word.startswith("[-")), None)
    if first is None:
        return [command]
    return [Command(words[:first]), Command((*words[:first], *(word.strip("[]") for word in words[first:])))]


def check_result(command, where, stdin):
    """Where a page shows no output: something was written, and `resolve` found an entity in every text."""
    words, about, done = command.words, f"{where}: `{command}`", succeed(command, where, stdin)
    named = (after for word, after in pairwise(words) if word in ("-o", "--plot"))
    target = next(map(Path, words[3:4] if words[1] == "convert" else named), None)
    assert target.stat().st_size if target else done.stdout.strip(), f"{about} wrote nothing"
    if words[1] == "convert":
        before, after = (sum(len(one.mentions) for one in read_documents(path, language="id")) for path in words[2:4])
        assert before == after > 0, about
    elif words[1] == "view":
        assert target.read_text("utf-8").lower().startswith("<!doctype html>"), about
    elif words[1] == "resolve" and "my-run/model" not in words:
        lines = (target.read_text("utf-8") if target else done.stdout).splitlines()
        if "--mention-rows" in words:
            assert {row["id"] for row in csv.DictReader(lines)} == {"007", "008"}, about
        elif target and target.suffix == ".csv":
            assert all(json.loads(row["clusters"]) for row in csv.DictReader(lines)), about
        elif "--to" in words:
            assert done.stdout != stdin, f"{about} replaced no pronoun"
        else:
            assert all(json.loads(line)["clusters"] for line in lines), about


def follow(command, later, where, request):
    stdin = ""
    if command.starts("echo"):
        _, text, sign, *rest = command.words
        if sign == ">":
            Path(*rest).write_text(f"{text}\n")
            return
        command, stdin = command._replace(words=tuple(rest)), f"{text}\n"
    command = command._replace(words=tuple(PLACEHOLDERS.get(word, word) for word in command.words))
    make_inputs(command)
    if command.shown is not None:
        done = run(command, stdin)
        skip_if_offline(done.stderr)
        assert (done.stdout + done.stderr).split() == command.shown.split(), f"{where}: `{command}`"
        assert bool(done.status) == command.shown.startswith("error:"), f"{where}: `{command}`"
    elif command.starts(*TRAIN):
        plan(command, where, request)
        job = jobs_of(command)[0]
        if job.output_dir in {word.partition("/")[0] for one in later for word in one.words}:
            succeed(command.plus(*corpus_limits(job, scored=3, tokens=600), "training.epochs=1"), where)
    elif command.starts(*EVALUATE) or command.starts("coref-cnn", "calibrate"):
        [job] = jobs_of(command)
        need_corpora(job, request)
        assert succeed(command.plus(*corpus_limits(job, scored=5)), where).stdout.strip()
    elif command.starts("coref-cnn"):
        for variant in with_and_without_options(command):
            check_result(variant, where, stdin)
    else:
        pytest.fail(f"{where}: `{command}` is neither run nor listed in NOT_RUN with a reason", pytrace=False)


def runnable(example):
    return [command for command in commands_of(example) if not str(command).startswith(tuple(NOT_RUN))]


@pytest.mark.parametrize("example", list(filter(runnable, EXAMPLES)), ids=str)
def test_a_block_of_commands(example, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    commands = runnable(example)
    for index, command in enumerate(commands):
        follow(command, commands[index + 1 :], example, request)


@pytest.mark.parametrize("start", NOT_RUN)
def test_a_command_that_is_not_run_is_still_documented_and_has_its_script(start):
    assert any(str(command).startswith(start) for example in EXAMPLES for command in commands_of(example))
    assert all((ROOT / word).is_file() for word in start.split() if word.startswith("scripts/"))


@pytest.mark.parametrize(
    ("page", "settings"),
    [(page, span) for page in PAGES for span in sorted(set(code_spans(page))) if span.startswith("-m experiment=")],
)
def test_a_sweep_behind_a_published_figure(page, settings, request):
    plan(Command((*TRAIN, *shlex.split(settings))), page, request)
