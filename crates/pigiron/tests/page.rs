//! The pages of `-report` and ILLUSTRATE, in Chromium.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::{ROWS, Sandbox, repository};

const MARKUP: &str = "</script><!--<img src=x onerror=alert(1)>&amp;\"/* data */";

/// Elements that only a user's text could have made.
const INTRUDERS: [&str; 2] = ["read", "img, iframe, u, script:nth-of-type(3)"];

/// The names of the cards that an edge runs through.
const CROSSED: [&str; 2] = [
    "evaluate",
    "async () => {
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        const points = [...document.querySelectorAll('path')].flatMap((path) =>
            Array.from({ length: 200 }, (_, at) => path.getPointAtLength((path.getTotalLength() * at) / 200)));
        const holds = (card, { x, y }) => x > card.offsetLeft && x < card.offsetLeft + card.offsetWidth &&
            y > card.offsetTop + 1 && y < card.offsetTop + card.offsetHeight - 1;
        return [...document.querySelectorAll('.card')].filter((card) => points.some((point) => holds(card, point)))
            .map((card) => card.dataset.step);
    }",
];

fn chromium() -> PathBuf {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap()).collect();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let mut places = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    let found = env::var_os("CHROMIUM").map(PathBuf::from).or_else(|| places.find(|path| path.is_file()));
    found.expect("this test needs Chromium on the PATH, or its path in CHROMIUM")
}

/// What each `read` and `evaluate` finds.
fn browse<const N: usize>(sandbox: &Sandbox, actions: &[[&str; 2]]) -> [Vec<String>; N] {
    let environment = Path::new(env!("CARGO_TARGET_TMPDIR")).join("playwright");
    let mut python = Command::new(pigiron_cases::python_with(&environment, &["playwright==1.65.2"]).unwrap());
    python.arg(repository().join("crates/pigiron/tests/page/browse.py")).arg(chromium()).arg(sandbox.path("page.html"));
    let found = sandbox.finish(python.arg(serde_json::to_string(actions).unwrap())).succeeds();
    serde_json::from_str::<Vec<Vec<String>>>(&found).unwrap().try_into().unwrap()
}

/// With `UPDATE_DOCS=1`, a screenshot becomes one of the manual's pictures.
fn picture(sandbox: &Sandbox, name: &str) -> String {
    let is_updating = env::var_os("UPDATE_DOCS").is_some_and(|value| value == "1");
    if is_updating { repository().join("docs").join(name) } else { sandbox.path(name) }.display().to_string()
}

fn with_examples() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.pigiron(&["examples"]).succeeds();
    sandbox
}

#[test]
fn a_report_shows_each_step_with_its_rows_schema_and_rewrites() {
    let sandbox = with_examples();
    sandbox.pigiron(&["--report", "page.html", "examples/countries.pig"]).succeeds();
    assert_eq!(sandbox.stored("countries").lines().count(), 3);
    let [verdict, names, joined, stored, crossed, lines, terms, work, chosen] = browse(
        &sandbox,
        &[
            ["read", ".verdict"],
            ["read", ".card .operator"],
            ["read", ":is([data-step=visits], [data-step=known]) .figures > :first-child"],
            ["read", ".card:has-text('STORE') b"],
            CROSSED,
            ["click", "[data-step=grouped]"],
            ["screenshot", &picture(&sandbox, "report.png")],
            ["read", ".line.chosen code"],
            ["read", "#details dt"],
            ["read", "#details .work code"],
            ["click", ".line:has-text('SUM(known')"],
            ["read", ".card.chosen .name"],
        ],
    );
    assert_eq!(verdict, ["Succeeded"]);
    assert_eq!(names, ["LOAD", "LOAD", "FILTER", "JOIN", "GROUP", "FOREACH", "STORE"].map(String::from).to_vec());
    assert_eq!([joined, stored].concat(), ["9 rows after later filters", "9 rows", "3 rows"]);
    assert!(crossed.is_empty(), "{crossed:?}");
    assert_eq!(lines, ["grouped = GROUP known BY country;"]);
    assert_eq!(terms[..2], ["group", "known"]);
    assert!(terms.iter().any(|term| term == "PushAccess"), "{terms:?}");
    assert!(work.iter().any(|operator| operator.starts_with("Group")), "{work:?}");
    assert_eq!(chosen, ["countries"]);
}

#[test]
fn a_failed_run_has_a_report_in_which_markup_is_text() {
    let script = format!(
        "-- {MARKUP}\n{ROWS}DUMP rows;\nASSERT rows BY k != 'b', '<u>no</u>';\nSTORE rows INTO '<u>';\n\
         one = LIMIT rows 1;\nspare = UNION one, rows, (LOAD 'in.txt' AS (k:chararray, v:int));"
    );
    let sandbox = Sandbox::new().with("in.txt", &format!("a\t{MARKUP}\nb\t2\n")).with("<img>.pig", &script);
    sandbox.pigiron(&["--report", "page.html", "<img>.pig"]).ends(2, "<u>no</u>");
    let [intruders, crossed, title, verdict, comment, warning, warned, failed, figures] = browse(
        &sandbox,
        &[
            INTRUDERS,
            ["click", "button"],
            CROSSED,
            ["read", "h1"],
            ["read", ".verdict.error"],
            ["read", ".comment"],
            ["read", "pre.warning"],
            ["read", ".card:has(.note.warning) .operator"],
            ["read", ".card.failed .operator"],
            ["read", ":is([data-step=spare], [data-step='<u>']) .figures"],
        ],
    );
    assert!(intruders.is_empty() && crossed.is_empty(), "{intruders:?} {crossed:?}");
    assert_eq!([title, verdict], [["<img>.pig"], ["Failed with status 2"]]);
    assert_eq!(comment, [format!("-- {MARKUP}")]);
    assert!(warning.len() == 2 && warning[1].contains(MARKUP), "{warning:?}");
    assert_eq!([warned, failed], [["LOAD"], ["ASSERT"]]);
    assert_eq!(figures, ["not written", "not run"]);
}

