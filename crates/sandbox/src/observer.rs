//! Hearing of changes to files before they are made.

use std::io;
use std::path::Path;

/// It is dropped when the program, and all that the program started, has ended.
pub trait Observer: Send + Sync {
    /// It may block. After an error, what was intended is not done.
    fn before(&self, intent: Intent<'_>) -> io::Result<()>;
}

/// Paths are real ones. Nothing is heard of what happens in the scratch folder alone.
#[derive(Clone, Copy)]
pub enum Intent<'a> {
    /// To start a program. Nothing more is heard of one that is not confined.
    Start { confined: bool, network: bool },
    /// To change the content or the mode of what is at the path, or to make a file there.
    Write(&'a Path),
    /// To remove the name, or to give it to something else.
    Replace(&'a Path),
    /// To move something, with all that is in it. One end may lie in `scratch`.
    Move { from: &'a Path, to: &'a Path, scratch: &'a Path },
}
