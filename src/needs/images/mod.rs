//! What well-known images ask of the API server, from profiles that are data.

mod config_file;
mod evaluate;
mod flags;
mod profile;
mod request;
mod scope;
mod setting;
#[cfg(test)]
mod tests;
mod validate;

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use regex::Regex;
use semver::Version;

use super::{Call, Container, Derived, Image};
use crate::error::{Failure, Result};
use crate::manifest::yaml;
use crate::text;
use evaluate::Evaluation;
pub use profile::Profile;
use scope::Scope;
use setting::matches;

static SHIPPED: LazyLock<Vec<Profile>> = LazyLock::new(|| {
    static DATA: Dir = include_dir!("$CARGO_MANIFEST_DIR/data/images");
    let files = DATA.files().chain(DATA.dirs().flat_map(Dir::files)).sorted_by_key(|file| file.path());
    let parse = |file: &include_dir::File| {
        yaml::parse_typed(&text::decode(file.contents()))
            .unwrap_or_else(|error| panic!("{} holds a profile: {error:?}", file.path().display()))
    };
    files.map(parse).collect()
});

/// `v1.2.3-rc.1`, `nginx-1.2`, or a bare `v1`.
static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:[A-Za-z]+-)*v?(\d+)\.(\d+)(?:\.(\d+))?|^v?(\d+)$").expect("valid pattern"));

/// The user's profiles, in front of the shipped ones.
#[derive(Debug, Default)]
pub struct Profiles {
    own: Vec<Profile>,
}

impl Profiles {
    pub fn new(own: Vec<Profile>) -> Result<Self> {
        if let Some(name) = own.iter().map(|profile| &profile.name).duplicates().next() {
            return Err(Failure::new(format!("two image profiles are named {name:?}"), "rename or remove one"));
        }
        let profiles = Self { own };
        // A replaced part must still fit the shipped profiles that use it.
        if !profiles.own.is_empty() {
            profiles.all().try_for_each(|profile| validate::validate(profile, &profiles))?;
        }
        Ok(profiles)
    }

    /// The needs of a program that is not Helm, kubectl or curl. None if nothing is known about it.
    pub fn needs(&self, call: &Call, container: &Container) -> Option<Derived> {
        let image = &container.image;
        let runs_it = |profile: &&Profile| {
            call.program.as_ref().is_none_or(|program| profile.commands.iter().any(|name| matches(name, program)))
        };
        let (for_any_image, specific): (Vec<_>, Vec<_>) =
            self.all().filter(runs_it).partition(|profile| profile.images == ["*"]);
        let run =
            |profile, asker| Evaluation::new(self, Scope::new(call, container), asker, version_of(image)).run(profile);
        if let Some(profile) = specific.into_iter().find(|p| p.images.iter().any(|name| is_image(name, image))) {
            return Some(run(profile, &profile.name));
        }
        let guesses = for_any_image.into_iter().map(|profile| run(profile, image.name()));
        guesses.filter(|derived| !derived.needs.is_empty()).reduce(|mut all, derived| {
            all.absorb(derived);
            all
        })
    }

    fn all(&self) -> impl Iterator<Item = &Profile> {
        let is_kept = |shipped: &&Profile| self.own.iter().all(|own| own.name != shipped.name);
        self.own.iter().chain(SHIPPED.iter().filter(is_kept))
    }

    fn named(&self, name: &str) -> Option<&Profile> {
        self.own.iter().chain(SHIPPED.iter()).find(|profile| profile.name == name)
    }
}

/// Compares as many parts from the end of the repository as the pattern has, so that any mirror matches.
fn is_image(pattern: &str, image: &Image) -> bool {
    let mut parts = image.repository.rsplit('/');
    pattern.rsplit('/').all(|wanted| parts.next().is_some_and(|part| matches(wanted, part)))
}

/// Whatever the tag leaves open is taken to be the newest.
fn version_of(image: &Image) -> Version {
    let found = image.tag.as_deref().and_then(|tag| TAG.captures(tag));
    let number = |group| found.as_ref()?.get(group)?.as_str().parse().ok();
    match [number(1).or(number(4)), number(2), number(3)].map(|number| number.unwrap_or(u64::MAX)) {
        [0, 0, 0] => Version::new(u64::MAX, 0, 0),
        [major, minor, patch] => Version::new(major, minor, patch),
    }
}
