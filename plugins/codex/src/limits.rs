//! The quotas, which Codex copies from the headers of each response.

use agents_sdk::{Limit, Recorder, Timestamp};
use serde_json::Value;

/// The quota that most accounts have alone, and which therefore needs no name.
const USUAL: &str = "codex";

/// A window is known by its length, since either slot may hold either.
pub fn record(limits: &Value, time: Option<Timestamp>, out: &mut Recorder) {
    let name = limits["limit_id"].as_str().filter(|&id| id != USUAL).unwrap_or_default();
    for window in [&limits["primary"], &limits["secondary"]] {
        let Some((minutes, used)) = window["window_minutes"].as_u64().zip(window["used_percent"].as_f64()) else {
            continue;
        };
        let millis = |key: &str| window[key].as_i64()?.checked_mul(1000);
        let resets_at = millis("resets_at").or_else(|| time?.checked_add(millis("resets_in_seconds")?));
        out.limit(&Limit::new(minutes, used).name(name).resets_at(resets_at));
    }
}
