import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TURN = re.compile(r"^\[(\d+)\] @(\S+?)(?: \(([^)]*)\))?: (.*)$", re.MULTILINE)


class Model:
    """A chat completions endpoint on loopback. `respond` maps a transcript to `(status, headers, body)`."""

    def __init__(self):
        self.requests, self.respond = [], self.retell
        self.closing = threading.Event()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                model.requests.append({"path": self.path, "headers": self.headers, "body": body})
                status, headers, reply = model.respond(body["messages"][-1]["content"])
                content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(content),
                    **headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda request, address: None  # a client that timed out has hung up
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def flags(self, **options):
        values = {"base_url": self.url, "model": "small", "retries": 0} | options
        return ["--set=extraction.backend=llm", *(f"--set=llm.{key}={value}" for key, value in values.items())]

    @property
    def transcripts(self):
        return [request["body"]["messages"][-1]["content"] for request in self.requests]

    @staticmethod
    def completion(content, finish_reason="stop"):
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
        return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}

    @staticmethod
    def error(status, headers=None, **fields):
        return status, headers or {}, {"error": {"message": "It went wrong", **fields}}

    @staticmethod
    def memory(text, speaker="ana", sources=(1,), **fields):
        usual = {"type": "fact", "confidence": 0.9, "subjects": []}
        return usual | {"text": text, "speaker": speaker, "sources": list(sources)} | fields

    def reply(self, *memories):
        return self.completion(json.dumps({"memories": memories}))

    def retell(self, transcript):
        """Makes "Ana currently lives in Porto" of each new "I live in Porto"."""
        return self.reply(
            *(
                self.memory(f"{name} currently {verb}s {rest}", f"@{handle}", [int(number)], subjects=[name])
                for number, handle, name, text in TURN.findall(transcript.partition("New turns:")[2])
                for verb, rest in re.findall(r"\bI (\w+) ([^.]+)", text)
            )
        )

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def model(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
    served = Model()
    yield served
    served.close()
