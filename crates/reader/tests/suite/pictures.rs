//! Text on backgrounds of each kind, which are decoded only as finely as is needed.

use chartgate_reader::Page;

use crate::files::{File, at, deflate, stream, texts};

/// A background of 100 by 50 points at 288 dpi.
const WIDTH: usize = 400;
const HEIGHT: usize = 200;

/// `139` at (120, 200) and `905` at (160, 200), between `before` and `after`.
fn file(before: &str, after: &str) -> File {
    File::new(&format!("q {before} Q {} {} {after}", at(120.0, 200.0, "139"), at(160.0, 200.0, "905")))
}

fn assert_hides_one(page: &Page, case: &str) {
    let hidden: Vec<&str> = page.hidden.iter().map(|word| word.text.as_str()).collect();
    assert_eq!((texts(page), hidden, &page.damage), (vec!["139"], vec!["905"], &None), "{case}");
}

/// Each pixel is `paper`, but for those in a box that just covers `905`.
fn samples(paper: &[u8], boxed: &[u8]) -> Vec<u8> {
    let pixel = |index| {
        if (239..308).contains(&(index % WIDTH)) && (90..122).contains(&(index / WIDTH)) { boxed } else { paper }
    };
    (0..WIDTH * HEIGHT).flat_map(pixel).copied().collect()
}

fn image(entries: &str, data: &[u8]) -> Vec<u8> {
    stream(&format!("/Subtype/Image/Width {WIDTH}/Height {HEIGHT}{entries}"), data)
}

fn deflated(entries: &str, samples: &[u8]) -> Vec<u8> {
    image(&format!("/BitsPerComponent 8/Filter/FlateDecode{entries}"), &deflate(samples, 1))
}

fn jpeg(space: &str, colours: jpeg_encoder::ColorType, samples: &[u8], progressive: bool) -> Vec<u8> {
    let mut data = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut data, 90);
    encoder.set_progressive(progressive);
    encoder.encode(samples, WIDTH as u16, HEIGHT as u16, colours).expect("a JPEG");
    image(&format!("/BitsPerComponent 8/Filter/DCTDecode/ColorSpace{space}"), &data)
}

const DRAW: &str = "100 0 0 50 100 180 cm /I Do";

#[test]
fn a_black_box_in_a_picture_hides_the_text_on_it() {
    use jpeg_encoder::ColorType;
    let (grey, rgb, cmyk) = (samples(&[255], &[0]), samples(&[255, 250, 230], &[0; 3]), samples(&[0; 4], &[255; 4]));
    let bits: Vec<u8> = grey.chunks(8).map(|eight| eight.iter().fold(0, |byte, level| byte << 1 | level & 1)).collect();
    let above = |index: usize| index.checked_sub(3 * WIDTH).map_or(0, |index| rgb[index]);
    let differences: Vec<u8> = rgb.iter().enumerate().map(|(index, level)| level.wrapping_sub(above(index))).collect();
    let predicted: Vec<u8> = differences.chunks(3 * WIDTH).flat_map(|row| [&[2], row].concat()).collect();
    let parameters = format!("/DecodeParms<</Predictor 15/Colors 3/Columns {WIDTH}>>");
    let cases = [
        deflated("/ColorSpace/DeviceGray", &grey),
        deflated("/ColorSpace/DeviceGray/Decode[1 0]", &samples(&[0], &[255])),
        deflated("/ColorSpace/DeviceRGB", &rgb),
        deflated(&format!("/ColorSpace/DeviceRGB{parameters}"), &predicted),
        deflated("/ColorSpace/DeviceCMYK", &cmyk),
        deflated("/ColorSpace[/CalRGB<</WhitePoint[0.95 1 1.09]>>]", &rgb),
        deflated("/ColorSpace[/Indexed/DeviceRGB 1<FFFFFF000000>]", &samples(&[0], &[1])),
        image(
            "/ColorSpace[/Indexed/DeviceRGB 1<000000FFFFFF>]/BitsPerComponent 1/Filter/FlateDecode",
            &deflate(&bits, 1),
        ),
        image("/ColorSpace/DeviceGray/BitsPerComponent 1/Filter/FlateDecode", &deflate(&bits, 1)),
        image(
            "/ColorSpace/DeviceGray/BitsPerComponent 8/Filter[/FlateDecode/FlateDecode]",
            &deflate(&deflate(&grey, 1), 1),
        ),
        image("/ColorSpace/DeviceGray/BitsPerComponent 8", &grey),
        jpeg("/DeviceGray", ColorType::Luma, &grey, false),
        jpeg("/DeviceRGB", ColorType::Rgb, &rgb, false),
        jpeg("/DeviceRGB", ColorType::Rgb, &rgb, true),
        jpeg("/DeviceCMYK/Decode[1 0 1 0 1 0 1 0]", ColorType::Cmyk, &cmyk, false),
        jpeg("/DeviceCMYK/Decode[1 0 1 0 1 0 1 0]", ColorType::CmykAsYcck, &cmyk, false),
    ];
    for (index, image) in cases.into_iter().enumerate() {
        assert_hides_one(&file(DRAW, "").object(image).resources("/XObject<</I 10 0 R>>").read(), &index.to_string());
    }
}

