"""A mock model on loopback, which answers each prompt from a script and books what it served."""

import contextlib
import json
import random
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal

from wire import APIS, Answer, Api, Json, Usage

# A name and its arguments, which may depend on the request.
Tool = tuple[str, Json | str | Callable[[Json], Json]]


@dataclass
class Reply:
    """One response. With `hold` it stalls before its first byte or its last, until `released` is set."""

    text: str = ""
    think: str = ""
    tools: Sequence[Tool] = ()
    hold: Literal["start", "end"] | None = None
    status: int = 200  # an error is served again to every retry
    recorded: bool = True  # false where the CLI is known not to keep this response's usage
    held: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Request:
    api: Api
    headers: Message
    body: Json

    def said(self) -> list[str]:
        """The text of each message that is not the model's, oldest first."""
        messages = self.body[self.api.history]
        return [text_of(m) for m in messages if m.get("role") == "user" or m.get("type") == "agent_message"]


def text_of(message: Json) -> str:
    content = message.get("content") or message.get("parts") or ""
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or block.get("encrypted_content") or "" for block in content)


@dataclass
class Served:
    """An entry of the ledger. `prompt` is the last scripted one in the request."""

    headers: Message
    prompt: str | None
    reply: Reply
    usage: Usage
    sent: Literal["nothing", "content", "all"] = "nothing"
    model: str = ""
    body: str = ""  # the request, as JSON


class Model(ThreadingHTTPServer):
    """`aside` answers the requests that a CLI makes for itself, such as for a title, and gives None for the rest."""

    def __init__(self, aside: Callable[[Request], Reply | None]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.aside = aside
        self.ledger: list[Served] = []
        self.cache_reads = self.cache_writes = True
        self._scripts: dict[str, list[Reply]] = {}
        self._random = random.Random(0)
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, prompt: str, *replies: Reply | str) -> None:
        """Queue the replies for requests in which `prompt` is the last scripted prompt."""
        self._scripts[prompt] = [Reply(reply) if isinstance(reply, str) else reply for reply in replies]

    def take(self, request: Request) -> Served:
        with self._lock:
            prompt = self._prompt_of(request)
            reply = self.aside(request) or self._next(prompt)
            self.ledger.append(Served(request.headers, prompt, reply, self._usage(request.api)))
            self.ledger[-1].body = json.dumps(request.body)
            return self.ledger[-1]

    def has_seen(self, text: str) -> bool:
        """Whether any request has had this text."""
        return any(json.dumps(text)[1:-1] in served.body for served in self.ledger)

    def _prompt_of(self, request: Request) -> str | None:
        for text in reversed(request.said()):
            if found := [prompt for prompt in self._scripts if prompt in text]:
                return max(found, key=text.rfind)
        return None

    def _next(self, prompt: str | None) -> Reply:
        queue = self._scripts.get(prompt or "") or [Reply("Noted.")]
        return queue.pop(0) if queue[0].status == 200 else queue[0]

    def _usage(self, api: Api) -> Usage:
        """Counts that differ from reply to reply, so that one lost or counted twice shows in a total."""
        pick = self._random.randrange
        return Usage(
            input=pick(100, 900),
            output=pick(60, 400),
            cache_read=pick(2000, 9000) if self.cache_reads else 0,
            cache_write=pick(1000, 2000) if self.cache_writes and api.cache_writes else 0,
        )


class Handler(BaseHTTPRequestHandler):
    """Refuses all but model requests. That includes CONNECT, so as a proxy it keeps a CLI off the network."""

    server: Model

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        api = next((api for api in APIS if api.path in self.path), None)
        with contextlib.suppress(ConnectionError):  # the CLI was interrupted or killed
            if "count" in self.path:
                self.send_json(200, {"input_tokens": 100, "totalTokens": 100})
            elif api:
                self.answer(Request(api, self.headers, json.loads(data)))
            else:
                self.do_GET()

    def do_GET(self) -> None:
        with contextlib.suppress(ConnectionError):
            self.send_json(404, {})

    do_HEAD = do_CONNECT = do_GET

    def answer(self, request: Request) -> None:
        served = self.server.take(request)
        reply, body = served.reply, request.body
        if reply.status != 200:
            error = {"type": "invalid_request_error", "code": reply.status, "message": "The mock was told to fail."}
            self.send_json(reply.status, {"type": "error", "error": error})
            return
        name = random.randbytes(12).hex()
        calls = [(f"{name}{n}", tool, a(body) if callable(a) else a) for n, (tool, a) in enumerate(reply.tools)]
        model = body.get("model") or self.path.rpartition("/")[2].partition(":")[0]
        served.model = model
        answer = Answer(name, model, reply.think, reply.text, calls, served.usage)
        hold(reply, "start")
        if request.api.whole and not body.get("stream") and "stream" not in self.path:
            self.send_json(200, request.api.whole(answer))
        else:
            self.send_stream(request.api, answer, served)
        served.sent = "all"

    def send_stream(self, api: Api, answer: Answer, served: Served) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("request-id", f"req_{answer.id}")
        self.end_headers()
        for event in api.stream(answer):
            if event is None:
                served.sent = "content"
                hold(served.reply, "end")
            else:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if api.closing:
            self.wfile.write(api.closing.encode())

    def send_json(self, status: int, value: Json) -> None:
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def hold(reply: Reply, place: str) -> None:
    if reply.hold == place:
        reply.held.set()
        reply.released.wait()
