//! What either end of a link may be sent: as it comes, and as the content of a message that is well packed.

#![no_main]

use agents_fuzz::model::record::Record;
use agents_fuzz::remote::marks;
use agents_fuzz::remote::ssh::parts::Parts;
use agents_fuzz::remote::ssh::wire::{self, Ask, Reply};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut stream = bytes;
    if wire::await_greeting(&mut stream).unwrap_or(false) {
        while let Ok(Some(_)) = wire::read::<Reply>(&mut stream) {}
    }
    let packed = zstd::bulk::compress(bytes, -5).unwrap();
    let frame = [&(packed.len() as u32).to_le_bytes()[..], &packed].concat();
    let lines = b"a line\n".repeat(400);
    let ours = || Parts::new(&Record::default(), lines.clone());
    match wire::read(&mut &frame[..]) {
        Ok(Some((Reply::Record(deltas), body))) => drop(ours().apply(deltas, &body)),
        Ok(Some((Reply::Running { sessions, .. }, _))) => {
            let mut adopted = sessions.into_iter().map(|told| told.adopted("box"));
            assert!(adopted.all(|it| it.machine.is_some() && it.live.is_none_or(|live| live.tmux_socket.is_none())));
        }
        Ok(Some((Reply::Forgotten(names), _))) => {
            assert!(names.values().flatten().all(|name| !name.as_str().contains(['/', '.'])));
        }
        _ => {}
    }
    match wire::read(&mut &frame[..]) {
        Ok(Some((Ask::Changes(sums), _))) => assert!(marks::differing(&Default::default(), &sums).is_sorted()),
        Ok(Some((Ask::Fetch(wanted), _))) => wanted.iter().for_each(|(_, theirs)| {
            let (deltas, body) = ours().beyond(theirs);
            assert_eq!(ours().apply(deltas, &body).unwrap().1, lines);
        }),
        _ => {}
    }
});
