//! Runs statements against a database that is open only as far, and as long, as they need.

use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use crate::extensions::BUILT_IN;
use crate::{
    Access, Database, ErrorKind, Monitor, Options, Parameters, Result, Rows, Session, Settings, Statement,
};

use super::Arguments;
use super::printer::{Format, Printer};
use super::terminal::{self, ProgressBar};

/// Whether a script is waiting for standard input, where no statement could be stopped.
pub static IS_WAITING: AtomicBool = AtomicBool::new(false);

pub struct Connection {
    pub path: Option<PathBuf>,
    pub format: Format,
    pub timer: bool,
    pub parameters: Parameters,
    pub has_quit: bool,
    /// How many scripts are being read, one from another.
    pub nesting: usize,
    read_only: bool,
    /// Its cache outlives each opening, so a shell stays warm.
    options: Options,
    settings: Settings,
    monitor: Monitor,
    progress: ProgressBar,
    session: Option<Session>,
}

impl Connection {
    pub fn new(arguments: &Arguments) -> Self {
        let (mut settings, monitor) = (Settings::default(), Monitor::default());
        settings.timeout = arguments.timeout;
        let with = |parameters: Parameters, (name, text): &(String, String)| {
            parameters.with(name, BUILT_IN.parse_value(text))
        };
        Self {
            path: arguments.database.clone(),
            format: arguments.format.unwrap_or_default(),
            timer: arguments.timer,
            parameters: arguments.param.iter().fold(Parameters::new(), with),
            has_quit: false,
            nesting: 0,
            read_only: arguments.read_only,
            options: Options { threads: arguments.threads, ..Options::default() },
            settings,
            progress: ProgressBar::watch(&monitor),
            monitor,
            session: None,
        }
    }

    /// Runs statements up to the first failure.
    pub fn run(&mut self, script: &str) -> Result<()> {
        let mut statements = Statement::parse(script);
        loop {
            let parsing = Instant::now();
            let Some(statement) = statements.next().transpose()? else { return Ok(()) };
            let mut time = parsing.elapsed();
            match statement.access() {
                None => self.settings.apply(&statement, &self.parameters)?,
                Some(access) => {
                    let mut session = self.take_session(access)?;
                    let running = Instant::now();
                    let result = self.run_in(&mut session, &statement);
                    time += running.elapsed();
                    self.session = Some(session);
                    let messages = result?;
                    messages.iter().for_each(|message| terminal::tell(message));
                }
            }
            if self.timer {
                terminal::tell(&format!("time: {:.3} ms", time.as_secs_f64() * 1000.0));
            }
        }
    }

    /// From now on Ctrl-C stops the statement rather than the program; a second one stops both.
    pub fn catch_interrupts(&self) {
        static HANDLER: Once = Once::new();
        self.monitor.reset();
        HANDLER.call_once(|| {
            let monitor = self.monitor.clone();
            // Without a handler, Ctrl-C still stops everything safely.
            let _ = ctrlc::set_handler(move || {
                if monitor.check().is_err() || IS_WAITING.load(Relaxed) {
                    std::process::exit(130);
                }
                monitor.cancel();
            });
        });
    }

    /// The open session if it allows `access`, or else a new one.
    fn take_session(&mut self, access: Access) -> Result<Session> {
        let access = if self.read_only { Access::Read } else { access };
        let mut session = match self.session.take().filter(|session| session.database().access() >= access) {
            Some(session) => session,
            None => self.open(access)?.session(),
        };
        (session.settings, session.monitor) = (self.settings, self.monitor.clone());
        Ok(session)
    }

    /// A database of an earlier format is upgraded first, unless the user forbids writing.
    fn open(&self, access: Access) -> Result<Database> {
        let open =
            |access| Database::with_options(self.path.as_deref(), Options { access, ..self.options.clone() });
        match open(access) {
            Err(error) if error.kind() == ErrorKind::Outdated && !self.read_only => {
                terminal::tell("note: upgrading the database to the current format");
                open(Access::Write)
            }
            opened => opened,
        }
    }

    fn run_in(&self, session: &mut Session, statement: &Statement<'_>) -> Result<Vec<String>> {
        let mut printer = Printer::new(self.format, &self.progress);
        self.progress.start();
        let result = session.run(statement, &self.parameters, &mut printer);
        self.progress.stop();
        let report = result?;
        printer.finish()?;
        Ok(report.messages)
    }

    /// The rows of a query that the user did not ask for, if the database is at hand.
    pub fn peek(&mut self, query: &str) -> Option<Rows> {
        self.monitor.reset();
        self.session.as_mut()?.query(query, &Parameters::new()).ok()
    }

    /// Opens the database for reading, if it exists.
    pub fn look(&mut self) -> Result<()> {
        if self.path.as_ref().is_none_or(|path| path.exists()) || self.read_only {
            self.session = Some(self.take_session(Access::Read)?);
        }
        Ok(())
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    pub fn in_transaction(&self) -> bool {
        self.session.as_ref().is_some_and(Session::in_transaction)
    }

    /// Closes the database, unless a transaction needs it. Its open files would keep the space of what others delete.
    pub fn release(&mut self) {
        if self.path.is_some() && !self.in_transaction() {
            self.session = None;
        }
    }

    pub fn close(mut self) {
        if self.in_transaction() {
            terminal::tell("warning: the transaction was not committed, so it was rolled back");
        }
        self.session = None;
        // The system takes back the cache much faster than freeing it would.
        std::mem::forget(self.options);
    }
}
