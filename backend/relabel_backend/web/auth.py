"""Who may call what. It runs before routing, so a route is closed unless it is opened here."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from urllib.parse import urlsplit

from flask import abort, jsonify, redirect, request, session, url_for
from werkzeug import Response

from relabel_backend.credentials import USER, WEBHOOK_HEADER, Credentials, matches

OPEN_ENDPOINTS = ("protocol.health", "pages.sign_in", "static")
PROGRAM_BLUEPRINTS = ("protocol", "api", "monitor")
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

MAX_FAILURES = 10
FAILURE_SECONDS = 60


def guard(credentials: Credentials, attempts: "Attempts") -> Callable[[], Response | None]:
    def check() -> Response | None:
        password = _password()
        allowed = (
            request.endpoint in OPEN_ENDPOINTS
            or session.get("signed_in")
            or (request.blueprint == "protocol" and is_label_studio(credentials))
            or (request.blueprint == "monitor" and matches(password, credentials.monitor_password))
            or (password and attempts.check(password, credentials, repeats_count=False))
        )
        if not allowed:
            return _turn_away()
        if request.method not in SAFE_METHODS and request.endpoint:
            _refuse_other_sites()
        return None

    return check


def is_label_studio(credentials: Credentials) -> bool:
    """Its events carry the webhook's header, and its other calls the backend's password."""
    is_event = request.path == "/webhook" and matches(request.headers.get(WEBHOOK_HEADER), credentials.webhook_secret)
    return is_event or matches(_password(), credentials.backend_password)


def _password() -> str | None:
    login = request.authorization
    return login.password if login and login.type == "basic" else None


def is_page() -> bool:
    return request.blueprint is not None and request.blueprint not in PROGRAM_BLUEPRINTS


def form_token() -> str:
    return str(session.setdefault("token", secrets.token_urlsafe(24)))


def _turn_away() -> Response:
    if is_page():
        back = request.full_path.rstrip("?") if request.method == "GET" else None
        return redirect(url_for("pages.sign_in", next=back))
    response = jsonify(error=f"Use Basic authentication, with the user {USER} and Relabel's secret as the password.")
    response.status_code = 401
    response.headers["WWW-Authenticate"] = 'Basic realm="Relabel"'
    return response


def _refuse_other_sites() -> None:
    """A browser adds our cookie, or a password that it remembers, to what another site makes it send.

    That includes Label Studio on another port of this host, whose pages show what users import.
    """
    if is_page():
        if not matches(request.form.get("token"), form_token()):
            abort(403, "This form has expired or came from another site. Load the page again, and repeat the change.")
        return
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site not in (None, "same-origin") or (site is None and origin and urlsplit(origin).netloc != request.host):
        abort(403, "Requests from other sites are refused.")


class Attempts:
    """Wrong guesses at the secret, from all addresses together. Whoever is signed in stays so."""

    def __init__(self) -> None:
        self._failures: deque[tuple[float, int]] = deque(maxlen=MAX_FAILURES)
        self._guard = threading.Lock()

    def check(self, password: str, credentials: Credentials, repeats_count: bool = True) -> bool:
        """A program that keeps sending one old password guesses nothing, and must not lock people out."""
        with self._guard:
            if len(self._failures) == MAX_FAILURES and time.monotonic() - self._failures[0][0] < FAILURE_SECONDS:
                abort(429, "Too many wrong secrets. Wait a minute, and try again.")
            right = matches(password.strip(), credentials.secret)
            if not right and (repeats_count or all(hash(password) != guess for _, guess in self._failures)):
                self._failures.append((time.monotonic(), hash(password)))
            return right
