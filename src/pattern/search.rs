//! Runs a program against a name, by backtracking.
//!
//! What follows a fork depends only on the position in the name, so the search tries each fork once at each position,
//! which makes it polynomial. Back-references break that rule, and a search with them has only its budget to end it.

use std::cell::RefCell;

use super::class::other_case;
use super::compile::{Address, Program, Step};
use super::tree::Anchor;

/// A few milliseconds' worth of steps.
const BUDGET: usize = 1_000_000;
/// How many items each part of the scratch space keeps between searches.
const KEPT: usize = 1024;
const UNSET: usize = usize::MAX;

thread_local! {
    /// Shared by all patterns, so that a search allocates nothing.
    static SCRATCH: RefCell<Scratch> =
        const { RefCell::new(Scratch { trail: Vec::new(), notes: Vec::new(), registers: Vec::new() }) };
}

struct Scratch {
    trail: Vec<Undo>,
    /// Rows with a bit for each position. A fork has one, for where it was tried. After those, a look-around has two,
    /// for where it failed and where it was found.
    notes: Vec<u32>,
    registers: Vec<usize>,
}

/// What to do on the way back from a failure.
#[derive(Clone, Copy)]
enum Undo {
    Resume { address: Address, at: usize },
    Restore { register: u32, value: usize },
}

struct OutOfSteps;

pub fn search(program: &Program, name: &str) -> bool {
    SCRATCH.with_borrow_mut(|scratch| {
        let found = Search { program, name, scratch, row_words: name.len() / 32 + 1, budget: BUDGET }.anywhere();
        empty(&mut scratch.trail);
        empty(&mut scratch.notes);
        empty(&mut scratch.registers);
        found.unwrap_or(false)
    })
}

#[inline]
fn empty<T>(items: &mut Vec<T>) {
    if items.capacity() > KEPT { *items = Vec::new() } else { items.clear() }
}

struct Search<'a> {
    program: &'a Program,
    name: &'a str,
    scratch: &'a mut Scratch,
    row_words: usize,
    budget: usize,
}

