//! The CVX code of a vaccine.

use std::collections::BTreeSet;

use chartgate_terms::fold;

use crate::grammar::Reading;
use crate::tokens::{Token, tokens};
use crate::vocabulary::Sense;

/// The printed code if it is for the printed name's diseases, or else the one code that has exactly that name.
pub fn cvx(reading: &Reading) -> Option<u16> {
    let name = reading.names.first()?;
    if let Some(printed) = reading.cvx {
        let (_, mut names) = codes().find(|(code, _)| *code == printed)?;
        let own = diseases(&name.tokens);
        return (!own.is_empty() && names.any(|name| diseases(&tokens(name, 0)) == own)).then_some(printed);
    }
    let printed = fold(&name.printed);
    let mut named =
        codes().filter_map(|(code, mut names)| names.any(|it| it.eq_ignore_ascii_case(&printed)).then_some(code));
    named.next().filter(|_| named.next().is_none())
}

fn codes() -> impl Iterator<Item = (u16, impl Iterator<Item = &'static str>)> {
    include_str!("../data/cvx.tsv").lines().filter_map(|line| {
        let mut cells = line.split('\t');
        Some((cells.next()?.parse().ok()?, cells))
    })
}

fn diseases(name: &[Token]) -> BTreeSet<&'static str> {
    name.iter().filter_map(|token| token.value(Sense::Vaccine)).flat_map(|list| list.split(' ')).collect()
}
