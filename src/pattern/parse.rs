//! Reads PCRE's syntax into a tree.

use super::class::{self, Class, Ranges, other_case};
use super::tree::{Anchor, Invalid, Node, Tree};

// These three are PCRE's own limits, or close to them.
const MAX_LENGTH: usize = 65_535;
const MAX_COUNT: u32 = 65_535;
const MAX_DEPTH: u32 = 250;

type Result<T> = std::result::Result<T, Invalid>;

pub fn parse(source: &str) -> Result<Tree> {
    if source.len() > MAX_LENGTH {
        return Err(Invalid::TooLarge);
    }
    let mut parser = Parser { rest: source, ..Parser::default() };
    let root = parser.branches()?;
    if !parser.rest.is_empty() {
        return Err(Invalid::Unopened);
    }
    if parser.highest_reference > parser.groups {
        return Err(Invalid::NoSuchGroup);
    }
    Ok(Tree { root, classes: parser.classes, captures: parser.highest_reference })
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    /// Between `\Q` and `\E`, where nothing is syntax.
    quoting: bool,
    flags: Flags,
    depth: u32,
    groups: u32,
    highest_reference: u32,
    classes: Vec<Class>,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
}

/// What can stand both in a class and outside one.
enum Member {
    Char(char),
    Named { ranges: Ranges, others: bool },
}

impl<'a> Parser<'a> {
    /// Reads up to the end of the pattern or of the group.
    fn branches(&mut self) -> Result<Node> {
        let mut branches = vec![self.sequence()?];
        while self.eat("|") {
            branches.push(self.sequence()?);
        }
        Ok(Node::Either(branches))
    }

    fn sequence(&mut self) -> Result<Node> {
        let mut items = Vec::new();
        while !self.sees("|") && !self.sees(")") && !self.rest.is_empty() {
            if self.quantifier()?.is_some() {
                return Err(Invalid::NothingToRepeat);
            }
            if let Some(atom) = self.atom()? {
                items.push(self.repeated(atom)?);
            }
        }
        Ok(Node::Sequence(items))
    }

    fn repeated(&mut self, atom: Node) -> Result<Node> {
        let Some((min, max)) = self.quantifier()? else { return Ok(atom) };
        if matches!(atom, Node::Anchor(_)) {
            return Err(Invalid::NothingToRepeat);
        }
        if self.sees("+") {
            return Err(unsupported(&["a possessive quantifier"]));
        }
        Ok(Node::Repeat { body: atom.into(), min, max, lazy: self.eat("?") })
    }

    fn quantifier(&mut self) -> Result<Option<(u32, Option<u32>)>> {
        for (sign, min, max) in [("*", 0, None), ("+", 1, None), ("?", 0, Some(1))] {
            if self.eat(sign) {
                return Ok(Some((min, max)));
            }
        }
        let before = self.rest;
        match self.counts() {
            Some((min, max)) if max.unwrap_or(min) < min => Err(Invalid::BackwardRange),
            Some((min, max)) if max.unwrap_or(min) > MAX_COUNT => Err(Invalid::TooLarge),
            Some(counts) => Ok(Some(counts)),
            None => {
                // Any other brace is an ordinary character, as in `{username}`.
                self.rest = before;
                Ok(None)
            }
        }
    }

