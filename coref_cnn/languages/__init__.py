"""Tokens, sentences, pronouns and spelling."""

from functools import cache

from coref_cnn.languages.base import Language
from coref_cnn.languages.english import ENGLISH
from coref_cnn.languages.indonesian import INDONESIAN

LANGUAGES = {language.code: language for language in (INDONESIAN, ENGLISH)}
UNKNOWN_LANGUAGE = "und"


@cache
def get_language(code: str) -> Language:
    """A language with no module of its own gets the generic tokenizer and no word lists."""
    return LANGUAGES.get(code.lower()) or Language(code)
