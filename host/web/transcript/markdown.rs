//! Markdown as HTML in which nothing acts: markup, images and links off the web stay the text that they were.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, OffsetIter, Options, Parser, Tag, TagEnd};

use super::highlight;
use crate::model::text::pictured;

pub fn render(text: &str) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let parser = Parser::new_ext(text, options);
    // The parser drops a definition that no link uses, and shows no other, though it may be all that was said.
    let mut definitions: Vec<_> = parser.reference_definitions().iter().map(|(_, found)| found.span.clone()).collect();
    definitions.sort_by_key(|span| span.start);
    let mut safe = String::new();
    let events = Disarmed { text, events: parser.into_offset_iter(), alignments: Vec::new(), column: 0 };
    pulldown_cmark::html::push_html(&mut safe, events);
    // An entity such as `&#27;` has become its character by now.
    html! { div.prose { (PreEscaped(pictured(&safe))) @for span in definitions { p.literal { (text[span]) } } } }
}

pub fn is_web_address(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

/// The parser's events, in which all HTML is ours.
struct Disarmed<'a> {
    text: &'a str,
    events: OffsetIter<'a>,
    alignments: Vec<Alignment>,
    column: usize,
}

impl<'a> Iterator for Disarmed<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        let (event, span) = self.events.next()?;
        let ours = |markup: Markup| Event::Html(markup.into_string().into());
        Some(match event {
            Event::Start(Tag::Link { link_type, ref dest_url, .. })
                if link_type != LinkType::Email && is_web_address(dest_url) =>
            {
                event
            }
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                self.take_content();
                Event::Text(self.text[span].into())
            }
            Event::Start(Tag::HtmlBlock) => ours(html! { p.literal { (self.take_content().trim_end()) } }),
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::CodeBlock(kind)) => {
                let info = if let CodeBlockKind::Fenced(info) = &kind { &**info } else { "" };
                let language = info.split([' ', ',', ':']).next().unwrap_or_default();
                ours(html! { pre { (highlight::code(&self.take_content(), language)) } })
            }
            // People and agents end a line where they mean to.
            Event::SoftBreak => Event::HardBreak,
            // The library aligns cells by `style`, which the content security policy forbids.
            Event::Start(Tag::Table(alignments)) => {
                self.alignments = alignments;
                Event::Start(Tag::Table(Vec::new()))
            }
            Event::Start(Tag::TableCell) => self.open_cell(),
            Event::End(TagEnd::TableCell) => Event::Html("</td>".into()),
            event => event,
        })
    }
}

impl<'a> Disarmed<'a> {
    /// Consumes the element that has just started, and gives its text.
    fn take_content(&mut self) -> String {
        let (mut content, mut depth) = (String::new(), 0);
        for (event, _) in self.events.by_ref() {
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) if depth == 0 => break,
                Event::End(_) => depth -= 1,
                Event::Text(text) | Event::Html(text) => content.push_str(&text),
                _ => {}
            }
        }
        content
    }

    /// The parser gives every row as many cells as the table has columns.
    fn open_cell(&mut self) -> Event<'a> {
        let alignment = self.alignments[self.column];
        self.column = (self.column + 1) % self.alignments.len();
        Event::Html(match alignment {
            Alignment::Right => "<td class=\"right\">".into(),
            Alignment::Center => "<td class=\"centre\">".into(),
            Alignment::Left | Alignment::None => "<td>".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn what_could_act_stays_as_it_was_written() {
        for text in
            ["<script>x</script>", "a <b>c</b>", "[a](javascript:x)", "![a](https://example.com/a.png)", "[a]: b"]
        {
            let (page, written) = (render(text).into_string(), html! { (text) }.into_string());
            assert!(page.contains(&written), "{page}");
        }
    }

    #[test]
    fn no_entity_becomes_a_control_character() {
        let page = render("a&#27;b &#x202e; [c](https://example.com/&#27; \"&#x9b;\")").into_string();
        assert!(page.contains("a␛b") && crate::model::text::printable(&page) == page, "{page:?}");
    }

    #[test]
    fn formatting_and_web_links_work() {
        let page = render("**a** [b](https://example.com)\n\n|c|d|\n|-|-:|\n|e|\n|f|1|g|").into_string();
        for part in ["<strong>a</strong>", "<a href=\"https://example.com\">b</a>", "<td class=\"right\">1</td>"] {
            assert!(page.contains(part), "{page}");
        }
    }

    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "<script>", "<img src=x>", "<!--", "<", ">", "[", "]", "](", "![", ")", "]: ", "javascript:x", "https://a", "\"",
        "`", "```", "\n", "\n\n", "    ", "> ", "- ", "|a|b|\n|-|:-:|\n", "|", "*", "&#x3c;", "é", "a@b.c", "\\",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn only_harmless_tags_come_out(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
            static HARMLESS: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
                let names = "div|p|br|hr|em|strong|pre|code|span|blockquote|ul|li|h[1-6]|table|thead|tbody|tr|td|a";
                let attributes = r#"( class="[a-z]+"| href="https://[^"]*"| title="[^"]*"| /)*"#;
                regex::Regex::new(&format!("</?({names}){attributes}>")).unwrap()
            });
            let page = render(&pieces.concat()).into_string();
            prop_assert!(!HARMLESS.replace_all(&page, "").contains('<'), "{page}");
        }
    }
}
