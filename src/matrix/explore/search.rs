//! Spends the budget of renders: single changes, then pairs, then made-up names over what those turned on.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::changes::{self, Change, Sort};
use super::complaint::Complaint;
use super::model::Model;
use super::packing::{self, Pack};
use super::{Outcome, Render, Row};
use crate::error::Result;
use crate::matrix::scan::Reach;
use crate::matrix::{Provenance, Variant};

/// Times that a pack which fails is split or repaired.
const RETRIES: usize = 5;
/// A longer row is named by a number.
const MOST_SETTINGS_IN_NAME: usize = 3;
const LONGEST_NAME: usize = 160;

pub struct Search<'a, 'r> {
    pub model: &'a Model<'a>,
    pub changes: Vec<Change>,
    pub tried: IndexMap<Row, Outcome>,
    /// Rows that Helm or the values schema refused, each with what it was repaired to.
    pub repairs: Vec<(Row, Row)>,
    render: &'a mut Render<'r>,
    left: usize,
    /// Renders that the current stage must leave for later ones.
    pub reserved: usize,
    pub was_cut_short: bool,
}

impl<'a, 'r> Search<'a, 'r> {
    pub fn new(model: &'a Model<'a>, at_start: Outcome, render: &'a mut Render<'r>, budget: usize) -> Self {
        let tried = IndexMap::from([(Row::new(), at_start)]);
        Self {
            changes: changes::plan(model),
            repairs: Vec::new(),
            model,
            tried,
            render,
            left: budget,
            reserved: 0,
            was_cut_short: false,
        }
    }

    pub fn explore(&mut self) -> Result<()> {
        let (for_pairs, for_shrinking) = (self.left / 6, self.left / 8);
        self.reserved = for_pairs + for_shrinking;
        let is_open = |change: &Change| !change.is_aimed && !self.rendered().contains(&change.row);
        self.try_changes(&self.changes.iter().positions(is_open).collect_vec())?;
        self.reserved = for_shrinking + for_shrinking / 3;
        // Features meet each other before they meet a removed workload, which may be the one that they would break.
        for last_sort in [Sort::Adds, Sort::RemovesWorkload] {
            if !self.cover_pairs(last_sort)? {
                self.cover_pairs(last_sort)?;
            }
        }
        self.reserved = for_shrinking;
        self.try_rows(self.renamed_rows())?;
        self.reserved = 0;
        Ok(())
    }

    /// Renders each of these changes, and what it takes to get past Helm's complaints.
    pub fn try_changes(&mut self, wanted: &[usize]) -> Result<()> {
        let (accepted, refused): (Vec<usize>, Vec<_>) = wanted.iter().partition(|index| self.fit_to_schema(**index));
        let together = packing::singles(self.model, &self.changes, &accepted, self.room() - self.room() / 5);
        // Helm has the last word on these, but they must not take other changes down with them.
        let alone = refused.into_iter().map(|index| vec![index]).collect();
        for mut packs in [together, alone] {
            for _ in 0..=RETRIES {
                let failed = self.try_packs(packs)?;
                packs = failed.into_iter().flat_map(|(pack, complaint)| self.retry(pack, &complaint)).collect();
            }
        }
        Ok(())
    }

    /// Supplies what the values schema demands with a change, at the cost of no render. False if that is not enough.
    fn fit_to_schema(&mut self, index: usize) -> bool {
        for _ in 0..=RETRIES {
            match self.model.start.schema_complaint(&self.changes[index].row) {
                Some(words) if self.repair(index, &words) => {}
                complaint => return complaint.is_none(),
            }
        }
        false
    }

    /// Gives a change what a complaint about it asks for. False if it hints at nothing.
    fn repair(&mut self, index: usize, words: &str) -> bool {
        let row = &mut self.changes[index].row;
        let Some(repaired) = Complaint::read(self.model, words).answer(self.model, row) else { return false };
        self.repairs.push((std::mem::replace(row, repaired.clone()), repaired));
        true
    }

    /// False if a row failed, which leaves its pairs open.
    fn cover_pairs(&mut self, last_sort: Sort) -> Result<bool> {
        let rendered = self.rendered().collect_vec();
        let (packs, wants_more) = packing::pairwise(self.model, &self.changes, last_sort, &rendered, self.room());
        self.was_cut_short |= wants_more;
        let failed = self.try_packs(packs)?;
        let innocent = failed.iter().flat_map(|(pack, complaint)| {
            let (blamed, rest) = self.blame(pack, complaint);
            if blamed.is_empty() || rest.is_empty() { halves(pack) } else { vec![rest] }
        });
        self.try_packs(innocent.collect())?;
        Ok(failed.is_empty())
    }

    pub fn room(&self) -> usize {
        self.left.saturating_sub(self.reserved)
    }

    pub fn rendered(&self) -> impl Iterator<Item = &Row> {
        self.tried.iter().filter(|(_, outcome)| outcome.is_ok()).map(|(row, _)| row)
    }

