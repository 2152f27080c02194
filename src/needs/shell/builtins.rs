//! The builtins that change a shell's own state.

use super::Shell;
use super::flow::Jump;
use super::state::{Status, UNKNOWN, known};
use crate::needs::Gap;

impl Shell<'_> {
    /// None if `name` is no such builtin.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[String]) -> Option<Status> {
        let first = arguments.first().map(String::as_str);
        let code = first.and_then(|code| code.parse::<u8>().ok()).map(|code| code == 0);
        let operands = || arguments.iter().filter(|argument| !argument.starts_with('-'));
        match name {
            "true" | ":" => {}
            "false" => return Some(Some(false)),
            "test" | "[" => {
                return Some(self.decide(arguments.strip_suffix(&["]".to_owned()]).unwrap_or(arguments), false));
            }
            "exit" => return Some(self.jump(Jump::Exit, code)),
            "return" => return Some(self.jump(Jump::Return, code)),
            "break" => return Some(self.jump(Jump::Break, None)),
            "continue" => return Some(self.jump(Jump::Continue, None)),
            "eval" => return Some(self.evaluate(&arguments.join(" "))),
            "." | "source" => return Some(self.include(arguments)),
            "read" => return Some(self.read(arguments)),
            "trap" => {
                let action = operands().next().map(|action| (action.clone(), self.source.clone(), self.row));
                self.traps.extend(action.filter(|_| first != Some("-") && operands().count() > 1));
            }
            "cd" | "pushd" | "popd" => {
                let target = operands().next().map_or(UNKNOWN, String::as_str);
                self.state.files.working_dir = self.state.files.absolute(target);
            }
            "set" => self.set(arguments),
            "shift" => {
                let all = self.lookup("@").unwrap_or_default();
                match first.map_or(Ok(1), str::parse::<usize>) {
                    Ok(count) => self.state.set("@", all.get(count..).unwrap_or_default().into()),
                    Err(_) => self.state.set_text("@", UNKNOWN),
                }
            }
            "unset" => operands().for_each(|name| self.state.restore(name, None)),
            "let" | "getopts" | "mapfile" | "readarray" => {
                let names = operands().filter_map(|word| word.split(['=', '+', '-', ' ']).next());
                names.for_each(|name| self.state.set_text(name, UNKNOWN));
                return Some(None);
            }
            // After `alias k=kubectl`, `k` is a function.
            "alias" => {
                for (name, text) in operands().filter_map(|word| word.split_once('=')) {
                    let command = if text.split(' ').next() == Some(name) { "command " } else { "" };
                    self.evaluate(&format!("{name}() {{ {command}{text} \"$@\"; }}"));
                }
            }
            _ => return None,
        }
        Some(Some(true))
    }

    fn set(&mut self, mut rest: &[String]) {
        while let Some(flag) = rest.first().filter(|flag| flag.starts_with(['-', '+'])) {
            if flag == "--" {
                return self.state.set("@", rest[1..].into());
            }
            if flag.contains('a') || rest.get(1).is_some_and(|option| option == "allexport") {
                self.state.exports_all = flag.starts_with('-');
            }
            rest = rest.get(1 + usize::from(flag.ends_with('o'))..).unwrap_or_default();
        }
        if !rest.is_empty() {
            self.state.set("@", rest.into());
        }
    }

    fn include(&mut self, arguments: &[String]) -> Status {
        let (path, arguments) = arguments.split_first()?;
        let Some((text, source)) = self.script_at(path).filter(|(text, _)| &**text != UNKNOWN) else {
            self.state.is_open = true;
            self.trace
                .gaps
                .push(Gap::opaque("the script sources a file that the release does not hold", self.location()));
            return None;
        };
        let outer = self.lookup("@").filter(|_| !arguments.is_empty());
        if outer.is_some() {
            self.state.set("@", arguments.into());
        }
        let status = self.catching(&[Jump::Return], |shell| shell.script(&text, source));
        outer.into_iter().for_each(|outer| self.state.set("@", outer));
        status
    }

    /// A line with an unknown part stands for any number of lines, so it is not used up.
    fn read(&mut self, arguments: &[String]) -> Status {
        let is_name = |word: &&String| word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        let names: Vec<_> = arguments.iter().filter(is_name).collect();
        let has = |flag| arguments.iter().any(|word| word.starts_with('-') && word.contains(flag));
        let input = self.state.stdin.clone().filter(|_| !has('d') && !has('u')).unwrap_or(UNKNOWN.into());
        if input.is_empty() {
            return Some(false);
        }
        self.spend(input.len() / 256);
        let (line, rest) = input.split_once('\n').unwrap_or((&input, ""));
        let separators = self.separators();
        let fields = line.split(|c| separators.contains(c)).filter(|field| !field.is_empty());
        let mut fields: Vec<String> = fields.map(str::to_owned).collect();
        let missing = if known(line).is_some() { "" } else { UNKNOWN };
        for (index, name) in names.iter().enumerate() {
            if has('a') {
                self.state.set(name, std::mem::take(&mut fields).into());
            } else if index + 1 == names.len() && fields.len() > names.len() {
                self.state.set_text(name, &fields[index..].join(&separators.chars().take(1).collect::<String>()));
            } else {
                self.state.set_text(name, fields.get(index).map_or(missing, String::as_str));
            }
        }
        if known(line).is_some() || !rest.is_empty() {
            self.state.stdin = Some(rest.into());
            return Some(true);
        }
        None
    }
}
