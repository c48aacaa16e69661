from tests.recordings import connection, small_blocks

__all__ = ["connection", "small_blocks"]
