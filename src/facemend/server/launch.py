"""Starting the server."""

import contextlib
import secrets
import socket
import threading
import webbrowser
from urllib.parse import quote

import uvicorn

from facemend.errors import FacemendError
from facemend.models.catalogue import load_model
from facemend.server.app import create_app
from facemend.server.guards import is_loopback


def serve(host: str, port: int, browser: bool, token: str | None) -> None:
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise FacemendError("a token must be of ASCII letters, digits and signs, without spaces")
    load_model("mend")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise FacemendError(f"cannot listen on {host}, port {port} ({error.strerror}); try another --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    token = token or (None if is_loopback(address) else secrets.token_urlsafe(24))
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    url = f"http://{f'[{name}]' if ':' in name else name}:{port}/" + (
        f"#token={quote(token, safe='')}" if token else ""
    )
    server = uvicorn.Server(uvicorn.Config(create_app(token), log_level="warning", access_log=False, ws="none"))
    print(f"The editor is at {url}  (Ctrl+C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run([listener])
