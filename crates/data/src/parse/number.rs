//! Numbers from text: Java's syntax, with the leniency that Pig adds.

use crate::big::{BigDecimal, BigInt, MAX_DIGITS, MAX_SCALE};

/// Java's `String.trim`, which also removes control characters.
pub fn trim(text: &[u8]) -> &[u8] {
    let start = text.iter().take_while(|&&byte| byte <= b' ').count();
    let end = text.len() - text[start..].iter().rev().take_while(|&&byte| byte <= b' ').count();
    &text[start..end]
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// An optional sign and decimal digits, if they fit.
#[inline]
fn whole(text: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    if !(1..=18).contains(&digits.len()) {
        return str::from_utf8(text).ok()?.parse().ok();
    }
    let add_digit = |number: i64, byte: &u8| byte.is_ascii_digit().then(|| number * 10 + i64::from(byte - b'0'));
    digits.iter().try_fold(0, add_digit).map(|number| if negative { -number } else { number })
}

/// A fraction is cut off, so `1.9` is 1.
#[inline]
pub fn int(text: &[u8]) -> Option<i32> {
    match whole(text) {
        Some(number) => number.try_into().ok(),
        None => double(text).filter(|&number| number > -2_147_483_649.0 && number < 2_147_483_648.0).map(|n| n as i32),
    }
}

#[inline]
pub fn long(text: &[u8]) -> Option<i64> {
    whole(text).or_else(|| {
        let ([text @ .., b'l' | b'L'] | text) = trim(text);
        whole(text).or_else(|| double(text).filter(|number| number.abs() <= i64::MAX as f64).map(|n| n as i64))
    })
}

/// A chararray is cast by other rules than a bytearray: only a number that is too large is null.
pub fn int_of_chararray(text: &[u8]) -> Option<i32> {
    let number = whole(text).map(|number| number as f64).or_else(|| double(text))?;
    (number.is_nan() || number <= 2_147_483_648.0).then_some(number as i32)
}

pub fn long_of_chararray(text: &[u8]) -> Option<i64> {
    whole(text).or_else(|| double(text).filter(|&n| n.is_nan() || n <= i64::MAX as f64).map(|n| n as i64))
}

#[inline]
pub fn double(text: &[u8]) -> Option<f64> {
    floating(text, |number| number)
}

#[inline]
pub fn float(text: &[u8]) -> Option<f32> {
    floating(text, |number| number as f32)
}

#[inline]
fn floating<T: fast_float2::FastFloat>(text: &[u8], narrow: fn(f64) -> T) -> Option<T> {
    // The library also reads `inf` and `nan` in any case, which Java does not; those end in a letter.
    let decimal =
        |text: &[u8]| text.last().filter(|last| !last.is_ascii_alphabetic()).and(fast_float2::parse(text).ok());
    decimal(text).or_else(|| {
        let text = trim(text);
        let ([number @ .., b'd' | b'D' | b'f' | b'F'] | number) = text;
        let sign = if text.starts_with(b"-") { -1.0 } else { 1.0 };
        match (split_sign(text).1, split_sign(number).1) {
            (b"NaN", _) => Some(narrow(f64::NAN)),
            (b"Infinity", _) => Some(narrow(sign * f64::INFINITY)),
            (_, [b'0', b'x' | b'X', digits @ ..]) => Some(narrow(sign * hexadecimal(digits)?)),
            _ => decimal(number),
        }
    })
}

/// What follows `0x` in `0x1.8p1`.
#[cold]
fn hexadecimal(text: &[u8]) -> Option<f64> {
    let (digits, exponent) = str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let (before, after) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = [before, after].concat();
    let mantissa = u128::from_str_radix(&digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    let exponent = whole(exponent.as_bytes())?.clamp(-2000, 2000) as i32 - 4 * after.len() as i32;
    Some(mantissa as f64 * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2))
}

pub fn big_integer(text: &[u8]) -> Option<BigInt> {
    let is_number = |digits: &[u8]| digits.len() <= MAX_DIGITS && digits.iter().all(u8::is_ascii_digit);
    whole(text).map(BigInt::from).or_else(|| is_number(split_sign(text).1).then(|| BigInt::parse_bytes(text, 10))?)
}

pub fn big_decimal(text: &[u8]) -> Option<BigDecimal> {
    let (number, exponent) = match memchr::memchr2(b'e', b'E', text) {
        Some(at) => (&text[..at], whole(&text[at + 1..]).filter(|power| (-MAX_SCALE..=MAX_SCALE).contains(power))?),
        None => (text, 0),
    };
    let (before, after) =
        memchr::memchr(b'.', number).map_or((number, &[][..]), |at| (&number[..at], &number[at + 1..]));
    let digits = after.iter().all(u8::is_ascii_digit).then(|| big_integer(&[before, after].concat()))??;
    Some(BigDecimal::new(digits, after.len() as i64 - exponent))
}
