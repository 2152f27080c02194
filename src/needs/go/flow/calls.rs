//! Follows calls of the program's own functions.

use super::memory::Place;
use super::value::{Value, Values, join_each};
use super::{Frame, Landmark, Machine};
use crate::limits;
use crate::manifest::Location;
use crate::needs::go::behaviour::{Guard, Node, Unresolved};
use crate::needs::go::program::{FunctionId, Symbol};
use crate::needs::go::syntax::{Body, Call, Expression, FunctionKind, Type, Variable};

/// The results of a closure that are looked up.
const CLOSURE_RESULTS: usize = 4;

/// One function with one list of arguments.
pub struct Context<'a> {
    node: Node,
    results: Vec<Values<'a>>,
}

/// A call in progress.
pub struct Caller<'a> {
    pub location: Location,
    /// The kinds that it passes to parameters which would take any kind.
    pub chosen: Values<'a>,
}

impl<'a> Machine<'a> {
    pub fn call(&mut self, call: &'a Call) -> Vec<Values<'a>> {
        self.frame.line = call.line;
        let (function, type_arguments) = match &call.function {
            Expression::Index(generic, types) if self.is_generic(generic) => {
                (&**generic, types.iter().map(|argument| self.evaluate(argument)).collect())
            }
            function => (function, Vec::new()),
        };
        let symbol = self.symbol(function);
        if let (None, Expression::Select(receiver, name)) = (symbol, function) {
            return self.call_method(receiver, name, call);
        }
        let arguments = self.evaluate_list(&call.arguments);
        match symbol {
            Some(Symbol::Function(own)) if self.program.functions[own].1.kind == FunctionKind::Function => {
                self.invoke(own, arguments, type_arguments, call.line)
            }
            Some(Symbol::Foreign(package, name)) => self.call_foreign(package, name, arguments, call),
            Some(Symbol::BuiltIn(name)) => vec![self.call_built_in(name, arguments)],
            Some(Symbol::Type(own)) => {
                self.open_type(own);
                vec![self.as_own_type(arguments.into_iter().next().unwrap_or_default(), own, Vec::new())]
            }
            _ => {
                let callees = self.evaluate(function);
                match function {
                    Expression::Local(slot)
                        if *slot < self.program.functions[self.frame.function].1.type_parameters =>
                    {
                        arguments.into_iter().map(|it| if it.has_origin() { it } else { callees.clone() }).collect()
                    }
                    _ => self.call_values(&callees, &arguments, call.line),
                }
            }
        }
    }

    fn is_generic(&self, function: &'a Expression) -> bool {
        match self.symbol(function) {
            Some(Symbol::Function(own)) => self.program.functions[own].1.type_parameters > 0,
            other => other.is_some(),
        }
    }

    fn call_built_in(&mut self, name: &str, arguments: Vec<Values<'a>>) -> Values<'a> {
        let mut arguments = arguments.into_iter();
        let mut first = arguments.next().unwrap_or_default();
        match name {
            "append" => {
                arguments.for_each(|more| _ = first.join(&more));
                first.or_other()
            }
            "new" => {
                self.make(&first);
                first
            }
            "len" => super::conditions::length(&first),
            "make" | "string" | "bool" | "any" => first,
            _ => Values::unknown(),
        }
    }

    pub fn call_values(&mut self, callees: &Values<'a>, arguments: &[Values<'a>], line: usize) -> Vec<Values<'a>> {
        let mut results = Vec::new();
        for callee in callees.iter() {
            match callee {
                Value::Function(own) => {
                    let is_method = matches!(self.program.functions[own].1.kind, FunctionKind::Method(_));
                    let arguments = is_method.then(Values::unknown).into_iter().chain(arguments.iter().cloned());
                    // A field pools the functions of all its instances, so each counts only where it is named.
                    let named = self.landmark(Landmark::Function(own));
                    let node = self.guarded(Guard::Reached(named));
                    let returned = self.at(node, |machine| machine.invoke(own, arguments.collect(), Vec::new(), line));
                    join_each(&mut results, &returned);
                }
                Value::Closure(owner, index) => {
                    for (position, argument) in arguments.iter().enumerate() {
                        self.memory.write(Place::ClosureArgument(owner, index, position), argument);
                    }
                    let read = |position| self.memory.read(Place::ClosureResult(owner, index, position)).or_other();
                    join_each(&mut results, &(0..CLOSURE_RESULTS).map(read).collect::<Vec<_>>());
                }
                _ => {}
            }
        }
        // Which function a variable holds is never certain.
        results.into_iter().map(|values| if values.has_origin() { values } else { values.or_other() }).collect()
    }

    /// Follows a function that is named but not called here. Whoever gets it may call it.
    pub fn mention(&mut self, function: FunctionId, arguments: Vec<Values<'a>>) {
        self.reach(Landmark::Function(function));
        let outer = std::mem::replace(&mut self.frame.is_speculative, true);
        self.invoke(function, arguments, Vec::new(), 0);
        self.frame.is_speculative = outer;
    }

