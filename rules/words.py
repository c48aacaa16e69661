"""Field types that take words as people type them."""

from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Strict(BaseModel):
    """A misspelt field is an error, because ignoring it would quietly change what a rule does."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


def folded(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


def _listed(words: Any) -> Any:
    return [word.strip() for word in words.split(",")] if isinstance(words, str) else words


AnyCase = BeforeValidator(folded)
OneOrMore = BeforeValidator(_listed)
