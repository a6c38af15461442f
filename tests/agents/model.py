"""A model that follows a script, behind OpenAI's Responses API.

A script is a generator. It yields what the model says next, and is sent the `Request` that follows.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count

_CALLS = count(1)


class Request:
    def __init__(self, body):
        self.items = body["input"]

    @property
    def context(self):
        """What the agent itself has put before the model, such as instructions and hooks' words."""
        messages = (item for item in self.items if item["type"] == "message" and item["role"] != "assistant")
        return "\n".join(part["text"] for item in messages for part in item["content"])

    @property
    def output(self):
        """What the last tool gave."""
        last = [item for item in self.items if item["type"].endswith("_output")][-1]
        output = last.get("output", json.dumps(last))
        return output if isinstance(output, str) else "\n".join(part["text"] for part in output)

    @property
    def result(self):
        """The JSON that the last MCP tool gave."""
        assert "{" in self.output, self.output
        return json.JSONDecoder().raw_decode(self.output, self.output.index("{"))[0]


def say(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def _call(kind, **members):
    return {"type": kind, "call_id": f"call_{next(_CALLS)}", **members}


def search_tools(query):
    return _call("tool_search_call", execution="client", arguments={"query": query, "limit": 20})


def tool(name, **arguments):
    return _call("function_call", namespace="mcp__passdown", name=name, arguments=json.dumps(arguments))


def shell(command):
    return _call("function_call", name="exec_command", arguments=json.dumps({"cmd": command, "yield_time_ms": 30000}))


def patch_adding(path):
    return f"*** Begin Patch\n*** Add File: {path}\n+x = 1\n*** End Patch\n"


def add_file(path):
    return _call("custom_tool_call", name="apply_patch", input=patch_adding(path))


def filling_the_context(item):
    """The same, in an answer that reports so many tokens that the agent must compact."""
    return item | {"tokens": 10**6}


@contextmanager
def serving(script):
    """Yields the API's address. On leaving, it raises what the script raised, or that it did not reach its end."""
    outcome = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            try:
                item = script.send(request)
            except StopIteration:
                outcome.append(None)
                item = say("Finished.")
            except Exception as error:
                outcome.append(error)
                item = say("The script failed.")
            tokens = item.pop("tokens", 1)
            usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
            self.send_response_only(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in (
                {"type": "response.created", "response": {"id": "response"}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": "response", "usage": usage}},
            ):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    next(script)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
    assert outcome, "the agent stopped before the script's end"
    if outcome[0]:
        raise outcome[0]
