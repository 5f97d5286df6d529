//! The patterns of permissions and policies. RabbitMQ's are PCRE; the engine at hand is JavaScript's.

use std::cell::RefCell;

use crate::message::{Map, Name, Result, refusal};

/// Searches a name for a pattern.
pub type Matcher = Box<dyn Fn(&str) -> bool>;

/// Compiles JavaScript regular expressions. The host has an engine already, and one in Rust would be a large part of the package.
pub trait RegexEngine {
    fn compile(&self, source: &str, flags: &str) -> Result<Matcher, String>;
}

pub struct Pattern {
    pub source: Name,
    /// `None` matches everything.
    matcher: Option<Matcher>,
    verdicts: RefCell<Map<Name, bool>>,
}

impl Pattern {
    pub fn new(source: &str, engine: &dyn RegexEngine) -> Result<Self> {
        let matcher = (source != ".*")
            .then(|| translate(source).and_then(|(translated, flags)| engine.compile(&translated, flags)))
            .transpose()
            .map_err(|why| refusal!(PreconditionFailed, "'{source}' is not a valid pattern: {why}"))?;
        Ok(Self { source: source.into(), matcher, verdicts: RefCell::default() })
    }

    #[inline]
    pub fn matches_all(&self) -> bool {
        self.matcher.is_none()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.matcher.as_ref().is_none_or(|matcher| matcher(name))
    }

    /// `matches`, for names that come up on every publish.
    pub fn matches_again(&self, name: &str) -> bool {
        const REMEMBERED: usize = 256;
        let mut verdicts = self.verdicts.borrow_mut();
        verdicts.get(name.as_bytes()).copied().unwrap_or_else(|| {
            if verdicts.len() == REMEMBERED {
                verdicts.clear();
            }
            *verdicts.entry(name.into()).or_insert(self.matches(name))
        })
    }
}

/// Rewrites what JavaScript would silently read otherwise than PCRE does, and refuses what it cannot say.
fn translate(pcre: &str) -> Result<(String, &'static str), String> {
    let (mut rest, flags) = pcre.strip_prefix("(?i)").map_or((pcre, ""), |rest| (rest, "i"));
    let (mut out, mut in_class) = (String::new(), false);
    while let Some(next) = rest.chars().next() {
        let mut eat = |prefix: &str| rest.strip_prefix(prefix).map(|after| rest = after).is_some();
        if eat(r"\Q") {
            let literal;
            (literal, rest) = rest.split_once(r"\E").unwrap_or((rest, ""));
            for each in literal.chars() {
                out.extend(each.is_ascii_punctuation().then_some('\\').into_iter().chain([each]));
            }
        } else if eat(r"\") {
            let escaped = rest.chars().next().ok_or("it ends with a backslash")?;
            rest = &rest[escaped.len_utf8()..];
            match escaped {
                'A' if !in_class => out.push('^'),
                'z' | 'Z' if !in_class => out.push('$'),
                'x' if rest.starts_with('{') => return Err(r"\x{…} is not supported".into()),
                _ if escaped.is_ascii_alphabetic() && !"bBcdDfnrsStwWx".contains(escaped) => {
                    return Err(format!(r"\{escaped} is not supported"));
                }
                _ => out.extend(['\\', escaped]),
            }
        } else if in_class && eat("[:") {
            let name;
            (name, rest) = rest.split_once(":]").ok_or("a POSIX class is not closed")?;
            out.push_str(posix_class(name).ok_or_else(|| format!("[:{name}:] is not supported"))?);
        } else if !in_class && eat("[") {
            // In PCRE a bracket that comes first in a class is one of its members.
            out.push_str(if eat("^") { "[^" } else { "[" });
            out.push_str(if eat("]") { r"\]" } else { "" });
            in_class = true;
        } else if !in_class && eat("(?P<") {
            out.push_str("(?<");
        } else {
            in_class &= next != ']';
            out.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    Ok((out, flags))
}

fn posix_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "alnum" => "a-zA-Z0-9",
        "alpha" => "a-zA-Z",
        "ascii" => r"\x00-\x7f",
        "blank" => r" \t",
        "cntrl" => r"\x00-\x1f\x7f",
        "digit" => "0-9",
        "graph" => "!-~",
        "lower" => "a-z",
        "print" => " -~",
        "punct" => r"!-\/:-@\[-`{-~",
        "space" => r" \t-\r",
        "upper" => "A-Z",
        "word" => r"\w",
        "xdigit" => "0-9a-fA-F",
        _ => return None,
    })
}
