"""Alembic's entry point. `Database` supplies a connection that already holds the migration lock."""

from alembic import context

from driftline.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE, render_as_batch=True)
context.run_migrations()
