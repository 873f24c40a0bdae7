"""From documents to link probabilities: the one path that training, evaluation and `resolve` share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from coref_cnn.clustering import Links
from coref_cnn.common.arrays import Array, sigmoid
from coref_cnn.common.document import Document, batches
from coref_cnn.common.errors import CorefError
from coref_cnn.features.candidates import CandidateIndex
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.sieve import sure_links
from coref_cnn.features.speakers import Turns
from coref_cnn.features.traits import traits_of
from coref_cnn.features.words import Words
from coref_cnn.languages import get_language
from coref_cnn.languages.markup import Prose
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.models.model import Model
from coref_cnn.nn.detector import select_mentions
from coref_cnn.nn.network import Network
from coref_cnn.resolving.decoding import Scored

MIN_PROBABILITY = 1e-3  # a less probable link is left out of the table
_CPU_BATCH = (4096, 2**15)  # tokens and pairs at a time: more would outgrow the processor's cache
_LARGE_CPU_BATCH = (2048, 2**15)  # with more, a transformer takes more memory and little less time
_HEAD_ROWS = 4096
_FAIR_SAMPLE = 1 / 32  # of a text, from which to tell how many mentions it has
_GPU_BATCH = (2**16, 2**19)
_NO_LINKS = (np.zeros(0, dtype=np.int64),) * 2 + (np.zeros(0),) * 2
_NO_VECTORS = torch.zeros(0, 0)


def batch_size(model: Model) -> tuple[int, int]:
    if model.device.type == "cuda":
        return _GPU_BATCH
    is_large = model.linker and model.linker.blueprint.architecture.has_pretrained_weights
    return _LARGE_CPU_BATCH if is_large else _CPU_BATCH


def visible_input(model: Model, document: Document, given_mentions: bool) -> Document:
    """What the networks may see. Chains are always hidden; tags and types too, unless they go with gold mentions."""
    if not given_mentions and document.text is not None and document.clusters:
        fresh = tokenize(document.text, get_language(model.language), document.key)  # annotated spans may cut tokens
        return replace(fresh, protected=document.protected)
    if given_mentions and model.mentions == "gold":
        return document.without_annotation(tags=document.tags, entity_types=document.entity_types)
    return document.without_annotation()


def score_documents(
    model: Model,
    documents: Iterable[Document],
    given_mentions: bool,
    rules: Sequence[str] = (),
    variance: bool = False,
    convention: str | None = None,
    read_markup: bool = False,
) -> Iterator[Scored]:
    """`rules` are the sieve's rules to run, and `variance` asks for that of the model's members.

    `convention` is followed by a model that has learned it; any other follows its own.
    The networks skip markup and code blocks, unless mentions are given or `read_markup` asks for every token.
    """
    if not given_mentions and model.detector is None:
        raise CorefError(
            "this model was trained on gold mentions and cannot find its own: "
            "give it mentions, or train with mentions=predicted"
        )
    for batch in batches(documents, batch_size(model)[0]):
        yield from _score_batch(
            model,
            batch,
            given_mentions,
            rules,
            model.members if variance else [],
            convention or "",
            read_markup or given_mentions,
        )


@torch.inference_mode()
def _score_batch(
    model: Model,
    batch: list[Document],
    given_mentions: bool,
    rules: Sequence[str],
    members: list[Network],
    convention: str,
    read_markup: bool,
) -> list[Scored]:
    visible = [visible_input(model, document, given_mentions) for document in batch]
    prose = [Prose(document) if read_markup else Prose.of(document) for document in visible]
    words = Words([part.document for part in prose], get_language(model.language), [convention] * len(batch))
    given = _given_spans(batch, words) if given_mentions else None
    readers = list(dict.fromkeys(filter(None, [model.linker, model.singletons, *members])))
    turns = Turns(words)
    mentions, logits, vectors = _read(model, words, given, readers, turns)
    confidence = sigmoid(logits) if len(logits) else np.ones(len(mentions))
    mention_logits = torch.from_numpy(logits).to(model.device) if len(logits) and model.counts_doubt else None
    coreferent = None
    if model.singletons:
        coreferent = sigmoid(_by_rows(model.singletons.singletons, vectors[model.singletons]))
    types = None
    if model.linker and "types" in model.linker.tasks and len(mentions):
        types = _by_rows(model.linker.typer, vectors[model.linker]).argmax(axis=1)
    links, spoken = turns.settle(_link(model, mentions, mention_logits, vectors, members), mentions)
    if coreferent is not None:
        coreferent[spoken] = 1
    links.traits = traits_of(mentions, confidence, coreferent, types, model.convention(convention))
    sure = sure_links(mentions, rules)

    edges = mentions.document.searchsorted(np.arange(len(batch) + 1)).tolist()
    spans = np.array([mentions.start, mentions.end]).T - words.document_starts[mentions.document, None]
    return [
        Scored(
            document,
            model.language,
            given_mentions,
            part.in_whole(spans[first:stop]),
            mentions.grammar[first:stop, 1],
            confidence[first:stop],
            None if coreferent is None else coreferent[first:stop],
            None if types is None else types[first:stop],
            links.between(first, stop),
            {rule: pairs[:, slice(*pairs[0].searchsorted([first, stop]))] - first for rule, pairs in sure.items()},
        )
        for document, part, first, stop in zip(visible, prose, edges, edges[1:], strict=False)
    ]


def _by_rows(head: nn.Module, vectors: Tensor) -> Array:
    """A head's logits for each mention. Its hidden layers never hold a whole book."""
    if len(vectors) > _HEAD_ROWS:
        return torch.cat([head(part) for part in vectors.split(_HEAD_ROWS)]).numpy(force=True)
    return head(vectors).numpy(force=True) if len(vectors) else np.zeros(0)


