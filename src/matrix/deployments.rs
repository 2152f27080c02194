//! Rendered manifests that hold one application several times, as `dev/` beside `prod/`. Each copy is a variant, since
//! merged with the others it would seem to hold their grants.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::{Declared, Provenance, Variant};
use crate::manifest::{Document, Release};
use crate::render::Overlay;
use crate::text;

/// The names of the folders and the file on the way to a document.
type Steps = Vec<String>;

pub struct Deployments {
    documents: Vec<(Steps, Arc<Document>)>,
    /// The names of the files and folders that are alternatives to another.
    rivals: BTreeSet<String>,
}

fn steps(document: &Document) -> Steps {
    document.origin.start().file.split('/').map(str::to_owned).collect()
}

fn shared_length(a: &[String], b: &[String]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

impl Deployments {
    /// `all` is the release that the `documents` make together.
    pub fn of(documents: Vec<Arc<Document>>, all: &Release) -> Self {
        let rivals = rivals(all);
        let mut documents = documents.into_iter().map(|document| (steps(&document), document)).collect_vec();
        // A folder above them all may have a rival's name.
        let above = documents.iter().map(|(steps, _)| shared_length(steps, &documents[0].0)).min();
        let above = above.filter(|_| !rivals.is_empty()).unwrap_or(0);
        documents.iter_mut().for_each(|(steps, _)| drop(steps.drain(..above)));
        Self { documents, rivals }
    }

    pub fn documents(&self, overlay: &Overlay) -> Vec<Arc<Document>> {
        let kept = self.documents.iter().filter(|(steps, _)| !steps.iter().any(|it| overlay.left_out.contains(it)));
        kept.map(|(_, document)| document.clone()).collect()
    }

    /// One variant for each deployment that some of these `sides` have. What belongs to no rival is in all of them.
    pub fn declared(sides: &[&Self]) -> Declared {
        let rivals: BTreeSet<&String> = sides.iter().flat_map(|side| &side.rivals).collect();
        let mut declared = Declared::single(&Overlay::default());
        if rivals.is_empty() {
            return declared;
        }
        let all = sides.iter().flat_map(|side| &side.documents);
        let ways: BTreeSet<Vec<&String>> =
            all.map(|(steps, _)| steps.iter().filter(|step| rivals.contains(step)).collect()).collect();
        let is_within = |way: &Vec<&String>, other: &Vec<&String>| way.iter().all(|step| other.contains(step));
        let is_whole = |way: &&Vec<&String>| !ways.iter().any(|other| other.len() > way.len() && is_within(way, other));
        let variant = |way: &Vec<&String>| {
            let left_out = rivals.iter().copied().filter(|name| !way.contains(name)).cloned().collect();
            Variant::new(way.iter().join("/"), Overlay { left_out, ..Overlay::default() }, Provenance::Declared)
        };
        declared.variants = ways.iter().filter(is_whole).map(variant).collect();
        let names = text::short_list(declared.variants.iter().map(|variant| &variant.name), 4);
        declared.notes.push(format!("These define the same objects, so each is judged by itself: {names}."));
        declared
    }
}

/// Two files or folders of one folder are rivals if they collide, and the smaller is mostly the other over again.
fn rivals(all: &Release) -> BTreeSet<String> {
    let placed = all.objects.iter().map(|object| (&object.id, steps(&object.document))).collect_vec();
    let mut forks = HashSet::new();
    for namesakes in placed.chunk_by(|a, b| a.0 == b.0) {
        for ((_, a), (_, b)) in namesakes.iter().tuple_windows().filter(|(a, b)| a.1 != b.1) {
            let fork = shared_length(a, b);
            forks.extend(a.get(..=fork).zip(b.get(..=fork)));
        }
    }
    // Environments often differ in the namespace, and collide only in what has none.
    let mut held: HashMap<&[String], HashSet<_>> = HashMap::new();
    for (id, steps) in placed.iter().filter(|_| !forks.is_empty()) {
        for length in 1..=steps.len() {
            held.entry(&steps[..length]).or_default().insert((&id.kind, &id.name));
        }
    }
    let are_rivals = |(a, b): &(&[String], &[String])| {
        let shared = held[a].intersection(&held[b]).count();
        shared > 1 && 2 * shared > held[a].len().min(held[b].len())
    };
    forks.into_iter().filter(are_rivals).flat_map(|(a, b)| [a.last(), b.last()]).flatten().cloned().collect()
}
