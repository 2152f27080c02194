//! Reads statements.

use tree_sitter::Node;

use super::declarations::specs;
use super::reader::{Reader, children, fields, items, line};
use super::{Block, Expression, Statement, Variable};

impl<'a> Reader<'a> {
    pub fn statement(&mut self, node: Node<'a>, into: &mut Block) {
        self.nested(node, |reader| reader.unnested_statement(node, into));
    }

    fn unnested_statement(&mut self, node: Node<'a>, into: &mut Block) {
        match node.kind() {
            "statement_list" | "expression_statement" | "go_statement" | "defer_statement" | "for_clause" | "ERROR" => {
                children(node).into_iter().for_each(|child| self.statement(child, into));
            }
            "block" => self.in_block(|reader| children(node).into_iter().for_each(|it| reader.statement(it, into))),
            "labeled_statement" => {
                into.push(Statement::Label);
                children(node).into_iter().skip(1).for_each(|child| self.statement(child, into));
            }
            "short_var_declaration" | "assignment_statement" | "receive_statement" | "range_clause" => {
                into.extend([Statement::Line(line(node)), self.assignment(node)]);
            }
            "send_statement" => {
                let (channel, value) = (self.field(node, "channel"), self.field(node, "value"));
                into.push(Statement::Assign(vec![Expression::Index(Box::new(channel), Vec::new())], vec![value]));
            }
            "var_declaration" | "const_declaration" => specs(node).into_iter().for_each(|it| self.variables(it, into)),
            "type_declaration" => self.type_declaration(node, &Default::default()),
            "return_statement" => {
                into.push(Statement::Return(self.expressions(children(node).into_iter().flat_map(children))));
            }
            "break_statement" | "continue_statement" | "goto_statement" => into.push(Statement::Jump),
            "if_statement" => self.in_block(|reader| reader.if_statement(node, into)),
            "for_statement" => into.push(Statement::Maybe(self.block(children(node)))),
            "select_statement" => {
                into.extend(children(node).into_iter().map(|case| Statement::Maybe(self.block(children(case)))));
            }
            "expression_switch_statement" => self.in_block(|reader| reader.switch(node, into)),
            "type_switch_statement" => self.in_block(|reader| reader.type_switch(node, into)),
            "inc_statement" | "dec_statement" | "empty_statement" | "fallthrough_statement" => {}
            _ => into.push(Statement::Evaluate(self.expression(node))),
        }
    }

    fn block(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Block {
        let mut block = Vec::new();
        self.in_block(|reader| nodes.into_iter().for_each(|node| reader.statement(node, &mut block)));
        block
    }

    fn assignment(&mut self, node: Node<'a>) -> Statement {
        let operator = node.children(&mut node.walk()).find(|child| !child.is_named()).map_or("", |it| it.kind());
        let mut values = match node.child_by_field_name("right") {
            Some(list) if list.kind() == "expression_list" => self.expressions(children(list)),
            single => self.expressions(single),
        };
        let mut targets = Vec::new();
        for target in items(node, "left") {
            targets.push(match operator {
                ":=" => Expression::Local(self.scope.declare_or_reuse(self.source(target))),
                _ => self.changed(target),
            });
        }
        if node.kind() == "range_clause" {
            return Self::range(targets, values.pop().unwrap_or(Expression::Nil));
        }
        if !matches!(operator, ":=" | "=" | "") {
            values = vec![Expression::Other(values)];
        }
        Statement::Assign(targets, values)
    }

    /// A collection holds its keys and its elements alike, so both variables get the same values.
    fn range(mut targets: Vec<Expression>, collection: Expression) -> Statement {
        let element = Expression::Index(Box::new(collection), Vec::new());
        let Some(&Expression::Local(first)) = targets.first().filter(|_| targets.len() == 2) else {
            return Statement::Assign(targets, vec![element]);
        };
        let second = Statement::Assign(targets.split_off(1), vec![Expression::Local(first)]);
        Statement::If(Expression::Bool(true), vec![Statement::Assign(targets, vec![element]), second], Vec::new())
    }

    /// Reads something that is written to.
    pub fn changed(&mut self, node: Node<'a>) -> Expression {
        let target = self.expression(node);
        let mut inner = &target;
        while let Expression::Index(collection, _) = inner {
            inner = collection;
        }
        if let Expression::Local(slot) = inner {
            self.scope.locals[*slot].changes = true;
        }
        target
    }

    fn variables(&mut self, spec: Node<'a>, into: &mut Block) {
        let (declared, values) = (self.field_type(spec, "type"), self.expressions(items(spec, "value")));
        let slots: Vec<_> =
            fields(spec, "name").into_iter().map(|name| self.scope.declare(self.source(name))).collect();
        if values.len() == 1 && slots.len() > 1 {
            return into.push(Statement::Assign(slots.into_iter().map(Expression::Local).collect(), values));
        }
        let mut values = values.into_iter();
        let declare = |slot| Statement::Declare(Variable { slot, declared: declared.clone() }, values.next());
        into.extend(slots.into_iter().map(declare));
    }

    fn initializer(&mut self, node: Node<'a>, into: &mut Block) {
        if let Some(initializer) = node.child_by_field_name("initializer") {
            self.statement(initializer, into);
        }
    }

    fn if_statement(&mut self, node: Node<'a>, into: &mut Block) {
        self.initializer(node, into);
        let condition = self.field(node, "condition");
        let then = self.block(node.child_by_field_name("consequence"));
        into.push(Statement::If(condition, then, self.block(node.child_by_field_name("alternative"))));
    }

    fn switch(&mut self, node: Node<'a>, into: &mut Block) {
        self.initializer(node, into);
        let subject = node.child_by_field_name("value").map(|value| self.expression(value));
        let mut all: Vec<_> =
            cases(node).map(|case| (self.expressions(items(case, "value")), self.case_body(case))).collect();
        // A case that another falls into can run whatever its own test says.
        if cases(node).flat_map(children).flat_map(children).any(|last| last.kind() == "fallthrough_statement") {
            all.iter_mut().for_each(|(tests, _)| *tests = vec![Expression::Other(std::mem::take(tests))]);
        }
        into.push(Statement::Switch(subject, all));
    }

    fn type_switch(&mut self, node: Node<'a>, into: &mut Block) {
        self.initializer(node, into);
        let subject = self.field(node, "value");
        let slot = self.scope.declare(self.field_text(node, "alias"));
        let mut all = Vec::new();
        for case in cases(node) {
            let types = fields(case, "type").into_iter().map(|name| self.type_of(name)).collect();
            all.push((types, self.case_body(case)));
        }
        into.push(Statement::TypeSwitch(subject, slot, all));
    }

    fn case_body(&mut self, case: Node<'a>) -> Block {
        self.block(children(case).into_iter().filter(|child| child.kind() == "statement_list"))
    }
}

fn cases(switch: Node) -> impl Iterator<Item = Node> {
    children(switch).into_iter().filter(|child| child.kind().ends_with("_case"))
}
