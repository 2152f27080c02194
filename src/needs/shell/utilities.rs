//! The programs that move text about, so that a manifest or a name can be followed to the command that uses it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::Shell;
use super::command::file_name;
use super::programs::PROGRAMS;
use super::state::{Status, UNKNOWN, known, unknown_file};
use super::words::unescape;
use crate::limits;
use crate::needs::call::{ACCOUNT_FOLDER, File, OWN_TOKEN};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$(?:\{(\w+)\}|(\w+))").expect("valid pattern"));
static CONVERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%[-0-9.]*[a-zA-Z%]").expect("valid pattern"));

impl Shell<'_> {
    /// None if `name` is not a utility.
    pub(super) fn utility(&mut self, name: &str, arguments: &[String]) -> Option<Status> {
        let operands = arguments.iter().map(String::as_str).filter(|word| *word == "-" || !word.starts_with('-'));
        let operands = operands.collect_vec();
        let input = self.state.stdin.clone().unwrap_or(UNKNOWN.into());
        let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
        let output = match (name, operands.as_slice()) {
            ("echo", _) => echo(arguments),
            ("printf", _) => match arguments {
                [flag, variable, rest @ ..] if flag == "-v" => {
                    self.state.set_text(variable, &printf(rest));
                    String::new()
                }
                _ => printf(arguments.strip_prefix(&["--".to_owned()]).unwrap_or(arguments)),
            },
            ("cat", []) => input.to_string(),
            ("cat", paths) => {
                for path in paths {
                    let text = if *path == "-" { input.to_string() } else { self.read_file(path) };
                    self.print(&text);
                }
                String::new()
            }
            ("tee", paths) => {
                paths.iter().for_each(|path| self.write_file(path, &input, has("-a")));
                input.to_string()
            }
            ("envsubst", only) => self.substitute_environment(&input, only.first().copied()),
            ("cp" | "mv", [from, to]) => {
                self.copy(from, to);
                String::new()
            }
            ("sed" | "yq", paths)
                if arguments.iter().any(|flag| flag.starts_with("-i") || flag.starts_with("--in")) =>
            {
                let edited = paths.iter().filter(|path| self.state.files.get(path).is_some()).collect_vec();
                edited.into_iter().for_each(|path| self.state.files.write(path, unknown_file()));
                String::new()
            }
            ("pwd", _) => self.state.files.working_dir.clone(),
            ("dirname", [path]) if path.contains('/') => path.rsplit_once('/')?.0.to_owned(),
            ("basename", [path]) => file_name(path).to_owned(),
            ("realpath" | "readlink", [path]) => self.state.files.absolute(path),
            ("mktemp", _) => self.fresh_path(),
            ("which" | "type", [program, ..]) => format!("{UNKNOWN}/{program}"),
            ("command", [program, ..]) if matches!(&*arguments[0], "-v" | "-V") => format!("{UNKNOWN}/{program}"),
            ("tr", ["\\n" | "\n" | "\\r\\n"]) if has("-d") => input.replace('\n', ""),
            ("xargs", _) => return Some(self.xargs(arguments, &input)),
            ("find", _) => {
                let command = arguments.iter().skip_while(|word| !word.starts_with("-exec")).skip(1);
                let command = command.take_while(|word| !matches!(word.as_str(), ";" | "+"));
                self.execute(&command.map(|word| word.replace("{}", UNKNOWN)).collect_vec());
                UNKNOWN.to_owned()
            }
            // Lines that are all alike, such as `pod/…`, stay so.
            _ if PROGRAMS.line_filters.contains(name) => {
                let cuts_lines = arguments.iter().any(|flag| flag.starts_with('-') && flag.contains(['o', 'c']));
                let is_alike = input.lines().count() == 1 && known(&input).is_none() && !cuts_lines;
                if is_alike { input.to_string() } else { UNKNOWN.to_owned() }
            }
            _ if PROGRAMS.utilities.contains(name) => UNKNOWN.to_owned(),
            _ => return None,
        };
        self.print(&output);
        Some(matches!(name, "echo" | "printf").then_some(true))
    }

    /// The text of a Secret stays unknown, so that it cannot reach a report.
    pub(super) fn read_file(&mut self, path: &str) -> String {
        let absolute = self.state.files.absolute(path);
        let text = match absolute.strip_prefix("/var").unwrap_or(&absolute).strip_prefix(ACCOUNT_FOLDER) {
            Some("/namespace") => self.container.namespace(),
            Some("/token") => OWN_TOKEN,
            _ if absolute == "/dev/null" => "",
            _ => self.state.files.get(path).filter(|file| !file.is_secret).map_or(UNKNOWN, |file| &file.text),
        };
        let text = text.to_owned();
        if self.spend(text.len() / 64) { text } else { UNKNOWN.to_owned() }
    }

    pub(super) fn write_file(&mut self, path: &str, text: &str, appends: bool) {
        if path.starts_with("/dev/") || path == UNKNOWN || path.parse::<u8>().is_ok() {
            return;
        }
        let exists = appends && self.state.files.get(path).is_some();
        let text = if exists { self.read_file(path) + text } else { text.to_owned() };
        if self.spend(self.state.files.by_path.len() + text.len() / 64) {
            self.state.files.write(path, File { text: text.into(), is_secret: self.is_secret });
        }
    }

    fn copy(&mut self, from: &str, to: &str) {
        let into_folder = format!("{to}/{}", file_name(from));
        let file = self.state.files.get(from).cloned();
        let is_folder = to.ends_with(['/', '.']) || to == "/tmp";
        let target = if is_folder { &into_folder } else { to };
        if (file.is_some() || self.state.files.get(target).is_some()) && self.spend(self.state.files.by_path.len()) {
            self.state.files.write(target, file.unwrap_or_else(unknown_file));
        }
    }

    /// A path that is like no other, and is not taken for a known name.
    pub(super) fn fresh_path(&mut self) -> String {
        format!("/tmp/{UNKNOWN}{}-{}", self.row, self.state.files.by_path.len() + self.state.variables.len())
    }

    fn substitute_environment(&mut self, text: &str, only: Option<&str>) -> String {
        let replace = |found: &Captures| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            if only.is_some_and(|only| !only.contains(name)) {
                return found[0].to_owned();
            }
            let value = self.lookup(name).filter(|_| self.state.exported.contains(name)).map(|value| value.concat());
            value.filter(|value| self.spend(1 + value.len() / 64)).unwrap_or(UNKNOWN.to_owned())
        };
        VARIABLE.replace_all(text, replace).into_owned()
    }

    fn xargs(&mut self, mut rest: &[String], input: &str) -> Status {
        let (mut placeholder, mut one_by_one) = (None, false);
        while let Some(flag) = rest.first().filter(|flag| flag.starts_with('-')) {
            let takes_next = matches!(flag.as_str(), "-I" | "-n" | "-L" | "-P" | "-d" | "-s" | "-a" | "-E");
            let value = if takes_next { rest.get(1)? } else { flag.get(2..).unwrap_or_default() };
            if flag.starts_with("-I") || flag.starts_with("-i") {
                placeholder = Some(if value.is_empty() { "{}" } else { value });
            }
            one_by_one |= flag.starts_with("-L") || flag.starts_with("-l");
            rest = &rest[1 + usize::from(takes_next)..];
        }
        if rest.is_empty() {
            self.print(&input.split_whitespace().join(" "));
            return None;
        }
        let batches = if placeholder.is_some() || one_by_one { input.lines().collect() } else { vec![input] };
        for batch in batches {
            if !self.spend(rest.iter().map(String::len).sum::<usize>() * (1 + batch.len()) / 256) {
                break;
            }
            let command = match placeholder {
                Some(placeholder) => rest.iter().map(|word| word.replace(placeholder, batch.trim())).collect_vec(),
                None => rest.iter().cloned().chain(batch.split_whitespace().map(str::to_owned)).collect(),
            };
            self.subshell(|shell| {
                shell.state.stdin = None;
                shell.execute(&command)
            });
        }
        None
    }
}

fn echo(arguments: &[String]) -> String {
    let flags = arguments.iter().take_while(|word| matches!(word.as_str(), "-n" | "-e" | "-ne" | "-en")).collect_vec();
    let has = |letter| flags.iter().any(|flag| flag.contains(letter));
    let text = arguments[flags.len()..].join(" ");
    (if has('e') { unescape(&text) } else { text }) + if has('n') { "" } else { "\n" }
}

fn printf(arguments: &[String]) -> String {
    let Some((format, values)) = arguments.split_first() else { return String::new() };
    let (format, mut values, mut output) = (unescape(format), values.iter(), String::new());
    loop {
        let left = values.len();
        output += &CONVERSION.replace_all(&format, |found: &Captures| match &found[0] {
            "%%" => "%".to_owned(),
            "%s" | "%d" => values.next().cloned().unwrap_or_default(),
            _ => values.next().map_or("", |_| UNKNOWN).to_owned(),
        });
        if output.len() > limits::SCRIPT_BYTES {
            return UNKNOWN.to_owned();
        }
        if values.len() == 0 || values.len() == left {
            return output;
        }
    }
}
