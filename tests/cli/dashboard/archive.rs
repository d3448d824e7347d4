//! Sessions that their agent will delete, or has.

use super::{Screen, stage};

#[test]
fn it_warns_until_there_is_an_archive_and_then_offers_to_restore() {
    let stage = stage();
    Screen::dashboard(&stage).shows(&["will delete 3 sessions within a week; `agents archive` keeps them"]);
    stage.world.stdout(&["archive"]);
    std::fs::remove_dir_all(stage.world.path(".claude")).unwrap();
    let screen = Screen::dashboard(&stage);
    assert!(!screen.shows(&["Fix the feed [in archive]", "it validates"]).contains("will delete"));
    screen.press(&["Enter"]).shows(&["Restore its files? [y/N]"]);
    screen.press(&["y", "Enter"]).shows(&["claude in </home/dev/blog> with root <unset>: <--resume> <new>"]);
    assert!(stage.world.path(".claude/projects/-work-app/new.jsonl").exists());
}
