//! Label selectors.

use serde_json::Value;

use super::Json;

/// Whether a `LabelSelector` matches a map of labels. An empty selector matches everything.
pub fn selects(selector: &Value, labels: &Value) -> bool {
    let label = |key: &str| labels.get(key).map(|value| value.as_str().unwrap_or_default());
    let holds = |expression: &Value| {
        let value = label(expression.text("/key").unwrap_or_default());
        let listed = || expression.texts("/values").any(|listed| Some(listed) == value);
        match expression.text("/operator") {
            Some("In") => listed(),
            Some("NotIn") => !listed(),
            Some("Exists") => value.is_some(),
            Some("DoesNotExist") => value.is_none(),
            _ => false,
        }
    };
    selector.entries("/matchLabels").all(|(key, wanted)| label(key) == Some(wanted.as_str().unwrap_or_default()))
        && selector.items("/matchExpressions").iter().all(holds)
}
