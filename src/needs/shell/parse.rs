//! From tree-sitter's tree to statements.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

use super::mask::{HereDocument, mask};
use super::syntax::{Assigned, Assignment, Command, Part, Parts, Piece, Redirect, Statement};
use super::words::Mode;
use crate::limits;

/// Scripts that one thread keeps parsed.
const KEPT_SCRIPTS: usize = 32;

/// Parses a script that lies `depth` levels deep. Most variants of a chart have the same scripts.
pub fn parse_once(text: &str, depth: usize) -> Rc<Statement> {
    thread_local!(static PARSED: RefCell<HashMap<(String, usize), Rc<Statement>>> = RefCell::default());
    PARSED.with_borrow_mut(|parsed| {
        if parsed.len() > KEPT_SCRIPTS {
            parsed.clear();
        }
        parsed
            .entry((text.to_owned(), depth))
            .or_insert_with(|| Rc::new(parse(&text.replace("\r\n", "\n"), 0, depth)))
            .clone()
    })
}

/// Parses a script that starts at `row` of its file.
pub fn parse(text: &str, row: usize, depth: usize) -> Statement {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the library");
    let text = &format!("{text}\n");
    let (masked, documents) = mask(text);
    let Some(tree) = parser.parse(masked, None) else { return Statement::Unreadable(row) };
    let mut reader = Reader { text, row, depth, substitutions: HashMap::new(), documents };
    let mut first_error = None;
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        // A here-document that the mask has left is one whose end it did not find.
        if node.is_error() || node.is_missing() || node.kind() == "heredoc_redirect" {
            first_error = first_error.or(Some(reader.row_of(node)));
        } else if matches!(node.kind(), "command_substitution" | "process_substitution") {
            let blanks = reader.source(node).len() - reader.source(node).trim_start().len();
            reader.substitutions.insert(node.start_byte() + blanks, node);
        }
        pending.extend(children(node).into_iter().rev());
    }
    let script = reader.statement(tree.root_node());
    Statement::Sequence(first_error.map(Statement::Unreadable).into_iter().chain([script]).collect())
}

pub struct Reader<'a> {
    pub text: &'a str,
    pub row: usize,
    pub depth: usize,
    /// By first byte. Only the grammar knows where one ends.
    pub substitutions: HashMap<usize, Node<'a>>,
    documents: HashMap<usize, HereDocument>,
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

fn field<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

impl<'a> Reader<'a> {
    fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn row_of(&self, node: Node) -> usize {
        self.row + node.start_position().row
    }

    /// The statements among the children of `node`.
    pub fn block(&mut self, node: Node<'a>) -> Statement {
        self.sequence(&children(node))
    }

