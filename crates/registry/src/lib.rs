//! Turns folders of files into a live catalog.
