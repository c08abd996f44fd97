"""Coastlines for maps, offline. Land only, so that no border is drawn."""

import gzip
import json
from functools import cache
from pathlib import Path

import numpy as np

from heatward.arrays import Floats


@cache
def _rings() -> list[Floats]:
    """TopoJSON's arcs are steps on a grid; a negative index is an arc run backwards."""
    atlas = json.loads(gzip.decompress(Path(__file__).with_name("land-50m.json.gz").read_bytes()))
    scale, origin = atlas["transform"]["scale"], atlas["transform"]["translate"]
    arcs = [np.cumsum(arc, axis=0) * scale + origin for arc in atlas["arcs"]]
    rings = [
        np.concatenate([arcs[arc] if arc >= 0 else arcs[~arc][::-1] for arc in ring])
        for polygon in atlas["objects"]["land"]["geometries"][0]["arcs"]
        for ring in polygon
    ]
    for ring in rings:
        ring[:, 0] = np.unwrap(ring[:, 0], period=360)
    return [ring for ring in rings if ring[:, 1].max() > -60]  # Antarctica's does not close


def coastlines(west: float, south: float, east: float, north: float) -> list[Floats]:
    """The closed rings of [longitude, latitude] that reach into this box, which may pass 180°."""
    found = []
    for ring in _rings():
        (left, bottom), (right, top) = ring.min(axis=0), ring.max(axis=0)
        if bottom <= north and top >= south:
            turns = [
                turn for turn in (-360, 0, 360) if left + turn <= east and right + turn >= west
            ]
            found += [ring + np.array([turn, 0]) for turn in turns]
    return found
