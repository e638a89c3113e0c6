"""A Skillwire server on a home of its own, whose model is a script. The other scripts here build on it."""

import json
import subprocess
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Model(BaseHTTPRequestHandler):
    """Fails on `fail`, writes a file on `write`, and echoes all else."""

    def do_POST(self) -> None:
        last = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]
        if last["content"] == "fail":
            self.send_error(500)
            return
        call = {"name": "write_file", "arguments": json.dumps({"path": "note.txt", "content": "approved"})}
        if last["content"] == "write":
            delta, reason = {"tool_calls": [{"index": 0, "id": "call", "function": call}]}, "tool_calls"
        else:
            delta, reason = {"content": f"echo: {last['content']}"}, "stop"
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        chunk = json.dumps({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})
        self.wfile.write(f"data: {chunk}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


@dataclass
class Server:
    url: str
    token: str

    def send(self, method: str, path: str, body: object = None) -> bytes:
        headers = {"authorization": f"Bearer {self.token}", "content-type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as answer:
            return answer.read()

    def run(self, message: str, **more: str) -> dict[str, str]:
        return json.loads(self.send("POST", "/api/runs", {"message": message, "wait": True, **more}))


def environment(home: Path) -> dict[str, str]:
    """Nothing of the caller's: no key, no other skills folder, and no program to find."""
    return {"SKILLWIRE_HOME": str(home), "HOME": str(home.parent), "PATH": "/nonexistent"}


@contextmanager
def serving(binary: Path, home: Path, config: str = "") -> Iterator[Server]:
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    provider = f"{{ base_url: 'http://127.0.0.1:{model.server_port}/v1', retries: 0 }}"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "config.yaml").write_text(f"offline: true\nmodel: test:model\nproviders:\n  test: {provider}\n{config}")
    command = [binary, "serve", "--no-open", "--port", "0"]
    with subprocess.Popen(command, env=environment(home), cwd=home.parent, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout or [] if "/login?" in line)
            yield Server(link.split("/login")[0], (home / "token").read_text().strip())
        finally:
            server.terminate()
    model.shutdown()
    if server.returncode != 0:
        raise SystemExit(f"the server ended with {server.returncode}")