    fn sequence(&mut self, nodes: &[Node<'a>]) -> Statement {
        let mut statements = Vec::new();
        for &node in nodes {
            if node.kind() == "&" {
                let background = statements.pop().map(|last| Statement::Subshell(Box::new(last)));
                statements.extend(background);
            } else if node.is_named() && node.kind() != "comment" {
                statements.push(self.statement(node));
            }
        }
        Statement::Sequence(statements)
    }

    fn statement(&mut self, node: Node<'a>) -> Statement {
        if self.depth >= limits::SCRIPT_DEPTH {
            return Statement::Unreadable(self.row_of(node));
        }
        self.depth += 1;
        let statement = self.lower(node);
        self.depth -= 1;
        statement
    }

    fn lower(&mut self, node: Node<'a>) -> Statement {
        let source = self.source(node);
        match node.kind() {
            "compound_statement" if source.starts_with("((") => {
                Statement::Arithmetic(self.arithmetic(node.byte_range()))
            }
            "program" | "compound_statement" | "do_group" | "ERROR" => self.block(node),
            "command" | "declaration_command" | "unset_command" | "variable_assignments" => {
                self.command(node, children(node))
            }
            "variable_assignment" => self.command(node, vec![node]),
            "test_command" => {
                let brackets = if source.starts_with("[[") { 2 } else { 1 };
                let inside = node.start_byte() + brackets..node.end_byte().saturating_sub(brackets);
                Statement::Test { words: self.words(inside), extended: brackets == 2 }
            }
            "list" => self.list(node),
            "pipeline" => {
                let stages = children(node).into_iter().filter(|stage| stage.is_named() && stage.kind() != "comment");
                stages.map(|stage| self.statement(stage)).reduce(pipe).unwrap_or(Statement::Sequence(Vec::new()))
            }
            "negated_command" => Statement::Not(Box::new(self.sole(node))),
            "subshell" => Statement::Subshell(Box::new(self.block(node))),
            "redirected_statement" | "file_redirect" => self.redirected(node),
            "if_statement" => self.conditional(node),
            "case_statement" => {
                let subject = self.words_of(field(node, "value")).pop().unwrap_or_default();
                let items = children(node).into_iter().filter(|item| item.kind() == "case_item");
                Statement::Case(subject, items.map(|item| self.case_item(item)).collect())
            }
            "for_statement" => self.for_loop(node),
            "while_statement" | "c_style_for_statement" => self.while_loop(node),
            "function_definition" => {
                let name = node.child_by_field_name("name").map_or("", |name| self.source(name));
                Statement::Function(name.to_owned(), Rc::new(self.sequence(&field(node, "body"))))
            }
            _ => Statement::Sequence(Vec::new()),
        }
    }

    fn sole(&mut self, node: Node<'a>) -> Statement {
        node.named_child(0).map_or(Statement::Sequence(Vec::new()), |child| self.statement(child))
    }

    /// A long list nests to the left, so this walks down it rather than recursing.
    fn list(&mut self, mut node: Node<'a>) -> Statement {
        let mut rest = Vec::new();
        while node.kind() == "list" {
            let parts = children(node);
            let (Some(&left), Some(&right)) = (parts.first(), parts.last()) else { break };
            rest.push((parts.iter().any(|part| part.kind() == "&&"), right));
            node = left;
        }
        let first = self.statement(node);
        rest.into_iter().rev().fold(first, |left, (on_success, right)| chain(left, on_success, self.statement(right)))
    }

    fn conditional(&mut self, node: Node<'a>) -> Statement {
        let is_clause = |node: &Node| matches!(node.kind(), "elif_clause" | "else_clause");
        let (clauses, own): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_clause);
        let arm = |nodes: Vec<Node<'a>>| {
            let (condition, body) = nodes.split_at(nodes.iter().position(|node| node.kind() == "then").unwrap_or(0));
            (self.sequence(condition), self.sequence(body))
        };
        Statement::If([own].into_iter().chain(clauses.into_iter().map(children)).map(arm).collect())
    }

    fn case_item(&mut self, item: Node<'a>) -> (Vec<Parts>, Statement) {
        let nodes = children(item);
        let body = nodes.iter().position(|node| node.kind() == ")").unwrap_or(0);
        (self.words_of(field(item, "value")), self.sequence(&nodes[body..]))
    }

    fn for_loop(&mut self, node: Node<'a>) -> Statement {
        let variable = node.child_by_field_name("variable").map_or("", |name| self.source(name)).to_owned();
        let mut items = self.words_of(field(node, "value"));
        if items.is_empty() {
            let all = super::syntax::Parameter { name: "@".into(), ..Default::default() };
            items.push(vec![Piece { part: Part::Parameter(all), quoted: true }]);
        }
        Statement::For { variable, items, body: Box::new(self.sequence(&field(node, "body"))) }
    }

    fn while_loop(&mut self, node: Node<'a>) -> Statement {
        let body = field(node, "body");
        let condition = match node.child(0).map(|keyword| keyword.kind()) {
            Some("while") => self.sequence(&field(node, "condition")),
            Some("until") => Statement::Not(Box::new(self.sequence(&field(node, "condition")))),
            _ => {
                let header = node.start_byte()..body.first().map_or(node.end_byte(), Node::start_byte);
                Statement::Arithmetic(self.arithmetic(header))
            }
        };
        Statement::While { condition: Box::new(condition), body: Box::new(self.sequence(&body)) }
    }

    fn command(&mut self, node: Node<'a>, parts: Vec<Node<'a>>) -> Statement {
        let declares = node.kind() == "declaration_command";
        let mut command = Command { declares, row: self.row_of(node), ..Command::default() };
        let (mut words, mut redirects) = (Vec::new(), Vec::new());
        for part in parts {
            match part.kind() {
                "variable_assignment" => command.assignments.push(self.assignment(part)),
                "file_redirect" | "herestring_redirect" => self.redirect(part, &mut redirects, &mut words),
                // `time ( ... )`
                "subshell" => return self.statement(part),
                "comment" => {}
                _ => words.push(part),
            }
        }
        command.words = self.words_of(words);
        attach(Statement::Command(command), redirects, Vec::new())
    }

    fn assignment(&mut self, node: Node<'a>) -> Assignment {
        let target = node.child_by_field_name("name").map_or("", |name| self.source(name));
        let appends = self.source(node).get(target.len()..).is_some_and(|rest| rest.starts_with('+'));
        let text = node.start_byte() + target.len() + 1 + usize::from(appends)..node.end_byte();
        let value = match node.child_by_field_name("value").filter(|value| value.kind() == "array") {
            Some(array) => {
                let items = children(array).into_iter().filter(|item| item.is_named() && item.kind() != "comment");
                Assigned::Array(self.words_of(items.collect()))
            }
            None if target.contains('[') => Assigned::Element(self.word(text, Mode::Bare)),
            None => Assigned::Scalar(self.word(text, Mode::Bare)),
        };
        Assignment { name: target.split('[').next().unwrap_or_default().to_owned(), appends, value }
    }

    fn redirected(&mut self, node: Node<'a>) -> Statement {
        let body = node.child_by_field_name("body");
        let bare = Statement::Command(Command { row: self.row_of(node), ..Command::default() });
        let statement = body.map_or(bare, |body| self.statement(body));
        let (mut redirects, mut words) = (Vec::new(), Vec::new());
        let parts = if node.kind() == "file_redirect" { vec![node] } else { children(node) };
        for part in parts.into_iter().filter(|part| Some(*part) != body) {
            self.redirect(part, &mut redirects, &mut words);
        }
        attach(statement, redirects, self.words_of(words))
    }

    /// The grammar takes the arguments after a redirection for further targets; they go to `words`.
    fn redirect(&mut self, node: Node<'a>, redirects: &mut Vec<Redirect>, words: &mut Vec<Node<'a>>) {
        let parts = children(node);
        let Some(at) = parts.iter().position(|part| !part.is_named()) else { return };
        let Some(&target) = parts.get(at + 1) else { return };
        if node.kind() == "heredoc_redirect" {
            return redirects.push(Redirect::Text(vec![Piece { part: Part::Unknown, quoted: true }]));
        }
        words.extend(&parts[at + 2..]);
        if let Some(HereDocument { body, is_literal, strips_tabs }) = self.documents.remove(&parts[at].start_byte()) {
            let mut text = self.word(body, if is_literal { Mode::Literal } else { Mode::Document });
            if strips_tabs {
                strip_tabs(&mut text);
            }
            return redirects.push(Redirect::Text(text));
        }
        let mut path = self.word(target.byte_range(), Mode::Bare);
        let descriptor = node.child_by_field_name("descriptor").map(|descriptor| self.source(descriptor));
        match (descriptor, parts[at].kind()) {
            (Some("2"), _) if self.source(target) == "/dev/null" => redirects.push(Redirect::Mute),
            (None | Some("0"), "<") => redirects.push(Redirect::Read(path)),
            (None | Some("0"), "<<<") => {
                path.push(Piece { part: Part::Text("\n".into()), quoted: true });
                redirects.push(Redirect::Text(path));
            }
            (None | Some("1"), operator) if operator.contains('>') => {
                redirects.push(Redirect::Write { path, appends: operator.ends_with(">>") });
            }
            _ => {}
        }
    }

    /// The grammar splits some words in two, so nodes that touch are read as one.
    fn words_of(&mut self, nodes: Vec<Node<'a>>) -> Vec<Parts> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for node in nodes {
            match ranges.last_mut().filter(|last| last.end == node.start_byte()) {
                Some(last) => last.end = node.end_byte(),
                None => ranges.push(node.byte_range()),
            }
        }
        ranges.into_iter().flat_map(|range| self.words(range)).collect()
    }
}

