//! The graph itself: workload → account → binding → role → rule, and workload → need.

use std::collections::HashMap;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};

use super::ReleaseAnalysis;
use crate::manifest::{ObjectRef, Owner};
use crate::rbac::{Permission, Rule, Subject};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Workload(ObjectRef),
    Subject(Subject),
    Need { permission: Permission, met: bool },
    Binding(ObjectRef),
    Role(ObjectRef),
    Rule(Rule),
}

#[derive(Debug, Default)]
pub struct Links {
    pub graph: DiGraph<Node, ()>,
    index: HashMap<Node, NodeIndex>,
}

impl Links {
    pub(super) fn of(analysis: &ReleaseAnalysis) -> Self {
        let mut links = Self::default();
        for identity in analysis.accounts.values() {
            let account = Node::Subject(Subject::Account(identity.account.clone()));
            links.node(&account);
            for usage in &identity.usages {
                let workload = usage.workload.as_ref().map(|workload| Node::Workload(workload.object.id.clone()));
                workload.iter().for_each(|workload| links.link(workload, &account));
                let unmet = identity.unmet(usage);
                for need in &usage.needs {
                    let met = !unmet.iter().any(|(other, _)| std::ptr::eq(*other, need));
                    links.link(
                        workload.as_ref().unwrap_or(&account),
                        &Node::Need { permission: need.permission.clone(), met },
                    );
                }
            }
            for group in identity.account.groups().map(Subject::Group) {
                if analysis.policy.bindings_of(&group).iter().any(|binding| binding.object.owner != Owner::Kubernetes) {
                    links.link(&account, &Node::Subject(group));
                }
            }
        }
        for binding in analysis.policy.bindings().filter(|binding| binding.object.owner != Owner::Kubernetes) {
            let (node, role) = (Node::Binding(binding.object.id.clone()), Node::Role(binding.role.clone()));
            binding.subjects.iter().for_each(|subject| links.link(&Node::Subject(subject.clone()), &node));
            let is_new = links.find(&role).is_none();
            links.link(&node, &role);
            for source in
                analysis.policy.role(&binding.role).filter(|_| is_new).into_iter().flat_map(|role| &role.rules)
            {
                links.link(&role, &Node::Rule(source.rule.clone()));
            }
        }
        links
    }

    fn node(&mut self, node: &Node) -> NodeIndex {
        *self.index.entry(node.clone()).or_insert_with(|| self.graph.add_node(node.clone()))
    }

    fn link(&mut self, from: &Node, to: &Node) {
        let (from, to) = (self.node(from), self.node(to));
        if !self.graph.neighbors_directed(to, Direction::Incoming).take(1).any(|last| last == from) {
            self.graph.add_edge(from, to, ());
        }
    }

    pub fn find(&self, node: &Node) -> Option<NodeIndex> {
        self.index.get(node).copied()
    }

    /// The workloads that run as a subject, or as an account in it if it is a group.
    pub fn workloads_behind(&self, subject: &Subject) -> Vec<&ObjectRef> {
        let Some(start) = self.find(&Node::Subject(subject.clone())) else { return Vec::new() };
        let backwards = petgraph::visit::Reversed(&self.graph);
        let reached = petgraph::visit::Walker::iter(petgraph::visit::Bfs::new(backwards, start), backwards);
        let mut workloads: Vec<_> = reached
            .filter_map(|index| if let Node::Workload(id) = &self.graph[index] { Some(id) } else { None })
            .collect();
        workloads.sort();
        workloads
    }
}
