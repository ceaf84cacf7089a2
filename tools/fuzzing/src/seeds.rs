//! The conformance cases in, an input for one of the targets from each of their scripts and files out.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use pigiron_cases::{Case, read_cases};

use crate::files::CSV_LOADERS;
use crate::scripts::BREAK;

const LONGEST: usize = 4096;
const MIDDLE: u8 = 128;

/// Each input, after the name of its target. `conformance` is the folder of that name.
pub fn seeds(conformance: &Path) -> Result<BTreeSet<(&'static str, Vec<u8>)>> {
    let mut seeds: BTreeSet<_> = read_cases(&conformance.join("cases"))?.iter().flat_map(of_case).collect();
    for entry in fs::read_dir(conformance.join("data"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "bin") {
            seeds.insert(("bin_storage", [vec![MIDDLE], fs::read(path)?].concat()));
        }
    }
    seeds.retain(|(_, input)| input.len() <= LONGEST);
    Ok(seeds)
}

fn of_case(case: &Case) -> Vec<(&'static str, Vec<u8>)> {
    let script = case.script.as_deref().unwrap_or_default();
    let option = |flags: [&'static str; 2]| {
        case.args.windows(2).filter(move |pair| flags.contains(&pair[0].as_str())).map(|pair| pair[1].as_str())
    };
    let file = |name: Option<&str>| name.and_then(|name| case.files.get(name)).map_or("", String::as_str);
    let joined = |texts: &[&str]| texts.join(&BREAK.to_string()).into_bytes();
    let imported = file(case.files.keys().map(String::as_str).find(|name| name.ends_with(".pig")));
    let mut seeds = vec![("script", joined(&[script, imported]))];

    let mut texts = vec![script, file(option(["-m", "-param_file"]).next())];
    texts.extend(option(["-p", "-param"]));
    if texts.len() > 2 || !texts[1].is_empty() || ["%de", "RETURNS"].iter().any(|sign| script.contains(sign)) {
        seeds.push(("parameters", joined(&texts)));
    }
    for text in case.files.values() {
        if script.to_lowercase().contains("csv") {
            let with_loader = |choice| ("csv", [&[choice as u8, MIDDLE], text.as_bytes()].concat());
            seeds.extend((0..CSV_LOADERS.len()).map(with_loader));
        }
        for field in text.split(['\t', '\n']).filter(|field| field.starts_with(['(', '{', '['])) {
            let brackets: String = field.matches(['(', '{', '[']).collect();
            seeds.push(("nested", format!("{}3457\n{field}\n{field}", brackets.replace("{(", "{")).into_bytes()));
        }
    }
    for line in script.lines().filter(|line| line.contains("ToDate") || line.contains("ToString")) {
        let quoted: Vec<_> = line.split('\'').skip(1).step_by(2).collect();
        let input = |pair: &[&str]| format!("{}\n{}\nEurope/Oslo\nP1Y2M3W4DT5H6M7.8S\n\0\0\0", pair[1], pair[0]);
        seeds.extend(quoted.windows(2).map(|pair| ("dates", input(pair).into_bytes())));
    }
    seeds
}
