//! Runs a template on terms, taking every branch, to find what it prints under which condition.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::Value;

use super::assets::Assets;
use super::condition::Condition;
use super::functions::{self, is_unset};
use super::syntax::{Node, Operand, Pipeline, Template};
use super::term::Term;
use super::watch::Watch;
use crate::limits;
use crate::render::{ValuePath, Values};

/// A loop over more entries than this is followed once, for any entry.
const MOST_TURNS: usize = 40;

pub struct Walker<'a> {
    defines: HashMap<&'a str, (usize, &'a [Node<'a>])>,
    assets: &'a Assets<'a>,
    /// The folder of the chart whose templates are being run, which `.Files` reads from.
    pub folder: &'a str,
    /// The values of the variant that exploration starts from, which give loops their keys.
    base: &'a Values,
    /// What each helper gave for a context. The context is kept so that its address is not reused.
    included: HashMap<(&'a str, usize), (Term<'a>, Term<'a>)>,
    /// What templates have `set` on the root context, which all of a chart's templates share.
    pub root_fields: HashMap<String, Term<'a>>,
    pub tested: HashSet<ValuePath>,
    /// Values that a loop takes names from, as it would from a map.
    pub keyed: HashSet<ValuePath>,
    pub watch: Watch,
    steps: usize,
    depth: usize,
}

/// One call of a template or helper.
struct Frame<'a> {
    file: usize,
    variables: Vec<(&'a str, Term<'a>)>,
    guard: Condition,
    output: Vec<(Condition, Term<'a>)>,
}

impl<'a> Frame<'a> {
    fn variable(&mut self, name: &str) -> Option<&mut Term<'a>> {
        self.variables.iter_mut().rev().find(|(known, _)| *known == name).map(|(_, term)| term)
    }
}

impl<'a> Walker<'a> {
    /// `templates` are in the order in which a later definition replaces an earlier one.
    pub fn new(
        templates: impl Iterator<Item = (usize, &'a Template<'a>)>,
        assets: &'a Assets<'a>,
        base: &'a Values,
    ) -> Self {
        let defines = templates
            .flat_map(|(file, template)| template.defines.iter().map(move |(name, body)| (*name, (file, &body[..]))));
        Self {
            defines: defines.collect(),
            assets,
            folder: "",
            base,
            included: HashMap::new(),
            root_fields: HashMap::new(),
            tested: HashSet::new(),
            keyed: HashSet::new(),
            watch: Watch::default(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn ran_out(&self) -> bool {
        self.steps > limits::TEMPLATE_STEPS
    }

    pub fn run(&mut self, file: usize, body: &'a [Node<'a>], context: &Term<'a>) -> Vec<(Condition, Term<'a>)> {
        let mut frame =
            Frame { file, variables: vec![("$", context.clone())], guard: Condition::ALWAYS, output: vec![] };
        self.nodes(body, context, &mut frame);
        frame.output
    }

    fn nodes(&mut self, nodes: &'a [Node<'a>], dot: &Term<'a>, frame: &mut Frame<'a>) {
        self.depth += 1;
        for node in nodes {
            self.steps += 1;
            if self.ran_out() || self.depth > limits::TEMPLATE_DEPTH {
                break;
            }
            match node {
                Node::Text { text, line } => {
                    self.watch.note_text((frame.file, *line), &frame.guard, text);
                    frame.output.push((frame.guard.clone(), Term::Source(text, (frame.file, *line))))
                }
                Node::Action { pipeline, line } => self.action(pipeline, *line, dot, frame),
                Node::Block { keyword, pipeline, line, body, otherwise } => {
                    let (outer, known) = (frame.guard.clone(), frame.variables.len());
                    let term = self.pipeline(pipeline, dot, frame);
                    let holds = term.truthy();
                    self.watch.note_action((frame.file, *line), &outer, &Term::Boolean(holds.clone()));
                    self.watch.note_action((frame.file, *line), &outer, &term);
                    if let (Term::Value(path), [key, _]) = (&term, &pipeline.variables[..]) {
                        self.keyed.extend((!matches!(*key, "$i" | "$idx" | "$index" | "$_")).then(|| path.clone()));
                    }
                    holds.for_each_test(&mut |knob, test| {
                        self.tested.extend(knob.path().filter(|_| !test.is_opaque()).cloned())
                    });
                    let turns = match *keyword {
                        "range" => self.turns(&term),
                        _ => vec![(holds.clone(), Term::Unknown, term)],
                    };
                    for (when, key, item) in turns {
                        frame.variables.extend(pipeline.variables.iter().rev().copied().zip([item.clone(), key]));
                        self.branch(outer.and(&when), body, if *keyword == "if" { dot } else { &item }, frame);
                        frame.variables.truncate(known);
                    }
                    self.branch(outer.and(&holds.negated()), otherwise, dot, frame);
                    frame.variables.truncate(known);
                    frame.guard = outer;
                }
            }
        }
        self.depth -= 1;
    }

    fn branch(&mut self, guard: Condition, nodes: &'a [Node<'a>], dot: &Term<'a>, frame: &mut Frame<'a>) {
        if guard != Condition::Fixed(false) {
            frame.guard = guard;
            self.nodes(nodes, dot, frame);
        }
    }

