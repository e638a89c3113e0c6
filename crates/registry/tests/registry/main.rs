//! The registry on a real file system.
#![cfg(unix)]

mod cases;
mod install;
mod property;
mod reload;
mod roots;
mod support;
