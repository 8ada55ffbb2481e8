"""A prediction service on the standard library, which needs only NumPy and minigate.

`python service.py MODEL PORT` serves a saved GateRegressor or GateClassifier on this machine. POST
it a JSON object with the kept columns, or a list of them. GET lists those columns.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import minigate

MOST_BYTES = 10_000_000


def server_for(model, port):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(200, {"columns": model.get_feature_names_out().tolist()})

        def do_POST(self):
            try:
                size = int(self.headers.get("Content-Length", 0))
                if not 0 < size <= MOST_BYTES:
                    raise ValueError(f"send JSON of at most {MOST_BYTES:,} bytes")
                rows = json.loads(self.rfile.read(size))
                self.reply(200, {"predictions": model.predict(rows).tolist()})
            except ValueError as error:
                self.reply(400, {"error": str(error)})

        def reply(self, status, content):
            body = json.dumps(content).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with server_for(minigate.load(sys.argv[1]), int(sys.argv[2])) as server:
        print(f"Serving on port {server.server_port}", flush=True)
        server.serve_forever()
