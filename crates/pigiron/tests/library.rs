//! What the library adds to the command line: rows as Arrow batches, and functions and formats written in Rust.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;

use pigiron::arrow::array::{AsArray, Int32Array};
use pigiron::arrow::datatypes::{DataType, Int32Type};
use pigiron::data::{Type, Value};
use pigiron::functions::Binding;
use pigiron::functions::support::{Reject, fit, map, try_map};
use pigiron::{Console, Session, Settings, Status, Table, Written};

use crate::sandbox::{ROWS, Sandbox};

#[path = "../examples/extend.rs"]
mod example;

#[test]
fn the_example_runs() {
    example::main().unwrap();
}

/// A session with `rows` loaded, whose plans are cut small and sent through protobuf.
fn session(sandbox: &Sandbox) -> Session<'static> {
    let mut settings = Settings::default();
    for (key, value) in [("protobuf", "true"), ("batch.rows", "1"), ("split.bytes", "4"), ("threads", "2")] {
        settings.set(&format!("pigiron.{key}"), value).unwrap();
    }
    let mut session = Session::new(settings, Console::default()).unwrap();
    session.execute(&format!("cd {}\n{ROWS}", sandbox.path("").display())).unwrap();
    session
}

fn printed(table: &Table) -> String {
    table.rows().map(|row| Value::Tuple(row).to_string()).collect()
}

fn computed(session: &mut Session, expression: &str) -> Result<String, pigiron::Error> {
    session.execute(&format!("result = FOREACH rows GENERATE {expression};"))?;
    session.fetch("result").map(|table| printed(&table))
}

#[test]
fn an_alias_is_fetched_as_batches_with_its_names() {
    let sandbox = Sandbox::new();
    let mut session = session(&sandbox);
    session.execute("a = FOREACH rows GENERATE v, (k, v) AS pair:(k, v:int), v + 1; no = FILTER a BY v > 5;").unwrap();

    let table = session.fetch("a").unwrap();
    let names: Vec<_> = table.schema().fields().iter().map(|field| field.name().clone()).collect();
    assert_eq!(names, ["v", "pair", "$2"]);
    let numbers = table.batches().iter().flat_map(|batch| batch["v"].as_primitive::<Int32Type>().values().to_vec());
    assert_eq!(numbers.collect::<Vec<_>>(), [1, 2]);
    assert_eq!(table.export().unwrap()[0]["pair"].as_struct().column_names(), ["k", "v"]);

    let empty = session.fetch("no").unwrap();
    assert_eq!((empty.rows().count(), empty.schema()), (0, table.schema()));
}

#[test]
fn rows_with_no_schema_keep_their_widths() {
    let sandbox = Sandbox::new().with("ragged", "a\nb\tc\td\n");
    let mut session = session(&sandbox);
    session.execute("a = LOAD 'ragged';").unwrap();
    let table = session.fetch("a").unwrap();
    assert_eq!((table.fields(), printed(&table).as_str()), (None, "(a)(b,c,d)"));
    assert!(matches!(table.schema().field(0).data_type(), DataType::LargeList(_)));
}

#[test]
fn a_fetch_can_stop_early() {
    let (sandbox, mut seen) = (Sandbox::new(), 0);
    let first = |batch: pigiron::arrow::array::RecordBatch| {
        seen += batch.num_rows();
        ControlFlow::Break(())
    };
    session(&sandbox).fetch_each("rows", first).unwrap();
    assert_eq!(seen, 1);
}

#[test]
fn errors_and_outputs_are_values() {
    let sandbox = Sandbox::new();
    let mut session = session(&sandbox);
    let unknown = session.fetch("row").unwrap_err();
    assert!(unknown.status == Status::ScriptError && unknown.message.contains("no relation `row`"), "{unknown}");

    let failed = session.execute("b = LOAD 'gone'; STORE b INTO 'bad'; STORE rows INTO 'good';").unwrap_err();
    assert!(failed.status == Status::PartialFailure && failed.message.contains("gone"), "{failed}");
    let stored: Vec<_> = session.stored().iter().map(|stored| (stored.alias.as_deref(), stored.written)).collect();
    assert_eq!(stored, [(Some("b"), None), (Some("rows"), Some(Written { rows: 2, bytes: 8 }))]);
}

#[test]
fn sessions_do_not_see_each_others_registrations() {
    let sandbox = Sandbox::new();
    let mut sessions = [10, 100].map(|factor| {
        let mut session = session(&sandbox);
        session.register_function("ABS", move |call| fit(call, [map::<i32, _>(move |number| number * factor)]));
        session.register_function(&format!("only{factor}"), |call| fit(call, [map::<i32, _>(|number| number)]));
        session
    });
    assert_eq!(computed(&mut sessions[0], "ABS(v), only10(v)").unwrap(), "(10,1)(20,2)");
    assert!(computed(&mut sessions[1], "only10(v)").unwrap_err().message.contains("no function `only10`"));
    let [first, mut second] = sessions;
    drop(first);
    assert_eq!(computed(&mut second, "ABS(v)").unwrap(), "(100)(200)");
    assert_eq!(computed(&mut session(&sandbox), "ABS(v)").unwrap(), "(1)(2)");
}

#[test]
fn a_function_that_goes_wrong_gives_an_error() {
    let sandbox = Sandbox::new();
    let mut session = session(&sandbox);
    let odd = try_map::<i32, _>(|n| if n % 2 == 1 { Ok(n) } else { Err(Reject::Fail("even".into())) }).fallible();
    session.register_function("odd", move |call| fit(call, [odd.clone()]));
    let liar = Binding::kernel(vec![Type::Int], Type::Long, |_| Ok(Arc::new(Int32Array::from(vec![1]))));
    session.register_function("liar", move |call| fit(call, [liar.clone()]));

    for (expression, mention) in [("odd(v)", "v = 2"), ("odd(k)", "(chararray)"), ("liar(v)", "of Int64 were due")] {
        let error = computed(&mut session, expression).unwrap_err();
        assert!(error.message.contains(mention), "{error}");
    }
    let error = session.execute("a = LOAD 'in.txt' USING odd();").unwrap_err();
    assert!(error.message.contains("`odd` is not a loader"), "{error}");
}

#[test]
fn a_deep_script_runs_from_a_thread_with_a_small_stack() {
    let sandbox = Sandbox::new();
    let expression = format!("{}v{}{}", "(1 + ".repeat(150), ")".repeat(150), " + v".repeat(800));
    let script = "rows = FILTER rows BY v > 0; rows = LIMIT rows 9;".repeat(300);
    let work = || {
        let mut session = session(&sandbox);
        session.execute(&script).and_then(|()| computed(&mut session, &expression))
    };
    let small = thread::Builder::new().stack_size(64 << 10);
    let rows = thread::scope(|scope| small.spawn_scoped(scope, work).unwrap().join().unwrap());
    assert_eq!(rows.unwrap(), "(951)(1752)");
}
