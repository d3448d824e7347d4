//! The styles, scripts and icon, which are part of the binary.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("assets/", $name))
    };
}

pub const STYLE: &str = concat!(asset!("base.css"), asset!("pages.css"), asset!("transcript.css"));

const SCRIPT: &str = "text/javascript; charset=utf-8";

const ASSETS: [(&str, &str, &str); 12] = [
    ("style.css", "text/css; charset=utf-8", STYLE),
    ("icon.svg", "image/svg+xml", asset!("icon.svg")),
    ("theme.js", SCRIPT, asset!("theme.js")),
    ("main.js", SCRIPT, asset!("main.js")),
    ("answers.js", SCRIPT, asset!("answers.js")),
    ("controls.js", SCRIPT, asset!("controls.js")),
    ("live.js", SCRIPT, asset!("live.js")),
    ("page.js", SCRIPT, asset!("page.js")),
    ("place.js", SCRIPT, asset!("place.js")),
    ("present.js", SCRIPT, asset!("present.js")),
    ("search.js", SCRIPT, asset!("search.js")),
    ("transcript.js", SCRIPT, asset!("transcript.js")),
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    ASSETS.into_iter().fold(Router::new(), |routes, (name, media_type, content)| {
        routes.route(&format!("/assets/{name}"), get(async move || ([(CONTENT_TYPE, media_type)], content)))
    })
}