impl Search<'_> {
    fn anywhere(&mut self) -> Result<bool, OutOfSteps> {
        let program = self.program;
        if self.takes_notes() {
            let words = (program.forks as usize + 2 * program.looks.len()).saturating_mul(self.row_words);
            self.spend(words)?;
            self.scratch.notes.resize(words, 0);
        } else {
            self.spend(program.registers as usize)?;
            self.scratch.registers.resize(program.registers as usize, UNSET);
        }
        if program.anchored {
            return self.run(0, 0, false);
        }
        for (at, next) in self.name.char_indices() {
            let can_start = !matches!(program.steps[0], Step::Char(one, other) if next != one && next != other);
            if can_start && self.run(0, at, false)? {
                return Ok(true);
            }
        }
        self.run(0, self.name.len(), false)
    }

    /// Whether any path from `address` reaches [`Step::Found`].
    fn run(&mut self, mut address: Address, mut at: usize, backward: bool) -> Result<bool, OutOfSteps> {
        let (program, floor) = (self.program, self.scratch.trail.len());
        loop {
            self.spend(1)?;
            let step = &program.steps[address as usize];
            address += 1;
            let passed = match *step {
                Step::Char(one, other) => self.take(&mut at, backward).is_some_and(|next| next == one || next == other),
                Step::Class(class) => {
                    let (class, next) = (&program.classes[class as usize], self.take(&mut at, backward));
                    self.spend(if next.is_some_and(|next| next.is_ascii()) { 0 } else { class.wide.len() })?;
                    next.is_some_and(|next| class.contains(next))
                }
                Step::Anchor(anchor) => self.is_at(anchor, at),
                Step::Jump(target) => {
                    address = target;
                    true
                }
                Step::Fork { fork, .. } if self.is_noted(fork, at) => false,
                Step::Fork { fork, other, lazy } => {
                    self.note(fork, at);
                    let later = if lazy { std::mem::replace(&mut address, other) } else { other };
                    self.scratch.trail.push(Undo::Resume { address: later, at });
                    true
                }
                Step::Look(index) => {
                    let look = &program.looks[index as usize];
                    self.look(index, std::mem::replace(&mut address, look.after), at)? != look.negated
                }
                Step::Mark(register) => {
                    self.set(register, at);
                    true
                }
                Step::Again { register, head } => {
                    if self.get(register) != at {
                        address = head;
                    }
                    true
                }
                Step::Capture(register) => {
                    let entered = self.get(register);
                    self.set(register + 1, entered.min(at));
                    self.set(register + 2, entered.max(at));
                    true
                }
                Step::BackReference { register, ignore_case } => {
                    self.take_again(register, ignore_case, &mut at, backward)?
                }
                Step::Found => return Ok(true),
            };
            if !passed {
                let Some(resumed) = self.backtrack(floor) else { return Ok(false) };
                (address, at) = resumed;
            }
        }
    }

    #[inline]
    fn backtrack(&mut self, floor: usize) -> Option<(Address, usize)> {
        while self.scratch.trail.len() > floor {
            match self.scratch.trail.pop()? {
                Undo::Resume { address, at } => return Some((address, at)),
                Undo::Restore { register, value } => self.scratch.registers[register as usize] = value,
            }
        }
        None
    }

    /// Whether the body of a look-around is found at `at`.
    fn look(&mut self, index: u32, body: Address, at: usize) -> Result<bool, OutOfSteps> {
        let look = &self.program.looks[index as usize];
        let failed_row = self.program.forks + 2 * index;
        if self.is_noted(failed_row, at) || self.is_noted(failed_row + 1, at) {
            return Ok(self.is_noted(failed_row + 1, at));
        }
        let floor = self.scratch.trail.len();
        let found = self.run(body, at, look.behind)?;
        self.note(failed_row + u32::from(found), at);
        if found && self.takes_notes() {
            // The forks that led to the match did not fail, so a look from another position must try them again.
            let words = look.forks.start as usize * self.row_words..look.forks.end as usize * self.row_words;
            self.spend(words.len())?;
            self.scratch.notes[words].fill(0);
            self.scratch.trail.truncate(floor);
        } else if found {
            // A look-around is never re-entered, but what it captured must still be undone.
            self.spend(self.scratch.trail.len() - floor)?;
            self.scratch.trail.extract_if(floor.., |undo| matches!(undo, Undo::Resume { .. })).for_each(drop);
        }
        Ok(found)
    }

    /// Moves over one character.
    #[inline(always)]
    fn take(&self, at: &mut usize, backward: bool) -> Option<char> {
        match self.name.as_bytes().get(*at) {
            Some(&byte) if byte.is_ascii() && !backward => {
                *at += 1;
                Some(byte.into())
            }
            _ => {
                let next =
                    if backward { self.name[..*at].chars().next_back() } else { self.name[*at..].chars().next() }?;
                *at = if backward { *at - next.len_utf8() } else { *at + next.len_utf8() };
                Some(next)
            }
        }
    }

    /// Moves over a copy of what a group captured. There is none of a group that has not matched.
    fn take_again(
        &mut self,
        group: u32,
        ignore_case: bool,
        at: &mut usize,
        backward: bool,
    ) -> Result<bool, OutOfSteps> {
        let Some(captured) = self.name.get(self.get(group + 1)..self.get(group + 2)) else { return Ok(false) };
        let mut wanted = captured.chars();
        while let Some(each) = if backward { wanted.next_back() } else { wanted.next() } {
            self.spend(1)?;
            if !self.take(at, backward).is_some_and(|next| next == each || ignore_case && next == other_case(each)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline]
    fn is_at(&self, anchor: Anchor, at: usize) -> bool {
        let (before, after) = self.name.as_bytes().split_at(at);
        let is_word = |byte: Option<&u8>| byte.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match anchor {
            Anchor::Start => before.is_empty(),
            Anchor::End => after.is_empty(),
            Anchor::LastLineEnd => matches!(after, [] | [b'\n']),
            Anchor::LineStart => matches!((before, after), ([], _) | ([.., b'\n'], [_, ..])),
            Anchor::LineEnd => matches!(after, [] | [b'\n', ..]),
            Anchor::WordBoundary => is_word(before.last()) != is_word(after.first()),
            Anchor::NoWordBoundary => is_word(before.last()) == is_word(after.first()),
        }
    }

    fn takes_notes(&self) -> bool {
        self.program.registers == 0
    }

    /// A search that takes no notes has no rows, and finds nothing in them.
    #[inline]
    fn is_noted(&self, row: u32, at: usize) -> bool {
        self.scratch.notes.get(self.word(row, at)).is_some_and(|word| word >> (at % 32) & 1 == 1)
    }

    #[inline]
    fn note(&mut self, row: u32, at: usize) {
        let index = self.word(row, at);
        if let Some(word) = self.scratch.notes.get_mut(index) {
            *word |= 1 << (at % 32);
        }
    }

    fn word(&self, row: u32, at: usize) -> usize {
        (row as usize).wrapping_mul(self.row_words).wrapping_add(at / 32)
    }

    fn get(&self, register: u32) -> usize {
        self.scratch.registers[register as usize]
    }

    fn set(&mut self, register: u32, value: usize) {
        let value = std::mem::replace(&mut self.scratch.registers[register as usize], value);
        self.scratch.trail.push(Undo::Restore { register, value });
    }

    #[inline]
    fn spend(&mut self, steps: usize) -> Result<(), OutOfSteps> {
        self.budget = self.budget.checked_sub(steps).ok_or(OutOfSteps)?;
        Ok(())
    }
}
