//! Lists a page's annotations, such as form fields and stamps.

use hayro::hayro_syntax::object::{Array, Dict};
use hayro::hayro_syntax::page::Page as PdfPage;

pub(super) fn of_page<'a>(page: &PdfPage<'a>) -> impl Iterator<Item = Dict<'a>> + use<'a> {
    page.raw().get::<Array>(b"Annots").into_iter().flat_map(|list| list.filter_iter::<Dict>().collect::<Vec<_>>())
}
