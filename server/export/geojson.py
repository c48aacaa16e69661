"""GeoJSON after RFC 7946, in which a position is its longitude and then its latitude."""

from collections.abc import Iterable, Sequence

import numpy as np

from watchline.kernels.text import When, number, rows, word
from watchline.server.event_view import view
from watchline.server.export.json_lines import compact, gap_object, track_members
from watchline.server.export.sources import CameraTracks, EventSource, Pieces, Tracks
from watchline.store.events import Event
from watchline.store.search import Gap
from watchline.store.track_stream import whole_tracks


def _collection(gaps: Iterable[Gap], features: Pieces) -> Pieces:
    """Each feature comes with a comma before it."""
    yield f'{{"type":"FeatureCollection","gaps":{compact([gap_object(gap) for gap in gaps])},"features":['
    pieces = filter(None, features)
    yield next(pieces, ",")[1:]
    yield from pieces
    yield "\n]}\n"


def events(source: EventSource) -> Pieces:
    """One without a place on the map has no geometry."""

    def feature(event: Event) -> str:
        place = event.what.details.get("map")
        geometry = f'{{"type":"Point","coordinates":[{place[1]},{place[0]}]}}' if place else "null"
        properties = view(event).model_dump_json()
        return f',\n{{"type":"Feature","id":{event.id},"geometry":{geometry},"properties":{properties}}}'

    return _collection(source.gaps, source.written(feature))


def _paths(camera: CameraTracks) -> Pieces:
    for stretch in camera.stretches:
        for points in whole_tracks(stretch.heard()):
            places = camera.located(points)[:, 2:]
            on_map = ~np.isnan(places[:, 0])
            tracks, (latitudes, longitudes) = Tracks(points.compress(on_map)), places[on_map].T
            # A LineString needs two positions.
            alone = tracks.begins & tracks.ends
            opening = word(alone, ['"LineString","coordinates":[', '"Point","coordinates":'])
            members = track_members(stretch, tracks)
            yield rows(
                len(latitudes),
                When(tracks.begins, [',\n{"type":"Feature","properties":{', members, '},"geometry":{"type":', opening]),
                ["[", number(longitudes, 7), ",", number(latitudes, 7)],
                word(tracks.ends + alone.astype(int), ["],", "]]}}", "]}}"]),
            )


def tracks(cameras: Sequence[CameraTracks]) -> Pieces:
    gaps = (gap for camera in cameras for gap in camera.gaps)
    return _collection(gaps, (piece for camera in cameras for piece in _paths(camera)))
