//! Before version 1.2: a JSON file for each session, message and part.

use agents_sdk::{Error, Recorder, Result, Source, document, files};
use serde::de::DeserializeOwned;

use crate::records::{Generation, Info, Message};
use crate::session::Session;

pub fn read(source: &Source, out: &mut Recorder) -> Result<()> {
    let Some(info) = document::read::<Info>(&source.path)? else { return Ok(()) };
    let (id, above) = (source.stem(), files::folder(source.folder()));
    let (generation, messages, parts) = if files::name(source.folder()) == "info" {
        (Generation::ProjectFiles, format!("{above}/message/{id}"), format!("{above}/part/{id}"))
    } else {
        let storage = files::folder(above);
        (Generation::Files, format!("{storage}/message/{id}"), format!("{storage}/part"))
    };
    let mut session = Session::start(info, generation, out);
    for (name, mut message) in documents::<Message>(&messages, out)? {
        message.parts = documents(&format!("{parts}/{name}"), out)?.into_iter().map(|(_, part)| part).collect();
        session.message(&message, out);
    }
    session.finish(out);
    Ok(())
}

/// The readable files of a folder with their ids, which sort by age.
fn documents<T: DeserializeOwned>(folder: &str, out: &mut Recorder) -> Result<Vec<(String, T)>> {
    let names = files::optional(files::entries(folder))?.unwrap_or_default();
    let mut documents = Vec::new();
    for id in names.iter().filter(|name| !name.starts_with('.')).filter_map(|name| name.strip_suffix(".json")) {
        let path = format!("{folder}/{id}.json");
        match document::read(&path) {
            Ok(document) => documents.extend(document.map(|document| (id.to_owned(), document))),
            Err(Error::NotFound(_)) => {}
            Err(error) => out.damaged(&format!("{path} is damaged ({error}); the rest of the session was read"), ""),
        }
    }
    Ok(documents)
}
