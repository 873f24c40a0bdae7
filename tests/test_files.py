"""No command costs the user a file."""

import gzip
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import DATA, document
from hypothesis import given
from hypothesis import strategies as st

import coref_cnn
from coref_cnn.bulk import work
from coref_cnn.bulk.inputs import list_inputs
from coref_cnn.bulk.journal import working_files
from coref_cnn.cli import app
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import bundled, read_text, write_text
from coref_cnn.common.paths import expand, reaches
from coref_cnn.formats import read_documents, write_documents

RESOLVE = "resolve --model id"


@pytest.fixture(autouse=True)
def user_files(tmp_path, monkeypatch, indonesian):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(work, "loaded_resolver", lambda *_: indonesian)
    for name in "ab":
        write_text(Path(f"d/{name}.txt"), "Sari menjual sepedanya.")
        write_documents([document([[(0, 1), (2, 3)]], key=name)], Path(f"e/{name}.jsonl"))
    shutil.copytree("e", "r")
    write_documents(read_documents("e/a.jsonl"), Path("x.ann"))
    Path("link.jsonl").symlink_to("e/a.jsonl")


def run(command):
    """The exit status. An error that ends the command is raised."""
    return app(command.split(), standalone_mode=False) or 0


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def keys(name):
    return [document.key for document in read_documents(name)]


@pytest.mark.parametrize(
    "command",
    [
        f"{RESOLVE} d -o d/a.txt",
        f"{RESOLVE} d/*.txt -o e/../d/b.txt",
        f"{RESOLVE} x.ann -o x.txt",
        f"{RESOLVE} . -o x.ann",
        f"{RESOLVE} out.partial -o out",
        "convert e/*.jsonl e/a.jsonl",
        "convert e link.jsonl",
        "convert link.jsonl e/a.jsonl",
        "convert x.ann x.txt --to jsonl",
        "convert x.txt x.ann --from brat",
        "view e -o e/a.jsonl",
        "view r --key e -o e/a.jsonl",
        "score e r -o e/a.jsonl",
        "score e r -o r/b.jsonl",
        "compare e e r -o r/a.jsonl",
        "errors e r -o r/a.jsonl",
    ],
)
def test_no_command_replaces_an_input(command):
    before = contents()
    with pytest.raises(CorefError, match="both an input and the output"):
        run(command)
    assert contents() == before


def test_a_model_is_an_input_too():
    Path("m").mkdir()
    shutil.copy(bundled("checkpoints") / "id/model.json", "m")
    for command in ("resolve", "view"):
        with pytest.raises(CorefError, match="both an input"):
            run(f"{command} --model m d/a.txt -o m/model.json")


@pytest.mark.parametrize("command", ["convert e e/all.jsonl", f"{RESOLVE} e -o e/all.jsonl"])
def test_a_repeated_command_does_not_feed_on_its_output(command):
    assert run(command) == 0
    with pytest.raises(CorefError, match="both an input"):
        run(command)
    assert keys("e/all.jsonl") == ["a", "b"]


def test_the_text_beside_a_brat_file_is_not_overwritten():
    Path("n.txt").write_text("my notes")
    before = contents()
    with pytest.raises(CorefError, match=r"n\.txt"):
        run("convert e/a.jsonl n.ann")
    assert run("convert e/a.jsonl x.ann") == 0  # x.txt is that very text
    assert contents() == before


@pytest.mark.parametrize("name", ["out.jsonl.partial", "out.jsonl.journal"])
def test_files_named_like_working_files_are_not_overwritten(name):
    Path(name).write_text("mine")
    before = contents()
    with pytest.raises(CorefError, match=f"{name} is in the way"):
        run(f"{RESOLVE} d -o out.jsonl")
    assert contents() == before


def test_a_glob_passes_over_the_working_files_of_a_killed_run():
    Path("d/out.jsonl.journal").touch()
    Path("d/out.jsonl.partial").write_text('{"half')
    assert list_inputs(["d/*"], False, working_files(Path("d/out.jsonl"))) == [Path("d/a.txt"), Path("d/b.txt")]


@pytest.mark.parametrize("command", [f"{RESOLVE} d -o", "convert e", "score e r -o", "view e -o"])
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_output_keeps_its_mode_and_its_links(command, mode):
    Path("real").write_text("old")
    Path("real").chmod(mode)
    Path("out.jsonl").symlink_to("real")
    assert run(f"{command} out.jsonl") == 0
    assert Path("real").read_text() != "old" and Path("out.jsonl").is_symlink()
    assert Path("real").stat().st_mode & 0o777 == mode


def redirected(command, descriptor, name, mode):
    """As the shell's <, > and >> would."""
    saved = os.dup(descriptor)
    try:
        with Path(name).open(mode) as file:
            os.dup2(file.fileno(), descriptor)
        return run(command)
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)


@pytest.mark.parametrize("command", [f"{RESOLVE} e -o /dev/stdout", "convert e /dev/fd/1 --to jsonl"])
def test_standard_output_is_appended_to(command):
    write_documents([document([], key="earlier")], Path("log.jsonl"))
    assert redirected(command, 1, "log.jsonl", "a") == 0
    assert keys("log.jsonl") == ["earlier", "a", "b"]


