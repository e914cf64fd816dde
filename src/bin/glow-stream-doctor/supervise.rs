//! Running a task in a child process, with a time limit.

use crate::child::ANSWER;
use serde_json::Value;
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// How long the pipes get to close after the child has gone. A process that the driver started may
/// hold them open.
const GRACE: Duration = Duration::from_secs(1);

/// The answer of a child that has these environment `variables` too, or what became of it.
pub fn ask(task: &str, variables: &[(String, String)], limit: Duration) -> Result<Value, String> {
    let mut child = std::env::current_exe()
        .and_then(|program| {
            Command::new(program)
                .args(["--child", task])
                .args(std::env::args_os().skip(1))
                .env("RUST_BACKTRACE", "0")
                .envs(variables.iter().cloned())
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
        })
        .map_err(|error| format!("the doctor could not start itself: {error}"))?;
    let (output, complaints) = (collect(child.stdout.take()), collect(child.stderr.take()));

    let start = Instant::now();
    let status = loop {
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(status) => break status,
            None if start.elapsed() < limit => std::thread::sleep(Duration::from_millis(5)),
            None => {
                // No waiting for it: a process that is stuck in a GPU driver may never end.
                let _ = child.kill();
                return Err(format!("hung, and was stopped after {} s", limit.as_secs()));
            }
        }
    };

    let output = output.recv_timeout(GRACE).unwrap_or_default();
    let answer = output
        .lines()
        .find_map(|line| serde_json::from_str::<Value>(line.strip_prefix(ANSWER)?).ok());
    match answer.filter(|_| status.success()) {
        Some(answer) => {
            answer["error"].as_str().map_or(Ok(answer.clone()), |error| Err(error.into()))
        }
        None => {
            let complaints = complaints.recv_timeout(GRACE).unwrap_or_default();
            let last =
                complaints.lines().rfind(|line| !line.is_empty() && !line.starts_with("note:"));
            Err(format!(
                "ended with {status}{}",
                last.map(|line| format!(": {line:.200}")).unwrap_or_default()
            ))
        }
    }
}

/// Reads a pipe to its end on another thread, so that a talkative driver cannot fill it.
fn collect(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe?.read_to_end(&mut bytes).ok()?;
        sender.send(String::from_utf8_lossy(&bytes).into_owned()).ok()
    });
    receiver
}
