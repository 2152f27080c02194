//! Few rows in which every two states of different axes meet.

use std::collections::{BTreeSet, HashSet};

use itertools::{Itertools, iproduct};

/// An axis and one of its states, by index.
pub type Cell = (usize, usize);

/// The pairs that no row has covered yet.
pub struct Pairs {
    sizes: Vec<usize>,
    open: BTreeSet<(Cell, Cell)>,
    /// Pairs that have led a row once, and so get no second one.
    tried: HashSet<(Cell, Cell)>,
}

impl Pairs {
    /// `sizes` is the number of states of each axis.
    pub fn new(sizes: Vec<usize>) -> Self {
        let axes = (0..sizes.len()).flat_map(|a| (a + 1..sizes.len()).map(move |b| (a, b)));
        let open =
            axes.flat_map(|(a, b)| iproduct!(0..sizes[a], 0..sizes[b]).map(move |(x, y)| ((a, x), (b, y)))).collect();
        Self { sizes, open, tried: HashSet::new() }
    }

    pub fn remaining(&self) -> usize {
        self.open.len()
    }

    pub fn cover(&mut self, row: &[usize]) {
        for (b, &y) in row.iter().enumerate() {
            row[..b].iter().enumerate().for_each(|(a, &x)| drop(self.open.remove(&((a, x), (b, y)))));
        }
    }

    /// A row that covers many open pairs, chosen greedily. `allowed` judges a row that is still being filled in.
    pub fn next_row(&mut self, allowed: &impl Fn(&[Option<usize>]) -> bool) -> Option<Vec<usize>> {
        loop {
            let seed @ ((a, x), (b, y)) = *self.open.iter().find(|pair| !self.tried.contains(pair))?;
            self.tried.insert(seed);
            let mut row = vec![None; self.sizes.len()];
            (row[a], row[b]) = (Some(x), Some(y));
            let mut steps = 100 * row.len();
            if allowed(&row) && self.fill(&mut row, allowed, &mut steps) {
                return Some(row.into_iter().flatten().collect());
            }
            self.open.remove(&seed);
        }
    }

    fn fill(&self, row: &mut [Option<usize>], allowed: &impl Fn(&[Option<usize>]) -> bool, steps: &mut usize) -> bool {
        let Some(axis) = row.iter().position(Option::is_none) else { return true };
        let gain = |state: &usize| {
            let cells = row.iter().enumerate().filter_map(|(other, chosen)| Some((other, (*chosen)?)));
            cells.filter(|&cell| self.open.contains(&(cell.min((axis, *state)), cell.max((axis, *state))))).count()
        };
        for state in (0..self.sizes[axis]).sorted_by_cached_key(|state| std::cmp::Reverse(gain(state))) {
            row[axis] = Some(state);
            *steps = steps.saturating_sub(1);
            if *steps > 0 && allowed(row) && self.fill(row, allowed, steps) {
                return true;
            }
        }
        row[axis] = None;
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covers_every_allowed_pair_in_few_rows() {
        let allowed = |row: &[Option<usize>]| !(row[0] == Some(1) && row[5] == Some(2));
        let mut pairs = Pairs::new(vec![3; 8]);
        let mut rows = Vec::new();
        while let Some(row) = pairs.next_row(&allowed) {
            pairs.cover(&row);
            rows.push(row);
        }
        for (a, b, x, y) in iproduct!(0..8, 0..8, 0..3, 0..3).filter(|(a, b, ..)| a < b) {
            assert_eq!(rows.iter().any(|row| row[a] == x && row[b] == y), (a, b, x, y) != (0, 5, 1, 2));
        }
        assert!(rows.len() < 30, "{} rows", rows.len());
    }
}
