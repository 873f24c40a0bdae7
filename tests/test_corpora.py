import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from coref_cnn.common.errors import CorefError
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import NAMED, download, load_corpus, load_unlabelled
from coref_cnn.formats import count_dropped


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local stand-in for GitHub, serving a corpus of one file."""
    published = tmp_path / "site/owner/repo/abc/data/a.txt"
    published.parent.mkdir(parents=True)
    published.write_bytes(b"content")
    source = {
        "repository": "owner/repo",
        "commit": "abc",
        "files": {"data/a.txt": hashlib.sha256(b"content").hexdigest()},
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        monkeypatch.setattr(download, "registry", lambda: {"tiny": source})
        monkeypatch.setattr(download, "BASE_URL", f"http://127.0.0.1:{httpd.server_port}")
        monkeypatch.setenv("COREF_CNN_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield published
        httpd.shutdown()


def test_download_once_then_use_the_cache(server, capsys):
    assert (download.fetch("tiny") / "data/a.txt").read_bytes() == b"content"
    assert "Downloading tiny" in capsys.readouterr().err
    server.unlink()
    (download.fetch("tiny") / "data/a.txt").write_bytes(b"edited")
    with pytest.raises(CorefError, match="checksum differs"):
        download.fetch("tiny")


def test_a_wrong_download_is_not_kept(server, tmp_path):
    server.write_bytes(b"other")
    with pytest.raises(CorefError, match="checksum"):
        download.fetch("tiny")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_failed_download_says_which_file_goes_where(server):
    server.unlink()
    with pytest.raises(CorefError, match=r"abc/data/a.txt.*save it as .*cache.tiny.data.a.txt"):
        download.fetch("tiny")


def counts(documents):
    clusters = [cluster for document in documents for cluster in document.clusters]
    return (
        len(documents),
        sum(len(d.tokens) for d in documents),
        sum(map(len, clusters)),
        sum(len(c) > 1 for c in clusters),
    )


def test_published_counts(corpus):
    for name in ("idnews", "coin", "gum", "litbank", "litbank-splits", "id-wiki"):
        corpus(name)
    idnews, coin, gum, litbank = (NAMED[name]() for name in ("idnews", "coin", "gum", "litbank"))
    assert (counts(idnews["train"]), counts(idnews["test"])) == ((87, 17658, 5032, 192), (15, 2806, 798, 27))
    assert count_dropped(idnews["train"])["links across documents"] == 14
    assert (counts(coin["dev"])[:2], counts(coin["test"])[:2]) == ((250, 73430), (250, 73587))
    assert counts(gum["train"])[:2] == (177, 177410)
    assert (counts(gum["dev"]), counts(gum["test"])) == ((30, 28119, 7897, 1102), (30, 28397, 7927, 1094))
    assert counts([document for split in litbank.values() for document in split]) == (100, 210532, 29103, 2164)
    assert len(load_unlabelled(["id-wiki"], "id")) == 4650


def splits(*overrides):
    corpus = load_corpus(compose(overrides, TrainJob).data, "id")
    return {name: {document.key for document in documents} for name, documents in corpus.splits.items()}


def test_folds_partition_the_documents_and_leave_the_test_split_out():
    whole = splits()
    folds = [splits("data.folds=4", f"data.fold={fold}") for fold in range(4)]
    assert sorted(key for fold in folds for key in fold["test"]) == sorted(whole["train"] | whole["dev"])
    for parts in (whole, *folds):
        assert sum(map(len, parts.values())) == len(set().union(*parts.values()))


def test_a_sample_of_the_scored_documents_is_fixed_ordered_and_labelled():
    whole, limited, reseeded, roomy = (
        load_corpus(compose(overrides.split(), TrainJob).data, "id")
        for overrides in ("", "data.max_scored=3", "data.max_scored=3 seed=2", "data.max_scored=8")
    )
    assert limited.splits == reseeded.splits and limited.splits["train"] == whole.splits["train"]
    for split in ("dev", "test"):
        sample = limited.splits[split]
        assert len(sample) == 3 and sample == [document for document in whole.splits[split] if document in sample]
    assert limited.title("dev") == "sample dev (held out from train; a sample of 3 of its 6 documents)"
    assert limited.title("test") == "sample test (a sample of 3 of its 8 documents)"
    assert (roomy.splits, roomy.origins) == (whole.splits, whole.origins)


def test_coin_with_its_train_file_keeps_dev_for_development(corpus):
    parts = splits("data=coin", f"data.train={corpus('coin/id/coref/test.tsv')}")
    assert (len(parts["train"]), len(parts["dev"])) == (250, 250)
