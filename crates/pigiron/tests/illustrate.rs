//! ILLUSTRATE: which rows it finds, which it makes up, and what it says.

use pigiron_cases::{Case, FILTER_VARIABLE, map_in_parallel, read_cases};

use crate::conformance::runner;
use crate::sandbox::{Sandbox, repository};

const PEOPLE: &str =
    "people = LOAD 'people' AS (id:int, name:chararray, age:int, born:datetime, tags:map[chararray]);\n";
const PETS: &str = "pets = LOAD 'pets' AS (owner:int, pet:chararray);\n";
const ALL_REAL_AND_SHOWN: &str = "realism 1.00, completeness 1.00";

fn sandbox() -> Sandbox {
    let people = "1\tann\t31\t1990-05-01\t[eyes#brown]\n2\tbob\t17\t2004-07-09\t[]\n3\tcy\t31\t1990-01-20\t[]\n";
    Sandbox::new().with("people", people).with("pets", "1\tcat\n1\tdog\n9\teel\n1\tcat\n")
}

/// Of the script's last alias.
#[track_caller]
fn illustrate(sandbox: &Sandbox, script: &str) -> String {
    sandbox.run_with(&["-Dpigiron.protobuf=true"], &format!("{PEOPLE}{PETS}{script}\nILLUSTRATE;")).succeeds()
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in\n{text}");
}

/// The cells of each row of a step, and then its mark.
fn rows_of(text: &str, alias: &str) -> Vec<Vec<String>> {
    let is_step = |step: &&str| step.split([' ', ':']).next() == Some(alias);
    let lines = text.split("\n\n").find(is_step).unwrap().lines().skip_while(|line| !line.starts_with('├'));
    let cells = |line: &str| line.split('│').skip(1).map(|cell| cell.trim().to_owned()).collect();
    lines.filter(|line| line.starts_with('│')).map(cells).collect()
}

#[test]
fn a_whole_script_is_drawn_step_by_step_and_stores_nothing() {
    let script = "
        adults = FILTER people BY age >= 18;
        owned = JOIN adults BY id LEFT, pets BY owner;
        kinds = FOREACH (GROUP owned BY name) GENERATE group AS name, COUNT(owned.pet) AS pets;
        SPLIT kinds INTO some IF pets > 0, none OTHERWISE;
        STORE some INTO 'out';
        rmf people";
    let sandbox = sandbox().with("whole.pig", &format!("{PEOPLE}{PETS}{script}"));
    let text = sandbox.run("ILLUSTRATE -script whole.pig").succeeds();
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("illustrate", text);
    });
    assert_eq!(sandbox.run("ILLUSTRATE -out saved.txt -script whole.pig").succeeds(), "");
    assert_eq!(sandbox.read("saved.txt"), text);
    assert_eq!(sandbox.list(""), ["in.txt", "job.pig", "people", "pets", "saved.txt", "whole.pig"]);
}

#[test]
fn every_operator_shows_all_its_behaviours_on_real_rows() {
    let scripts = [
        "x = COGROUP people BY id, pets BY owner;",
        "x = COGROUP people BY id INNER, pets BY owner INNER;",
        "x = JOIN people BY id FULL, pets BY owner;",
        "again = FOREACH pets GENERATE *; x = JOIN people BY id, pets BY owner, again BY owner;",
        "x = CROSS people, pets;",
        "x = UNION people, pets;",
        "x = DISTINCT pets;",
        "x = CUBE pets BY ROLLUP(owner, pet);",
        "x = LIMIT (ORDER (RANK people BY age) BY name) 2;",
        "x = FOREACH people GENERATE name, FLATTEN(tags);",
        "x = SAMPLE (CROSS people, pets) 0.000001;",
        "ASSERT people BY age > 0; x = FOREACH people GENERATE name;",
        "x = STREAM people THROUGH `cut -f2` AS (name);",
        "x = SQL `SELECT name, count(*) AS pets FROM people JOIN pets ON id = owner GROUP BY name`;",
        "x = SQL `SELECT 1 AS one`;",
        "most = FOREACH (GROUP people ALL) GENERATE MAX(people.age) AS age; x = FILTER people BY age == most.age;",
        "untyped = LOAD 'pets'; x = GROUP (FILTER untyped BY $0 < 5) BY $1;",
    ];
    let sandbox = sandbox();
    for script in scripts {
        let text = illustrate(&sandbox, script);
        assert!(text.contains(ALL_REAL_AND_SHOWN) && !rows_of(&text, "x").is_empty(), "{script}\n{text}");
    }
}

