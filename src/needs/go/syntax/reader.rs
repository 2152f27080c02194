//! Runs tree-sitter on a file, and keeps track of scopes while its tree is read.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::{File, Local, Name, Slot, markers};
use crate::limits;

pub fn parse(path: Arc<str>, text: &str) -> File {
    let mut reader = Reader { text, file: File { path, ..File::default() }, ..Reader::default() };
    let Some(tree) = syntax_tree(text) else { return File { unread: Some(1), ..reader.file } };
    markers::read_comments(tree.root_node(), text, &mut reader.file);
    reader.declarations(tree.root_node());
    reader.file.unread = reader.file.unread.or(first_error(tree.root_node()));
    reader.file
}

/// None if the parser takes far more steps than the size of the text explains, as it can while recovering from errors.
fn syntax_tree(text: &str) -> Option<tree_sitter::Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_go::LANGUAGE.into()).expect("the grammar fits the library");
    // The parser reports once in a hundred steps.
    let mut reports_left = 100 + text.len() / 20;
    let mut reports_in_error = 0;
    let mut progress = |state: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        reports_in_error += usize::from(state.has_error());
        let is_spent = reports_left == 0 || reports_in_error * 100 > limits::GO_RECOVERY_STEPS;
        if is_spent { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

fn first_error(root: Node) -> Option<usize> {
    let mut node = Some(root).filter(Node::has_error)?;
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(line(node))
}

pub fn line(node: Node) -> usize {
    node.start_position().row + 1
}

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn fields<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

/// The items of the list in a field.
pub fn items<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.child_by_field_name(name).map(children).unwrap_or_default()
}

#[derive(Default)]
pub struct Reader<'a> {
    pub text: &'a str,
    pub file: File,
    pub scope: FunctionScope<'a>,
    /// The first byte of each that has been read.
    pub anonymous_structs: HashSet<usize>,
    depth: usize,
}

#[derive(Default)]
pub struct FunctionScope<'a> {
    pub locals: Vec<Local>,
    pub type_parameters: usize,
    pub closures: usize,
    /// The first slot of the innermost closure. Those before it are captured.
    pub closure_start: Slot,
    /// The first slot of the innermost block.
    block_start: Slot,
    visible: HashMap<&'a str, Vec<Slot>>,
    declared: Vec<&'a str>,
}

impl<'a> FunctionScope<'a> {
    pub fn declare(&mut self, name: &'a str) -> Slot {
        self.locals.push(Local::default());
        self.visible.entry(name).or_default().push(self.locals.len() - 1);
        self.declared.push(name);
        self.locals.len() - 1
    }

    pub fn find(&mut self, name: &str) -> Option<Slot> {
        let slot = *self.visible.get(name)?.last()?;
        self.locals[slot].is_captured |= slot < self.closure_start;
        Some(slot)
    }

    /// `:=` assigns to a variable that the same block already has.
    pub fn declare_or_reuse(&mut self, name: &'a str) -> Slot {
        match self.visible.get(name).and_then(|slots| slots.last()).filter(|slot| **slot >= self.block_start) {
            Some(&slot) => {
                self.locals[slot].changes = true;
                slot
            }
            None => self.declare(name),
        }
    }
}

impl<'a> Reader<'a> {
    pub fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn field_text(&self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |field| self.source(field))
    }

    pub fn unquoted(&self, node: Node) -> Name {
        self.source(node).trim_matches(['"', '`']).into()
    }

    /// Reads in a block of its own, whose names go out of scope afterwards.
    pub fn in_block<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer_start = std::mem::replace(&mut self.scope.block_start, self.scope.locals.len());
        let outer_names = self.scope.declared.len();
        let result = read(self);
        for name in self.scope.declared.split_off(outer_names) {
            self.scope.visible.entry(name).or_default().pop();
        }
        self.scope.block_start = outer_start;
        result
    }

    /// Reads one level down. None, with the line noted as unread, if that is too deep.
    pub fn nested<T>(&mut self, node: Node, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= limits::GO_DEPTH {
            self.file.unread.get_or_insert(line(node));
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        Some(result)
    }
}
