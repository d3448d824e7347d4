//! Write an adapter for `agents`: implement [`Adapter`] and name it in [`export!`].
//!
//! An adapter reads a source once and tells a [`Recorder`] what happened. The SDK turns that one account into both
//! the summary that `agents list` shows and the transcript that `agents show` does, so the two cannot disagree.
//!
//! ```
//! use agents_sdk::{Adapter, Recorder, Result, Source, jsonl};
//!
//! #[derive(serde::Deserialize)]
//! struct Message {
//!     role: String,
//!     text: String,
//! }
//!
//! struct Notes;
//!
//! impl Adapter for Notes {
//!     fn read(source: &Source, out: &mut Recorder) -> Result<()> {
//!         out.session(source.stem());
//!         jsonl::read(source, out, |_: &mut (), line, out| {
//!             let message: Message = line.parse()?;
//!             match message.role.as_str() {
//!                 "user" => out.prompt(None, &message.text),
//!                 "assistant" => out.text(&message.text),
//!                 _ => return line.unknown(),
//!             }
//!             Ok(())
//!         })
//!     }
//! }
//! ```
//!
//! What these pages show stays compatible throughout 1.x. The hidden modules serve the macros, and may change.

#![warn(missing_docs)]

mod call;
pub mod changes;
pub mod composer;
mod content;
mod diff;
pub mod document;
mod error;
pub mod files;
mod fork_point;
#[doc(hidden)]
pub mod guest;
pub mod jsonl;
pub mod keyvalue;
pub mod lines;
pub mod live;
mod recorder;
mod repair;
pub mod sqlite;
mod table;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
pub mod time;
mod tool_call;
mod usage;

#[doc(hidden)]
#[allow(missing_docs)]
#[path = "generated/adapter.rs"]
#[rustfmt::skip]
pub mod bindings;

pub use bindings::agents::adapter::types::{Source, Timestamp, Tokens};
pub use bindings::exports::agents::adapter::scanner::Relation;
pub use bindings::exports::agents::adapter::transcripts::{
    Block, FileDiff, Image, McpView, Role, SearchView, SessionSources, ShellView, SubagentView, Todo, TodoStatus,
    ToolCall, ToolStatus, TranscriptRequest, Turn, View,
};
pub use call::Call;
pub use content::{Blocks, ContentBlock};
pub use diff::FileChange;
pub use error::{Error, Result};
pub use fork_point::ForkPoint;
pub use recorder::{Limit, Recorder};
pub use usage::{RunningTotal, Usage};

/// Support for one agent.
pub trait Adapter {
    /// Tells `out` what a source holds.
    fn read(source: &Source, out: &mut Recorder) -> Result<()>;

    /// Tells `out` the whole of one session. By default its sources are [read](Self::read) in order.
    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        request.session.sources.iter().try_for_each(|source| Self::read(source, out))
    }

    /// Says what the observed processes are doing. Called only if the manifest has a `[live]` table.
    ///
    /// By default each is paired with an indexed session, and its state is read from its screen and its hooks.
    fn live(observation: &live::Observation) -> Result<Vec<live::LiveSession>> {
        Ok(live::from_index(observation))
    }
}

/// Makes an [`Adapter`] the component's export, and embeds the `adapter.toml` that lies beside `Cargo.toml`.
#[macro_export]
macro_rules! export {
    ($adapter:ty) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            const MANIFEST: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/adapter.toml"));

            // Emitted here, because the linker may drop a section that comes from a dependency.
            #[used]
            #[unsafe(link_section = "agents:manifest")]
            static SECTION: [u8; MANIFEST.len()] = *MANIFEST.first_chunk().unwrap();

            type Exported = $crate::guest::Guest<$adapter>;
    $crate::bindings::export_world!(Exported with_types_in $crate::bindings);
        };

        // Keeps the adapter from being dead code in a native build.
        #[cfg(not(target_family = "wasm"))]
        const _: fn(&$crate::Source, &mut $crate::Recorder) -> $crate::Result<()> = <$adapter as $crate::Adapter>::read;
    };
}

/// Writes a line that `agents -v` shows. Takes what `format!` takes.
#[macro_export]
macro_rules! log {
    ($($argument:tt)*) => { ::std::eprintln!($($argument)*) };
}
