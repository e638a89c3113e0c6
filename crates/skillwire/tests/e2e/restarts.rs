//! Servers that start, stop and die beside each other.
