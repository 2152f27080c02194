//! A Go template as a tree. Helm has the last word on syntax, so what is malformed is only cut short here.

use std::iter::Peekable;
use std::ops::Range;

use crate::limits;
use crate::render::template::{Piece, Token, pieces};

#[derive(Debug)]
pub enum Operand<'a> {
    Word(&'a str),
    Text(&'a str),
    /// A pipeline in parentheses, and the fields after it.
    Group(Pipeline<'a>, &'a str),
}

#[derive(Debug, Default)]
pub struct Pipeline<'a> {
    pub variables: Vec<&'a str>,
    /// `=`, where `:=` declares.
    pub assigns: bool,
    pub commands: Vec<Vec<Operand<'a>>>,
}

impl Pipeline<'_> {
    pub fn mentions(&self, variable: &str) -> bool {
        self.commands.iter().flatten().any(|operand| match operand {
            Operand::Word(word) => *word == variable,
            Operand::Group(inner, _) => inner.mentions(variable),
            Operand::Text(_) => false,
        })
    }
}

#[derive(Debug)]
pub enum Node<'a> {
    Text {
        text: &'a str,
        line: usize,
    },
    Action {
        pipeline: Pipeline<'a>,
        line: usize,
    },
    /// `if`, `with` or `range`.
    Block {
        keyword: &'a str,
        pipeline: Pipeline<'a>,
        line: usize,
        body: Vec<Node<'a>>,
        otherwise: Vec<Node<'a>>,
    },
}

#[derive(Debug, Default)]
pub struct Template<'a> {
    pub body: Vec<Node<'a>>,
    pub defines: Vec<(&'a str, Vec<Node<'a>>)>,
}

type Tokens<'a> = Peekable<std::vec::IntoIter<Token<'a>>>;

struct Parser<'a> {
    source: &'a str,
    pieces: std::vec::IntoIter<Piece<'a>>,
    breaks: Vec<usize>,
    defines: Vec<(&'a str, Vec<Node<'a>>)>,
}

impl<'a> Template<'a> {
    pub fn parse(source: &'a str) -> Self {
        let breaks = source.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut parser = Parser { source, pieces: pieces(source).into_iter(), breaks, defines: Vec::new() };
        Self { body: parser.nodes(0).0, defines: parser.defines }
    }
}

impl<'a> Parser<'a> {
    fn line(&self, place: &Range<usize>) -> usize {
        self.breaks.partition_point(|&at| at < place.start) + 1
    }

    /// The nodes up to the next `end` or `else`, and what follows that `else`, with its line.
    fn nodes(&mut self, depth: usize) -> (Vec<Node<'a>>, Option<(Tokens<'a>, usize)>) {
        let mut nodes = Vec::new();
        while let Some(piece) = self.pieces.next().filter(|_| depth < limits::TEMPLATE_DEPTH) {
            let placed = match piece {
                Piece::Text(range) => {
                    nodes.push(Node::Text { line: self.line(&range), text: &self.source[range] });
                    continue;
                }
                Piece::Action(placed) => placed,
            };
            let Some(line) = placed.first().map(|(_, place)| self.line(place)) else { continue };
            let mut tokens = placed.into_iter().map(|(token, _)| token).collect::<Vec<_>>().into_iter().peekable();
            let is_keyword = |token: &Token| {
                matches!(token, Token::Word("end" | "else" | "if" | "with" | "range" | "define" | "block"))
            };
            match tokens.next_if(is_keyword) {
                Some(Token::Word("end")) => break,
                Some(Token::Word("else")) => return (nodes, Some((tokens, line))),
                Some(Token::Word("define" | "block")) => {
                    let body = self.nodes(depth + 1).0;
                    if let Some(Token::Text(name)) = tokens.next() {
                        self.defines.push((name, body));
                    }
                }
                Some(Token::Word(keyword)) => nodes.push(self.block(keyword, tokens, line, depth + 1)),
                _ => nodes.push(Node::Action { pipeline: pipeline(&mut tokens, 0), line }),
            }
        }
        (nodes, None)
    }

    fn block(&mut self, keyword: &'a str, mut tokens: Tokens<'a>, line: usize, depth: usize) -> Node<'a> {
        let (body, after_else) = self.nodes(depth);
        let otherwise = after_else.map_or(Vec::new(), |(mut rest, line)| match rest.next() {
            Some(Token::Word(chained)) => vec![self.block(chained, rest, line, depth + 1)],
            _ => self.nodes(depth).0,
        });
        Node::Block { keyword, pipeline: pipeline(&mut tokens, 0), line, body, otherwise }
    }
}

fn pipeline<'a>(tokens: &mut Tokens<'a>, depth: usize) -> Pipeline<'a> {
    let (mut parsed, mut command) = (Pipeline::default(), Vec::new());
    while let Some(token) = tokens.next().filter(|_| depth < limits::TEMPLATE_DEPTH) {
        match token {
            Token::Word(word) => command.push(Operand::Word(word)),
            Token::Text(text) => command.push(Operand::Text(text)),
            Token::Open => {
                let inner = pipeline(tokens, depth + 1);
                match tokens.next_if(|token| matches!(token, Token::Fields(_))) {
                    Some(Token::Fields(fields)) => command.push(Operand::Group(inner, fields)),
                    _ => command.push(Operand::Group(inner, "")),
                }
            }
            Token::Close => break,
            Token::Pipe => parsed.commands.push(std::mem::take(&mut command)),
            Token::Declare | Token::Assign => {
                let name = |operand| if let Operand::Word(word) = operand { Some(word) } else { None };
                parsed.variables = command.drain(..).filter_map(name).collect();
                parsed.assigns = token == Token::Assign;
            }
            Token::Comma | Token::Fields(_) => {}
        }
    }
    parsed.commands.push(command);
    parsed
}
