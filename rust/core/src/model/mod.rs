//! The `fast` recipe: n-gram features, their scores, the identity offset and leave-one-out.

pub mod explain;
pub mod features;
pub mod ngrams;
pub mod offset;
pub mod scorer;
