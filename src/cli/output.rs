//! Standard output, standard error and report files.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::error::{Failure, Result};
use crate::finding::Severity;
use crate::report::{self, Format, Report, Style};
use crate::text;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Threshold {
    Critical,
    High,
    Medium,
    Low,
    Info,
    Never,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Report")]
pub struct ReportOptions {
    /// The format on standard output
    #[arg(long, default_value = "table")]
    format: Format,
    /// Also write a format to a file
    #[arg(short, long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    output: Vec<(Format, PathBuf)>,
    /// Exit 1 on a finding of this severity or worse
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    fail_on: Threshold,
    /// List low and info findings too
    #[arg(short, long)]
    verbose: bool,
    /// Link template lines in Markdown to URL/PATH [default: the commit, in GitHub Actions and GitLab CI]
    #[arg(long, value_name = "URL")]
    link_base: Option<String>,
}

/// The formats of the commands that list things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Listing {
    Table,
    Json,
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text.split_once('=').ok_or("write FORMAT=FILE, as in sarif=report.sarif")?;
    Ok((Format::from_str(format, true)?, file.into()))
}

impl ReportOptions {
    /// Writes the report everywhere that was asked, and gives the exit status.
    pub fn deliver(&self, report: &Report) -> Result<u8> {
        let style = self.style();
        // With nothing rendered, the error is all that a person needs.
        if self.format != Format::Table
            || report.errors.is_empty()
            || report.variants.iter().any(|variant| variant.rendered)
                && (!report.accounts.is_empty() || !report.findings.is_empty())
        {
            print(&self.format.write(report, &style))?;
        }
        complain(&report.errors);
        for (format, path) in &self.output {
            write_whole(path, &anstream::adapter::strip_str(&format.write(report, &style)).to_string())?;
        }
        Ok(report.exit_status(&style))
    }

    fn style(&self) -> Style {
        let variable = |name| std::env::var(name).ok();
        let on_github = || {
            Some(format!(
                "{}/{}/blob/{}",
                variable("GITHUB_SERVER_URL")?,
                variable("GITHUB_REPOSITORY")?,
                variable("GITHUB_SHA")?
            ))
        };
        let on_gitlab = || Some(format!("{}/-/blob/{}", variable("CI_PROJECT_URL")?, variable("CI_COMMIT_SHA")?));
        let severities = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low, Severity::Info];
        Style {
            fail_on: severities.get(self.fail_on as usize).copied(),
            listed_from: if self.verbose { Severity::Info } else { Severity::Medium },
            width: width(),
            link_base: self.link_base.clone().or_else(on_github).or_else(on_gitlab),
        }
    }
}

/// 80 columns, or up to 160 on a terminal that has them.
pub fn width() -> u16 {
    terminal_size::terminal_size_of(std::io::stdout()).map_or(80, |(width, _)| width.0.clamp(40, 160))
}

/// A reader that has closed the pipe has seen enough, which is no error.
pub fn print(content: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(content.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::wrap("cannot write the report", "check that the disk has room")(error))
        }
        _ => Ok(()),
    }
}

/// Prints errors, and gives the exit status that they call for.
pub fn complain(failures: &[Failure]) -> u8 {
    for failure in failures {
        remark(&format!("error: {}\nhelp: {}", failure.message, failure.help));
    }
    if failures.is_empty() { 0 } else { 2 }
}

/// A message on standard error.
pub fn remark(message: &str) {
    writeln!(anstream::stderr(), "{}", report::inert(&text::printable(message))).ok();
}

/// Writes a file whole or not at all.
pub fn write_whole(path: &Path, content: &str) -> Result<()> {
    let write = || {
        // A device cannot be replaced, and /dev/stderr must not be, even while it leads to a file.
        if path.exists() && (!path.is_file() || path.starts_with("/dev") && path.is_symlink()) {
            return std::fs::File::options().append(true).open(path)?.write_all(content.as_bytes());
        }
        let _busy = crate::scratch::in_use();
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft))?;
        draft.write_all(content.as_bytes())?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Failure::wrap(
        format!("cannot write {}", path.display()),
        "check that its folder exists and is writable",
    ))
}

/// What was listed, and every error on the way.
type WithErrors<T> = (T, Vec<Failure>);

/// Gathers the results of a listing command over its inputs.
pub fn split<T>(results: Vec<(String, Result<WithErrors<T>>)>) -> WithErrors<Vec<(String, T)>> {
    let (mut listed, mut failures) = (Vec::new(), Vec::new());
    for (label, result) in results {
        match result {
            Ok((items, errors)) => {
                listed.push((label, items));
                failures.extend(errors);
            }
            Err(failure) => failures.push(failure),
        }
    }
    (listed, failures)
}
