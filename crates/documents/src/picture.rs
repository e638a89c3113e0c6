//! Makes an image fit for every provider.

use std::io::Cursor;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, ImageResult,
    RgbImage,
};
use serde::{Deserialize, Serialize};
use skillwire_protocol::InlineFile;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::Problem;
use crate::kind::image_type;

/// Enough for a phone's 108-megapixel photo.
pub(crate) const MAX_PIXELS: u64 = 110_000_000;
/// Anthropic scales a longer edge down to this, and refuses one over 2000 in a request with many images.
const LONGEST_EDGE: u32 = 1568;
/// Anthropic takes 5 MB for one image, but 32 MB for a whole request.
const MOST_BYTES: usize = 1 << 20;
const JPEG_QUALITIES: [u8; 3] = [85, 60, 30];
/// Anthropic's figure. The others count about as many or fewer.
const PIXELS_PER_TOKEN: usize = 750;
const FEWEST_TOKENS: usize = 85;

#[derive(Serialize, Deserialize)]
pub(crate) struct Picture {
    is_jpeg: bool,
    pixels: usize,
    /// In Base64. None if the file will do as it is.
    encoded: Option<String>,
}

impl Picture {
    pub fn into_file(self, name: &str, original: &[u8]) -> Result<InlineFile, Problem> {
        let bytes = match self.encoded {
            Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(Problem::damaged)?.into(),
            None => original.into(),
        };
        Ok(InlineFile {
            name: name.to_owned(),
            media_type: if self.is_jpeg { "image/jpeg" } else { "image/png" }.into(),
            bytes,
            tokens: (self.pixels / PIXELS_PER_TOKEN).max(FEWEST_TOKENS),
        })
    }
}

/// Only PNG and JPEG come out: Gemini takes no GIF, and llama.cpp no WebP.
pub(crate) fn prepare(bytes: &[u8]) -> Result<Picture, Problem> {
    let media_type =
        image_type(bytes).ok_or_else(|| Problem::damaged("it does not begin as an image does"))?;
    let format = ImageFormat::from_mime_type(media_type).filter(ImageFormat::reading_enabled);
    let format =
        format.ok_or_else(|| Problem::unsupported(&format!("of the type {media_type}"), "PNG or JPEG"))?;
    let is_jpeg = format == ImageFormat::Jpeg;
    if is_jpeg && !has_jpeg_end(bytes) {
        return Err(Problem::damaged("its end is missing"));
    }

    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let mut decoder = reader.into_decoder().map_err(Problem::damaged)?;
    let (width, height) = decoder.dimensions();
    match u64::from(width) * u64::from(height) {
        0 => return Err(Problem::damaged("it has no pixels")),
        1..=MAX_PIXELS => {}
        _ => return Err(Problem::TooManyPixels { width, height }),
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let image = DynamicImage::from_decoder(decoder).map_err(Problem::damaged)?;

    let fits = width.max(height) <= LONGEST_EDGE && bytes.len() <= MOST_BYTES;
    if fits && orientation == Orientation::NoTransforms && is_flawless(format, bytes) {
        return Ok(Picture { is_jpeg, pixels: width as usize * height as usize, encoded: None });
    }
    let mut image = DynamicImage::ImageRgb8(scaled(on_white(image)));
    image.apply_orientation(orientation);
    encode(&image.into_rgb8(), is_jpeg).map_err(Problem::damaged)
}

/// The decoder fills a truncated JPEG with grey, and reports nothing.
fn has_jpeg_end(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    // The segments before the scan may hold a thumbnail, with an end of its own.
    let mut rest = bytes.get(2..).unwrap_or_default();
    while let [0xFF, marker, high, low, ..] = *rest
        && !matches!(marker, START_OF_SCAN | 0xFF)
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    memchr::memmem::find(rest, b"\xFF\xD9").is_some()
}

/// Whether a stricter decoder than ours would take it too.
fn is_flawless(format: ImageFormat, bytes: &[u8]) -> bool {
    match format {
        ImageFormat::Png => bytes.ends_with(b"\0\0\0\0IEND\xAE\x42\x60\x82"),
        ImageFormat::Jpeg => {
            let strict = DecoderOptions::default().set_strict_mode(true);
            zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), strict).decode().is_ok()
        }
        _ => false,
    }
}

fn on_white(image: DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    // In place, since a second copy of a large image would pass the limit on memory.
    let (width, height) = (image.width(), image.height());
    let mut samples = image.into_rgba8().into_raw();
    for pixel in 0..samples.len() / 4 {
        let alpha = u16::from(samples[pixel * 4 + 3]);
        for channel in 0..3 {
            let ink = u16::from(255 - samples[pixel * 4 + channel]) * alpha / 255;
            samples[pixel * 3 + channel] = 255 - ink as u8;
        }
    }
    samples.truncate(samples.len() / 4 * 3);
    RgbImage::from_raw(width, height, samples).unwrap_or_default()
}

fn scaled(image: RgbImage) -> RgbImage {
    let longest = image.width().max(image.height());
    if longest <= LONGEST_EDGE {
        return image;
    }
    let side = |side: u32| (u64::from(side) * u64::from(LONGEST_EDGE) / u64::from(longest)).max(1) as u32;
    let (width, height) = (side(image.width()), side(image.height()));
    // Averaging whole pixels is quick, but makes small print ragged unless there are many to average.
    if longest >= 2 * LONGEST_EDGE {
        imageops::thumbnail(&image, width, height)
    } else {
        imageops::resize(&image, width, height, FilterType::CatmullRom)
    }
}

/// A screenshot or a drawing stays lossless, if that is small enough.
fn encode(image: &RgbImage, was_jpeg: bool) -> ImageResult<Picture> {
    let (width, height) = image.dimensions();
    let mut bytes = Vec::new();
    if !was_jpeg {
        PngEncoder::new(&mut bytes).write_image(image, width, height, ExtendedColorType::Rgb8)?;
    }
    let is_jpeg = was_jpeg || bytes.len() > MOST_BYTES;
    for quality in JPEG_QUALITIES {
        if (1..=MOST_BYTES).contains(&bytes.len()) {
            break;
        }
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(image)?;
    }
    Ok(Picture { is_jpeg, pixels: image.len() / 3, encoded: Some(BASE64_STANDARD.encode(bytes)) })
}
