//! From raw text to terms, and back to places in the text.

mod chars;
pub mod edit;
pub mod packed;
pub mod phrases;
pub mod quotes;
pub mod terms;
pub mod tokens;
