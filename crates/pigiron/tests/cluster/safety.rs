//! No port serves anyone who lacks the cluster's certificates.

use std::os::unix::fs::PermissionsExt;

use pigiron_cases::Daemon;

use super::Cluster;
use crate::sandbox::Sandbox;

const DUMP: &str = "a = LOAD 'in.txt'; DUMP a;";

/// Opens HTTP/2 with the certificates in a folder, with `none`, or in `plain` text, and says if it is answered.
const CLIENT: &str = r#"
import socket, ssl, sys
address, keys = sys.argv[1:]
host, port = address.split(':')
try:
    link = socket.create_connection((host, int(port)))
    if keys != 'plain':
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        tls.set_alpn_protocols(['h2'])
        if keys != 'none':
            tls.load_cert_chain(keys + '/cert.pem', keys + '/key.pem')
        link = tls.wrap_socket(link)
    link.sendall(b'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0')
    print('answered' if link.recv(9)[3:4] == b'\4' else 'refused')
except OSError:
    print('refused')
"#;

#[test]
fn every_port_refuses_a_stranger() {
    let cluster = Cluster::start();
    let home = &cluster.home;
    home.pigiron(&["certificates", "others"]).succeeds();
    for address in cluster.executors.iter().map(|it| it.address().unwrap()).chain([cluster.address.clone()]) {
        for (keys, outcome) in
            [("keys", "answered\n"), ("others", "refused\n"), ("none", "refused\n"), ("plain", "refused\n")]
        {
            let ran = home.finish(&mut home.program("python3", &["-c", CLIENT, &address, keys]));
            assert_eq!(ran.succeeds(), outcome, "{keys}");
        }
    }
    let stranger = ["--scheduler", &cluster.address, "--certificates", "others"];
    home.run_with(&stranger, DUMP).ends(6, "other `--certificates`");
    let executor = Daemon::start(home.command(&["executor"]).args(stranger)).unwrap();
    assert!(executor.log().contains("waiting for the scheduler"), "{}", executor.log());
    assert_eq!(cluster.stages(), [0; 0]);
}

#[test]
fn daemons_stay_on_loopback_without_certificates() {
    let sandbox = Sandbox::new();
    for daemon in ["scheduler", "executor"] {
        let mut command = sandbox.command(&[daemon, "--listen", "0.0.0.0:0"]);
        sandbox.finish(command.env_remove("XDG_CONFIG_HOME")).ends(5, "needs mutual TLS");
    }
    sandbox
        .finish(sandbox.command(&["executor", "--advertise", "127.0.0.1:1"]).env_remove("XDG_CONFIG_HOME"))
        .ends(5, "with no port");
}

#[test]
fn one_users_daemons_and_scripts_share_certificates_of_their_own() {
    let sandbox = Sandbox::new().with_env("XDG_CONFIG_HOME", "");
    let scheduler = Daemon::start(&mut sandbox.command(&["scheduler", "--listen", "127.0.0.1:0"])).unwrap();
    let named = ["--scheduler", &scheduler.address().unwrap()];
    sandbox.run_with(&named, DUMP).ends(6, "no executor has joined");
    let executor = Daemon::start(sandbox.command(&["executor"]).args(named).env("TMPDIR", sandbox.path(""))).unwrap();
    assert!(executor.address().unwrap().starts_with("127.0.0.1:"));
    assert_eq!(sandbox.run_with(&named, DUMP).succeeds(), "(a,1)\n(b,2)\n");
    Sandbox::new()
        .with_env("XDG_CONFIG_HOME", "")
        .run_with(&named, DUMP)
        .ends(6, "cannot read the cluster's certificates");
    drop(scheduler);
    sandbox.run_with(&named, DUMP).ends(6, "cannot use the scheduler at 127.0.0.1:");
}

#[test]
fn certificates_are_private_and_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.pigiron(&["certificates", "keys"]).succeeds();
    let key = sandbox.read("keys/key.pem");
    assert_eq!(sandbox.path("keys/key.pem").metadata().unwrap().permissions().mode() & 0o077, 0);
    sandbox.pigiron(&["certificates", "keys"]).ends(5, "it exists");
    assert_eq!(sandbox.read("keys/key.pem"), key);
    sandbox.finish(&mut sandbox.program("chmod", &["-R", "a+rX", "keys"])).succeeds();
    sandbox.pigiron(&["scheduler", "--certificates", "keys"]).ends(5, "anyone can read");
}
