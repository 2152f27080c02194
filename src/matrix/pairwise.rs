//! Few rows in which every two states of different axes meet.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

/// An axis and one of its states, by index.
pub type Cell = (usize, usize);

/// The pairs that no row has covered yet.
pub struct Pairs {
    sizes: Vec<usize>,
    open: BTreeSet<(Cell, Cell)>,
}

impl Pairs {
    /// `sizes` is the number of states of each axis.
    pub fn new(sizes: Vec<usize>) -> Self {
        let axes = (0..sizes.len()).flat_map(|a| (a + 1..sizes.len()).map(move |b| (a, b)));
        let open =
            axes.flat_map(|(a, b)| iproduct!(0..sizes[a], 0..sizes[b]).map(move |(x, y)| ((a, x), (b, y)))).collect();
        Self { sizes, open }
    }

    pub fn cover(&mut self, row: &[usize]) {
        for (b, &y) in row.iter().enumerate() {
            for (a, &x) in row[..b].iter().enumerate() {
                self.open.remove(&((a, x), (b, y)));
            }
        }
    }

    /// A row that covers many open pairs, chosen greedily. `allowed` judges a row that is still being filled in.
    pub fn next_row(&mut self, allowed: &impl Fn(&[Option<usize>]) -> bool) -> Option<Vec<usize>> {
        loop {
            let mut row = self.seed(allowed)?;
            if self.fill(&mut row, allowed, &mut (100 * self.sizes.len())) {
                return Some(row.into_iter().flatten().collect());
            }
        }
    }

    /// As [`Self::next_row`], for an `allowed` that is too costly to backtrack over. An axis that has no allowed state stays open.
    pub fn next_partial_row(&mut self, allowed: &impl Fn(&[Option<usize>]) -> bool) -> Option<Vec<Option<usize>>> {
        let mut row = self.seed(allowed)?;
        for axis in row.iter().positions(Option::is_none).collect_vec() {
            let states = self.best_states(&row, axis);
            row[axis] = states.into_iter().find(|&state| {
                row[axis] = Some(state);
                allowed(&row)
            });
        }
        Some(row)
    }

    /// A row with only an open pair in it. Each pair leads one row at most.
    fn seed(&mut self, allowed: &impl Fn(&[Option<usize>]) -> bool) -> Option<Vec<Option<usize>>> {
        loop {
            let ((a, x), (b, y)) = self.open.pop_first()?;
            let mut row = vec![None; self.sizes.len()];
            (row[a], row[b]) = (Some(x), Some(y));
            if allowed(&row) {
                return Some(row);
            }
        }
    }

    /// The states of an axis, first those that would cover the most open pairs.
    fn best_states(&self, row: &[Option<usize>], axis: usize) -> Vec<usize> {
        let gain = |state: &usize| {
            let cells = row.iter().enumerate().filter_map(|(other, chosen)| Some((other, (*chosen)?)));
            cells.filter(|&cell| self.open.contains(&(cell.min((axis, *state)), cell.max((axis, *state))))).count()
        };
        (0..self.sizes[axis]).sorted_by_cached_key(|state| std::cmp::Reverse(gain(state))).collect()
    }

    fn fill(&self, row: &mut [Option<usize>], allowed: &impl Fn(&[Option<usize>]) -> bool, steps: &mut usize) -> bool {
        let Some(axis) = row.iter().position(Option::is_none) else { return true };
        for state in self.best_states(row, axis) {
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
