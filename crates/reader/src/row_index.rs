//! A spatial index by vertical position, to find the items near a given height quickly.

const BAND_HEIGHT_MIN: f32 = 8.0;
const BANDS_MAX: f32 = 512.0;

pub(crate) struct RowIndex {
    band_height: f32,
    members: Vec<Vec<usize>>,
}

impl RowIndex {
    /// `spans` gives the top and bottom of each thing.
    pub fn new(page_height: f32, spans: impl Iterator<Item = (f32, f32)>) -> Self {
        let band_height = BAND_HEIGHT_MIN.max(page_height / BANDS_MAX);
        let mut bands = Self { band_height, members: vec![Vec::new(); (page_height / band_height) as usize + 1] };
        for (index, (top, bottom)) in spans.enumerate() {
            for band in bands.band(top)..=bands.band(bottom) {
                bands.members[band].push(index);
            }
        }
        bands
    }

    /// Fills `found` with the sorted indexes of every item that may overlap `top..bottom`.
    pub fn near(&self, top: f32, bottom: f32, found: &mut Vec<usize>) {
        found.clear();
        for band in self.band(top)..=self.band(bottom) {
            found.extend(&self.members[band]);
        }
        found.sort();
        found.dedup();
    }

    fn band(&self, y: f32) -> usize {
        ((y / self.band_height) as usize).min(self.members.len() - 1)
    }
}
