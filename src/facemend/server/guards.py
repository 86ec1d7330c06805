"""Who may call, and how much may wait. Both are decided before a body is read."""

import asyncio
import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facemend.server import limits
from facemend.server.problems import problem

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Or a browser would write photos to its disk.
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _names_loopback(header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{header}").hostname or "")
    except ValueError:
        return False


class Door:
    """With a token, any name of this machine will do; without one, only loopback's."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not (self.token or _names_loopback(host)):
            return problem(403, "this server answers only as localhost; --host and a token open it to others")
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return problem(403, "pages from elsewhere may not call this server")
        if self.token and scope["path"].startswith("/api/"):
            given = headers.get("authorization", "").encode("latin-1")
            if not hmac.compare_digest(given, f"Bearer {self.token}".encode()):
                message = (
                    "a token is needed: open the address that the server printed, or send Authorization: Bearer TOKEN"
                )
                return problem(401, message, {"WWW-Authenticate": "Bearer"})
        return None


class Queue:
    def __init__(self, app: ASGIApp) -> None:
        self.app, self.calls, self.bytes = app, 0, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self.app(scope, receive, send)
            return
        headers, received = Headers(scope=scope), 0
        # A body of no stated length may be as long as any.
        size = limits.UPLOAD_BYTES if "transfer-encoding" in headers else int(headers.get("content-length", 0))
        too_large = f"a call may carry at most {limits.UPLOAD_BYTES // 2**20} MiB"

        async def counted() -> Message:
            nonlocal received
            try:
                message = await asyncio.wait_for(receive(), limits.SILENT_SECONDS)
            except TimeoutError as error:
                raise HTTPException(408, f"nothing arrived for {limits.SILENT_SECONDS} seconds") from error
            received += len(message.get("body", b""))
            if received > limits.UPLOAD_BYTES:
                raise HTTPException(413, too_large)
            return message

        if size > limits.UPLOAD_BYTES:
            await problem(413, too_large)(scope, receive, send)
        elif self.calls >= limits.WAITING_CALLS or self.bytes + size > limits.WAITING_BYTES:
            await problem(429, "the server is busy; try again shortly", {"Retry-After": "1"})(scope, receive, send)
        else:
            self.calls, self.bytes = self.calls + 1, self.bytes + size
            try:
                await self.app(scope, counted, send)
            finally:
                self.calls, self.bytes = self.calls - 1, self.bytes - size
