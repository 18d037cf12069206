//! Evenhand's loops over every token, row and vector. Nothing here knows about Python.

pub mod parallel;
pub mod vectors;