    /// The condition, key and item of each turn of a loop.
    fn turns(&mut self, over: &Term<'a>) -> Vec<(Condition, Term<'a>, Term<'a>)> {
        let keyed = |key: &String| (Condition::ALWAYS, Term::Literal(key.as_str().into()), over.field(key));
        let turns: Vec<_> = match over {
            Term::List(items) => {
                items.members.iter().map(|item| (Condition::ALWAYS, Term::Unknown, item.clone())).collect()
            }
            Term::Dict(entries) => entries.keys().map(keyed).collect(),
            Term::Value(path) if self.base.get(path).is_object() && !self.base.keys(path).is_empty() => {
                self.base.keys(path).into_iter().map(keyed).collect()
            }
            Term::Value(_) => vec![(over.truthy(), Term::Unknown, over.field(ValuePath::ITEM))],
            Term::Found => vec![(Condition::ALWAYS, Term::Unknown, Term::Found)],
            Term::Parts(parts) if over.size() <= MOST_TURNS => {
                let within = |when: &Condition, (inner, key, item)| (when.and(&inner), key, item);
                let nested = parts.members.iter().map(|(when, term)| (when, self.turns(term)));
                nested.flat_map(|(when, turns)| turns.into_iter().map(move |turn| within(when, turn))).collect()
            }
            other => vec![(other.truthy(), Term::Unknown, Term::group(Term::Derived, vec![other.clone()]))],
        };
        if turns.len() > MOST_TURNS { vec![(over.truthy(), Term::Unknown, Term::Unknown)] } else { turns }
    }

    fn action(&mut self, pipeline: &'a Pipeline<'a>, line: usize, dot: &Term<'a>, frame: &mut Frame<'a>) {
        let first_new = frame.output.len();
        let term = match pipeline.variables.first() {
            Some(name) if pipeline.assigns => self.assign(name, pipeline, dot, frame),
            _ => self.pipeline(pipeline, dot, frame),
        };
        self.watch.note_action((frame.file, line), &frame.guard, &term);
        match pipeline.variables.first() {
            Some(_) if pipeline.assigns => {}
            Some(name) => frame.variables.push((name, term)),
            None => frame.output.push((frame.guard.clone(), term)),
        }
        let indent = pipeline.commands.iter().find_map(|command| match command[..] {
            [Operand::Word("indent" | "nindent"), Operand::Word(width), ..] => width.parse::<u8>().ok(),
            _ => None,
        });
        for (_, term) in &mut frame.output[first_new..] {
            *term = Term::Printed(Rc::new(term.clone()), indent.unwrap_or(0).into(), (frame.file, line));
        }
    }

    fn assign(&mut self, name: &str, pipeline: &'a Pipeline<'a>, dot: &Term<'a>, frame: &mut Frame<'a>) -> Term<'a> {
        let Some(old) = frame.variable(name).cloned() else { return Term::Unknown };
        // `$x = append $x y` in each of many branches would double the term each time, so it only adds `y`.
        let extends = pipeline.mentions(name) && !matches!(old, Term::Literal(Value::Bool(_)) | Term::Boolean(_));
        if extends {
            frame.variable(name).into_iter().for_each(|term| *term = Term::Literal(Value::Null));
        }
        let (new, guard) = (self.pipeline(pipeline, dot, frame), frame.guard.clone());
        let kept = if extends { Condition::ALWAYS } else { guard.negated() };
        let joined = Term::parts([(kept, old), (guard, new)]);
        frame.variable(name).into_iter().for_each(|term| *term = joined.clone());
        joined
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline<'a>, dot: &Term<'a>, frame: &mut Frame<'a>) -> Term<'a> {
        self.depth += 1;
        let commands = pipeline.commands.iter().filter(|_| self.depth < limits::TEMPLATE_DEPTH).collect::<Vec<_>>();
        let term = commands.into_iter().fold(None, |piped, command| Some(self.command(command, piped, dot, frame)));
        self.depth -= 1;
        term.unwrap_or(Term::Unknown)
    }

