//! Files that cannot be read, and encrypted ones.

use chartgate_reader::{FILE_BYTES_MAX, Options, PAGES_MAX, ReadError, Reader, read_in_process};
use md5::{Digest, Md5};

use crate::files::{File, at, deflate, read, stream, texts};

#[test]
fn each_unreadable_file_names_its_cause() {
    let whole = File::new(&at(50.0, 200.0, "Sodium")).bytes();
    let cases: [(&[u8], &str); 12] = [
        (b"", "empty"),
        (b" \n\t\n", "empty"),
        (&File::new("").bytes(), "no visible text"),
        (&whole[..whole.len() / 2], "cut short"),
        (b"%PDF-1.7\nnothing\n%%EOF", "damaged"),
        (b"PK\x03\x04....", "Office document"),
        (b"\x7fELF\x02\0\0", "binary data"),
        (b"<!DOCTYPE html><p>Sign in", "web page"),
        (b"H\xe9moglobine", "save it again as UTF-8"),
        (b"\x89PNG\r\n\x1a\n....", "image cannot be decoded"),
        (b"\xff\xd8\xff....", "image cannot be decoded"),
        (&vec![0; FILE_BYTES_MAX + 1], "larger than 100 MB"),
    ];
    for (bytes, cause) in cases {
        let message = read(bytes).expect_err(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn too_many_pages_are_refused() {
    let pages = File { contents: vec![stream("", b""); PAGES_MAX + 1], ..File::default() };
    assert_eq!(read(&pages.bytes()), Err(ReadError::TooManyPages));
    assert_eq!(read("a\x0c".repeat(PAGES_MAX + 1).as_bytes()), Err(ReadError::TooManyPages));
    assert_eq!(Reader::in_process().render(b"a", 2, 72, &Options::default()), Err(ReadError::NoSuchPage(2)));
}

#[test]
fn pages_keep_their_order() {
    let contents = (1..=7).map(|number| stream("", at(50.0, 200.0, &number.to_string()).as_bytes())).collect();
    let pages = read(&File { contents, ..File::default() }.bytes()).expect("pages").pages;
    assert_eq!(pages.iter().flat_map(texts).collect::<String>(), "1234567");
    assert!(pages.iter().map(|page| page.number).eq(1..=7));
}

#[test]
fn a_changed_byte_in_compressed_content_marks_the_page_damaged() {
    let mut packed = deflate(at(50.0, 200.0, "139").as_bytes(), 0);
    let page = |packed: &[u8]| File { contents: vec![stream("/Filter/FlateDecode", packed)], ..File::default() }.read();
    assert_eq!(page(&packed).damage, None);
    let digit = packed.windows(3).position(|text| text == b"139").expect("stored text");
    packed[digit] = b'7';
    assert!(page(&packed).damage.is_some_and(|why| why.contains("corrupt")));
}

#[test]
fn a_font_that_cannot_be_loaded_marks_the_page_damaged() {
    let page = File::new("BT /X 10 Tf 50 200 Td (139) Tj ET").font("/Subtype/Odd").read();
    assert_eq!(page.damage.as_deref(), Some("a font cannot be loaded"));
}

#[test]
fn a_password_is_asked_for_only_where_one_is_needed() {
    let open = |set: &str, given: Option<&str>| {
        let document = read_in_process(&encrypted(set), &Options { password: given.map(String::from) })?;
        Ok(texts(&document.pages[0]).concat())
    };
    assert_eq!(open("", None), Ok("Sodium".into()));
    assert_eq!(open("", Some("another file's")), Ok("Sodium".into()));
    assert_eq!(open("secret", Some("secret")), Ok("Sodium".into()));
    assert_eq!(open("secret", None), Err(ReadError::PasswordNeeded));
    assert_eq!(open("secret", Some("guess")), Err(ReadError::WrongPassword));
}

/// Revision 2 of the standard security handler (ISO 32000-1, 7.6.3).
pub fn encrypted(password: &str) -> Vec<u8> {
    const PADDING: &[u8; 32] = b"\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\
        \x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a";
    let owner = "o".repeat(32);
    let padded = [password.as_bytes(), PADDING].concat();
    let key = &Md5::digest([&padded[..32], owner.as_bytes(), &(-4_i32).to_le_bytes(), b"id"].concat())[..5];
    let user: String = rc4(key, PADDING).iter().map(|byte| format!("{byte:02x}")).collect();
    let mut file = File::default().object(format!("<</Filter/Standard/V 1/R 2/P -4/O({owner})/U<{user}>>>"));
    let stream_key = &Md5::digest([key, &[file.first_content() as u8, 0, 0, 0, 0]].concat())[..10];
    file.contents.push(stream("", &rc4(stream_key, at(50.0, 200.0, "Sodium").as_bytes())));
    File { trailer: "/Encrypt 10 0 R/ID[(id)(id)]".into(), ..file }.bytes()
}

fn rc4(key: &[u8], data: &[u8]) -> Vec<u8> {
    let mut state: Vec<usize> = (0..256).collect();
    let mut j = 0;
    for i in 0..256 {
        j = (j + state[i] + usize::from(key[i % key.len()])) % 256;
        state.swap(i, j);
    }
    j = 0;
    let mixed = data.iter().zip((1..).map(|i| i % 256)).map(|(byte, i)| {
        j = (j + state[i]) % 256;
        state.swap(i, j);
        byte ^ state[(state[i] + state[j]) % 256] as u8
    });
    mixed.collect()
}