fn strip_tabs(document: &mut Parts) {
    for (index, piece) in document.iter_mut().enumerate() {
        if let Part::Text(text) = &mut piece.part {
            let lines = text.split_inclusive('\n').enumerate();
            *text = lines
                .map(|(row, line)| if index + row == 0 || row > 0 { line.trim_start_matches('\t') } else { line })
                .collect();
        }
    }
}

fn links(statement: Statement) -> Vec<(bool, Statement)> {
    match statement {
        Statement::Chain(links) => links,
        other => vec![(true, other)],
    }
}

fn chain(left: Statement, on_success: bool, right: Statement) -> Statement {
    let (mut left, mut right) = (links(left), links(right));
    right.iter_mut().take(1).for_each(|link| link.0 = on_success);
    left.append(&mut right);
    Statement::Chain(left)
}

/// Joins two stages. Around a redirection the grammar lets `&&` bind tighter than `|`; this undoes that.
fn pipe(left: Statement, right: Statement) -> Statement {
    let stages = |statement| match statement {
        Statement::Pipeline(stages) => stages,
        other => vec![other],
    };
    match (left, right) {
        (Statement::Not(left), right) if !matches!(right, Statement::Chain(_)) => {
            Statement::Not(Box::new(pipe(*left, right)))
        }
        (left, right) if matches!(left, Statement::Chain(_)) || matches!(right, Statement::Chain(_)) => {
            let (mut left, mut right) = (links(left), links(right).into_iter());
            let joined = left.pop().zip(right.next()).map(|((flag, last), (_, first))| (flag, pipe(last, first)));
            left.extend(joined.into_iter().chain(right));
            Statement::Chain(left)
        }
        (left, right) => {
            let mut all = stages(left);
            all.extend(stages(right));
            Statement::Pipeline(all)
        }
    }
}

/// Gives redirections, and the words after them, to the last command. The grammar gives them to the whole list.
fn attach(statement: Statement, mut redirects: Vec<Redirect>, words: Vec<Parts>) -> Statement {
    match statement {
        Statement::Chain(mut links) => {
            let last = links.pop().map(|(flag, last)| (flag, attach(last, redirects, words)));
            Statement::Chain(links.into_iter().chain(last).collect())
        }
        Statement::Pipeline(mut stages) => {
            let last = stages.pop().map(|last| attach(last, redirects, words));
            Statement::Pipeline(stages.into_iter().chain(last).collect())
        }
        Statement::Not(inner) => Statement::Not(Box::new(attach(*inner, redirects, words))),
        Statement::Redirected(inner, mut earlier) => {
            earlier.append(&mut redirects);
            attach(*inner, earlier, words)
        }
        mut other => {
            if let Statement::Command(command) = &mut other {
                command.words.extend(words);
            }
            if redirects.is_empty() { other } else { Statement::Redirected(Box::new(other), redirects) }
        }
    }
}
