"""Fetch the images and sounds that tasks name: through Label Studio, or from hosts that the manager listed.

Anyone who can import a task chooses these addresses. So the token goes only to Label Studio's routes for files, and
no other host is called unless it is listed.
"""

import base64
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urljoin, urlsplit

import requests

from relabel.errors import RelabelError
from relabel_backend.settings import Settings
from relabel_backend.studio.api import Studio
from relabel_backend.studio.client import CONNECT_SECONDS, READ_SECONDS

MAX_BYTES = 100 << 20
MAX_REDIRECTS = 3
FILE_ROUTES = re.compile(r"/(data/upload/|data/local-files/|storage-data/uploaded/)")
CLOUD_SCHEMES = ("s3", "gs", "azure-blob")
MEDIA_TYPES = ("image/", "audio/", "video/")


@dataclass(frozen=True)
class Media:
    content: bytes
    media_type: str


def fetch_media(settings: Settings, task_id: int, address: str) -> Media:
    if inline := re.match(r"data:((?:image|audio|video)/[\w.+-]+);base64,", address):
        try:
            return Media(base64.b64decode(address[inline.end() :]), inline[1])
        except ValueError:
            raise RelabelError("The task's inline file is damaged. Import it again.") from None
    try:
        for _ in range(MAX_REDIRECTS + 1):
            with _open(settings, task_id, address) as response:
                if not response.is_redirect:
                    return _read(response)
                address = urljoin(response.url, response.headers["Location"])
    except requests.RequestException:
        raise RelabelError("The host of this file doesn't answer. Try again later.") from None
    raise RelabelError("The address of this file redirects too often. Correct it in the task.")


def check_allowed(settings: Settings, task_id: int, address: str) -> None:
    """Raises what `fetch_media` would about the address, without calling anyone."""
    if address.startswith("data:") or _studio_path(settings, task_id, address):
        return
    try:
        parts = urlsplit(address)
        host = parts.netloc.lower() if parts.scheme in ("http", "https") else ""
    except ValueError:
        host = ""
    if not host:
        raise RelabelError("This file's address is not one that Relabel can fetch. Open the task in Label Studio.")
    if host not in settings.media_hosts.lower().replace(",", " ").split():
        raise RelabelError(f"This file is on {host}. To let Relabel fetch from there, add it to RELABEL_MEDIA_HOSTS.")


def _open(settings: Settings, task_id: int, address: str) -> requests.Response:
    if path := _studio_path(settings, task_id, address):
        return Studio.of(settings).client.stream(path)
    check_allowed(settings, task_id, address)
    return requests.get(address, stream=True, allow_redirects=False, timeout=(CONNECT_SECONDS, READ_SECONDS))


def _studio_path(settings: Settings, task_id: int, address: str) -> str | None:
    if address.partition("://")[0] in CLOUD_SCHEMES:
        return f"/tasks/{task_id}/resolve/?fileuri={base64.urlsafe_b64encode(address.encode()).decode()}"
    for base in filter(None, (settings.label_studio_url, settings.label_studio_public_url)):
        address = address.removeprefix(base)
    address = address.removeprefix(urlsplit(settings.label_studio_url or "").path)
    if address.startswith("upload/"):  # How Label Studio names a file that it keeps in cloud storage of its own
        address = f"/storage-data/uploaded/?filepath={quote(address)}"
    climbs = ".." in unquote(address.partition("?")[0]).split("/")
    return address if FILE_ROUTES.match(address) and not climbs else None


def _read(response: requests.Response) -> Media:
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if not response.ok:
        raise RelabelError(f"The host of this file answered {response.status_code}. Check its address in the task.")
    if not media_type.startswith((*MEDIA_TYPES, "application/octet-stream", "binary/octet-stream")):
        raise RelabelError(f"This file is {media_type or 'of no type'}, not an image or a sound. Check the task.")
    content = bytearray()
    for chunk in response.iter_content(1 << 20):
        content += chunk
        if len(content) > MAX_BYTES:
            raise RelabelError(f"This file is larger than the limit of {MAX_BYTES >> 20} MB. Open it in Label Studio.")
    return Media(bytes(content), media_type)
