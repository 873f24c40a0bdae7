import gc
import json
import os
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster
from helpers import DATA, assert_clear_error, cli

from coref_cnn.bulk.inputs import Item, in_batches
from coref_cnn.bulk.work import Outcome
from coref_cnn.bulk.workers import LocalWorkers, OneWorker, run_batches
from coref_cnn.corpora import NAMED
from coref_cnn.formats import read_documents

resolve = partial(cli, "resolve", "--model", "id")


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """1,500 documents, and what one process makes of them."""
    texts = [document.text for document in NAMED["sample"]()["train"]]
    path = tmp_path_factory.mktemp("bulk") / "in.jsonl"
    path.write_text("".join(json.dumps({"doc_key": str(i), "text": texts[i % len(texts)]}) + "\n" for i in range(1500)))
    output = resolve(path).stdout
    assert [json.loads(line)["doc_key"] for line in output.splitlines()] == list(map(str, range(1500)))
    return path, output


def test_one_bad_file_among_a_hundred(tmp_path):
    for index in range(99):
        (tmp_path / f"{index:02}.txt").write_bytes("\ufeffSari menjual\r\nsepedanya.".encode())
    (tmp_path / "50.png").write_bytes(b"\x89PNG\r\n\x00\xff")
    assert_clear_error(resolve(tmp_path, "-o", tmp_path / "out.jsonl"), "50.png:1: not UTF-8", "1 of 100")
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [Path(record["doc_key"]).stem for record in records] == [f"{index:02}" for index in range(99)]
    assert records[0]["clusters"] == [[[0, 4], [20, 23]]]
    assert len(list(tmp_path.iterdir())) == 101


def test_records_keep_their_dialect_and_a_bad_line_is_skipped():
    lines = [(DATA / f"formats/{name}.jsonl").read_text() for name in ("sari", "tokens", "text")]
    done = resolve("--from", "jsonl", "--given-mentions", stdin="".join([*lines, "{broken\n", '{"text": "a"}\n']))
    assert_clear_error(done, "stdin:4:", "stdin:5: --given-mentions")
    sentences, tokens, text = map(json.loads, done.stdout.splitlines())
    assert "sentences" in sentences and "tokens" in tokens
    assert sentences["clusters"] == tokens["clusters"] == [[[0, 0], [3, 3], [5, 5]]]
    assert text["clusters"] == [[[0, 4], [19, 22], [24, 26]]]


def test_resolved_text_from_standard_input():
    assert resolve("--to", "text", stdin="Sari menjual  sepedanya.").stdout == "Sari menjual  sepeda Sari."


def test_predictions_go_back_into_a_conllu_file(tmp_path):
    assert resolve(DATA / "formats/sari.conllu", "-o", tmp_path / "out.conllu").returncode == 0
    assert read_documents(tmp_path / "out.conllu")[0].clusters == (((0, 1), (3, 4), (5, 6)),)
    assert "Gloss=bike" in (tmp_path / "out.conllu").read_text()


def test_a_failed_run_harms_no_file(tmp_path):
    (tmp_path / "out.jsonl").write_text("precious")
    assert_clear_error(resolve(tmp_path / "out.jsonl", "-o", tmp_path / "out.jsonl"), "both an input")
    assert_clear_error(resolve(tmp_path / "missing.txt", "-o", tmp_path / "out.jsonl"), "missing.txt")
    assert_clear_error(resolve("--text", "Ia", "--clusterer", "x", "-o", tmp_path / "out.jsonl"), "unknown clusterer")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def started(source, output, *options):
    """A run that has written its first batch."""
    command = [sys.executable, "-m", "coref_cnn", "resolve", "--model", "id", source, "-o", output, *options]
    process, journal = psutil.Popen(command), Path(f"{output}.journal")
    while process.poll() is None and not (journal.exists() and journal.stat().st_size):
        time.sleep(0.005)
    return process


def test_a_run_keeps_others_out_and_resumes_after_a_kill(many, tmp_path):
    source, expected = many
    output = tmp_path / "out.jsonl"
    process = started(source, output)
    process.suspend()
    assert_clear_error(resolve(source, "-o", output), "another run")
    process.kill()
    process.wait()
    assert not output.exists()
    with (tmp_path / "out.jsonl.partial").open("a") as file:
        file.write('{"half a li')
    assert "resuming after" in resolve(source, "-o", output).stderr
    assert output.read_text() == expected
    assert list(tmp_path.iterdir()) == [output]


def test_other_options_do_not_resume(many, tmp_path):
    source, expected = many
    process = started(source, tmp_path / "out.jsonl", "--singletons")
    process.kill()
    process.wait()
    assert "resuming" not in resolve(source, "-o", tmp_path / "out.jsonl").stderr
    assert (tmp_path / "out.jsonl").read_text() == expected


def test_a_lost_worker_loses_no_document(many, tmp_path):
    source, expected = many
    process = started(source, tmp_path / "out.jsonl", "--workers", "2")
    next(child for child in psutil.Process(process.pid).children() if "spawn_main" in " ".join(child.cmdline())).kill()
    assert process.wait() == 0
    assert (tmp_path / "out.jsonl").read_text() == expected


def dies_on_poison(batch):
    if any(item.content.startswith(b"poison") for _, item in batch):
        os._exit(1)
    return Outcome(b"".join(item.content for _, item in batch), [])


def test_a_document_that_kills_its_worker_is_named_and_skipped():
    items = [Item(name, name.encode()) for name in ("a", "poison", "b")]
    [(_, outcome)] = run_batches(dies_on_poison, in_batches(items), LocalWorkers(1))
    assert outcome == Outcome(b"ab", ["poison: its worker died; it may need more memory"])


def test_a_large_document_cannot_kill_a_run_without_workers():
    items = [Item("a", b"a"), Item("book", b"poison" * 50_000), Item("b", b"b")]
    outcomes = [outcome for _, outcome in run_batches(dies_on_poison, in_batches(items), OneWorker())]
    assert outcomes == [
        Outcome(b"a", []),
        Outcome(b"", ["book: its worker died; it may need more memory"]),
        Outcome(b"b", []),
    ]


def test_a_dask_cluster_gives_the_same_output(many):
    source, expected = many
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        done = resolve(source, "--scheduler", cluster.scheduler_address)
    assert (done.returncode, done.stdout == expected) == (0, True), done.stderr


def test_garbage_is_collected_between_batches_only():
    before = gc.get_threshold()
    assert OneWorker().submit(lambda _: gc.get_threshold()[0], []).result() == 0
    assert gc.get_threshold() == before
