"""Drives real agents through `agents observe` as an editor would, and checks each state in `agents ps`, and each mode."""

import itertools
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

import processes
from clis import CLIS, Codex
from install import ACP_ADAPTERS, PACKAGES, REPOSITORY, arguments, install
from model import Reply, Tool
from rig import PATIENCE, Rig, until
from wire import Json

PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-    return sum(prices) - 1\n+    return sum(prices)\n*** End Patch"

# How each agent's model mends cart.py.
EDITS: dict[str, Callable[[str], list[Tool]]] = {
    "claude": lambda path: [
        ("Read", {"file_path": path}),
        ("Edit", {"file_path": path, "old_string": " - 1", "new_string": ""}),
    ],
    "codex": lambda path: [Codex.script(apply_patch=PATCH.format(path))],
    "opencode": lambda path: [
        ("read", {"filePath": path}),
        ("edit", {"filePath": path, "oldString": " - 1", "newString": ""}),
    ],
    "gemini": lambda path: [
        ("replace", {"file_path": path, "instruction": "Mend", "old_string": " - 1", "new_string": ""})
    ],
    "copilot": lambda path: [("edit", {"path": path, "old_str": " - 1", "new_str": ""})],
}

# Whether the edit and the command are carried out although the editor refuses all that it is asked.
MODES = {
    "default": (False, False),
    "plan": (False, False),
    "acceptEdits": (True, False),
    "bypassPermissions": (True, True),
}


