//! Executors that cannot see the script's folder, as on other machines. They share only a folder of data.

use std::os::unix::fs::PermissionsExt;

use super::Cluster;
use crate::java::support;
use crate::sandbox::{BINARY, Sandbox};

/// To each executor, the sandbox's folder is empty.
fn far_from(sandbox: &Sandbox) -> Cluster {
    let mut cluster = Cluster::without_executors(Sandbox::new().with_pig());
    let hidden = sandbox.path("").display().to_string();
    for _ in 0..2 {
        let hide = ["-rm", "sh", "-c", r#"mount -t tmpfs none "$0" && exec "$@""#, &hidden, BINARY];
        cluster.add_executor_by(cluster.home.program("unshare", &hide));
    }
    cluster
}

fn shared_rows(shared: &Sandbox) -> String {
    format!("rows = LOAD '{}' AS (k:chararray, v:int);", shared.path("in.txt").display())
}

#[test]
fn python_files_jars_and_commands_travel_with_the_job() {
    let sandbox = Sandbox::new()
        .with_jar("lib/functions.jar", &support::compiled("example"))
        .with(
            "code/udfs.py",
            "@outputSchema('n:int')\ndef tenfold(n):\n    from helpers import TEN\n    return TEN * n",
        )
        .with("code/helpers/__init__.py", "from constants import TEN")
        .with("code/constants.py", "TEN = 10")
        .with("shout.sh", "#!/bin/sh\ntr a-z A-Z; cat suffix.txt")
        .with("more/suffix.txt", "z\t0\n");
    std::fs::set_permissions(sandbox.path("shout.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    let (cluster, shared) = (far_from(&sandbox), Sandbox::new());
    let script = "REGISTER 'code/udfs.py' USING streaming_python AS py; REGISTER lib/functions.jar;
        DEFINE shout `shout.sh` SHIP('more/suffix.txt');
        loud = STREAM rows THROUGH shout AS (k:chararray, v:int);
        DEFINE Greet example.Simple\\$Greet(); b = FOREACH loud GENERATE Greet(k), py.tenfold(v); DUMP b;";
    let ran = cluster.run(&sandbox, &[], &format!("{}{script}", shared_rows(&shared)));
    assert_eq!(ran.succeeds(), "(hello A,10)\n(hello B,20)\n(hello z,0)\n");
}

#[test]
fn files_that_the_executors_lack_are_named() {
    let (sandbox, shared) = (Sandbox::new(), Sandbox::new());
    let cluster = far_from(&sandbox);
    cluster.run(&sandbox, &[], "rows = LOAD 'in.txt'; DUMP rows;").ends(6, "an executor cannot read /work/in.txt");
    let script = format!("{} STORE rows INTO 'out';", shared_rows(&shared));
    cluster.run(&sandbox, &[], &script).ends(2, "a folder that every machine shares");
    assert_eq!(sandbox.list(""), ["in.txt", "job.pig"]);
}

#[test]
fn each_job_has_the_files_that_its_own_commands_name() {
    let (sandbox, shared) =
        (Sandbox::new().with("a.sh", "tr a A").with("b.sh", "tr b B").with("only.txt", "B\n"), Sandbox::new());
    let script = "x = STREAM rows THROUGH `sh a.sh|cat`; y = STREAM rows THROUGH `sh b.sh|grep --file=only.txt`;
        DUMP x; DUMP y; DUMP x; DUMP y; DUMP x;";
    let ran = far_from(&sandbox).run(&sandbox, &[], &format!("{}{script}", shared_rows(&shared)));
    assert_eq!(ran.succeeds(), ["(A,1)\n(b,2)\n"; 3].join("(B,2)\n"));
}

#[test]
fn a_package_that_the_executors_lack_is_named() {
    let code = "import only_here\n@outputSchema('n:int')\ndef same(n):\n    return n";
    let sandbox = Sandbox::new().with("udfs.py", code).with("site/only_here.py", "");
    let sandbox = {
        let site = sandbox.path("site");
        sandbox.with_env("PYTHONPATH", site)
    };
    let script = "REGISTER udfs.py USING python AS py; a = LOAD 'in.txt'; b = FOREACH a GENERATE py.same(1); DUMP b;";
    Cluster::start().run(&sandbox, &[], script).ends(6, "an executor cannot load `py.same`").ends(6, "only_here");
}
