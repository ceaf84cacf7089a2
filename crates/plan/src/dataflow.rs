//! All the relations that a script has defined so far.

use std::collections::BTreeSet;
use std::ops::Index;
use std::sync::Arc;

use pigiron_data::Field;
use serde::{Deserialize, Serialize};

use crate::{Command, Op, Plan, Source};

/// A relation uses only relations with smaller ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RelationId(pub usize);

#[derive(Clone, Debug)]
pub struct Relation {
    pub plan: Plan,
    /// One field for each column of the plan. If it is unknown, the plan has one column: the row, as an open tuple.
    pub schema: Option<Vec<Field>>,
    pub part_files: PartFiles,
}

/// What Pig would call the files of a stored relation, and how many it would write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PartFiles {
    /// Whether a reducer writes them: `part-r-00000` rather than `part-m-00000`.
    pub reduced: bool,
    /// Set by PARALLEL or `default_parallel`.
    pub count: Option<usize>,
}

/// A copy shares the relations.
#[derive(Clone, Debug, Default)]
pub struct Dataflow {
    relations: Vec<Arc<Relation>>,
}

impl Dataflow {
    pub fn add(&mut self, relation: Relation) -> RelationId {
        self.relations.push(Arc::new(relation));
        RelationId(self.relations.len() - 1)
    }

    pub fn get(&self, id: RelationId) -> Option<&Relation> {
        self.relations.get(id.0).map(Arc::as_ref)
    }

    /// The LOADs that a relation depends on.
    pub fn sources(&self, relation: RelationId) -> Vec<&Source> {
        self.find(relation, |op| if let Op::Load { source, .. } = op { Some(source.as_ref()) } else { None })
    }

    /// The STREAMs that a relation depends on.
    pub fn commands(&self, relation: RelationId) -> Vec<&Arc<Command>> {
        self.find(relation, |op| if let Op::Stream { command, .. } = op { Some(command) } else { None })
    }

    /// What `part` picks from the operators that a relation depends on.
    pub fn find<T: ?Sized>(&self, relation: RelationId, part: fn(&Op) -> Option<&T>) -> Vec<&T> {
        let (mut found, mut pending) = (Vec::new(), BTreeSet::from([relation]));
        while let Some(relation) = pending.pop_last() {
            let plan = &self[relation].plan;
            pending.extend(plan.relations());
            plan.visit(&mut |plan| found.extend(part(&plan.op)));
        }
        found.reverse();
        found
    }
}

impl Index<RelationId> for Dataflow {
    type Output = Relation;

    fn index(&self, id: RelationId) -> &Relation {
        &self.relations[id.0]
    }
}