def test_redirections_count_as_inputs_and_outputs():
    before = contents()
    for command, descriptor, mode in (
        (f"{RESOLVE} e", 1, "a"),
        ("score e r", 1, "a"),
        (f"{RESOLVE} -o e/a.jsonl", 0, "r"),
    ):
        with pytest.raises(CorefError, match="both an input"):
            redirected(command, descriptor, "e/a.jsonl", mode)
    assert contents() == before
    assert redirected(f"{RESOLVE} e -o /dev/stdout", 1, "e/z.jsonl", "w") == 0
    assert keys("e/z.jsonl") == ["a", "b"]


def test_skipped_files_are_named(caplog):
    for name in ("e/notes.docx", "e/c.txt", "e/.git/config", "d/.hidden"):
        write_text(Path(name), "x")
    Path("e/elsewhere").symlink_to("../r")
    for name in ("x.ann", "x.txt"):
        shutil.copy(name, "e")
    assert len(keys("e")) == 3
    assert run(f"{RESOLVE} d -o out.jsonl") == 0
    named = [message.rpartition(": ")[2] for message in caplog.messages]
    assert named == ["e/.git, e/c.txt, e/elsewhere, e/notes.docx", "d/.hidden"]


@pytest.mark.parametrize("name", sorted(file.name for file in (DATA / "formats").glob("*.*")))
def test_compressed_files_read_the_same(name):
    plain = read_documents(DATA / "formats" / name)
    for file in (DATA / "formats").glob("*.*"):
        Path(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    assert [(d.key, d.tokens, d.clusters) for d in read_documents(f"{name}.gz")] == [
        (d.key, d.tokens, d.clusters) for d in plain
    ]


@pytest.mark.parametrize("command", [f"{RESOLVE} e/*.jsonl.gz -o", f"{RESOLVE} e/none.jsonl -o", "convert e"])
@pytest.mark.parametrize("suffix", ["jsonl", "conllu"])
def test_an_output_named_gz_is_compressed(command, suffix):
    write_documents([document([], key=str(index)) for index in range(300)], Path("e/many.jsonl.gz"))
    Path("e/none.jsonl").touch()
    assert run(f"{command} z.{suffix}") == run(f"{command} z.{suffix}.gz") == 0
    packed = Path(f"z.{suffix}.gz").read_bytes()
    assert packed.startswith(b"\x1f\x8b") and gzip.decompress(packed) == Path(f"z.{suffix}").read_bytes()


def test_bad_gzip_is_named(capsys):
    Path("cut.jsonl.gz").write_bytes(gzip.compress(Path("e/a.jsonl").read_bytes())[:-12])
    with pytest.raises(CorefError, match=r"cut\.jsonl\.gz: the gzip data is damaged"):
        read_documents("cut.jsonl.gz")
    assert run(f"{RESOLVE} cut.jsonl.gz e -o out.jsonl") == 1
    assert "cut.jsonl.gz: the gzip data is damaged" in capsys.readouterr().err and keys("out.jsonl") == ["a", "b"]
    write_text(Path("large.gz"), " " * 2000)
    with pytest.raises(CorefError, match="larger than the limit"):
        read_text(Path("large.gz"), max_bytes=1000)


@pytest.mark.parametrize("allocate", [np.empty, torch.empty])
def test_a_record_that_runs_out_of_memory_is_named_and_skipped(monkeypatch, capsys, allocate):
    rendered = work._rendered

    def greedy(batch, results, *others):
        if any(result.document.key == "b" for result in results):
            allocate(2**58)
        return rendered(batch, results, *others)

    monkeypatch.setattr(work, "_rendered", greedy)
    write_text(Path("in.jsonl"), "".join(json.dumps({"doc_key": key, "text": "Ia pergi."}) + "\n" for key in "abcd"))
    assert run(f"{RESOLVE} in.jsonl -o out.jsonl") == 1
    assert "in.jsonl:2: there is not enough memory" in capsys.readouterr().err
    assert keys("out.jsonl") == ["a", "c", "d"]


@given(
    st.lists(st.sampled_from(["a", "*", "**", "?", "[ab]", ".h", "*.jsonl"]), min_size=1, max_size=3),
    st.lists(st.sampled_from(["a", "b", "cc", ".h"]), max_size=2),
)
def test_reaches_foresees_what_a_pattern_will_find(parts, folders):
    pattern, file = Path("tree", *parts), Path("tree", *folders, "key.jsonl")
    shutil.rmtree("tree", ignore_errors=True)
    foreseen = reaches(pattern, file)
    write_text(file, "")
    try:
        found = expand(pattern, bool).files
    except CorefError:
        found = []
    assert foreseen == (file in found)


def test_version(capsys):
    assert run("--version") == 0
    assert capsys.readouterr().out == f"coref-cnn {coref_cnn.__version__}\n"
