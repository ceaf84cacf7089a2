//! Runs a script through the library: `run NAME=VALUE... SCRIPT`. The benchmark times it beside the command line.

use pigiron::{Console, Session, Settings, Status};

/// The one that the command has. With the system's, jobs take longer.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut parameters: Vec<String> = std::env::args().skip(1).collect();
    let script = std::fs::read_to_string(parameters.pop().ok_or("name a script")?)?;
    let mut session = Session::new(Settings::default(), Console::default())?;
    if session.define_parameters(&[], &parameters) != Status::Success {
        return Err("a parameter has to be NAME=VALUE".into());
    }
    Ok(session.execute(&script)?)
}
