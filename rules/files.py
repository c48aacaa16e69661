"""Rules files: a YAML or JSON list of the objects that the API takes."""

from pathlib import Path

from watchline.rules.schema import Rule, parse_rule
from watchline.vision.documents import read_document
from watchline.vision.errors import InputError


def read_rules(path: Path) -> list[Rule]:
    """Also takes a single rule, or the list under a `rules` key."""
    document = read_document(path)
    if isinstance(document, dict):
        document = document["rules"] if list(document) == ["rules"] else [document]
    if not isinstance(document, list):
        raise InputError(f"{path}: expected a list of rules" + (", but the file is empty" if document is None else ""))
    rules = []
    for number, given in enumerate(document, 1):
        try:
            rules.append(parse_rule(given))
        except InputError as error:
            name = given.get("name") if isinstance(given, dict) else None
            raise InputError(f"{path}: rule {repr(name) if isinstance(name, str) else number}: {error}") from None
    return rules
