use std::fs;

use tempfile::TempDir;

use super::*;

macro_rules! shim {
    ($name:literal) => {
        include_str!(concat!("../../../../fixtures/shims/", $name, ".cmd"))
    };
}

/// What would be started for `tool` among these files, with `first` and `second` on PATH.
fn started(files: &[(&str, &str)]) -> String {
    // A folder that cmd would take for commands and variables.
    let root = TempDir::with_prefix("a & %b% (c)").unwrap();
    for (name, text) in files {
        fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
        fs::write(root.path().join(name), text).unwrap();
    }
    let path = std::env::join_paths(["first", "second"].map(|folder| root.path().join(folder))).unwrap();
    let command = past_shims("tool".as_ref(), &|name| (name == "PATH").then(|| path.clone()), SHIM_LIMIT);
    let variables = command.get_envs().map(|(name, value)| format!("{}={}", name.display(), value.unwrap().display()));
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let relative = |word| Path::new(word).strip_prefix(root.path()).unwrap_or(Path::new(word)).display().to_string();
    Vec::from_iter(variables.chain(words.map(|word| relative(word).replace('\\', "/")))).join(" | ")
}

#[test]
fn a_shim_gives_way_to_its_interpreter_and_script() {
    for shim in [shim!("cmd-shim-3"), shim!("cmd-shim-8"), shim!("cmd-shim-9")] {
        let files = [("second/tool.cmd", shim), ("first/node.exe", ""), ("second/node.exe", "")];
        assert_eq!(started(&files), "second/node.exe | second/node_modules/tool/cli.js");
        assert_eq!(started(&files[..2]), "first/node.exe | second/node_modules/tool/cli.js");
        assert_eq!(started(&files[..1]), "node | second/node_modules/tool/cli.js");
    }
}

#[test]
fn flags_variables_and_native_programs_are_kept() {
    let started = |shim| started(&[("first/tool.cmd", shim)]);
    assert_eq!(started(shim!("flags")), "MODE=fast | node | --no-warnings=DEP0040 | first/node_modules/tool/flags.js");
    assert_eq!(started(shim!("pnpm")), r"NODE_PATH=C:\store\node_modules | node | first/node_modules/tool/cli.js");
    assert_eq!(started(shim!("native")), "first/node_modules/tool/tool.exe");
}

#[test]
fn the_first_folder_wins_and_in_it_a_real_program() {
    let files = [("first/tool", ""), ("second/tool.exe", ""), ("first/tool.cmd", ""), ("first/tool.exe", "")];
    let found = [4, 3, 2, 1].map(|count| started(&files[..count]));
    assert_eq!(found, ["first/tool.exe", "first/tool.cmd", "second/tool.exe", "tool"]);
}

#[test]
fn a_shim_may_lead_to_another_but_not_for_ever() {
    let files = [("first/tool.cmd", r#"@"%~dp0\bin\tool.cmd"   %*"#), ("first/bin/tool.cmd", shim!("native"))];
    assert_eq!(started(&files), "first/bin/node_modules/tool/tool.exe");
    assert_eq!(started(&[("first/tool.cmd", r#"@"%~dp0\tool.cmd" %*"#)]), "first/tool.cmd");
}

#[test]
fn any_other_batch_file_is_left_as_it_is() {
    for text in [
        "@echo off\r\nvolta run %~n0 %*",
        "cd ..\r\n\"%~dp0\\x.exe\" %*",
        "\"%~dp0\\x.exe\" > log %*",
        "call \"%~dp0\\x.exe\" %*",
        "IF \"%1\"==\"\" (\r\n\"%~dp0\\x.exe\" %*\r\n)",
        "%*",
    ] {
        assert_eq!(started(&[("first/tool.cmd", text)]), "first/tool.cmd", "{text}");
    }
}
