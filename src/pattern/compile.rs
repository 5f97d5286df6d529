//! Lays a tree out as a program, with each counted repetition written out in full.

use super::class::Class;
use super::tree::{Anchor, Invalid, Node, Tree};

/// How many nodes a tree may have once its repetitions are written out.
const MAX_NODES: u32 = 65_535;

/// An index into [`Program::steps`].
pub type Address = u32;

#[derive(Debug, Clone, Copy)]
pub enum Step {
    Char(char, char),
    Class(u32),
    Anchor(Anchor),
    Jump(Address),
    /// Tries both the next step and `other`, the latter first if `lazy`. Forks are numbered in order.
    Fork {
        fork: u32,
        other: Address,
        lazy: bool,
    },
    /// Runs the steps that follow as a search of their own. It is an index into [`Program::looks`].
    Look(u32),
    /// Notes the position in a register.
    Mark(u32),
    /// Goes round a loop again, unless the last round took nothing since the mark.
    Again {
        register: u32,
        head: Address,
    },
    /// Captures the text since the mark in the group's first register into its other two.
    Capture(u32),
    BackReference {
        register: u32,
        ignore_case: bool,
    },
    Found,
}

/// Where a group was entered, and the start and end of what it last captured.
const REGISTERS_PER_GROUP: u32 = 3;

#[derive(Debug, Clone)]
pub struct Look {
    pub behind: bool,
    pub negated: bool,
    /// The forks inside it.
    pub forks: std::ops::Range<u32>,
    pub after: Address,
}

#[derive(Debug, Clone, Default)]
pub struct Program {
    pub steps: Vec<Step>,
    pub classes: Vec<Class>,
    pub looks: Vec<Look>,
    pub forks: u32,
    /// Only a pattern with back-references has any.
    pub registers: u32,
    pub anchored: bool,
}

impl Program {
    pub fn footprint(&self) -> usize {
        fn bytes<T>(items: &Vec<T>) -> usize {
            items.capacity() * size_of::<T>()
        }
        let ranges: usize = self.classes.iter().map(|class| bytes(&class.wide)).sum();
        bytes(&self.steps) + bytes(&self.classes) + bytes(&self.looks) + ranges
    }
}

pub fn compile(Tree { root, classes, captures }: Tree) -> Result<Program, Invalid> {
    let registers = captures * REGISTERS_PER_GROUP;
    let program = Program { classes, registers, anchored: root.is_anchored(), ..Program::default() };
    let mut compiler = Compiler { program, captures, nodes: 0 };
    compiler.node(&root, false)?;
    compiler.push(Step::Found);
    Ok(compiler.program)
}

struct Compiler {
    program: Program,
    captures: u32,
    nodes: u32,
}

impl Compiler {
    /// A look-behind reads the name `backward`, so its sequences are laid out last to first.
    fn node(&mut self, node: &Node, backward: bool) -> Result<(), Invalid> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(Invalid::TooLarge);
        }
        match *node {
            Node::Char(one, other) => self.push(Step::Char(one, other)),
            Node::Class(class) => self.push(Step::Class(class)),
            Node::Anchor(anchor) => self.push(Step::Anchor(anchor)),
            Node::BackReference { group, ignore_case } => {
                self.push(Step::BackReference { register: group * REGISTERS_PER_GROUP, ignore_case });
            }
            Node::Sequence(ref items) => {
                for index in 0..items.len() {
                    self.node(&items[if backward { items.len() - 1 - index } else { index }], backward)?;
                }
            }
            Node::Either(ref branches) => self.either(branches, backward)?,
            Node::Repeat { ref body, min, max, lazy } => {
                for _ in 0..min {
                    self.node(body, backward)?;
                }
                match max {
                    Some(max) => self.at_most(max - min, body, lazy, backward)?,
                    None => self.any_number(body, lazy, backward)?,
                }
            }
            Node::Group { ref body, group } if group < self.captures => {
                self.push(Step::Mark(group * REGISTERS_PER_GROUP));
                self.node(body, backward)?;
                self.push(Step::Capture(group * REGISTERS_PER_GROUP));
            }
            Node::Group { ref body, .. } => self.node(body, backward)?,
            Node::Look { ref body, behind, negated } => {
                let (step, first_fork) = (self.here(), self.program.forks);
                self.push(Step::Look(0));
                self.node(body, behind)?;
                self.push(Step::Found);
                let look = Look { behind, negated, forks: first_fork..self.program.forks, after: self.here() };
                self.program.steps[step as usize] = Step::Look(self.program.looks.len() as u32);
                self.program.looks.push(look);
            }
        }
        Ok(())
    }

    fn either(&mut self, branches: &[Node], backward: bool) -> Result<(), Invalid> {
        let Some((last, others)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for branch in others {
            let fork = self.fork(false);
            self.node(branch, backward)?;
            exits.push(self.here());
            self.push(Step::Jump(0));
            self.lead_here(&[fork]);
        }
        self.node(last, backward)?;
        self.lead_here(&exits);
        Ok(())
    }

    fn at_most(&mut self, count: u32, body: &Node, lazy: bool, backward: bool) -> Result<(), Invalid> {
        let mut exits = Vec::new();
        for _ in 0..count {
            exits.push(self.fork(lazy));
            self.node(body, backward)?;
        }
        self.lead_here(&exits);
        Ok(())
    }

    fn any_number(&mut self, body: &Node, lazy: bool, backward: bool) -> Result<(), Invalid> {
        let head = self.fork(lazy);
        if self.captures == 0 {
            // A round that takes nothing comes back to a fork that the search has tried, and ends there.
            self.node(body, backward)?;
            self.push(Step::Jump(head));
        } else {
            let register = self.program.registers;
            self.program.registers += 1;
            self.push(Step::Mark(register));
            self.node(body, backward)?;
            self.push(Step::Again { register, head });
        }
        self.lead_here(&[head]);
        Ok(())
    }

    fn fork(&mut self, lazy: bool) -> Address {
        self.push(Step::Fork { fork: self.program.forks, other: 0, lazy });
        self.program.forks += 1;
        self.here() - 1
    }

    /// Points earlier forks and jumps at the next step.
    fn lead_here(&mut self, addresses: &[Address]) {
        let here = self.here();
        for &address in addresses {
            if let Step::Fork { other: target, .. } | Step::Jump(target) = &mut self.program.steps[address as usize] {
                *target = here;
            }
        }
    }

    fn here(&self) -> Address {
        self.program.steps.len() as Address
    }

    fn push(&mut self, step: Step) {
        self.program.steps.push(step);
    }
}
