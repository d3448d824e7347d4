"""A new user's first session has a title and a cost, with whichever model the CLI chooses."""

from cases.subject import Subject
from clis import TITLE


def default_model(subject: Subject) -> None:
    rig, prompt = subject.rig, "Say hello"
    subject.cli.use_default_model(rig.home, rig.env, rig.model.url)
    subject.talk(prompt, "Hello there.")
    asked = [served.model for served in rig.model.ledger if served.reply.text == "Hello there."]
    [session] = subject.rows("list")
    assert session["title"] in (TITLE, prompt) and [session["model"]] == asked, (session, asked)
    [row] = subject.rows("usage", "--by", "session")
    assert row["cost_usd"] and not row["unpriced_models"], f"the default model, {session['model']}, has no price: {row}"
    assert "$" in subject.output("usage")
    subject.say(f"default model {session['model']}: {session['title']!r}, ${row['cost_usd']:.4f}, no warning")
