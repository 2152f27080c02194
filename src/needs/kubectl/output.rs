//! What kubectl prints, where a later command can make use of its shape.

use super::facts::Line;
use super::manifests;
use crate::manifest::Release;
use crate::needs::Word;

pub fn output(args: &[Word], stdin: Option<&str>, release: &Release) -> Option<String> {
    let line = Line::parse(args)?;
    let is_offline = line.is_client_dry_run() || line.flags.has("--local");
    match (line.flags.value("--output")?, line.flags.operands.as_slice()) {
        ("name", [typed, ..]) if line.name == "get" && !typed.contains(',') && typed != "all" => {
            Some(format!("{}/{}\n", typed.split('/').next()?, Word::UNKNOWN))
        }
        ("yaml" | "json", _) if is_offline && line.flags.value("--filename") == Some("-") => stdin.map(str::to_owned),
        ("yaml" | "json", _) => manifests::generate(&line, release).map(|object| format!("{object}\n")),
        _ => None,
    }
}
