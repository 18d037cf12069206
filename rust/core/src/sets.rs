//! One set of small integers for each row, laid out as a CSR matrix without its values.

use std::ops::Range;

use crate::parallel;

/// The arguments of a kernel do not fit each other.
#[derive(Debug, PartialEq)]
pub struct Invalid(pub &'static str);

#[derive(Clone, Copy)]
pub struct Sets<'a> {
    starts: &'a [i64],
    ids: &'a [u32],
    width: usize,
}

impl<'a> Sets<'a> {
    /// Row `r` holds `ids[starts[r]..starts[r + 1]]`, each of them below `width`.
    pub fn new(starts: &'a [i64], ids: &'a [u32], width: usize) -> Result<Self, Invalid> {
        let ordered = starts.first() == Some(&0) && starts.is_sorted();
        let inside = ids.iter().copied().max().is_none_or(|most| (most as usize) < width);
        if ordered && starts.last() == Some(&(ids.len() as i64)) && inside {
            Ok(Self { starts, ids, width })
        } else {
            Err(Invalid("the sets are not a valid CSR layout"))
        }
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub fn row(&self, row: usize) -> &'a [u32] {
        &self.ids[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    pub fn check_rows(&self, rows: usize) -> Result<(), Invalid> {
        if rows == self.rows() { Ok(()) } else { Err(Invalid("the row counts differ")) }
    }

    /// A few large ranges of rows, for work that keeps a table as wide as the sets for each.
    /// They depend on the data alone, so sums over them are the same at any thread count.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
        let parts = (self.ids.len() / (16 * self.width + 50_000)).clamp(1, 32);
        parallel::ranges(self.rows(), self.rows().div_ceil(parts))
    }

    /// For each of `kinds` kinds of row, how many rows hold each id: `kinds` × `width`.
    pub fn count(&self, kind_of_row: &[u8], kinds: usize) -> Result<Vec<i64>, Invalid> {
        self.check_rows(kind_of_row.len())?;
        if kind_of_row.iter().any(|&kind| usize::from(kind) >= kinds) {
            return Err(Invalid("a row's kind is out of range"));
        }
        let parts = parallel::map(self.parts(), |rows| {
            let mut counts = vec![0u32; kinds * self.width];
            for row in rows {
                let counts = &mut counts[usize::from(kind_of_row[row]) * self.width..];
                self.row(row).iter().for_each(|&id| counts[id as usize] += 1);
            }
            counts
        });
        let mut total = vec![0; kinds * self.width];
        for part in parts {
            total.iter_mut().zip(part).for_each(|(sum, count)| *sum += i64::from(count));
        }
        Ok(total)
    }

    /// The rows with each id replaced by its target, or dropped where that is negative, as starts
    /// and ids. Ids that share a target leave it once.
    pub fn relabel(&self, targets: &[i32]) -> Result<(Vec<i64>, Vec<u32>), Invalid> {
        if targets.len() != self.width {
            return Err(Invalid("one target is needed for each id"));
        }
        // Slot 0 stands for every dropped id, and always counts as met already.
        let slots = targets.iter().max().map_or(0, |&most| most.max(0) as usize) + 2;
        let (mut starts, mut all) = (vec![0; self.starts.len()], vec![0; self.ids.len()]);
        let (mut ends_left, mut ids_left) = (&mut starts[1..], &mut all[..]);
        let jobs = self.parts().map(|rows| {
            let cells = (self.starts[rows.end] - self.starts[rows.start]) as usize;
            (ends_left.split_off_mut(..rows.len()), ids_left.split_off_mut(..cells), rows)
        });
        // Each part is written where its rows lay, and the gaps are closed afterwards.
        let lengths = parallel::map(jobs, |(ends, ids, rows)| {
            let (Some(ends), Some(ids)) = (ends, ids) else { return 0 };
            let (mut last_row, mut len) = (vec![u32::MAX; slots], 0);
            for (end, row) in ends.iter_mut().zip(rows) {
                last_row[0] = row as u32;
                for &id in self.row(row) {
                    let target = targets[id as usize].max(-1);
                    let last = &mut last_row[(target as isize + 1) as usize];
                    ids[len] = target as u32;
                    len += usize::from(*last != row as u32);
                    *last = row as u32;
                }
                *end = len as i64;
            }
            len
        });
        let mut filled = 0;
        for (rows, len) in self.parts().zip(lengths) {
            let from = self.starts[rows.start] as usize;
            all.copy_within(from..from + len, filled);
            starts[1..][rows].iter_mut().for_each(|end| *end += filled as i64);
            filled += len;
        }
        all.truncate(filled);
        all.shrink_to_fit();
        Ok((starts, all))
    }
}
