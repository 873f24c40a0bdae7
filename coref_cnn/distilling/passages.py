"""The passages that a teacher is given: short enough to learn in one step, and from no text that is scored."""

import re
from collections.abc import Iterable, Iterator, Sequence

from coref_cnn.common.document import Document
from coref_cnn.languages import Language
from coref_cnn.languages.alignment import retokenize

_PASSAGE_TOKENS = 500
_RUN = 12  # words in a row that show two texts to be one


def _runs(tokens: Sequence[str]) -> Iterator[int]:
    words = re.findall(r"\w+", " ".join(tokens).lower())
    return map(hash, zip(*(words[shift:] for shift in range(_RUN)), strict=False))


class HeldOut:
    """Wikipedia and the news reach several corpora, so leaving out whole documents is not enough."""

    def __init__(self, documents: Iterable[Document] = ()) -> None:
        self.runs = {run for document in documents for run in _runs(document.tokens)}

    def overlaps(self, tokens: Sequence[str]) -> bool:
        return bool(self.runs) and not self.runs.isdisjoint(_runs(tokens))


def passages(
    documents: Iterable[Document], language: Language, held_out: HeldOut, min_pronouns: float
) -> Iterator[str]:
    """`min_pronouns` is the least number of third-person pronouns in a hundred tokens."""
    pronouns = {word for word, kind in language.pronouns.items() if kind.person == 3}
    for document in documents:
        typed = document if document.text is not None else retokenize(document.without_annotation(), language)
        text, offsets = typed.layout()
        for start, end in typed.passages(_PASSAGE_TOKENS):
            tokens = typed.tokens[start:end]
            count = sum(token.lower() in pronouns for token in tokens)
            if 100 * count >= min_pronouns * len(tokens) and not held_out.overlaps(tokens):
                yield text[offsets[start, 0] : offsets[end - 1, 1]]
