//! The API server's 403 message, wherever a log has put it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::rbac::{Account, Permission};
use crate::text;

/// `Q` is a quotation mark, as CSV doubles it, HTML and JSON spell it, or behind the backslashes that loggers have added.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let message = concat!(
        r"(?:Q(?<name>V)Q is forbidden: )?User Q(?<user>V)Q cannot (?<verb>[\w-]+) ",
        r"(?:path Q(?<path>V)Q|resource Q(?<resource>V)Q in API group Q(?<group>V)Q ",
        r"(?:at the cluster scope|in the namespace Q(?<namespace>V)Q))",
    );
    text::pattern(&message.replace('V', r#"[^"\\\s&]*"#).replace('Q', r#"(?:(?:\\*"){1,2}|\\+u0022|&quot;|&#34;)"#))
});

pub fn read(line: &str) -> Vec<(Account, Permission)> {
    let request = |found: Captures| {
        let part = |name| found.name(name).map(|part| part.as_str());
        let permission = match part("path") {
            Some(path) => Permission::url(part("verb")?, path),
            None => Permission::new(part("verb")?, part("group")?, part("resource")?)
                .within(part("namespace"))
                .named(part("name")),
        };
        Some((Account::from_username(part("user")?)?, permission))
    };
    if line.contains(" cannot ") { MESSAGE.captures_iter(line).filter_map(request).collect() } else { Vec::new() }
}
