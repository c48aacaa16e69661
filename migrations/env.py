"""Run by Alembic, on the connection that `configuration` was given."""

from alembic import context

# These add their tables to the metadata.
from watchline.store import changes, crowds, deliveries, hard_negatives, jobs, learning, views  # noqa: F401
from watchline.store.retention import policy  # noqa: F401
from watchline.store.schema import metadata
from watchline.store.tracks import tables  # noqa: F401

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
