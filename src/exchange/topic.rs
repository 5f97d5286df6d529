//! Topic matching: patterns share a trie of words, which a key walks as a nondeterministic automaton.
//!
//! A node is visited at most once for each word of the key, so no pattern makes matching explode, and patterns that
//! do not match are never reached.

use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;

use slotmap::{SlotMap, new_key_type};

use super::{Binding, Bindings, Visit, Why};
use crate::message::{Key, Map, Name, phrase, text};

new_key_type! { struct NodeId; }

#[derive(Debug, Default)]
struct Node {
    words: Map<Name, NodeId>,
    star: Option<NodeId>,
    hash: Option<NodeId>,
    bindings: Bindings,
    /// A node reached by `#` takes any further word and stays where it is.
    is_hash: bool,
    /// The last walk that reached it. Only `#` nodes can be reached twice in one.
    walk: Cell<u64>,
}

impl Node {
    fn child(&self, word: &str) -> Option<NodeId> {
        match word {
            "*" => self.star,
            "#" => self.hash,
            _ => self.words.get(word.as_bytes()).copied(),
        }
    }

    fn set_child(&mut self, word: &str, child: Option<NodeId>) {
        match (word, child) {
            ("*", _) => self.star = child,
            ("#", _) => self.hash = child,
            (_, Some(child)) => _ = self.words.insert(word.into(), child),
            (_, None) => _ = self.words.swap_remove(word.as_bytes()),
        }
    }

    fn is_unused(&self) -> bool {
        self.bindings.is_empty() && self.words.is_empty() && self.star.is_none() && self.hash.is_none()
    }
}

#[derive(Debug)]
pub struct Trie {
    nodes: SlotMap<NodeId, Node>,
    root: NodeId,
    walks: Cell<u64>,
    /// The nodes reached before and after a word, kept to save allocating.
    fronts: RefCell<[Vec<NodeId>; 2]>,
}

impl Default for Trie {
    fn default() -> Self {
        let mut nodes = SlotMap::with_key();
        Self { root: nodes.insert(Node::default()), nodes, walks: Cell::default(), fronts: RefCell::default() }
    }
}

/// The empty key has no words, but `.` has two empty ones.
fn words(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    key.split(|&byte| byte == b'.').skip(key.is_empty().into())
}

fn pattern_words(pattern: &str) -> impl Iterator<Item = &str> {
    words(pattern.as_bytes()).flat_map(str::from_utf8)
}

impl Trie {
    pub fn insert(&mut self, binding: &Rc<Binding>) {
        let mut node = self.root;
        for word in pattern_words(&binding.key) {
            node = self.nodes[node].child(word).unwrap_or_else(|| {
                let child = self.nodes.insert(Node { is_hash: word == "#", ..Node::default() });
                self.nodes[node].set_child(word, Some(child));
                child
            });
        }
        self.nodes[node].bindings.insert(Rc::clone(binding));
    }

    pub fn remove(&mut self, binding: &Binding) {
        let mut path = Vec::new();
        let mut node = self.root;
        for word in pattern_words(&binding.key) {
            let Some(child) = self.nodes[node].child(word) else { return };
            path.push((mem::replace(&mut node, child), word));
        }
        self.nodes[node].bindings.swap_remove(binding);
        while self.nodes[node].is_unused()
            && let Some((parent, word)) = path.pop()
        {
            self.nodes.remove(mem::replace(&mut node, parent));
            self.nodes[parent].set_child(word, None);
        }
    }

    /// One of the bindings that have exactly this pattern.
    pub fn bound_with(&self, pattern: &str) -> Option<&Rc<Binding>> {
        let node = pattern_words(pattern).try_fold(self.root, |node, word| self.nodes[node].child(word))?;
        self.nodes[node].bindings.first()
    }

    /// Visits the bindings that match, and returns how many of the key's words some pattern could follow.
    pub fn route(&self, key: &[u8], visit: Visit<'_>) -> usize {
        let [front, next] = &mut *self.fronts.borrow_mut();
        self.walks.update(|walks| walks + 1);
        front.clear();
        self.enter(self.root, front);
        let mut followed = 0;
        for word in words(key) {
            next.clear();
            for &id in front.iter() {
                let node = &self.nodes[id];
                if node.is_hash {
                    next.push(id);
                }
                if let Some(&child) = node.words.get(&Key(word)) {
                    self.enter(child, next);
                }
                if let Some(child) = node.star {
                    self.enter(child, next);
                }
            }
            if next.is_empty() {
                return followed;
            }
            mem::swap(front, next);
            followed += 1;
        }
        for &id in front.iter() {
            for binding in &self.nodes[id].bindings {
                visit(binding);
            }
        }
        followed
    }

    /// `#` also takes no word, so reaching a node reaches the `#` nodes after it.
    #[inline(always)]
    fn enter(&self, mut id: NodeId, front: &mut Vec<NodeId>) {
        front.push(id);
        while let Some(hash) = self.nodes[id].hash
            && self.nodes[hash].walk.replace(self.walks.get()) != self.walks.get()
        {
            front.push(hash);
            id = hash;
        }
    }
}

/// Why `key` does not match, found by walking the binding's pattern alone.
pub fn near_miss(binding: &Rc<Binding>, key: &[u8]) -> Why {
    let mut trie = Trie::default();
    trie.insert(binding);
    let followed = trie.route(key, &mut |_| ());

    let pattern = &binding.key;
    let wanted: Vec<_> = pattern_words(pattern).collect();
    let given: Vec<_> = words(key).map(text).collect();
    if let (Some(&wanted), Some(given)) = (wanted.get(followed), given.get(followed)) {
        return phrase!(Why::OtherWord { pattern, position: followed + 1, wanted, given: &**given });
    }

    let fixed = wanted.iter().filter(|&&word| word != "#").count();
    let or_more = fixed < wanted.len();
    if !or_more || given.len() < fixed {
        // Counting from the first wildcard is easier to follow, where the key has got that far.
        let stem = wanted.iter().take_while(|&&word| word != "*" && word != "#").count();
        let stem = if stem < wanted.len() && stem <= given.len() { stem } else { 0 };
        let after = (stem > 0).then(|| wanted[..stem].join("."));
        return phrase!(Why::OtherWordCount { pattern, after, takes: fixed - stem, or_more, has: given.len() - stem });
    }

    let runs = wanted.split(|&word| word == "#").skip(1).filter(|run| !run.is_empty()).map(|run| run.join("."));
    let (words, at_end) = (runs.collect::<Vec<_>>(), wanted.last() != Some(&"#"));
    phrase!(Why::WordsNotFound { pattern, words, at_end, key: text(key) })
}
