"""The process that runs a user's Python for pigiron. The Rust module `wire` defines what the two say to each other."""
