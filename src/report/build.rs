//! From audits to the report's data.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::model::{AccountEntry, Change, Coverage, Entry, Report, VariantEntry};
use super::repository_path;
use crate::analysis::{Completeness, Identity};
use crate::audit::{Audit, Job, Merged, Suppression, Survey};
use crate::checks::STALE_SUPPRESSION;
use crate::matrix::short_form;
use crate::render::Renderer;
use crate::text;

const SUPPLY_NEEDS: &str =
    "Supply an unknown account's needs with --app-role, --audit-log or --log, or under `accounts` in the config.";

impl Report {
    pub fn of(job: &Job, audit: &Audit) -> Self {
        let mut report = Self::outline(job, &audit.survey);
        audit.findings.iter().for_each(|merged| report.add(job, &audit.survey, merged, None));
        report
    }

    /// Everything but the findings.
    pub fn outline(job: &Job, survey: &Survey) -> Self {
        let input = &job.target.label;
        let variants = survey.runs.iter().map(|run| VariantEntry {
            name: run.variant.name.clone(),
            args: run.variant.overlay.args().iter().map(|flag| survey.mask(flag)).collect(),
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
        let (finding, input) = (&merged.finding, &job.target.label);
        let trigger =
            merged.trigger.as_ref().map(|overlay| overlay.args().iter().map(|flag| survey.mask(flag)).collect_vec());
        let entry = Entry {
            rule: finding.rule,
            severity: finding.severity,
            change,
            account: finding.account.clone(),
            object: finding.object.clone(),
            permissions: finding.permissions.iter().cloned().collect(),
            location: finding.location.clone(),
            variants: merged.runs.iter().sorted().map(|&index| survey.runs[index].variant.name.clone()).collect(),
            when: survey.describe(&merged.runs, merged.trigger.as_ref()),
            // One render cannot show a change from one to another.
            reproduce: (trigger.as_ref().filter(|_| !finding.rule.starts_with("upgrade-")))
                .map(|args| job.command.iter().chain(args).map(|word| text::shell_word(&survey.mask(word))).join(" ")),
            trigger,
            message: survey.mask(&finding.message),
            fix: finding.fix.clone(),
            fingerprint: String::new(),
            suppressed_because: merged.suppressed.clone(),
            input: input.clone(),
        };
        if merged.suppressed.is_some() { &mut self.suppressed } else { &mut self.findings }.push(entry);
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
            if let Some(changes) = part.changes {
                let all = whole.changes.get_or_insert_default();
                all.accounts.extend(changes.accounts);
                all.upgrades.extend(changes.upgrades);
                all.notes.extend(changes.notes);
                all.config.extend(changes.config);
                all.widenings.extend(changes.widenings);
            }
        }
        whole.errors.dedup();
        whole.drop_stale_if_used_elsewhere();
        let mut seen = HashMap::new();
        for entries in [&mut whole.findings, &mut whole.suppressed] {
            // What breaks comes before what is merely too wide.
            let family = |entry: &Entry| crate::checks::by_id(entry.rule).map(|check| check.family);
            entries.sort_by_cached_key(|e| {
                (
                    e.change,
                    Reverse(e.severity),
                    family(e),
                    e.rule,
                    e.input.clone(),
                    e.subject(),
                    e.message.clone(),
                    e.location.clone(),
                )
            });
            entries.iter_mut().for_each(|entry| entry.fingerprint = fingerprint(entry, &mut seen));
        }
        whole
    }
}

impl Report {
    /// One config may serve many charts, and a suppression in it is of use if any of them needs it.
    fn drop_stale_if_used_elsewhere(&mut self) {
        let used = self.suppressed.iter().filter_map(|entry| Some((&entry.input, entry.suppressed_because.as_ref()?)));
        let used = used.unique().map(|(input, reason)| (input, Suppression::stale_message(reason))).collect_vec();
        let mut told = HashSet::new();
        self.findings.retain(|entry| {
            let is_shared =
                entry.rule == STALE_SUPPRESSION.id && !entry.location.file.starts_with(&format!("{}/", entry.input));
            let is_used = || used.iter().any(|(input, message)| **input != entry.input && *message == entry.message);
            !is_shared || (!is_used() && told.insert((entry.location.clone(), entry.message.clone())))
        });
    }
}

/// A hash of what the finding is about, never of its line. Equal ones are told apart by a counter.
fn fingerprint(entry: &Entry, seen: &mut HashMap<String, usize>) -> String {
    let about = serde_json::json!([
        entry.rule,
        entry.account,
        entry.object,
        entry.permissions,
        repository_path(&entry.location.file)
    ])
    .to_string();
    let count = seen.entry(about.clone()).or_default();
    *count += 1;
    Sha256::digest(format!("{about}{count}")).iter().take(16).map(|byte| format!("{byte:02x}")).join("")
}

/// Each account at its least known, over the variants in which something uses it.
fn accounts(survey: &Survey, input: &str) -> Vec<AccountEntry> {
    let mut by_account: BTreeMap<_, Vec<&Identity>> = BTreeMap::new();
    for (account, identity) in survey.real().flat_map(|(_, analysis)| &analysis.accounts) {
        by_account.entry(account).or_default().push(identity);
    }
    let entry = |identities: Vec<&Identity>| {
        let states =
            identities.iter().filter(|identity| !identity.usages.is_empty()).map(|identity| identity.completeness());
        let needs = states
            .reduce(|a, b| if a == b { a } else { Completeness::Partial })
            .unwrap_or(identities[0].completeness());
        AccountEntry {
            account: identities[0].account.clone(),
            needs,
            gaps: identities.iter().flat_map(|identity| identity.gaps()).unique().cloned().collect(),
            help: (needs == Completeness::Unknown).then_some(SUPPLY_NEEDS),
            input: input.to_owned(),
        }
    };
    by_account.into_values().map(entry).collect()
}

fn coverage(renderer: &Renderer, survey: &Survey, input: &str) -> Coverage {
    let objects = survey.runs.iter().filter_map(|run| run.analysis()).flat_map(|analysis| &analysis.release.objects);
    let origins = objects
        .unique_by(|object| std::sync::Arc::as_ptr(&object.document))
        .map(|object| &object.document.origin)
        .collect_vec();
    let files: HashSet<_> = origins.iter().map(|origin| origin.start().file).collect();
    let lines: HashSet<_> =
        origins.iter().flat_map(|origin| origin.marks()).map(|mark| mark.file.at(mark.line)).collect();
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
        unrendered_rules: rules.iter().filter(|rule| !lines.contains(rule)).cloned().collect(),
    }
}

impl Survey {
    /// Some of the runs in few words: by the declared variants if any is among them, else by the trigger.
    pub fn describe(&self, runs: &[usize], trigger: Option<&crate::render::Overlay>) -> String {
        let is_declared =
            |index: &usize| !self.runs[*index].variant.provenance.is_explored() && self.runs[*index].outcome.is_ok();
        let variants = |indices: Vec<usize>| indices.into_iter().map(|index| &self.runs[index].variant).collect_vec();
        let declared = variants(runs.iter().copied().filter(is_declared).collect());
        match trigger.map(|overlay| self.mask(&overlay.summary())).filter(|words| !words.is_empty()) {
            Some(words) if declared.is_empty() => words,
            _ if declared.is_empty() => {
                runs.first().map(|&index| self.runs[index].variant.name.clone()).unwrap_or_default()
            }
            _ => short_form(&declared, &variants((0..self.runs.len()).filter(is_declared).collect())),
        }
    }
}