def _given_spans(batch: list[Document], words: Words) -> Array:
    spans = []
    for document, offset in zip(batch, words.document_starts.tolist(), strict=False):
        if document.clusters is None:
            raise CorefError(f"document {document.key!r} gives no mentions")
        spans += [(offset + start, offset + end) for start, end in document.mentions]
    return np.array(spans, dtype=np.int64).reshape(-1, 2).T


def _read(
    model: Model, words: Words, given: Array | None, readers: list[Network], turns: Turns
) -> tuple[Mentions, Array, dict[Network, Tensor]]:
    """Find the mentions and give each reader's vector for them. Token states live only as long as their stretch."""
    spans = [np.zeros((2, 0), dtype=np.int64)]
    mentions = None
    logits: list[float] = []
    vectors = {network: _Rows() for network in readers}
    for stretch in words.stretches(batch_size(model)[0]):
        encoded = {network: network.encode(words, stretch) for network in readers}
        if given is not None:
            spans.append(given[:, slice(*given[0].searchsorted([stretch.start, stretch.stop]))])
        elif detector := model.detector:
            states = (encoded.get(detector) or detector.encode(words, stretch)).states
            _, found = detector.detector.find(states, words, stretch)
            found = found._replace(logits=found.logits.cpu())
            rows = select_mentions(found, words, model.candidates.mention_threshold)
            detected = np.array([found.start[rows], found.end[rows]])
            detected, scores = turns.with_labels(detected, found.logits.numpy()[rows].tolist(), stretch)
            spans.append(detected)
            logits += scores
        if spans[-1].size:
            mentions = Mentions(words, *spans[-1])
            for network in readers:
                vectors[network].append(network.embed(encoded[network], mentions, stretch), stretch.stop / len(words))
    everything = np.concatenate(spans, axis=1)
    if mentions is None or len(mentions) < everything.shape[1]:  # or else keep what is known of them already
        mentions = Mentions(words, *everything)
    return (
        mentions,
        np.array(logits, dtype=np.float32),
        {network: rows.buffer[: rows.size] for network, rows in vectors.items()},
    )


class _Rows:
    """Mention vectors in one buffer, sized from the text read so far. They are most of a book's memory, and a list
    of parts would double it.
    """

    def __init__(self) -> None:
        self.buffer, self.size = _NO_VECTORS, 0

    def append(self, rows: Tensor, share_read: float) -> None:
        stop = self.size + len(rows)
        if share_read == 1 and not self.size:
            self.buffer, self.size = rows, stop
            return
        if stop > len(self.buffer):
            # Growing holds the rows twice, so it should be over early. Rows that are never written cost a CPU nothing.
            room = 1 if share_read == 1 else 1.5 if share_read >= _FAIR_SAMPLE else 2 * _FAIR_SAMPLE
            expected = int(stop * room / share_read)
            grown = rows.new_empty(expected, rows.shape[1])
            if self.size:
                grown[: self.size] = self.buffer[: self.size]
            self.buffer = grown
        self.buffer[self.size : stop] = rows
        self.size = stop


def _link(
    model: Model, mentions: Mentions, logits: Tensor | None, vectors: dict[Network, Tensor], members: list[Network]
) -> Links:
    blocks: list[tuple[Array, ...]] = []
    if model.linker and len(mentions) > 1:
        for candidates in CandidateIndex(mentions, model.candidates).blocks(batch_size(model)[1]):
            pairs, scores = model.linker.link(vectors[model.linker], candidates, logits)[-1]
            probability = sigmoid(scores.numpy(force=True))
            rows, columns = (probability >= MIN_PROBABILITY).nonzero()
            order = np.lexsort((pairs.antecedents[rows, columns], rows))
            cells = rows[order], columns[order]
            kept = pairs.where(probability >= MIN_PROBABILITY) if members else pairs
            votes = [sigmoid(member.link(vectors[member], kept, logits)[-1].logits.cpu().numpy()) for member in members]
            variance = np.var(votes, axis=0)[cells] if members else np.zeros(0)
            blocks.append((pairs.anaphors[cells[0]], pairs.antecedents[cells], probability[cells], variance))
    anaphor, antecedent, probability, variance = map(np.concatenate, zip(*blocks, strict=True)) if blocks else _NO_LINKS
    return Links.unchecked(len(mentions), anaphor, antecedent, probability, variance if members else None)