    fn command(
        &mut self,
        command: &'a [Operand<'a>],
        piped: Option<Term<'a>>,
        dot: &Term<'a>,
        frame: &mut Frame<'a>,
    ) -> Term<'a> {
        let Some((head, rest)) = command.split_first() else { return Term::Unknown };
        let args: Vec<_> = rest.iter().map(|operand| self.operand(operand, dot, frame)).chain(piped).collect();
        self.steps += args.iter().map(|arg| 1 + arg.size() / 16).sum::<usize>();
        match (head, &args[..]) {
            _ if self.ran_out() => Term::Unknown,
            (_, []) => self.operand(head, dot, frame),
            (Operand::Word("include" | "template"), [name, context @ ..]) => {
                self.include(name, context.first().unwrap_or(&Term::Unknown))
            }
            (Operand::Word("tpl"), [text, context]) => text.map(&mut |text| match text {
                Term::File(file) => Term::parts(self.run(*file, &self.assets.template(*file).body, context)),
                other => other.clone(),
            }),
            (Operand::Word(method), [path]) if method.ends_with(".Files.Get") || method.ends_with(".Files.Glob") => {
                let read = if method.ends_with("Get") { Assets::get } else { Assets::glob };
                path.map(&mut |path| match path.constant() {
                    Some(Value::String(path)) if !self.ran_out() => {
                        self.steps += self.assets.steps_to_search();
                        read(self.assets, self.folder, &path)
                    }
                    _ => Term::Unknown,
                })
            }
            (Operand::Word("index" | "get"), [map, key @ Term::Value(path)]) if self.has_key(map, path) => {
                let entries = self.turns(map).into_iter();
                Term::parts(entries.map(|(_, name, entry)| (key.equals(&name), entry)))
            }
            (Operand::Word("required"), [_, term]) => {
                frame.output.push((frame.guard.and(&is_unset(term)), Term::Failure));
                term.clone()
            }
            (Operand::Word("set"), [root, key, item]) if is_root(root) => {
                if let Some(Value::String(key)) = key.constant() {
                    let old = self.field(root, &key);
                    self.root_fields.insert(key, Term::choice(frame.guard.clone(), item.clone(), old));
                }
                item.clone()
            }
            (Operand::Word("set"), [Term::Dict(entries), key, item]) => {
                if let (Some(Value::String(key)), Some(Operand::Word(name))) = (key.constant(), rest.first()) {
                    let item = Term::choice(frame.guard.clone(), item.clone(), args[0].field(&key));
                    let updated = Term::dict((**entries).clone().into_iter().chain([(key, item)]));
                    frame.variable(name).into_iter().for_each(|term| *term = updated.clone());
                }
                Term::Unknown
            }
            (Operand::Word(method), [version]) if method.ends_with(".APIVersions.Has") => {
                functions::call("has", vec![version.clone(), Term::ApiVersions])
            }
            (Operand::Word(function), _) => functions::call(function, args),
            _ => Term::Unknown,
        }
    }

    /// Whether a value picks one of a map's entries, as in `index .Values.providers .Values.provider`.
    fn has_key(&self, map: &Term<'a>, key: &ValuePath) -> bool {
        let state = if key.is_item() { &self.base.get(&key.parent())[0] } else { self.base.get(key) };
        // Any entry of a table may be named in a list that is still empty.
        if key.is_item() && state.is_null() {
            return matches!(map, Term::Value(path) if !self.base.keys(path).is_empty());
        }
        state.as_str().is_some_and(|key| match map {
            Term::Dict(entries) => entries.contains_key(key),
            Term::Value(path) => self.base.keys(path).into_iter().any(|known| known == key),
            _ => false,
        })
    }

    fn include(&mut self, name: &Term<'a>, context: &Term<'a>) -> Term<'a> {
        let found = name.constant().and_then(|name| self.defines.get_key_value(name.as_str()?));
        let Some((&name, &(file, body))) = found else { return Term::Unknown };
        let Term::Dict(entries) = context else { return Term::parts(self.run(file, body, context)) };
        let key = (name, Rc::as_ptr(entries) as usize);
        if !self.included.contains_key(&key) {
            // A helper that calls itself finds this.
            self.included.insert(key, (context.clone(), Term::Unknown));
            let output = Term::parts(self.run(file, body, context));
            self.included.insert(key, (context.clone(), output));
        }
        self.included[&key].1.clone()
    }

    fn operand(&mut self, operand: &'a Operand<'a>, dot: &Term<'a>, frame: &mut Frame<'a>) -> Term<'a> {
        let (start, fields) = match operand {
            Operand::Text(text) => return Term::Literal((*text).into()),
            Operand::Group(pipeline, fields) => (self.pipeline(pipeline, dot, frame), *fields),
            Operand::Word(word) if word.starts_with('.') => (dot.clone(), *word),
            Operand::Word(word) if word.starts_with('$') => {
                let (name, fields) = word.split_once('.').unwrap_or((word, ""));
                (frame.variable(name).cloned().unwrap_or(Term::Unknown), fields)
            }
            Operand::Word("nil") => return Term::Literal(Value::Null),
            Operand::Word(word) => {
                return serde_json::from_str(word).map_or_else(|_| functions::call(word, Vec::new()), Term::Literal);
            }
        };
        fields
            .split('.')
            .filter(|key| !key.is_empty())
            .take(limits::TEMPLATE_DEPTH)
            .fold(start, |term, key| self.field(&term, key))
    }

    fn field(&self, term: &Term<'a>, key: &str) -> Term<'a> {
        self.root_fields.get(key).filter(|_| is_root(term)).cloned().unwrap_or_else(|| term.field(key))
    }
}

fn is_root(term: &Term) -> bool {
    matches!(term, Term::Dict(entries) if entries.contains_key("Subcharts"))
}
