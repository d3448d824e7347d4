//! Scanning a source as the host does.

use crate::bindings::exports::agents::adapter::scanner::Fragment;
use crate::{Adapter, Recorder, Source};

/// What a host would hold of one source.
#[derive(Default)]
pub struct Account {
    pub fragments: Vec<Fragment>,
    pub warnings: Vec<String>,
    pub state: Option<Vec<u8>>,
}

impl Account {
    pub fn scan<A: Adapter>(&mut self, source: &Source) {
        self.try_scan::<A>(source).unwrap_or_else(|error| panic!("{}: {error}", source.path));
    }

    fn try_scan<A: Adapter>(&mut self, source: &Source) -> crate::Result<()> {
        loop {
            let mut recorder = Recorder::for_scan(self.state.clone());
            A::read(source, &mut recorder)?;
            let result = recorder.into_scan_result();
            if self.state.is_none() {
                self.fragments.clear();
            }
            self.fragments.extend(result.fragments);
            (self.warnings, self.state) = (result.warnings, result.state);
            if !result.more {
                return Ok(());
            }
        }
    }
}
