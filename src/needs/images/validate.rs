//! Mistakes in a profile that its types cannot catch, and that would otherwise make a rule silently never apply.

use std::collections::HashSet;

use super::Profiles;
use super::profile::{FORMAT_VERSION, Profile, ProfileRequest, Rule, Test};
use super::scope::{BUILT_IN, placeholders};
use crate::error::{Failure, Result};
use crate::manifest::Catalog;
use crate::text;

const HELP: &str = "docs/image-profiles.md describes the format";

pub(super) fn validate(profile: &Profile, profiles: &Profiles) -> Result<()> {
    let bound = BUILT_IN.into_iter().chain(profile.inputs.iter().map(String::as_str)).collect();
    let mut check = Check { profile, profiles, bound };
    check.heading()?;
    profile.other_identity.iter().try_for_each(|reference| check.reference(reference))?;
    profile.rules.iter().try_for_each(|rule| check.rule(rule))
}

struct Check<'a> {
    profile: &'a Profile,
    profiles: &'a Profiles,
    bound: Vec<&'a str>,
}

impl<'a> Check<'a> {
    fn fail(&self, message: String, help: impl Into<String>) -> Result<()> {
        Err(Failure::new(format!("image profile {:?}: {message}", self.profile.name), help))
    }

    fn misspelt<'b>(&self, message: String, word: &str, known: impl IntoIterator<Item = &'b str>) -> Result<()> {
        self.fail(message, text::nearest(word, known).map_or(HELP.to_owned(), |near| format!("did you mean `{near}`?")))
    }

    fn heading(&self) -> Result<()> {
        let Profile { version, images, inputs, sources, .. } = self.profile;
        if *version != FORMAT_VERSION {
            let help = format!("this helm-rbac reads version {FORMAT_VERSION}; upgrade it, or correct the number");
            return self.fail(format!("format version {version} is not supported"), help);
        }
        let has_tag = |image: &&String| image.rsplit('/').next().is_some_and(|last| last.contains([':', '@']));
        if let Some(image) = images.iter().find(has_tag) {
            return self.fail(format!("the image {image:?} has a tag"), "leave it off, and use `versions` in a rule");
        }
        if !images.is_empty() && !inputs.is_empty() {
            return self.fail("it has both `images` and `inputs`".into(), "only `use` can supply inputs");
        }
        if sources
            .iter()
            .any(|source| source.repository.is_empty() || source.r#ref.is_empty() || source.paths.is_empty())
        {
            return self.fail("a source is incomplete".into(), "give its repository, ref and paths");
        }
        Ok(())
    }

    fn rule(&mut self, rule: &'a Rule) -> Result<()> {
        let outer = self.bound.len();
        for (name, lookup) in rule.each.iter().chain(&rule.r#let) {
            lookup.from.as_slice().iter().try_for_each(|reference| self.reference(reference))?;
            self.templates(lookup.default.as_slice())?;
            self.bound.push(name);
        }
        for (reference, test) in rule.when.iter().chain(&rule.when_any).chain(&rule.unless) {
            self.reference(reference)?;
            if let Test::OneOf(patterns) = test {
                self.templates(patterns)?;
            }
        }
        self.templates(rule.because.iter().chain(&rule.partial))?;
        let mut requests = rule.needs.iter().chain(&rule.needs_one_of).chain(&rule.tolerates);
        requests.try_for_each(|request| self.request(request))?;
        rule.r#use.iter().try_for_each(|name| self.used(name))?;
        rule.rules.iter().chain(&rule.first_of).try_for_each(|inner| self.rule(inner))?;
        self.bound.truncate(outer);
        Ok(())
    }

    fn used(&self, name: &str) -> Result<()> {
        let Some(used) = self.profiles.named(name) else {
            let names = self.profiles.all().map(|profile| profile.name.as_str());
            return self.misspelt(format!("there is no profile {name:?} to use"), name, names);
        };
        match used.inputs.iter().find(|input| !self.bound.contains(&input.as_str())) {
            Some(input) => self.fail(format!("{name} is used without its input `{input}`"), "bind it with `let`"),
            None => Ok(()),
        }
    }

    fn request(&self, request: &ProfileRequest) -> Result<()> {
        let ProfileRequest { verbs, api_group, resources, kinds, urls, namespace, name } = request;
        if verbs.is_empty() || [resources, kinds, urls].iter().all(|list| list.is_empty()) {
            return self.fail("a request asks for nothing".into(), "give it verbs, and resources, kinds or urls");
        }
        self.templates([verbs, resources, kinds, urls].into_iter().flatten())?;
        self.templates([api_group, namespace, name].into_iter().flatten())?;
        if api_group.is_none() {
            let catalog = Catalog::default();
            let known: HashSet<_> = catalog.resources().map(|row| row.plural.as_str()).collect();
            let plurals = resources.iter().filter(|text| !text.contains('<')).filter_map(|text| text.split('/').next());
            if let Some(plural) = plurals.into_iter().find(|plural| !known.contains(plural)) {
                return self.misspelt(format!("{plural:?} is not a known resource and has no apiGroup"), plural, known);
            }
        }
        Ok(())
    }

    fn templates<'t>(&self, templates: impl IntoIterator<Item = &'t String>) -> Result<()> {
        templates.into_iter().flat_map(|text| placeholders(text)).try_for_each(|reference| self.reference(reference))
    }

    fn reference(&self, reference: &str) -> Result<()> {
        if reference.starts_with(['-', '$']) {
            return Ok(());
        }
        let name = reference.split('.').next().unwrap_or_default();
        if !self.bound.contains(&name) {
            let message = format!("`{name}` is not a --flag, a $VARIABLE or a name bound by `let` or `each`");
            return self.misspelt(message, name, self.bound.iter().copied());
        }
        placeholders(reference).try_for_each(|inner| self.reference(inner))
    }
}
