//! The packages of one binary, with their names resolved.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::library::LIBRARY;
use super::syntax::{Field, File, Function, FunctionKind, Shape, TypeDeclaration};
use super::tree::Package;

pub type FileId = usize;
pub type FunctionId = usize;
pub type TypeId = usize;

#[derive(Clone, Copy, Debug)]
pub enum Symbol<'a> {
    Function(FunctionId),
    Type(TypeId),
    /// An import path, and a name in a package that is not read.
    Foreign(&'a str, &'a str),
    BuiltIn(&'a str),
}

pub struct FileScope<'a> {
    pub syntax: &'a File,
    pub package: usize,
    imports: HashMap<&'a str, &'a str>,
    dot_imports: Vec<&'a str>,
}

pub struct PackageScope<'a> {
    pub import_path: &'a str,
    pub symbols: HashMap<&'a str, Symbol<'a>>,
    /// From a `+groupName` comment.
    pub group: Option<&'a str>,
}

pub struct DeclaredType<'a> {
    pub syntax: &'a TypeDeclaration,
    pub file: FileId,
    pub methods: indexmap::IndexMap<&'a str, FunctionId>,
    field_by_name: HashMap<&'a str, usize>,
}

impl<'a> DeclaredType<'a> {
    pub fn fields(&self) -> &'a [Field] {
        match &self.syntax.shape {
            Shape::Struct(fields) => fields,
            _ => &[],
        }
    }

    pub fn field_index(&self, name: &str) -> Option<usize> {
        self.field_by_name.get(name).copied()
    }

    pub fn embedded(&self) -> impl Iterator<Item = (usize, &'a Field)> + use<'a> {
        self.fields().iter().enumerate().filter(|(_, field)| field.is_embedded)
    }

    /// Whether this is the Go type of a kind, or of a list of one.
    pub fn is_api_object(&self) -> bool {
        ["TypeMeta", "ObjectMeta", "ListMeta"].iter().any(|name| self.field_index(name).is_some())
    }
}

#[derive(Default)]
pub struct Program<'a> {
    pub files: Vec<FileScope<'a>>,
    pub packages: Vec<PackageScope<'a>>,
    pub functions: Vec<(FileId, &'a Function)>,
    pub types: Vec<DeclaredType<'a>>,
    /// What runs at the start: each `init`, each `var _ = f()`, and last `main`.
    pub roots: Vec<FunctionId>,
    pub types_with_method: HashMap<&'a str, Vec<TypeId>>,
    package_by_path: HashMap<&'a str, usize>,
}

impl<'a> Program<'a> {
    /// `packages` starts with the `main` package.
    pub fn link(packages: &'a [Arc<Package>]) -> Self {
        let mut program = Self::default();
        let names: HashMap<&str, &str> =
            packages.iter().filter_map(|it| Some((&*it.import_path, &*it.files.first()?.package))).collect();
        // A generated client is known by its shape, like one from another module.
        let is_generated =
            |file: &File| file.generator.as_deref().is_some_and(|it| LIBRARY.files.generates_clients(it));
        for package in packages.iter().rev().filter(|package| !package.files.iter().any(is_generated)) {
            program.add(package, &names);
        }
        program.attach_methods();
        let main = packages.first().and_then(|package| program.exported(&package.import_path, "main"));
        if let Some(Symbol::Function(main)) = main {
            program.roots.push(main);
        }
        program
    }

    fn add(&mut self, package: &'a Package, names: &HashMap<&'a str, &'a str>) {
        let mut symbols = HashMap::new();
        for syntax in &package.files {
            let file = self.files.len();
            self.files.push(FileScope::new(syntax, self.packages.len(), names));
            for function in &syntax.functions {
                match (&function.kind, &*function.name) {
                    (FunctionKind::Method(_), _) => {}
                    (_, "init" | "_") => self.roots.push(self.functions.len()),
                    (_, name) => _ = symbols.entry(name).or_insert(Symbol::Function(self.functions.len())),
                }
                self.functions.push((file, function));
            }
            for syntax in &syntax.types {
                symbols.entry(&*syntax.name).or_insert(Symbol::Type(self.types.len()));
                let mut declared =
                    DeclaredType { syntax, file, methods: Default::default(), field_by_name: HashMap::new() };
                declared.field_by_name = declared.fields().iter().enumerate().map(|(at, it)| (&*it.name, at)).collect();
                self.types.push(declared);
            }
        }
        let group = package.files.iter().find_map(|file| file.group.as_deref());
        self.package_by_path.insert(&package.import_path, self.packages.len());
        self.packages.push(PackageScope { import_path: &package.import_path, symbols, group });
    }

