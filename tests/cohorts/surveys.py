"""What the US surveys' tests share: SAS transport files, and a server for them."""

import math
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def ibm_float(value):
    if isinstance(value, str):
        return value.encode().ljust(8)
    if not value:
        return (b"." if value is None else b"").ljust(8, b"\0")
    exponent = math.floor(math.log2(value) / 4) + 1
    return bytes([64 + exponent]) + (value * 2**56 // 16**exponent).to_bytes(7)


def xpt(columns, people):
    """A SAS transport file, after SAS's technical note TS-140."""

    def cards(raw):
        return raw + b" " * (-len(raw) % 80)

    def header(kind, digits="0" * 30):
        return cards(f"HEADER RECORD*******{kind:8}HEADER RECORD!!!!!!!{digits}".encode())

    def stamp(name, kind):
        return cards(f"SAS     {name:8}{kind:8}9.4{'':37}01JAN20:00:00:00".encode()) + cards(b"01JAN20:00:00:00")

    kinds = {name: 2 if people and isinstance(people[0].get(name.upper()), str) else 1 for name in columns}
    variables = [
        struct.pack(">4h8s", kinds[name], 0, 8, 1, name.encode().ljust(8)).ljust(140, b"\0") for name in columns
    ]
    parts = [header("LIBRARY"), stamp("SAS", "SASLIB"), header("MEMBER", "0" * 17 + "1600000000140"), header("DSCRPTR")]
    parts += [stamp("DATA", "SASDATA"), header("NAMESTR", f"{len(columns):010}" + "0" * 20), cards(b"".join(variables))]
    values = b"".join(ibm_float(person.get(name.upper())) for person in people for name in columns)
    return b"".join([*parts, header("OBS"), cards(values)])


def serve(monkeypatch, ending, content):
    """Yields the address of a loopback server, whose first folder says how it behaves."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/silent"):
                return finished.wait()
            body = b"<html>Moved</html>" if self.path.startswith("/page") else content
            self.send_response(200 if self.path.endswith(ending) else 404)
            self.send_header("Content-Length", str(len(body) + 80 * self.path.startswith("/cut")))
            self.end_headers()
            return self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        finished.set()
        running.shutdown()
