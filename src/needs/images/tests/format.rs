//! The stored format: what it accepts, what it refuses, and the shipped profiles as its first users.

use super::*;

fn refusal(profile: &str) -> String {
    let parsed = yaml::parse_typed(profile).map_err(|error| error.in_file("p.yaml", "no help"));
    let failure = parsed.and_then(|profile| Profiles::new(vec![profile])).unwrap_err();
    format!("{} / {}", failure.message, failure.help)
}

#[test]
fn shipped_profiles_are_valid_and_cite_their_sources() {
    let profiles = Profiles::default();
    for profile in profiles.all() {
        validate::validate(profile, &profiles).unwrap();
        assert!(profile.rules.is_empty() || !profile.sources.is_empty(), "{} cites nothing", profile.name);
        let is_for_one_program = !profile.images.is_empty() && profile.images != ["*"] && !profile.rules.is_empty();
        assert_eq!(profile.checked_up_to.is_some(), is_for_one_program, "{}", profile.name);
    }
    assert!(profiles.all().map(|profile| &profile.name).all_unique());
}

#[test]
fn the_manual_has_a_working_example() {
    let manual = include_str!("../../../../docs/image-profiles.md");
    let example = manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let profile = yaml::parse(example).unwrap()["images"][0].to_string();
    pod("mirror.example/acme/operator:2.1.0 --watch-namespaces=a --leader-elect")
        .profile(&profile)
        .has(&["watch widgets.acme.example in a", "watch secrets in a", "create leases.coordination.k8s.io in apps"])
        .lacks(&["!"]);
}

/// `UPDATE_DOCS=1` rewrites the last two columns from the data.
#[test]
fn the_manual_gives_each_profiles_checked_versions() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/image-profiles.md");
    let manual = std::fs::read_to_string(path).unwrap();
    let mut current = manual.clone();
    for profile in SHIPPED.iter().filter(|profile| !profile.images.is_empty()) {
        let start = format!("| `{}` |", profile.name);
        let row = manual.lines().find(|line| line.starts_with(&start));
        let row = row.unwrap_or_else(|| panic!("{} is not in the manual", profile.name));
        let follows = row.split('|').nth(2).unwrap();
        let complete = if profile.complete { "yes" } else { "no" };
        let checked = profile.checked_up_to.as_ref().map_or("any", |checked| &checked.written);
        current = current.replace(row, &format!("{start}{follows}| {complete} | {checked} |"));
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, current).unwrap();
    } else {
        assert!(manual == current, "docs/image-profiles.md is out of date; run the tests with UPDATE_DOCS=1");
    }
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("{wen: {--a: true}}", "did you mean `when`?"),
        ("{when: {--a: word}}", "a test is true, false, or a list of strings"),
        ("{versions: newest}", "\"newest\" is not a range"),
        ("{let: {a: {capture: abc}}}", "not a regular expression with a group"),
        ("{let: {a: {form: --a}}}", "did you mean `from`?"),
        ("{let: {config: {}}, when: {confg.a: true}}", "did you mean `config`?"),
        ("{let: {a: {}}}, {because: <a>}", "`a` is not a --flag"),
        ("{use: leas}", "did you mean `lease`?"),
        ("{use: lease}", "without its input `lockNamespace`"),
        ("{needs: [{verbs: [get]}]}", "asks for nothing"),
        ("{needs: [{verbs: [get], resources: [deploymnts]}]}", "did you mean `deployments`?"),
    ];
    for (rule, expected) in cases {
        let said = refusal(&format!("{{version: 1, name: a, rules: [{rule}]}}"));
        assert!(said.contains(expected), "{rule}: {said}");
    }
    assert!(refusal("{version: 2, name: a}").contains("format version 2 is not supported"));
    assert!(refusal("{version: 1, name: a, checkedUpTo: newest}").contains("is not a version"));
    assert!(refusal("{name: a}").contains("missing field `version`"));
    assert!(refusal("{version: 1, name: a, images: ['a:1']}").contains("has a tag"));
    assert!(refusal("{version: 1, name: lease, inputs: [other]}").contains("without its input `other`"));
}

#[test]
fn two_profiles_cannot_share_a_name() {
    let profile: Profile = yaml::parse_typed("{version: 1, name: a}").unwrap();
    assert!(Profiles::new(vec![profile.clone(), profile]).unwrap_err().message.contains("two image profiles"));
}

#[test]
fn a_users_profile_goes_before_or_replaces_a_shipped_one() {
    pod("traefik:v3.7.0 --providers.kubernetescrd")
        .profile("{version: 1, name: x, images: [traefik], complete: true}")
        .is(&[]);
    assert!(pod("traefik").profile("{version: 1, name: traefik}").derived().is_none());
}
