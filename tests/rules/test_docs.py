"""The tables in docs/rules.md follow from the rule types. Run this file with Python to write them anew."""

import re
from pathlib import Path

from watchline.rules.files import read_rules
from watchline.rules.filters import Filters
from watchline.rules.schema import RULE_TYPES, BaseRule, PixelRule
from watchline.rules.shapes import WHOLE_PICTURE

PAGE = Path(__file__).parents[2] / "docs" / "rules.md"
TABLE = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
PIXEL_NOTE = (
    " It needs the pictures, so it runs live and in `analyze`, and cannot be searched."
    " See [objects left and removed](left-objects.md)."
)


def default_of(field):
    if field.is_required():
        return "required"
    if field.default == WHOLE_PICTURE:
        return "whole picture"
    return "" if field.default in (None, "") else f"`{str(field.default).lower()}`"


def table(model, without=()):
    rows = ["| Field | Default | Meaning |", "|---|---|---|"]
    schema = model.model_json_schema()["properties"]
    for name, field in model.model_fields.items():
        if name != "type" and name not in without:
            choices = ", ".join(f"`{choice}`" for choice in schema[name].get("enum", ()))
            rows.append(f"| `{name}` | {default_of(field)} | {field.description}{choices and f' One of {choices}.'} |")
    return "\n".join(rows) + "\n"


def types():
    shared = {*BaseRule.model_fields, *Filters.model_fields}
    return "\n".join(
        f"### {name}\n\n{kind.__doc__}{PIXEL_NOTE * issubclass(kind, PixelRule)}\n\n{table(kind, shared)}"
        for name, kind in RULE_TYPES.items()
    )


def refreshed():
    parts = {"common": table(BaseRule), "filters": table(Filters), "types": types()}
    return TABLE.sub(lambda found: f"{found[1]}{parts[found[2]]}\n{found[3]}", PAGE.read_text())


def test_the_tables_match_the_rule_types():
    assert len(TABLE.findall(PAGE.read_text())) == 3
    assert PAGE.read_text() == refreshed(), "run: python tests/rules/test_docs.py"


def test_the_examples_are_valid(tmp_path):
    (tmp_path / "rules.yaml").write_text("".join(re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)))
    assert len(read_rules(tmp_path / "rules.yaml")) >= 4


if __name__ == "__main__":
    PAGE.write_text(refreshed())
