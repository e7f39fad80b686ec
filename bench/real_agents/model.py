"""A stand-in for the hosted models, on loopback. It keeps each request and asks for set calls.

It speaks as much of four APIs as an agent needs to go on: one streamed text or one tool call.
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
_DONE = "Done."


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json
    namespace: str | None = None  # Codex keeps some tools in one.


@contextmanager
def serving(reply_to: Callable[[str], Call | None]) -> Iterator[str]:
    """Gives the address. `reply_to` is given each request that offers tools, as it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            path = self.path.partition("?")[0]
            stream = next((api for end, api in _APIS.items() if path.endswith(end)), None)
            if stream is None:
                self.send_error(404)
                return
            call = reply_to(body) if json.loads(body).get("tools") else None
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in stream(call, f"call_{len(body)}"):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, format: str, *args: Any) -> None:
            """The requests are kept by `reply_to`."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _anthropic(call: Call | None, id: str) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": _DONE}
    if call:
        block = {"type": "tool_use", "id": id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "role": "assistant", "model": "stand-in", "content": []}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai_responses(call: Call | None, id: str) -> list[Json]:
    content = [{"type": "output_text", "text": _DONE}]
    item: Json = {"type": "message", "role": "assistant", "content": content}
    if call:
        item = {"type": "function_call", "call_id": id, "name": call.tool}
        item |= {"arguments": json.dumps(call.arguments), "namespace": call.namespace}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id}},
    ]


def _openai_chat(call: Call | None, id: str) -> list[Json]:
    delta: Json = {"role": "assistant", "content": _DONE}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        wanted = {"index": 0, "id": id, "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [wanted]}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    return [{"id": id, "object": "chat.completion.chunk", "model": "stand-in", "choices": [choice]}]


def _gemini(call: Call | None, id: str) -> list[Json]:
    part: Json = {"text": _DONE}
    if call:
        part = {"functionCall": {"name": call.tool, "args": call.arguments}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


_APIS = {  # by the end of the path
    "/messages": _anthropic,
    "/responses": _openai_responses,
    "/chat/completions": _openai_chat,
    ":streamGenerateContent": _gemini,
}
