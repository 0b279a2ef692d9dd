"""The stand-in's HTTP server."""

import socket
import threading
import time
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.yahoo.charts import NEW_YORK, Listing, error

CHART = "/v8/finance/chart/"
HANG = None
RATE_LIMIT = (429, "Too Many Requests")
NOT_FOUND = (404, error("Not Found", "No data found, symbol may be delisted"))
SERVER_ERROR = (500, "<html>Internal Server Error</html>")
SERVER_ERROR_AS_JSON = (500, error("Internal Server Error", "Internal error"))
BAD_CRUMB = (401, '{"finance": {"result": null, "error": {"code": "Unauthorized"}}}')
MAINTENANCE = (200, "<html>Will be right back</html>")
BLANK = (200, "")

# `kind` is probe (for the time zone), whole or recent.
Request = namedtuple("Request", "symbol kind time")


class StandIn:
    """Serves `listings`, or `recorded` bodies, and logs the chart `requests`."""

    def __init__(self):
        self.listings, self.recorded, self.requests = {}, {}, []
        self._faults = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self._placeholder = socket.socket()
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def list(self, symbol, prices, market=NEW_YORK, **more):
        """Serve a frame with the columns of the prices table."""
        self.listings[symbol] = Listing(prices.reset_index(drop=True), market, **more)
        return self.listings[symbol]

    def fail(self, reply, symbol=None, kind=None, times=float("inf"), after=0):
        """Answer matching requests with `reply`. yfinance repeats a status from 400 up, which counts twice."""
        self._faults.append({"reply": reply, "symbol": symbol, "kind": kind, "times": times, "after": after})

    def recover(self):
        self._faults.clear()

    def asked(self, symbol):
        """The kinds of the requests for a symbol's prices so far."""
        return [r.kind for r in self.requests if r.symbol == symbol and r.kind != "probe"]

    def go_offline(self):
        """Refuse connections for good, and keep the port from anybody else."""
        self._stop()
        self._placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._placeholder.bind(("127.0.0.1", self.port))

    def close(self):
        self._stop()
        self._placeholder.close()

    def _stop(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, query):
        if path.endswith("/getcrumb"):
            return 200, "crumb"
        if not path.startswith(CHART):
            return 200, '{"quoteResponse": {"result": []}}' if "/quote" in path else "<html></html>"
        symbol = unquote(path.removeprefix(CHART))
        start, end = int(query.get("period1", 0)), int(query.get("period2", 0))
        kind = "probe" if "range" in query else "whole" if start < -(10**9) else "recent"
        with self._lock:
            self.requests.append(Request(symbol, kind, time.monotonic()))
            fault = self._fault(symbol, kind)
        if fault:
            if fault["reply"] is HANG:
                self._closed.wait(60)
            return fault["reply"]
        if symbol in self.recorded:
            return 200, self.recorded[symbol]
        return (200, self.listings[symbol].chart(start, end)) if symbol in self.listings else NOT_FOUND

    def _fault(self, symbol, kind):
        for fault in self._faults:
            if fault["symbol"] in (None, symbol) and fault["kind"] in (None, kind):
                fault["after"] -= 1
                if -fault["times"] <= fault["after"] < 0:
                    return fault
        return None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if reply := self.server.stand_in.answer(url.path, dict(parse_qsl(url.query))):
            body = reply[1].encode()
            self.send_response(reply[0])
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass
