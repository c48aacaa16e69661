"""The log of the server and of its workers: one line each, on standard error."""

import logging


def configure() -> None:
    # Libraries stay at warnings, because below that they log URLs, which hold secrets.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", datefmt="%F %T")
    logging.getLogger("watchline").setLevel(logging.INFO)
