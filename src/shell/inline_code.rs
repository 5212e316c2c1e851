//! The files that a one-off script names, as in `python -c` or `node -e`.
//!
//! No language is parsed. A string literal counts by the function that it is given to, and one that is only stored
//! counts by what the rest of the script does.

use super::touches::Effect;
use super::word::listed;

const READS: &str = "open fopen openSync read readFile readFileSync readTextFile readTextFileSync read_text read_bytes \
    readlines createReadStream file_get_contents load_dotenv dotenv_values require copy copy2 copyfile copyFileSync";
const WRITES: &str = "writeFile writeFileSync writeTextFile writeTextFileSync appendFile appendFileSync write_text \
    write_bytes createWriteStream file_put_contents truncate truncateSync chmod chmodSync touch";
const COPIES: &str = "copy copy2 copyfile copyFileSync symlink symlinkSync";
const REMOVES: &str =
    "remove unlink unlinkSync rmtree rm rmSync rm_rf rm_f rmdirSync rename renameSync move delete";
/// These take text, or only look at a name.
const TEXT: &str = "print println printf puts say log error warn write writeln write_text append exists existsSync \
    is_file isfile isdir stat statSync startswith endswith includes replace sub split get";

struct Literal<'a> {
    /// The code since the literal before.
    before: &'a str,
    text: &'a str,
    /// The code up to the next literal.
    after: &'a str,
}

pub(super) fn files_in(code: &str) -> Vec<(Effect, &str)> {
    let literals = literals(code);
    let outside = literals.iter().map(|literal| literal.before).chain(literals.last().map(|last| last.after));
    let opens_to_write = literals.iter().any(|literal| is_write_mode(literal.text));
    let of_script = outside.flat_map(names).filter_map(|name| effect_of(name, opens_to_write)).max();
    let effect_at = |at: usize| {
        let Literal { before, after, .. } = literals[at];
        let (function, is_first) = match receiver(before) {
            "" if before.trim() == "," && at > 0 => (receiver(literals[at - 1].before), false),
            function => (function, true),
        };
        // In `Path('x').unlink()`, the method says what happens.
        let method =
            after.strip_prefix(").").filter(|_| function == "Path").and_then(|rest| names(rest).next());
        let has_write_mode = literals.get(at + 1).is_some_and(|next| is_write_mode(next.text));
        match method.unwrap_or(function) {
            "write"
                if is_first && ["File.write(", "Bun.write("].iter().any(|call| before.ends_with(call)) =>
            {
                Some(Effect::Write)
            }
            name if !is_first && listed(COPIES, name) => Some(Effect::Write),
            name if !is_first && listed(WRITES, name) => None,
            name if listed(TEXT, name) && !(method.is_some() && listed(WRITES, name)) => None,
            name => effect_of(name, has_write_mode).or(of_script),
        }
    };
    let is_path = |text: &str| (1..4096).contains(&text.len()) && !text.contains(['\n', '\\']);
    (0..literals.len())
        .filter(|&at| is_path(literals[at].text))
        .filter_map(|at| Some((effect_at(at)?, literals[at].text)))
        .collect()
}

fn effect_of(function: &str, has_write_mode: bool) -> Option<Effect> {
    if listed(REMOVES, function) {
        Some(Effect::Remove)
    } else if listed(WRITES, function) || (has_write_mode && listed("open fopen openSync", function)) {
        Some(Effect::Write)
    } else {
        listed(READS, function).then_some(Effect::Read)
    }
}

fn is_write_mode(text: &str) -> bool {
    listed("w wb wt w+ wb+ a ab a+ x xb r+ rb+ > >>", text)
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c| !is_name(c)).filter(|name| !name.is_empty())
}

/// The function whose first argument follows this code, with or without brackets. Empty when there is none.
fn receiver(before: &str) -> &str {
    let unprefixed = ["(f", "(r", "(b"].iter().find_map(|prefix| before.strip_suffix(prefix));
    let head = unprefixed.unwrap_or(before.trim_end_matches([' ', '(']));
    head.rsplit(|c| !is_name(c)).next().unwrap_or_default()
}

fn literals(code: &str) -> Vec<Literal<'_>> {
    let (mut found, mut rest): (Vec<Literal>, _) = (Vec::new(), code);
    let mut searched = 0;
    while let Some(start) = rest[searched..].find(['"', '\'', '`', '#']).map(|at| searched + at) {
        let quote = ["\"\"\"", "'''"].into_iter().find(|triple| rest[start..].starts_with(triple));
        let quote = quote.unwrap_or(&rest[start..=start]);
        let body = &rest[start + quote.len()..];
        if quote == "#" {
            // An apostrophe in a comment opens nothing.
            searched = start + 1 + body.find('\n').unwrap_or(body.len());
            continue;
        }
        let is_unescaped =
            |end: &usize| body[..*end].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
        let Some(end) = body.match_indices(quote).map(|(end, _)| end).find(is_unescaped) else { break };
        if let Some(last) = found.last_mut() {
            last.after = &rest[..start];
        }
        let after = &body[end + quote.len()..];
        found.push(Literal { before: &rest[..start], text: &body[..end], after });
        (rest, searched) = (after, 0);
    }
    found
}
