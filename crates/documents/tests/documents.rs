//! Files that real programs made (see `make_files.py`), whole and damaged. Those that would exhaust a process are
//! tested through the binary.

use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use skillwire_documents::{Kind, Problem, image_for_model, kind, pdf_for_model, preview, text};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(folder().join(name)).unwrap()
}

/// Under a name that tells nothing.
fn text_of(name: &str) -> String {
    text("download", &sample(name)).unwrap()
}

#[test]
fn content_tells_the_kind_before_the_name_does() {
    for (name, expected) in [
        ("flag.png", Kind::Image),
        ("flag.gif", Kind::Image),
        ("flag.bmp", Kind::Image),
        ("invoice.pdf", Kind::Pdf),
        ("report.docx", Kind::Office),
        ("sales.xls", Kind::Office),
        ("sales.ods", Kind::Office),
    ] {
        let bytes = sample(name);
        assert_eq!(kind("notes.txt", &bytes[..bytes.len().min(8192)]), expected, "{name}");
    }
    let texts: [&[u8]; 6] =
        [b"<svg/>", b"BMW;GIF89a", b"It starts with %PDF-1.4", b"caf\xE9", b"\xFF\xFEa\0", b""];
    for bytes in texts {
        assert_eq!(kind("x.png", bytes), Kind::Text, "{bytes:?}");
    }
    assert_eq!(kind("a.out", b"\x7FELF\x02\x01\x01\0\0\0"), Kind::Other);
}

#[test]
fn word_files_keep_their_structure() {
    let report = "# Quarterly report\n\nSales rose in Zürich & 東京.\n\n- Apples\n\n1. Pick\n\n2. Pack\n\n\
        | Region | Total |\n|---|---|\n| North \\| East | 12 |\n\n[Page footer: Confidential]";
    assert_eq!(text_of("report.docx"), report);
    let terms = "Pay in 30 days[^2], see [the terms](https://example.com/terms).\n\n\
        1. Scope\n\n   1.a Goods\n\n   1.b Services\n\n[^2]: Working days.";
    assert_eq!(text_of("terms.docx"), terms);
}

#[test]
fn workbooks_show_dates_and_formulas_that_have_no_value() {
    for (name, total) in [("sales.xlsx", "=SUM(B2:B2)*10"), ("sales.xls", "3"), ("sales.ods", "3")] {
        let expected = format!(
            "## Sheet: Sales\n\n| Row | A | B | C |\n|---|---|---|---|\n| 1 | Day | Amount | At |\n\
             | 2 | 2024-02-29 | 0.3 | 2024-03-01 09:30:00 |\n| 3 | Total | {total} | 07:05:00 |\n\n\
             ## Sheet: Empty (hidden)\n\n[This sheet is empty.]"
        );
        assert_eq!(text_of(name), expected, "{name}");
    }
    assert!(
        text_of("corners.xlsx")
            .ends_with("| Row | A | XFD |\n|---|---|---|\n| 1 | 2 |\n| 1048576 |  | =A1*2 |")
    );
}

#[test]
fn slides_come_in_the_order_in_which_they_are_shown() {
    let deck = "## Slide 1: Welcome\n\nAbout welcome\n\nNotes: Speak slowly.\n\n## Slide 2: Results\n\nAbout results\n\n\
        [Chart]\n\n|  | Q1 | Q2 |\n|---|---|---|\n| Sales | 3 | 5 |";
    assert_eq!(text_of("deck.pptx"), deck);
}

#[test]
fn pdfs_are_read_by_page() {
    let invoice = "[Page 1 of 3]\nInvoice 42 for Zoë\nPaper\t12.50\n\n\
        [Page 2 of 3 has no text. It may be a scan or a picture.]\n\n[Page 3 of 3]\nThank you\n\nZoë\n[Field Signed by: Zoë]\n";
    assert_eq!(text_of("invoice.pdf"), invoice);
    let native = pdf_for_model("a", &sample("invoice.pdf")).unwrap().unwrap();
    assert_eq!((native.bytes.to_vec(), native.tokens / 1600), (sample("invoice.pdf"), 3));

    // It opens without a password, but providers refuse it.
    assert_eq!(text_of("restricted.pdf"), invoice);
    assert_eq!(pdf_for_model("a", &sample("restricted.pdf")), Ok(None));
}

