//! Which terms each text holds.

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::packed::Packed;
use super::tokens::{Key, scan};
use crate::parallel;

pub type KeyMap<V> = HashMap<Key, V, RandomState>;

/// The vocabulary in order of first appearance, and each text's distinct terms as CSR rows.
#[derive(Default)]
pub struct TermIndex {
    pub terms: Packed,
    /// How many texts hold each term.
    pub holders: Vec<i64>,
    pub starts: Vec<i64>,
    pub ids: Vec<u32>,
}

#[derive(Default)]
struct Part {
    index: TermIndex,
    keys: Vec<Key>,
    seen: KeyMap<Seen>,
}

struct Seen {
    id: u32,
    last_row: u32,
}

pub fn index_terms(texts: &[&str]) -> TermIndex {
    // One part a thread, since each part's vocabulary has to be merged.
    let size =
        if texts.len() < 2_000 { texts.len() } else { texts.len().div_ceil(parallel::threads()) };
    let mut parts = parallel::map(texts.chunks(size.max(1)), index_part).into_iter();
    let Part { mut index, mut seen, .. } = parts.next().unwrap_or_else(|| index_part(&[]));
    for Part { index: part, keys, .. } in parts {
        let merged: Vec<u32> = (keys.into_iter().enumerate())
            .map(|(at, key)| {
                let new = || {
                    index.terms.push(part.terms.get(at));
                    index.holders.push(0);
                    Seen { id: index.holders.len() as u32 - 1, last_row: 0 }
                };
                let id = seen.entry(key).or_insert_with(new).id;
                index.holders[id as usize] += part.holders[at];
                id
            })
            .collect();
        let before = index.ids.len() as i64;
        index.starts.extend(part.starts[1..].iter().map(|end| before + end));
        index.ids.extend(part.ids.iter().map(|&id| merged[id as usize]));
    }
    index
}

fn index_part(texts: &[&str]) -> Part {
    let Part { mut index, mut keys, mut seen } = Part::default();
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    seen.reserve((bytes / 256).min(100_000));
    index.ids.reserve(bytes / 4);
    index.starts.reserve(texts.len() + 1);
    index.starts.push(0);
    for (row, text) in (0..).zip(texts) {
        scan(text, |token| {
            let term = match seen.get_mut(&token.key) {
                Some(term) => term,
                None => {
                    let id = keys.len() as u32;
                    keys.push(token.key);
                    index.terms.push(token.term);
                    seen.entry(token.key).or_insert(Seen { id, last_row: u32::MAX })
                }
            };
            // Pushed and taken back, because a branch on repeats is often mispredicted.
            index.ids.push(term.id);
            index.ids.truncate(index.ids.len() - usize::from(term.last_row == row));
            term.last_row = row;
        });
        index.starts.push(index.ids.len() as i64);
    }
    index.holders = vec![0; keys.len()];
    index.ids.iter().for_each(|&id| index.holders[id as usize] += 1);
    Part { index, keys, seen }
}
