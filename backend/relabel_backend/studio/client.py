"""HTTP to Label Studio: tokens, timeouts, retries, and errors that say what to do."""

import re
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from relabel.errors import RelabelError

CONNECT_SECONDS = 5
READ_SECONDS = 60  # On SQLite, Label Studio waits out its own locks before it answers.
BULK_SECONDS = 900  # Some calls go through every task of the project before they answer.

# A POST is not repeated once it was sent: a second bulk import would duplicate every prediction.
RETRY = Retry(
    total=3,
    read=1,
    backoff_factor=0.3,
    status_forcelist=(429, 500, 502, 503, 504),
    allowed_methods=("GET", "PATCH", "DELETE"),
    retry_after_max=10,
    raise_on_status=False,
)

LOOPBACK = ("localhost", "127.0.0.1", "::1")
CONTAINER_HINT = (
    "Inside a container, localhost is the container itself: use the other container's name, or host.docker.internal."
)


class StudioError(RelabelError):
    """A call to Label Studio failed. `detail` is its own explanation, if it gave one."""

    def __init__(self, message: str, status: int | None = None, detail: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.detail = detail


class Refused(StudioError):
    """Label Studio understood the call and said no."""


class NotFound(Refused):
    pass


class Client:
    """Calls one address and follows no redirect, so the token can reach no other host."""

    def __init__(self, url: str, token: str, read_seconds: float = READ_SECONDS) -> None:
        self.url = url
        self._token = token
        self._is_personal = token.count(".") == 2  # A personal access token is a JWT; a legacy one is 40 hex digits.
        self._access: str | None = None
        self._read_seconds = read_seconds
        self._one_writer = threading.Lock()  # Concurrent writes make Label Studio's SQLite stall for a second.

    def read(self, path: str, **params: Any) -> Any:
        return self._call("GET", path, params=params)

    def read_long_list(self, path: str, shrink: Callable[[dict[str, Any]], Any], **params: Any) -> Any:
        """For what Label Studio can't page. `shrink` replaces each object as soon as it is parsed."""
        return self._body(self._signed("GET", path, params=params, seconds=BULK_SECONDS), f"GET {path}", shrink)

    def write(self, method: str, path: str, body: Any = None, seconds: float | None = None) -> Any:
        with self._one_writer:
            return self._call(method, path, json=body, seconds=seconds)

    def stream(self, path: str) -> requests.Response:
        """A reply of any status, whose body is not read yet."""
        return self._signed("GET", path, stream=True)

    def _call(self, method: str, path: str, **options: Any) -> Any:
        return self._body(self._signed(method, path, **options), f"{method} {path}")

    def _signed(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self._send(method, path, self._authorization(), **options)
        if response.status_code == 401 and self._is_personal:
            self._access = None  # It lasts five minutes.
            response = self._send(method, path, self._authorization(), **options)
        return response

    def _authorization(self) -> str:
        if not self._is_personal:
            return f"Token {self._token}"
        access = self._access
        if access is None:
            response = self._send("POST", "/api/token/refresh/", None, json={"refresh": self._token})
            if response.status_code in (400, 403):
                raise self._wrong_token()
            access = self._access = self._body(response, "the exchange of the token")["access"]
        return f"Bearer {access}"

    def _send(
        self, method: str, path: str, authorization: str | None, seconds: float | None = None, **options: Any
    ) -> requests.Response:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            """As `auth` and not as a header, which requests would replace with an entry of ~/.netrc."""
            if authorization:
                request.headers["Authorization"] = authorization
            return request

        timeout = (CONNECT_SECONDS, seconds or self._read_seconds)
        # A connection per call: on a reused one, Label Studio's built-in server stalls every reply for 40 ms.
        with requests.Session() as session:
            session.mount(self.url, HTTPAdapter(max_retries=RETRY))
            try:
                return session.request(
                    method, self.url + path, auth=sign, timeout=timeout, allow_redirects=False, **options
                )
            except requests.RequestException as error:
                raise self._unreachable(error) from None

    def _body(self, response: requests.Response, call: str, shrink: Callable[[Any], Any] | None = None) -> Any:
        status = response.status_code
        if status == 204:
            return None
        if status == 401:
            raise self._wrong_token()
        try:
            body = response.json(object_hook=shrink if response.ok else None)
        except ValueError:
            body = None
        detail = _detail(body).replace(self._token, "<token>") if status >= 400 else ""
        if status == 429 or status >= 500:
            message = f"Label Studio at {self.url} answered {status} to {call}. Look at its log and its load."
            raise StudioError(message, status, detail)
        if body is None or response.is_redirect:
            found = f"redirects to {response.headers['Location'].split('?')[0]}" if response.is_redirect else None
            raise StudioError(
                f"{self.url} {found or 'answers, but not as Label Studio does'}. Set LABEL_STUDIO_URL to the address "
                "of Label Studio's start page, without /projects or anything after it."
            )
        if status >= 400:
            raise (NotFound if status == 404 else Refused)(f"Label Studio refused {call}: {detail}", status, detail)
        return body

    def _unreachable(self, error: requests.RequestException) -> StudioError:
        if isinstance(error, requests.exceptions.SSLError):
            return StudioError(
                f"No secure connection to {self.url}. Check http or https in LABEL_STUDIO_URL. For a certificate of "
                "your own, set REQUESTS_CA_BUNDLE."
            )
        if "Read timed out" in str(error):
            return StudioError(f"Label Studio at {self.url} is too slow to answer. Look at its log and its load.")
        hint = f" {CONTAINER_HINT}" if urlsplit(self.url).hostname in LOOPBACK else ""
        return StudioError(f"Nothing answers at {self.url}. Start Label Studio, or correct LABEL_STUDIO_URL.{hint}")

    def _wrong_token(self) -> StudioError:
        legacy = "" if self._is_personal else " A legacy token works only if it is enabled under Organization."
        return StudioError(
            f"Label Studio at {self.url} doesn't accept the token. Set LABEL_STUDIO_API_KEY to a token from "
            f"Account & Settings > Personal Access Token.{legacy}"
        )


def _detail(body: Any) -> str:
    """Label Studio's own explanation, without its markup and its stack trace."""
    if isinstance(body, dict):
        body = body.get("validation_errors") or body.get("detail") or "no reason given"
    if isinstance(body, dict):
        body = "; ".join(f"{name}: {' '.join(map(str, v)) if isinstance(v, list) else v}" for name, v in body.items())
    return re.sub(r"</?a\b[^>]*>", "", str(body))[:1000]
