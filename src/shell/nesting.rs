//! A quick measure of nesting, taken before parsing: on thousands of nested substitutions the parser takes
//! seconds or overflows its stack.

use super::MAX_NESTING;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Parenthesis,
    Brace,
    Bracket,
    DoubleQuote,
}

/// Whether brackets nest past the limit outside single quotes, comments and heredoc text.
pub(super) fn is_too_deep(text: &str) -> bool {
    scan(text, Vec::new())
}

fn scan(text: &str, mut open: Vec<Open>) -> bool {
    let bytes = text.as_bytes();
    let in_heredoc = !open.is_empty();
    let mut heredocs: Vec<&str> = Vec::new();
    let mut at = 0;
    let end_of = |from: usize, byte: u8| {
        bytes[from..].iter().position(|&b| b == byte).map_or(bytes.len(), |n| from + n)
    };
    while at < bytes.len() {
        let inside = open.last().copied();
        let quoted = inside == Some(Open::DoubleQuote);
        let before = if at == 0 { b' ' } else { bytes[at - 1] };
        match bytes[at] {
            b'\\' => at += 1,
            b'"' if in_heredoc && open.len() == 1 => {}
            b'"' if quoted => _ = open.pop(),
            b'"' => open.push(Open::DoubleQuote),
            b'(' if before == b'$' || !quoted => open.push(Open::Parenthesis),
            b'{' if before == b'$' => open.push(Open::Brace),
            b'[' if before == b'$' || inside == Some(Open::Bracket) => open.push(Open::Bracket),
            b')' if inside == Some(Open::Parenthesis) => _ = open.pop(),
            b'}' if inside == Some(Open::Brace) => _ = open.pop(),
            b']' if inside == Some(Open::Bracket) => _ = open.pop(),
            _ if quoted => {}
            b'\'' => at = end_of(at + 1, b'\''),
            b'#' if before.is_ascii_whitespace() => at = end_of(at, b'\n') - 1,
            b'<' if bytes[at..].starts_with(b"<<<") => at += 2,
            b'<' if bytes[at..].starts_with(b"<<") && !in_heredoc => {
                let rest = text[at + 2..].trim_start_matches(['-', ' ']);
                heredocs.extend(rest.split(|c: char| c.is_whitespace() || ";|&<>()".contains(c)).next());
                at += 1;
            }
            b'\n' => {
                for word in heredocs.drain(..) {
                    let delimiter = word.trim_matches(['\'', '"', '\\']);
                    let (body, len) = heredoc_body(text.get(at + 1..).unwrap_or_default(), delimiter);
                    if delimiter == word && scan(body, vec![Open::DoubleQuote]) {
                        return true;
                    }
                    at += len;
                }
            }
            _ => {}
        }
        // A level of `"$(` takes two entries.
        if open.len() > MAX_NESTING * 2 + 1 {
            return true;
        }
        at += 1;
    }
    false
}

/// The body, and its length with the closing delimiter.
fn heredoc_body<'a>(text: &'a str, delimiter: &str) -> (&'a str, usize) {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if let Some(rest) = line.trim_start_matches('\t').strip_prefix(delimiter)
            && (rest.is_empty() || rest.starts_with(['\n', ')']))
        {
            return (&text[..start], start + line.len() - if rest == "\n" { 0 } else { rest.len() });
        }
        start += line.len();
    }
    (text, text.len())
}
