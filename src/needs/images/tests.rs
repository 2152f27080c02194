use super::*;

#[test]
fn shipped_profiles_are_valid() {
    let profiles = Profiles::default();
    for profile in profiles.all() {
        validate::validate(profile, &profiles).unwrap();
    }
}
