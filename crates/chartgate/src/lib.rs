//! The one door into a patient's record.
