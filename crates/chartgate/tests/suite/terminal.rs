//! Runs the real program on a throwaway store. All patients are synthetic.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Terminal {
    folder: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Terminal {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn save(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// Words are split at spaces, and `_` inside one stands for a space.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chartgate"));
        command
            .args(line.split(' ').map(|word| word.replace('_', " ")))
            .current_dir(self.folder.path())
            .env_remove("CHARTGATE_DATABASE")
            .envs([
                ("CHARTGATE_DATA", "data"),
                ("CHARTGATE_KEY_FILE", "key"),
                ("CHARTGATE_PASSPHRASE", "a long test passphrase"),
            ]);
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        let done = self.command(line).output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: done.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn expect(&self, status: i32, line: &str) -> Ran {
        let ran = self.run(line);
        assert_eq!(ran.status, status, "{line}: {ran:#?}");
        ran
    }

    #[track_caller]
    pub fn json(&self, status: i32, line: &str) -> Vec<Value> {
        self.expect(status, &format!("{line} --json"))
            .out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn values(&self) -> Vec<String> {
        self.json(0, "facts --patient ana").iter().map(|fact| fact["value"].as_str().unwrap().to_owned()).collect()
    }
}

pub fn report(name: &str, collected: &str, sodium: &str) -> String {
    format!(
        "Patient: {name}\nCollected: {collected}\n\nTest       Result   Unit     Range\nSodium     {sodium}      mmol/L   135 - 145\n"
    )
}
