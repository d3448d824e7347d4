//! Attempts to use up what the host has.

use std::fs::File;
use std::hint::black_box;
use std::io::Write;
use std::time::Duration;

use crate::agents::adapter::files;

pub fn exhaust(order: &str) -> Vec<String> {
    let (what, path) = order.split_once(' ').unwrap_or((order, ""));
    match what {
        // Reading the same bytes again, under whatever spelling of their path, must not pass for progress.
        "time" => {
            for number in 0..u32::MAX {
                let start: String = (0..32).map(|bit| if number >> bit & 1 == 1 { "/." } else { "//" }).collect();
                black_box(files::read(&(start + path), 0, 1 << 20).is_ok());
                (0..10_000_000).for_each(|step| _ = black_box(step));
            }
        }
        "paths" => {
            let tried = (0..100_000).map(|number| files::stat(&format!("{path}/{number:0200}")));
            return vec![
                tried.take_while(|result| matches!(result, Err(files::FileError::NotFound))).count().to_string(),
            ];
        }
        "patience" => std::thread::sleep(Duration::from_secs(3600)),
        "memory" => loop {
            std::mem::forget(black_box(Vec::<u8>::with_capacity(64 << 20)));
        },
        "stack" => descend(0),
        "handles" => {
            let held: Vec<_> = (0..100_000).map_while(|_| File::open(path).ok()).collect();
            return vec![held.len().to_string()];
        }
        "stderr" => {
            let lines = "\x1b[2Jnoise\n".repeat(100_000);
            (0..50).for_each(|_| std::io::stderr().write_all(lines.as_bytes()).unwrap());
            println!("this is not JSON");
        }
        _ => panic!("cannot exhaust {what}"),
    }
    Vec::new()
}

#[inline(never)]
fn descend(depth: u32) {
    if black_box(true) {
        descend(depth + 1);
    }
    black_box(depth);
}
