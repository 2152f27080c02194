//! The report's last word: its verdict, and the notes on what that rests on.

use itertools::Itertools;

use super::Style;
use super::model::{Change, Coverage, Entry, Report};
use crate::checks::upgrade::Verdict;
use crate::finding::{RuleId, Severity};
use crate::manifest::Location;
use crate::text;

const ACCEPT: &str = "`helm-rbac baseline` accepts these, so that only further ones fail.";

impl Report {
    fn worst_upgrade(&self) -> Option<Verdict> {
        self.changes.as_ref()?.upgrades.iter().map(|upgrade| upgrade.verdict).max()
    }

    /// Whether each release can upgrade itself. None if none tries, or if saying so would go against the verdict.
    fn upgrade_verdict(&self, style: &Style) -> Option<&'static str> {
        let has = |is_it: &dyn Fn(&Entry) -> bool| self.findings.iter().any(is_it);
        match self.worst_upgrade()? {
            Verdict::Works => Some(" Self-upgrade works."),
            Verdict::Orphans => has(&|it| it.counts() && it.rule == RuleId::UpgradeOrphans)
                .then_some(" Self-upgrade leaves objects behind."),
            Verdict::Fails => has(&|it| style.fails(it) && it.rule.breaks()).then_some(" Self-upgrade fails."),
        }
    }

    /// One sentence: the outcome, the counts, and what they rest on.
    pub(super) fn verdict(&self, style: &Style) -> String {
        let tally = |entries: Vec<&Entry>| {
            let counts = entries.iter().map(|entry| entry.severity).sorted().rev().dedup_with_count();
            counts.map(|(count, severity)| format!("{count} {severity}")).join(", ")
        };
        let counted = self.findings.iter().filter(|entry| entry.counts()).collect_vec();
        let noun = if self.changes.is_some() { "new finding" } else { "finding" };
        let mut parts = vec![if counted.is_empty() {
            format!("no {noun}s")
        } else {
            format!("{} ({})", text::count(counted.len(), noun), tally(counted))
        }];
        let with = |change| self.findings.iter().filter(|entry| entry.change == Some(change)).count();
        let others = [
            (with(Change::Fixed), "fixed"),
            (with(Change::Existing), "existing"),
            (self.suppressed.len(), "suppressed"),
        ];
        parts.extend(others.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")));
        let has_accepted = self.changes.as_ref().is_some_and(|changes| !changes.accepted.is_empty());
        let passed = if has_accepted { "Passed with a warning" } else { "Passed" };
        let outcome = [passed, "Failed", "Could not audit everything"][usize::from(self.exit_status(style))];
        let rendered = self.variants.iter().filter(|variant| variant.rendered).count();
        let upgrade = self.upgrade_verdict(style).unwrap_or_default();
        let skipped = self.changes.as_ref().map_or(0, |changes| changes.skipped.len());
        let untouched = format!("{} skipped", text::count(skipped, "unchanged chart"));
        let checked = format!("{} in {}", parts.join(", "), text::count(rendered, "variant"));
        match skipped {
            0 => format!("{outcome}: {checked}.{upgrade}"),
            _ if self.variants.is_empty() => format!("{outcome}: {untouched}."),
            _ => format!("{outcome}: {checked}; {untouched}.{upgrade}"),
        }
    }

    /// The notes, with what this style leaves unlisted.
    pub(super) fn remarks(&self, style: &Style) -> Vec<String> {
        let mut remarks = self.notes.clone();
        remarks.extend((self.worst_upgrade() == Some(Verdict::Fails) && self.upgrade_verdict(style).is_none()).then(
            || {
                "The release cannot upgrade itself under some values, for no new and failing reason; `audit` says why."
                    .to_owned()
            },
        ));
        for Coverage { input, unrendered_templates: templates, unrendered_rules: rules, .. } in &self.coverage {
            let shown = if style.is_verbose() { usize::MAX - 1 } else { 2 };
            let within = |place: String| {
                place
                    .strip_prefix(&format!("{input}/"))
                    .filter(|_| self.coverage.len() == 1)
                    .unwrap_or(&place)
                    .to_owned()
            };
            let mut mention = |noun, places: Vec<String>| {
                if !places.is_empty() && self.changes.is_none() {
                    remarks.push(format!(
                        "No variant rendered {}: {}.",
                        text::count(places.len(), noun),
                        text::short_list(places, shown)
                    ));
                }
            };
            mention("template", templates.iter().cloned().map(within).collect());
            mention("RBAC rule", rules.iter().map(Location::to_string).map(within).collect());
        }
        let accepted =
            self.suppressed.iter().filter(|entry| entry.rule.breaks() && entry.severity >= Severity::High).count();
        remarks.extend(
            (accepted > 0 && self.changes.is_none())
                .then(|| format!("Accepted, though it ends in a 403: {}.", text::count(accepted, "finding"))),
        );
        let unlisted = self.findings.iter().filter(|entry| entry.counts() && !style.lists(entry)).count();
        remarks.extend((unlisted > 0).then(|| {
            format!(
                "{} below {} not listed; --verbose lists and explains all.",
                text::count(unlisted, "finding"),
                style.listed_from
            )
        }));
        let could_accept = |entry: &Entry| style.fails(entry) && self.without_baseline.contains(&entry.input);
        remarks.extend(self.findings.iter().any(could_accept).then(|| ACCEPT.to_owned()));
        remarks
    }
}