    fn attach_methods(&mut self) {
        for id in 0..self.functions.len() {
            let (file, function) = self.functions[id];
            if let FunctionKind::Method(receiver) = &function.kind
                && let Symbol::Type(owner) = self.lookup(file, None, receiver)
                && self.types[owner].methods.insert(&function.name, id).is_none()
            {
                self.types_with_method.entry(&function.name).or_default().push(owner);
            }
        }
    }

    pub fn package_of(&self, file: FileId) -> &PackageScope<'a> {
        &self.packages[self.files[file].package]
    }

    pub fn has_package(&self, path: &str) -> bool {
        self.package_by_path.contains_key(path)
    }

    pub fn is_import(&self, file: FileId, name: &str) -> bool {
        self.files[file].imports.contains_key(name) && !self.package_of(file).symbols.contains_key(name)
    }

    pub fn lookup(&self, file: FileId, qualifier: Option<&str>, name: &'a str) -> Symbol<'a> {
        let scope = &self.files[file];
        if let Some(qualifier) = qualifier {
            let path = scope.imports.get(qualifier).copied().unwrap_or_default();
            return self.exported(path, name).unwrap_or(Symbol::Foreign(path, name));
        }
        let own = self.package_of(file).symbols.get(name).copied();
        let dotted = || scope.dot_imports.iter().find_map(|path| self.exported(path, name));
        let foreign = scope.dot_imports.first().filter(|_| name.starts_with(char::is_uppercase));
        own.or_else(dotted).unwrap_or(foreign.map_or(Symbol::BuiltIn(name), |path| Symbol::Foreign(path, name)))
    }

    fn exported(&self, path: &str, name: &str) -> Option<Symbol<'a>> {
        self.packages[*self.package_by_path.get(path)?].symbols.get(name).copied()
    }

    /// Whether the type has each method that the interface itself lists. One that embeds another type may have any.
    pub fn may_implement(&self, candidate: TypeId, interface: TypeId) -> bool {
        let Shape::Interface { methods, .. } = &self.types[interface].syntax.shape else { return false };
        let candidate = &self.types[candidate];
        methods.iter().all(|(name, _)| candidate.methods.contains_key(&**name)) || candidate.embedded().next().is_some()
    }
}

impl<'a> FileScope<'a> {
    fn new(syntax: &'a File, package: usize, names: &HashMap<&'a str, &'a str>) -> Self {
        let (mut imports, mut dot_imports, mut guessed) = (HashMap::new(), Vec::new(), HashSet::new());
        for import in &syntax.imports {
            match import.alias.as_deref().or(names.get(&*import.path).copied()) {
                Some(".") => dot_imports.push(&*import.path),
                Some(name) => _ = imports.insert(name, &*import.path),
                None => _ = guessed.insert(&*import.path),
            }
        }
        for rank in 0..3 {
            for import in syntax.imports.iter().filter(|import| guessed.contains(&*import.path)) {
                imports.entry(likely_names(&import.path)[rank]).or_insert(&*import.path);
            }
        }
        Self { syntax, package, imports, dot_imports }
    }
}

/// What a package that we cannot read may be called, from most to least likely.
fn likely_names(path: &str) -> [&str; 3] {
    let mut parts = path.rsplit('/');
    let last = parts.next().unwrap_or_default();
    let is_major_version = last.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok_and(|n| n > 1));
    let name = if is_major_version { parts.next().unwrap_or(last) } else { last };
    let bare = name.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(name);
    [last, bare, if name == "controller-runtime" { "controllerruntime" } else { name }]
}
