"""An MCP server on stdio with one read-only tool, `lookup`."""

import json
import sys

LOOKUP = {
    "name": "lookup",
    "description": "Look up a key.",
    "annotations": {"readOnlyHint": True},
    "inputSchema": {"type": "object", "properties": {"key": {"type": "string"}}},
}
RESULTS: dict[str, dict[str, object]] = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "stock", "version": "1"},
    },
    "tools/list": {"tools": [LOOKUP]},
    "tools/call": {"content": [{"type": "text", "text": "42 in stock"}]},
}

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = RESULTS.get(request["method"])
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
