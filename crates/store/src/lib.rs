//! Encrypted, ledgered storage on SQLite or PostgreSQL.
