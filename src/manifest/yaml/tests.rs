use serde_json::json;

use super::*;

#[test]
fn the_last_duplicate_key_wins_whole() {
    assert_eq!(parse("a: {x: 1}\na: {z: 2}").unwrap(), json!({"a": {"z": 2}}));
}

#[test]
fn plain_scalars_are_yaml_1_1() {
    let read = parse("[0555, '0555', 1_000, yes, \"yes\", Off, !!str no, 089, 1.2.3, -]").unwrap();
    assert_eq!(read, json!([365, "0555", 1000, true, "yes", false, "no", 89, "1.2.3", "-"]));
}

#[test]
fn a_merge_key_acts_where_it_stands() {
    let read = parse("p: &p {a: 1, b: 1}\nq: &q {a: 2, c: 2}\nr: {a: 0, <<: [*p, *q], b: 3}").unwrap();
    assert_eq!(read["r"], json!({"a": 1, "b": 3, "c": 2}));
}

#[test]
fn odd_keys_and_tags_are_accepted() {
    assert_eq!(parse("80: !custom x\ntrue: ~").unwrap(), json!({"80": "x", "true": null}));
    assert_eq!(parse("# only a comment\n").unwrap(), Value::Null);
}

#[test]
fn splits_only_at_column_zero() {
    let parts = split("a: |\n  ---\n---\r\nb: 1\n--- # note\n---\n----: c\n...\n");
    assert_eq!(parts, [(0, "a: |\n  ---\n"), (2, "\r\nb: 1\n"), (4, " # note\n"), (5, "\n----: c\n")]);
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let long_string = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(50_000));
    assert!(parse(&long_string).unwrap_err().message.contains("too large"));
    assert!(parse(&"[".repeat(1_000_000)).unwrap_err().message.contains("brackets"));
}

#[test]
fn a_bracket_that_is_only_text_closes_nothing() {
    for level in ["[\"]\",", "[']',", "[ # ]\n", "[\"\\\"]\",", "{a: ']', b: ", "[!<]> a,", "[&a \"]\",", "[a', ']',"] {
        let document = format!("a: |\n  [\"\nb: {}", level.repeat(6_000));
        assert!(parse(&document).unwrap_err().message.contains("brackets"), "{level}");
    }
    assert!(parse(&"- [\"[\", it's, {a: '{'}] # done\n".repeat(6_000)).is_ok());
}

#[test]
fn json_objects_follow_each_other_without_a_separator() {
    let parts = split("{\"a\":\n1}\n{\"b\": \"\\ud83d\\ude00\"}\n");
    assert_eq!(parts.iter().map(|(lines_before, _)| *lines_before).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(parse(parts[1].1).unwrap(), json!({"b": "😀"}));
}

#[test]
fn a_byte_order_mark_may_start_any_document() {
    assert_eq!(split("a: 1\n---\n\u{feff}b: 2\n\u{feff}---\nc: 3"), [(0, "a: 1\n"), (2, "b: 2\n"), (3, "\nc: 3")]);
}

#[test]
fn knows_the_line_of_keys_and_items() {
    let found = lines("kind: Role\nrules:\n- apiGroups: [a]\n  verbs:\n  - get\n");
    assert_eq!([found["/kind"], found["/rules/0"], found["/rules/0/verbs"], found["/rules/0/verbs/0"]], [1, 3, 4, 5]);
}

#[test]
fn written_scalars_read_back() {
    for text in ["pods", "", "*", "yes", "null", "0555", "a: b", "a,b", "x\ny", "pods/log"] {
        assert_eq!(parse(&format!("[{}]", scalar(text))).unwrap(), json!([text]));
    }
}
