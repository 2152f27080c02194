//! Needs seen in logs, which are streamed and boiled down, so that their size does not matter.

mod audit_log;
mod forbidden;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::{Matching, Need};
use crate::error::{Failure, Result};
use crate::manifest::Location;
use crate::rbac::{Account, Permission};
use crate::{limits, text};

/// Past this many names for one verb and resource, the application evidently needs any name.
const NAMES_KEPT: usize = 5;
/// A cluster's own controllers visit every namespace, and would otherwise fill memory.
const NAMESPACES_KEPT: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    Audit,
    /// Any text with the API server's "is forbidden" messages.
    Text,
}

/// What a reader makes of one line. The error is a line that is not in its format.
type Reading = Result<Vec<(Account, Permission)>, ()>;

#[derive(Debug)]
struct Sightings {
    names: BTreeSet<Option<String>>,
    kind: LogKind,
    first: Location,
}

#[derive(Debug, Default)]
pub struct Observations {
    /// Each request, without its namespace and name, and then by namespace.
    by_account: BTreeMap<Account, BTreeMap<Permission, BTreeMap<Option<String>, Sightings>>>,
    distinct: usize,
    pub notes: Vec<String>,
}

impl Observations {
    pub fn read_file(&mut self, path: &Path, kind: LogKind) -> Result<()> {
        let label = text::display_path(path);
        self.read(std::fs::File::open(path).map_err(text::unreadable(&label))?, &label, kind)
    }

    pub fn read(&mut self, log: impl Read, label: &str, kind: LogKind) -> Result<()> {
        let mut log = BufReader::with_capacity(limits::MIB, encoding_rs_io::DecodeReaderBytes::new(log));
        let (mut line, mut malformed, mut first_malformed, mut understood) = (Vec::new(), 0, None, 0);
        let mut location = Location { file: label.into(), line: 0 };
        loop {
            line.clear();
            let length = (&mut log)
                .take(limits::LOG_LINE_BYTES as u64)
                .read_until(b'\n', &mut line)
                .map_err(text::unreadable(label))?;
            if length == 0 {
                break;
            }
            location.line += 1;
            let reading = match kind {
                _ if length == limits::LOG_LINE_BYTES && !line.ends_with(b"\n") => {
                    log.skip_until(b'\n').map_err(text::unreadable(label))?;
                    Err(())
                }
                _ if line.trim_ascii().is_empty() => continue,
                LogKind::Audit => audit_log::read(&line),
                LogKind::Text => Ok(forbidden::read(&String::from_utf8_lossy(&line))),
            };
            let Ok(requests) = reading else {
                (malformed, first_malformed) = (malformed + 1, first_malformed.or(Some(location.line)));
                continue;
            };
            understood += if kind == LogKind::Audit { 1 } else { requests.len() };
            for (account, request) in requests {
                self.add(account, request, kind, &location)?;
            }
        }
        if understood == 0 && kind == LogKind::Audit {
            let help = "pass a Kubernetes audit log with one JSON event a line, unpacked; for other text use --log";
            return Err(Failure::new(format!("{label} holds no audit event"), help));
        }
        self.notes.extend(
            (understood == 0).then(|| format!("{label} holds no \"is forbidden\" message about a ServiceAccount.")),
        );
        self.notes.extend(first_malformed.map(|first| {
            format!("{label}: skipped {}, the first at line {first}.", text::count(malformed, "malformed line"))
        }));
        Ok(())
    }

    fn add(&mut self, account: Account, mut request: Permission, kind: LogKind, location: &Location) -> Result<()> {
        // A POST to a collection is authorized with no name, though logs show the name in its body.
        let name = request.name.take().filter(|_| request.verb != "create" || request.resource.contains('/'));
        let namespace = request.namespace.take();
        let by_namespace = self.by_account.entry(account).or_default().entry(request).or_default();
        if by_namespace.len() >= NAMESPACES_KEPT && namespace.is_some() && !by_namespace.contains_key(&namespace) {
            return Ok(());
        }
        let seen = by_namespace.entry(namespace).or_insert_with(|| {
            self.distinct += 1;
            Sightings { names: BTreeSet::new(), kind, first: location.clone() }
        });
        if !seen.names.contains(&None) {
            seen.names.insert(name);
        }
        if seen.names.len() > NAMES_KEPT || (seen.names.len() > 1 && seen.names.contains(&None)) {
            seen.names = [None].into();
        }
        if self.distinct > limits::LOG_REQUESTS {
            return Err(Failure::limit(format!("{location}: more than {} distinct requests", limits::LOG_REQUESTS)));
        }
        Ok(())
    }

    pub fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.by_account.keys()
    }

    pub fn needs_of(&self, account: &Account) -> Vec<Need> {
        let requests = self.by_account.get(account).into_iter().flatten().flat_map(|(request, by_namespace)| {
            by_namespace.iter().map(|(namespace, seen)| (request.clone().within(namespace.as_deref()), seen))
        });
        let needs = requests.flat_map(|(request, seen)| {
            let purpose =
                if seen.kind == LogKind::Audit { "according to the audit log" } else { "according to a logged 403" };
            seen.names.iter().map(move |name| {
                let is_about_one = matches!(&*request.verb, "get" | "update" | "patch" | "delete") && !request.is_url;
                let matching = if name.is_none() && is_about_one { Matching::SomeName } else { Matching::Request };
                Need {
                    matching,
                    ..Need::new(request.clone().named(name.as_deref()), "the application", purpose, seen.first.clone())
                }
            })
        });
        needs.collect()
    }
}
