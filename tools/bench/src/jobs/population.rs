//! The keys that the generated tables share, and how often each is drawn.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::Size;

/// A prime above any count of users, so that multiplying by it shuffles them.
const SHUFFLE: u64 = 2_147_483_647;

pub struct Population {
    pub random: StdRng,
    pub users: u64,
    pages: u64,
    words: u64,
}

impl Population {
    /// The counts of keys grow with the size: at 500 MB there are 250,000 users, 100,000 pages and 200,000 words.
    pub fn new(size: Size, seed: u64) -> Self {
        let bytes = size.bytes();
        Self { random: StdRng::seed_from_u64(seed), users: bytes / 2000, pages: bytes / 5000, words: bytes / 2500 }
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.random.random_range(0..limit)
    }

    /// A rank below `count`, by Zipf's law: the rank `n` is drawn about `1 / n` as often as the first.
    pub fn skewed(&mut self, count: u64) -> u64 {
        (((count + 1) as f64).powf(self.random.random()) as u64).clamp(1, count) - 1
    }

    /// `value`, or the empty field that loads as null in `percent` of the calls.
    pub fn or_null(&mut self, percent: u64, value: impl FnOnce(&mut Self) -> String) -> String {
        if self.below(100) < percent { String::new() } else { value(self) }
    }

    pub fn user(&mut self) -> String {
        let rank = self.skewed(self.users);
        self.user_of_rank(rank)
    }

    pub fn user_of_rank(&self, rank: u64) -> String {
        user_name(rank * SHUFFLE % self.users)
    }

    pub fn word(&mut self) -> String {
        word(self.skewed(self.words))
    }

    pub fn url(&mut self) -> String {
        let page = self.skewed(self.pages);
        format!("/{}/{}/{}.html", word(scramble(page) % 20 + 100), word(scramble(page) % 5000), page)
    }

    pub fn money(&mut self) -> String {
        format!("{}.{:02}", self.skewed(1000), self.below(100))
    }
}

/// From 6 to 17 letters. The names are in the order of their numbers.
pub fn user_name(number: u64) -> String {
    let letter = |value: u64| char::from(b'a' + (value % 26) as u8);
    let start = (0..6).rev().map(|place| letter(number / 26_u64.pow(place)));
    start.chain((0..scramble(number) % 12).map(|place| letter(scramble(number) >> (5 * place + 4)))).collect()
}

/// As in a language, the commonest words are the shortest.
pub fn word(rank: u64) -> String {
    let (mut word, mut rest) = (String::new(), rank + 1);
    while rest > 0 {
        let syllable = ((rest - 1) % 30) as usize;
        word.extend([b"tnsrlk"[syllable % 6], b"eaoiu"[syllable / 6]].map(char::from));
        rest = (rest - 1) / 30;
    }
    // No syllable starts with these letters, so the words stay different.
    word + ["", "", "d", "ght", "hood", "mbward"][(scramble(rank) % 6) as usize]
}

/// 16 hexadecimal digits, which differ for each number.
pub fn token(number: u64) -> String {
    format!("{:016x}", scramble(number))
}

/// Gives each number another, with no pattern.
pub fn scramble(number: u64) -> u64 {
    let mix = |value: u64| (value ^ (value >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = mix(mix(number + 1));
    mixed ^ (mixed >> 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_in_order_as_a_merge_join_needs() {
        assert!((0..20_000).map(user_name).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn the_first_rank_is_drawn_far_more_often_than_its_share() {
        let mut population = Population::new("1MB".parse().unwrap(), 1);
        let firsts = (0..10_000).filter(|_| population.skewed(1000) == 0).count();
        assert!((800..1200).contains(&firsts), "{firsts}");
    }
}
