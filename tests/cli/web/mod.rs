//! `agents serve` and `agents show --format html`, over HTTP and in Chromium.

#[cfg(target_os = "linux")]
mod answers;
mod api;
mod browser;
mod guard;
mod hostile;
#[cfg(target_os = "linux")]
mod live;
mod pages;
#[cfg(target_os = "linux")]
mod place;
pub mod viewer;
mod workday;
