"""Alembic runs this on the connection that the store hands it."""

from alembic import context

from relabel_backend.store.models import Base

context.configure(context.config.attributes["connection"], target_metadata=Base.metadata, render_as_batch=True)
context.run_migrations()
