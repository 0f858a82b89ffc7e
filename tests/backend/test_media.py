import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relabel.errors import RelabelError
from relabel_backend.media import fetch_media
from relabel_backend.settings import Settings


@pytest.fixture
def host(tmp_path):
    """A file server that notes what it is sent. A path that begins with /to/ redirects to the rest."""
    (tmp_path / "a.png").write_bytes(b"picture")
    (tmp_path / "a.html").write_text("<script></script>")
    calls = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            calls.append(self.headers.get("Authorization"))
            if not self.path.startswith("/to/"):
                return super().do_GET()
            self.send_response(302)
            self.send_header("Location", self.path.removeprefix("/to/"))
            return self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", calls
        server.shutdown()


def test_a_host_is_called_only_if_listed_and_never_gets_the_token(lab, host):
    name, calls = host
    with pytest.raises(RelabelError, match="RELABEL_MEDIA_HOSTS"):
        fetch_media(lab.services.settings, 1, f"http://{name}/a.png")
    assert calls == []

    listed = Settings.of(lab.env | {"RELABEL_MEDIA_HOSTS": name})
    assert fetch_media(listed, 1, f"http://{name}/to/http://{name}/a.png").content == b"picture"
    assert calls == [None, None]
    with pytest.raises(RelabelError, match="RELABEL_MEDIA_HOSTS"):
        fetch_media(listed, 1, f"http://{name}/to/http://{name.replace('127.0.0.1', 'localhost')}/a.png")
    with pytest.raises(RelabelError, match="text/html, not an image"):
        fetch_media(listed, 1, f"http://{name}/a.html")


@pytest.mark.parametrize(
    "path", ["/api/current-user/token", "/data/upload/../../api/users/", "/data/upload/%2e%2e/%2E%2E/api/users/"]
)
def test_a_task_cannot_make_relabel_read_label_studios_api(lab, path):
    for address in (path, lab.client.url + path):
        with pytest.raises(RelabelError, match=r"not one that Relabel can fetch|RELABEL_MEDIA_HOSTS"):
            fetch_media(lab.services.settings, 1, address)


def test_an_inline_image_needs_no_host(tmp_path):
    media = fetch_media(Settings.of({}), 1, "data:image/png;base64,cGljdHVyZQ==")
    assert (media.content, media.media_type) == (b"picture", "image/png")
