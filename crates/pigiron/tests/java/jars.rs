//! Where classes come from, and what is said when something that they need is missing.

use super::{EXAMPLE, support};
use crate::sandbox::Sandbox;

const GREET: &str = "r = FOREACH rows GENERATE example.Simple\\$Greet(k); DUMP r;";
const GREETED: &str = "(hello a)\n(hello b)\n";

#[test]
fn jars_come_from_globs_properties_and_the_environment() {
    let sandbox = || Sandbox::new().with_jar("lib/example.jar", &EXAMPLE).with("lib/notes.txt", "no jar");
    assert_eq!(sandbox().run_on_rows(&format!("REGISTER 'lib/*'; {GREET}")).succeeds(), GREETED);
    let imported = "SET pig.additional.jars 'lib/notes.txt:lib/example.jar'; SET udf.import.list 'other:example';";
    assert_eq!(sandbox().run_on_rows(&format!("{imported} {}", GREET.replace("example.", ""))).succeeds(), GREETED);
    assert_eq!(sandbox().with_env("PIG_CLASSPATH", "lib/*").run_on_rows(GREET).succeeds(), GREETED);
}

#[test]
fn ivy_coordinates_are_resolved_by_maven() {
    let script = "REGISTER 'ivy://commons-validator:commons-validator:1.7?transitive=false';
        DEFINE Replace InvokeForString(
            'org.apache.commons.validator.util.ValidatorUtils.replace', 'String String String');
        r = FOREACH rows GENERATE Replace('a pig', k, 'one'); DUMP r;";
    assert_eq!(Sandbox::new().with_pig().run_on_rows(script).succeeds(), "(one pig)\n(a pig)\n");
}

/// The answers are Pig's.
#[test]
fn piggybank_and_datafu_classes_that_are_not_built_in_run() {
    let script = "SET mapreduce.job.cache.files 'listed.txt#linked';
        DEFINE Entropy datafu.pig.stats.entropy.EmpiricalCountEntropy('log2');
        DEFINE Listed org.apache.pig.piggybank.evaluation.string.LookupInFiles();
        g = GROUP rows ALL; r = FOREACH g GENERATE Entropy(rows.v); DUMP r;
        r = FOREACH rows GENERATE Listed(k, 'linked'), datafu.pig.geo.HaversineDistInMiles(0.0, 0.0, 0.0, (double)v);
        DUMP r;";
    let printed = Sandbox::new().with_pig().with("listed.txt", "b\n").run_on_rows(script).succeeds();
    assert_eq!(printed, "(0.9182958340544898)\n(0,69.09322176332552)\n(1,138.18644352665103)\n");
}

#[test]
fn hive_functions_run_with_hives_jars() {
    let script = "REGISTER 'ivy://org.apache.hive:hive-exec:3.1.3?transitive=false';
        REGISTER 'ivy://com.esotericsoftware:kryo-shaded:4.0.2';
        DEFINE Capitals HiveUDF('upper'); DEFINE Mean HiveUDAF('avg'); DEFINE Explode HiveUDTF('explode');
        g = GROUP rows ALL; r = FOREACH g GENERATE Capitals(group), Mean(rows.v); DUMP r;
        r = FOREACH g GENERATE Explode(rows); DUMP r;";
    let ran = Sandbox::new().with_pig().run_on_rows(script).ends(6, "`HiveUDTF`: it asks to be called again");
    assert_eq!(ran.stdout, "(ALL,1.5)\n");
}

#[test]
fn a_misspelt_built_in_needs_no_java() {
    let sandbox = Sandbox::new().with_jar("example.jar", &EXAMPLE).with_env("PATH", "").with_env("JAVA_HOME", "");
    let script = "REGISTER example.jar; r = FOREACH rows GENERATE UPPR(k); DUMP r;";
    sandbox.run_on_rows(script).ends(6, "did you mean `UPPER`?");
    sandbox.run_on_rows(&format!("REGISTER example.jar; {GREET}")).ends(6, "needs a JDK");
}

#[test]
fn without_pigs_jars_the_error_says_how_to_get_them() {
    let sandbox = Sandbox::new().with_jar("example.jar", &EXAMPLE).with_env("XDG_CACHE_HOME", "");
    sandbox.run_on_rows(&format!("REGISTER example.jar; {GREET}")).ends(6, "pigiron --fetch-pig");
    sandbox
        .run_on_rows("r = FOREACH rows GENERATE datafu.pig.geo.HaversineDistInMiles(v); DUMP r;")
        .ends(6, "--fetch-pig");
    let sandbox = sandbox.with_env("XDG_CACHE_HOME", support::cache()).with_env("PIG_HOME", support::pig());
    assert_eq!(sandbox.run_on_rows(&format!("REGISTER example.jar; {GREET}")).succeeds(), GREETED);
}

#[test]
fn a_damaged_jar_is_named() {
    let sandbox = Sandbox::new().with("example.jar", "<html>Not Found</html>");
    sandbox.run_on_rows(&format!("REGISTER example.jar; {GREET}")).ends(6, "example.jar`, which is not a jar");
}
