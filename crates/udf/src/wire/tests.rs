use pigiron_data::{Field, column_of, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SCHEMA: &str = "b:boolean, i:int, l:long, f:float, d:double, s:chararray, t:datetime, n:biginteger, \
    x:bigdecimal, g:{(v:int, w:chararray)}, m:map[long], o:(), u";
const ROWS: [&str; 2] = [
    "true|1|9000000000|0.1|2.5|naïve and longer than a view|2020-01-02T03:04:05.678+05:30|12345678901234567890123|\
     1.50|{(1,a),(,)}|[k#1,j#]|(a,b)|raw",
    "false|-1|0|NaN|-0.0|a\0b|1900-01-01T00:00:00.000Z|-1|1E+5|{}|[]|(x)|x",
];

fn sample() -> (Type, Vec<Value>, Vec<u8>) {
    let fields = pigiron_bind::written_fields(SCHEMA).unwrap();
    let parsed =
        |(text, field): (&str, &Field)| parse::value(text.as_bytes(), &field.ty, Zone::UTC, &mut false).unwrap();
    let [first, last] = ROWS.map(|row| Value::Tuple(row.split('|').zip(&fields).map(parsed).collect()));
    let values = vec![first, Value::Tuple(vec![Value::Null; fields.len()]), Value::Null, last];
    let ty = Type::tuple(fields);
    let column = Column { ty: ty.clone(), values: Vector::column(column_of(&ty, &values).unwrap()) };
    let mut bytes = Vec::new();
    Message::new("call").with("id", 7).with_columns(values.len(), vec![column]).encode(&mut bytes).unwrap();
    (ty, values, bytes)
}

#[test]
fn every_type_comes_back_as_it_went() {
    let (ty, values, bytes) = sample();
    let message = Message::read(&mut bytes.as_slice(), &mut Vec::new()).unwrap();
    assert_eq!((message.op(), message.long("id")), ("call", Some(7)));
    for wanted in [ty, Type::Any] {
        let column = message.column(0, &wanted, Zone::UTC).unwrap();
        assert_eq!((0..message.rows).map(|row| Value::at(&column, &wanted, row)).collect::<Vec<_>>(), values);
    }
}

#[test]
fn a_datetime_keeps_its_region() {
    let zone = Zone::named("Europe/Oslo").unwrap();
    let (summer, mut bytes) = (Value::DateTime(pigiron_data::DateTime { millis: 1_593_561_600_000, zone }), Vec::new());
    value::write(&summer, &mut bytes);
    assert_eq!(value::read(&mut Cursor::new(&bytes)).unwrap(), summer);
}

#[test]
fn a_schema_comes_back_as_it_went() {
    let field: Field = pigiron_bind::result_fields(&format!("r:({SCHEMA})")).unwrap().remove(0);
    assert_eq!(schema::from_value(&schema::to_value(&field)).unwrap(), field);
}

#[test]
fn a_value_of_another_type_is_converted_only_without_loss() {
    let conformed = |value: Value, ty: &str| {
        let ty = pigiron_bind::result_fields(ty).unwrap().remove(0).ty;
        let column = conform(&column_of(&Type::Any, [&Value::Null, &value]).unwrap(), &Type::Any, &ty, Zone::UTC);
        column.map(|column| Value::at(&column, &ty, 1).to_string()).map_err(|failure| failure.row)
    };
    let pair = || Value::Tuple(vec![Value::Int(1), Value::Int(2)]);
    assert_eq!(conformed(Value::Double(3.0), "int").unwrap(), "3");
    assert_eq!(conformed(Value::Int(3), "double").unwrap(), "3.0");
    assert_eq!(conformed(Value::CharArray("3".into()), "long").unwrap(), "3");
    assert_eq!(conformed(pair(), "(a:long, b:chararray, c:int)").unwrap(), "(1,2,)");
    let misfits = [
        (Value::Double(1.5), "int"),
        (Value::Double(f64::NAN), "long"),
        (Value::Long(1 << 40), "int"),
        (Value::CharArray("x".into()), "double"),
        (pair(), "(a:int)"),
        (pair(), "{(a:int)}"),
    ];
    for (value, ty) in misfits {
        assert_eq!(conformed(value, ty), Err(Some(1)), "{ty}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_message_is_refused_or_has_whole_columns(damage in prop::collection::vec(any::<(usize, u8)>(), 1..3)) {
        let (ty, _, mut bytes) = sample();
        for (at, byte) in damage {
            let at = at % bytes.len();
            bytes[at] = byte;
        }
        if let Ok(message) = Message::read(&mut bytes.as_slice(), &mut Vec::new())
            && let Ok(column) = message.column(0, &ty, Zone::UTC)
        {
            prop_assert_eq!((column.len(), column.data_type()), (message.rows, &ty.arrow()));
        }
    }
}
