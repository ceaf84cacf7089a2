//! What the conformance cases cannot show: null arguments, on which DataFu crashes; sliced columns; messages.

use pigiron_data::{Field, Losses, Type, Value, Vector, Zone, parse};

use crate::{Argument, Batch, Call, CallSite};

/// Runs a function on rows of text, in which "" is null. A column of one row among longer ones is a constant.
fn run(name: &str, options: &[&str], columns: &[(Type, &[&str])]) -> Result<Vec<String>, String> {
    let call = Call::try_from(CallSite {
        name: format!("datafu.pig.{name}"),
        constructor: options.iter().map(|&option| option.to_owned()).collect(),
        arguments: columns
            .iter()
            .map(|(ty, _)| Argument { field: Field::unnamed(ty.clone()), constant: None })
            .collect(),
        ..CallSite::default()
    })?;
    let rows = columns.iter().map(|(_, texts)| texts.len()).max().unwrap();
    let vector = |((_, texts), ty): (&(Type, &[&str]), &Type)| {
        let twice = texts.iter().chain(*texts).map(|text| Some(text.as_bytes()).filter(|text| !text.is_empty()));
        let array = parse::column(twice, ty, Zone::UTC, &mut Losses::default()).unwrap();
        Vector { array: array.slice(texts.len(), texts.len()), is_constant: texts.len() < rows }
    };
    let args: Vec<_> = columns.iter().zip(&call.binding().parameters).map(vector).collect();
    let result = call.kernel().unwrap().run(&mut Batch::new(&args, rows));
    let (result, ty) = (result.map_err(|failure| failure.message)?, &call.binding().output.ty);
    assert_eq!((result.len(), result.data_type()), (rows, &ty.arrow()));
    Ok((0..rows).map(|row| Value::at(&result, ty, row).to_string()).collect())
}

fn numbers() -> Type {
    Type::bag(Type::tuple([Field::named("n", Type::Long)]))
}

#[test]
fn functions_of_one_bag_take_nulls_and_empty_bags() {
    let check = |name, options: &[&str], expected: [&str; 4]| {
        let result = run(name, options, &[(numbers(), &["{(1),(3),(1),(3)}", "", "{}", "{(5)}"])]);
        assert_eq!(result.unwrap(), expected, "{name}");
    };
    check("stats.VAR", &[], ["1.0", "", "", "0.0"]);
    check("stats.Median", &[], ["(2.0)", "", "", "(5.0)"]);
    check("stats.StreamingQuantile", &["3"], ["(1.0,1.0,3.0)", "", "", "(5.0,5.0,5.0)"]);
    check("bags.Enumerate", &["1"], ["{(1,1),(3,2),(1,3),(3,4)}", "", "{}", "{(5,1)}"]);
    check("bags.CountEach", &[], ["{((1),2),((3),2)}", "", "{}", "{((5),1)}"]);
    check("bags.CountEach", &["FLATTEN"], ["{(1,2),(3,2)}", "", "{}", "{(5,1)}"]);
    check("bags.DistinctBy", &["0"], ["{(1),(3)}", "", "{}", "{(5)}"]);
    check("bags.DistinctBy", &["4"], ["{(1)}", "", "{}", "{(5)}"]);
    check("bags.EmptyBagToNull", &[], ["{(1),(3),(1),(3)}", "", "", "{(5)}"]);
    check("bags.EmptyBagToNullFields", &[], ["{(1),(3),(1),(3)}", "", "{()}", "{(5)}"]);
    check("bags.NullToEmptyBag", &[], ["{(1),(3),(1),(3)}", "{}", "{}", "{(5)}"]);
}