class Editor:
    """An ACP client with one session."""

    def __init__(self, rig: Rig, binary: Path, *options: str) -> None:
        self.rig, self.binary = rig, binary
        command = [str(binary), "observe", rig.cli.id, *options]
        self.observer = subprocess.Popen(
            command, cwd=rig.shop, env=rig.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.ids = itertools.count(1)
        self.incoming: queue.Queue[Json] = queue.Queue()
        threading.Thread(target=self.listen, daemon=True).start()
        self.call("initialize", protocolVersion=1, clientCapabilities={})
        self.session = self.call("session/new", cwd=str(rig.shop), mcpServers=[])["sessionId"]

    def listen(self) -> None:
        for message in map(json.loads, self.observer.stdout or ()):
            if message.get("method") == "fs/write_text_file":
                self.send(id=message["id"], result={})  # OpenCode announces what it writes itself
            elif "id" in message:
                self.incoming.put(message)
        self.incoming.put({"error": "the observer has ended"})

    def send(self, **message: object) -> None:
        assert self.observer.stdin
        self.observer.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.observer.stdin.flush()

    def receive(self) -> Json:
        """The next request or reply."""
        message = self.incoming.get(timeout=PATIENCE)
        assert "error" not in message, message
        return message

    def call(self, method: str, **params: object) -> Json:
        self.send(id=next(self.ids), method=method, params=params)
        result: Json = self.receive()["result"]
        return result

    def prompt(self, text: str, *replies: Reply | str) -> None:
        self.rig.model.script(text, *replies)
        params = {"sessionId": self.session, "prompt": [{"type": "text", "text": text}]}
        self.send(id=next(self.ids), method="session/prompt", params=params)

    def answer(self, request: Json, kind: str) -> None:
        options = [option["optionId"] for option in request["params"]["options"] if option["kind"] == kind]
        self.send(id=request["id"], result={"outcome": {"outcome": "selected", "optionId": options[0]}})

    def refuse_all(self, text: str, *replies: Reply | str) -> None:
        self.prompt(text, *replies)
        while "method" in (message := self.receive()):
            print(f"{self.rig.cli.id}, refused: {message['params']['toolCall'].get('title')}", flush=True)
            self.answer(message, "reject_once")

    def rows(self) -> list[Json]:
        rows: list[Json] = json.loads(self.rig.run(self.binary, "ps", "--json"))
        return rows

    def expect(self, step: str, state: str, outcome: str | None = None) -> Json:
        """The one live session, once it is in this state."""
        wanted = (state, outcome, self.session)
        until(lambda: any((it["state"], it["outcome"], it["session_id"]) == wanted for it in self.rows()), str(wanted))
        rows = self.rows()
        facts = [(row["id"], row["live"]["evidence"]) for row in rows]
        assert facts == [(f"{self.rig.cli.id}::{self.session}", "acp")], rows
        print(f"{self.rig.cli.id}, {step}: {state} {outcome or ''}", flush=True)
        return rows[0]

    def expect_nothing_left(self, step: str) -> None:
        self.observer.wait(PATIENCE)
        until(lambda: not any(map(is_running, processes.descendants(os.getpid()))), "end of the agent's processes")
        assert not self.rows()
        print(f"{self.rig.cli.id}, {step}: no process and no row", flush=True)

    def close(self) -> None:
        assert self.observer.stdin
        self.observer.stdin.close()
        self.observer.wait(PATIENCE)


def is_running(pid: int) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def edit(rig: Rig) -> list[Reply]:
    return [Reply(tools=[tool]) for tool in EDITS[rig.cli.id](str(rig.shop / "cart.py"))]


def command(rig: Rig, mode: str, file: Path) -> Tool:
    line = f"truncate -s 0 {file}"
    # Where nothing is asked, Codex rejects a call that asks.
    is_plain = rig.cli.id == "codex" and mode == "bypassPermissions"
    return Codex.script(exec_command={"cmd": line}) if is_plain else rig.cli.shell(line)


def is_edited(rig: Rig) -> bool:
    return " - 1" not in (rig.shop / "cart.py").read_text()


def states(rig: Rig, binary: Path) -> None:
    editor = Editor(rig, binary, "--mode", "default")
    editor.expect("start", "ready")

    last = Reply("Mended.", hold="end")
    editor.prompt("Mend the total", *edit(rig), last)
    request = editor.receive()
    assert request.get("method") == "session/request_permission", request
    assert editor.expect("permission request", "waiting")["live"]["choices"]
    editor.answer(request, "allow_once")
    until(last.held.is_set, "request after the edit")
    editor.expect("allowed", "working")
    last.released.set()
    assert editor.receive()["result"]["stopReason"] == "end_turn"
    editor.expect("end of the turn", "ready", "done")
    assert is_edited(rig)
    until(lambda: editor.rows()[0]["first_prompt"] == "Mend the total", "first prompt from the agent's files")

    endless = Reply("Carts have a long history.", hold="end")
    editor.prompt("Write a long essay", endless)
    until(endless.held.is_set, "request for the essay")
    editor.expect("next turn", "working")
    editor.send(method="session/cancel", params={"sessionId": editor.session})
    assert "stopReason" in editor.receive()["result"]
    editor.expect("cancel", "ready", "interrupted")

    editor.prompt("Do the impossible", Reply(status=400))
    editor.incoming.get(timeout=PATIENCE)  # an error, or from some agents an ordinary end
    editor.expect("API error", "ready", "failed")
    editor.close()
    editor.expect_nothing_left("editor closed")

    editor = Editor(rig, binary)
    editor.expect("start without options", "ready")
    editor.observer.kill()
    editor.expect_nothing_left("observer killed")


def modes(rig: Rig, binary: Path) -> None:
    # Claude Code does not bypass permissions for root.
    is_refused = rig.cli.id == "claude" and os.geteuid() == 0
    for mode, wanted in MODES.items():
        try:
            editor = Editor(rig, binary, "--mode", mode)
        except AssertionError as error:
            assert is_refused and mode == "bypassPermissions" and "cannot honour" in str(error), error
            print(f"{rig.cli.id}, {mode}: refused for root")
            continue
        rig.run("git", "checkout", "cart.py", cwd=rig.shop)
        editor.refuse_all(f"Mend it in {mode}", *edit(rig), "Done.")
        # Not in /tmp, which Codex's sandbox counts as part of the project.
        with tempfile.TemporaryDirectory(dir="/var/tmp") as outside:
            file = Path(outside, "made")
            editor.refuse_all(f"Run it in {mode}", Reply(tools=[command(rig, mode, file)]), "Done.")
            editor.close()
            found = is_edited(rig), file.exists()
        print(f"{rig.cli.id}, {mode}: edited {found[0]}, ran {found[1]}", flush=True)
        assert found == wanted


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/debug/agents", help="the `agents` to test")
    parser.add_argument("--only", choices=["states", "modes"], help="leave the other check out")
    options = parser.parse_args()
    checks = [check for check in (states, modes) if options.only in (None, check.__name__)]
    failures = []
    for agent, check in itertools.product(filter(EDITS.__contains__, options.agents), checks):
        programs = install(ACP_ADAPTERS.get(agent, PACKAGES[agent]), options.clis, newest=options.newest)
        try:
            with Rig(CLIS[agent], programs) as rig:
                rig.share_compiled(options.clis / "compiled")
                check(rig, options.binary.resolve())
        except (AssertionError, TimeoutError, ChildProcessError, queue.Empty, subprocess.TimeoutExpired):
            traceback.print_exc()
            failures.append(f"{agent}, {check.__name__}")
    for failure in failures:
        print(f"FAILED {failure}", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
