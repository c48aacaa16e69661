"""A time that a user gives for something to be stored, where guessing wrongly would falsify the record."""

from datetime import datetime

from watchline.rules.schedule import time_zone
from watchline.server.problems import about
from watchline.vision.errors import InputError


def seconds_of(moment: datetime, site_zone: str, field: str) -> float:
    """In whole milliseconds. Without an offset it is the site's time."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=time_zone(site_zone))
        with about(field):
            if moment.utcoffset() != moment.replace(fold=1).utcoffset():
                raise InputError(f"the clocks of {site_zone} skip or repeat this time, so give it with its offset")
    return round(moment.timestamp(), 3)
