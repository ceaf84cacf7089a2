//! A job as it is written down: an entry of a TOML file in `bench` in, its scripts, forms and answer out.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::job::{Engine, Form, Job, STORE_RESULT, Suite};
use crate::peers::Peers;
use crate::workspace;

#[derive(Deserialize)]
struct Family {
    #[serde(alias = "rule")]
    job: Vec<Recipe>,
}

/// A script reads the tables by their names. Unless it has a STORE, its answer is the alias `result`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    name: String,
    /// The Python module that has the Polars form.
    #[serde(skip)]
    module: String,
    #[serde(alias = "expert")]
    script: String,
    naive: Option<String>,
    /// With the smaller side of each join on the left.
    pub sql: String,
    /// For the peers that have a better form than `sql`, or cannot read it.
    #[serde(default)]
    dialect: BTreeMap<Engine, String>,
    /// Another query that may be the faster on any of the SQL peers.
    alternative: Option<String>,
    #[serde(default)]
    sorted_by: Vec<usize>,
}

/// The recipes in `bench/FOLDER/FAMILY.toml` whose name or family contains one of `names`; with no names, all.
pub fn chosen(folder: &str, families: &[&str], names: &[String]) -> Result<Vec<Recipe>> {
    let mut recipes = Vec::new();
    for family in families {
        let path = workspace::sources().join(format!("{folder}/{family}.toml"));
        let file: Family = toml::from_str(&workspace::read(&path)?).with_context(|| path.display().to_string())?;
        for recipe in file.job {
            if names.is_empty() || names.iter().any(|part| recipe.name.contains(part) || family.contains(part)) {
                recipes.push(Recipe { module: format!("{folder}.{family}"), ..recipe });
            }
        }
    }
    ensure!(!recipes.is_empty(), "no job's name contains {}", names.join(" or "));
    Ok(recipes)
}

impl Recipe {
    pub fn job(&self, suite: &Suite, peers: &mut Peers) -> Result<Job> {
        let script = |suffix: &str, body: &str| {
            let store = if body.contains("STORE ") { "" } else { STORE_RESULT };
            suite.write_script(&format!("{}{suffix}", self.name), &format!("{body}{store}"))
        };
        let scripts = match &self.naive {
            Some(naive) => {
                [(Engine::Pigiron, script("-expert", &self.script)?), (Engine::Naive, script("-naive", naive)?)].into()
            }
            None => [(Engine::Pigiron, script("", &self.script)?)].into(),
        };
        let answers = vec![peers.reference_answer(suite, &self.name, self.sql_for(Engine::DuckDb), &self.sorted_by)?];
        Ok(Job { name: self.name.clone(), scripts, forms: self.forms(), answers })
    }

    fn sql_for(&self, engine: Engine) -> String {
        self.dialect.get(&engine).unwrap_or(&self.sql).clone()
    }

    fn function(&self) -> String {
        self.name.replace('-', "_")
    }

    fn forms(&self) -> Vec<Form> {
        use Engine::{ClickHouse, DataFusion, DuckDb, Polars};
        let sink = if self.sorted_by.is_empty() { "sink" } else { "sink-in-order" };
        let mut modes = vec![(Polars, "streaming"), (Polars, "in-memory"), (Polars, sink), (DuckDb, "sink")];
        modes.extend([(DataFusion, "tuned"), (DataFusion, "views"), (ClickHouse, "sink")]);
        // These differ from the modes above only in how they join.
        if self.sql.contains("JOIN") {
            modes.extend([(Polars, "tuned"), (ClickHouse, "tuned")]);
        }
        if self.alternative.is_some() {
            modes.extend([DuckDb, DataFusion, ClickHouse].map(|engine| (engine, "alternative")));
        }
        let program = |engine, mode| match (engine, mode, &self.alternative) {
            (Polars, ..) => format!("{}:{}", self.module, self.function()),
            (_, "alternative", Some(sql)) => sql.clone(),
            _ => self.sql_for(engine),
        };
        modes.into_iter().map(|(engine, mode)| Form { engine, mode, program: program(engine, mode) }).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::{jobs, rules};

    #[test]
    fn every_recipe_has_its_own_name_and_a_polars_form() {
        let mut names = BTreeSet::new();
        let recipes = [chosen("rules", &rules::FAMILIES, &[]), chosen("jobs", &jobs::FAMILIES, &[])];
        for recipe in recipes.into_iter().flat_map(Result::unwrap) {
            let frames = workspace::read(&workspace::sources().join(recipe.module.replace('.', "/") + ".py")).unwrap();
            assert!(frames.contains(&format!("def {}(", recipe.function())), "{}", recipe.name);
            assert!(names.insert(recipe.name.clone()), "{}", recipe.name);
        }
    }
}
