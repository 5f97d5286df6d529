//! Sets of characters: `[a-z]`, `\d`, `.` and their kind.

/// ASCII ranges in ascending order, each as its first and last character.
pub type Ranges = &'static [u8];

pub const DIGIT: Ranges = b"09";
pub const NEWLINE: Ranges = b"\n\n";
pub const SPACE: Ranges = b"\t\r  ";
pub const WORD: Ranges = b"09AZ__az";

pub fn posix(name: &str) -> Option<Ranges> {
    Some(match name {
        "alnum" => b"09AZaz",
        "alpha" => b"AZaz",
        "ascii" => b"\0\x7f",
        "blank" => b"\t\t  ",
        "cntrl" => b"\0\x1f\x7f\x7f",
        "digit" => DIGIT,
        "graph" => b"!~",
        "lower" => b"az",
        "print" => b" ~",
        "punct" => b"!/:@[`{~",
        "space" => SPACE,
        "upper" => b"AZ",
        "word" => WORD,
        "xdigit" => b"09AFaf",
        _ => return None,
    })
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Class {
    /// A bit for each ASCII member.
    ascii: [u32; 4],
    /// The ranges that reach beyond ASCII.
    pub wide: Vec<(char, char)>,
    negated: bool,
    ignore_case: bool,
}

impl Class {
    pub fn new(negated: bool, ignore_case: bool) -> Self {
        Self { negated, ignore_case, ..Self::default() }
    }

    pub fn add_range(&mut self, first: char, last: char) {
        for code in first as usize..(last as usize + 1).min(128) {
            self.ascii[code / 32] |= 1 << (code % 32);
        }
        if !last.is_ascii() {
            self.wide.push((first, last));
        }
    }

    /// Adds the characters of `ranges`, or all the others.
    pub fn add_named(&mut self, ranges: Ranges, others: bool) {
        for code in 0..128 {
            if ranges.chunks(2).any(|range| range[0] <= code && code <= range[1]) != others {
                self.add_range(code.into(), code.into());
            }
        }
        if others {
            self.add_range('\u{80}', char::MAX);
        }
    }

    #[inline]
    pub fn contains(&self, each: char) -> bool {
        (self.lists(each) || self.ignore_case && self.lists(other_case(each))) != self.negated
    }

    #[inline]
    fn lists(&self, each: char) -> bool {
        match self.ascii.get(each as usize / 32) {
            Some(bits) => bits >> (each as u32 % 32) & 1 == 1,
            None => self.wide.iter().any(|&(first, last)| first <= each && each <= last),
        }
    }
}

/// The other case of a Latin, Greek or Cyrillic letter, or else the character itself. Unicode's full tables would
/// double the size of this module.
pub fn other_case(each: char) -> char {
    let code = each as u32;
    let other = match each {
        'A'..='Z' | 'À'..='Ö' | 'Ø'..='Þ' | 'Α'..='Ρ' | 'Σ'..='Ϋ' | 'А'..='Я' => code + 32,
        'a'..='z' | 'à'..='ö' | 'ø'..='þ' | 'α'..='ρ' | 'σ'..='ϋ' | 'а'..='я' => code - 32,
        'Ѐ'..='Џ' => code + 80,
        'ѐ'..='џ' => code - 80,
        // Here the two cases alternate.
        'Ā'..='į' | 'Ĳ'..='ķ' | 'Ŋ'..='ŷ' => code ^ 1,
        'Ĺ'..='ň' | 'Ź'..='ž' => ((code - 1) ^ 1) + 1,
        _ => code,
    };
    char::from_u32(other).unwrap_or(each)
}
