//! What Tab offers.

use pigiron::{Console, Session, Settings};

use super::with_rows;
use crate::sandbox::Sandbox;

#[test]
fn tab_finishes_a_word_and_lists_the_choices() {
    let sandbox = Sandbox::new().with("logs/monday.txt", "").with("logs/month.txt", "");
    let mut shell = with_rows(&sandbox);
    shell.press("b = FOREACH r\t GENERATE UPP\t(k);");
    assert_eq!(shell.enter(""), "grunt> b = FOREACH rows GENERATE UPPER(k);");
    shell.press("c = LOAD 'lo\t\t\t");
    assert!(shell.shows("month.txt").starts_with("grunt> c = LOAD 'logs/mon\nmonday.txt'"));
    // The menu moves when it is drawn, so keys that arrive together would miss that.
    shell.press("\t");
    shell.marks("month.txt'");
    shell.press("\r;");
    assert_eq!(shell.enter(""), "grunt> c = LOAD 'logs/month.txt';");
}

#[test]
fn the_words_depend_on_the_place() {
    let sandbox = Sandbox::new().with("logs/a.txt", "").with("logs/.hidden", "").with("logs/\x1b[2J", "");
    let mut session = Session::new(Settings::default(), Console::default()).unwrap();
    let script = "visits = LOAD 'v' AS (user, url, place:(city, country)); users = LOAD 'u' AS (user, age:int);
        joined = JOIN visits BY user, users BY user; grouped = GROUP visits BY user; DEFINE Shout UPPER;";
    session.execute(&format!("cd {}\n{script}", sandbox.path("").display())).unwrap();
    let vocabulary = session.vocabulary();
    for (text, expected) in [
        ("DU", "DUMP"),
        ("dump u", "users"),
        ("a = LOAD 'x'; describe ", "grouped joined users visits"),
        ("b = fi", "filter"),
        ("b = FILTER ", "grouped joined users visits"),
        ("b = FILTER users BY ", "age user"),
        ("b = JOIN visits BY user, users BY ", "age user"),
        ("b = FOREACH joined GENERATE ur", "url"),
        ("b = FOREACH joined GENERATE users::", "users::age users::user"),
        ("b = FOREACH visits GENERATE place.c", "city country"),
        ("b = FOREACH visits GENERATE users.", "age user"),
        ("b = FOREACH grouped GENERATE COUNT(visits.place.ci", "city"),
        ("b = FOREACH grouped { some = FILTER visits BY ur", "url"),
        ("b = FOREACH grouped { some = LIMIT visits 1; GENERATE so", "some"),
        ("b = FOREACH users GENERATE Sho", "Shout"),
        ("b = FOREACH users GENERATE tokeniz", "TOKENIZE"),
        ("b = FOREACH users GENERATE datafu.pig.stats.Med", "datafu.pig.stats.Median"),
        ("b = LOAD 'x' AS (a:ch", "chararray"),
        ("b = LOAD 'x' USING Parq", "ParquetLoader"),
        ("STORE users INTO 'x' USING Parq", "ParquetStorer"),
        ("b = LOAD 'in.txt,logs/", "a.txt'"),
        ("ls l", "logs/"),
        ("cat logs/.", ".hidden"),
        ("SET pigiron.dump.r", "pigiron.dump.rows"),
        ("help COGR", "COGROUP"),
        ("b = FILTER users BY user == 'l", ""),
        ("-- DU", ""),
    ] {
        assert_eq!(vocabulary.complete(text).words.join(" "), expected, "{text}");
        text.char_indices().for_each(|(end, _)| assert!(vocabulary.complete(&text[..end]).start <= end));
    }
}
