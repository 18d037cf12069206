//! Evenhand's loops over every token, row and vector. Nothing here knows about Python.

pub mod interrupt;
pub mod model;
pub mod parallel;
pub mod sets;
pub mod stats;
pub mod text;
pub mod vectors;
