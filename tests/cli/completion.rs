//! Completing session ids, agents and remotes, in a real bash.

use crate::chat::Chat;
use crate::world::{Outcome, World, binary};

#[test]
fn bash_offers_sessions_agents_and_remotes_and_runs_none_of_them() {
    let mut world = World::new();
    for id in ["abc", "abd", "ab$(touch pwned)", "xyz"] {
        Chat::short(id).save(&world);
    }
    world.stdout(&["remote", "add", "box", "ssh://box"]);
    world.link("bin/agents", binary());
    world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
    let script = r#"eval "$(agents completions bash)"; COMP_WORDS=(agents "$@"); COMP_CWORD=$#
        _agents agents "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[*]}""#;
    for (line, offered) in [
        ("show ab", "abc abd"),
        ("resume --print l", "last"),
        ("list --agent cod", "codex"),
        ("list --machine = ", "local box"),
        ("sync ", "box"),
        ("res", "resume restore"),
        ("show --bri", "--brief"),
    ] {
        let outcome = Outcome::of(world.program("bash").args(["-c", script, "bash"]).args(line.split(' ')));
        assert_eq!(outcome.stdout.trim(), offered, "{line}: {outcome:?}");
    }
    assert!(!world.path("pwned").exists());
}

/// The generator leaves them as they are between double quotes, where one stops fish from reading the whole script.
#[test]
fn no_description_of_a_value_has_what_fish_would_expand() {
    let script = World::new().stdout(&["completions", "fish"]);
    let descriptions = Vec::from_iter(script.lines().filter_map(|line| Some(line.split_once(r"\t'")?.1)));
    assert!(!descriptions.is_empty());
    assert_eq!(descriptions.iter().find(|it| it.contains('$')), None);
}
