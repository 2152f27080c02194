//! Most variants of a chart run the same scripts in the same pods, so each is followed once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::{Trace, trace};
use crate::error::Result;
use crate::manifest::{Document, KubeVersion};
use crate::needs::Container;
use crate::needs::call::Env;

/// Traces that one thread keeps.
const KEPT: usize = 128;

/// All that a trace depends on. Variants share a document where its text is the same.
#[derive(PartialEq, Eq, Hash)]
struct Inputs {
    /// The workload's, and then that of each mounted file.
    documents: Vec<*const Document>,
    /// The workload's name and the container's place in it, and then each file's path and origin.
    places: Vec<String>,
    env: Arc<Env>,
    env_is_open: bool,
    version: KubeVersion,
}

/// The documents are kept alive, so that no other can take their addresses.
type Known = HashMap<Inputs, (Rc<Trace>, Vec<Arc<Document>>)>;

pub fn trace_once(container: &Container) -> Result<Rc<Trace>> {
    thread_local!(static KNOWN: RefCell<Known> = RefCell::default());
    let (workload, catalog) = (&container.workload.object, &container.release.catalog);
    let mut documents = vec![workload.document.clone()];
    let mut places = vec![workload.id.to_string(), container.pointer.clone()];
    for (path, file) in container.files() {
        documents.push(file.object.document.clone());
        places.extend([path, file.object.id.to_string(), file.pointer]);
    }
    let inputs = Inputs {
        documents: documents.iter().map(Arc::as_ptr).collect(),
        places,
        env: container.env.clone(),
        env_is_open: container.env_is_open,
        version: catalog.version,
    };
    if let Some(known) = KNOWN.with_borrow(|known| known.get(&inputs).map(|(trace, _)| trace.clone())) {
        return Ok(known);
    }
    let traced = Rc::new(trace(container)?);
    // What `kubectl create role --resource` prints depends on the other objects of the release.
    if traced.calls.iter().flat_map(|call| &call.args).any(|word| word.raw().starts_with("--resource")) {
        return Ok(traced);
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() >= KEPT {
            known.clear();
        }
        known.insert(inputs, (traced.clone(), documents));
    });
    Ok(traced)
}
