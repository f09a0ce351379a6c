//! SQL behind the store's back.

use chartgate_store::Config;
use rusqlite::types::Value;

pub enum Raw {
    Sqlite(rusqlite::Connection),
    Postgres(Box<::postgres::Client>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Number(i64),
    Bytes(Vec<u8>),
}

impl Raw {
    pub fn open(config: &Config) -> Self {
        let Some(url) = &config.database else {
            let connection = rusqlite::Connection::open(config.data_dir.join("chartgate.db")).unwrap();
            connection.execute_batch("PRAGMA synchronous = OFF").unwrap();
            return Self::Sqlite(connection);
        };
        let (url, schema) = url.rsplit_once("schema=").unwrap();
        let mut client = ::postgres::Client::connect(url.trim_end_matches(['?', '&']), ::postgres::NoTls).unwrap();
        client.batch_execute(&format!("SET search_path = {schema}; SET synchronous_commit = off")).unwrap();
        Self::Postgres(Box::new(client))
    }

    /// False if a constraint refuses it.
    pub fn execute(&mut self, sql: &str) -> bool {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(sql).is_ok(),
            Self::Postgres(client) => client.batch_execute(sql).is_ok(),
        }
    }

    pub fn tables(&mut self) -> Vec<String> {
        let names = self.rows(match self {
            Self::Sqlite(_) => "SELECT CAST(name AS BLOB) FROM sqlite_schema WHERE type = 'table'",
            Self::Postgres(_) => {
                "SELECT convert_to(tablename, 'UTF8') FROM pg_tables WHERE schemaname = current_schema"
            }
        });
        names.iter().map(|row| String::from_utf8(row[0].bytes()).unwrap()).collect()
    }

    pub fn rows(&mut self, sql: &str) -> Vec<Vec<Cell>> {
        match self {
            Self::Sqlite(connection) => {
                let mut statement = connection.prepare(sql).unwrap();
                let columns = statement.column_count();
                let cell = |row: &rusqlite::Row, at| match row.get(at)? {
                    Value::Integer(number) => Ok(Cell::Number(number)),
                    _ => row.get(at).map(Cell::Bytes),
                };
                let rows = statement.query_map([], |row| (0..columns).map(|at| cell(row, at)).collect());
                rows.unwrap().map(Result::unwrap).collect()
            }
            Self::Postgres(client) => {
                let cell =
                    |row: &::postgres::Row, at| row.try_get(at).map_or_else(|_| Cell::Bytes(row.get(at)), Cell::Number);
                let rows = client.query(sql, &[]).unwrap();
                rows.iter().map(|row| (0..row.len()).map(|at| cell(row, at)).collect()).collect()
            }
        }
    }

    /// Gives the table exactly these rows, unless a constraint refuses them.
    pub fn fill(&mut self, table: &str, rows: &[Vec<Cell>]) -> bool {
        let literal = |cell: &Cell| match (cell, &*self) {
            (Cell::Number(number), _) => number.to_string(),
            (Cell::Bytes(bytes), Self::Sqlite(_)) => format!("x'{}'", hex::encode(bytes)),
            (Cell::Bytes(bytes), Self::Postgres(_)) => format!("'\\x{}'", hex::encode(bytes)),
        };
        let values: Vec<_> = rows.iter().map(|row| row.iter().map(literal).collect::<Vec<_>>().join(",")).collect();
        let insert = format!("INSERT INTO {table} VALUES ({})", values.join("),("));
        assert!(self.execute(&format!("DELETE FROM {table}")));
        rows.is_empty() || self.execute(&insert)
    }
}

impl Cell {
    pub fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Number(number) => number.to_be_bytes().to_vec(),
            Self::Bytes(bytes) => bytes.clone(),
        }
    }
}