    /// Renders those that are new, as far as the budget goes. False if there were none.
    pub fn try_rows(&mut self, rows: Vec<Row>) -> Result<bool> {
        let mut rows = rows.into_iter().filter(|row| !self.tried.contains_key(row)).unique().collect_vec();
        self.was_cut_short |= rows.len() > self.room();
        rows.truncate(self.room());
        self.left -= rows.len();
        let variant = |(index, row): (usize, &Row)| {
            let settings = self.model.start.changes(row).settings();
            let name = Some(settings.join(","))
                .filter(|name| settings.len() <= MOST_SETTINGS_IN_NAME && name.len() <= LONGEST_NAME);
            let name = name.unwrap_or_else(|| format!("explored-{}", self.tried.len() + index));
            let provenance = if self.model.is_probe(row) { Provenance::Probe } else { Provenance::Explored };
            Variant {
                guesses: self.model.guesses(row),
                ..Variant::new(name, self.model.start.overlay_of(row), provenance)
            }
        };
        let variants = rows.iter().enumerate().map(variant).collect();
        let (outcomes, any) = ((self.render)(variants)?, !rows.is_empty());
        self.tried.extend(rows.into_iter().zip(outcomes));
        Ok(any)
    }

    /// The packs that failed, each with Helm's complaint.
    fn try_packs(&mut self, packs: Vec<Pack>) -> Result<Vec<(Pack, String)>> {
        let row_of = |pack: &Pack| packing::union(pack.iter().map(|&index| &self.changes[index].row));
        let (rows, packs): (Vec<Row>, Vec<Pack>) =
            packs.into_iter().filter_map(|pack| Some((row_of(&pack)?, pack))).unzip();
        self.try_rows(rows.clone())?;
        let complaint = |row: &Row| self.tried.get(row)?.as_ref().err().cloned();
        Ok(packs.into_iter().zip(&rows).filter_map(|(pack, row)| Some((pack, complaint(row)?))).collect())
    }

    fn blame(&self, pack: &Pack, words: &str) -> (Pack, Pack) {
        let complaint = Complaint::read(self.model, words);
        let is_named = |index: &usize| complaint.blames(&self.changes[*index].row);
        let is_in_named_file = |index: &usize| {
            let files = self.changes[*index].templates.iter().map(|&file| &self.model.scan.files[file]);
            files.filter_map(|file| Some(&file[file.rfind("/templates/")?..])).any(|file| words.contains(file))
        };
        let any_is_named = pack.iter().any(is_named);
        pack.iter().partition(|index| if any_is_named { is_named(index) } else { is_in_named_file(index) })
    }

    fn retry(&mut self, pack: Pack, words: &str) -> Vec<Pack> {
        let (blamed, rest) = if pack.len() == 1 { (pack.clone(), Vec::new()) } else { self.blame(&pack, words) };
        match blamed[..] {
            [only] if self.repair(only, words) => vec![pack],
            [_] if rest.is_empty() => Vec::new(),
            [_] => vec![rest, blamed],
            _ if blamed.is_empty() || rest.is_empty() => halves(&pack),
            _ => [vec![rest], halves(&blamed)].concat(),
        }
    }

    /// A binding that only a feature turns on may not follow a name or namespace, so these are tried together.
    fn renamed_rows(&self) -> Vec<Row> {
        let model = self.model;
        let is_plain = |row: &&Row| !model.is_probe(row);
        let wiring = model.scan.found.sites.iter().filter(|site| site.names_account);
        let live = |row: &Row| wiring.clone().filter(|site| model.is_live(site, row)).count();
        let mut unseen = wiring.clone().filter(|site| !model.is_live(site, &Row::new())).collect_vec();
        let renamings =
            self.changes.iter().filter(|change| change.sort == Sort::Probes && change.reach == Some(Reach::Grants));
        let renamings =
            renamings.filter(|change| self.rendered().any(|row| row.get(&change.knob) == Some(change.state())));
        let renamings = renamings.collect_vec();
        let mut rows = Vec::new();
        while rows.len() < 3 && !renamings.is_empty() {
            let gain = |row: &&Row| unseen.iter().filter(|site| model.is_live(site, row)).count();
            let Some(best) =
                self.rendered().filter(is_plain).max_by_key(|row| (gain(row), live(row))).filter(|row| gain(row) > 0)
            else {
                break;
            };
            unseen.retain(|site| !model.is_live(site, best));
            let mut seen = HashSet::new();
            let own = renamings.iter().filter(|change| seen.insert(&change.knob));
            let mut row = best.clone();
            for change in own {
                let mut more = row.clone();
                more.insert(change.knob.clone(), change.state().clone());
                if model.failure(&more).is_none() {
                    row = more;
                }
            }
            rows.push(row);
        }
        rows
    }
}

fn halves(pack: &[usize]) -> Vec<Pack> {
    pack.chunks(pack.len().div_ceil(2).max(1)).map(<[usize]>::to_vec).collect()
}
