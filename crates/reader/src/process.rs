//! Runs another program, such as the reader's child or Tesseract.

use std::io::{self, Write};
use std::process::{self, Command, Stdio};

/// Runs a program that reads all of its input before it answers. Its standard error is discarded, since it may quote
/// the file.
pub(crate) fn run(command: &mut Command, input: &[&[u8]]) -> io::Result<process::Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A program that stops reading has failed, and its status says why.
        let _ = input.iter().try_for_each(|part| stdin.write_all(part));
    }
    child.wait_with_output()
}
