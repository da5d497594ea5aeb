"""`medaug study serve` and `medaug study invite`."""

import ipaddress
import socket
from contextlib import closing
from urllib.parse import urlsplit

import uvicorn

from ...errors import InputError
from ...files.cases import Location
from ...study.database import Database
from ...study.readers import add_reader, invitations
from ...study.server import HEADERS, application

_MOST_READERS = 10_000


def invite_readers(study: Location, readers: int, address: str = "http://127.0.0.1:8000") -> list[str]:
    """Returns that many personal links. Those that were made before come first, unchanged.

    Args:
        address: Where the readers reach the server.
    """
    if not (isinstance(readers, int) and 1 <= readers <= _MOST_READERS):
        raise InputError(f"readers must be from 1 to {_MOST_READERS:,}, not {readers!r}")
    if urlsplit(address).scheme not in ("http", "https"):
        raise InputError(f"address must begin with http:// or https://, and {address!r} does not")
    with closing(Database(study)) as database, database.transaction(writes=True) as sql:
        for _ in range(readers - len(invitations(sql))):
            add_reader(sql, database.settings["code"], invited=True)
        return [f"{address.rstrip('/')}/{token}" for token in invitations(sql)[:readers]]


def serve_study(study: Location, port: int = 8000, host: str = "127.0.0.1") -> None:
    """Serves the study until it is interrupted. With `port` 0 it takes a free one.

    Args:
        host: The address to listen on. On any but loopback, readers need the links of `invite_readers`.
    """
    with closing(Database(study)) as database:
        with database.transaction() as sql:
            links = len(invitations(sql))
        try:
            family, *_, address = socket.getaddrinfo("127.0.0.1" if host == "localhost" else host, None)[0]
            on_loopback = ipaddress.ip_address(address[0]).is_loopback
            if not (on_loopback or links):
                raise InputError(f"on {host}, each reader needs a personal link; `medaug study invite` makes them")
            listener = socket.create_server((str(address[0]), port), family=family)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on {host}, --port {port}: {error}") from error
        with listener:
            # asyncio leaves this undone for a socket that it is given, and each small reply would wait 40 ms.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
            print(f"Serving {url}{f' to {links} personal links' * bool(links)}; Ctrl+C stops it", flush=True)
            # No access log: it would hold the links.
            options = {"log_level": "warning", "access_log": False, "headers": list(HEADERS.items())}
            uvicorn.Server(uvicorn.Config(application(database, on_loopback), **options)).run([listener])  # type: ignore[arg-type]
