//! Prints each page of the files named as a line of JSON: `cargo run -p chartgate-reader --example words FILE`.

use chartgate_reader::{Options, read_in_process};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for path in std::env::args_os().skip(1) {
        for page in read_in_process(&std::fs::read(path)?, &Options::default())?.pages {
            println!("{}", serde_json::to_string(&page)?);
        }
    }
    Ok(())
}
