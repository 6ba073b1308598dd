//! What people see on standard error: messages, errors and progress.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Monitor, Progress, Unit};
use indicatif::ProgressStyle;

const QUIET_TIME: Duration = Duration::from_millis(400);
const REDRAW_TIME: Duration = Duration::from_millis(100);

/// Text with its control characters spelt out, so that data cannot command the terminal.
pub fn inert(text: &str) -> String {
    let spell = |letter: char| {
        let reorders = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() && letter != '\n' || reorders {
            letter.escape_default().collect()
        } else {
            letter.to_string()
        }
    };
    text.chars().map(spell).collect()
}

/// Standard output for rows. On a terminal they are made [`inert`]; elsewhere they stay exact.
pub fn output() -> Box<dyn Write> {
    /// Holds what was written of the current line, so that no character is cut in two.
    struct Inert(Vec<u8>);

    impl Write for Inert {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.extend_from_slice(bytes);
            if let Some(last) = bytes.iter().rposition(|&byte| byte == b'\n') {
                let lines = self.0.drain(..=self.0.len() - bytes.len() + last);
                std::io::stdout().write_all(inert(&String::from_utf8_lossy(lines.as_slice())).as_bytes())?;
            }
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            std::io::stdout().flush()
        }
    }

    if std::io::stdout().is_terminal() { Box::new(Inert(Vec::new())) } else { Box::new(std::io::stdout()) }
}

/// Prints a line. If even standard error is closed, there is nobody left to tell.
pub fn tell(message: &str) {
    let _ = std::io::stderr().write_all((inert(message) + "\n").as_bytes());
}

#[derive(Default)]
struct Watch {
    /// When the statement began, while one runs and the bar is wanted.
    since: Option<Instant>,
    bar: Option<(String, indicatif::ProgressBar)>,
}

/// Shows a monitor's progress on a terminal, once a statement has run for a while.
pub struct ProgressBar {
    watch: Arc<Mutex<Watch>>,
    monitor: Monitor,
    shares_screen: bool,
}

fn lock(watch: &Mutex<Watch>) -> MutexGuard<'_, Watch> {
    watch.lock().unwrap_or_else(PoisonError::into_inner)
}

impl ProgressBar {
    pub fn watch(monitor: &Monitor) -> Self {
        let bar = Self {
            watch: Arc::default(),
            monitor: monitor.clone(),
            shares_screen: std::io::stdout().is_terminal(),
        };
        if std::io::stderr().is_terminal() {
            let (watch, monitor) = (Arc::downgrade(&bar.watch), monitor.clone());
            std::thread::spawn(move || {
                while let Some(watch) = watch.upgrade() {
                    lock(&watch).draw(monitor.progress());
                    std::thread::sleep(REDRAW_TIME);
                }
            });
        }
        bar
    }

    pub fn start(&self) {
        self.monitor.start("", Unit::Graphs, 0);
        lock(&self.watch).since = Some(Instant::now());
    }

    pub fn stop(&self) {
        let mut watch = lock(&self.watch);
        watch.since = None;
        watch.clear();
    }

    /// Rows are about to be printed: if they go to the terminal too, they are the progress.
    pub fn yield_to_rows(&self) {
        if self.shares_screen {
            self.stop();
        }
    }
}

impl Watch {
    fn clear(&mut self) {
        if let Some((_, bar)) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    fn draw(&mut self, progress: Progress) {
        let Some(elapsed) = self.since.map(|since| since.elapsed()).filter(|elapsed| *elapsed > QUIET_TIME)
        else {
            return;
        };
        if self.bar.as_ref().is_some_and(|(task, _)| *task != progress.task) {
            self.clear();
        }
        let (_, bar) = self.bar.get_or_insert_with(|| {
            let template = match progress.unit {
                Unit::Patterns => "{spinner} {msg}: {human_pos} patterns {elapsed}",
                _ if progress.total <= 1 => "{spinner} {msg} {elapsed}",
                Unit::Bytes => "{spinner} {msg} {wide_bar} {bytes}/{total_bytes} {elapsed}",
                Unit::Graphs => "{spinner} {msg} {wide_bar} {human_pos}/{human_len} {elapsed}",
            };
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            let bar = indicatif::ProgressBar::new(progress.total).with_style(style).with_elapsed(elapsed);
            (progress.task.clone(), bar.with_message(inert(&progress.task)))
        });
        bar.set_position(progress.done);
        bar.tick();
    }
}
