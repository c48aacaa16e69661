"""Run by Alembic, on the connection that `configuration` was given."""

from alembic import context

import watchline.store.tracks.tables  # noqa: F401  (adds its tables to the metadata)
from watchline.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
