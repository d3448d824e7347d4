//! Warnings, and the turns that stand for what could not be read.

use super::Recorder;

/// What is wrong with the source.
impl Recorder {
    /// Tells the user, for as long as scans keep saying it, that something is wrong with the source.
    pub fn warn(&mut self, message: &str) {
        if !self.warnings.iter().any(|known| known == message) {
            self.warnings.push(message.to_owned());
        }
    }

    /// [Warns](Self::warn) of a record that cannot be read, and shows the start of `raw` in its place.
    pub fn damaged(&mut self, message: &str, raw: &str) {
        self.warn(message);
        self.show_damage(|| message.to_owned(), raw.as_bytes());
    }

    pub(crate) fn show_damage(&mut self, message: impl FnOnce() -> String, raw: &[u8]) {
        let is_supplement = self.context.is_supplement;
        if let Some(turns) = self.turns().filter(|_| !is_supplement) {
            let excerpt = String::from_utf8_lossy(&raw[..raw.len().min(200)]).replace('\0', "");
            turns.add_damage(format!("{}\n{excerpt}", message()).trim_end());
        }
    }
}
