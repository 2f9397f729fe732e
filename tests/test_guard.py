"""Every connection here is aimed at a loopback server that the test started."""

import _socket
import asyncio
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import benchreg
from benchreg import Extractor, Refusal
from benchreg._execution.guard import Guard, NetworkBlocked, is_loopback, permitted_address

pytestmark = pytest.mark.usefixtures("toy")


@pytest.fixture
def listen():
    servers = []

    def listen():
        servers.append(socket.create_server(("127.0.0.1", 0)))
        servers[-1].setblocking(False)
        return servers[-1]

    yield listen
    for server in servers:
        server.close()


def was_reached(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def connect(address):
    socket.create_connection(address).close()


def connect_raw(address):
    raw = _socket.socket()
    try:
        raw.connect(address)
    finally:
        raw.close()


def connect_ex(address):
    with socket.socket() as client:
        client.connect_ex(address)


def connect_on_a_thread(address):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(connect, address).result()


def connect_with_asyncio(address):
    async def attempt():
        (await asyncio.open_connection(*address))[1].close()

    asyncio.run(attempt())


WAYS = [connect, connect_raw, connect_ex, connect_on_a_thread, connect_with_asyncio]


def reaching(server, way=connect):
    return lambda text: way(server.getsockname()) or "odd"


@pytest.mark.parametrize("way", WAYS)
def test_an_undeclared_address_is_blocked_until_the_flag_lifts_the_guard(listen, way):
    server = listen()
    with pytest.raises(Refusal, match="parity_extractor_contract_failed") as caught:
        benchreg.run("toy", extractor=reaching(server, way))
    assert "network" in caught.value.cause and "--allow-network" in caught.value.mend
    assert not was_reached(server)
    benchreg.run("toy", extractor=reaching(server, way), allow_network=True)
    assert was_reached(server)


def test_datagrams_are_blocked():
    with socket.socket(type=socket.SOCK_DGRAM) as server, socket.socket(type=socket.SOCK_DGRAM) as client:
        server.bind(("127.0.0.1", 0))
        with Guard(), pytest.raises(NetworkBlocked):
            client.sendto(b"x", server.getsockname())


def test_datagrams_of_asyncio_are_blocked():
    async def attempt(client, address):
        await asyncio.get_running_loop().sock_sendto(client, b"x", address)

    with socket.socket(type=socket.SOCK_DGRAM) as server, socket.socket(type=socket.SOCK_DGRAM) as client:
        server.bind(("127.0.0.1", 0))
        client.setblocking(False)
        with Guard(), pytest.raises(NetworkBlocked):
            asyncio.run(attempt(client, server.getsockname()))


def test_an_extractor_may_use_asyncio(caplog):
    async def extract(text):
        return await asyncio.to_thread(lambda: "odd")

    report = benchreg.run("toy", extractor=lambda text: asyncio.run(extract(text)))
    assert report.metrics["overall"]["right"] == 2 and "blocked" not in caplog.text


def test_asyncio_reaches_a_declared_endpoint(listen):
    server = listen()
    extract, endpoint = reaching(server, connect_with_asyncio), f"127.0.0.1:{server.getsockname()[1]}"
    benchreg.run("toy", extractor=Extractor("client", "parity", extract, endpoint=endpoint))
    assert was_reached(server)


@pytest.mark.parametrize("allow_network", [False, True])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_declared_endpoint_opens_that_address_alone(listen, host, allow_network):
    declared, other = listen(), listen()
    endpoint = f"http://{host}:{declared.getsockname()[1]}/v1"

    def run(server):
        extractor = Extractor("client", "parity", reaching(server), endpoint=endpoint)
        benchreg.run("toy", extractor=extractor, allow_network=allow_network)

    run(declared)
    with pytest.raises(Refusal):
        run(other)
    assert was_reached(declared) and not was_reached(other)


def test_the_import_of_an_extractor_is_guarded(cli, write, listen):
    server = listen()
    write("eager.py", f"import socket\nsocket.create_connection({server.getsockname()})")
    result = cli("run", "toy", "--extractor", "eager:extract")
    assert result.exit_code == 3 and "network" in result.stderr and not was_reached(server)


def test_a_swallowed_attempt_is_a_warning_and_the_guard_ends_with_the_run(listen, caplog):
    server = listen()

    def extract(text):
        with suppress(OSError):
            connect(server.getsockname())
        return "odd"

    benchreg.run("toy", extractor=extract)
    assert caplog.text.count("was blocked") == 1 and not was_reached(server)
    connect(server.getsockname())
    assert was_reached(server)


def test_an_address_elsewhere_needs_the_flag():
    with pytest.raises(Refusal, match="network_not_allowed"):
        permitted_address("https://model.invalid/v1", "the endpoint", allow_network=False)
    assert permitted_address("https://u:p@Model.invalid/v1", "", allow_network=True) == ("model.invalid", 443)
    assert permitted_address("[::1]:9", "", allow_network=False) == ("::1", 9)
    assert not any(map(is_loopback, ["127.0.0.1.invalid", "localhost.invalid", "0.0.0.0", ""]))


def test_names_are_looked_up_only_for_the_endpoint():
    # Raising the audit events by hand puts the guard's judgement to the test, and sends nothing.
    with Guard(("model.invalid", 443)):
        sys.audit("socket.getaddrinfo", "model.invalid", 443, 0, 0, 0)
        for event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
            with pytest.raises(NetworkBlocked):
                sys.audit(event, "other.invalid")
