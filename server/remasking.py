"""What follows a change of a camera's privacy masks."""

from functools import partial

from watchline.server.runtime import Runtime
from watchline.store import cameras, hard_negatives, jobs
from watchline.store.paging import EVERYTHING
from watchline.workers.evidence import last_picture
from watchline.workers.learning.false_alarms import concealed


def enforce_masks(runtime: Runtime, camera: int) -> None:
    """Call it once the change is committed, along with `learning.note_new_masks`.

    It stops all that could still write a picture with the old masks. A job that is only queued will read the new.
    """
    with runtime.database.read() as connection:
        running = jobs.find(connection, EVERYTHING, None, camera, "running")
    for job in running:
        runtime.jobs.cancel(job.id, "the camera's privacy masks were changed meanwhile")
    runtime.supervisor.settle()
    with runtime.database.write() as connection:
        if changed := cameras.get(connection, camera):
            last_picture.repaint(runtime.folder.evidence, camera, changed.privacy_masks)
            hard_negatives.rewrite(connection, camera, partial(concealed, masks=changed.privacy_masks))
