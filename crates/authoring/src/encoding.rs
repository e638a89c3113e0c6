//! Keeps a file's encoding and line ends when its text is replaced.

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    MarkedUtf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xef, 0xbb, 0xbf, ..] => Self::MarkedUtf8,
            [0xff, 0xfe, ..] => Self::Utf16Le,
            [0xfe, 0xff, ..] => Self::Utf16Be,
            _ => Self::Utf8,
        }
    }

    fn encode(self, text: &str) -> Vec<u8> {
        let units = || std::iter::once(0xfeff).chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::MarkedUtf8 => format!("\u{feff}{text}").into(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// The text in the encoding and with the line ends of the file that it replaces.
pub fn like(file: &[u8], text: &str) -> Vec<u8> {
    match skillwire_catalog::decode(file) {
        Ok(old) => Encoding::of(file).encode(&line_ends_like(&old, text.trim_start_matches('\u{feff}'))),
        Err(_) => text.into(),
    }
}

/// Where `old` mixes its line ends or has none, the text stays as it is.
pub fn line_ends_like(old: &str, text: &str) -> String {
    let unix = || text.replace("\r\n", "\n");
    match (old.matches("\r\n").count(), old.matches('\n').count()) {
        (_, 0) if old.contains('\r') => unix().replace('\n', "\r"),
        (_, 0) => text.to_owned(),
        (0, _) => unix(),
        (windows, all) if windows == all => unix().replace('\n', "\r\n"),
        _ => text.to_owned(),
    }
}

/// Rebuilds a file's bytes from its loaded text, and checks them against its hash, so that no copy of each file is
/// needed.
pub fn original(text: &str, hash: &str) -> Option<Vec<u8>> {
    [Encoding::Utf8, Encoding::MarkedUtf8, Encoding::Utf16Le, Encoding::Utf16Be]
        .into_iter()
        .map(|encoding| encoding.encode(text))
        .find(|bytes| skillwire_catalog::hash(bytes) == hash)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn decoded_text_gives_back_the_same_bytes(text in "[a-z é𝄞\r\n]{0,40}", choice in 0..4_usize) {
            let encoding = [Encoding::Utf8, Encoding::MarkedUtf8, Encoding::Utf16Le, Encoding::Utf16Be][choice];
            let bytes = encoding.encode(&text);
            let decoded = skillwire_catalog::decode(&bytes).unwrap();
            prop_assert_eq!(&like(&bytes, &decoded), &bytes);
            prop_assert_eq!(original(&decoded, &skillwire_catalog::hash(&bytes)), Some(bytes));
        }
    }
}
