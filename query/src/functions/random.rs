//! `random`: a hash of the seed and of the current row, so that threads, shards and indexes change no answer.

use hassedb_graph::{Number, mix};

use super::Function;
use crate::{GraphRef, Result, Value};

pub(super) const RANDOM: Function = Function::new(
    "random(seed)",
    "a number from 0 up to 1 for each row; the same seed gives the same ones",
    |a, _| {
        let mut mixer = Mixer(0);
        a.iter().try_for_each(|value| mixer.add_value(value))?;
        Ok(((mixer.0 >> 11) as f64 / (1_u64 << 53) as f64).into())
    },
)
.taking_null()
.taking_row();

/// A hash that is the same on every machine.
struct Mixer(u64);

impl Mixer {
    fn add(&mut self, word: u64) {
        self.0 = mix(self.0 ^ word);
    }

    fn add_text(&mut self, text: &str) {
        self.add(text.len() as u64);
        text.bytes().for_each(|byte| self.add(byte.into()));
    }

    fn add_value(&mut self, value: &Value) -> Result<()> {
        match (value.number(), value) {
            (Some(Number::Int(whole)), _) => self.add(whole.cast_unsigned()),
            (Some(Number::Float(float)), _) => self.add(if float.is_nan() { 0 } else { float.to_bits() }),
            (_, Value::Bool(flag)) => self.add((*flag).into()),
            (_, Value::Text(text)) => self.add_text(text),
            (_, Value::Graph(graph)) => self.add_graph(graph)?,
            (_, Value::Node(node)) => self.add_part(&node.graph, node.id.0),
            (_, Value::Edge(edge)) => self.add_part(&edge.graph, edge.id.0),
            (_, Value::Map(_)) => value.inner().try_for_each(|inner| self.add_value(inner))?,
            (_, Value::Null) => self.add(u64::MAX),
            _ => value.items()?.iter().try_for_each(|item| self.add_value(item))?,
        }
        Ok(())
    }

    fn add_part(&mut self, graph: &GraphRef, position: u32) {
        self.add(graph.id().map_or(u64::MAX, |id| id.0));
        self.add(position.into());
    }

    /// A graph that has no id is known by its labels and edges.
    fn add_graph(&mut self, graph: &GraphRef) -> Result<()> {
        if let Some(id) = graph.id() {
            self.add(id.0);
            return Ok(());
        }
        let graph = graph.load()?;
        graph.view().nodes().for_each(|node| self.add_text(graph.node_label(node).unwrap_or_default()));
        for edge in graph.view().edges() {
            self.add(u64::from(edge.source.0) << 32 | u64::from(edge.target.0));
            self.add_text(graph.edge_label(edge).unwrap_or_default());
        }
        Ok(())
    }
}
