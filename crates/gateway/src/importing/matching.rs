//! Whether a shared identifier makes a described person one of the store's patients.

use chartgate_core::Caller;
use chartgate_core::identifiers::{IdentifierType, Link};
use chartgate_formats::Patient;

/// Whether the owner of an identifier has it as another type, so that the two numbers are equal only by chance.
pub(super) fn is_other_type(
    owner: &chartgate_core::Patient,
    qualified: &str,
    kind: &IdentifierType,
    described: &Patient,
) -> bool {
    owner.identifier_types.get(qualified).is_some_and(|theirs| theirs != kind) && !details_agree(owner, described)
}

/// Whether they are the owner of `identifier`, which is one of their further identifiers.
pub(super) fn joins(described: &Patient, identifier: &str, owner: &chartgate_core::Patient, caller: &Caller) -> bool {
    let qualified = caller.qualify(identifier);
    let kinds = [described.types.get(identifier), owner.identifier_types.get(&*qualified)];
    let link = kinds.into_iter().flatten().map(|kind| Link::of(identifier, Some(kind))).max();
    let is_linked = match link.unwrap_or_else(|| Link::of(identifier, None)) {
        Link::Joins => true,
        Link::WithDetails => details_agree(owner, described),
        Link::Never => false,
    };
    let is_twin = described.birth_order.zip(owner.birth_order).is_some_and(|(ours, theirs)| ours != theirs);
    is_linked && !is_twin && !has_other_number(described, owner, caller)
}

/// Two different numbers of one type from one authority are two people.
fn has_other_number(described: &Patient, owner: &chartgate_core::Patient, caller: &Caller) -> bool {
    let authority = |identifier: &str| identifier.rsplit_once('|').map(|(authority, _)| authority.to_owned());
    let is_owners = |identifier: &str| owner.identifiers.iter().any(|known| *known == caller.qualify(identifier));
    described.identifiers().filter(|identifier| identifier.contains('|')).any(|ours| {
        let (kind, issuer) = (described.types.get(ours), authority(&caller.qualify(ours)));
        let is_alike = |other: Option<&IdentifierType>| kind.zip(other).is_none_or(|(ours, theirs)| ours == theirs);
        let is_rival = |theirs: &String| authority(theirs) == issuer && is_alike(owner.identifier_types.get(theirs));
        // Someone whose records were merged has both numbers.
        let is_shared = |other: &str| {
            authority(other) == authority(ours) && is_alike(described.types.get(other)) && is_owners(other)
        };
        Link::of(ours, kind) != Link::Never
            && owner.identifiers.iter().any(is_rival)
            && !described.identifiers().any(is_shared)
    })
}

/// Both have a name and a birth date, and these are the same.
fn details_agree(owner: &chartgate_core::Patient, described: &Patient) -> bool {
    let is_whole = described.names.iter().any(|person| person.name.is_some() && !person.born.is_empty());
    is_whole && !owner.names.is_empty() && !owner.born.is_empty() && owner.mismatch(&described.names).is_none()
}
