import json

import pytest

from watchline.rules.files import read_rules
from watchline.rules.schema import RULE_TYPES, parse_rule
from watchline.vision.errors import InputError

CLEAN = """
- {name: door, type: line, points: [[0.5, 0.2], [0.5, 0.9]], direction: any, classes: [person]}
- {name: yard, type: zone, points: [[0.1, 0.5], [0.4, 0.5], [0.4, 0.9], [0.1, 0.9]]}
- {name: atm, type: loitering, points: [[0.6, 0.5], [0.9, 0.5], [0.9, 0.9]], seconds: 30}
"""
LINE = {"type": "line", "points": [[0, 0], [1, 1]]}
ZONE = {"type": "zone", "points": [[0, 0], [1, 0], [1, 1]]}


@pytest.fixture
def read(tmp_path):
    def read(text, name="rules.yaml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_rules(tmp_path / name)

    return read


def test_yaml_and_json_give_the_same_rules(read):
    rules = read(CLEAN)
    assert [(rule.name, rule.type) for rule in rules] == [("door", "line"), ("yard", "zone"), ("atm", "loitering")]
    dumped = json.dumps([rule.model_dump(mode="json") for rule in rules], indent="\t")
    assert read(dumped, "rules.json", "utf-8-sig") == read(dumped.expandtabs(2)) == rules
    assert read(CLEAN.replace("\n", "\r\n"), encoding="utf-16") == rules


def test_rules_as_people_type_them(read):
    [rule] = read("""
        name: no
        type: Zone
        points: [[.1, .1], [.9, .1], [.9, .1], [9e-1, .9], [.1, .1]]
        classes: person, vehicle
        alarm: no
        schedule: [{days: Monday, start: 22:00, end: 6:00}]
    """)
    assert (rule.name, rule.alarm, rule.classes) == ("no", False, ("person", "vehicle"))
    assert rule.points == ((0.1, 0.1), (0.9, 0.1), (0.9, 0.9))
    assert rule.schedule[0].model_dump() == {"days": ("mon",), "start": "22:00", "end": "06:00"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("- {name: a, type: line\n- b", "line 2: not valid YAML"),
        ("name: a\nname: b", "line 2: .*'name' is given twice"),
        ("- door", "rule 1: a rule is a set of fields"),
        (CLEAN.replace("seconds", "secs"), "rule 'atm': secs: there is no such field"),
        ("[" * 100_000, "too deeply nested"),
        ("\x00\x01", "not text"),
    ],
    ids=range(7),
)
def test_a_bad_file_gets_one_line(read, text, message):
    with pytest.raises(InputError, match=message) as error:
        read(text)
    assert "\n" not in str(error.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_rules(tmp_path / "none.yaml")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (LINE | {"points": [[0.5, 0.5], [0.5, 0.50001]]}, "^points: the line has zero length"),
        (LINE | {"points": []}, "^points: the line has zero length"),
        (LINE | {"points": [[0.5, float("nan")], [1, 1]]}, r"^points\[0\]\[1\]: .*finite"),
        (LINE | {"points": [[320, 100], [320, 400]]}, r"^points\[0\]\[0\]: 320 is outside the picture"),
        (LINE | {"points": [0, 0, 1, 1]}, r"^points\[0\]: a point is a pair"),
        (LINE | {"points": [[0, 0], [1, 1]] * 51}, "^points: .*at most 100"),
        (ZONE | {"points": [[0, 0], [1, 1], [1, 0], [0, 1]]}, "^points: the polygon crosses itself"),
        (ZONE | {"points": [[0, 0], [0.5, 0.5], [1, 1]]}, "^points: the polygon has no area"),
        (LINE | {"direction": "up"}, "^direction: .*'left', 'right' or 'any'"),
        (LINE | {"classes": []}, "^classes: "),
        (LINE | {"colours": ["mauve"]}, r"^colours\[0\]: "),
        (LINE | {"min_height": 0.5, "max_height": 0.1}, "^max_height: the range is reversed"),
        (LINE | {"schedule": [{"start": "25:00"}]}, r"^schedule\[0\].start: '25:00' is no time of day"),
        (ZONE | {"type": "loitering"}, "^seconds: Field required"),
        (ZONE | {"type": "occupancy"}, "either above or below"),
        (ZONE | {"type": "speed"}, "min_speed_kmh or max_speed_kmh"),
        (LINE | {"type": "tripwire"}, "^type: 'tripwire' is no rule type; use one of line, zone"),
        ({"points": []}, "^type: it is missing"),
    ],
)
def test_a_bad_rule_names_its_field(rule, message):
    with pytest.raises(InputError, match=message):
        parse_rule(rule)


def test_a_class_that_is_not_tracked_is_refused():
    parse_rule(LINE | {"classes": ["Person"]}).check_classes(("person", "unknown"))
    with pytest.raises(InputError, match="'people' is not among"):
        parse_rule(LINE | {"classes": ["people"]}).check_classes(("person", "unknown"))


@pytest.mark.parametrize("name", RULE_TYPES)
def test_every_type_has_a_schema(name):
    assert RULE_TYPES[name].model_json_schema()["properties"]["type"]["const"] == name
