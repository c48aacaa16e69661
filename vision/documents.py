"""Reads the small YAML or JSON files that users write by hand."""

import json
import re
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from watchline.vision.errors import InputError

MAX_BYTES = 1_000_000


class _TextLoader(yaml.SafeLoader):
    """Leaves plain values as text for the schema to convert. YAML would read 22:00 as 1320, and `no` as false."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), ["~", "n", ""])
_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"^<<$"), ["<"])


def read_document(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 1_000_000} MB")
    return parse_document(content, str(path), is_json=path.suffix.lower() == ".json")


def parse_document(content: bytes, name: str, *, is_json: bool) -> Any:
    try:
        return json.loads(content) if is_json else yaml.load(content, _TextLoader)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{name}{line}: not valid YAML: {error.problem}") from None
    except (UnicodeError, yaml.reader.ReaderError):
        raise InputError(f"{name}: not text in UTF-8") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: holds a value that is too long or too deeply nested") from None


def first_fault(error: ValidationError, skip: int = 0) -> str:
    """One line that names the field and the cause. `skip` drops leading parts of the field's path."""
    # A misspelt field is also a missing one, and the misspelling is the more useful half.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"][skip:]).lstrip(".")
    cause = (
        "there is no such field" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
    )
    return " ".join((f"{field}: {cause}" if field else cause).split())
