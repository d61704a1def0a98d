"""Keeping strangers out. Other sites may neither call the server nor put anything into its pages,
and a server that listens beyond this machine answers only those who have its token."""

import ipaddress
import re
import secrets
import socket

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deeppurple.frontends.web.messages import refusal

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::(\d+))?")
_TOKEN_BYTES = 12  # 96 bits cannot be guessed, and 16 characters can still be typed on a phone.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class Guard:
    """Middleware for a server that listens on `host`. On loopback, its `token` is None."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self.app = app
        self.token = None if is_loopback(host) else secrets.token_urlsafe(_TOKEN_BYTES)
        machine = socket.gethostname().lower()
        self._names = {host.lower(), machine, f"{machine}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._responder(Request(scope))(scope, receive, send_guarded)

    def _responder(self, request: Request) -> ASGIApp:
        """Return the application if the request may reach it, and otherwise the response."""
        host = request.headers.get("host", "").lower()
        if not (parts := _HOST.fullmatch(host)) or not self._answers_to(parts[1] or parts[2]):
            advice = "use the address that it printed"
            return refusal(f"this server does not answer to that Host; {advice}", 403)
        if request.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return refusal("requests from another Origin are refused", 403)
        if self.token is None:
            return self.app
        # A browser sends a host's cookies to all its ports, so two servers need two names.
        cookie = f"deeppurple-{parts[3] or 80}"
        given = request.query_params.get("token") or request.cookies.get(cookie, "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            advice = "open the whole link that `deeppurple serve` printed when it last started"
            return refusal(f"this server needs its token; {advice}", 403)
        if "token" not in request.query_params or request.url.path.startswith("/api/"):
            return self.app
        # The token moves to a cookie, which keeps it out of the address bar and of scripts.
        response = RedirectResponse(request.url.remove_query_params("token"), 303)
        response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
        return response

    def _answers_to(self, name: str) -> bool:
        """Stop DNS rebinding: another site can point its name here, but not an IP address."""
        if is_loopback(name):
            return True
        return self.token is not None and (name in self._names or _address(name) is not None)
