//! Pig's odd rules, with the answers that Pig gives, and what the user is told when a value is bad.

use std::sync::Arc;

use pigiron_data::{Field, KeyList, KeySet, Type, Value, Zone, column_of};
use pigiron_eval::{Rows, Warnings, constant, evaluate, select};
use pigiron_functions::{Argument, Call, CallSite};
use pigiron_plan::Arithmetic::{Add, Divide, Multiply, Remainder, Subtract};
use pigiron_plan::{Aggregate, Arithmetic, Column, Comparison, Expr, Kind, Op, Origin, Plan};

use crate::data;

fn text(text: &str) -> Expr {
    Expr::literal(Value::CharArray(text.into()), Type::CharArray)
}

fn cast(expr: Expr, ty: &Type) -> Expr {
    Expr::new(Kind::Cast(Zone::UTC), vec![expr], ty.clone())
}

fn arithmetic(left: Expr, op: Arithmetic, right: Expr) -> Expr {
    let ty = left.ty.clone();
    Expr::new(Kind::Arithmetic(op), vec![left, right], ty)
}

fn call(name: &str, args: Vec<Expr>) -> Expr {
    let arguments = args.iter().map(|arg| Argument { field: Field::unnamed(arg.ty.clone()), constant: None }).collect();
    let call = Call::try_from(CallSite { name: name.into(), arguments, ..CallSite::default() }).unwrap();
    let ty = call.binding().output.ty.clone();
    Expr::new(Kind::Call(call), args, ty)
}

/// A column named `s`.
fn texts(values: &[&str]) -> (Expr, Rows) {
    let column = Column::new(Some("s"), Type::CharArray);
    let array = column_of(&column.ty, &values.iter().map(|&text| Value::CharArray(text.into())).collect::<Vec<_>>());
    (Expr::from(&column), Rows::new(vec![(column.id, array.unwrap())], values.len()))
}

fn printed(expr: &Expr, rows: &Rows, warnings: &Warnings) -> Vec<String> {
    let array = evaluate(expr, rows, warnings).unwrap().expand(rows.len()).unwrap();
    data::values(&array, &expr.ty).iter().map(Value::to_string).collect()
}

#[test]
fn arithmetic_is_javas() {
    let cases = [
        (Type::Int, "2147483647", Add, "1", "-2147483648"),
        (Type::Int, "-2147483648", Divide, "-1", "-2147483648"),
        (Type::Int, "-7", Remainder, "2", "-1"),
        (Type::Double, "1", Divide, "-0.0", "-Infinity"),
        (Type::Double, "1", Divide, "0.0", "division by zero"),
        (Type::BigInteger, "-7", Divide, "3", "-2"),
        (Type::BigInteger, "-7", Remainder, "3", "2"),
        (Type::BigInteger, "7", Divide, "0", "division by zero"),
        (Type::BigInteger, "7", Remainder, "0", "the right side of % is zero"),
        (Type::BigInteger, "7", Remainder, "-3", "the right side of % is negative, which a biginteger does not allow"),
        (Type::BigDecimal, "0.00", Add, "5", "5.00"),
        (Type::BigDecimal, "1.10", Subtract, "2.5", "-1.40"),
        (Type::BigDecimal, "100", Multiply, "0.01", "1.00"),
        (Type::BigDecimal, "10", Divide, "4", "2.500000"),
        (Type::BigDecimal, "2.00", Divide, "3", "0.666667"),
        (Type::BigDecimal, "1.0000", Divide, "30000", "0.0000333333"),
        (Type::BigDecimal, "-1", Divide, "2000000", "-5.0E-7"),
        (Type::BigDecimal, "-5", Divide, "1E+7", "-0.000001"),
        (Type::BigDecimal, "1", Divide, "0.00", "division by zero"),
    ];
    for (ty, left, op, right, expected) in cases {
        let result = constant(&arithmetic(cast(text(left), &ty), op, cast(text(right), &ty)));
        assert_eq!(result.map_or_else(|error| error.message, |value| value.to_string()), expected);
    }
    for (ty, number) in [(Type::BigInteger, "7"), (Type::BigDecimal, "1.10"), (Type::Double, "0.0")] {
        let negated = constant(&Expr::new(Kind::Negate, vec![cast(text(number), &ty)], ty));
        assert_eq!(negated.unwrap().to_string(), format!("-{number}"));
    }
}

