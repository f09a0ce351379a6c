//! Turns labelled PDFs into imperfect scans, and scores the program on them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref};

use crate::reports;

#[derive(clap::Args)]
pub struct Args {
    /// Reports, each with NAME.rows.tsv beside it
    dir: PathBuf,
    /// Where the scans and their labels are written
    #[arg(long, default_value = "target/scans")]
    out: PathBuf,
    /// Chooses each report's resolution, skew, blur and JPEG quality
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Only write the scans
    #[arg(long)]
    no_score: bool,
    /// Arguments for `score`, after `--`
    #[arg(last = true)]
    score: Vec<String>,
}

/// How one report is spoiled.
struct Scanner {
    dpi: u32,
    skew_degrees: f32,
    /// The share of each pixel that spreads to its neighbours.
    blur: f32,
    quality: u8,
    noise: fastrand::Rng,
}

struct Image {
    width: usize,
    height: usize,
    levels: Vec<f32>,
}

pub fn run(args: Args) -> Result<()> {
    fs::create_dir_all(&args.out)?;
    let mut random = fastrand::Rng::with_seed(args.seed);
    for report in reports::load(&args.dir)?.iter().filter(|report| report.path.extension() == Some("pdf".as_ref())) {
        let mut scanner = Scanner {
            dpi: [150, 200, 300][random.usize(..3)],
            skew_degrees: 4.0 * random.f32() - 2.0,
            blur: 0.1 + 0.4 * random.f32(),
            quality: random.u8(50..=85),
            noise: random.fork(),
        };
        let scan = args.out.join(report.path.file_name().unwrap_or_default());
        let Scanner { dpi, skew_degrees, blur, quality, .. } = scanner;
        println!("{}: {dpi} dpi, {skew_degrees:.1} degrees, blur {blur:.2}, quality {quality}", scan.display());
        fs::write(&scan, scanner.scan(&report.path, &report.rows.iter().map(|row| row.page).collect::<Vec<_>>())?)?;
        fs::write(scan.with_extension("rows.tsv"), fs::read(report.path.with_extension("rows.tsv"))?)?;
    }
    if !args.no_score {
        let status = Command::new(std::env::current_exe()?).arg("score").arg(&args.out).args(&args.score).status()?;
        ensure!(status.success(), "the scans were not read well enough");
    }
    Ok(())
}

impl Scanner {
    /// Pages after the first that have no labelled row are left blank, since OCR is slow.
    fn scan(&mut self, report: &Path, labelled: &[usize]) -> Result<Vec<u8>> {
        let (mut pdf, tree) = (Pdf::new(), Ref::new(1));
        let numbers = 1..=labelled.iter().copied().max().unwrap_or(1);
        let id = |number: usize, part: usize| Ref::new((3 * number + part) as i32);
        pdf.catalog(Ref::new(2)).pages(tree);
        pdf.pages(tree).kids(numbers.clone().map(|number| id(number, 0))).count(*numbers.end() as i32);
        for number in numbers {
            if number > 1 && !labelled.contains(&number) {
                pdf.page(id(number, 0)).parent(tree).media_box(Rect::new(0.0, 0.0, 595.0, 842.0));
                continue;
            }
            let image = print(report, number, self.dpi)?;
            let [width, height] = [image.width, image.height].map(|pixels| pixels as f32 * 72.0 / self.dpi as f32);
            let mut page = pdf.page(id(number, 0));
            page.parent(tree).media_box(Rect::new(0.0, 0.0, width, height)).contents(id(number, 1));
            page.resources().x_objects().pair(Name(b"Scan"), id(number, 2));
            drop(page);
            let mut content = Content::new();
            content.transform([width, 0.0, 0.0, height, 0.0, 0.0]).x_object(Name(b"Scan"));
            pdf.stream(id(number, 1), &content.finish());
            let jpeg = self.spoil(&image)?;
            let mut object = pdf.image_xobject(id(number, 2), &jpeg);
            object
                .width(image.width as i32)
                .height(image.height as i32)
                .bits_per_component(8)
                .filter(Filter::DctDecode);
            object.color_space().device_gray();
        }
        Ok(pdf.finish())
    }

    /// Skews and blurs the page, greys its paper and ink, adds noise and compresses it.
    fn spoil(&mut self, page: &Image) -> Result<Vec<u8>> {
        let (sin, cos) = self.skew_degrees.to_radians().sin_cos();
        let (middle_x, middle_y) = (page.width as f32 / 2.0, page.height as f32 / 2.0);
        let mut levels = Vec::with_capacity(page.levels.len());
        for index in 0..page.levels.len() {
            let (across, down) = ((index % page.width) as f32 - middle_x, (index / page.width) as f32 - middle_y);
            let (x, y) = (middle_x + across * cos - down * sin, middle_y + across * sin + down * cos);
            let around = page.at(x - 1.0, y) + page.at(x + 1.0, y) + page.at(x, y - 1.0) + page.at(x, y + 1.0);
            let level = page.at(x, y) * (1.0 - self.blur) + around * self.blur / 4.0;
            levels.push((20.0 + 0.86 * level + 16.0 * (self.noise.f32() - 0.5)) as u8);
        }
        let mut jpeg = Vec::new();
        let (width, height) = (page.width.try_into()?, page.height.try_into()?);
        jpeg_encoder::Encoder::new(&mut jpeg, self.quality).encode(
            &levels,
            width,
            height,
            jpeg_encoder::ColorType::Luma,
        )?;
        Ok(jpeg)
    }
}

impl Image {
    fn at(&self, x: f32, y: f32) -> f32 {
        let index = y as usize * self.width + x as usize;
        if x < 0.0 || y < 0.0 || x as usize + 1 >= self.width || y as usize + 1 >= self.height {
            return 255.0;
        }
        let along = |index: usize| self.levels[index] * (1.0 - x.fract()) + self.levels[index + 1] * x.fract();
        along(index) * (1.0 - y.fract()) + along(index + self.width) * y.fract()
    }
}

/// Draws a page with Poppler, which shares no code with the reader.
fn print(report: &Path, page: usize, dpi: u32) -> Result<Image> {
    let (page, dpi) = (page.to_string(), dpi.to_string());
    let output = Command::new("pdftoppm").args(["-gray", "-r", &dpi, "-f", &page, "-l", &page]).arg(report).output();
    let pgm = output.context("cannot run pdftoppm; install poppler-utils")?.stdout;
    let parts: Vec<&[u8]> = pgm.splitn(5, u8::is_ascii_whitespace).collect();
    let [b"P5", width, height, b"255", levels] = parts[..] else { anyhow::bail!("pdftoppm drew no page {page}") };
    let (width, height) = (str::from_utf8(width)?.parse()?, str::from_utf8(height)?.parse()?);
    Ok(Image { width, height, levels: levels.iter().copied().map(f32::from).collect() })
}
