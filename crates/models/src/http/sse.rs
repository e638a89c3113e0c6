//! Splits a server-sent event stream into the data of its events, in time linear in its length.

use super::Fault;

const MAX_EVENT_BYTES: usize = 4 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Event names are skipped: both wire formats repeat them in the data.
#[derive(Default)]
pub(super) struct EventReader {
    /// The start of a line that the last chunk did not finish.
    line: Vec<u8>,
    data: Vec<u8>,
    /// The last line ended with CR, so an LF that follows belongs to it.
    after_cr: bool,
}

type OnEvent<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Fault>;

impl EventReader {
    pub fn feed(&mut self, mut chunk: &[u8], on_event: OnEvent) -> Result<(), Fault> {
        while let Some(&first) = chunk.first() {
            if std::mem::take(&mut self.after_cr) && first == b'\n' {
                chunk = &chunk[1..];
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            if self.line.len() + self.data.len() + end.unwrap_or(chunk.len()) > MAX_EVENT_BYTES {
                return Err(Fault::too_many_bytes(MAX_EVENT_BYTES));
            }
            let Some(end) = end else {
                self.line.extend_from_slice(chunk);
                break;
            };
            if self.line.is_empty() {
                take_line(&mut self.data, &chunk[..end], on_event)?;
            } else {
                self.line.extend_from_slice(&chunk[..end]);
                take_line(&mut self.data, &self.line, on_event)?;
                self.line.clear();
            }
            self.after_cr = chunk[end] == b'\r';
            chunk = &chunk[end + 1..];
        }
        Ok(())
    }

    /// Delivers a last event that no blank line followed.
    pub fn finish(&mut self, on_event: OnEvent) -> Result<(), Fault> {
        self.feed(b"\n\n", on_event)
    }
}

fn take_line(data: &mut Vec<u8>, line: &[u8], on_event: OnEvent) -> Result<(), Fault> {
    if line.is_empty() {
        if !data.trim_ascii().is_empty() {
            on_event(data.trim_ascii())?;
        }
        data.clear();
    } else if let Some(value) = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).strip_prefix(b"data:") {
        data.extend_from_slice(value.strip_prefix(b" ").unwrap_or(value));
        data.push(b'\n');
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    fn events(stream: &[u8], chunk_size: usize) -> Vec<Vec<u8>> {
        let mut events = Vec::new();
        let mut collect = |data: &[u8]| {
            events.push(data.to_vec());
            Ok(())
        };
        let mut reader = EventReader::default();
        for chunk in stream.chunks(chunk_size) {
            reader.feed(chunk, &mut collect).unwrap();
        }
        reader.finish(&mut collect).unwrap();
        events
    }

    #[test]
    fn reads_the_forms_that_servers_send() {
        let stream = "\u{feff}data:a\n\n: comment\n\nevent: x\nid: 1\ndata: b\ndata: c\n\ndata:\n\ndata: d";
        assert_eq!(events(stream.as_bytes(), 2), [&b"a"[..], b"b\nc", b"d"]);
    }

    #[test]
    fn refuses_a_line_without_end() {
        let mut reader = EventReader::default();
        let outcome = (0..5).try_for_each(|_| reader.feed(&vec![b'x'; 1 << 20], &mut |_| Ok(())));
        assert!(matches!(outcome, Err(Fault::TooLong(_))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn line_ends_and_chunk_sizes_do_not_matter(
            sent in vec("[a-zé😀:{}]{1,12}", 0..6),
            end in select(&["\n", "\r\n", "\r"][..]),
            size in 1..40usize,
        ) {
            let stream: String = sent.iter().map(|data| format!("data: {data}{end}{end}")).collect();
            prop_assert_eq!(events(stream.as_bytes(), size), sent.iter().map(String::as_bytes).collect::<Vec<_>>());
        }

        #[test]
        fn any_bytes_split_the_same_way(
            parts in vec(select(vec![&b"data:"[..], b"\n", b"\r", b" ", b":", b"x", b"\xff", BYTE_ORDER_MARK]), 0..40),
            size in 1..9usize,
        ) {
            let stream = parts.concat();
            prop_assert_eq!(events(&stream, size), events(&stream, usize::MAX));
        }
    }
}
