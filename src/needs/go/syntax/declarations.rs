//! Reads imports, types, functions and package variables.

use tree_sitter::Node;

use super::reader::{Reader, children, fields, items, line};
use super::{
    Body, Expression, Field, Function, FunctionKind, Import, Name, ResourceMarkers, Shape, Statement, Type,
    TypeDeclaration, Variable,
};

/// The `var_spec`s, `const_spec`s or `import_spec`s of a declaration, with or without parentheses.
pub fn specs(declaration: Node) -> Vec<Node> {
    let unwrap = |node: Node<'_>| node.kind().ends_with("_list");
    children(declaration).into_iter().flat_map(|node| if unwrap(node) { children(node) } else { vec![node] }).collect()
}

impl<'a> Reader<'a> {
    pub fn declarations(&mut self, parent: Node<'a>) {
        let mut markers = ResourceMarkers::default();
        for node in parent.named_children(&mut parent.walk()) {
            self.scope = Default::default();
            match node.kind() {
                "comment" => {
                    markers.read(self.source(node));
                    continue;
                }
                "package_clause" => self.file.package = node.named_child(0).map_or("", |name| self.source(name)).into(),
                "import_declaration" => specs(node).into_iter().for_each(|spec| self.import(spec)),
                "function_declaration" | "method_declaration" => self.function(node),
                "type_declaration" => self.type_declaration(node, &markers),
                "var_declaration" => self.globals(node, &FunctionKind::Variable),
                "const_declaration" => self.globals(node, &FunctionKind::Constant),
                "ERROR" => _ = self.nested(node, |reader| reader.declarations(node)),
                _ => {}
            }
            markers = ResourceMarkers::default();
        }
    }

    fn import(&mut self, spec: Node) {
        let Some(path) = spec.child_by_field_name("path") else { return };
        let alias = spec.child_by_field_name("name").map(|name| self.source(name).into());
        self.file.imports.push(Import { alias, path: self.unquoted(path), line: line(spec) });
    }

    fn globals(&mut self, declaration: Node<'a>, kind: &FunctionKind) {
        for spec in specs(declaration) {
            let values = items(spec, "value");
            for (index, name) in fields(spec, "name").into_iter().enumerate() {
                self.scope = Default::default();
                let results = vec![Variable { slot: self.scope.declare(""), declared: self.field_type(spec, "type") }];
                let value = values.get(index).map(|value| self.expression(*value));
                // `var _ Interface = &T{}` only asks the compiler a question.
                if self.source(name) == "_" && !matches!(value, Some(Expression::Call(_))) {
                    continue;
                }
                let statements = vec![Statement::Return(value.into_iter().collect())];
                self.finish(self.source(name), kind.clone(), Body { results, statements, ..Body::default() });
            }
        }
    }

    fn function(&mut self, node: Node<'a>) {
        self.type_parameters(node);
        let receiver = items(node, "receiver").first().and_then(|it| it.child_by_field_name("type"));
        let kind = receiver.map_or(FunctionKind::Function, |receiver| FunctionKind::Method(self.receiver(receiver)));
        let body = self.body(node);
        self.finish(self.field_text(node, "name"), kind, body);
    }

    fn finish(&mut self, name: &str, kind: FunctionKind, body: Body) {
        let (type_parameters, locals) = (self.scope.type_parameters, std::mem::take(&mut self.scope.locals));
        self.file.functions.push(Function { name: name.into(), kind, type_parameters, body, locals });
    }

    fn type_parameters(&mut self, node: Node<'a>) {
        for name in items(node, "type_parameters").into_iter().flat_map(|parameter| fields(parameter, "name")) {
            self.scope.type_parameters = self.scope.declare(self.source(name)) + 1;
        }
    }

    /// The name of a receiver's type. Declares its type parameters.
    fn receiver(&mut self, node: Node<'a>) -> Name {
        let text = self.source(node).trim_matches(['*', ' ', '(', ')', ']']);
        let mut parts = text.split(['[', ',']).map(str::trim);
        let name = parts.next().unwrap_or_default();
        for parameter in parts {
            self.scope.type_parameters = self.scope.declare(parameter) + 1;
        }
        name.into()
    }

    pub fn body(&mut self, node: Node<'a>) -> Body {
        let lists = [items(node, "receiver"), items(node, "parameters")].concat();
        let is_variadic = lists.last().is_some_and(|last| last.kind() == "variadic_parameter_declaration");
        // A parameter may take the name of the package that a later type comes from.
        let (parameters, results) = (self.typed_names(&lists), self.results(node));
        let mut declare = |(name, declared)| Variable { slot: self.scope.declare(name), declared };
        let parameters = parameters.into_iter().map(&mut declare).collect();
        let results = results.into_iter().map(&mut declare).collect();
        let mut statements = Vec::new();
        items(node, "body").into_iter().for_each(|child| self.statement(child, &mut statements));
        Body { parameters, is_variadic, results, statements }
    }

