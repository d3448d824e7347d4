//! Two texts around a NUL, each also taken for a patch. The diff between them adds and removes what makes up their lengths.

#![no_main]

use agents_fuzz::model::patch::{self, Kind};
use agents_sdk::{FileDiff, ToolCall};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (old, new) = text.split_once('\0').unwrap_or((text, ""));
    let diff = FileDiff::between("a", old, new);
    if [old, new].iter().all(|text| text.ends_with('\n') && !text.contains('\r')) {
        let [added, removed] = [Kind::Added, Kind::Removed].map(|kind| patch::count(&diff.patch, kind));
        assert_eq!(old.lines().count() + added, new.lines().count() + removed, "{}", diff.patch);
    }
    for text in [old, new] {
        for diff in FileDiff::from_patch(text).into_iter().chain(FileDiff::from_unified("a", text)) {
            assert_eq!(patch::lines(&diff.patch).count(), diff.patch.lines().count());
        }
        let mut call = ToolCall::new("apply_patch", &text.into());
        call.set_patch(text);
        call.take_file_changes();
    }
});
