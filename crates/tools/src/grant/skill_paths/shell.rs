//! Finds the words of a shell command, and where each of their characters was written. It never fails: what it
//! makes of a malformed command does not matter, since the shell will refuse that.

use std::iter::Peekable;
use std::str::CharIndices;

/// Deeper substitutions are left as they are.
const MAX_DEPTH: usize = 32;

pub enum Part {
    Command(Vec<Word>),
    /// A subshell begins or ends, and with it the effect of a `cd`.
    Open,
    Close,
}

#[derive(Default)]
pub struct Word {
    /// Without quotes and escapes. Variables stay as written, and a substitution is a lone `$`.
    pub text: String,
    /// For each byte of the text, where its character begins in the command, and the quote that is open there.
    places: Vec<(usize, Option<char>)>,
    /// The same for the end of the last character.
    end: (usize, Option<char>),
    pub role: Role,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Role {
    #[default]
    Argument,
    /// After `<`.
    Input,
    /// After `>`.
    Output,
    /// After `<<<`.
    Text,
    /// After `<<`. The flag is for `<<-`.
    Delimiter(bool),
}

impl Word {
    /// The edit of the command that puts `literal` in the place of these bytes of the text.
    pub fn replacing(
        &self,
        bytes: std::ops::Range<usize>,
        literal: &str,
    ) -> (std::ops::Range<usize>, String) {
        let place = |byte: usize| self.places.get(byte).copied().unwrap_or(self.end);
        let ((start, before), (end, after)) = (place(bytes.start), place(bytes.end));
        let is_plain = literal.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c));
        let text = match is_plain && before == after {
            true => literal.to_owned(),
            false => {
                let quoted = format!("'{}'", literal.replace('\'', r"'\''"));
                before.into_iter().chain(quoted.chars()).chain(after).collect()
            }
        };
        (start..end, text)
    }

    /// Whether quotes or an escape keep the shell from expanding what begins at this byte of the text.
    pub fn is_literal_at(&self, byte: usize, command: &str) -> bool {
        self.places
            .get(byte)
            .is_some_and(|(at, quote)| *quote == Some('\'') || command[*at..].starts_with('\\'))
    }

    fn push(&mut self, character: char, written: std::ops::Range<usize>, quote: Option<char>) {
        self.text.push(character);
        self.places.resize(self.text.len(), (written.start, quote));
        self.end = (written.end, quote);
    }
}

/// In the order in which they run.
pub fn parts(command: &str) -> Vec<Part> {
    let mut reader = Reader {
        rest: command.char_indices().peekable(),
        length: command.len(),
        parts: Vec::new(),
        delimiters: Vec::new(),
    };
    reader.commands(None, 0);
    reader.parts
}

struct Reader<'a> {
    rest: Peekable<CharIndices<'a>>,
    length: usize,
    parts: Vec<Part>,
    /// Those of the here-documents that begin on the next line.
    delimiters: Vec<(String, bool)>,
}

impl Reader<'_> {
    fn commands(&mut self, closer: Option<char>, depth: usize) {
        if depth > MAX_DEPTH {
            self.rest.by_ref().for_each(drop);
        }
        let (mut words, mut role) = (Vec::new(), Role::Argument);
        while let Some(next) = self.peek() {
            if Some(next) == closer {
                self.rest.next();
                break;
            } else if next == '#' {
                while self.rest.next_if(|(_, c)| *c != '\n').is_some() {}
            } else if self.take(' ') || self.take('\t') {
            } else if self.take('>') {
                let _variant = self.take('>') || self.take('|') || self.take('&');
                role = Role::Output;
            } else if self.take('<') {
                role = match self.take('<') {
                    true if self.take('<') => Role::Text,
                    true => Role::Delimiter(self.take('-')),
                    false if self.take('>') => Role::Output,
                    false => Role::Input,
                };
            } else if self.take('(') {
                self.subshell(')', depth);
                role = Role::Argument;
            } else if matches!(next, '\n' | ';' | '&' | '|' | ')') {
                self.rest.next();
                self.parts.push(Part::Command(std::mem::take(&mut words)));
                if next == '\n' {
                    self.skip_documents();
                }
            } else {
                let word = self.word(closer, depth);
                let is_descriptor = word.text.bytes().all(|byte| byte.is_ascii_digit())
                    && matches!(self.peek(), Some('<' | '>'));
                if !word.text.is_empty() && !is_descriptor {
                    if let Role::Delimiter(is_indented) = role {
                        self.delimiters.push((word.text.clone(), is_indented));
                    }
                    words.push(Word { role: std::mem::take(&mut role), ..word });
                }
            }
        }
        self.parts.push(Part::Command(words));
    }

    fn word(&mut self, closer: Option<char>, depth: usize) -> Word {
        let (mut word, mut quote) = (Word::default(), None);
        let ends = |c: char| " \t\n;&|<>()".contains(c) || Some(c) == closer;
        while let Some((at, mut character)) = self.rest.next_if(|(_, c)| quote.is_some() || !ends(*c)) {
            match (quote, character) {
                (Some(open), _) if open == character => {
                    quote = None;
                    continue;
                }
                (Some('\''), _) => {}
                (None, '\'' | '"') => {
                    quote = Some(character);
                    continue;
                }
                (_, '\\') if self.take('\n') => continue,
                (_, '\\') => {
                    let escaped = self.rest.next_if(|(_, c)| quote.is_none() || "$`\"\\".contains(*c));
                    character = escaped.map_or('\\', |(_, escaped)| escaped);
                }
                (_, '`') => {
                    self.subshell('`', depth);
                    character = '$';
                }
                (_, '$') if self.take('(') => self.subshell(')', depth),
                (None, '$') if self.take('\'') => {
                    while let Some((_, inner)) = self.rest.next().filter(|(_, inner)| *inner != '\'') {
                        self.rest.next_if(|_| inner == '\\');
                    }
                }
                _ => {}
            }
            word.push(character, at..self.rest.peek().map_or(self.length, |(next, _)| *next), quote);
        }
        word
    }

    /// Arithmetic is skipped, since `<<` in it begins no here-document.
    fn subshell(&mut self, closer: char, depth: usize) {
        if closer == ')' && self.take('(') {
            let mut open = 2;
            while let Some((_, character)) = self.rest.next_if(|_| open > 0) {
                open += i32::from(character == '(') - i32::from(character == ')');
            }
            return;
        }
        self.parts.push(Part::Open);
        self.commands(Some(closer), depth + 1);
        self.parts.push(Part::Close);
    }

    fn skip_documents(&mut self) {
        for (delimiter, is_indented) in std::mem::take(&mut self.delimiters) {
            while self.peek().is_some() {
                let line: String = self.rest.by_ref().map(|(_, c)| c).take_while(|c| *c != '\n').collect();
                if line.trim_start_matches(|c| is_indented && c == '\t') == delimiter {
                    break;
                }
            }
        }
    }

    fn peek(&mut self) -> Option<char> {
        self.rest.peek().map(|(_, character)| *character)
    }

    fn take(&mut self, wanted: char) -> bool {
        self.rest.next_if(|(_, character)| *character == wanted).is_some()
    }
}
