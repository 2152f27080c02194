//! From audits to the report's data.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::entry;
use super::model::{AccountEntry, Change, Coverage, Entry, Report, VariantEntry};
use crate::analysis::{Completeness, Identity};
use crate::audit::{Audit, Job};
use crate::finding::detail::Stale;
use crate::finding::{Detail, RuleId};
use crate::matrix::short_form;
use crate::needs::Gap;
use crate::rbac::Account;
use crate::render::Renderer;
use crate::survey::Survey;
use crate::triage::{Merged, Reason};

const SUPPLY_NEEDS: &str =
    "Supply an unknown account's needs with --app-role, --audit-log or --log, or under `accounts` in the config.";

impl Report {
    pub fn of(job: &Job, audit: &Audit) -> Self {
        let mut report = Self::outline(job, &audit.survey);
        audit.findings.iter().for_each(|merged| report.add(job, &audit.survey, merged, None));
        report.notes.extend(super::wording::matched_programs(&report.accounts));
        report.notes.extend(left_to_user(audit));
        report.without_baseline.extend(job.triage.baseline.is_none().then(|| job.target.label.clone()));
        report
    }

    /// Everything but the findings.
    pub fn outline(job: &Job, survey: &Survey) -> Self {
        let input = &job.target.label;
        let variants = survey.runs.iter().map(|run| VariantEntry {
            name: run.variant.name.clone(),
            args: survey.redacted(&run.variant.overlay).args(),
            rendered: run.outcome.is_ok(),
            explored: run.variant.provenance.is_explored(),
            input: input.clone(),
        });
        let explores = job.target.renderer().filter(|_| job.explore.is_some() && survey.real().next().is_some());
        Self {
            variants: variants.collect(),
            accounts: accounts(survey, input),
            coverage: explores.map(|renderer| coverage(renderer, survey, input)).into_iter().collect(),
            notes: survey.notes.clone(),
            errors: survey.errors.clone(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, job: &Job, survey: &Survey, merged: &Merged, change: Option<Change>) {
        let entries = if merged.suppressed().is_some() { &mut self.suppressed } else { &mut self.findings };
        entries.extend(Entry::of(job, survey, merged, change));
    }

    /// One report from those of each input, sorted and fingerprinted.
    pub fn join(parts: Vec<(String, Self)>) -> Self {
        let (mut whole, is_many) = (Self::default(), !parts.iter().map(|(input, _)| input).all_equal());
        for (input, mut part) in parts {
            if is_many {
                let entries =
                    part.findings.iter_mut().chain(&mut part.suppressed).flat_map(|entry| &mut entry.variants);
                let names = entries.chain(part.variants.iter_mut().map(|variant| &mut variant.name));
                let of_changes = part.changes.iter_mut().flat_map(|changes| {
                    let accounts = changes.accounts.iter_mut().flat_map(|account| &mut account.variants);
                    let upgrades = changes.upgrades.iter_mut().flat_map(|upgrade| &mut upgrade.variants);
                    let lines = changes.config.iter_mut().chain(&mut changes.widenings).chain(&mut changes.notes);
                    accounts.chain(upgrades).chain(lines)
                });
                names.chain(of_changes).chain(&mut part.notes).for_each(|text| *text = format!("{input}: {text}"));
            }
            whole.variants.extend(part.variants);
            whole.accounts.extend(part.accounts);
            whole.findings.extend(part.findings);
            whole.suppressed.extend(part.suppressed);
            whole.coverage.extend(part.coverage);
            whole.notes.extend(part.notes);
            whole.errors.extend(part.errors);
            whole.without_baseline.extend(part.without_baseline);
            if let Some(changes) = part.changes {
                let all = whole.changes.get_or_insert_default();
                all.accounts.extend(changes.accounts);
                all.upgrades.extend(changes.upgrades);
                all.notes.extend(changes.notes);
                all.config.extend(changes.config);
                all.accepted.extend(changes.accepted);
                all.widenings.extend(changes.widenings);
            }
        }
        whole.errors.dedup();
        whole.drop_stale_if_used_elsewhere();
        let mut seen = HashMap::new();
        for entries in [&mut whole.findings, &mut whole.suppressed] {
            // What breaks comes before what is merely too wide.
            entries.sort_by_cached_key(|it| {
                let place = (it.input.clone(), it.about(), it.location.clone());
                (it.change, Reverse(it.severity), it.rule.family(), it.rule.id(), place)
            });
            entries.iter_mut().for_each(|entry| tell_apart(&mut entry.fingerprint, &mut seen));
        }
        whole
    }

    /// One config may serve many charts, and a suppression in it is of use if any of them needs it.
    fn drop_stale_if_used_elsewhere(&mut self) {
        let used = self.suppressed.iter().filter_map(|entry| Some((&entry.input, entry.suppressed_because.as_ref()?)));
        let (used, mut told) = (used.unique().collect_vec(), HashSet::new());
        self.findings.retain(|entry| {
            let Detail::Stale(stale) = &entry.finding.detail else { return true };
            let is_used = |(input, because): &(&String, &String)| {
                **input != entry.input && matches!(&**stale, Stale::Unmatched { reason } if reason == *because)
            };
            entry.location.file.starts_with(&format!("{}/", entry.input))
                || (!used.iter().any(is_used) && told.insert((entry.location.clone(), entry.finding.cause.clone())))
        });
    }
}

/// Findings with one key on several lines of a template differ by their count.
fn tell_apart(fingerprint: &mut String, seen: &mut HashMap<String, usize>) {
    let count = seen.entry(fingerprint.clone()).and_modify(|count| *count += 1).or_default();
    if *count > 0 {
        *fingerprint = entry::hash(&format!("{fingerprint} {count}"));
    }
}

/// What the first variant's values leave for the user to supply, since its findings are too mild to be listed.
fn left_to_user(audit: &Audit) -> Vec<String> {
    let first = audit.survey.rendered().next().map(|(run, _)| run);
    let found = audit.findings.iter().flat_map(Merged::occurrences).filter(|it| Some(it.run) == first);
    let mut left: BTreeMap<_, (Vec<_>, BTreeSet<_>, bool)> = BTreeMap::new();
    for occurrence in found.filter(|it| it.suppressed.is_none()) {
        let values = occurrence.adjustments().iter().find_map(|adjustment| match &adjustment.reason {
            Reason::UserManaged(values) => Some(values.as_slice()),
            Reason::SuppliedAccount(value) => Some(std::slice::from_ref(value)),
            _ => None,
        });
        let Some((values, account)) = values.zip(occurrence.finding.account()) else { continue };
        let (named, lacked, is_absent) = left.entry(account).or_default();
        named.extend(values);
        lacked.extend(occurrence.finding.permissions.iter().cloned());
        *is_absent |= occurrence.finding.rule == RuleId::MissingAccount;
    }
    let notes = left.into_iter().filter_map(|(account, (values, lacked, is_absent))| {
        let rights = super::wording::permissions::in_brief(&lacked);
        let what = match (is_absent, rights.is_empty()) {
            (true, true) => format!("create {account}"),
            (true, false) => format!("create {account}, and let it {rights}"),
            (false, false) => format!("let {account} {rights}"),
            (false, true) => return None,
        };
        Some(format!("The value {} leaves it to you to {what}.", values.first()?))
    });
    notes.collect()
}

/// Each account at its least known, over the variants in which something uses it.
fn accounts(survey: &Survey, input: &str) -> Vec<AccountEntry> {
    let mut by_account: BTreeMap<_, Vec<&Identity>> = BTreeMap::new();
    for (run, analysis) in survey.real_runs() {
        for (account, identity) in &analysis.accounts {
            by_account.entry(survey.listed_name(run, account)).or_default().push(identity);
        }
    }
    let redacted = |gap: &Gap| Gap { reason: survey.redact_quotes(&gap.reason), ..gap.clone() };
    let entry = |(account, identities): (&Account, Vec<&Identity>)| {
        let states =
            identities.iter().filter(|identity| !identity.usages.is_empty()).map(|identity| identity.completeness());
        let needs = states
            .reduce(|a, b| if a == b { a } else { Completeness::Partial })
            .unwrap_or(identities[0].completeness());
        AccountEntry {
            account: account.clone(),
            needs,
            gaps: identities.iter().flat_map(|identity| identity.gaps()).unique().map(redacted).unique().collect(),
            programs: identities.iter().flat_map(|identity| identity.programs()).unique().cloned().collect(),
            help: (needs == Completeness::Unknown).then_some(SUPPLY_NEEDS),
            input: input.to_owned(),
        }
    };
    by_account.into_iter().map(entry).collect()
}

fn coverage(renderer: &Renderer, survey: &Survey, input: &str) -> Coverage {
    let objects = survey.runs.iter().filter_map(|run| run.analysis()).flat_map(|analysis| &analysis.release.objects);
    let origins = objects
        .unique_by(|object| std::sync::Arc::as_ptr(&object.document))
        .map(|object| &object.document.origin)
        .collect_vec();
    let files: HashSet<_> = origins.iter().map(|origin| origin.start().file).collect();

    let (templates, rules) = (renderer.object_templates(), renderer.literal_rules());
    Coverage {
        input: input.to_owned(),
        templates: templates.len(),
        unrendered_templates: templates
            .iter()
            .filter(|path| !files.contains(**path))
            .map(|path| (*path).to_owned())
            .collect(),
        rules: rules.len(),
        unrendered_rules: survey.unrendered_rules(renderer),
    }
}

impl Survey {
    /// Some of the runs in few words: by the declared variants if any is among them, else by the trigger.
    pub fn describe(&self, runs: &[usize], trigger: Option<&crate::render::Overlay>) -> String {
        let is_declared =
            |index: &usize| !self.runs[*index].variant.provenance.is_explored() && self.runs[*index].outcome.is_ok();
        let variants = |indices: Vec<usize>| indices.into_iter().map(|index| &self.runs[index].variant).collect_vec();
        let declared = variants(runs.iter().copied().filter(is_declared).collect());
        match trigger.map(|overlay| self.redacted(overlay).summary()).filter(|words| !words.is_empty()) {
            Some(words) if declared.is_empty() => words,
            _ if declared.is_empty() => {
                runs.first().map(|&index| self.runs[index].variant.name.clone()).unwrap_or_default()
            }
            _ => short_form(&declared, &variants((0..self.runs.len()).filter(is_declared).collect())),
        }
    }
}