#[test]
fn a_picture_covers_text_only_where_its_mask_is_opaque() {
    for more in ["", "/Matte[0]"] {
        let white = deflated("/ColorSpace/DeviceGray/SMask 11 0 R", &samples(&[255], &[255]));
        let mask = deflated(&format!("/ColorSpace/DeviceGray{more}"), &samples(&[0], &[255]));
        assert_hides_one(&file("", DRAW).object(white).object(mask).resources("/XObject<</I 10 0 R>>").read(), more);
    }
}

#[test]
fn a_transfer_function_that_blackens_a_picture_is_heeded() {
    let resources = "/XObject<</I 10 0 R>>/ExtGState<</T<</TR<</FunctionType 2/Domain[0 1]/N 1/C0[1]/C1[0]>>>>>>";
    let picture = deflated("/ColorSpace/DeviceGray", &samples(&[0], &[255]));
    assert_hides_one(&file(&format!("/T gs {DRAW}"), "").object(picture).resources(resources).read(), "");
}

#[test]
fn pages_do_not_share_pictures_that_differ_only_in_their_colours() {
    let [first, second] =
        ["", "/Decode[1 0]"].map(|more| deflated(&format!("/ColorSpace/DeviceGray{more}"), &samples(&[255], &[0])));
    let mut both = file(DRAW, "").object(first).object(second).resources("/XObject<</I 10 0 R/J 11 0 R>>");
    both.contents.extend(file(&DRAW.replace("/I", "/J"), "").contents);
    let pages = crate::files::read(&both.bytes()).expect("two pages").pages;
    assert_eq!(pages.iter().map(texts).collect::<Vec<_>>(), [["139"], ["905"]]);
}

#[test]
fn gradients_masks_and_tiles_hide_only_what_they_cover() {
    let resources = "/Shading<</S<</ShadingType 2/ColorSpace/DeviceGray/Coords[140 0 155 0]/Extend[true true]\
        /Function<</FunctionType 2/Domain[0 1]/N 1/C0[1]/C1[0]>>>>>>/Pattern<</Coarse 11 0 R/Fine 12 0 R>>\
        /ExtGState<</Light<</SMask<</S/Luminosity/G 10 0 R>>>>/Solid<</SMask<</S/Alpha/G 10 0 R>>>>>>";
    let group =
        stream("/Subtype/Form/BBox[0 0 400 300]/Group<</S/Transparency/CS/DeviceGray>>", b"1 g 155 195 30 15 re f");
    let tile = |side: u32, content: &str| {
        let entries =
            format!("/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 {side} {side}]/XStep {side}/YStep {side}");
        stream(&format!("{entries}/Resources<<>>"), content.as_bytes())
    };
    let read = |before: &str, after: &str| {
        let tiles = file(before, after).object(group.clone()).object(tile(75, "5 45 30 15 re f"));
        tiles.object(tile(1, "0 0 0.5 1 re f")).resources(resources).read()
    };
    for (before, after) in [
        ("/S sh", ""),
        ("/Light gs 0 0 400 300 re f", ""),
        ("/Solid gs 0 0 400 300 re f", ""),
        ("", "/Light gs 1 g 0 0 400 300 re f"),
        ("/Pattern cs /Coarse scn 0 0 400 300 re f", ""),
        ("0 0 0 1 k 155 195 30 15 re f", "0 0 0 0 k 0 0 1 1 re f 0 0 0 0 k 155 195 30 15 re f"),
    ] {
        assert_hides_one(&read(before, after), &format!("{before} / {after}"));
    }
    assert_eq!(texts(&read("/Pattern cs /Fine scn 0 0 400 300 re f", "")), ["139", "905"]);
}

#[test]
fn inks_are_as_faint_and_as_clear_as_they_are_drawn() {
    let is_seen = |before: &str| {
        let file = File::new(&format!("{} {before} {}", at(50.0, 200.0, "Sodium"), at(160.0, 200.0, "905")));
        file.resources("/ExtGState<</Faint<</ca 0.05>>>>").read().hidden.is_empty()
    };
    for before in ["0 0 0 1 k", "0 0 0 0.3 k", "1 0 0 0 k", "1 1 0 0 k 150 190 50 30 re f 0 0 0 0 k"] {
        assert!(is_seen(before), "{before}");
    }
    for before in ["0 0 0 0.05 k", "/Faint gs 0 0 0 1 k", "0.14 0.12 0.13 rg 150 190 50 30 re f 0 0 0 1 k"] {
        assert!(!is_seen(before), "{before}");
    }
}
