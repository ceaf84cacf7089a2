//! Machines on one machine: network namespaces that a bridge in the first joins. None has a way out.

use std::process::Command;

use anyhow::Result;

use crate::process;

pub struct Machines(Vec<String>);

impl Machines {
    pub fn new(count: usize) -> Result<Self> {
        let machines = Self((0..count).map(|number| format!("pigiron-{}-{number}", std::process::id())).collect());
        for (number, name) in machines.0.iter().enumerate() {
            process::stdout_of(Command::new("ip").args(["netns", "add", name]))?;
            if number == 0 {
                machines.ip(0, "link add own type bridge")?;
            } else {
                machines.ip(0, &format!("link add to{number} master own type veth peer name own netns {name}"))?;
                machines.plug(number, true)?;
            }
            machines.ip(number, &format!("address add {}/24 dev own", Self::host(number)))?;
            ["link set own up", "link set lo up"].iter().try_for_each(|words| machines.ip(number, words))?;
        }
        Ok(machines)
    }

    /// From a range that is set aside for benchmarks.
    pub fn host(number: usize) -> String {
        format!("198.18.0.{}", number + 1)
    }

    /// The words before a command that is to run there.
    pub fn on(&self, number: usize) -> [&str; 4] {
        ["ip", "netns", "exec", &self.0[number]]
    }

    pub fn plug(&self, number: usize, is_in: bool) -> Result<()> {
        self.ip(0, &format!("link set to{number} {}", if is_in { "up" } else { "down" }))
    }

    fn ip(&self, number: usize, words: &str) -> Result<()> {
        process::stdout_of(Command::new("ip").args(["-netns", &self.0[number]]).args(words.split(' '))).map(drop)
    }
}

impl Drop for Machines {
    fn drop(&mut self) {
        self.0.iter().for_each(|name| _ = Command::new("ip").args(["netns", "delete", name]).status());
    }
}
