//! Needs seen in logs, which are streamed, so that their size does not matter.

mod audit_log;
mod forbidden;
mod records;
mod requests;

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::Need;
use crate::error::{Failure, Result};
use crate::manifest::Location;
use crate::rbac::Account;
use crate::{limits, text};
use audit_log::Reading;
use records::{Record, Records};
use requests::Requests;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    Audit,
    /// Any text with the API server's "is forbidden" messages.
    Text,
}

#[derive(Debug, Default)]
pub struct Observations {
    requests: Requests,
    pub logs: Vec<Log>,
    pub notes: Vec<String>,
}

/// One file that was read, and the accounts that it names.
#[derive(Debug)]
pub struct Log {
    pub label: String,
    pub accounts: BTreeSet<Account>,
}

#[derive(Default)]
struct Tally {
    understood: usize,
    accounts: BTreeSet<Account>,
    malformed: usize,
    first_malformed: Option<usize>,
}

impl Tally {
    fn skip(&mut self, line: usize) {
        self.malformed += 1;
        self.first_malformed.get_or_insert(line);
    }
}

impl Observations {
    pub fn read_file(&mut self, path: &Path, kind: LogKind) -> Result<()> {
        let label = text::display_path(path);
        self.read(std::fs::File::open(path).map_err(text::unreadable(&label))?, &label, kind)
    }

    pub fn read(&mut self, log: impl Read, label: &str, kind: LogKind) -> Result<()> {
        let log = unpacked(log).map_err(text::unreadable(label))?;
        let log = BufReader::with_capacity(limits::MIB, encoding_rs_io::DecodeReaderBytes::new(log));
        let tally = match kind {
            LogKind::Audit => self.read_events(log, label)?,
            LogKind::Text => self.read_messages(log, label)?,
        };
        if tally.understood == 0 && kind == LogKind::Audit {
            let help = "pass an audit log in a JSON format that docs/audit-logs.md lists; for other text use --log";
            return Err(Failure::new(format!("{label} holds no audit event"), help));
        }
        if let Some(first) = tally.first_malformed {
            let skipped = text::count(tally.malformed, "malformed line");
            self.notes.push(format!("{label}: skipped {skipped}, the first at line {first}."));
        }
        self.logs.push(Log { label: label.to_owned(), accounts: tally.accounts });
        Ok(())
    }

    fn read_events(&mut self, log: impl BufRead, label: &str) -> Result<Tally> {
        let (mut records, mut tally) = (Records::new(log), Tally::default());
        let mut location = Location { file: label.into(), line: 0 };
        while let Some((line, record)) = records.read().map_err(text::unreadable(label))? {
            location.line = line;
            let reading = match record {
                Record::Object(object) => audit_log::read(object),
                Record::Malformed => Reading::Malformed,
            };
            match reading {
                Reading::Malformed => tally.skip(line),
                Reading::Other => {}
                Reading::Event(requests) => {
                    tally.understood += 1;
                    for (account, request) in requests {
                        tally.accounts.insert(account.clone());
                        self.requests.add(account, request, LogKind::Audit, &location)?;
                    }
                }
            }
        }
        Ok(tally)
    }

    fn read_messages(&mut self, mut log: impl BufRead, label: &str) -> Result<Tally> {
        let (mut line, mut tally) = (Vec::new(), Tally::default());
        let mut location = Location { file: label.into(), line: 0 };
        let most = limits::LOG_LINE_BYTES;
        while (&mut log).take(most as u64).read_until(b'\n', &mut line).map_err(text::unreadable(label))? > 0 {
            location.line += 1;
            if line.len() == most && !line.ends_with(b"\n") {
                log.skip_until(b'\n').map_err(text::unreadable(label))?;
                tally.skip(location.line);
            }
            for (account, request) in forbidden::read(&String::from_utf8_lossy(&line)) {
                tally.understood += 1;
                tally.accounts.insert(account.clone());
                self.requests.add(account, request, LogKind::Text, &location)?;
            }
            line.clear();
        }
        Ok(tally)
    }

    pub fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.requests.accounts()
    }

    pub fn needs_of(&self, account: &Account) -> Vec<Need> {
        self.requests.needs_of(account)
    }
}

/// Exports that CloudWatch writes to S3 are gzipped, with or without the file name saying so.
fn unpacked<'a>(log: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut log = BufReader::new(log);
    Ok(if log.fill_buf()?.starts_with(&GZIP_MAGIC) { Box::new(MultiGzDecoder::new(log)) } else { Box::new(log) })
}
