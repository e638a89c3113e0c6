//! Follows a shell command's quoting, to write a variable so that it expands to exactly its text.
//!
//! Only the author's text is read here, and a value never enters the command.

use std::ops::Range;

const INTERPRETERS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "python", "node", "perl", "ruby", "php"];
const EVALUATED: &str = "in an expression that the shell evaluates";

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Parentheses,
    Single,
    Double,
    Comment,
    /// Up to the closing text, a variable would be evaluated or would lose its quoting.
    Unfit {
        until: &'static str,
        place: &'static str,
    },
}

pub(super) struct Shell<'a> {
    text: &'a str,
    read: usize,
    open: Vec<Within>,
    /// Where the current simple command, and its last word, begin.
    command: usize,
    word: usize,
}

impl<'a> Shell<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, read: 0, open: Vec::new(), command: 0, word: 0 }
    }

    /// What to write in place of `range`, or else the kind of place that it is. Ranges come in order.
    pub fn reference(&mut self, range: Range<usize>, variable: &str) -> Result<String, &'static str> {
        while self.read < range.start {
            self.read += self.step(&self.text.as_bytes()[self.read..range.start]);
        }
        let is_escaped = self.read > range.start || self.text[..range.start].ends_with('$');
        self.read = range.end;
        for within in &self.open {
            if let Within::Unfit { place, .. } = within {
                return Err(place);
            }
        }
        match self.open.last() {
            _ if self.is_program() => Err("in text that another program runs"),
            Some(Within::Single) => Ok(format!("'\"${{{variable}}}\"'")),
            _ if is_escaped => Err("right after `$` or a backslash"),
            Some(Within::Double) => Ok(format!("${{{variable}}}")),
            _ => Ok(format!("\"${{{variable}}}\"")),
        }
    }

    /// Reads one token, and gives its length.
    fn step(&mut self, rest: &[u8]) -> usize {
        let unfit = |until, place| Within::Unfit { until, place };
        let (opened, length) = match (self.open.last().copied(), rest) {
            (Some(Within::Single), [b'\'', ..]) => return self.close(1),
            (Some(Within::Comment), [b'\n', ..]) => return self.close(0),
            (Some(Within::Single | Within::Comment), _) => return 1,
            (_, [b'\\', ..]) => return 2,
            (Some(Within::Unfit { until, .. }), _) if rest.starts_with(until.as_bytes()) => {
                return self.close(until.len());
            }
            (Some(Within::Unfit { .. }), _) => return 1,
            (_, [b'`', ..]) => (unfit("`", "between backticks"), 1),
            (_, [b'$', b'(', b'(', ..]) => (unfit("))", EVALUATED), 3),
            (_, [b'$', b'[', ..]) => (unfit("]", EVALUATED), 2),
            (_, [b'$', b'{', ..]) => (unfit("}", EVALUATED), 2),
            (_, [b'$', b'(', ..]) => (Within::Parentheses, 2),
            (Some(Within::Double), [b'"', ..]) => return self.close(1),
            (Some(Within::Double), _) => return 1,
            (_, [b'$', b'\'', ..]) => (unfit("'", "in $'...'"), 2),
            (_, [b'(', b'(', ..]) => (unfit("))", EVALUATED), 2),
            (_, [b'[', b'[', ..]) => (unfit("]]", EVALUATED), 2),
            (_, [b'<', b'<', b'<', ..]) => return 3,
            (_, [b'<', b'<', ..]) => (unfit("\0", "in or after a here-document"), 2),
            (_, [b'\'', ..]) => (Within::Single, 1),
            (_, [b'"', ..]) => (Within::Double, 1),
            (_, [b'(', ..]) => (Within::Parentheses, 1),
            (_, [b')', ..]) => return self.close(1),
            (_, [b'#', ..]) if self.word == self.read => (Within::Comment, 1),
            (_, [b';' | b'|' | b'&' | b'\n', ..]) => {
                (self.command, self.word) = (self.read + 1, self.read + 1);
                return 1;
            }
            (_, [b' ' | b'\t', ..]) => {
                self.word = self.read + 1;
                return 1;
            }
            _ => return 1,
        };
        if opened == Within::Parentheses {
            (self.command, self.word) = (self.read + length, self.read + length);
        }
        self.open.push(opened);
        length
    }

    fn close(&mut self, length: usize) -> usize {
        self.open.pop();
        length
    }

    /// Whether the word is given to `eval`, or is the script of `sh -c`, `node -e` and the like.
    fn is_program(&self) -> bool {
        let words = self.text[self.command..self.word].split_whitespace();
        let is_interpreter = |word: &str| {
            let name = word.rsplit('/').next().unwrap_or(word);
            INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        };
        let mut before = words.clone().rev().peekable();
        let takes_script = before.peek().is_some_and(|option| {
            matches!(*option, "--eval" | "--print")
                || option.starts_with('-')
                    && !option.starts_with("--")
                    && option.ends_with(['c', 'e', 'p', 'r'])
        });
        matches!(words.clone().next(), Some("eval" | "let"))
            || takes_script && before.find(|word| !word.starts_with('-')).is_some_and(is_interpreter)
    }
}
