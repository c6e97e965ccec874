"""rust-analyzer, over LSP on stdio.

It must be first on PATH, with the cargo, rustc, standard library source and proc-macro server that
match it.
"""

import json
import subprocess
import sys

import scratch


class Server:
    def __init__(self, folder):
        self.process = subprocess.Popen(
            ["rust-analyzer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=scratch.environment(folder),
        )
        self.last_id = 0

    def send(self, method, params, **fields):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self, is_wanted):
        while True:
            headers = dict(line.split(b": ") for line in iter(self.header, b""))
            if not headers:
                sys.exit("rust-analyzer stopped")
            message = json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))
            if is_wanted(message):
                return message

    def header(self):
        return self.process.stdout.readline().strip()

    def request(self, method, params):
        self.last_id += 1
        self.send(method, params, id=self.last_id)
        reply = self.receive(lambda it: it.get("id") == self.last_id and "method" not in it)
        if reply.get("error", {}).get("code") == -32801:  # The content was still changing.
            return self.request(method, params)
        if "error" in reply:
            sys.exit(f"{method} failed: {reply['error']}")
        return reply["result"]

    def stop(self):
        self.request("shutdown", None)
        self.send("exit", None)
        self.process.wait()


def start(folder, options):
    server = Server(folder)
    options = {"cachePriming": {"enable": False}, **options}
    capabilities = {"experimental": {"serverStatusNotification": True}}
    server.request(
        "initialize",
        {"rootUri": folder.as_uri(), "capabilities": capabilities, "initializationOptions": options},
    )
    server.send("initialized", {})
    status = server.receive(lambda it: it.get("params", {}).get("quiescent"))["params"]
    if status["health"] != "ok":
        sys.exit(f"rust-analyzer is not healthy: {status.get('message')}")
    return server
