//! Editing a message, and what becomes of the turns that it replaces.
