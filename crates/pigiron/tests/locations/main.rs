//! The command on local files, S3 and HDFS. Of the environment it gets only `PATH`,
//! so it knows only the servers that a test starts.

#![cfg(test)]

mod servers;

use std::fs;
use std::process::{Command, Output};

use self::servers::Server;

const SECRET: &str = "dummy/secret";

struct Client {
    folder: tempfile::TempDir,
    options: Vec<String>,
    environment: Vec<(&'static str, String)>,
}

impl Client {
    fn new(options: &[&str]) -> Self {
        let options = options.iter().map(|it| it.to_string()).collect();
        let client = Self { folder: tempfile::tempdir().unwrap(), options, environment: Vec::new() };
        client.write("visits.tsv", "ann\t3\nbo\t9\nann\t4\n");
        client
    }

    fn of_s3(server: &Server) -> Self {
        let (endpoint, secret) =
            (format!("-Dfs.s3a.endpoint=http://{}", server.address), format!("-Dfs.s3a.secret.key={SECRET}"));
        Self::new(&[&endpoint, "-Dfs.s3a.access.key=dummy", &secret])
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn launch(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pigiron"));
        command
            .env_clear()
            .envs(self.environment.clone())
            .env("HOME", self.folder.path())
            .env("HADOOP_CONF_DIR", self.folder.path())
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("USER", "ann");
        command.current_dir(&self.folder).args(&self.options).args(arguments).output().unwrap()
    }

    fn succeed(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.launch(arguments);
        assert!(status.success() && stderr.is_empty(), "{arguments:?}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    fn run(&self, script: &str) -> String {
        self.succeed(&["-e", script])
    }

    /// All that a failing script prints.
    fn fail(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.launch(&["-e", script]);
        assert!(!status.success(), "{script}");
        String::from_utf8([stdout, stderr].concat()).unwrap()
    }

    /// What must hold on every file system.
    fn tour(&self, root: &str) {
        // Several splits, requests and blocks.
        self.write("numbers.txt", &(1..=400_000).map(|number| format!("{number}\n")).collect::<String>());
        self.write("library.jar", "");
        self.write("udfs.py", "@outputSchema('b:boolean')\ndef is_first(day):\n    return day < '2024-01-02'");
        let body = "$out = FOREACH (GROUP $rows BY user) GENERATE group AS user, SUM($rows.seconds) AS total;";
        self.write("macros.pig", &format!("DEFINE total_by_user(rows) RETURNS out {{ {body} }};"));
        self.write("tour.pig", include_str!("tour.pig"));
        self.write("parameters", &format!("root={root}/tour\n"));
        self.run(&format!("copyFromLocal tour.pig {root}/tour.pig; copyFromLocal parameters {root}/parameters;"));

        let (script, parameters) = (format!("{root}/tour.pig"), format!("{root}/parameters"));
        let printed = self.succeed(&["-Dpigiron.split.bytes=1500000", "-param_file", &parameters, &script]);
        assert_eq!(printed, "bo\t9\nann\t7\n(bo,9,2024-01-01)\n(ann,7,2024-01-01)\n400000|80000200000\n");
        assert_eq!(fs::read_to_string(self.folder.path().join("merged.csv")).unwrap().len(), "ann,7\nbo,9\n".len());
        assert_eq!(self.names(&format!("{root}/tour")), ["columns", "copied", "days", "in", "totals"]);
        assert_eq!(self.names(&format!("{root}/tour/copied")), ["_SUCCESS", "part-r-00000"]);

        assert!(self.fail(&format!("a = LOAD '{root}/none'; DUMP a;")).contains("does not exist"));
        let store = |test: &str, name: &str| format!("a = LOAD 'visits.tsv'; {test} STORE a INTO '{root}/{name}';");
        assert!(self.fail(&store("", "tour")).contains("already exists"));
        self.fail(&store("ASSERT a BY $0 == 'ann';", "failed/out"));
        assert_eq!(self.names(root), ["parameters", "tour", "tour.pig"]);
        self.race(&format!("{root}/race"));
    }

    /// Large parts go from the executors to the file system, and small ones through the driver.
    fn tour_on_a_cluster(&self, root: &str) {
        let options = [&self.options[..], &["-x".to_owned(), "cluster_local".to_owned()]].concat();
        let far = Self { options, environment: self.environment.clone(), ..Self::new(&[]) };
        far.tour(&format!("{root}/toured"));
        for (name, storer) in [("text.gz", "PigStorage"), ("orc", "OrcStorage"), ("avro", "AvroStorage")] {
            far.run(&format!(
                "SET pigiron.split.bytes 100000; a = LOAD 'numbers.txt' AS (n:long); b = ORDER a BY n DESC PARALLEL 3;
                 c = FOREACH (FILTER b BY n > 133000 OR n < 10) GENERATE n, SPRINTF('%0200d', n) AS padding;
                 STORE c INTO '{root}/wide/{name}' USING {storer}();"
            ));
            assert_eq!(self.names(&format!("{root}/wide/{name}")).len(), 4);
            let read =
                format!("a = RANK (LOAD '{root}/wide/{name}' USING {storer}()); b = FOREACH a GENERATE $0, (long)$1;");
            assert_eq!(
                self.run(&format!("{read} c = FILTER b BY $0 + $1 != 400001 AND $0 + $1 != 267010; DUMP c;")),
                ""
            );
            assert_eq!(self.run(&format!("{read} c = FOREACH (GROUP b ALL) GENERATE COUNT(b); DUMP c;")), "(267009)\n");
        }
        assert_eq!(self.names(&format!("{root}/wide")), ["avro", "orc", "text.gz"]);
    }

    fn race(&self, output: &str) {
        let script = |racer| format!("a = LOAD 'visits.tsv'; b = FOREACH a GENERATE {racer}; STORE b INTO '{output}';");
        let winners: Vec<usize> = std::thread::scope(|scope| {
            let start =
                |racer| scope.spawn(move || self.launch(&["-e", &script(racer)]).status.success().then_some(racer));
            [0, 1, 2, 3].map(start).into_iter().filter_map(|racer| racer.join().unwrap()).collect()
        });
        assert_eq!(winners.len(), 1);
        assert_eq!(self.run(&format!("cat {output};")), format!("{}\n", winners[0]).repeat(3));
        assert_eq!(self.names(output), ["_SUCCESS", "part-m-00000"]);
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let listing = self.run(&format!("fs -ls -C {folder};"));
        listing.lines().map(|path| path.rsplit('/').next().unwrap().to_owned()).collect()
    }

    fn count_and_sum(&self, location: &str) -> String {
        self.run(&format!(
            "a = LOAD '{location}' AS (n:long); b = FOREACH (GROUP a ALL) GENERATE COUNT(a), SUM(a.n); DUMP b;"
        ))
    }
}

#[test]
fn local_files() {
    let client = Client::new(&[]);
    client.tour(&format!("{}/root", client.folder.path().display()));
}

#[test]
fn s3_from_a_cluster() {
    let server = Server::s3();
    Client::of_s3(&server).tour_on_a_cluster("s3a://bucket");
}

#[test]
fn s3() {
    let server = Server::s3();
    let client = Client::of_s3(&server);
    client.tour("s3a://bucket/root");
    for location in ["s3://bucket/many", "s3n://bucket/many/1*,s3n://bucket/many/0*"] {
        assert_eq!(client.count_and_sum(location), "(1100,604450)\n");
    }
    let retried = "a = LOAD 'visits.tsv'; STORE a INTO 's3://bucket/flaky'; b = LOAD 's3://bucket/flaky'; DUMP b;";
    assert_eq!(client.run(retried), "(ann,3)\n(bo,9)\n(ann,4)\n");
    assert!(client.fail("rmf s3://bucket/;").contains("whole file system"));

    let functions = "from pig_util import wholeFile
@wholeFile
def read(file): return [(file.name, len(file.read()))]
def write(row): return '%s has %d' % row";
    client.write("my.py", functions);
    let printed = client.run(
        "REGISTER 'my.py' USING python AS my; a = LOAD 's3://bucket/flaky' USING my.read();
         STORE a INTO 's3://bucket/python' USING my.write(); cat s3://bucket/python;",
    );
    assert_eq!(printed, "s3://bucket/flaky/part-m-00000 has 17\n");

    // A class that is found in a remote jar gets as far as needing Pig's.
    client.write("example/Remote.class", "");
    assert!(
        Command::new("jar").args(["cf", "my.jar", "example"]).current_dir(&client.folder).status().unwrap().success()
    );
    client.run("cp my.jar s3://bucket/lib/my.jar; rm my.jar;");
    let call =
        |class: &str| format!("REGISTER 's3://bucket/lib/*.jar'; a = LOAD 'x'; b = FOREACH a GENERATE {class}($0);");
    assert!(client.fail(&call("example.Remote")).contains("needs Apache Pig's jars"));
    assert!(client.fail(&call("example.Other")).contains("there is no function"));

    // What a run that dies in its commit leaves.
    client.run("cp visits.tsv s3://bucket/cut/out/part-m-00000; fs -touchz s3://bucket/cut/out/_pigiron_committing;");
    for location in ["cut", "cut/out", "cut/*/part-*"] {
        assert!(client.fail(&format!("a = LOAD 's3://bucket/{location}'; DUMP a;")).contains("is not whole"));
    }
    client.run("rmf s3://bucket/cut/out; a = LOAD 'visits.tsv'; STORE a INTO 's3://bucket/cut/out';");

    let root = format!("s3n://dummy:{SECRET}@bucket");
    let printed = client.fail(&format!(
        "SET; a = LOAD '{root}/flaky' USING PigStorage(',', '-tagPath'); DUMP a; EXPLAIN a; history; ls {root}/cut;
         SET fs.s3a.secret.key '{SECRET}'; b = LOAD '{root}/none'; DUMP b;"
    ));
    assert!(printed.contains("s3n://bucket/flaky/part-m-00000") && printed.contains("does not exist"), "{printed}");
    assert!(!printed.contains(SECRET), "{printed}");

    // Google's store speaks the same protocol, but for the condition on a write.
    let account = r#"{"private_key": "", "private_key_id": "", "client_email": "", "disable_oauth": true}"#;
    let endpoint = format!("-Dfs.gs.storage.root.url=http://{}/", server.address);
    let google = Client::new(&[&endpoint, "-Dfs.gs.auth.service.account.json.keyfile=account.json"]);
    google.write("account.json", account);
    assert_eq!(google.count_and_sum("gs://bucket/many/000?"), "(10,45)\n");
    google.run("a = LOAD 'visits.tsv'; STORE a INTO 'gs://bucket/google';");
    assert_eq!(client.names("s3://bucket/google"), ["_SUCCESS", "part-m-00000"]);
    assert_eq!(client.run("cat s3://bucket/google;"), "ann\t3\nbo\t9\nann\t4\n");
}

#[test]
fn azure() {
    let server = Server::azure();
    let mut client = Client::new(&["-Dfs.azure.account.key=ZHVtbXk="]);
    client.environment.push(("AZURE_STORAGE_ENDPOINT", format!("http://{}/shop", server.address)));
    client.tour("abfss://logs@shop.dfs.core.windows.net/root");
}

#[test]
fn hdfs() {
    let server = Server::hdfs();
    let (client, root) = (Client::new(&[]), format!("hdfs://{}", server.address));
    client.tour(&format!("{root}/root"));
    client.tour_on_a_cluster(&root);

    let property = format!("<property><name>fs.defaultFS</name><value>{root}</value></property>");
    client.write("core-site.xml", &format!("<configuration>{property}</configuration>"));
    (0..60).for_each(|number| client.write(&format!("many/{number}"), &format!("{number}\n")));
    assert_eq!(client.run("pwd; copyFromLocal many many;"), format!("{root}/user/ann\n"));
    for location in ["many", "/user/ann/many/*", "hdfs:///user/ann/x/../many"] {
        assert_eq!(client.count_and_sum(location), "(60,1770)\n");
    }
    assert!(client.succeed(&["-x", "local", "-e", "pwd;"]).starts_with("file:/"));
}

#[test]
fn a_filter_on_partition_columns_leaves_other_folders_unread() {
    let client = Client::new(&[]);
    client.write("t/year=2023/city=Oslo/a", "1\n");
    client.write("t/year=2024/city=S%C3%A3o Paulo/a", "2\n3\n");
    client.write("t/year=2024/city=__HIVE_DEFAULT_PARTITION__/a", "4\n");
    client.write("t/year=2025/city=Oslo/a.gz", "not gzip");
    let load = "a = LOAD 't' AS (n:int, city:chararray, year:int);";
    let rows = client.run(&format!("{load} b = FILTER a BY year < 2025 AND (n > 2 OR city == 'Oslo'); DUMP b;"));
    assert_eq!(rows, "(1,Oslo,2023)\n(3,São Paulo,2024)\n(4,,2024)\n");
    assert_eq!(client.run(&format!("{load} b = FILTER a BY year == 1999; DUMP b;")), "");
    assert!(client.fail(&format!("{load} DUMP a;")).contains("a.gz"));
    assert_eq!(client.run("a = LOAD 't/year=2023' AS (year:int); DUMP a;"), "(1)\n");

    let stored = "a = LOAD 'visits.tsv' AS (user, n:int); STORE a INTO 's/day=7' USING PigStorage(',', '-schema');";
    client.run(stored);
    let rows = client.run("a = LOAD 's/*' USING PigStorage(',') AS (user, n, day:int); b = FILTER a BY n > 5; DUMP b;");
    assert_eq!(rows, "(bo,9,7)\n");
}

#[test]
fn skipping_files_by_their_statistics_changes_no_answer() {
    let client = Client::new(&[]);
    client.write("rows", "\t\t\n1\t0.5\ta\n2\t1.5\tb\n3\tNaN\tc\n4\t\td\n5\t0.1\t\n");
    let load = "text = LOAD 'rows' AS (n:int, x:float, s:chararray);";
    client.run(&format!("{load} a = ORDER text BY n PARALLEL 6; STORE a INTO 'columns' USING ParquetStorer();"));
    assert_eq!(client.names("columns").len(), 1 + 6);
    let comparisons = ["==", "!=", "<", "<=", ">", ">="].into_iter().flat_map(|it| {
        [format!("n {it} 3"), format!("3L {it} n"), format!("x {it} 0.5"), format!("x {it} 0.1"), format!("s {it} 'b'")]
    });
    let others = ["n IN (1, 4)", "s IS NULL", "n < 2 OR s == 'd'", "n > 1 AND SIZE(s) == 1", "n < 5000000000L"];
    let conditions: Vec<_> =
        comparisons.chain(others.map(String::from)).flat_map(|it| [format!("NOT ({it})"), it]).collect();
    let answers = |load: &str| {
        let dumps = conditions.iter().map(|it| format!("kept = FILTER text BY {it}; DUMP kept; DESCRIBE kept;"));
        client.run(&format!("{load} {}", dumps.collect::<String>()))
    };
    assert_eq!(answers("text = LOAD 'columns' USING ParquetLoader();"), answers(load));
}

#[test]
fn many_small_files_load() {
    let client = Client::new(&[]);
    (0..20_000).for_each(|number| client.write(&format!("many/{}/{number}", number % 3), &format!("{number}\n")));
    assert_eq!(client.count_and_sum("many/*/*"), "(20000,199990000)\n");
}
