//! A scripted model server and a test app.
