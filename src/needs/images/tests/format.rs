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
    }
    assert!(profiles.all().map(|profile| &profile.name).all_unique());
}

#[test]
fn the_manual_has_a_working_example_and_names_every_program() {
    let manual = include_str!("../../../../docs/image-profiles.md");
    let example = manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let profile = yaml::parse(example).unwrap()["images"][0].to_string();
    pod("mirror.example/acme/operator:2.1.0 --watch-namespaces=a --leader-elect")
        .profile(&profile)
        .has(&["watch widgets.acme.example in a", "watch secrets in a", "create leases.coordination.k8s.io in apps"])
        .lacks(&["!"]);
    for profile in SHIPPED.iter().filter(|profile| !profile.images.is_empty()) {
        assert!(manual.contains(&format!("| `{}` |", profile.name)), "{} is not in the manual", profile.name);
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
