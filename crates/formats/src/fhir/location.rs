//! Where a resource was found, and what a reference points to.

use serde_json::value::RawValue;

use super::model::{Header, Resource};
use super::parse;

/// Where a reference is looked up first. Two bundles may use one name for two people.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Scope {
    #[default]
    Everywhere,
    File(usize),
    Bundle(usize, u64),
    /// A bundle that is one line or element of a file.
    Inner(usize, u64),
}

/// Where a resource was found. The default suits one that stands alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting<'a> {
    pub scope: Scope,
    pub full_url: Option<&'a str>,
    /// The patient to use if the resource has no subject.
    pub patient: Option<&'a str>,
}

pub(super) type Location<'a> = (Option<&'a str>, &'a str, &'a str);

/// The server, type and id of `[SERVER/]Type/id[/_history/version]`.
pub(super) fn parts(reference: &str) -> Option<Location<'_>> {
    let unversioned = reference.split_once("/_history/").map_or(reference, |(start, _)| start);
    let (start, id) = unversioned.rsplit_once('/')?;
    let (server, kind) = start.rsplit_once('/').map_or((None, start), |(server, kind)| (Some(server), kind));
    (!id.is_empty() && kind.starts_with(|first: char| first.is_ascii_uppercase())).then_some((server, kind, id))
}

pub(super) fn base(full_url: Option<&str>) -> Option<&str> {
    parts(full_url?)?.0
}

pub(super) fn contained<'a>(resource: &'a Resource, id: &str, kind: &str) -> Option<&'a str> {
    let is_it = |header: Header| header.resource_type == kind && header.id.as_deref() == Some(id);
    resource.contained.iter().map(|json| RawValue::get(json)).find(|json| parse(json).is_ok_and(is_it))
}
