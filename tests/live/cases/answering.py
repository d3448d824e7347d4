"""The real CLIs are approved, refused and sent a prompt by `agents`: from a shell, and from a browser."""

import subprocess
import time

from browser import Browser
from cases.subject import Subject
from rig import Terminal, until
from wire import Json

# Quotes, a key's name and a second line must all arrive as they are.
TWO_LINES = 'Keep "it\'s" and C-c as text\nand this second line'


def ask(subject: Subject, terminal: Terminal, name: str) -> Json:
    """Have the model propose to make a file of this name, and return the row that waits for that."""
    prompt = f"Make the file {name}"
    # What it prints is not in the command, so the model has that only if the command has run.
    subject.rig.model.script(prompt, subject.cli.propose(f"touch {name} && expr 40000 + {len(name)}"), "So be it.")
    send(subject, prompt)
    terminal.expect(subject.cli.approval or "")
    [row] = until(lambda: [row for row in subject.rows("ps") if row["live"]["question_id"]], "question", pause=0.5)
    assert f"touch {name}" in row["live"]["dialog"], row["live"]
    time.sleep(1)
    return row


def send(subject: Subject, text: str) -> None:
    [row] = until(lambda: [row for row in subject.rows("ps") if row["state"] == "ready"], "ready agent", pause=0.5)
    subject.output("send", row["live"]["instance_id"], text)


def has_run(subject: Subject, name: str) -> bool:
    return (subject.rig.shop / name).exists() and subject.rig.model.has_seen(str(40000 + len(name)))


def answered(subject: Subject) -> None:
    terminal, model = subject.open(), subject.rig.model
    subject.output("answer", ask(subject, terminal, "yes")["id"], "1")
    until(lambda: has_run(subject, "yes"), "output of the approved command")

    row = ask(subject, terminal, "refused")
    subject.output("answer", row["id"], str(len(row["live"]["choices"])))
    model.script("this second line", "Both arrived.")
    send(subject, TWO_LINES)
    terminal.expect("Both arrived")
    assert model.has_seen(TWO_LINES) and not (subject.rig.shop / "refused").exists(), terminal.screen()
    refusals = [
        it for it in ("rejected", "aborted by user", "cancelled", "denied") if it in model.ledger[-1].body.lower()
    ]
    assert refusals, model.ledger[-1].body[-2000:]
    subject.say(f"approved, refused (the model read {refusals}), and sent two lines")


def tapped(subject: Subject) -> None:
    rig = subject.rig
    ask(subject, subject.open(), "tapped")
    serve = [subject.binary, "serve", "--port", "0", "--no-open", "--allow-answers"]
    with subprocess.Popen(serve, env=rig.env, stdout=subprocess.PIPE, text=True) as viewer, Browser(rig) as browser:
        try:
            assert viewer.stdout
            browser.open(viewer.stdout.readline().strip(), width=375)
            time.sleep(2)
            browser.picture(subject.clis / "phone.png")
            browser.click("button.choice")
            until(lambda: has_run(subject, "tapped"), "output of the approved command")
        finally:
            viewer.terminate()
    subject.say("approved from Chromium, 375 pixels wide")
