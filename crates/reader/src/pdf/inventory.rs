//! The fonts and graphics states that a page may use, in its own resources and in those of its forms.

use foldhash::HashSet;
use hayro::hayro_syntax::object::{Dict, Name, ObjRef, Object, Stream};
use hayro::hayro_syntax::page::{Page, Resources};

/// The fonts and forms that earlier pages have already listed.
#[derive(Default)]
pub(super) struct Inventory {
    visited: HashSet<ObjRef>,
    /// A graphics state has a transfer function, which changes colours as they are drawn.
    pub has_transfer: bool,
}

pub(super) struct ListedFont<'a> {
    pub font: Dict<'a>,
    /// The dictionary of fonts that has it, and its name there.
    pub list: Dict<'a>,
    pub name: Vec<u8>,
}

impl ListedFont<'_> {
    pub fn has_one_byte_outlines(&self) -> bool {
        self.font.get::<Name>(b"Subtype").is_some_and(|kind| !matches!(kind.as_str(), "Type0" | "Type3"))
    }

    pub fn is_embedded(&self) -> bool {
        let descriptor = self.font.get::<Dict>(b"FontDescriptor").unwrap_or_default();
        [b"FontFile".as_slice(), b"FontFile2", b"FontFile3"].iter().any(|key| descriptor.contains_key(*key))
    }
}

impl Inventory {
    /// Returns the fonts that are new.
    pub fn add_page<'a>(&mut self, page: &Page<'a>) -> Vec<ListedFont<'a>> {
        let (mut pending, mut found) = (vec![page.resources().clone()], Vec::new());
        for looks in super::annotations::of_page(page).filter_map(|annotation| annotation.get::<Dict>(b"AP")) {
            match looks.get::<Object>(b"N") {
                Some(Object::Stream(form)) => pending.extend(resources_of(&form)),
                Some(Object::Dict(states)) => {
                    pending.extend(states.keys().filter_map(|state| resources_of(&states.get(&state)?)));
                }
                _ => {}
            }
        }
        while let Some(Resources { fonts, x_objects, ext_g_states, .. }) = pending.pop() {
            for name in fonts.keys().filter(|name| self.is_new(&fonts, name)) {
                found.extend(fonts.get(&name).map(|font| ListedFont {
                    font,
                    list: fonts.clone(),
                    name: name.to_vec(),
                }));
            }
            let mut states = ext_g_states.keys().filter(|name| self.is_new(&ext_g_states, name));
            let has_transfer = states.any(|name| ext_g_states.get(&name).is_some_and(|state| has_transfer(&state)));
            self.has_transfer |= has_transfer;
            for name in x_objects.keys() {
                if x_objects.get_ref(&name).is_some_and(|id| self.visited.insert(id)) {
                    pending.extend(x_objects.get(&name).and_then(|form| resources_of(&form)));
                }
            }
        }
        found
    }

    fn is_new(&mut self, list: &Dict<'_>, name: &Name<'_>) -> bool {
        list.get_ref(name).is_none_or(|id| self.visited.insert(id))
    }
}

fn resources_of<'a>(form: &Stream<'a>) -> Option<Resources<'a>> {
    form.dict().get(b"Resources").map(Resources::new)
}

/// Whether a graphics state has a real transfer function. A name there means the identity or the default.
fn has_transfer(state: &Dict<'_>) -> bool {
    [b"TR".as_slice(), b"TR2"]
        .iter()
        .any(|key| state.get::<Object>(*key).is_some_and(|it| !matches!(it, Object::Name(_))))
}
