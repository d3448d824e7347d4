//! Reading which tools a script calls, and with what, as far as its literals tell.

use serde_json::{Map, Value};

/// Deeper than any tool's arguments.
const DEPTH_LIMIT: usize = 32;

/// Each call of the form `tools.NAME(ARGUMENTS)`. What only running the script would give is null.
pub fn calls(script: &str) -> Vec<(&str, Value)> {
    let (mut reader, mut calls) = (Reader { rest: script, constants: Map::new() }, Vec::new());
    while reader.peek().is_some() {
        match reader.word() {
            "tools" if reader.eat('.') => {
                let name = reader.word();
                if reader.eat('(') {
                    calls.push((name, reader.value(0)));
                }
            }
            "const" | "let" | "var" => {
                let name = reader.word();
                if reader.eat('=') && reader.peek().is_some_and(|next| "\"'`{[".contains(next)) {
                    // A list may hold calls, so it is read once more for those.
                    let (start, value) = (reader.rest, reader.value(0));
                    reader.constants.insert(name.to_owned(), value);
                    reader.rest = start;
                }
            }
            "" => reader.skip_token(),
            _ => {}
        }
    }
    calls
}

struct Reader<'a> {
    rest: &'a str,
    constants: Map<String, Value>,
}

impl<'a> Reader<'a> {
    /// The next character that is no space and in no comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return self.rest.chars().next(),
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, expected: char) -> bool {
        let is_next = self.peek() == Some(expected);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    /// A name or a whole number; empty if something else comes next.
    fn word(&mut self) -> &'a str {
        self.peek();
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).unwrap_or(self.rest.len());
        let word;
        (word, self.rest) = self.rest.split_at(end);
        word
    }

    fn skip_token(&mut self) {
        if self.string().is_none() {
            self.rest = &self.rest[self.rest.ceil_char_boundary(1)..];
        }
    }

    /// A string in any of the three kinds of quotes. A template keeps its placeholders.
    fn string(&mut self) -> Option<String> {
        let quote = self.peek().filter(|next| "\"'`".contains(*next))?;
        let (mut chars, mut units) = (self.rest[1..].chars(), Vec::new());
        while let Some(mut next) = chars.next().filter(|&next| next != quote) {
            if next == '\\' {
                next = match chars.next() {
                    Some('n') => '\n',
                    Some('t') => '\t',
                    Some('r') => '\r',
                    Some('\n') | None => continue,
                    Some(kind @ ('u' | 'x')) => {
                        let digits = chars.as_str().split_at_checked(if kind == 'u' { 4 } else { 2 });
                        match digits.and_then(|(digits, rest)| Some((u16::from_str_radix(digits, 16).ok()?, rest))) {
                            Some((unit, rest)) => {
                                units.push(unit);
                                chars = rest.chars();
                                continue;
                            }
                            None => kind,
                        }
                    }
                    Some(other) => other,
                };
            }
            units.extend_from_slice(next.encode_utf16(&mut [0; 2]));
        }
        self.rest = chars.as_str();
        Some(String::from_utf16_lossy(&units))
    }

    fn value(&mut self, depth: usize) -> Value {
        if let Some(mut text) = self.string() {
            while self.eat('+') {
                text += &self.string().unwrap_or_else(|| "…".to_owned());
            }
            return text.into();
        }
        if depth < DEPTH_LIMIT && self.eat('[') {
            return self.items(']', |reader| reader.value(depth + 1)).into();
        }
        if depth < DEPTH_LIMIT && self.eat('{') {
            let member = |reader: &mut Self| {
                let key = reader.string().unwrap_or_else(|| reader.word().to_owned());
                let value = if reader.eat(':') { reader.value(depth + 1) } else { reader.named(&key) };
                (key, value)
            };
            return Value::Object(self.items('}', member).into_iter().collect());
        }
        let word = self.word();
        if self.peek().is_some_and(|next| ".[(".contains(next)) { Value::Null } else { self.named(word) }
    }

    /// A number, `true`, `false`, or the value of a constant.
    fn named(&self, word: &str) -> Value {
        self.constants.get(word).cloned().or_else(|| word.parse().ok()).unwrap_or_default()
    }

    /// The items up to `close`. What is left of each after `item` has read its start is passed over.
    fn items<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        while self.peek().is_some() && !self.eat(close) {
            items.push(item(self));
            let mut open = 0usize;
            while let Some(next) = self.peek().filter(|&next| open > 0 || next != close) {
                self.skip_token();
                match next {
                    ',' if open == 0 => break,
                    '(' | '[' | '{' => open += 1,
                    ')' | ']' | '}' => open = open.saturating_sub(1),
                    _ => {}
                }
            }
        }
        items
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_are_read_however_a_model_writes_them() {
        for script in [
            r#"text(await tools.exec_command({"cmd":"ls 'a b'"}))"#,
            "await tools.exec_command({\n  workdir: join(a, 'cmd: x'), // where\n  cmd: \"ls 'a b'\",\n  wait: 1.5,\n});",
            r"// tools.other()
              tools.exec_command ( { ...base, 'cmd': 'ls \'a' + `\u0020b'` } )",
            "const cmd = `ls 'a b'`; text('tools.other()'); tools.exec_command({cmd, tty: true})",
        ] {
            let calls = calls(script);
            assert_eq!(
                (calls.len(), calls[0].0, &calls[0].1["cmd"]),
                (1, "exec_command", &json!("ls 'a b'")),
                "{script}"
            );
        }
    }

    #[test]
    fn calls_are_found_in_lists_and_in_scripts_that_are_cut_off() {
        let script = "const all = [tools.a({n: [1, {b: false}]}), tools.b(x.y)]; tools.c({d: 'é";
        let expected = [("a", json!({"n": [1, {"b": false}]})), ("b", Value::Null), ("c", json!({"d": "é"}))];
        assert_eq!(calls(script), expected);
        assert_eq!(calls(&format!("tools.a({}", "[".repeat(100_000))).len(), 1);
    }
}
