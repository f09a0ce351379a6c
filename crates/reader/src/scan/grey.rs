//! A grey image, and the ways in which it is resampled.

/// Rows from the top; 255 is white. It has at least one pixel.
#[derive(Clone)]
pub(crate) struct Grey {
    pub width: usize,
    pub height: usize,
    pub data: Vec<u8>,
}

impl Grey {
    /// From grey or RGB samples, with or without alpha. What is transparent is paper.
    pub fn from_channels(width: usize, height: usize, samples: &[u8]) -> Self {
        let luma = |r: u8, g: u8, b: u8| ((77 * u32::from(r) + 150 * u32::from(g) + 29 * u32::from(b)) >> 8) as u8;
        let on_paper = |level: u8, alpha: u8| 255 - (u32::from(255 - level) * u32::from(alpha) / 255) as u8;
        let data = samples.chunks_exact((samples.len() / (width * height)).max(1)).map(|pixel| match *pixel {
            [level] => level,
            [level, alpha] => on_paper(level, alpha),
            [r, g, b] => luma(r, g, b),
            [r, g, b, alpha, ..] => on_paper(luma(r, g, b), alpha),
            [] => 255,
        });
        Self { width, height, data: data.collect() }
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, u8> {
        self.data.chunks_exact(self.width)
    }

    pub fn scaled(&self, across: f32, down: f32) -> Self {
        self.with_rows_scaled(down).transposed().with_rows_scaled(across).transposed()
    }

    pub fn transposed(&self) -> Self {
        let mut data = vec![0; self.data.len()];
        for (y, row) in self.rows().enumerate() {
            let mut at = y;
            for level in row {
                data[at] = *level;
                at += self.height;
            }
        }
        Self { width: self.height, height: self.width, data }
    }

    /// Turned by a quarter, clockwise.
    pub fn turned(&self) -> Self {
        let mut turned = self.transposed();
        turned.data.chunks_exact_mut(self.height).for_each(<[u8]>::reverse);
        turned
    }

    /// Turned about its centre so that lines which fall by `slope` become level. No corner is cut off.
    pub fn levelled(&self, slope: f32) -> Self {
        let (sin, cos) = slope.atan().sin_cos();
        let (old_width, old_height) = (self.width as f32, self.height as f32);
        let (width, height) = (old_width * cos + old_height * sin.abs(), old_height * cos + old_width * sin.abs());
        let mut levelled = Self { width: width as usize + 1, height: height as usize + 1, data: Vec::new() };
        for y in 0..levelled.height {
            let down = y as f32 - height / 2.0;
            levelled.data.extend((0..levelled.width).map(|x| {
                let across = x as f32 - width / 2.0;
                self.between(across * cos - down * sin + old_width / 2.0, across * sin + down * cos + old_height / 2.0)
            }));
        }
        levelled
    }

    /// The level between four pixels; outside the image is paper.
    fn between(&self, x: f32, y: f32) -> u8 {
        let (column, row) = (x as usize, y as usize);
        if x < 0.0 || y < 0.0 || column + 1 >= self.width || row + 1 >= self.height {
            return 255;
        }
        let mix = |from: f32, to: f32, share: f32| from + (to - from) * share;
        let along = |at: usize| mix(self.data[at].into(), self.data[at + 1].into(), x - column as f32);
        let at = row * self.width + column;
        (mix(along(at), along(at + self.width), y - row as f32) + 0.5) as u8
    }

    /// Catmull-Rom resampling, widened when shrinking so that no row is skipped.
    fn with_rows_scaled(&self, scale: f32) -> Self {
        let height = ((self.height as f32 * scale).round() as usize).max(1);
        if height == self.height {
            return self.clone();
        }
        let step = self.height as f32 / height as f32;
        let reach = step.max(1.0);
        let (mut data, mut sums) = (Vec::with_capacity(height * self.width), vec![0.0; self.width]);
        for y in 0..height {
            let centre = (y as f32 + 0.5) * step - 0.5;
            let first = (centre - 2.0 * reach).ceil() as usize;
            let mut total = 0.0;
            sums.fill(0.0);
            for (source, row) in self.rows().enumerate().take((centre + 2.0 * reach) as usize + 1).skip(first) {
                let weight = catmull_rom((source as f32 - centre).abs() / reach);
                total += weight;
                sums.iter_mut().zip(row).for_each(|(sum, level)| *sum += weight * f32::from(*level));
            }
            data.extend(sums.iter().map(|sum| (sum / total + 0.5) as u8));
        }
        Self { width: self.width, height, data }
    }
}

fn catmull_rom(distance: f32) -> f32 {
    match distance {
        ..1.0 => (1.5 * distance - 2.5) * distance * distance + 1.0,
        1.0..2.0 => ((2.5 - 0.5 * distance) * distance - 4.0) * distance + 2.0,
        _ => 0.0,
    }
}
