//! Prints short numbers eight digits at a time. All others go to `pigiron_data::print`.

use pigiron_data::print;

use super::write_prefix;

const WORD_LIMIT: u64 = 100_000_000;
const TWO_WORD_LIMIT: u64 = WORD_LIMIT * WORD_LIMIT;
const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);
/// Outside this, Java prints an exponent.
const PLAIN: std::ops::Range<f64> = 1e-3..1e7;

#[inline(always)]
pub(super) fn integer(number: i64, out: &mut Vec<u8>) {
    match number.unsigned_abs() {
        size @ ..WORD_LIMIT => whole(number < 0, size, out),
        size @ WORD_LIMIT..TWO_WORD_LIMIT => {
            whole(number < 0, size / WORD_LIMIT, out);
            out.extend_from_slice(&(eight_digits(size % WORD_LIMIT) | ZEROS).to_le_bytes());
        }
        _ => print::integer(number, out),
    }
}

/// No two decimals of at most 15 digits are the same double, so one that reads back is the shortest that does.
#[inline(always)]
pub(super) fn double(number: f64, out: &mut Vec<u8>) {
    let size = number.abs();
    let scaled = nearest_whole(size * 1e8);
    if (PLAIN.contains(&size) | (size == 0.0)) & (scaled as f64 / 1e8 == size) {
        fixed(number.is_sign_negative(), scaled as u64, out);
    } else {
        print::double(number, out);
    }
}

/// The same holds of floats and 6 digits.
#[inline(always)]
pub(super) fn float(number: f32, out: &mut Vec<u8>) {
    let size = number.abs();
    let hundredths = nearest_whole(f64::from(size) * 100.0);
    if size < 1e4 && hundredths as f32 / 100.0 == size {
        fixed(number.is_sign_negative(), hundredths as u64 * (WORD_LIMIT / 100), out);
    } else {
        print::float(number, out);
    }
}

/// Right from 0 to 2^52: the sum has no bits left for a fraction, so its mantissa is the rounded number.
#[inline(always)]
fn nearest_whole(number: f64) -> i64 {
    ((number + (1_u64 << 52) as f64).to_bits() & ((1 << 52) - 1)) as i64
}

#[inline(always)]
fn whole(is_negative: bool, size: u64, out: &mut Vec<u8>) {
    if is_negative {
        out.push(b'-');
    }
    let digits = eight_digits(size);
    let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
    write_prefix(&((digits | ZEROS) >> (8 * leading_zeros)).to_le_bytes(), 8 - leading_zeros as usize, out);
}

/// Prints a number of hundred-millionths, with at least one decimal.
#[inline(always)]
fn fixed(is_negative: bool, scaled: u64, out: &mut Vec<u8>) {
    whole(is_negative, scaled / WORD_LIMIT, out);
    out.push(b'.');
    let digits = eight_digits(scaled % WORD_LIMIT);
    write_prefix(&(digits | ZEROS).to_le_bytes(), 8 - (digits | 1).leading_zeros() as usize / 8, out);
}

/// One digit in each byte, the first in the lowest. Each step divides all its lanes at once, by multiplying.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = (pairs * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (pairs - tens * 10) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_same<T: Copy>(number: T, fast: fn(T, &mut Vec<u8>), general: fn(T, &mut Vec<u8>)) {
        let [fast, general] = [fast, general].map(|print| {
            let mut text = Vec::new();
            print(number, &mut text);
            String::from_utf8(text).unwrap()
        });
        assert_eq!(fast, general);
    }

    #[test]
    fn numbers_are_those_of_the_general_printer() {
        let scattered = (0..4000_i64).map(|n| n.wrapping_mul(0x1E37_79B9_7F4A_7C15) >> (n % 64));
        let round = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10_i64.pow(power) + step));
        for whole in (-100..10_100).chain(scattered).chain(round).chain([i64::MIN, i64::MAX]) {
            assert_same(whole, integer, print::integer);
            for number in [1.0, -100.0, 1e4, 1e8, 3.0].map(|scale| whole as f64 / scale) {
                assert_same(number, double, print::double);
                assert_same(number as f32, float, print::float);
            }
        }
        for number in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MIN_POSITIVE, 0.1 + 0.2, 9_999_999.999_999_99] {
            assert_same(number, double, print::double);
            assert_same(number as f32, float, print::float);
        }
    }
}
