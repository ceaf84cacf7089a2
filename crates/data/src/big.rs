//! Java's `BigInteger` and `BigDecimal`: their bytes in a column, and the conversions that Java defines.

pub use bigdecimal::BigDecimal;
pub use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Signed, ToPrimitive};

/// The largest exponent that text may give a decimal. Adding 1 to `1e999999999` would take a gigabyte.
pub const MAX_SCALE: i64 = 100_000;

/// The most digits that text may give a number. Reading them takes time that grows with their square.
pub const MAX_DIGITS: usize = 1_000_000;

pub fn encode_integer(value: &BigInt) -> Vec<u8> {
    value.to_signed_bytes_le()
}

pub fn decode_integer(bytes: &[u8]) -> BigInt {
    BigInt::from_signed_bytes_le(bytes)
}

pub fn encode_decimal(value: &BigDecimal) -> Vec<u8> {
    let (digits, scale) = value.as_bigint_and_scale();
    let mut bytes = encode_integer(&digits);
    bytes.extend((scale as i32).to_le_bytes());
    bytes
}

pub fn decode_decimal(bytes: &[u8]) -> BigDecimal {
    let (digits, scale) = bytes.split_last_chunk().unwrap_or((&[], &[0; 4]));
    BigDecimal::new(decode_integer(digits), i32::from_le_bytes(*scale).into())
}

/// The low 64 bits, as `BigInteger.longValue` gives them.
pub fn wrapping_long(value: &BigInt) -> i64 {
    (value & BigInt::from(u64::MAX)).to_u64().unwrap_or_default() as i64
}

/// The whole part, rounded towards zero.
pub fn truncate(value: &BigDecimal) -> BigInt {
    value.with_scale(0).into_bigint_and_scale().0
}

/// `BigDecimal.toString`: plain, unless the scale is negative or the number is below 1e-6.
pub fn decimal_text(value: &BigDecimal) -> String {
    let (unscaled, scale) = value.as_bigint_and_scale();
    let sign = if unscaled.is_negative() { "-" } else { "" };
    let digits = unscaled.magnitude().to_string();
    let exponent = digits.len() as i64 - 1 - scale;
    if scale == 0 {
        format!("{sign}{digits}")
    } else if scale < 0 || exponent < -6 {
        let (first, rest) = digits.split_at(1);
        format!("{sign}{first}{}{rest}E{exponent:+}", if rest.is_empty() { "" } else { "." })
    } else if exponent >= 0 {
        let (whole, fraction) = digits.split_at(exponent as usize + 1);
        format!("{sign}{whole}.{fraction}")
    } else {
        format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize))
    }
}
