//! The hash behind digests, fingerprints and generated ids.

/// The SHA-256 of `bytes`, in lower-case hex.
pub fn sha256_hex(bytes: &[u8]) -> String {
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes);
    // Several times faster than `hex::encode`. The length is right, and hex digits are UTF-8.
    let mut digits = vec![0; 64];
    let _ = hex::encode_to_slice(digest, &mut digits);
    String::from_utf8(digits).unwrap_or_default()
}
