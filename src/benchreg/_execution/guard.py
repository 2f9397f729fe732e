"""The offline guard. It catches accidents in Python code, and is no sandbox for native code or subprocesses."""

from __future__ import annotations

import ipaddress
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any
from urllib.parse import urlsplit

from benchreg._errors import Refusal, UsageError
from benchreg._io.audit import listening

Address = tuple[str, int]

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "tcp": 8786, "tls": 8786}
_SENDS = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
_LOOKUPS = frozenset({"socket.getaddrinfo", "socket.gethostbyname"})
_WATCHED = _SENDS | _LOOKUPS | {"socket.gethostbyaddr", "socket.getnameinfo"}
_SOCKET_METHODS = ("connect", "connect_ex", "sendto")


class NetworkBlocked(OSError):
    """What guarded code gets in place of a connection."""


def permitted_address(spelling: str, what: str, *, allow_network: bool, scheme: str = "") -> Address:
    """The host and port of a URL or HOST:PORT. One that is not loopback is refused without `allow_network`."""
    host = port = None
    with suppress(ValueError):
        parts = urlsplit(spelling if "://" in spelling else f"{scheme}://{spelling}".lstrip(":"))
        host, port = parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)
    if not host or not port:
        raise UsageError(f"The address of {what} must be a URL, or HOST:PORT.")
    if not allow_network and not is_loopback(host):
        raise Refusal(
            "network_not_allowed",
            f"{what} is not on this machine, and the cases would travel to it",
            "if the data may go there, add --allow-network, which opens that address alone",
        )
    return host, port


def is_loopback(host: str) -> bool:
    """Whether a host is this machine's loopback, judged without looking anything up."""
    number = _as_number(host)
    if number is None:
        return host == "localhost"
    as_ipv4 = getattr(number, "ipv4_mapped", None)
    return (as_ipv4 or number).is_loopback


def _as_number(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class Guard:
    """While entered, no thread of this process can reach any address but `endpoint`, or look up any other name."""

    def __init__(self, endpoint: Address | None = None, *, lifted: bool = False) -> None:
        self.blocked = 0
        self._lifted = lifted
        self._host, self._port = endpoint or ("", 0)
        self._hosts = {self._host} if endpoint else set()
        if self._host == "localhost":
            self._hosts |= {"127.0.0.1", "::1"}
        elif self._host in ("127.0.0.1", "::1"):
            self._hosts.add("localhost")

    def __enter__(self) -> None:
        if not self._lifted:
            _watch.add(self)

    def __exit__(self, *exception: object) -> None:
        if not self._lifted:
            _watch.remove(self)

    def allows(self, event: str, host: str, port: object) -> bool:
        """Whether this guard lets a socket event through."""
        if event in _SENDS:
            return host in self._hosts and port == self._port
        if is_loopback(host):
            return True
        # Apart from the endpoint's, only lookups that need no name server are let through.
        needs_no_server = not host or _as_number(host) is not None
        return event in _LOOKUPS and (host in self._hosts or needs_no_server)

    def learn(self, host: str, answers: list[Any]) -> None:
        """Take the numbers that the endpoint's name stands for as the endpoint."""
        if host == self._host:
            self._hosts |= {_host_text(answer[4][0]) for answer in answers}


def _host_text(host: object) -> str:
    if isinstance(host, bytes | bytearray):
        host = host.decode("ascii", "replace")
    return str(host or "").lower()


class _Watch:
    """The process's one watch on sockets, kept for as long as any guard is entered.

    An audit hook sees every socket, however it was imported. But `connect` looks a name up before it is audited, and
    that lookup would leave the machine, so the methods are wrapped as well. On Windows, asyncio connects and sends by
    calls that are never audited, and each of its loops makes a socket pair, which there is a loopback connection.
    """

    def __init__(self) -> None:
        self._guards: tuple[Guard, ...] = ()
        self._lock = threading.Lock()
        self._listening = ExitStack()
        self._thread = threading.local()
        self._replaced: list[tuple[Any, str, Any]] = []

    def add(self, guard: Guard) -> None:
        with self._lock:
            if not self._guards:
                self._listening.enter_context(listening(dict.fromkeys(_WATCHED, self.check)))
                for name in _SOCKET_METHODS:
                    self._replace(socket.socket, name, self._checked_method(getattr(socket.socket, name)))
                self._replace(socket, "getaddrinfo", self._observed_lookup(socket.getaddrinfo))
                if sys.platform == "win32":
                    from asyncio import IocpProactor

                    for name in ("connect", "sendto"):
                        self._replace(IocpProactor, name, self._checked_method(getattr(IocpProactor, name)))
                    self._replace(socket, "socketpair", self._unchecked(socket.socketpair))
            self._guards += (guard,)

    def remove(self, guard: Guard) -> None:
        with self._lock:
            self._guards = tuple(other for other in self._guards if other is not guard)
            while self._replaced and not self._guards:
                setattr(*self._replaced.pop())
            if not self._guards:
                self._listening.close()

    def check(self, event: str, arguments: tuple[Any, ...]) -> None:
        guards = () if getattr(self._thread, "is_unchecked", False) else self._guards
        if event in _SENDS:
            address = arguments[1]
            # A path names a socket within this machine, and None one that is already connected.
            if not isinstance(address, tuple) or len(address) < 2:
                return
            host, port = address[:2]
        else:
            host, port = arguments[0], None
            if isinstance(host, tuple):
                host = host[0]
        if guards and not any(guard.allows(event, _host_text(host), port) for guard in guards):
            for guard in guards:
                guard.blocked += 1
            raise NetworkBlocked("benchreg's offline guard blocked the network")

    def _replace(self, owner: Any, name: str, replacement: Any) -> None:
        self._replaced.append((owner, name, getattr(owner, name)))
        setattr(owner, name, replacement)

    def _checked_method(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def checked(*arguments: Any, **keywords: Any) -> Any:
            self.check("socket.connect", (None, [*arguments, *keywords.values()][-1]))
            return method(*arguments, **keywords)

        return checked

    def _unchecked(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def unchecked(*arguments: Any, **keywords: Any) -> Any:
            self._thread.is_unchecked = True
            try:
                return function(*arguments, **keywords)
            finally:
                self._thread.is_unchecked = False

        return unchecked

    def _observed_lookup(self, lookup: Callable[..., Any]) -> Callable[..., Any]:
        def observed(host: Any, *arguments: Any, **keywords: Any) -> Any:
            answers = lookup(host, *arguments, **keywords)
            for guard in self._guards:
                guard.learn(_host_text(host), answers)
            return answers

        return observed


_watch = _Watch()
