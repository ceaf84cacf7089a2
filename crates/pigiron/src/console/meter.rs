//! A job's progress in; a bar on standard error while it is slow, and a last line of figures, out.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use pigiron_engine::{Progress, Reading};

use crate::Written;

const REFRESH: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "▕{bar:24}▏ {wide_msg}";
const STEPS: u64 = 1000;

/// Dropping it takes the bar off the screen.
pub(crate) struct Meter {
    pub progress: Arc<Progress>,
    /// The rows that a DUMP has given, and the bytes that it has printed of them.
    pub dumped: Option<Written>,
    /// The aliases whose earlier results the job has read.
    pub reused: Vec<String>,
    pub(super) bar: ProgressBar,
    began: Instant,
    drawer: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Meter {
    /// Nothing shows until `delay` has passed.
    pub fn start(delay: Duration) -> Self {
        let (progress, began) = (Arc::<Progress>::default(), Instant::now());
        let bar = ProgressBar::with_draw_target(Some(STEPS), ProgressDrawTarget::hidden());
        let ((stop, stopped), watched, drawn) = (mpsc::channel(), Arc::clone(&progress), bar.clone());
        let draw = move || {
            let mut wait = delay;
            while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let reading = watched.reading();
                if drawn.is_hidden() {
                    let style = ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
                    drawn.set_style(style.progress_chars("█▉▊▋▌▍▎▏ "));
                    drawn.set_draw_target(ProgressDrawTarget::stderr());
                }
                drawn.update(|state| state.set_pos((reading.share * STEPS as f64) as u64));
                drawn.set_message(status(reading, began.elapsed()));
                wait = REFRESH;
            }
        };
        // A job can do without its bar.
        let drawer = thread::Builder::new().spawn(draw).ok().map(|thread| (stop, thread));
        Self { progress, dumped: None, reused: Vec::new(), bar, began, drawer }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn summary(&self, stored: &[Written]) -> String {
        let Reading { rows, bytes, .. } = self.progress.reading();
        let mut parts = vec![format!("Read {}", amount(Written { rows, bytes }))];
        parts.extend((!self.reused.is_empty()).then(|| format!("reused {}", self.reused.join(" and "))));
        let sum = stored.iter().copied().reduce(|a, b| Written { rows: a.rows + b.rows, bytes: a.bytes + b.bytes });
        parts.extend(sum.map(|sum| format!("stored {}", amount(sum))));
        parts.extend(self.dumped.map(|dumped| format!("dumped {}", amount(dumped))));
        format!("{} in {:.1} s", parts.join(", "), self.elapsed().as_secs_f64())
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.drawer.take() {
            drop(stop);
            _ = thread.join();
        }
        self.bar.finish_and_clear();
    }
}

/// Such as `1,200 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

fn amount(Written { rows, bytes }: Written) -> String {
    let size = if bytes == 0 { String::new() } else { format!(" ({})", ByteSize(bytes).display().si()) };
    counted(rows, "row") + &size
}

fn status(Reading { rows, bytes, share }: Reading, elapsed: Duration) -> String {
    let seconds = elapsed.as_secs_f64();
    // Only reading can be measured. There is no telling how long a sort or a join takes after it.
    let time = if share > 0.0 && share < 1.0 {
        format!("{} left", clock((seconds * (1.0 - share) / share).ceil() as u64))
    } else {
        format!("{} so far", clock(seconds as u64))
    };
    format!("{:>3}%  {time}  read {}", (share * 100.0) as u64, amount(Written { rows, bytes }))
}

fn clock(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds} s"),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_from_the_share_that_is_read() {
        let after_a_minute = |share| status(Reading { rows: 1200, bytes: 2_500_000, share }, Duration::from_secs(60));
        assert_eq!(after_a_minute(0.25), " 25%  3 min 0 s left  read 1,200 rows (2.5 MB)");
        assert_eq!(after_a_minute(1.0), "100%  1 min 0 s so far  read 1,200 rows (2.5 MB)");
    }
}
