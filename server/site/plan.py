"""All or nothing. A dry run makes the very same changes, in a transaction that is then undone."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy import Connection

from watchline.server.remasking import enforce_masks
from watchline.server.runtime import Runtime
from watchline.store.callers import Caller
from watchline.vision.documents import first_fault
from watchline.vision.errors import InputError

Action = Literal["add", "change", "remove", "keep"]
Kind = Literal["camera", "calibration", "rule", "group", "area"]


class Change(BaseModel):
    action: Action
    kind: Kind
    name: str
    detail: str | None = Field(description="For a change, the fields that differ.")


class Fault(BaseModel):
    model_config = ConfigDict(title="SiteProblem")

    where: str
    detail: str


class Outcome(BaseModel):
    model_config = ConfigDict(title="SiteChanges")

    ok: bool
    applied: bool = Field(description="Never with problems, nor in a dry run.")
    changes: list[Change]
    problems: list[Fault]


class _Undo(Exception):
    pass


class Plan:
    def __init__(self, runtime: Runtime, caller: Caller, dry_run: bool) -> None:
        self.runtime, self.caller, self.now = runtime, caller, time.time()
        self.remasked: list[int] = []
        self.outcome = Outcome(ok=True, applied=False, changes=[], problems=[])
        self._dry_run = dry_run

    def note(self, action: Action, kind: Kind, name: str, detail: str | None = None) -> None:
        self.outcome.changes.append(Change(action=action, kind=kind, name=name, detail=detail))

    def note_differences(self, kind: Kind, name: str, fields: list[str]) -> None:
        self.note("change" if fields else "keep", kind, name, ", ".join(fields) or None)

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        """Bad input ends the block and is noted, and the work goes on, so that all faults are told at once."""
        try:
            yield
            return
        except InputError as error:
            detail = str(error)
        except ValidationError as error:
            detail = first_fault(error)
        except RequestValidationError as error:
            fault = error.errors()[0]
            detail = f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}"
        self.outcome.ok = False
        self.outcome.problems.append(Fault(where=where, detail=detail))

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with suppress(_Undo):
            with self.runtime.reconfigure() as connection:
                self.now = time.time()
                yield connection
                if self._dry_run or not self.outcome.ok:
                    raise _Undo
            self.outcome.applied = True
            for camera in self.remasked:
                enforce_masks(self.runtime, camera)
            # The recorder raises whatever alarm follows from a changed area.
            self.runtime.recorder.record([], time.time())


def differences(before: BaseModel, after: BaseModel) -> list[str]:
    return [name for name, value in after if getattr(before, name, None) != value]
