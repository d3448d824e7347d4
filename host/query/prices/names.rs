//! The many spellings of one model's name.

/// The names under which a model's price is looked for, in order. A newer model's price cannot be guessed, so none
/// of them is a mere likeness.
pub fn spellings(model: &str) -> [String; 3] {
    let plain = plain(model);
    // Some agents write `claude-sonnet-4.5` for `claude-sonnet-4-5`.
    let hyphened = plain.replace('.', "-");
    [model.to_owned(), plain, hyphened]
}

/// A model's name without its provider, its cloud's decorations and its date.
pub fn plain(model: &str) -> String {
    let whole = model.rsplit('/').next().unwrap_or(model).to_lowercase();
    // Bedrock writes `[REGION.]MAKER.NAME-v1:0`, and Vertex `NAME-v2@DATE`.
    let name = without_prefixes(&whole);
    let is_decorated = name.len() < whole.len() || name.contains(['@', ':']);
    let name = name.split(['@', '[']).next().unwrap_or(name);
    // Elsewhere a version above the first is part of the name, as in `deepseek-v3`.
    let is_revision = |end: &str| match end.strip_prefix('v').unwrap_or(end).split_once(':') {
        Some((major, minor)) => major.parse::<u8>().is_ok() && minor.parse::<u8>().is_ok(),
        None => end == "v1" || (end == "v2" && is_decorated),
    };
    without_date(name.rsplit_once('-').filter(|(_, end)| is_revision(end)).map_or(name, |(name, _)| name)).to_owned()
}

fn without_prefixes(mut name: &str) -> &str {
    while let Some((prefix, rest)) = name.split_once('.')
        && prefix.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
        && rest.starts_with(|c: char| c.is_ascii_alphabetic())
        // What is left must still name the model, which the `v3.2` of `deepseek.v3.2` does not.
        && rest.split("-v").next().is_some_and(|name| name.contains('-') || name.starts_with('o'))
    {
        name = rest;
    }
    name
}

fn without_date(name: &str) -> &str {
    let undated = ["-%Y-%m-%d", "-%Y%m%d"].into_iter().zip([11, 9]).find_map(|(format, length)| {
        let (plain, date) = name.split_at_checked(name.len().checked_sub(length)?)?;
        jiff::civil::Date::strptime(format, date).is_ok().then_some(plain)
    });
    undated.unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn a_cloud_s_decorations_go_and_a_model_s_own_version_stays() {
        for (spelt, name) in [
            ("us-gov.anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-3-5-sonnet"),
            ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-6-v1[1m]", "claude-opus-4-6"),
            ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet"),
            ("global.openai.gpt-6.2-sol", "gpt-6.2-sol"),
            ("openai.gpt-oss-120b-1:0", "gpt-oss-120b"),
            ("us.openai.o3", "o3"),
            ("GPT-5.5-2026-04-23", "gpt-5.5"),
            ("deepseek/deepseek-v2", "deepseek-v2"),
            ("deepseek.v3.2", "deepseek.v3.2"),
        ] {
            assert_eq!(plain(spelt), name);
        }
    }
}