    pub fn invoke(
        &mut self,
        function: FunctionId,
        arguments: Vec<Values<'a>>,
        types: Vec<Values<'a>>,
        line: usize,
    ) -> Vec<Values<'a>> {
        let (mut locals, chosen) = self.bind(function, arguments, types);
        let mut key = (function, locals.clone());
        let count = self.pass.context_counts.get(&function).copied().unwrap_or_default();
        let is_crowded = count >= limits::GO_CONTEXTS || self.pass.steps > limits::GO_STEPS;
        if is_crowded && !self.pass.contexts.contains_key(&key) {
            self.pool(function, &mut locals, line);
            key.1.clear();
        }
        let fresh = self.pass.evaluated.len();
        let context = *self.pass.contexts.entry(key).or_insert(fresh);
        if context == fresh {
            // Until it returns, as in recursion, a function is known by its declared results.
            let (file, syntax) = self.program.functions[function];
            let results = syntax
                .body
                .results
                .iter()
                .map(|it| self.declared(Values::unknown(), &it.declared, file, &[]))
                .collect();
            let node = self.node();
            self.pass.evaluated.push(Context { node, results });
            self.pass.context_counts.insert(function, count + 1);
            if self.pass.depth > limits::GO_CALL_DEPTH {
                self.pass.postponed.push((context, function, locals));
            } else {
                self.pass.callers.push(Caller { location: self.location(line), chosen });
                self.enter(context, function, locals);
                self.pass.callers.pop();
            }
        }
        self.link(self.frame.here, self.pass.evaluated[context].node, None);
        self.pass.evaluated[context].results.clone()
    }

    /// All further callers of a function share one context, which keeps the cost linear.
    fn pool(&mut self, function: FunctionId, locals: &mut [Values<'a>], line: usize) {
        for (slot, values) in locals.iter_mut().enumerate() {
            self.memory.write(Place::Local(function, slot), values);
            *values = self.memory.read(Place::Local(function, slot)).or_other();
        }
        if self.pass.steps > limits::GO_STEPS && !std::mem::replace(&mut self.pass.is_spent, true) {
            self.unresolved_at(self.location(line.max(1)), Unresolved::Budget, self.frame.here);
        }
    }

    /// The values of a function's type parameters and parameters, and the kinds among them that the caller chose.
    fn bind(
        &mut self,
        function: FunctionId,
        mut arguments: Vec<Values<'a>>,
        mut locals: Vec<Values<'a>>,
    ) -> (Vec<Values<'a>>, Values<'a>) {
        let (file, syntax) = self.program.functions[function];
        let parameters = &syntax.body.parameters;
        while syntax.body.is_variadic && arguments.len() > parameters.len().max(1) {
            let last = arguments.pop().unwrap_or_default();
            arguments.last_mut().map(|rest| rest.join(&last));
        }
        arguments.resize(parameters.len(), Values::unknown());
        locals.resize(syntax.type_parameters, Values::unknown());
        let mut chosen = Values::default();
        for (position, (parameter, argument)) in parameters.iter().zip(&mut arguments).enumerate() {
            let is_sentence = |value| matches!(value, Value::Text(text) if text.contains([' ', '%', '\\']));
            if argument.iter().any(is_sentence) {
                *argument = argument.only(|value| !is_sentence(value)).or_other();
            }
            *argument = self.declared(std::mem::take(argument), &parameter.declared, file, &locals);
            if let Type::Parameter(slot) = parameter.declared
                && !locals[slot].has_origin()
            {
                locals[slot] = argument.clone();
            }
            if position == 0 && matches!(syntax.kind, FunctionKind::Method(_)) {
                self.bind_receiver(argument, &mut locals, &mut chosen);
            } else if self.pass.is_last && argument.iter().any(|value| self.may_name_resource(value)) {
                let fixed = self.declared(Values::unknown(), &parameter.declared, file, &[]);
                chosen.join(&argument.only(|value| !fixed.has(value)));
            }
        }
        locals.iter().for_each(|argument| _ = chosen.join(argument));
        locals.extend(arguments);
        (locals, chosen)
    }

    fn bind_receiver(&mut self, receivers: &Values<'a>, type_arguments: &mut [Values<'a>], chosen: &mut Values<'a>) {
        for receiver in receivers.iter() {
            let Value::Instance(own, tag) = receiver else { continue };
            chosen.join(&self.memory.tagged(tag));
            for (index, argument) in type_arguments.iter_mut().enumerate() {
                argument.join(&self.field(own, tag, self.program.types[own].fields().len() + index));
            }
        }
    }

    pub fn enter(&mut self, context: usize, function: FunctionId, mut locals: Vec<Values<'a>>) {
        let (file, syntax) = self.program.functions[function];
        locals.resize(syntax.locals.len(), Values::default());
        let (here, is_speculative) = (self.pass.evaluated[context].node, self.frame.is_speculative);
        let frame = Frame { function, file, here, locals, is_speculative, line: 1, ..Frame::default() };
        let outer = std::mem::replace(&mut self.frame, frame);
        self.reach(Landmark::Package(self.program.files[file].package));
        if syntax.kind == FunctionKind::Variable {
            self.zero(&syntax.body.results[0].declared);
        } else if syntax.is_code() {
            self.reach(Landmark::File(file));
        }
        self.pass.evaluated[context].results = self.run_body(&syntax.body);
        self.frame = outer;
    }

    pub fn run_body(&mut self, body: &'a Body) -> Vec<Values<'a>> {
        self.frame.result_slots = body.results.iter().map(|result| result.slot).collect();
        for result in &body.results {
            self.frame.locals[result.slot] = self.declared_here(Values::unknown(), &result.declared);
        }
        self.branch(Some(self.frame.here), &body.statements);
        let mut results = std::mem::take(&mut self.frame.results).into_iter();
        let declare =
            |it: &'a Variable| self.declared_here(results.next().unwrap_or_default().or_unknown(), &it.declared);
        body.results.iter().map(declare).collect()
    }
}
