//! One line of each generated table, from its number.

use super::population::{Population, scramble, token, user_name, word};

const KINDS: [&str; 10] = ["view", "view", "view", "view", "view", "click", "click", "search", "purchase", "error"];
const AGENTS: [&str; 3] = [
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0 Safari/537.36",
    "curl/8.5.0",
];
/// The numbers in a row of `wide`.
pub const WIDTH: u64 = 100;

pub fn prose(population: &mut Population, _: u64) -> String {
    (0..4 + population.below(16)).map(|_| population.word()).collect::<Vec<_>>().join(" ")
}

/// In the combined log format of web servers.
pub fn request(population: &mut Population, number: u64) -> String {
    let [a, b, c, d, ..] = scramble(population.skewed(population.users)).to_le_bytes();
    if population.below(100) == 0 {
        return format!("{a}.{b}.{c}.{d} closed the connection");
    }
    let second = number * 7 / 5;
    let (month, day) = (["Jan", "Feb", "Mar"][(second / (28 * 86_400) % 3) as usize], second / 86_400 % 28 + 1);
    let stamp = format!("{day:02}/{month}/2026:{:02}:{:02}:{:02}", second / 3600 % 24, second / 60 % 60, second % 60);
    let method = ["GET", "POST", "HEAD", "PUT"][population.skewed(4) as usize];
    let status = [200, 304, 404, 301, 500, 403][population.skewed(6) as usize];
    let (url, size, from) = (population.url(), population.skewed(1_000_000), population.url());
    let agent = AGENTS[population.skewed(3) as usize];
    format!("{a}.{b}.{c}.{d} - - [{stamp} +0000] \"{method} {url} HTTP/1.1\" {status} {size} \"{from}\" \"{agent}\"")
}

/// Times mostly rise, and one token in ten repeats an earlier one.
fn event_fields(population: &mut Population, number: u64) -> [String; 9] {
    [
        number.to_string(),
        (1_767_225_600 + number / 2 + population.below(600)).to_string(),
        population.or_null(5, Population::user),
        population.or_null(2, |population| word(population.skewed(150) + 30)),
        KINDS[population.below(10) as usize].to_owned(),
        population.url(),
        token(if population.below(10) == 0 { population.skewed(number + 1) } else { number }),
        population.or_null(10, |population| (population.skewed(5000) + population.below(100)).to_string()),
        population.or_null(30, Population::money),
    ]
}

pub fn event(population: &mut Population, number: u64) -> String {
    event_fields(population, number).join("|")
}

pub fn json_event(population: &mut Population, number: u64) -> String {
    let [id, time, user, country, kind, url, token, millis, amount] = event_fields(population, number);
    let [user, country] = [user, country].map(|text| if text.is_empty() { "null".into() } else { format!("{text:?}") });
    let [millis, amount] = [millis, amount].map(|number| if number.is_empty() { "null".into() } else { number });
    format!(
        "{{\"e_id\":{id},\"e_time\":{time},\"e_user\":{user},\"e_country\":{country},\"e_kind\":\"{kind}\",\
         \"e_url\":\"{url}\",\"e_token\":\"{token}\",\"e_millis\":{millis},\"e_amount\":{amount}}}"
    )
}

pub fn csv_event(population: &mut Population, number: u64) -> String {
    let [id, time, user, country, kind, url, token, millis, amount] = event_fields(population, number);
    let quote = if population.below(5) == 0 { "\"\"" } else { "" };
    let note = format!("{}, {quote}{}{quote} {}", population.word(), population.word(), population.word());
    format!(r#"{id},{time},"{user}","{country}","{kind}","{url}","{token}",{millis},{amount},"{note}""#)
}

/// For about one event in three.
pub fn payment(population: &mut Population, number: u64) -> String {
    let token = population.or_null(1, |population| token(3 * number + population.below(3)));
    let method = ["card", "transfer", "wallet", "voucher"][population.skewed(4) as usize];
    format!("{token}|{method}|{}", population.skewed(100_000))
}

pub fn view(population: &mut Population, _: u64) -> String {
    let user = population.or_null(7, Population::user);
    view_by(population, &user)
}

/// All the views of one user, so that the users come in order.
pub fn sorted_view(population: &mut Population, number: u64) -> String {
    let user = user_name(number);
    let count = if population.below(8) == 0 { population.skewed(200) } else { population.below(3) };
    (0..=count).map(|_| view_by(population, &user)).collect::<Vec<_>>().join("\n")
}

fn view_by(population: &mut Population, user: &str) -> String {
    let action = 1 + population.below(2);
    let seconds = population.or_null(3, |population| population.skewed(600).to_string());
    let query = population.or_null(20, |population| format!("{} {}", population.word(), population.word()));
    let (address, time) = (scramble(population.skewed(population.users)) >> 32, population.below(86_400));
    let revenue = population.or_null(5, Population::money);
    let (section, language) = (word(population.skewed(500)), word(population.skewed(40)));
    let (from, width) = (population.url(), 320 + population.below(2000));
    let info = format!("[section#{section},language#{language},referrer#{from},width#{width}]");
    let links: Vec<String> = (0..=population.below(9))
        .map(|place| {
            let kind = ["article", "advert", "image"][population.skewed(3) as usize];
            format!("([target#{},kind#{kind},place#{place},title#{}])", population.word(), population.word())
        })
        .collect();
    format!("{user}|{action}|{seconds}|{query}|{address}|{time}|{revenue}|{info}|{{{}}}", links.join(","))
}

/// In the order of their names. One in ten of the names in other tables is missing.
pub fn user(population: &mut Population, number: u64) -> String {
    account(population, &user_name(number + number / 9))
}

/// Every tenth of the users, from the busiest down.
pub fn power_user(population: &mut Population, number: u64) -> String {
    account(population, &population.user_of_rank(10 * number + 5))
}

fn account(population: &mut Population, name: &str) -> String {
    let phone = population.or_null(20, |population| format!("555-{:07}", population.below(10_000_000)));
    let street = format!("{} {} street", population.below(999), population.word());
    format!("{name}|{phone}|{street}|{}|{}", word(population.skewed(3000)), population.below(99_999))
}

/// The first numbers take few values, so some keys made of them repeat.
pub fn wide(population: &mut Population, _: u64) -> String {
    let user = population.or_null(7, Population::user);
    let numbers = (1..=WIDTH).map(|place| population.skewed(if place < 12 { 2 } else { 1_000_000 }).to_string());
    [user].into_iter().chain(numbers).collect::<Vec<_>>().join("|")
}
