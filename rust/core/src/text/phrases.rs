//! Finds phrases in text, as whole terms.

use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::terms::KeyMap;
use super::tokens::{Key, scan};
use crate::parallel;

/// A trie over terms. Of overlapping phrases, the leftmost and then the longest is found.
#[derive(Default)]
pub struct Phrases {
    words: KeyMap<u32>,
    edges: HashMap<(u32, u32), u32, RandomState>,
    /// The phrase that ends at each node. Node 0 is the root.
    ends: Vec<Option<u32>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub phrase: u32,
    pub span: Range<usize>,
}

/// A token that some phrase uses.
struct Word {
    word: u32,
    position: usize,
    span: Range<usize>,
}

impl Phrases {
    /// Phrases are numbered in order. Of two with the same terms, the later one is found.
    pub fn new(phrases: &[impl AsRef<str>]) -> Self {
        let mut trie = Self { ends: vec![None], ..Self::default() };
        for (number, phrase) in (0..).zip(phrases) {
            let mut node = 0;
            scan(phrase.as_ref(), |token| {
                let unused = trie.words.len() as u32;
                let word = *trie.words.entry(token.key).or_insert(unused);
                node = *trie.edges.entry((node, word)).or_insert_with(|| {
                    trie.ends.push(None);
                    trie.ends.len() as u32 - 1
                });
            });
            trie.ends[node as usize] = Some(number);
        }
        trie
    }

    pub fn find(&self, text: &str) -> Vec<Match> {
        let mut finder = self.finder();
        scan(text, |token| finder.push(token.key, token.span));
        finder.finish(text)
    }

    /// For callers that already have the tokens.
    pub fn finder(&self) -> Finder<'_> {
        Finder { phrases: self, words: Vec::new(), position: 0 }
    }

    /// The phrases of every text as CSR rows, with repeats.
    pub fn find_all(&self, texts: &[&str]) -> (Vec<i64>, Vec<u32>) {
        let parts = parallel::map(texts.chunks(2_048), |texts| {
            let (mut counts, mut ids) = (Vec::with_capacity(texts.len()), Vec::new());
            for text in texts {
                ids.extend(self.find(text).iter().map(|found| found.phrase));
                counts.push(ids.len() as i64);
            }
            (counts, ids)
        });
        let (mut starts, mut ids) = (vec![0], Vec::new());
        for (ends, part) in parts {
            starts.extend(ends.iter().map(|end| ids.len() as i64 + end));
            ids.extend(part);
        }
        (starts, ids)
    }
}

/// Takes the tokens of one text in order, and gives its matches.
pub struct Finder<'a> {
    phrases: &'a Phrases,
    words: Vec<Word>,
    position: usize,
}

impl Finder<'_> {
    #[inline]
    pub fn push(&mut self, key: Key, span: Range<usize>) {
        if let Some(&word) = self.phrases.words.get(&key) {
            self.words.push(Word { word, position: self.position, span });
        }
        self.position += 1;
    }

    pub fn finish(self, text: &str) -> Vec<Match> {
        // A phrase does not run over the end of a clause: "black, people said".
        let joined = |left: &Word, right: &Word| {
            let gap = text.get(left.span.end..right.span.start).unwrap_or_default();
            left.position + 1 == right.position
                && !gap.contains([',', '!', '?', '\n'])
                && !gap.contains(". ")
        };
        let mut matches = Vec::new();
        let mut rest = &self.words[..];
        while let Some(first) = rest.first() {
            let (mut node, mut longest) = (0, None);
            for (at, word) in rest.iter().enumerate() {
                match self.phrases.edges.get(&(node, word.word)) {
                    Some(&next) if at == 0 || joined(&rest[at - 1], word) => node = next,
                    _ => break,
                }
                longest = self.phrases.ends[node as usize].map(|phrase| (phrase, at)).or(longest);
            }
            if let Some((phrase, last)) = longest {
                matches.push(Match { phrase, span: first.span.start..rest[last].span.end });
            }
            rest = &rest[longest.map_or(1, |(_, last)| last + 1)..];
        }
        matches
    }
}
