//! Addresses within the workspace. Whatever comes from a record goes in the query, encoded.

use std::fmt::Display;

use chartgate_core::{DocumentId, Fact, FactId, Support};

#[derive(Clone)]
pub struct Link(String);

impl Link {
    pub fn to(path: &'static str) -> Self {
        Self(path.to_owned())
    }

    pub fn of(path: &'static str, patient: &str) -> Self {
        Self::to(path).with("patient", patient)
    }

    pub fn document(id: DocumentId) -> Self {
        Self::to("/document").with("id", id)
    }

    pub fn misfiled(id: DocumentId) -> Self {
        Self::to("/document/misfiled").with("id", id)
    }

    pub fn trend(patient: &str, test: &str) -> Self {
        Self::of("/trend", patient).with("test", test)
    }

    pub fn picture(document: DocumentId, page: u32) -> Self {
        Self::to("/document/page").with("id", document).with("page", page)
    }

    pub fn item(entry: u64) -> Self {
        Self::to("/review").with("item", entry)
    }

    pub fn why(fact: FactId) -> Self {
        Self::to("/fact").with("id", fact)
    }

    /// A fact's cell on its page or, if it has none, the reason for it.
    pub fn source(fact: &Fact) -> Self {
        fact.supports().iter().find_map(Self::cell).unwrap_or_else(|| Self::why(fact.id()))
    }

    pub fn cell(support: &Support) -> Option<Self> {
        let row = support.row()?;
        Some(Self::row(support.document()?, row.page, row.key.0))
    }

    pub fn row(document: DocumentId, page: u32, key: u64) -> Self {
        Self::document(document).with("page", page).with("row", key)
    }

    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.0.push(if self.0.contains('?') { '&' } else { '?' });
        self.0.push_str(name);
        self.0.push('=');
        self.0.extend(form_urlencoded::byte_serialize(value.to_string().as_bytes()));
        self
    }

    /// Once for each value, so not at all for `None`.
    pub fn each(self, name: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        values.into_iter().fold(self, |link, value| link.with(name, value))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&'static str> for Link {
    fn from(path: &'static str) -> Self {
        Self::to(path)
    }
}

impl maud::Render for Link {
    fn render_to(&self, buffer: &mut String) {
        self.0.render_to(buffer);
    }
}