    fn results(&mut self, function: Node<'a>) -> Vec<(&'a str, Type)> {
        match function.child_by_field_name("result") {
            Some(list) if list.kind() == "parameter_list" => self.typed_names(&children(list)),
            Some(single) => vec![("", self.type_of(single))],
            None => Vec::new(),
        }
    }

    fn typed_names(&mut self, declarations: &[Node<'a>]) -> Vec<(&'a str, Type)> {
        let mut variables = Vec::new();
        for &declaration in declarations {
            let declared = self.field_type(declaration, "type");
            let names = fields(declaration, "name");
            variables.extend(names.iter().map(|name| (self.source(*name), declared.clone())));
            if names.is_empty() {
                variables.push(("", declared));
            }
        }
        variables
    }

    pub fn type_declaration(&mut self, declaration: Node<'a>, markers: &ResourceMarkers) {
        for spec in children(declaration) {
            let Some(definition) = spec.child_by_field_name("type") else { continue };
            if spec.child_by_field_name("type_parameters").is_some() && self.scope.locals.is_empty() {
                self.type_parameters(spec);
            }
            let shape = match definition.kind() {
                "struct_type" => self.struct_shape(definition),
                "interface_type" => self.interface_shape(definition),
                _ if spec.kind() == "type_alias" => Shape::Alias(self.type_of(definition)),
                _ => Shape::Defined(self.type_of(definition)),
            };
            let name = self.field_text(spec, "name").into();
            self.file.types.push(TypeDeclaration { name, shape, markers: markers.clone() });
        }
    }

    fn struct_shape(&mut self, node: Node<'a>) -> Shape {
        let mut all = Vec::new();
        for declaration in children(node).into_iter().flat_map(children) {
            let has_tag = declaration.child_by_field_name("tag").is_some();
            for (name, declared) in self.typed_names(&[declaration]) {
                let (name, is_embedded) = match &declared {
                    Type::Named { name: type_name, .. } if name.is_empty() => (type_name.clone(), true),
                    _ => (name.into(), false),
                };
                all.push(Field { name, declared, is_embedded, has_tag });
            }
        }
        Shape::Struct(all)
    }

    fn interface_shape(&mut self, node: Node<'a>) -> Shape {
        let (mut methods, mut embedded) = (Vec::new(), Vec::new());
        for element in children(node) {
            if element.kind() == "method_elem" {
                let results = self.results(element).into_iter().map(|(_, declared)| declared).collect();
                methods.push((self.field_text(element, "name").into(), results));
            } else {
                embedded.push(self.type_of(element));
            }
        }
        Shape::Interface { methods, embedded }
    }

    pub fn field_type(&mut self, node: Node<'a>, field: &str) -> Type {
        node.child_by_field_name(field).map(|child| self.type_of(child)).unwrap_or_default()
    }

    pub fn type_of(&mut self, node: Node<'a>) -> Type {
        self.nested(node, |reader| reader.unnested_type(node)).unwrap_or_default()
    }

    fn unnested_type(&mut self, node: Node<'a>) -> Type {
        let named = |qualifier: Option<&str>, name: &str| Type::Named {
            qualifier: qualifier.map(Name::from),
            name: name.into(),
            arguments: Vec::new(),
            is_pointer: false,
        };
        let mut read = match node.kind() {
            "type_identifier" => match self.scope.find(self.source(node)) {
                Some(slot) if slot < self.scope.type_parameters => Type::Parameter(slot),
                _ => named(None, self.source(node)),
            },
            "qualified_type" => named(Some(self.field_text(node, "package")), self.field_text(node, "name")),
            "pointer_type" | "parenthesized_type" | "type_elem" => {
                node.named_child(0).map(|inner| self.type_of(inner)).unwrap_or_default()
            }
            "slice_type" | "array_type" | "implicit_length_array_type" => self.field_type(node, "element"),
            "map_type" | "channel_type" => self.field_type(node, "value"),
            "generic_type" => self.field_type(node, "type"),
            "struct_type" if node.named_child(0).is_some_and(|list| list.named_child_count() > 0) => {
                let name = format!("struct at {}:{}", self.file.path, node.start_byte());
                // Each element of a table has the table's type.
                if self.anonymous_structs.insert(node.start_byte()) {
                    let (name, shape) = (name.as_str().into(), self.struct_shape(node));
                    self.file.types.push(TypeDeclaration { name, shape, markers: Default::default() });
                }
                named(None, &name)
            }
            _ => Type::Other,
        };
        if let Type::Named { arguments, is_pointer, .. } = &mut read {
            *is_pointer |= node.kind() == "pointer_type";
            arguments.extend(items(node, "type_arguments").into_iter().map(|argument| self.type_of(argument)));
        }
        read
    }
}
