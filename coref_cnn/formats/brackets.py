"""Mentions as opening and closing brackets, as both CoNLL formats write them."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from coref_cnn.document import Document, Span, reading_order
from coref_cnn.errors import CorefError, input_error

MAX_NESTING = 1000


class OpenBrackets:
    """A stack for each id, since an entity can be mentioned inside a mention of itself."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stacks: dict[str, list[tuple[int, int, str]]] = {}
        self.depth = 0

    def open(self, name: str, token: int, line: int, label: str = "") -> None:
        self.stacks.setdefault(name, []).append((token, line, label))
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise input_error(self.path, line, f"more than {MAX_NESTING} mentions are open here")

    def close(self, name: str, line: int) -> tuple[int, int, str]:
        """The token, line and label of the bracket that this closes."""
        if not self.stacks.get(name):
            raise input_error(self.path, line, f"mention {name} is closed but was never opened")
        self.depth -= 1
        return self.stacks[name].pop()

    def require_closed(self) -> None:
        for name, stack in self.stacks.items():
            if stack:
                raise input_error(self.path, stack[-1][1], f"mention {name} is opened but never closed")


def write_brackets(
    document: Document, name: Callable[[int], str], fields: Callable[[Span], str] = lambda span: ""
) -> dict[int, list[str]]:
    """Each token's brackets: closing ones first and innermost first, then opening ones, longest first."""
    closing: dict[int, list[str]] = defaultdict(list)
    opening: dict[int, list[str]] = defaultdict(list)
    mentions = []
    for index, cluster in enumerate(document.clusters or ()):
        _require_no_crossing(document.key, cluster)
        mentions += [(span, name(index)) for span in cluster]
    for (start, end), label in sorted(mentions, key=lambda mention: reading_order(mention[0])):
        opening[start].append(f"({label}{fields((start, end))}" + (")" if end - start == 1 else ""))
        if end - start > 1:
            closing[end - 1].insert(0, f"{label})")
    return {token: closing[token] + opening[token] for token in opening.keys() | closing.keys()}


def _require_no_crossing(key: str, cluster: tuple[Span, ...]) -> None:
    open_ends: list[int] = []
    for start, end in cluster:
        while open_ends and open_ends[-1] <= start + (end - start > 1):  # on a shared token, closing comes first
            open_ends.pop()
        if open_ends and open_ends[-1] < end:
            raise CorefError(
                f"document {key!r}: two mentions of one entity cross at token {start}, "
                "which brackets cannot express; write JSON Lines or brat"
            )
        open_ends.append(end)
