//! Turns a name into a list of language-neutral words. The build script indexes the table with this same code.

/// The longest entry in `words.txt`, in words.
const ENTRY_WORDS_MAX: usize = 5;

/// A marker in a name's list of tests. It says that the name, like `PCR`, is ambiguous without a unit.
pub const NEEDS_UNIT: u16 = u16::MAX;

/// The meanings of words that do not change a test: filler, a method, and a word such as `male` that picks a range.
pub const IGNORED: &str = "@ignore";
pub const METHOD: &str = "@method";
pub const ASIDE: &str = "@aside";
pub const CONCENTRATION: &str = "@concentration";

/// A word that is filler between two significant words, but significant at the start or end: `PTT-LA`, `Para
/// influenza`.
pub const LINK: &str = "@link";

/// Joins the two sides of a ratio.
const OVER: &str = "/";

/// Splits folded text at everything but letters and digits, keeping the signs that bear on meaning.
pub fn tokens(folded: &str) -> Vec<&str> {
    let mut tokens = Vec::with_capacity(8);
    let mut rest = folded;
    while let Some(first) = rest.chars().next() {
        let length = match rest.find(|letter: char| !letter.is_alphanumeric()) {
            Some(0) if rest.starts_with("++") => 2,
            Some(0) => first.len_utf8(),
            end => end.unwrap_or(rest.len()),
        };
        let (token, after) = rest.split_at(length);
        match token {
            ":" | "/" if !after.is_empty() => tokens.push(OVER),
            "%" | "#" | "++" | "<" | ">" => tokens.push(token),
            _ if first.is_alphanumeric() => tokens.push(token),
            _ => {}
        }
        rest = after;
    }
    tokens
}

/// How a dictionary stores a spelling: `H.D.L.`, `H D L` and `hdl` are one entry.
pub fn entry(folded: &str) -> String {
    joined(&tokens(folded))
}

/// The dictionary entry for these tokens.
pub fn joined(tokens: &[&str]) -> String {
    tokens.concat() + ending(tokens)
}

/// The [`meanings`] that bear on which test is named.
pub fn translate<'a>(tokens: &[&'a str], meaning: impl Fn(&str) -> Option<&'a str>) -> Vec<&'a str> {
    let mut words = meanings(tokens, meaning);
    words.retain(|word| !matches!(*word, IGNORED | METHOD | ASIDE | CONCENTRATION));
    words
}

/// Replaces each longest run of tokens that `meaning` knows. Unknown words stay as they are.
pub fn meanings<'a>(tokens: &[&'a str], meaning: impl Fn(&str) -> Option<&'a str>) -> Vec<&'a str> {
    let mut words = Vec::with_capacity(tokens.len() + 2);
    let mut joined = String::with_capacity(48);
    let (mut rest, mut links) = (tokens, Vec::new());
    while let Some(&first) = rest.first() {
        let (mut taken, mut found) = (1, first);
        joined.clear();
        for length in 1..=rest.len().min(ENTRY_WORDS_MAX) {
            joined.truncate(joined.trim_end().len());
            joined.extend([rest[length - 1], ending(&rest[..length])]);
            if let Some(known) = meaning(&joined) {
                (taken, found) = (length, known);
            }
        }
        if found == LINK {
            links.push((words.len(), first));
        }
        words.extend(found.split(' '));
        rest = &rest[taken..];
    }
    for (at, printed) in links {
        let says_more = words[at + 1..].iter().any(|word| !matches!(*word, IGNORED | LINK));
        words[at] = if at > 0 && says_more { IGNORED } else { printed };
    }
    words
}

/// The lookup key for a name. Word order matters only in a ratio.
pub fn key(words: &[&str]) -> String {
    let is_ratio = |word: &&str| matches!(*word, OVER | "ratio");
    let mut kept: Vec<&str> = words.iter().copied().filter(|word| !is_ratio(word)).collect();
    if words.iter().any(is_ratio) {
        kept.insert(0, OVER);
    } else {
        kept.sort_unstable();
        kept.dedup();
    }
    kept.join(" ")
}

/// FNV-1a, which orders the generated tables.
pub fn hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// A space that marks a word followed by a lone letter. Without it, `Protein S` would join into `proteins`, and
/// `Vitamin A` into `vitamina`.
fn ending(tokens: &[&str]) -> &'static str {
    match tokens {
        [.., word, letter] if word.len() > 3 && matches!(letter.as_bytes(), [b'a'..=b'z']) => " ",
        _ => "",
    }
}