#[test]
fn real_rows_are_found_far_beyond_the_sample() {
    let lines = |line: fn(usize) -> String| (0..9000).map(line).collect::<String>();
    let people = lines(|id| format!("{id}\tname{id}\t{}\n", if id == 8500 { 120 } else { id % 90 }));
    let pets = lines(|n| format!("{}\tpet{n}\n", if n > 8996 { 8500 } else { n % 8000 }));
    let sandbox = Sandbox::new().with("people", &people).with("pets", &pets);

    let text = illustrate(&sandbox, "x = JOIN (FILTER people BY age > 100) BY id, pets BY owner;");
    assert_has(&text, ALL_REAL_AND_SHOWN);
    assert_eq!(rows_of(&text, "x")[0][1], "name8500");

    let text = illustrate(&sandbox, "x = FILTER (GROUP pets BY owner) BY COUNT(pets) > 2;");
    assert_has(&text, ALL_REAL_AND_SHOWN);
    assert_eq!((rows_of(&text, "x")[0][0].as_str(), rows_of(&text, "pets").len()), ("8500", 4));
}

#[test]
fn a_row_is_made_up_from_a_real_one_where_none_passes() {
    let cases = [
        ("age == 64", 2, "64"),
        ("age > 70 AND age < 72", 2, "71"),
        ("age * 2 + 1 == 21 AND name == 'ann'", 2, "10"),
        ("id > age", 0, "32"),
        ("age IN (40, 50) AND NOT age == 40", 2, "50"),
        ("age IS NULL", 2, "null"),
        ("name > 'x' AND name < 'z'", 1, "xnn"),
        (r"name MATCHES '[A-Z]{2}-\\d+'", 1, "AA-1"),
        ("name MATCHES '.*big.*deal.*'", 1, "big deal"),
        ("SUBSTRING(name, 0, 2) == 'zo'", 1, "zon"),
        ("born > ToDate('2020-01-01')", 3, "2020-01-02T00:00:00.000Z"),
        ("tags#'hair' == 'red'", 4, "[eyes#brown,hair#red]"),
    ];
    let sandbox = sandbox();
    for (condition, field, value) in cases {
        let text = illustrate(&sandbox, &format!("x = FILTER people BY {condition};"));
        let rows = rows_of(&text, "x");
        assert!(rows.len() == 1 && rows[0][field] == value && rows[0][5] == "made up", "{text}");
        assert_has(&text, "realism 0.33, completeness 1.00");
    }
}

#[test]
fn made_up_rows_get_through_joins_groups_and_flattens() {
    let scripts = [
        "x = JOIN people BY name, pets BY pet;",
        "x = FILTER (JOIN people BY id, pets BY owner) BY age > 99 AND pet == name;",
        "x = FILTER (COGROUP people BY name, pets BY pet) BY NOT IsEmpty(people) AND COUNT(pets) == 3;",
        "x = FILTER (FOREACH (GROUP people BY name) GENERATE SUM(people.age) AS years) BY years > 50000;",
        "x = FILTER (FOREACH pets GENERATE FLATTEN(TOKENIZE(pet)) AS word) BY word == 'yak';",
        "untyped = LOAD 'pets'; x = FILTER untyped BY $3 > 2.5;",
        "x = DISTINCT people;",
        "absent = LOAD 'absent' AS (id:int); x = JOIN people BY id, absent BY id;",
    ];
    let sandbox = sandbox();
    for script in scripts {
        let text = illustrate(&sandbox, script);
        assert!(text.contains("completeness 1.00") && rows_of(&text, "x")[0].contains(&"made up".into()), "{text}");
    }
}

#[test]
fn it_says_that_no_row_can_pass_only_when_that_is_so() {
    let sandbox = sandbox();
    let never = ["age > 5 AND age < 6", "age == null", "1 == 2", "name IN ('a', 'b') AND name > 'b'", "id < 0"];
    for condition in never {
        let script = format!("known = FILTER people BY id > 0; x = FILTER known BY {condition}; y = LIMIT x 1;");
        let text = illustrate(&sandbox, &script);
        assert_has(&text, "No rows.\nNo row can ever pass");
        assert_has(&text, "No rows.\n`x` is always empty.");
    }
    let rare = ["age > 5.2 AND age < 5.4", "name > 'a' AND name < 'a!'", "UPPER(name) == 'a'", "RANDOM() > RANDOM()"];
    for condition in rare {
        let text = illustrate(&sandbox, &format!("x = FILTER people BY {condition};"));
        assert!(!text.contains("can ever pass"), "{text}");
    }
    let text = illustrate(&sandbox, "x = FILTER people BY age IS NULL OR age > 3 OR age < 4;");
    assert_has(&text, "Every row passes");
}