    /// `{2}`, `{2,}` or `{2,5}`.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        self.eat("{").then_some(())?;
        let min = self.number(10, usize::MAX)?;
        let max = if self.eat(",") { self.number(10, usize::MAX) } else { Some(min) };
        self.eat("}").then_some((min, max))
    }

    /// Gives `None` for what only instructs the parser, such as `(?i)`.
    fn atom(&mut self) -> Result<Option<Node>> {
        if self.eat("(") {
            return self.group();
        }
        if let Some(anchor) = self.anchor() {
            return Ok(Some(Node::Anchor(anchor)));
        }
        if let Some(reference) = self.back_reference() {
            return Ok(Some(reference));
        }
        if self.eat("[") {
            return self.class().map(Some);
        }
        let member = if self.eat(".") {
            Member::Named { ranges: if self.flags.dot_all { b"" } else { class::NEWLINE }, others: true }
        } else {
            self.member()?
        };
        Ok(Some(match member {
            Member::Char(each) => Node::Char(each, if self.flags.ignore_case { other_case(each) } else { each }),
            Member::Named { ranges, others } => {
                let mut class = Class::new(others, false);
                class.add_named(ranges, false);
                self.keep(class)
            }
        }))
    }

    fn anchor(&mut self) -> Option<Anchor> {
        let multiline = self.flags.multiline;
        let anchors = [
            ("^", if multiline { Anchor::LineStart } else { Anchor::Start }),
            ("$", if multiline { Anchor::LineEnd } else { Anchor::LastLineEnd }),
            (r"\A", Anchor::Start),
            (r"\z", Anchor::End),
            (r"\Z", Anchor::LastLineEnd),
            (r"\b", Anchor::WordBoundary),
            (r"\B", Anchor::NoWordBoundary),
        ];
        anchors.into_iter().find_map(|(spelling, anchor)| self.eat(spelling).then_some(anchor))
    }

    fn back_reference(&mut self) -> Option<Node> {
        let before = self.rest;
        let number = if !self.sees(r"\0") && self.eat(r"\") { self.number(10, usize::MAX) } else { None };
        // `\12` is a character in octal, unless twelve groups came before it.
        let Some(number) = number.filter(|&number| number <= self.groups.max(9)) else {
            self.rest = before;
            return None;
        };
        self.highest_reference = self.highest_reference.max(number);
        Some(Node::BackReference { group: number - 1, ignore_case: self.flags.ignore_case })
    }

    /// Reads what follows a `(`.
    fn group(&mut self) -> Result<Option<Node>> {
        let outer = self.flags;
        let looks = [("?=", false, false), ("?!", false, true), ("?<=", true, false), ("?<!", true, true)];
        let node = if let Some((_, behind, negated)) = looks.into_iter().find(|look| self.eat(look.0)) {
            Node::Look { body: self.body()?.into(), behind, negated }
        } else if self.eat("?#") {
            self.until(")").ok_or(Invalid::Unclosed("a comment"))?;
            return Ok(None);
        } else if self.group_name()? || !self.eat("?") {
            let group = self.groups;
            self.groups += 1;
            Node::Group { body: self.body()?.into(), group }
        } else {
            self.set_flags()?;
            if self.eat(")") {
                return Ok(None);
            }
            self.eat(":");
            self.body()?
        };
        self.flags = outer;
        Ok(Some(node))
    }

    /// Skips a group's name, and tells whether there was one.
    fn group_name(&mut self) -> Result<bool> {
        if !self.eat("?<") && !self.eat("?P<") {
            return Ok(false);
        }
        let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        let is_name = |name: &str| !name.is_empty() && name.bytes().all(is_letter);
        if self.until(">").is_some_and(is_name) { Ok(true) } else { Err(Invalid::BadGroupName) }
    }

    fn set_flags(&mut self) -> Result<()> {
        let mut on = true;
        while !self.sees(")") && !self.sees(":") {
            match self.next().ok_or(Invalid::Unclosed("a group"))? {
                'i' => self.flags.ignore_case = on,
                'm' => self.flags.multiline = on,
                's' => self.flags.dot_all = on,
                '-' if on => on = false,
                other => return Err(unsupported(&["(?", other.encode_utf8(&mut [0; 4])])),
            }
        }
        Ok(())
    }

    fn body(&mut self) -> Result<Node> {
        if self.depth == MAX_DEPTH {
            return Err(Invalid::TooDeep);
        }
        self.depth += 1;
        let body = self.branches()?;
        self.depth -= 1;
        if self.eat(")") { Ok(body) } else { Err(Invalid::Unclosed("a group")) }
    }

    /// Reads what follows a `[`.
    fn class(&mut self) -> Result<Node> {
        let mut class = Class::new(self.eat("^"), self.flags.ignore_case);
        let mut add = |first, last| match first {
            Member::Char(first) => class.add_range(first, Option::unwrap_or(last, first)),
            Member::Named { ranges, others } => class.add_named(ranges, others),
        };
        // The first member is read before looking for the end, so it can be a `]`.
        loop {
            let first = self.class_member()?;
            if self.sees("-]") || !self.eat("-") {
                add(first, None);
            } else {
                match (first, self.class_member()?) {
                    (Member::Char(first), Member::Char(last)) if last < first => return Err(Invalid::BackwardRange),
                    (first @ Member::Char(_), Member::Char(last)) => add(first, Some(last)),
                    // `[\w-.]` has no range in it.
                    (first, last) => {
                        for member in [first, Member::Char('-'), last] {
                            add(member, None);
                        }
                    }
                }
            }
            if self.eat("]") {
                return Ok(self.keep(class));
            }
        }
    }

    fn class_member(&mut self) -> Result<Member> {
        if !self.eat("[:") {
            return self.member();
        }
        let others = self.eat("^");
        let name = self.until(":]").ok_or(Invalid::Unclosed("a POSIX class"))?;
        let ranges = class::posix(name).ok_or_else(|| unsupported(&["[:", name, ":]"]))?;
        Ok(Member::Named { ranges, others })
    }

    fn member(&mut self) -> Result<Member> {
        if !self.eat(r"\") {
            return self.next().map(Member::Char).ok_or(Invalid::Unclosed("a class"));
        }
        if let Some(code) = self.number(8, 3) {
            return character(code);
        }
        let escaped = self.next().ok_or(Invalid::TrailingBackslash)?;
        let named = |ranges| Ok(Member::Named { ranges, others: escaped.is_ascii_uppercase() });
        match escaped {
            'd' | 'D' => named(class::DIGIT),
            's' | 'S' => named(class::SPACE),
            'w' | 'W' => named(class::WORD),
            'a' => character(0x07),
            'b' => character(0x08),
            't' => character(0x09),
            'n' => character(0x0a),
            'f' => character(0x0c),
            'r' => character(0x0d),
            'e' => character(0x1b),
            'c' => {
                let letter = self.next().filter(char::is_ascii).ok_or(Invalid::NoSuchCharacter)?;
                character(letter.to_ascii_uppercase() as u32 ^ 0x40)
            }
            'x' if self.eat("{") => {
                let code = self.number(16, usize::MAX).filter(|_| self.eat("}"));
                character(code.ok_or(Invalid::NoSuchCharacter)?)
            }
            'x' => character(self.number(16, 2).unwrap_or(0)),
            'a'..='z' | 'A'..='Z' => Err(unsupported(&[r"\", escaped.encode_utf8(&mut [0; 4])])),
            _ => Ok(Member::Char(escaped)),
        }
    }

    fn keep(&mut self, class: Class) -> Node {
        if self.classes.last() != Some(&class) {
            self.classes.push(class);
        }
        Node::Class(self.classes.len() as u32 - 1)
    }

    /// Whether `syntax` comes next, unquoted. Steps over any `\Q` and `\E` on the way.
    fn sees(&mut self, syntax: &str) -> bool {
        while self.rest.starts_with(r"\E") || !self.quoting && self.rest.starts_with(r"\Q") {
            self.quoting = self.rest.starts_with(r"\Q");
            self.rest = &self.rest[2..];
        }
        !self.quoting && self.rest.starts_with(syntax)
    }

    fn eat(&mut self, syntax: &str) -> bool {
        let seen = self.sees(syntax);
        if seen {
            self.rest = &self.rest[syntax.len()..];
        }
        seen
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text)
    }

    fn number(&mut self, radix: u32, max_digits: usize) -> Option<u32> {
        let mut number = None;
        for digit in self.rest.chars().take(max_digits).map_while(|each| each.to_digit(radix)) {
            number = Some(number.unwrap_or(0u32).saturating_mul(radix).saturating_add(digit));
            self.next();
        }
        number
    }
}

fn character(code: u32) -> Result<Member> {
    char::from_u32(code).map(Member::Char).ok_or(Invalid::NoSuchCharacter)
}

fn unsupported(parts: &[&str]) -> Invalid {
    Invalid::Unsupported(parts.concat())
}
