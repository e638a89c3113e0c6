//! Joins a page's glyphs into words and lines, in the order in which they are drawn. A PDF need not hold spaces or
//! line ends, so those are told from the gaps.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Vec2};
use hayro_interpret::{BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask};
use unicode_normalization::UnicodeNormalization;

/// A glyph's own coordinates have this many units to the font's size.
const UNITS: f64 = 1000.0;
// Distances, as shares of the font's size.
const WORD_GAP: f64 = 0.13;
const COLUMN_GAP: f64 = 1.5;
const LINE_GAP: f64 = 0.6;
const PARAGRAPH_GAP: f64 = 1.9;

#[derive(Default)]
pub(super) struct Lines {
    text: String,
    /// The line that is being drawn.
    line: Vec<Placed>,
    /// The last run's first position and text. Outlined and mock-bold text is drawn twice.
    last_run: Option<(Point, String)>,
}

struct Placed {
    letters: String,
    start: Point,
    end: Point,
    /// Along the line, with a length of 1.
    direction: Vec2,
    size: f64,
}

impl Placed {
    /// How far the next glyph is along the line, and how far off it.
    fn gap_to(&self, next: &Self) -> (f64, f64) {
        let step = (next.start - self.end) / self.size.max(next.size);
        (step.dot(self.direction), step.cross(self.direction).abs())
    }
}

impl Lines {
    /// Empty if the fonts do not say which letters most of their glyphs are.
    pub fn finish(mut self) -> String {
        self.end_line();
        let unknown = self.text.matches(char::REPLACEMENT_CHARACTER).count();
        if unknown * 2 > self.text.chars().filter(|c| !c.is_whitespace()).count() {
            return String::new();
        }
        self.text.trim().to_owned()
    }

    fn add(&mut self, letters: String, transform: Affine, width: f64, is_vertical: bool) {
        let start = transform * Point::ZERO;
        let (right, up) =
            (transform * Point::new(UNITS, 0.0) - start, transform * Point::new(0.0, UNITS) - start);
        let (forward, advance) = if is_vertical { (-up, 1.0) } else { (right, width / UNITS) };
        let (end, direction) = (start + forward * advance, forward.normalize());
        let glyph = Placed { letters, start, end, direction, size: up.hypot() };
        let off_the_line = self.line.last().map_or(0.0, |last| last.gap_to(&glyph).1);
        if off_the_line > LINE_GAP {
            self.end_line();
            self.text += if off_the_line > PARAGRAPH_GAP { "\n\n" } else { "\n" };
        }
        self.line.push(glyph);
    }

    fn end_line(&mut self) {
        let mut glyphs = std::mem::take(&mut self.line);
        // Programs draw the stretches of such a line in either order.
        if let Some(glyph) = glyphs.iter().find(|glyph| glyph.letters.contains(is_right_to_left)) {
            let direction = glyph.direction;
            let place = |glyph: &Placed| glyph.start.to_vec2().dot(direction);
            glyphs.sort_by(|a, b| place(a).total_cmp(&place(b)));
        }
        let mut line = glyphs.first().map(|glyph| glyph.letters.clone()).unwrap_or_default();
        for [last, glyph] in glyphs.array_windows() {
            let (gap, _) = last.gap_to(glyph);
            if gap.abs() > COLUMN_GAP {
                line.truncate(line.trim_end().len());
                line.push('\t');
            } else if gap > WORD_GAP && !line.ends_with(' ') && glyph.letters != " " {
                line.push(' ');
            }
            line += &glyph.letters;
        }
        self.text += &in_reading_order(&line);
    }
}

fn letters(glyph: &Glyph<'_>) -> String {
    let text = match glyph.as_unicode() {
        Some(BfString::Char(letter)) => letter.to_string(),
        Some(BfString::String(letters)) => letters,
        None => char::REPLACEMENT_CHARACTER.to_string(),
    };
    let text = text.replace(char::is_whitespace, " ").replace(char::is_control, "");
    // Ligatures, and the joined forms of Arabic letters.
    let is_presentation_form = |c: char| matches!(c, '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}');
    let text: String = if text.contains(is_presentation_form) { text.nfkc().collect() } else { text };
    // The whole line is turned round later.
    if text.starts_with(is_right_to_left) { text.chars().rev().collect() } else { text }
}

fn is_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8FF}') && !letter.is_numeric()
}

/// Hebrew and Arabic are drawn from left to right like all else, and so arrive backwards.
fn in_reading_order(line: &str) -> String {
    let mut letters: Vec<char> = line.trim_end().chars().collect();
    for stretch in letters.split_mut(|c| c.is_alphabetic() && !is_right_to_left(*c)) {
        let first = stretch.iter().position(|c| is_right_to_left(*c));
        if let (Some(first), Some(last)) = (first, stretch.iter().rposition(|c| is_right_to_left(*c))) {
            stretch[first..=last].reverse();
            let numbers = stretch[first..=last].split_mut(|c| !c.is_numeric() && !".,:/".contains(*c));
            numbers.for_each(<[char]>::reverse);
        }
    }
    letters.into_iter().collect()
}

impl<'a> Device<'a> for Lines {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        let all: Vec<String> = run.glyphs().iter().map(|glyph| letters(glyph)).collect();
        let (at, text) = (props.transform * first.transform() * Point::ZERO, all.concat());
        if self.last_run.as_ref().is_some_and(|last| last.0.distance(at) < 0.5 && last.1 == text) {
            return;
        }
        self.last_run = Some((at, text));
        let is_vertical = run.writing_mode() == hayro_interpret::hayro_cmap::WritingMode::Vertical;
        for (glyph, letters) in run.glyphs().iter().zip(all) {
            let width = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let width = width.map_or(UNITS / 2.0, f64::from);
            self.add(letters, props.transform * glyph.transform(), width, is_vertical);
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