#[test]
fn comparisons_are_javas() {
    let cases = [
        (Type::Double, "NaN", Comparison::Equal, "NaN"),
        (Type::Double, "NaN", Comparison::Greater, "Infinity"),
        (Type::Double, "-0.0", Comparison::Less, "0.0"),
        (Type::CharArray, "😀", Comparison::Less, "Ａ"),
        (Type::ByteArray, "😀", Comparison::Greater, "Ａ"),
        (Type::BigDecimal, "1.0", Comparison::Equal, "1.00"),
        (Type::DateTime, "2020-01-01T01:00+01:00", Comparison::Equal, "2020-01-01T00:00Z"),
    ];
    for (ty, left, comparison, right) in cases {
        let test = Expr::test(Kind::Compare(comparison), vec![cast(text(left), &ty), cast(text(right), &ty)]);
        assert_eq!(constant(&test), Ok(Value::Boolean(true)), "{left} {comparison:?} {right}");
    }
}

#[test]
fn a_failure_shows_its_row_even_inside_a_branch() {
    let (s, rows) = texts(&["skip", "3", "00"]);
    let is_skipped = Expr::test(Kind::Compare(Comparison::Equal), vec![s.clone(), text("skip")]);
    let remainder = arithmetic(Expr::long(7), Remainder, cast(s, &Type::Long));
    let (expr, warnings) =
        (Expr::new(Kind::If, vec![is_skipped, Expr::long(0), remainder], Type::Long), Warnings::default());
    let error = evaluate(&expr, &rows, &warnings).unwrap_err();
    assert_eq!((error.message.as_str(), error.row.as_deref()), ("the right side of % is zero", Some("s = 00")));
    assert_eq!(warnings.take(), []);
}

#[test]
fn warnings_add_up_and_quote_the_first_value_briefly() {
    let (s, rows) = texts(&["1", &"é".repeat(500), "x"]);
    let warnings = Warnings::default();
    assert_eq!(printed(&cast(s, &Type::Int), &rows, &warnings), ["1", "", ""]);
    assert_eq!(printed(&cast(text("y"), &Type::Int), &rows, &warnings), ["", "", ""]);
    let [warning] = warnings.take().try_into().unwrap();
    assert_eq!((warning.message.as_str(), warning.count), ("not a valid int", 5));
    assert_eq!(warning.example, format!("{}...", "é".repeat(120)));
}

#[test]
fn only_a_volatile_call_on_constants_runs_for_each_row() {
    let ((_, rows), warnings) = (texts(&["a", "b"]), Warnings::default());
    assert!(evaluate(&call("UPPER", vec![text("a")]), &rows, &warnings).unwrap().is_constant);
    let random = printed(&call("RANDOM", Vec::new()), &rows, &warnings);
    assert_ne!(random[0], random[1]);
}

#[test]
fn the_literal_null_takes_any_part() {
    let null = || Expr::literal(Value::Null, Type::Null);
    let items =
        Plan::new(Op::Items { bag: null(), picks: Vec::new(), keeps_null: false }, Vec::new(), Origin::default());
    let cases = [
        (Expr::test(Kind::And, vec![null(), Expr::boolean(false)]), "false"),
        (Expr::test(Kind::Compare(Comparison::Equal), vec![null(), null()]), ""),
        (Expr::test(Kind::In, vec![null(), null()]), ""),
        (Expr::new(Kind::If, vec![Expr::boolean(true), null(), Expr::long(1)], Type::Long), ""),
        (Expr::new(Kind::Append, vec![null(), null()], Type::open_tuple(Type::Int)), "(,)"),
        (Expr::reduce(items, Aggregate::count_rows()), "0"),
    ];
    for (expr, expected) in cases {
        assert_eq!(printed(&expr, &Rows::new(Vec::new(), 2), &Warnings::default()), [expected; 2]);
    }
}

#[test]
fn keys_stand_for_their_values() {
    let ((s, rows), warnings) = (texts(&["😀", "Ａ"]), Warnings::default());
    let keys = evaluate(&Expr::new(Kind::SortKey, vec![s], Type::ByteArray), &rows, &warnings).unwrap();
    assert!(keys.value(&Type::ByteArray, 0).compare(&keys.value(&Type::ByteArray, 1)).is_lt());

    let (s, rows) = texts(&["0.0", "-0.0", "x"]);
    let key = Expr::new(Kind::Key, vec![cast(s, &Type::Double)], Type::Long);
    let set = KeySet::new(&KeyList::of(&evaluate(&key, &rows, &warnings).unwrap().array.slice(0, 1)).unwrap());
    let joins = select(&Expr::test(Kind::MayJoin(Arc::new(set)), vec![key]), &rows, &warnings).unwrap();
    assert_eq!(joins.iter().collect::<Vec<_>>(), [true, false, false]);
}
