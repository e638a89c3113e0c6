//! Command patterns such as `Bash(git:*)`.

use std::fmt;
use std::path::PathBuf;

use super::Variables;
use super::skill_paths::SkillPaths;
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

    /// Whether the word at `index` covers this argument, as written or as the path of one of the skill's files.
    fn covers(&self, index: usize, argument: &str, skill: SkillPaths) -> bool {
        let word = &self.words[index];
        // A program with no `/` in its name is one on the PATH.
        let meanings = if index > 0 || word.contains('/') { skill.meanings(word) } else { Vec::new() };
        let word = skill.variables().expand(word);
        (index == 0 && is_python(&word) && is_python(argument))
            || meanings.iter().chain([&word]).any(|pattern| wildcard(pattern, argument))
    }

    fn allows(&self, argv: &[String], skill: SkillPaths) -> bool {
        let fits = argv.len() == self.words.len() || (self.open && argv.len() > self.words.len());
        fits && (0..self.words.len()).all(|index| self.covers(index, &argv[index], skill))
    }

    /// Wider than `allows`: the program may be called by any path, and options may come between the words.
    fn denies(&self, argv: &[String], skill: SkillPaths) -> bool {
        let mut arguments = argv.iter().skip(1);
        let (denied, program) = (program_name(&self.words[0]), program_name(&argv[0]));
        (denied == program || (is_python(denied) && is_python(program)))
            && (1..self.words.len())
                .all(|index| arguments.any(|argument| self.covers(index, argument, skill)))
    }
}

/// In the sandbox, both names start the same program.
fn is_python(program: &str) -> bool {
    matches!(program, "python" | "python3")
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

    /// What to run without a shell. Patterns see only the skill's variables, and the command sees `all`.
    pub fn check(
        &self,
        command: &str,
        skill: SkillPaths,
        all: &Variables,
    ) -> Result<PlainCommand, Rejection> {
        let refuse = |cause: &str| Rejection::Refused(format!("{cause} {self}"));
        let plain = PlainCommand::parse(command, skill, all)
            .ok_or_else(|| refuse("That is not one plain command."))?;
        let by_file = plain.with_module_as_file(skill);
        let forms = [
            Some(plain.with_full_paths()),
            Some(plain.words.clone()),
            by_file.clone().map(|plain| plain.words),
        ];
        let is_denied = forms.iter().flatten().any(|argv| {
            let launches = LAUNCHERS.contains(&program_name(&argv[0]));
            self.denied.iter().any(|pattern| launches || pattern.denies(argv, skill))
        });
        let is_allowed = |plain: &PlainCommand| {
            let argv = plain.with_full_paths();
            !is_denied
                && self.allowed.iter().all(|list| list.iter().any(|pattern| pattern.allows(&argv, skill)))
        };
        let allowed = [plain].into_iter().chain(by_file).find(is_allowed);
        allowed.ok_or_else(|| refuse("That command is not allowed in this step."))
    }
}

/// A program and its arguments, which run with no shell.
#[derive(Clone)]
pub struct PlainCommand {
    pub words: Vec<String>,
    /// One of the skill's folders, in the place of the workspace.
    pub directory: Option<PathBuf>,
    /// What a person is shown, when that is not the command that was given.
    pub shown: Option<String>,
}

impl PlainCommand {
    /// The one piece of shell syntax that it takes is `cd FOLDER && ...`, to run one of the skill's files there.
    fn parse(command: &str, skill: SkillPaths, all: &Variables) -> Option<Self> {
        let words = |text| Some(plain_words(text)?.iter().map(|word| all.expand(word)).collect::<Vec<_>>());
        if let Some(words) = words(command) {
            return Some(Self { words, directory: None, shown: None });
        }
        let (first, second) = command.split_once("&&")?;
        let [cd, folder] = <[String; 2]>::try_from(words(first)?).ok()?;
        let directory = Some(PathBuf::from(folder)).filter(|folder| cd == "cd" && skill.holds(folder))?;
        let plain = Self { words: words(second)?, directory: Some(directory), shown: None };
        (plain.with_full_paths() != plain.words || plain.with_module_as_file(skill).is_some())
            .then_some(plain)
    }

    /// The words as patterns judge them, which is from the workspace.
    fn with_full_paths(&self) -> Vec<String> {
        let full = |(index, word): (usize, &String)| {
            let folder = self.directory.as_ref().filter(|_| index > 0 || word.contains('/'));
            let file =
                folder.map(|folder| folder.join(word.trim_start_matches("./"))).filter(|file| file.is_file());
            file.map_or_else(|| word.clone(), |file| file.display().to_string())
        };
        self.words.iter().enumerate().map(full).collect()
    }

    /// `python -m scripts.x` as `python FOLDER/scripts/x.py`. A pattern for the skill's files allows only the second,
    /// since the first would prefer a module in the workspace.
    fn with_module_as_file(&self, skill: SkillPaths) -> Option<Self> {
        let [program, option, module, rest @ ..] = &self.words[..] else { return None };
        let file = skill.module(module).filter(|_| is_python(program) && option == "-m")?;
        let words = [&[program.clone(), file.display().to_string()], rest].concat();
        let cd = self
            .directory
            .iter()
            .filter_map(|folder| Some(format!("cd {} && ", shlex::try_quote(folder.to_str()?).ok()?)));
        let shown = cd.chain(shlex::try_join(words.iter().map(String::as_str))).collect();
        Some(Self { words, directory: self.directory.clone(), shown: Some(shown) })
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
