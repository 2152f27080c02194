//! `.helmignore`, as Helm reads it (pkg/ignore). Its patterns are those of Go's `filepath.Match`, not git's.

use std::path::Path;

use regex::Regex;

use crate::text;

pub struct IgnoreRules(Vec<Rule>);

struct Rule {
    pattern: Regex,
    negated: bool,
    folders_only: bool,
    whole_path: bool,
}

/// Whether a file lies in a chart, and the `.helmignore` of each chart around it names it or a folder on the way.
pub fn is_ignored(file: &Path) -> bool {
    let is_ignored_by = |chart: &Path| {
        let listed = text::read_text(&chart.join(".helmignore")).unwrap_or_default();
        let Ok(rules) = IgnoreRules::parse(&listed) else { return false };
        let inside = file.strip_prefix(chart).unwrap_or(file).ancestors().filter(|path| *path != Path::new(""));
        inside.enumerate().any(|(up, path)| rules.ignore(&path.to_string_lossy().replace('\\', "/"), up > 0))
    };
    let mut charts = file.ancestors().filter(|above| above.join("Chart.yaml").is_file()).peekable();
    charts.peek().is_some() && charts.all(is_ignored_by)
}

impl IgnoreRules {
    /// The error is a line that Helm refuses.
    pub fn parse(listed: &str) -> Result<Self, &str> {
        let lines = listed.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.chain(["templates/.?*"]).map(|line| Rule::parse(line).ok_or(line)).collect::<Result<_, _>>().map(Self)
    }

    pub fn ignore(&self, path: &str, is_folder: bool) -> bool {
        self.0.iter().any(|rule| {
            let subject = if rule.whole_path { path } else { path.rsplit('/').next().unwrap_or(path) };
            ((is_folder || !rule.folders_only) && rule.pattern.is_match(subject)) != rule.negated
        })
    }
}

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        let glob = Some(line.strip_prefix('!').unwrap_or(line)).filter(|glob| !glob.contains("**"))?;
        let (glob, folders_only) = glob.strip_suffix('/').map_or((glob, false), |glob| (glob, true));
        Some(Self {
            pattern: to_regex(glob.strip_prefix('/').unwrap_or(glob))?,
            negated: line.starts_with('!'),
            whole_path: glob.contains('/'),
            folders_only,
        })
    }
}

fn to_regex(glob: &str) -> Option<Regex> {
    let literal = |character: char| format!(r"\x{{{:x}}}", u32::from(character));
    let (mut regex, mut in_class, mut characters) = (String::new(), false, glob.chars().peekable());
    while let Some(character) = characters.next() {
        regex += &match (character, in_class) {
            ('\\', _) => literal(characters.next()?),
            ('*', false) => "[^/]*".to_owned(),
            ('?', false) => "[^/]".to_owned(),
            ('[', false) => {
                in_class = true;
                characters.next_if_eq(&'^').map_or("[", |_| "[^").to_owned()
            }
            (']' | '-', true) => {
                in_class = character == '-';
                character.to_string()
            }
            _ => literal(character),
        };
    }
    Regex::new(&format!("^{regex}$")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_those_of_go() {
        let ignores = |rule, path| IgnoreRules::parse(rule).unwrap().ignore(path, false);
        assert!(!ignores("{x,y}.yaml", "templates/x.yaml") && ignores("{x,y}.yaml", "templates/{x,y}.yaml"));
        assert!(!ignores("[!a].yaml", "templates/x.yaml") && ignores("[^a-c].yaml", "templates/x.yaml"));
        assert!(!ignores("//templates/x.yaml", "templates/x.yaml") && ignores("/templates/?.*", "templates/x.yaml"));
        assert!(!ignores("templates/*", "templates/rbac/x.yaml") && !ignores("x.yaml/", "templates/x.yaml"));
        assert_eq!(["a/**/b", "[a"].map(|rule| IgnoreRules::parse(rule).err()), [Some("a/**/b"), Some("[a")]);
    }
}