#[test]
fn a_script_that_does_not_parse_has_a_report_that_marks_the_line() {
    let sandbox = Sandbox::new();
    sandbox.run_with(&["--report", "page.html"], "a = LOD 'in.txt';").ends(6, "LOD");
    let [line, errors] = browse(&sandbox, &[["read", ".line.error code"], ["read", "pre.error"]]);
    assert_eq!((line, errors.len()), (vec!["a = LOD 'in.txt';".to_owned()], 1));
}

#[test]
fn a_page_has_no_credentials() {
    let script = format!(
        "%default db_password 'hush1'\nSET fs.s3a.secret.key 'hush2';\n{ROWS}\
         b = FOREACH rows GENERATE 's3n://id:hush3@logs/x', 'https://a/b?sig=hush4';\nDUMP b;"
    );
    let sandbox = Sandbox::new();
    sandbox.run_with(&["--report", "run.html", "-p", "token=hush5"], &script).succeeds();
    sandbox.run(&script.replace("DUMP", "ILLUSTRATE -out rows.html")).succeeds();
    for page in ["run.html", "rows.html"].map(|name| sandbox.read(name)) {
        assert!(page.contains("fs.s3a.secret.key") && !page.contains("hush"));
    }
}

#[test]
fn a_report_replaces_no_script_and_is_refused_before_the_run() {
    let sandbox = Sandbox::new().with("job.pig", &format!("{ROWS}STORE rows INTO 'out';"));
    sandbox.pigiron(&["--report", "job.pig"]).ends(4, "ends in `.html`");
    sandbox.pigiron(&["--report", "absent/run.html", "job.pig"]).ends(5, "cannot write the report");
    assert!(sandbox.read("job.pig").contains("STORE") && !sandbox.has("out"));
}

#[test]
fn example_rows_that_hold_markup_are_text() {
    let sandbox = Sandbox::new().with("in.txt", &format!("{MARKUP}\t1\n"));
    sandbox.run_on_rows("g = GROUP rows BY k; ILLUSTRATE -out page.html g;").succeeds();
    let row = "[data-step=rows] tbody tr:not(.made-up)";
    let [chosen, intruders] = browse(&sandbox, &[["click", row], ["read", "tr.chosen td"], INTRUDERS]);
    assert_eq!((chosen, intruders), (vec![MARKUP.to_owned(), "1".to_owned()], Vec::new()));
}

#[test]
fn choosing_a_row_highlights_where_it_came_from_and_went() {
    let sandbox = with_examples();
    sandbox.pigiron(&["-e", "ILLUSTRATE -script examples/countries.pig -out page.html"]).succeeds();
    let [crossed, chosen, from, sources, to, country, afterwards] = browse(
        &sandbox,
        &[
            CROSSED,
            ["click", "[data-step=known] tbody tr"],
            ["screenshot", &picture(&sandbox, "illustrate.png")],
            ["read", "tr.chosen td"],
            ["read", ".card:has(tr.from) .name"],
            ["read", ":is([data-step=visits], [data-step=users]) tr.from td"],
            ["read", ".card:has(tr.to) .name"],
            ["read", "[data-step=countries] tr.to td:first-of-type"],
            ["press", "Escape"],
            ["read", "tr:is(.chosen, .from, .to)"],
        ],
    );
    assert!(crossed.is_empty() && afterwards.is_empty(), "{crossed:?} {afterwards:?}");
    let sorted = |mut texts: Vec<String>| (texts.sort(), texts).1;
    assert_eq!(sorted(from), ["stayed", "users", "visits"]);
    assert_eq!(to, ["grouped", "countries"]);
    assert_eq!(country, [chosen[4].clone()]);
    assert_eq!(sorted(sources), sorted(chosen));
}

#[test]
fn a_secret_parameter_is_in_no_message_log_plan_or_page() {
    for (compared, status) in [("k", 0), ("v", 6)] {
        let sandbox = Sandbox::new();
        let script = format!("{ROWS} b = FILTER rows BY {compared} == '$api_key'; EXPLAIN b; STORE b INTO 'out';");
        let ran = sandbox
            .run_with(&["--report", "run.html", "-l", "log", "-p", "api_key=hush-hush"], &script)
            .ends(status, "");
        let log = if sandbox.has("log") { sandbox.read("log") } else { String::new() };
        let shown = [ran.stdout, ran.stderr, log, sandbox.read("run.html")].concat();
        assert!(shown.contains("*********") && !shown.contains("hush"), "{compared}");
    }
}
