//! The shell, through a terminal.

use std::process::Stdio;

use rexpect::session::{PtySession, spawn_command};

use crate::api::ENDLESS;
use crate::program::Folder;

fn start(folder: &Folder) -> PtySession {
    let mut command = folder.command(&["db", "--format", "csv"]);
    command.env("TERM", "xterm").stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit());
    let mut shell = spawn_command(command, Some(30_000)).unwrap();
    shell.exp_string("hasse> ").unwrap();
    shell
}

/// Types keys, and waits for some output and then the next prompt.
fn answer(shell: &mut PtySession, keys: &str, expected: &str) {
    shell.send(keys).unwrap();
    shell.flush().unwrap();
    shell.exp_string(expected).unwrap();
    shell.exp_string("hasse> ").unwrap();
}

#[test]
fn it_edits_completes_helps_and_remembers() {
    let folder = Folder::new();
    folder.rows("INSERT (a)--(b) INTO molecules");
    let mut shell = start(&folder);
    answer(&mut shell, "FROM mole\t g\rRETU\t 40 + node_c\tg) AS n;\r", "n\r\n42\r\n");
    answer(
        &mut shell,
        "FROM molecules g CALL graph.comp\tg) YIELD node RETURN count(*) + 5 AS n;\r",
        "n\r\n7\r\n",
    );
    answer(&mut shell, "RETURN nope;\r", "there is no variable `nope`");
    answer(&mut shell, "help canonical\r", "equal exactly for isomorphic graphs");
    answer(&mut shell, "help unwind\r", "a row for each item of a list");
    shell.send_line("quit").unwrap();
    shell.exp_eof().unwrap();

    let five_back = "\x10".repeat(5);
    answer(&mut start(&folder), &format!("{five_back}\r"), "n\r\n7\r\n");
}

#[test]
fn it_holds_no_lock_while_idle_and_survives_ctrl_c() {
    let folder = Folder::new();
    let mut shell = start(&folder);
    answer(&mut shell, "INSERT (a) INTO t;\r", "inserted 1 graph");
    folder.rows("INSERT (b) INTO t");

    shell.send_line(&format!("RETURN 6 * 7 AS n; {ENDLESS};")).unwrap();
    shell.exp_string("n\r\n42\r\n").unwrap();
    answer(&mut shell, "\x03", "error: cancelled");
    answer(&mut shell, "FROM t g RETURN count(*) AS n;\r", "n\r\n2\r\n");
}

#[test]
fn no_format_lets_data_command_the_terminal() {
    let folder = Folder::new();
    folder.rows("INSERT (a) INTO t SET name = 'a\x1b]0;b\x07c\u{9b}d\u{202e}e'");
    let mut shell = start(&folder);
    answer(&mut shell, "FROM t g RETURN g.name;\r", r"a\u{1b}]0;b\u{7}c\u{9b}d\u{202e}e");
    answer(&mut shell, ".format json\r", "\n");
    answer(&mut shell, "FROM t g RETURN g.name;\r", r"a\u001b]0;b\u0007c\u{9b}d\u{202e}e");
    assert!(folder.rows("FROM t g RETURN g.name").contains("a\x1b]0;b"), "a pipe gets the exact text");
}
