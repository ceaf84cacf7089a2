//! Servers on loopback, fetched into the target folder on first use. Each ends when it is dropped, or the tests end.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/locations/servers");
const PACKAGES: [&str; 3] = ["moto[s3]>=5.1,<6", "flask", "flask-cors"];
const AZURITE: &str = "azurite@3.33.0";

pub struct Server {
    child: Child,
    pub address: String,
    _scratch: tempfile::TempDir,
}

impl Server {
    pub fn s3() -> Self {
        let packages = fetched("moto", &PACKAGES.concat(), |folder| {
            let mut pip = Command::new("python3");
            pip.args(["-m", "pip", "install", "--quiet", "--target"]).arg(folder).args(PACKAGES);
            pip
        });
        Self::start(|_| {
            let mut python = Command::new("python3");
            python.arg("s3.py").env("PYTHONPATH", packages).env("AWS_EC2_METADATA_DISABLED", "true");
            python
        })
    }

    pub fn azure() -> Self {
        let packages = fetched("azurite", AZURITE, |folder| {
            let mut npm = Command::new("npm");
            npm.args(["install", "--silent", "--no-audit", "--no-fund", "--prefix"]).arg(folder).arg(AZURITE);
            npm
        });
        Self::start(|scratch| {
            let mut node = Command::new("node");
            node.arg("azure.js").arg(scratch).env("NODE_PATH", packages.join("node_modules"));
            node
        })
    }

    pub fn hdfs() -> Self {
        let jars = fetched("hdfs", include_str!("servers/pom.xml"), pigiron_udf::jvm::maven::copy_dependencies);
        Self::start(|scratch| {
            let mut java = Command::new("java");
            java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-cp"]).arg(jars.join("*"));
            java.arg(format!("-Dtest.build.data={}", scratch.display())).arg("Hdfs.java").arg(scratch.join("data"));
            java
        })
    }

    fn start(command: impl FnOnce(&Path) -> Command) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let (log, mut command) = (scratch.path().join("log"), command(scratch.path()));
        command.current_dir(SOURCES).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log).unwrap());
        let mut child = command.spawn().unwrap_or_else(|cause| panic!("cannot start {command:?}: {cause}"));
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.strip_prefix("port ")?.to_owned()));
        let server = Self { child, address: format!("127.0.0.1:{}", port.as_deref().unwrap_or("")), _scratch: scratch };
        assert!(port.is_some(), "{command:?} did not start:\n{}", fs::read_to_string(log).unwrap());
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input first.
        _ = self.child.wait();
    }
}

/// A folder that a command fills once for each `recipe`, and that takes its name only when it is whole.
fn fetched(name: &str, recipe: &str, command: impl FnOnce(&Path) -> Command) -> PathBuf {
    let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(recipe);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{digest:x}"));
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let unfinished = folder.with_extension("unfinished");
        _ = fs::remove_dir_all(&unfinished);
        let mut command = command(&unfinished);
        let status = command.current_dir(SOURCES).status();
        assert!(status.as_ref().is_ok_and(|status| status.success()), "{command:?} failed: {status:?}");
        fs::rename(unfinished, &folder).unwrap();
    }
    folder
}
