//! What an installed pigiron needs: to stand in for `pig`, to be completed, and to bring its examples along.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::sandbox::{BINARY, Sandbox, repository};

impl Sandbox {
    /// Another program, in this folder, with `pigiron` and `pig` on its PATH.
    pub fn installed(&self, program: &str) -> Command {
        let bin = self.path("../bin");
        if fs::create_dir(&bin).is_ok() {
            ["pig", "pigiron"].iter().for_each(|name| symlink(BINARY, bin.join(name)).unwrap());
        }
        let path = env::join_paths([bin].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let mut command = self.program(program, &[]);
        command.env("PATH", path);
        command
    }
}

#[test]
fn airflow_runs_a_script_through_a_link_called_pig() {
    let pins = ["apache-airflow==3.3.2", "apache-airflow-providers-apache-pig==4.9.1"];
    let python = pigiron_cases::python_with(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("airflow"), &pins).unwrap();
    let sandbox = Sandbox::new();
    let script = "a = LOAD '$here/in.txt' AS (k, v:int); b = FILTER a BY v > 1; STORE b INTO '$here/out'; DUMP b;";
    let mut hook = sandbox.installed(python.to_str().unwrap());
    hook.arg(repository().join("crates/pigiron/tests/install/airflow_hook.py"));
    hook.args([script, &format!("-x local -param here={}", sandbox.path("").display()), "result"]);
    hook.env("AIRFLOW_HOME", sandbox.path("airflow")).env("AIRFLOW_CONN_PIG_CLI_DEFAULT", "pig-cli://");
    sandbox.finish(&mut hook).ends(0, "");
    let result = sandbox.read("result");
    assert!(result.starts_with("(b,2)\nraised error: there is no relation `nothing`"), "{result}");
    assert_eq!(sandbox.stored("out"), "b\t2\n");
}

#[test]
fn bash_completes_options_and_their_values_under_either_name() {
    let sandbox = Sandbox::new();
    let complete = |words: &str| {
        let name = words.split(' ').next().unwrap();
        let script = format!(
            "eval \"$({name} completions bash)\"; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))\n\
             function=$(complete -p {name}); function=${{function#*-F }}\n\
             ${{function%% *}} {name} ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD-1]}}; echo ${{COMPREPLY[@]}}"
        );
        sandbox.finish(sandbox.installed("bash").args(["-c", &script])).succeeds()
    };
    assert_eq!(complete("pigiron --para"), "--param --param_file\n");
    assert_eq!(complete("pig -x te"), "tez tez_local\n");
    assert_eq!(complete("pigiron -t PushF"), "PushFilters\n");
    assert_eq!(complete("pig check --js"), "--json\n");
    sandbox.pigiron(&["completions", "csh"]).ends(4, "such as bash");
}

#[test]
fn the_manual_and_the_completions_have_every_option_of_the_help() {
    let sandbox = Sandbox::new();
    let help = sandbox.pigiron(&["--help"]).succeeds();
    let options = help.split("\n\n").find(|part| part.starts_with("Options")).unwrap().lines().skip(1);
    let manual = fs::read_to_string(repository().join("docs/command-line.md")).unwrap();
    let [zsh, fish] = ["zsh", "fish"].map(|shell| sandbox.pigiron(&["completions", shell]).succeeds());
    for line in options {
        let name = line.trim().split("  ").next().unwrap().split(' ').rfind(|word| word.starts_with('-')).unwrap();
        assert!(["`", "`-"].iter().any(|start| manual.contains(&format!("{start}{name}"))), "{name}");
        assert!(zsh.contains(name) && fish.contains(&format!(" {} ", &name[1..])), "{name}");
    }
}

#[test]
fn the_binary_holds_all_the_examples_and_overwrites_none() {
    let sandbox = Sandbox::new();
    sandbox.pigiron(&["examples"]).succeeds();
    let files = fs::read_dir(repository().join("examples")).unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|path| path.is_file()) {
        let name = format!("examples/{}", file.file_name().unwrap().display());
        assert_eq!(sandbox.read(&name), fs::read_to_string(file).unwrap());
    }
    sandbox.write("examples/visits.tsv", "mine");
    sandbox.pigiron(&["examples"]).ends(5, "cannot make the folder `examples`");
    assert_eq!(sandbox.read("examples/visits.tsv"), "mine");
}
