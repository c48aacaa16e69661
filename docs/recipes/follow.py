"""python follow.py CURSOR_FILE: prints each alarm as a line of JSON, and misses none while either side is away."""

import os
import sys
import time
from pathlib import Path

import httpx

API = os.environ.get("API", "http://127.0.0.1:8410/api/v1")
cursor = Path(sys.argv[1])


def follow():
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    if cursor.exists():
        headers["Last-Event-ID"] = cursor.read_text()
    # The server sends a comment every 15 s, so a longer silence means that the connection is dead.
    with httpx.stream("GET", f"{API}/stream?alarm=true", headers=headers, timeout=40) as reply:
        reply.raise_for_status()
        message = {}
        for line in reply.iter_lines():
            if line:
                name, _, value = line.partition(": ")
                message[name] = value
                continue
            # Those without an id tell of acknowledging, closing and arming.
            if "id" in message:
                if "data" in message:
                    print(message["data"], flush=True)
                cursor.with_suffix(".new").write_text(message["id"])
                cursor.with_suffix(".new").replace(cursor)
            message = {}


while True:
    try:
        follow()
    except httpx.TransportError as error:
        print(f"Reconnecting: {error}", file=sys.stderr)
    time.sleep(1)
