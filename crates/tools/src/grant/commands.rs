//! Command patterns such as `Bash(git:*)`.

use std::fmt;

use super::Variables;
use crate::Rejection;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommandPattern {
    written: String,
    words: Vec<String>,
    /// More arguments may follow.
    open: bool,
}

impl CommandPattern {
    /// Knows `git status` (exactly that), `git:*` and `git *` (any arguments), and `*` within an argument.
    pub fn parse(written: &str) -> Option<Self> {
        let start = written.strip_suffix(":*").or_else(|| written.strip_suffix(" *"));
        let words = plain_words(start.unwrap_or(written))?;
        let open = start.is_some() || written.ends_with('*');
        // A wildcard in the program's name would match programs that the author never thought of.
        words.first().filter(|program| !program.contains('*'))?;
        Some(Self { written: written.to_owned(), words, open })
    }

    fn expanded(&self, skill: &Variables) -> Self {
        Self {
            words: self.words.iter().map(|word| skill.expand(&skill.respelt(word))).collect(),
            ..self.clone()
        }
    }

    fn allows(&self, argv: &[String]) -> bool {
        let fits = argv.len() == self.words.len() || (self.open && argv.len() > self.words.len());
        fits && self.words.iter().zip(argv).all(|(word, argument)| wildcard(word, argument))
    }

    /// Wider than `allows`: the program may be called by any path, and options may come between the words.
    fn denies(&self, argv: &[String]) -> bool {
        let mut arguments = argv.iter().skip(1);
        self.words.first().map(|word| program_name(word)) == argv.first().map(|word| program_name(word))
            && self.words.iter().skip(1).all(|word| arguments.any(|argument| wildcard(word, argument)))
    }
}

fn program_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    // `scripts/*` must not reach outside of `scripts`.
    let inner = text.strip_prefix(start).filter(|rest| !rest.split('/').any(|part| part == ".."));
    let inner = inner.and_then(|text| text.strip_suffix(end));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1)))
        .is_some()
}

/// The words of a command, unless it has syntax that only a shell could honour.
fn plain_words(command: &str) -> Option<Vec<String>> {
    let mut quote = None;
    let mut characters = command.trim().chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '`') => return None,
            (_, '$') if characters.peek() == Some(&'(') => return None,
            (None, '\'' | '"') => quote = Some(character),
            (None, ';' | '|' | '&' | '<' | '>' | '(' | ')' | '\n') => return None,
            _ => {}
        }
    }
    shlex::split(command).filter(|words| !words.is_empty())
}

/// Programs whose job is to start another, which would get around a denied pattern.
const LAUNCHERS: &[&str] = &[
    "sh", "bash", "dash", "zsh", "ksh", "fish", "busybox", "env", "xargs", "nice", "nohup", "setsid",
    "stdbuf", "sudo", "time", "timeout",
];

#[derive(Debug, Clone, Default)]
pub struct CommandLimits {
    /// A command must match a pattern of every list.
    pub allowed: Vec<Vec<CommandPattern>>,
    pub denied: Vec<CommandPattern>,
}

impl CommandLimits {
    pub fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.denied.is_empty()
    }

    /// The program and arguments to run without a shell. Patterns see only the `skill`'s variables.
    pub fn check(&self, command: &str, skill: &Variables, all: &Variables) -> Result<Vec<String>, Rejection> {
        let refuse = |cause: &str| Rejection::Refused(format!("{cause} {self}"));
        let argv = plain_words(command).ok_or_else(|| refuse("That is not one plain command."))?;
        let argv: Vec<String> = argv.iter().map(|word| all.expand(word)).collect();
        let launches = !self.denied.is_empty() && LAUNCHERS.contains(&program_name(&argv[0]));
        let allowed =
            self.allowed.iter().all(|list| list.iter().any(|pattern| pattern.expanded(skill).allows(&argv)));
        if !allowed || launches || self.denied.iter().any(|pattern| pattern.expanded(skill).denies(&argv)) {
            return Err(refuse("That command is not allowed in this step."));
        }
        Ok(argv)
    }
}

impl fmt::Display for CommandLimits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |patterns: &[CommandPattern]| {
            patterns.iter().map(|pattern| format!("`{}`", pattern.written)).collect::<Vec<_>>().join(", ")
        };
        write!(
            f,
            "Commands run without a shell here: no pipes, redirection, `&&`, globs, or variables other than $SKILL_DIR."
        )?;
        for patterns in &self.allowed {
            write!(f, " A command must match one of: {}.", list(patterns))?;
        }
        if !self.denied.is_empty() {
            write!(f, " Denied: {}.", list(&self.denied))?;
        }
        Ok(())
    }
}
