//! What the process does about signals and limits that would leave a mess or stop it early.
//! Unsafe because the standard library wraps none of these system calls.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread::JoinHandle;
use std::{io, mem, ptr, thread};

use libc::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ, c_int};
use pigiron::Canceller;
use pigiron_storage::Scratch;
use signal_hook::iterator::Signals;
use signal_hook::{SigId, flag, low_level};

/// The most that macOS allows.
const OPEN_FILES: libc::rlim_t = 10_240;
/// How many presses of Ctrl-C a call can outlast. People often press it twice.
const PATIENCE: usize = 2;

static IS_STOPPING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// The action by which SIGINT sets that.
static STOPPING_ON_INTERRUPT: OnceLock<SigId> = OnceLock::new();
static CANCELLER: OnceLock<Canceller> = OnceLock::new();

/// From now on, a request to stop removes all unfinished work and then ends the process. A second one ends it at once.
pub fn watch() -> io::Result<()> {
    allow_more_open_files();
    // With any handler, a write past `ulimit -f` is an error like a full disk.
    flag::register(SIGXFSZ, Arc::default())?;
    let requests: Vec<_> = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)).collect();
    let mut signals = Signals::new(&requests)?;
    for signal in requests {
        flag::register_conditional_default(signal, Arc::clone(&IS_STOPPING))?;
        let stopping = flag::register(signal, Arc::clone(&IS_STOPPING))?;
        _ = (signal == SIGINT).then(|| STOPPING_ON_INTERRUPT.set(stopping));
    }
    let mut unheeded = Vec::new();
    let stops = move |&signal: &c_int| signal != SIGINT || !cancel(&mut unheeded);
    thread::Builder::new().spawn(move || signals.forever().find(stops).map(stop)).map(drop)
}

/// From now on, Ctrl-C cancels the session's call, and ends the process only if that does not stop.
pub fn cancel_on_interrupt(canceller: Canceller) {
    STOPPING_ON_INTERRUPT.get().copied().map(low_level::unregister);
    _ = CANCELLER.set(canceller);
}

/// False if cancelling is not the way. `unheeded` has the threads that wait for a call to end.
fn cancel(unheeded: &mut Vec<JoinHandle<()>>) -> bool {
    unheeded.retain(|thread| !thread.is_finished());
    let canceller = CANCELLER.get().filter(|_| unheeded.len() < PATIENCE);
    let thread = canceller.and_then(|canceller| thread::Builder::new().spawn(|| canceller.cancel()).ok());
    thread.map(|thread| unheeded.push(thread)).is_some()
}

/// Keeps a thread from ending the process before the cleaning is done.
pub fn wait_if_stopping() {
    while IS_STOPPING.load(Ordering::SeqCst) {
        thread::park();
    }
}

fn stop(signal: c_int) {
    // The other threads run on, and would complain that their files have gone.
    if let Ok(nowhere) = File::options().write(true).open("/dev/null") {
        // SAFETY: no memory is passed, and standard error stays a valid descriptor.
        unsafe { libc::dup2(nowhere.as_raw_fd(), libc::STDERR_FILENO) };
    }
    Scratch::abandon_all();
    // A shell leaves its loop only if the command dies of the signal. The first process of a container cannot.
    if std::process::id() != 1 {
        _ = low_level::emulate_default_handler(signal);
    }
    low_level::exit(128 + signal)
}

/// As `nohup` leaves SIGHUP, and a shell leaves SIGINT for a job in the background.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Raises the soft limit, as the JVM does for Pig. The usual 256 or 1,024 is too few for hundreds of STOREs.
fn allow_more_open_files() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls use only `limit`, which outlives them.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(OPEN_FILES));
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
