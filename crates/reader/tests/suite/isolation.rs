//! The child process and its limits.

use chartgate_reader::{Limits, Options, ReadError, Reader};

use crate::errors::encrypted;
use crate::files::{File, at, deflate, stream};

fn child() -> Reader {
    Reader::child(env!("CARGO_BIN_EXE_chartgate-reader").into())
}

#[test]
fn the_child_answers_as_the_library_does() {
    let options = Options { password: Some("secret".into()) };
    assert!(child().read(&encrypted("secret"), &options).is_ok());
    for bytes in [encrypted("secret"), encrypted("other"), b"| Sodium | 139 |".to_vec(), Vec::new()] {
        assert_eq!(child().read(&bytes, &options), Reader::in_process().read(&bytes, &options));
        assert_eq!(child().render(&bytes, 1, 30, &options), Reader::in_process().render(&bytes, 1, 30, &options));
    }
}

#[test]
fn a_decompression_bomb_stops_only_its_own_reading() {
    // Each pair of bytes repeats a space 128 times: 1.3 GB in all.
    let packed = deflate(&[[129, b' '].repeat(100_000), vec![128]].concat(), 1);
    let part = stream("/Filter[/FlateDecode/RunLengthDecode]", &packed);
    let bomb = File { contents: vec![format!("[{}]", "10 0 R ".repeat(100)).into()], ..File::default() }.object(part);
    let reader = child().with_limits(Limits { memory_mb: 64, ..Limits::default() });
    assert_eq!(reader.read(&bomb.bytes(), &Options::default()), Err(ReadError::OutOfMemory(64)));
    assert!(reader.read(&File::new(&at(50.0, 200.0, "Sodium")).bytes(), &Options::default()).is_ok());
}

#[test]
fn an_endless_page_is_stopped() {
    // Each of nine forms draws the next a hundred times.
    let form = |next| {
        stream(
            &format!("/Subtype/Form/BBox[0 0 400 300]/Resources<</XObject<</N {next} 0 R>>>>"),
            &b"/N Do ".repeat(100),
        )
    };
    let file = (11..20).map(form).fold(File::new("/N Do").resources("/XObject<</N 10 0 R>>"), File::object);
    let reader = child().with_limits(Limits { seconds: 1, ..Limits::default() });
    assert_eq!(reader.read(&file.bytes(), &Options::default()), Err(ReadError::TimedOut(1)));
}

#[test]
fn a_missing_program_is_named() {
    let error = Reader::child("no-such-reader".into()).read(b"Sodium", &Options::default()).expect_err("no program");
    assert!(error.to_string().contains("no-such-reader"));
}
