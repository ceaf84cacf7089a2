//! Gives a session a loader, a function, an aggregate and a storer written in Rust, and uses them in a script.
//!
//! ```text
//! cargo run --example extend
//! ```

use std::error::Error;
use std::sync::Arc;

use pigiron::arrow::array::{Array, ArrayRef, AsArray, Float64Array};
use pigiron::arrow::compute::product;
use pigiron::arrow::datatypes::Float64Type;
use pigiron::data::{self, Type, Value, column_of};
use pigiron::functions::support::{Text, fit, slice};
use pigiron::functions::{Batch, Partial, Parts};
use pigiron::storage::{self, Batches, Encoding, Lines, Load, Rows, Spots, Store, Task, TypedRows, TypedValues};
use pigiron::{Console, Session, Settings};

/// Lines of the form `name=value`, with any text in place of the `=`.
#[derive(Debug)]
struct Pairs(String);

impl Pairs {
    fn new(arguments: &[String]) -> storage::Result<Self> {
        Ok(Self(arguments.first().map_or("=", String::as_str).to_owned()))
    }
}

impl Load for Pairs {
    /// Each core gets a task, with its share of the lines. `scan_typed` casts to the types that AS declares.
    fn open(&self, task: Task) -> storage::Result<Batches> {
        let separator = self.0.clone();
        let rows = task.lines()?.map(move |lines| {
            let lines: Vec<_> =
                lines?.into_iter().map(|(_, line)| String::from_utf8_lossy(&line).into_owned()).collect();
            let column = |position| {
                let field = |line: &String| line.splitn(2, &separator).nth(position).map(str::to_owned);
                let values: Vec<_> =
                    lines.iter().map(|line| field(line).map_or(Value::Null, Value::CharArray)).collect();
                column_of(&Type::CharArray, &values).map(|column| Some((column, Type::CharArray)))
            };
            let values = TypedValues::Fields(vec![column(0)?, column(1)?]);
            Ok(TypedRows { count: lines.len(), values, spots: Spots::Unknown })
        });
        Ok(task.scan_typed(rows))
    }
}

impl Store for Pairs {
    fn encoding(&self) -> Encoding<'_> {
        Encoding::Lines(self)
    }
}

impl Lines for Pairs {
    fn encode(&self, Rows { shape, columns, count }: Rows) -> storage::Result<Vec<u8>> {
        let line = |row| {
            let fields = columns.iter().zip(&shape.fields).map(|(column, field)| Value::at(column, &field.ty, row));
            fields.map(|value| value.to_string()).collect::<Vec<_>>().join(&self.0) + "\n"
        };
        Ok((0..count).map(line).collect::<String>().into_bytes())
    }
}

/// The product of a bag of doubles. Its state is the product of some of them.
struct Product;

impl Partial for Product {
    fn state(&self) -> Type {
        Type::Double
    }

    fn combine(&self, Parts { tuples, states }: &Parts) -> data::Result<ArrayRef> {
        let of = |values: &dyn Array| product(values.as_primitive::<Float64Type>()).unwrap_or(1.0);
        let (bags, states) = (tuples.as_list::<i64>(), states.as_list::<i64>());
        let group = |row| of(bags.value(row).as_struct().column(0)) * of(&states.value(row));
        Ok(Arc::new(Float64Array::from_iter_values((0..bags.len()).map(group))))
    }

    fn finish(&self, parts: &Parts, _: &mut Batch<'_>) -> data::Result<ArrayRef> {
        self.combine(parts)
    }
}

pub fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("growth.txt"), "eu.north=1.5\nus.west=3\neu.south=4\n")?;

    let mut session = Session::new(Settings::default(), Console::default())?;
    session.register_loader("Pairs", Pairs::new);
    session.register_storer("Pairs", Pairs::new);
    session.register_function("Region", |call| {
        fit(call, [slice::<Text>(|name, _| Ok(name.split('.').next().unwrap_or(name)))])
    });
    session.register_aggregate("Product", &[Type::Double], Type::Double, Product);

    session.execute(&format!(
        "cd {}
         rates   = LOAD 'growth.txt' USING Pairs() AS (name:chararray, rate:double);
         regions = GROUP rates BY Region(name);
         totals  = FOREACH regions GENERATE group AS region, Product(rates.rate) AS growth;
         sorted  = ORDER totals BY region;
         STORE sorted INTO 'totals' USING Pairs(': ');",
        folder.path().display()
    ))?;
    assert_eq!(std::fs::read_to_string(folder.path().join("totals/part-r-00000"))?, "eu: 6.0\nus: 3.0\n");

    for batch in session.fetch("sorted")?.batches() {
        let (regions, growth) = (batch["region"].as_string_view(), batch["growth"].as_primitive::<Float64Type>());
        regions.iter().flatten().zip(growth.values()).for_each(|(region, growth)| println!("{region} grew {growth}x"));
    }
    Ok(())
}
