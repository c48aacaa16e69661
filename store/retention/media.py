"""The pictures and clips on the disk, by when they were written. An import's therefore age from the import."""

import heapq
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_ENDINGS = (".jpg", ".mp4", ".part")


class File(NamedTuple):
    written: float
    path: str
    size: int


class _Shelf(NamedTuple):
    """What a folder held when it last changed."""

    changed_ns: int
    subfolders: list[str]
    oldest: float
    own_bytes: int
    foreign_bytes: int


def _contents(folder: str) -> tuple[list[str], list[File]]:
    """Links are left alone, wherever they lead."""
    subfolders, files = [], []
    with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(entry.path)
            elif entry.name.endswith(_ENDINGS) and entry.is_file(follow_symlinks=False):
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    files.append(File(status.st_mtime, entry.path, status.st_size))
    return subfolders, files


class Media:
    """For one thread. Only folders that have changed are read again, so millions of files cost little."""

    def __init__(self, roots: Sequence[Path], began: float) -> None:
        """Files from before `began` belong to another database, and are never given out."""
        self._roots, self._began = list(map(str, roots)), began
        self._shelves: dict[str, _Shelf] = {}
        self.own_bytes = self.foreign_bytes = 0

    def survey(self) -> Iterator[None]:
        """Yields after each folder that it had to read."""
        shelves, waiting = {}, self._roots.copy()
        while waiting:
            folder = waiting.pop()
            try:
                changed_ns = Path(folder).stat().st_mtime_ns
            except FileNotFoundError:
                continue
            shelf = self._shelves.get(folder)
            if shelf is None or shelf.changed_ns != changed_ns:
                shelf = self._read(folder, changed_ns)
                yield
            shelves[folder] = shelf
            waiting += shelf.subfolders
        self._shelves = shelves
        self.own_bytes = sum(shelf.own_bytes for shelf in shelves.values())
        self.foreign_bytes = sum(shelf.foreign_bytes for shelf in shelves.values())

    def _read(self, folder: str, changed_ns: int) -> _Shelf:
        subfolders, files = _contents(folder)
        own = [file for file in files if file.written >= self._began]
        own_bytes = sum(file.size for file in own)
        oldest = min(own).written if own else math.inf
        return _Shelf(changed_ns, subfolders, oldest, own_bytes, sum(file.size for file in files) - own_bytes)

    def oldest_first(self, before: float) -> Iterator[File]:
        """Of the folders that were surveyed. Each is opened only when its turn has come."""
        due = [(shelf.oldest, folder) for folder, shelf in self._shelves.items() if shelf.oldest < before]
        due.sort(reverse=True)
        files: list[File] = []
        while due or files:
            if due and (not files or due[-1][0] <= files[0].written):
                for file in _contents(due.pop()[1])[1]:
                    if self._began <= file.written < before:
                        heapq.heappush(files, file)
            else:
                yield heapq.heappop(files)

    def delete(self, file: File) -> None:
        """Folders that it leaves empty go with it."""
        path = Path(file.path)
        path.unlink(missing_ok=True)
        self.own_bytes = max(0, self.own_bytes - file.size)
        # A folder's time of change is too coarse to be sure that it differs now.
        if shelf := self._shelves.get(str(path.parent)):
            self._shelves[str(path.parent)] = shelf._replace(changed_ns=0)
        with suppress(OSError):
            while str(path := path.parent) not in self._roots:
                path.rmdir()
