import time

from tests.servers import Api
from tests.sites import Gate


def test_a_display_gets_the_numbers_of_its_areas_and_nothing_of_their_cameras(api):
    gate = Gate(api)
    for name in ("hall", "vault", "yard"):
        api.add("areas", name=name, lines=[{"rule": gate.rule}], capacity=10, size_m2=4)
    time.sleep(0.01)
    gate.cross(time.time() - 0.005, time.time() - 0.005)
    assert api.post("displays", json={"name": "lobby", "areas": [9]}).json()["detail"] == "areas: there is no area 9"
    made = api.add("displays", name="lobby", areas=[3, 1])
    assert api.items("displays") == [{name: made[name] for name in ("id", "name", "areas", "created")}]

    with Api(api.root, made["key"]) as wall:
        reply = wall.get("display", params={"time_zone": "Asia/Tokyo"})
        yard, hall = reply.json()["areas"]
        today = hall.pop("today")
        numbers = {"count": 2, "capacity": 10, "over_capacity": False, "per_m2": 0.5}
        assert hall == {"id": 1, "name": "hall", "complete": hall["complete"]} | numbers and yard["name"] == "yard"
        assert len(today["starts"]) == 24 and today["starts"][0].endswith("T15:00:00.000Z")
        assert sum(filter(None, today["entered"])) == 2
        assert "camera" not in reply.text and "vault" not in reply.text
        assert wall.post("session", json={"token": made["key"]}, headers={"X-Watchline": "1"}).status_code == 401
        assert api.get("display").status_code == 401

        api.delete("areas/3")
        assert [area["name"] for area in wall.read("display")["areas"]] == ["hall"]
        assert [api.delete("displays/1").status_code for _ in range(2)] == [204, 404]
        assert wall.get("display").status_code == 401
