//! How millions of keys cross a cluster while every core waits for them. Small numbers are encoded in few bytes.

/// Each number as its distance from the one before.
pub mod as_steps {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(numbers: &[i64], to: S) -> Result<S::Ok, S::Error> {
        let before = |at: usize| at.checked_sub(1).map_or(0, |at| numbers[at]);
        to.collect_seq(numbers.iter().enumerate().map(|(at, number)| number.wrapping_sub(before(at))))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<i64>, D::Error> {
        let mut numbers = Vec::<i64>::deserialize(from)?;
        (1..numbers.len()).for_each(|at| numbers[at] = numbers[at].wrapping_add(numbers[at - 1]));
        Ok(numbers)
    }
}

/// Words as one string of bytes, since one by one they would take milliseconds.
pub mod as_one_string {
    use serde::{Deserializer, Serializer};

    pub fn serialize<S: Serializer>(words: &[u64], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().as_flattened())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u64>, D::Error> {
        let bytes: &[u8] = serde::Deserialize::deserialize(from)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }
}
