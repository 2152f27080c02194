//! What an intruder who has one account can reach, as a graph of places and the ways between them.

mod places;
mod steps;

use std::collections::HashMap;

use itertools::Itertools;
use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeRef, Reversed};

pub use places::{Fact, Place};
use places::{Way, World};
pub use steps::Step;

use super::ReleaseAnalysis;
use crate::rbac::{Account, Subject};

/// A route that needs no luck beats any that does.
const CHANCE_COST: u64 = 1 << 32;
/// Ways that a route tells. The rest of a longer one is only hinted at.
const TOLD_WAYS: usize = 16;

fn cost(way: &Way) -> u64 {
    match way {
        // Running a pod is the plainest way to another account, and takes one choice more.
        Way::Step(step) if step.leads == steps::Leads::NewPods => 7,
        Way::Step(_) => 8,
        Way::Choice | Way::Fact(_) => 1,
        Way::Chance(_) => CHANCE_COST,
    }
}

/// The part of the world that some accounts can reach. A node without a place is a goal.
pub struct Network {
    graph: DiGraph<Option<Place>, Way>,
    index: HashMap<Place, NodeIndex>,
}

/// For each node that reaches a goal: the cost, the first way, and the goal's place that it ends in.
pub struct ShortestPaths(HashMap<NodeIndex, (u64, EdgeIndex, NodeIndex)>);

pub struct Route<'a> {
    pub first: &'a Step,
    pub end: &'a Place,
    /// Whether it depends on something that the input does not settle.
    pub is_uncertain: bool,
    edges: Vec<EdgeIndex>,
    network: &'a Network,
}

impl Network {
    pub fn from<'a>(analysis: &ReleaseAnalysis, accounts: impl IntoIterator<Item = &'a Account>) -> Self {
        let (world, mut network) = (World::of(analysis), Self { graph: DiGraph::new(), index: HashMap::new() });
        accounts.into_iter().for_each(|account| _ = network.node(Place::Account(account.clone())));
        // Nodes are numbered in the order of their discovery, so this is a breadth-first search.
        for from in (0..).map(NodeIndex::new) {
            let Some(Some(place)) = network.graph.node_weight(from) else { break };
            for (way, place) in world.ways_from(place) {
                let to = network.node(place);
                network.graph.add_edge(from, to, way);
            }
        }
        network
    }

    fn node(&mut self, place: Place) -> NodeIndex {
        *self.index.entry(place).or_insert_with_key(|place| self.graph.add_node(Some(place.clone())))
    }

    /// The accounts that some way leads to.
    pub fn reached_accounts(&self) -> Vec<Account> {
        let ends = self.graph.edge_references().map(|edge| edge.target()).sorted().dedup();
        ends.filter_map(|end| if let Some(Place::Account(it)) = &self.graph[end] { Some(it.clone()) } else { None })
            .collect()
    }

    /// One search backwards from the goal serves every account.
    pub fn shortest_paths(&mut self, goal: impl IntoIterator<Item = Place>) -> ShortestPaths {
        let sink = self.graph.add_node(None);
        for member in goal.into_iter().filter_map(|place| self.index.get(&place)) {
            self.graph.add_edge(*member, sink, Way::Choice);
        }
        let costs = dijkstra(Reversed(&self.graph), sink, None, |edge| cost(edge.weight()));
        let mut shortest_paths = HashMap::new();
        for (&node, &total) in costs.iter().sorted_by_key(|(_, total)| **total) {
            let on_best = self
                .graph
                .edges(node)
                .filter(|e| costs.get(&e.target()).is_some_and(|rest| rest + cost(e.weight()) == total));
            if let Some(edge) = on_best.min_by_key(|edge| edge.id()) {
                let end = shortest_paths.get(&edge.target()).map_or(node, |(_, _, end)| *end);
                shortest_paths.insert(node, (total, edge.id(), end));
            }
        }
        ShortestPaths(shortest_paths)
    }

    /// Whether the account can get to one of these places. Unless `by_chance`, only by a route that needs no luck.
    pub fn leads(&mut self, account: &Account, goal: impl IntoIterator<Item = Place>, by_chance: bool) -> bool {
        let paths = self.shortest_paths(goal);
        let best = self.index.get(&Place::Account(account.clone())).and_then(|start| paths.0.get(start));
        best.is_some_and(|(cost, ..)| by_chance || *cost < CHANCE_COST)
    }

    /// The best route by each step that the release grants to this very account, shortest first.
    pub fn routes<'a>(&'a self, account: &Account, shortest_paths: &ShortestPaths) -> Vec<Route<'a>> {
        let Some(&start) = self.index.get(&Place::Account(account.clone())) else { return Vec::new() };
        let route = |edge: petgraph::graph::EdgeReference<'a, Way>| {
            let (Way::Step(first), (total, _, end)) = (edge.weight(), shortest_paths.0.get(&edge.target())?) else {
                return None;
            };
            let next = |edge: &EdgeIndex| Some(shortest_paths.0.get(&self.graph.edge_endpoints(*edge)?.1)?.1);
            let edges = std::iter::successors(Some(edge.id()), next).take(TOLD_WAYS).collect_vec();
            let returns = edges.iter().any(|edge| self.graph.edge_endpoints(*edge).is_some_and(|(_, to)| to == start));
            let route = Route {
                first,
                end: self.graph[*end].as_ref()?,
                is_uncertain: *total >= CHANCE_COST,
                edges,
                network: self,
            };
            (!returns && first.grant.is_from_release()).then_some(((*total, edge.id()), route))
        };
        self.graph.edges(start).filter_map(route).sorted_by_key(|(rank, _)| *rank).map(|(_, route)| route).collect()
    }
}

/// One move of a route.
#[derive(Clone, Debug)]
pub enum Move {
    /// With the account that takes it, after the first step.
    Step(Option<Account>, Step),
    Fact(Fact),
    /// The route goes on, and is too long to tell.
    More,
}

impl Route<'_> {
    pub fn moves(&self) -> Vec<Move> {
        let graph = &self.network.graph;
        let of_edge = |(index, edge): (usize, &EdgeIndex)| match (&graph[*edge], &graph[graph.edge_endpoints(*edge)?.0])
        {
            (Way::Step(step), Some(Place::Account(account))) if index > 0 => {
                Some(Move::Step(Some(account.clone()), step.clone()))
            }
            (Way::Step(step), _) => Some(Move::Step(None, step.clone())),
            (Way::Fact(fact) | Way::Chance(fact), _) => Some(Move::Fact(fact.clone())),
            (Way::Choice, _) => None,
        };
        let is_cut =
            self.edges.last().and_then(|edge| graph.edge_endpoints(*edge)).is_some_and(|(_, to)| graph[to].is_some());
        self.edges.iter().enumerate().filter_map(of_edge).chain(is_cut.then_some(Move::More)).collect()
    }
}

impl ReleaseAnalysis {
    /// The accounts that a binding names, where the release makes the binding or a rule of its role.
    pub fn granted_accounts(&self) -> Vec<&Account> {
        let bindings =
            self.policy.bindings().filter(|binding| binding.object.owner != crate::manifest::Owner::Kubernetes);
        bindings.flat_map(|binding| &binding.subjects).filter_map(Subject::account).sorted().dedup().collect()
    }
}
