//! Word vectors: files, projection and association tests.
