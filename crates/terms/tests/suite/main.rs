mod catalogue;
mod codes;
mod forgetting;
mod headings;
mod names;
mod numbers;
mod printed;
mod ranges;
mod units;
mod words;

/// Seeded strings of these pieces, with the seed for replaying a failure.
fn jumbles(pieces: &[&str], count: u64) -> impl Iterator<Item = (u64, String)> {
    (0..count).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        (seed, (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect())
    })
}
