//! Rebuilds a write as storage format 1 would have parsed it, so that input which was imported then is still recognised
//! by its digest.

use super::{Content, Write};
use crate::Claim;

impl Write {
    /// Every different write that format 1 may have made from the same input, without an `id`.
    pub fn format_1_versions(&self) -> Vec<Self> {
        let mut content = self.content.uncoded();
        match &mut content {
            Content::Lab(claim) => *claim = Claim { ref_text: None, ..self.former.as_deref().unwrap_or(claim).clone() },
            Content::Medication(order) => (order.frequency, order.duration) = (None, None),
            _ => {}
        }
        // Format 1 found the specimen and the patient's name in fewer places, so try without each.
        let unplaced = content.lab().filter(|claim| claim.specimen.is_some());
        let unplaced = unplaced.map(|claim| Content::Lab(Claim { specimen: None, ..claim.clone() }));
        let is_extended =
            self.panel.is_some() || self.as_printed || !self.unclear.is_empty() || self.result_id.is_some();
        let mut readings = Vec::new();
        for content in [content].into_iter().chain(unplaced) {
            for subject in [self.subject.clone()].into_iter().chain(self.subject.as_ref().map(|_| None)) {
                if is_extended || content != self.content || subject != self.subject {
                    let (id, panel, as_printed, unclear, result_id) = Default::default();
                    let content = content.clone();
                    readings.push(Self { id, content, subject, panel, as_printed, unclear, result_id, ..self.clone() });
                }
            }
        }
        readings
    }
}
