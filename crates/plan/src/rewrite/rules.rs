//! The rewrites by name. `-t` and EXPLAIN read this list.

use super::*;

pub struct Rule {
    pub name: &'static str,
    /// Pig's rules that do the same job. Switching one of those off switches this off.
    pub pig_names: &'static [&'static str],
    /// What it does and why, as EXPLAIN says it.
    pub purpose: &'static str,
    pub(super) apply: fn(Plan, &Rewriter) -> Plan,
}

/// For a rule that needs sizes or data, and so is applied by the engine as it runs.
fn at_run_time(plan: Plan, _: &Rewriter) -> Plan {
    plan
}

pub(super) const PRUNE_COLUMNS: Rule = Rule {
    name: "PruneColumns",
    pig_names: &["ColumnMapKeyPrune", "AddForEach"],
    purpose: "Fields that nothing uses are not read or carried.",
    apply: prune_columns::apply,
};

pub(super) const BLANK_FIELDS: Rule = Rule {
    name: "BlankFields",
    pig_names: &[],
    purpose: "Fields of a loaded tuple or bag, and keys of a map, that nothing uses are not converted.",
    apply: blank_fields::apply,
};

pub(super) const PUSH_ACCESS: Rule = Rule {
    name: "PushAccess",
    pig_names: &[],
    purpose: "Only the used part of a row, tuple, map or bag is made, and aggregates are computed while grouping.",
    apply: push_access::apply,
};

pub(super) const PUSH_FILTERS: Rule = Rule {
    name: "PushFilters",
    pig_names: &["SplitFilter", "PushUpFilter", "MergeFilter", "PushDownForEachFlatten", "PredicatePushdownOptimizer"],
    purpose: "Conditions are tested as early as they can be, so that fewer rows are converted, joined and grouped.",
    apply: push_filters::apply,
};

pub(super) const PUSH_NESTED_FILTERS: Rule = Rule {
    name: "PushNestedFilters",
    pig_names: &[],
    purpose: "A nested FILTER that all the aggregates of a GROUP ALL share is tested in the scan.",
    apply: push_nested_filters::apply,
};

pub(super) const PUSH_LIMITS: Rule = Rule {
    name: "PushLimits",
    pig_names: &["LimitOptimizer"],
    purpose: "A LIMIT comes before the FOREACH that it follows, so that fewer rows are computed or sorted.",
    apply: push_limits::apply,
};

pub(super) const FOLD_CONSTANTS: Rule = Rule {
    name: "FoldConstants",
    pig_names: &["ConstantCalculator"],
    purpose: "What is the same for every row is worked out once.",
    apply: fold_constants::apply,
};

pub(super) const MERGE_COMPARISONS: Rule = Rule {
    name: "MergeComparisons",
    pig_names: &["FilterLogicExpressionSimplifier"],
    purpose: "Comparisons of one value with several constants become one test.",
    apply: merge_comparisons::apply,
};

pub(super) const FUSE_PROJECTIONS: Rule = Rule {
    name: "FuseProjections",
    pig_names: &["MergeForEach"],
    purpose: "A chain of FOREACHes is one step.",
    apply: fuse_projections::apply,
};

pub(super) const SHARE_EXPRESSIONS: Rule = Rule {
    name: "ShareExpressions",
    pig_names: &[],
    purpose: "A repeated expression is computed once.",
    apply: share_expressions::apply,
};

pub(super) const FUSE_NESTED: Rule = Rule {
    name: "FuseNested",
    pig_names: &["NestedLimitOptimizer"],
    purpose: "The steps of a nested block build no bags between them.",
    apply: fuse_nested::apply,
};

pub(super) const SPLIT_DISTINCT: Rule = Rule {
    name: "SplitDistinct",
    pig_names: &[],
    purpose: "A nested DISTINCT is a second grouping, so that no group has to fit in memory.",
    apply: split_distinct::apply,
};

pub(super) const FLATTEN_TO_JOIN: Rule = Rule {
    name: "FlattenToJoin",
    pig_names: &[],
    purpose: "A bag that is only flattened is never built: its rows are joined as they are.",
    apply: cogroup_to_join::sink_flattens,
};

pub(super) const DROP_ORDER: Rule = Rule {
    name: "DropOrder",
    pig_names: &[],
    purpose: "An ORDER that nothing can see is left out.",
    apply: drop_order::apply,
};

pub(super) const LIFT_PROJECTIONS: Rule = Rule {
    name: "LiftProjections",
    pig_names: &[],
    purpose: "A FOREACH between two joins is computed after them, so that they can run in any order.",
    apply: lift_projections::apply,
};

pub const GROUP_BEFORE_JOIN: Rule = Rule {
    name: "GroupBeforeJoin",
    pig_names: &[],
    purpose: "A join that finds at most one row for each group comes after the GROUP, and after any FILTER of the groups.",
    apply: at_run_time,
};

pub const UNNEST_BAGS: Rule = Rule {
    name: "UnnestBags",
    pig_names: &[],
    purpose: "A nested block whose input does not fit in memory runs as sorts and joins, which can spill.",
    apply: at_run_time,
};

pub const REORDER_JOINS: Rule = Rule {
    name: "ReorderJoins",
    pig_names: &[],
    purpose: "Inner joins run from the smallest input up, whatever order they are written in.",
    apply: at_run_time,
};

pub const FILTER_BY_JOIN_KEYS: Rule = Rule {
    name: "FilterByJoinKeys",
    pig_names: &[],
    purpose: "The keys of a join's smaller side filter the scan of the other.",
    apply: at_run_time,
};

pub const DROP_NULL_KEYS: Rule = Rule {
    name: "DropNullKeys",
    pig_names: &[],
    purpose: "Rows with a null key are dropped before an inner join, as they match nothing.",
    apply: at_run_time,
};

pub const SHARE_SCANS: Rule = Rule {
    name: "ShareScans",
    pig_names: &[],
    purpose: "A file that several steps read is scanned once, as that looks cheaper.",
    apply: at_run_time,
};

pub const RULES: &[Rule] = &[
    PRUNE_COLUMNS,
    BLANK_FIELDS,
    PUSH_ACCESS,
    PUSH_FILTERS,
    PUSH_NESTED_FILTERS,
    PUSH_LIMITS,
    FOLD_CONSTANTS,
    MERGE_COMPARISONS,
    FUSE_PROJECTIONS,
    SHARE_EXPRESSIONS,
    FUSE_NESTED,
    SPLIT_DISTINCT,
    FLATTEN_TO_JOIN,
    DROP_ORDER,
    LIFT_PROJECTIONS,
    GROUP_BEFORE_JOIN,
    UNNEST_BAGS,
    REORDER_JOINS,
    FILTER_BY_JOIN_KEYS,
    DROP_NULL_KEYS,
    SHARE_SCANS,
];
