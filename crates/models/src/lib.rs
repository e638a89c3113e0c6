//! Chat providers and the text encoder.
