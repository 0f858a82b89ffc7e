"""The service's secret, and the weaker ones that other programs get."""

import hmac
import secrets
from dataclasses import dataclass, field

from filelock import FileLock

from relabel_backend.settings import Settings

USER = "relabel"
WEBHOOK_HEADER = "X-Webhook-Secret"
PROJECT_HEADER = "X-Relabel-Project"


@dataclass(frozen=True)
class Credentials:
    secret: str = field(repr=False)
    whereabouts: str = "Sign in with RELABEL_SECRET."

    @classmethod
    def load(cls, settings: Settings) -> "Credentials":
        """RELABEL_SECRET, or else the secret in the data directory, which the first caller makes."""
        if settings.secret:
            return cls(settings.secret.get_secret_value())
        path = settings.data_dir / "secret"
        with FileLock(settings.data_dir / "locks" / "secret"):
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(secrets.token_urlsafe(32) + "\n")
            return cls(path.read_text().strip(), f"Sign in with the secret in {path}.")

    def derive(self, purpose: str) -> str:
        return hmac.new(self.secret.encode(), purpose.encode(), "sha256").hexdigest()

    @property
    def backend_password(self) -> str:
        """Any Label Studio user can have this sent to an address of their own, so it opens only the protocol."""
        return self.derive("backend")

    @property
    def monitor_password(self) -> str:
        """It opens only /metrics and /ready."""
        return self.derive("monitor")

    @property
    def webhook_secret(self) -> str:
        """Every Label Studio user can read a webhook's headers, so this one opens nothing but /webhook."""
        return self.derive("webhook")


def matches(given: str | None, expected: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), expected.encode())
