//! How far a `kubectl auth can-i` makes later commands optional: only as far as its answer can skip them.

use std::sync::Arc;

use super::Shell;
use super::flow::Jump;
use super::state::State;
use crate::needs::Word;

/// The shell as it was at the start of a branch or a loop.
pub struct Checkpoint {
    pub calls: usize,
    earlier: usize,
    jumps: usize,
    sleeps: usize,
    state: State,
}

impl Shell<'_> {
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            calls: self.trace.calls.len(),
            earlier: self.earlier.len(),
            jumps: self.jumps.len(),
            sleeps: self.sleeps,
            state: self.state.clone(),
        }
    }

    /// After an `if`, a `case` or a chain of `&&` and `||`.
    pub(super) fn end_branch(&mut self, start: &Checkpoint) {
        if self.earlier.len() <= start.earlier {
            return;
        }
        let jumps = &self.jumps[start.jumps..];
        // A script that gives up when the answer is no does need the permission.
        let gives_up = jumps.iter().any(|(jump, path)| *jump == Jump::Exit && path.status == Some(false));
        let leaves_no_trace = jumps.is_empty()
            && !self.is_examined
            && (&self.state.variables, &self.state.files) == (&start.state.variables, &start.state.files);
        if gives_up || leaves_no_trace {
            drop_checks(&mut self.earlier, start.earlier);
        }
    }

    /// A loop that asks is waiting for a grant that the script goes on to use.
    pub(super) fn end_loop(&mut self, start: &Checkpoint) {
        if self.is_examined {
            return;
        }
        drop_checks(&mut self.earlier, start.earlier);
        let can_end_early = self.jumps.len() > start.jumps;
        if can_end_early && self.sleeps > start.sleeps {
            self.trace.calls[start.calls..].iter_mut().for_each(|call| drop_checks(&mut call.earlier, start.earlier));
        }
    }
}

fn drop_checks(earlier: &mut Vec<Arc<[Word]>>, first: usize) {
    let first = first.min(earlier.len());
    earlier.extract_if(first.., |args| args.iter().any(|arg| arg.raw() == "can-i")).for_each(drop);
}
