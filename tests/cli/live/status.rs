use super::*;

#[test]
fn the_primary_session_follows_agent_order_and_then_urgency() {
    let stage = stage();
    stage.world.write("work/shop/.git/HEAD", "");
    let status = |arguments: &[&str]| stage.world.stdout(&[&["status"], arguments].concat());
    assert_eq!([status(&[SHOP]), status(&[SHOP, "--json"])], ["", "null\n"]);

    let (_pi, claude) = (stage.start("pi", "work/shop/src"), stage.start("claude", SHOP));
    claude.replay("claude/waiting-permission");
    assert_eq!(status(&["work/shop/src"]), "claude waiting\n");
    assert_eq!(stage.world.json(&["status", SHOP])["session_id"], CLAUDE);
    stage.world.write(".config/agents/config.toml", "agent_order = ['codex', 'pi']");
    assert_eq!(status(&[SHOP]), "pi ready?\n");
    assert_eq!(status(&["work/blog"]), "");
    assert_eq!(status(&["--all", "--format", "{{{project_name}}} {waiting}/{working}/{ready}"]), "{shop} 1/0/1\n");
}

#[test]
fn a_folder_above_a_project_has_no_status() {
    let stage = stage();
    let _pi = stage.start("pi", SHOP);
    let statuses = [SHOP, "work", ".", "/"].map(|folder| stage.world.stdout(&["status", folder]));
    assert_eq!(statuses, ["pi ready?\n", "", "", ""]);
}

#[test]
fn a_new_adapter_is_not_announced_in_a_prompt() {
    let world = World::with_evil();
    assert_eq!(world.run(&["status"]).stderr, "");
    assert!(world.run(&["ps"]).stderr.contains("the adapter `evil`"));
}

#[test]
fn a_wrong_template_is_wrong_usage() {
    for (template, cause) in [("{titel}", "`titel` is not one of"), ("{title", "stands alone")] {
        let outcome = World::new().run(&["status", "--format", template]);
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn text_stays_text_in_tmux_and_in_a_prompt() {
    let stage = stage();
    let name = "#[bold]#{pid}$(id)`id`%n\x1b[2J";
    let _pi = stage.start("pi", name);
    let status = |escape| stage.world.stdout(&["status", name, "--format", "#[dim]{project_name}", "--escape", escape]);
    assert_eq!(status("tmux"), "#[dim]##[bold]##{pid}$(id)`id`%n\n");
    assert_eq!(status("prompt"), "#[dim]#[bold]#{pid} (id) id  n\n");
}
