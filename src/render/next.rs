//! A chart's files as they would act in a later revision. `helm template` itself always renders revision 1.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

static VERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^version:.*$").expect("valid pattern"));
static REVISION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[$\w.]*\.Release\.Revision\b").expect("valid pattern"));

pub(super) fn advanced<'a>(path: &str, content: &'a [u8]) -> Cow<'a, [u8]> {
    if path == "Chart.yaml" {
        VERSION.replace(content, b"version: 9999.0.0")
    } else {
        REVISION.replace_all(content, b"2")
    }
}