#[test]
fn images_become_upright_png_or_jpeg_within_the_limits() {
    let prepared = |bytes: &[u8]| image_for_model("a", bytes).unwrap();
    let pixels = |bytes: &[u8]| image::load_from_memory(&prepared(bytes).bytes).unwrap().into_rgb8();
    for name in ["flag.png", "flag.jpg"] {
        assert_eq!(*prepared(&sample(name)).bytes, sample(name));
    }
    for name in ["flag.gif", "flag.webp", "flag.bmp"] {
        assert_eq!(prepared(&sample(name)).media_type, "image/png");
        assert!(pixels(&sample(name))[(5, 5)][0] > 200, "{name}");
    }
    let turned = pixels(&sample("turned.jpg"));
    assert_eq!(turned.dimensions(), (20, 40));
    assert!(turned[(10, 5)][0] > 200 && turned[(10, 35)][2] > 200);

    let mut clear = Cursor::new(Vec::new());
    image::RgbaImage::new(3000, 100).write_to(&mut clear, image::ImageFormat::Png).unwrap();
    let scaled = pixels(clear.get_ref());
    assert_eq!((scaled.dimensions(), scaled[(0, 0)].0), ((1568, 52), [255; 3]));
    assert_eq!(prepared(clear.get_ref()).tokens, 1568 * 52 / 750);
}

#[test]
fn refusals_name_their_cause() {
    let problem = |name: &str, bytes: &[u8]| match kind(name, bytes) {
        Kind::Image => image_for_model(name, bytes).unwrap_err().problem,
        _ => text(name, bytes).unwrap_err().problem,
    };
    for name in ["locked.pdf", "locked.xlsx"] {
        assert_eq!(problem(name, &sample(name)), Problem::Encrypted, "{name}");
    }
    for name in ["terms.doc", "flag.tiff"] {
        assert!(matches!(problem(name, &sample(name)), Problem::Unsupported { .. }), "{name}");
    }
    for name in ["invoice.pdf", "report.docx", "sales.xlsx", "sales.xls", "flag.png", "flag.jpg", "flag.webp"]
    {
        let bytes = sample(name);
        assert!(matches!(problem(name, &bytes[..bytes.len() * 2 / 3]), Problem::Damaged(_)), "{name}");
    }
    let mut huge = sample("flag.gif");
    huge[6..10].fill(0xFF);
    assert_eq!(problem("a", &huge), Problem::TooManyPixels { width: 65535, height: 65535 });
}

#[test]
fn tables_are_previewed_as_spreadsheets_save_them() {
    let rows = |bytes: &[u8]| preview("a.csv", bytes, &|text| text).tables.remove(0).rows;
    let utf16: Vec<u8> = "\u{feff}a\tb\r\n1,5\tx\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        b"a,b\n\"1,5\",x",
        "\u{feff}a;b\r\n1,5;x\r\n".as_bytes(),
        b"sep=|\na|b\n1,5|x",
        b"a;b\r1,5;x",
        &utf16,
    ] {
        assert_eq!(rows(bytes), [["a", "b"], ["1,5", "x"]]);
    }
    assert_eq!(rows(b"Sales, 2024\n\na;b\n1;2"), [["Sales, 2024", ""], ["a", "b"], ["1", "2"]]);

    let long = preview("a.csv", "1,2\n".repeat(400_000).as_bytes(), &|text| text);
    assert_eq!(
        (long.tables[0].rows.len(), long.note.unwrap().as_str()),
        (200, "Only the first 200 rows of a.csv are shown.")
    );
}

/// Changes bytes of the file, or of one part of its archive, where the checksum would stop every change.
fn mutate(mut bytes: Vec<u8>, random: &mut StdRng) -> Vec<u8> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes.clone())) else {
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..bytes.len());
            bytes[at] =
                if bytes[at].is_ascii_digit() { random.random_range(b'0'..=b'9') } else { random.random() };
        }
        return bytes;
    };
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let chosen = random.random_range(0..archive.len());
    for index in 0..archive.len() {
        if index != chosen {
            copy.raw_copy_file(archive.by_index_raw(index).unwrap()).unwrap();
            continue;
        }
        let (mut part, mut content) = (archive.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut content).unwrap();
        content.push(b' ');
        let stored =
            zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        copy.start_file(part.name().unwrap(), stored).unwrap();
        copy.write_all(&mutate(content, random)).unwrap();
    }
    copy.finish().unwrap().into_inner()
}

#[test]
fn a_changed_file_is_read_or_refused() {
    let mut random = StdRng::seed_from_u64(1);
    let (mut read, mut refused) = (0, 0);
    let names = "terms.docx sales.xlsx sales.ods deck.pptx invoice.pdf flag.png flag.jpg flag.webp";
    for name in names.split(' ').flat_map(|name| [name; 25]) {
        let bytes = mutate(sample(name), &mut random);
        let outcome = match kind(name, &bytes) {
            // Whatever is passed on must be an image that decodes.
            Kind::Image => {
                image_for_model(name, &bytes).map(|file| drop(image::load_from_memory(&file.bytes).unwrap()))
            }
            _ => text(name, &bytes).map(drop),
        };
        match outcome {
            Ok(()) => read += 1,
            Err(error) => {
                assert!(
                    !matches!(error.problem, Problem::NoWorker(_)) && error.to_string().len() < 400,
                    "{error}"
                );
                refused += 1;
            }
        }
    }
    assert!(read > 20 && refused > 20, "{read} read, {refused} refused");
}
