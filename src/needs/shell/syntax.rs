//! The shape of a script, reduced to what evaluation needs.

use std::rc::Rc;

pub enum Statement {
    Command(Command),
    /// `[ ... ]`, or `[[ ... ]]` if `extended`.
    Test {
        words: Vec<Parts>,
        extended: bool,
    },
    Sequence(Vec<Statement>),
    /// Statements joined by `&&` and `||`. Each runs if the status so far equals its flag; the first always runs.
    Chain(Vec<(bool, Statement)>),
    Pipeline(Vec<Statement>),
    Not(Box<Statement>),
    Subshell(Box<Statement>),
    Redirected(Box<Statement>, Vec<Redirect>),
    /// Conditions with their bodies. `else` has an empty condition.
    If(Vec<(Statement, Statement)>),
    Case(Parts, Vec<(Vec<Parts>, Statement)>),
    For {
        variable: String,
        items: Vec<Parts>,
        body: Box<Statement>,
    },
    While {
        condition: Box<Statement>,
        body: Box<Statement>,
    },
    Function(String, Rc<Statement>),
    /// `(( ... ))`, as a word that is one [`Part::Arithmetic`].
    Arithmetic(Parts),
    /// Text that the parser could not read, with its row.
    Unreadable(usize),
}

#[derive(Default)]
pub struct Command {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Parts>,
    /// `export`, `local` and the like, whose assignments last.
    pub declares: bool,
    /// Counted from 0.
    pub row: usize,
}

pub struct Assignment {
    pub name: String,
    pub appends: bool,
    pub value: Assigned,
}

pub enum Assigned {
    Scalar(Parts),
    Array(Vec<Parts>),
    /// One element of an array.
    Element(Parts),
}

pub enum Redirect {
    Read(Parts),
    /// A here-document or here-string.
    Text(Parts),
    Write {
        path: Parts,
        appends: bool,
    },
    /// Standard error goes to `/dev/null`.
    Mute,
}

/// One word of the source.
pub type Parts = Vec<Piece>;

pub struct Piece {
    pub part: Part,
    pub quoted: bool,
}

pub enum Part {
    Text(String),
    Parameter(Parameter),
    /// `$(...)` or backquotes.
    Output(Statement),
    /// `<(...)`.
    OutputFile(Statement),
    /// With the variables that it may assign.
    Arithmetic(Parts, Vec<String>),
    Unknown,
}

#[derive(Default)]
pub struct Parameter {
    /// `#` for the length, `!` for indirection.
    pub prefix: Option<char>,
    pub name: String,
    pub index: Option<String>,
    /// Such as `:-` or `%%`; empty if there is none.
    pub operator: &'static str,
    pub operand: Parts,
}
