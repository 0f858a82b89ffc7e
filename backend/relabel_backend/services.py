"""The connections that one process works with."""

import time
from collections.abc import Callable
from functools import cached_property

from relabel_backend.credentials import Credentials
from relabel_backend.settings import Settings
from relabel_backend.store.database import Store
from relabel_backend.store.fits import FitCache
from relabel_backend.studio.api import Studio


class Services:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.settings = settings
        self.clock = clock
        self.store = Store(settings)
        self.credentials = Credentials.load(settings)
        self.fits = FitCache()

    @cached_property
    def studio(self) -> Studio:
        """Made on first use, so that work on the store alone needs no Label Studio settings."""
        return Studio.of(self.settings)
