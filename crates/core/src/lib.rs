//! The pure rules that admit, hold or reject a write.
