use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::datatypes::Int64Type;
use datafusion_datasource::memory::MemorySourceConfig;
use datafusion_execution::TaskContext;
use datafusion_execution::config::SessionConfig;
use pigiron_data::{Type, Value, column_of};
use pigiron_plan::Column;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Alone, Join, JoinSide};
use crate::physical::operator::Operator;
use crate::physical::{Exec, batch, schema_of};

type Key = Option<i64>;
/// The numbers of a row of the build side and of one of the probe side.
type Pair = (Option<i64>, Option<i64>);

const BATCH_ROWS: usize = 7;

/// Each kind of index gets its turn, and keys are equal where their numbers are.
fn as_columns(form: usize, key: Key) -> Vec<(Type, Value)> {
    let column = |ty, value: fn(i64) -> Value| (ty, key.map_or(Value::Null, value));
    let text = column(Type::CharArray, |n| Value::CharArray(format!("{}{n}", "long enough ".repeat(n as usize % 2))));
    match form {
        0 => vec![column(Type::Int, |n| Value::Int(n as i32 * 17 - 99))],
        1 => vec![column(Type::Long, |n| Value::Long(i64::MAX - n))],
        2 => vec![column(Type::Long, |n| Value::Long(n << 58))],
        3 => vec![column(Type::Long, |n| Value::Long((n % 2) << (n / 8 * 32))), column(Type::Long, Value::Long)],
        4 => vec![text],
        _ => vec![text, (Type::Int, Value::Int(1))],
    }
}

/// The row's number, and then its key. It is dealt to the partitions in batches of `rows`.
fn side(form: usize, keys: &[Key], rows: usize, partitions: usize) -> (Exec, Vec<Column>) {
    let types = [Type::Long].into_iter().chain(as_columns(form, None).into_iter().map(|(ty, _)| ty));
    let columns: Vec<_> = types.map(|ty| Column::new(None, ty)).collect();
    let mut dealt = vec![Vec::new(); partitions];
    for (at, keys) in keys.chunks(rows).enumerate() {
        let numbers: ArrayRef =
            Arc::new(Int64Array::from_iter_values((at * rows..).take(keys.len()).map(|n| n as i64)));
        let of_key = |place: usize| {
            let values: Vec<_> = keys.iter().map(|&key| as_columns(form, key).remove(place - 1).1).collect();
            column_of(&columns[place].ty, &values).unwrap()
        };
        let arrays = [numbers].into_iter().chain((1..columns.len()).map(of_key)).collect();
        dealt[at % partitions].push(batch(&schema_of(&columns), arrays, keys.len()).unwrap());
    }
    (MemorySourceConfig::try_new_exec(&dealt, schema_of(&columns), None).unwrap(), columns)
}

fn by_nested_loops(join: &Join, build: &[Key], probe: &[Key]) -> Vec<Pair> {
    let matches = |a: &Key, b: &Key| a == b && (a.is_some() || join.nulls_match);
    let alone = |side: &JoinSide, own: &[Key], others: &[Key]| -> Vec<i64> {
        let fate = |key| if others.iter().any(|other| matches(key, other)) { Alone::Matched } else { Alone::Unmatched };
        (0..).zip(own).filter(|(_, key)| side.alone == Some(fate(key))).map(|(row, _)| row).collect()
    };
    let mut pairs: Vec<Pair> = alone(&join.build, build, probe).into_iter().map(|row| (Some(row), None)).collect();
    pairs.extend(alone(&join.probe, probe, build).into_iter().map(|row| (None, Some(row))));
    for (left, key) in (0..).zip(build).filter(|_| join.gives_pairs) {
        pairs.extend((0..).zip(probe).filter(|(_, other)| matches(key, other)).map(|(row, _)| (Some(left), Some(row))));
    }
    pairs
}

fn keys() -> impl Strategy<Value = Vec<Key>> {
    let key = || prop::option::weighted(0.9, 0..16_i64);
    prop_oneof![
        9 => prop::collection::vec(key(), 0..30),
        9 => prop::collection::btree_set(key(), 0..12).prop_map(Vec::from_iter).prop_shuffle(),
        1 => prop::collection::vec(key(), 1100..1200),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 600, ..Default::default() })]

    #[test]
    fn it_gives_what_nested_loops_give(
        (build, mut probe) in (keys(), keys()),
        (form, kind, nulls_match) in (0..6_usize, 0..8_usize, any::<bool>()),
    ) {
        probe.truncate(30);
        let (matched, unmatched) = (Some(Alone::Matched), Some(Alone::Unmatched));
        let outer = [[None, None], [unmatched, None], [None, unmatched], [unmatched, unmatched]];
        let alone = [outer, [[matched, None], [unmatched, None], [None, matched], [None, unmatched]]].concat()[kind];
        let (build_rows, probe_rows) = (side(form, &build, 600, 1), side(form, &probe, 9, 3));
        let is_given = alone.map(|alone| kind < 4 || alone.is_some());
        let [build_side, probe_side] = [0, 1].map(|at| JoinSide {
            keys: (1..build_rows.1.len()).collect(),
            given: Vec::from_iter(is_given[at].then_some(0)),
            alone: alone[at],
        });
        let join = Join {
            columns: is_given.iter().filter(|&&is| is).map(|_| Column::new(None, Type::Long)).collect(),
            build: build_side,
            probe: probe_side,
            key_columns: build_rows.1[1..].to_vec(),
            gives_pairs: kind < 4,
            nulls_match,
            is_broadcast: true,
            common: Default::default(),
        };
        let mut expected = by_nested_loops(&join, &build, &probe);

        let plan = Operator::Join(join.into()).on_all(vec![probe_rows.0, build_rows.0]);
        let tasks = TaskContext::default().with_session_config(SessionConfig::new().with_batch_size(BATCH_ROWS));
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let mut given = Vec::new();
        for rows in runtime.block_on(datafusion_physical_plan::collect(plan, Arc::new(tasks))).unwrap() {
            prop_assert!(rows.num_rows() <= BATCH_ROWS);
            let numbers = |column: &ArrayRef, is_given: bool| -> Vec<_> {
                column.as_primitive::<Int64Type>().iter().map(|number| number.filter(|_| is_given)).collect()
            };
            let last = rows.column(rows.num_columns() - 1);
            given.extend(numbers(rows.column(0), is_given[0]).into_iter().zip(numbers(last, is_given[1])));
        }
        given.sort_unstable();
        expected.sort_unstable();
        prop_assert_eq!(given, expected);
    }
}
