//! Whether a shared identifier makes a described person one of the store's patients.

use chartgate_core::identifiers::{IdentifierLink, IdentifierType};
use chartgate_core::{Caller, Patient};
use chartgate_evidence::identity::same_name;
use chartgate_formats::Patient as Described;

/// Whether the owner of an identifier has it as another type, so that the two numbers are equal only by chance.
pub(super) fn is_other_type(owner: &Patient, qualified: &str, kind: &IdentifierType, described: &Described) -> bool {
    owner.identifier_types.get(qualified).is_some_and(|theirs| theirs != kind) && !details_agree(owner, described)
}

/// Whether they are the owner of `identifier`, which is one of their further identifiers.
pub(super) fn is_same_person(described: &Described, identifier: &str, owner: &Patient, caller: &Caller) -> bool {
    let qualified = caller.qualify(identifier);
    let kinds = [described.types.get(identifier), owner.identifier_types.get(&*qualified)];
    let link = kinds.into_iter().flatten().map(|kind| IdentifierLink::of(identifier, Some(kind))).max();
    let is_linked = match link.unwrap_or_else(|| IdentifierLink::of(identifier, None)) {
        IdentifierLink::Joins => true,
        IdentifierLink::WithDetails => details_agree(owner, described),
        IdentifierLink::Never => false,
    };
    let is_twin = other_birth_order(described, owner).is_some()
        || (!is_personal(described, identifier) && has_other_details(described, owner));
    is_linked && !is_twin && !has_other_number(described, owner, caller, None)
}

/// Their place in a multiple birth, if the owner has another.
pub(super) fn other_birth_order(described: &Described, owner: &Patient) -> Option<u8> {
    described.birth_order.filter(|ours| owner.birth_order.is_some_and(|theirs| theirs != *ours))
}

/// Whether something tells them from the owner of their first identifier, which may be a family's number.
///
/// With another birth date, or only another name, it is more likely a slip, and a reviewer is asked.
pub(super) fn is_twin(described: &Described, owner: &Patient, caller: &Caller) -> bool {
    let is_born_together = || described.names.iter().flat_map(|it| &it.born).any(|day| owner.born.contains(day));
    let first = &*described.identifier;
    !is_personal(described, first)
        && (other_birth_order(described, owner).is_some()
            || has_other_details(described, owner)
            || has_other_number(described, owner, caller, Some(first)))
        && (is_born_together() || owner.mismatch(&described.names).is_none())
}

/// Whether its type says that it numbers one person.
fn is_personal(described: &Described, identifier: &str) -> bool {
    let kind = described.types.get(identifier);
    kind.is_some_and(|kind| IdentifierLink::of(identifier, Some(kind)) == IdentifierLink::Joins)
}

/// Another sex, or another given name beside a name that both have, such as `Baby Vale`.
fn has_other_details(described: &Described, owner: &Patient) -> bool {
    let Some(usual) = described.names.first() else { return false };
    let names = || described.names.iter().filter_map(|person| person.name.as_deref());
    let is_siblings = |theirs: &String| {
        names().next().is_some_and(|ours| same_surname(ours, theirs)) && !names().any(|ours| same_name(ours, theirs))
    };
    usual.sex.zip(owner.sex).is_some_and(|(ours, theirs)| ours != theirs)
        || (described.names.len() > 1
            && owner.names.iter().any(is_siblings)
            && owner.contradiction(usual, None).is_some()
            && owner.mismatch(&described.names).is_none())
}

fn same_surname(one: &str, other: &str) -> bool {
    one.rsplit(' ').next().zip(other.rsplit(' ').next()).is_some_and(|(one, other)| same_name(one, other))
}

/// Two different numbers of one type from one authority are two people. Both are known to have `common`.
fn has_other_number(described: &Described, owner: &Patient, caller: &Caller, common: Option<&str>) -> bool {
    let numbers = || described.identifiers().filter(|identifier| Some(*identifier) != common);
    let common = common.map(|common| caller.qualify(common));
    // Against a first identifier, only a number that would itself join two people counts.
    let weakest = if common.is_some() { IdentifierLink::Joins } else { IdentifierLink::WithDetails };
    let authority = |identifier: &str| identifier.rsplit_once('|').map(|(authority, _)| authority.to_owned());
    let is_owners = |identifier: &str| owner.identifiers.iter().any(|known| *known == caller.qualify(identifier));
    numbers().filter(|identifier| identifier.contains('|')).any(|ours| {
        let (kind, issuer) = (described.types.get(ours), authority(&caller.qualify(ours)));
        let is_alike = |other: Option<&IdentifierType>| kind.zip(other).is_none_or(|(ours, theirs)| ours == theirs);
        let is_rival = |theirs: &String| authority(theirs) == issuer && is_alike(owner.identifier_types.get(theirs));
        // Someone whose records were merged has both numbers.
        let is_shared = |other: &str| {
            authority(other) == authority(ours) && is_alike(described.types.get(other)) && is_owners(other)
        };
        IdentifierLink::of(ours, kind) <= weakest
            && owner.identifiers.iter().filter(|theirs| Some(theirs.as_str()) != common.as_deref()).any(is_rival)
            && !numbers().any(is_shared)
    })
}

/// Both have a name and a birth date, and these are the same.
fn details_agree(owner: &Patient, described: &Described) -> bool {
    let is_whole = described.names.iter().any(|person| person.name.is_some() && !person.born.is_empty());
    is_whole && !owner.names.is_empty() && !owner.born.is_empty() && owner.mismatch(&described.names).is_none()
}