#[test]
fn functions_of_two_bags_take_nulls_and_constants() {
    let check = |name, expected: [&str; 3]| {
        let result = run(name, &[], &[(numbers(), &["{(1),(1),(2)}", "", "{}"]), (numbers(), &["{(2),(3)}"])]);
        assert_eq!(result.unwrap(), expected, "{name}");
    };
    check("bags.BagConcat", ["{(1),(1),(2),(2),(3)}", "", "{(2),(3)}"]);
    check("bags.BagGroup", ["{(1,{(1),(1)}),(2,{(2)})}", "", "{}"]);
    check("sets.SetUnion", ["{(1),(2),(3)}", "", "{(2),(3)}"]);
    check("sets.SetIntersect", ["{(2)}", "", "{}"]);
    check("sets.SetDifference", ["{(1)}", "{}", "{}"]);
}

#[test]
fn a_null_bag_inside_a_bag_makes_the_concatenation_null() {
    let bags = (Type::bag(Type::tuple_of([numbers()])), &["{({(1)}),()}", "{({(2),(3)}),({}),({(4)})}", "", "{}"][..]);
    assert_eq!(run("bags.BagConcat", &[], &[bags]).unwrap(), ["", "{(2),(3),(4)}", "", "{}"]);
}

#[test]
fn the_fallback_tuple_stands_only_for_an_empty_bag() {
    let first = |fallback| {
        let columns = [(numbers(), &["{(1),(2)}", "", "{}"][..]), (Type::tuple_of([Type::Long]), &[fallback][..])];
        run("bags.FirstTupleFromBag", &[], &columns).unwrap()
    };
    assert_eq!(first("(9)"), ["(1)", "", "(9)"]);
    assert_eq!(first(""), ["(1)", "", ""]);
}

#[test]
fn coalesce_takes_datetimes_and_constants() {
    let columns = [(Type::DateTime, &["2021-03-04T00:00+01:00", ""][..]), (Type::DateTime, &["1970-01-01"][..])];
    assert_eq!(
        run("util.Coalesce", &[], &columns).unwrap(),
        ["2021-03-04T00:00:00.000+01:00", "1970-01-01T00:00:00.000Z"]
    );
}

#[test]
fn the_sketch_estimates_as_datafu_does() {
    let bag = format!("{{{}}}", (0..3000).map(|n| format!("({})", n * n % 1009)).collect::<Vec<_>>().join(","));
    let result = run("stats.StreamingQuantile", &["5"], &[(numbers(), &[&bag, &bag])]);
    assert_eq!(result.unwrap(), ["(0.0,224.0,492.0,756.0,1008.0)"; 2]);
}

#[test]
fn a_tuple_with_no_time_has_no_session() {
    let visits = Type::bag(Type::tuple_of([Type::Long, Type::CharArray]));
    let result = run("sessions.Sessionize", &["1s"], &[(visits, &["{(0,a),(,b),(1000,c),(2001,d)}"])]).unwrap();
    let ids: Vec<_> = result[0].split(')').filter_map(|tuple| tuple.rsplit_once(',')).map(|(_, id)| id).collect();
    assert_eq!(ids.iter().map(|id| id.len()).collect::<Vec<_>>(), [36, 0, 36, 36]);
    assert_eq!((ids[0] == ids[2], ids[0] == ids[3]), (true, false));
}

#[test]
fn failures_name_the_values() {
    let unsorted = (numbers(), &["{(2),(1)}"][..]);
    assert_eq!(
        run("sets.SetDifference", &[], &[unsorted.clone(), (numbers(), &["{(5)}"])]).unwrap_err(),
        "a bag is not sorted: (1) comes after (2); ORDER it first"
    );
    assert_eq!(
        run("sessions.Sessionize", &["1d"], std::slice::from_ref(&unsorted)).unwrap_err(),
        "the DEFINE of `datafu.pig.sessions.Sessionize` needs a pause such as '30m', not '1d'"
    );
    assert_eq!(
        run("sessions.Sessionize", &["1h"], &[unsorted]).unwrap_err(),
        "a bag is not sorted by time: 1970-01-01T00:00:00.001Z comes after 1970-01-01T00:00:00.002Z; ORDER it first"
    );
}
