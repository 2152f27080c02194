//! Reads expressions.

use tree_sitter::Node;

use super::reader::{Reader, children, items, line};
use super::{Call, Element, Expression, Literal, Operator, Type};

/// No name of a group, resource, namespace or flag is longer.
const LONGEST_NAME: usize = 253;

impl<'a> Reader<'a> {
    pub fn expressions(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<Expression> {
        nodes.into_iter().map(|node| self.expression(node)).collect()
    }

    pub fn field(&mut self, node: Node<'a>, name: &str) -> Expression {
        node.child_by_field_name(name).map_or(Expression::Other(Vec::new()), |child| self.expression(child))
    }

    pub fn expression(&mut self, node: Node<'a>) -> Expression {
        self.nested(node, |reader| reader.unnested_expression(node)).unwrap_or(Expression::Other(Vec::new()))
    }

    fn unnested_expression(&mut self, node: Node<'a>) -> Expression {
        match node.kind() {
            "nil" => Expression::Nil,
            "true" => Expression::Bool(true),
            "false" => Expression::Bool(false),
            "identifier" | "type_identifier" => self.name(self.source(node)),
            "interpreted_string_literal" | "raw_string_literal" => self.string(node),
            "int_literal" if self.source(node).len() == 1 => Expression::Text(self.source(node).into()),
            "selector_expression" => {
                Expression::Select(Box::new(self.field(node, "operand")), self.field_text(node, "field").into())
            }
            // The grammar cannot tell `a.b[c](d)` from a conversion to a generic type.
            "qualified_type" => {
                let package = self.name(self.field_text(node, "package"));
                Expression::Select(Box::new(package), self.field_text(node, "name").into())
            }
            "index_expression" => {
                Expression::Index(Box::new(self.field(node, "operand")), vec![self.field(node, "index")])
            }
            "generic_type" => self.with_type_arguments(node, "type"),
            "type_instantiation_expression" => {
                let generic = Box::new(self.field(node, "type"));
                Expression::Index(generic, self.expressions(children(node).into_iter().skip(1)))
            }
            "slice_expression" => self.field(node, "operand"),
            "call_expression" => self.call(node),
            "type_conversion_expression" if self.is_kind(node, "type", "generic_type") => {
                let (function, arguments) = (self.field(node, "type"), vec![self.field(node, "operand")]);
                Expression::Call(Box::new(Call { function, arguments, line: line(node) }))
            }
            "type_assertion_expression" | "type_conversion_expression" => {
                Expression::Cast(Box::new(self.field(node, "operand")), self.field_type(node, "type"))
            }
            "composite_literal" => match node.child_by_field_name("body") {
                Some(body) => self.literal(node.child_by_field_name("type"), body),
                None => Expression::Other(Vec::new()),
            },
            "func_literal" => self.closure(node),
            "unary_expression" => self.unary(node),
            "binary_expression" => self.binary(node),
            "parenthesized_expression" | "variadic_argument" | "type_elem" => {
                self.expressions(children(node)).pop().unwrap_or(Expression::Nil)
            }
            kind if kind.ends_with("_type") => Expression::Type(self.type_of(node)),
            _ => Expression::Other(self.expressions(children(node))),
        }
    }

    fn is_kind(&self, node: Node, field: &str, kind: &str) -> bool {
        node.child_by_field_name(field).is_some_and(|child| child.kind() == kind)
    }

    fn name(&mut self, name: &str) -> Expression {
        self.scope.find(name).map_or_else(|| Expression::Name(name.into()), Expression::Local)
    }

    fn string(&self, node: Node) -> Expression {
        if node.byte_range().len() > LONGEST_NAME + 2 {
            return Expression::Other(Vec::new());
        }
        Expression::Text(self.unquoted(node))
    }

    fn with_type_arguments(&mut self, node: Node<'a>, field: &str) -> Expression {
        let (generic, arguments) = (self.field(node, field), self.expressions(items(node, "type_arguments")));
        if arguments.is_empty() { generic } else { Expression::Index(Box::new(generic), arguments) }
    }

    fn call(&mut self, node: Node<'a>) -> Expression {
        let function = self.with_type_arguments(node, "function");
        let arguments = self.expressions(items(node, "arguments"));
        // In a chain over several lines, the call is where its own parenthesis opens.
        let line = line(node.child_by_field_name("arguments").unwrap_or(node));
        Expression::Call(Box::new(Call { function, arguments, line }))
    }

    fn closure(&mut self, node: Node<'a>) -> Expression {
        let outer_start = std::mem::replace(&mut self.scope.closure_start, self.scope.locals.len());
        let body = self.in_block(|reader| reader.body(node));
        self.scope.closure_start = outer_start;
        self.scope.closures += 1;
        Expression::Closure(self.scope.closures, Box::new(body))
    }

    fn unary(&mut self, node: Node<'a>) -> Expression {
        match (self.field_text(node, "operator"), node.child_by_field_name("operand")) {
            ("&", Some(operand)) => Expression::Address(Box::new(self.changed(operand))),
            ("*", _) => self.field(node, "operand"),
            ("<-", _) => Expression::Index(Box::new(self.field(node, "operand")), Vec::new()),
            ("!", _) => Expression::Not(Box::new(self.field(node, "operand"))),
            _ => Expression::Other(vec![self.field(node, "operand")]),
        }
    }

    fn binary(&mut self, node: Node<'a>) -> Expression {
        let operator = match self.field_text(node, "operator") {
            "&&" => Operator::And,
            "||" => Operator::Or,
            "==" => Operator::Equal,
            "!=" => Operator::NotEqual,
            ">" if self.field_text(node, "right") == "0" && self.field_text(node, "left").starts_with("len(") => {
                Operator::NotEqual
            }
            _ => return self.arithmetic(node),
        };
        Expression::Binary(operator, Box::new(self.field(node, "left")), Box::new(self.field(node, "right")))
    }

    /// Reads `a + b + c` in a loop, since generated code joins thousands of strings that way.
    fn arithmetic(&mut self, mut node: Node<'a>) -> Expression {
        let mut operands = Vec::new();
        while let Some(left) = node.child_by_field_name("left").filter(|_| node.kind() == "binary_expression") {
            operands.push(self.field(node, "right"));
            node = left;
        }
        operands.push(self.expression(node));
        Expression::Other(operands)
    }

    /// `written` is the literal's type, or the element type of the literal around it.
    fn literal(&mut self, written: Option<Node<'a>>, body: Node<'a>) -> Expression {
        let inner = written.and_then(|it| it.child_by_field_name("element").or(it.child_by_field_name("value")));
        let key_type = written.and_then(|it| it.child_by_field_name("key"));
        let mut elements = Vec::new();
        for element in children(body) {
            let key = element.child_by_field_name("key").and_then(|key| key.named_child(0));
            let is_name =
                |key: &Node| key.kind().ends_with("string_literal") || (inner.is_none() && key.kind() == "identifier");
            let value = element.child_by_field_name("value").unwrap_or(element).named_child(0);
            elements.push(Element {
                name: key.filter(is_name).map(|key| self.unquoted(key)),
                key: key.filter(|key| !is_name(key)).map(|key| self.element(key_type, key)),
                value: value.map_or(Expression::Nil, |value| self.element(inner, value)),
            });
        }
        let declared = written.map_or(Type::Other, |written| self.type_of(written));
        match inner {
            Some(_) => Expression::Collection(declared, elements),
            None => Expression::Literal(Box::new(Literal { declared, elements, line: line(body) })),
        }
    }

    fn element(&mut self, implied: Option<Node<'a>>, node: Node<'a>) -> Expression {
        if node.kind() != "literal_value" {
            return self.expression(node);
        }
        self.nested(node, |reader| reader.literal(implied, node)).unwrap_or(Expression::Nil)
    }
}
