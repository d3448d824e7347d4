//! The notice that follows each completed request.

use agents_sdk::{Call, Tokens};

/// From `Tokens: 7.4k sent, 668 cache write, 3.3k cache hit, 125 received. Cost: $0.01 message, $0.01 session.`
pub fn call(notice: &str, is_streamed: bool) -> Option<Call> {
    let (counts, rest) = notice.strip_prefix("Tokens: ")?.split_once(" received")?;
    let figure = |label: &str| counts.split(", ").find_map(|figure| number(figure.strip_suffix(label)?));
    let (sent, output) = (figure(" sent")?, number(counts.rsplit(' ').next()?)?);
    let (cache_read, cache_write) = (figure(" cache hit").unwrap_or(0), figure(" cache write").unwrap_or(0));
    // Aider adds cache writes to a figure that already has them.
    let input = sent.saturating_sub(cache_read).saturating_sub(cache_write.saturating_mul(2));
    let cost = rest.split_once("Cost: $").and_then(|(_, cost)| cost.split(' ').next()?.parse().ok());
    let call = Call::new(Tokens { input, output, cache_read, cache_write, cache_write_long: 0 }).cost_usd(cost);
    // With streaming, Aider counts by itself and ignores the provider's figures.
    Some(if is_streamed || counts.contains('k') { call.approximate() } else { call })
}

fn number(text: &str) -> Option<u64> {
    let (digits, unit) = text.strip_suffix('k').map_or((text, 1.0), |digits| (digits, 1000.0));
    Some((digits.replace(',', "").parse::<f64>().ok()? * unit).round() as u64)
}
