//! Resolves jars with the user's Maven, and so through its repositories, mirrors and proxies: a POM or Ivy coordinates
//! in, a folder of jars in the cache out.

use std::path::{Path, PathBuf};
use std::process::Command;

use pigiron_data::{Failure, Result};

use crate::cache;

/// Copies the dependencies of the `pom.xml` in its working folder.
pub fn copy_dependencies(into: &Path) -> Command {
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"]);
    maven.arg(format!("-DoutputDirectory={}", into.display()));
    maven
}

pub(super) fn resolve(name: &str, pom: &str) -> Result<PathBuf> {
    cache::folder(name, &[pom.as_bytes()], |draft| {
        std::fs::write(draft.join("pom.xml"), pom).map_err(|cause| Failure::new(cause.to_string()))?;
        super::run(copy_dependencies(draft).current_dir(draft), "fetching jars needs Apache Maven on the PATH")
    })
}

/// The POM for what follows `ivy://`: `group:module:version`, perhaps with `:classifier`, and then perhaps
/// `?transitive=false&exclude=group:module,...&classifier=name`.
pub(super) fn pom_of(coordinates: &str) -> Result<String> {
    let (artifact, options) = coordinates.split_once('?').unwrap_or((coordinates, ""));
    if let Some(odd) = coordinates.chars().find(|&it| !it.is_ascii_alphanumeric() && !".-_+*:?&=,[]()".contains(it)) {
        return Err(Failure::new(format!("`{odd}` cannot be part of Ivy coordinates")));
    }
    let (group, module, version, mut classifier) = match artifact.split(':').collect::<Vec<_>>()[..] {
        [group, module, version] => (group, module, version, ""),
        [group, module, version, classifier] => (group, module, version, classifier),
        _ => return Err(Failure::new("Ivy coordinates have the form `ivy://group:module:version`")),
    };
    let mut excluded = Vec::new();
    for option in options.split('&').filter(|option| !option.is_empty()) {
        match option.split_once('=') {
            Some(("transitive", "true")) => {}
            Some(("transitive", "false")) => excluded.push(("*", "*")),
            Some(("classifier", name)) => classifier = name,
            Some(("exclude", list)) => {
                excluded.extend(list.split(',').map(|it| it.split_once(':').unwrap_or((it, "*"))))
            }
            _ => return Err(Failure::new(format!("the Ivy option `{option}` is not supported"))),
        }
    }
    let named = |group: &str, module: &str| format!("<groupId>{group}</groupId><artifactId>{module}</artifactId>");
    let exclusion = |(group, module)| format!("<exclusion>{}</exclusion>", named(group, module));
    let version = if matches!(version, "+" | "*") { "RELEASE" } else { version };
    Ok(format!(
        "<project><modelVersion>4.0.0</modelVersion>{}<version>0</version><dependencies><dependency>{}\
         <version>{version}</version><classifier>{classifier}</classifier><exclusions>{}</exclusions>\
         </dependency></dependencies></project>",
        named("pigiron", "registered"),
        named(group, module),
        excluded.into_iter().map(exclusion).collect::<String>(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_become_exclusions_and_a_classifier() {
        let pom = pom_of("org.a:b:+?exclude=x:y,z&classifier=h2").unwrap();
        assert!(
            pom.contains("<artifactId>b</artifactId><version>RELEASE</version><classifier>h2</classifier>"),
            "{pom}"
        );
        assert!(pom.contains("<exclusion><groupId>z</groupId><artifactId>*</artifactId></exclusion>"), "{pom}");
    }

    #[test]
    fn malformed_coordinates_are_refused() {
        for (coordinates, cause) in
            [("a:b", "have the form"), ("a:b:1</version>", "`<`"), ("a:b:1?ext=zip", "`ext=zip`")]
        {
            assert!(pom_of(coordinates).unwrap_err().message.contains(cause), "{coordinates}");
        }
    }
}