#[test]
fn what_goes_wrong_is_a_note_on_its_step() {
    let cases = [
        ("ASSERT people BY age >= 18, 'too young'; x = LIMIT people 5;", "This step fails on some real rows"),
        ("x = FOREACH people GENERATE age % 0;", "This step fails: "),
        ("x = LOAD 'absent' AS (a:int, b:chararray);", "The input cannot be read"),
        ("x = LOAD 'pets' AS (owner:int, pet:int);", "Among the first rows"),
        ("x = FILTER people BY SIZE(name) == 40;", "No example was found: a row passes."),
    ];
    let sandbox = sandbox();
    for (script, note) in cases {
        assert_has(&illustrate(&sandbox, script), note);
    }
}

#[test]
fn a_users_function_is_called_and_its_failure_is_shown() {
    let python = "@outputSchema('n:int')\ndef twice(age):\n    assert age > 17, 'a minor'\n    return 2 * age\n";
    let script = "REGISTER 'f.py' USING streaming_python AS f; x = FOREACH people GENERATE f.twice(age);";
    let text = illustrate(&sandbox().with("f.py", python), script);
    assert_eq!(rows_of(&text, "x"), [["62", ""]]);
    assert_has(&text, "a minor");
}

#[test]
fn a_script_whose_rows_double_at_each_step_is_illustrated() {
    let diamond = "twin = FOREACH x GENERATE *; x = FOREACH (JOIN x BY $0, twin BY $0) GENERATE $0, $1;\n";
    let text = illustrate(&sandbox(), &format!("x = FOREACH pets GENERATE *;\n{}", diamond.repeat(8)));
    assert!(!text.contains("No rows"), "{text}");
}

#[test]
fn a_pipe_is_left_for_the_script() {
    let sandbox = sandbox().with("job.pig", "a = LOAD '/dev/stdin' AS (k); ILLUSTRATE a; STORE a INTO 'out';");
    let pipeline = format!("cat in.txt | {} job.pig", crate::sandbox::BINARY);
    assert_has(&sandbox.finish(&mut sandbox.program("sh", &["-c", &pipeline])).succeeds(), "it is a pipe");
    assert_eq!(sandbox.stored("out"), "a\nb\n");
}

#[test]
fn it_fails_on_no_alias_of_any_conformance_case() {
    let (home, chosen) = (tempfile::tempdir().unwrap(), std::env::var(FILTER_VARIABLE).unwrap_or_default());
    let (runner, mut cases) = (runner(home.path()), read_cases(&repository().join("conformance/cases")).unwrap());
    cases.retain(|case| case.name.contains(&chosen) && case.expect.as_ref().is_some_and(|expect| !expect.fails));
    let illustrate = |case: &Case| {
        let run = |more: &str| {
            let script = case.script.as_ref().map(|script| format!("{script}\n{more}"));
            runner.run(&Case { script, ..case.clone() }).unwrap()
        };
        let listed = run("aliases;").stdout;
        let aliases = listed.lines().last()?.strip_prefix("aliases: [")?.strip_suffix(']')?;
        let commands: Vec<_> = aliases.split_terminator(", ").map(|alias| format!("ILLUSTRATE {alias};\n")).collect();
        let ran = run(&commands.concat());
        let is_sound = ran.status == Some(0)
            && ran.stdout.matches("\nrealism ").count() == commands.len()
            && !["internal error", "cannot run:"].iter().any(|sign| ran.stdout.contains(sign));
        Some(if is_sound { String::new() } else { format!("{}: {}{}\n", case.name, ran.stdout, ran.stderr) })
    };
    let faults: Vec<_> = map_in_parallel(&cases, None, illustrate).into_iter().flatten().collect();
    assert!(faults.concat().is_empty(), "{}", faults.concat());
    // The others have no script in Pig Latin, or quit before its end.
    assert!(faults.len() * 10 > cases.len() * 9, "only {} of {} cases list their aliases", faults.len(), cases.len());
}
