//! Statements that wait for a transaction's next round trip. Inserts in a row become one statement.

use std::collections::BTreeMap;

use tokio_postgres::types::ToSql;

use crate::db::session::{Value, on_conflict, signed};

const BYTES_MAX: usize = 4 << 20;
const STATEMENTS_MAX: usize = 256;

pub(super) type Parameter = Box<dyn ToSql + Send + Sync>;

pub(super) struct Statement {
    pub sql: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Default)]
pub(super) struct Pending {
    statements: Vec<Statement>,
    /// They follow the statements.
    inserts: BTreeMap<&'static str, Columns>,
    bytes: usize,
}

/// Rows as one array for each column.
#[derive(Default)]
struct Columns(Vec<Column>);

enum Column {
    Numbers(Vec<i64>),
    Bytes(Vec<Vec<u8>>),
}

impl Statement {
    pub fn new(sql: &str, parameters: &[Value<'_>]) -> Self {
        let owned = |value: &Value<'_>| -> Parameter {
            match *value {
                Value::Number(number) => Box::new(signed(number)),
                Value::Bytes(bytes) => Box::new(bytes.to_vec()),
            }
        };
        Self { sql: sql.to_owned(), parameters: parameters.iter().map(owned).collect() }
    }

    /// A query that runs `sql` for each `width` of the parameters. The offset keeps it a lookup for each.
    pub fn for_each(sql: &str, width: usize, parameters: &[Value<'_>]) -> Self {
        let (mut columns, mut arrays) = (Columns::default(), Vec::new());
        columns.extend(width, parameters);
        let names = Vec::from_iter((1..=width).map(|column| format!("p{column}"))).join(", ");
        let (rows, sql) = (columns.rows(&mut arrays), sql.replace('$', "p"));
        let sql = format!("SELECT found.* FROM ({rows}) AS wanted ({names}), LATERAL ({sql} OFFSET 0) AS found");
        Self { sql, parameters: arrays }
    }
}

impl Pending {
    pub fn push(&mut self, statement: Statement, bytes: usize) {
        self.end_inserts();
        self.statements.push(statement);
        self.bytes += bytes;
    }

    pub fn insert(&mut self, table: &'static str, width: usize, values: &[Value<'_>]) {
        self.inserts.entry(table).or_default().extend(width, values);
        self.bytes += values.iter().map(Value::bytes).sum::<usize>();
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= BYTES_MAX || self.statements.len() >= STATEMENTS_MAX
    }

    pub fn take(&mut self) -> Vec<Statement> {
        self.end_inserts();
        std::mem::take(self).statements
    }

    /// Makes one statement of the inserts, with all but the last as `WITH` clauses.
    fn end_inserts(&mut self) {
        let Some((table, columns)) = self.inserts.pop_last() else { return };
        let mut parameters = Vec::new();
        let mut sql = columns.insert(table, &mut parameters);
        let clause =
            |(table, columns): (_, Columns)| format!("new_{table} AS ({})", columns.insert(table, &mut parameters));
        let clauses = Vec::from_iter(std::mem::take(&mut self.inserts).into_iter().map(clause));
        if !clauses.is_empty() {
            sql = format!("WITH {} {sql}", clauses.join(", "));
        }
        self.statements.push(Statement { sql, parameters });
    }
}

impl Columns {
    fn extend(&mut self, width: usize, values: &[Value<'_>]) {
        for (at, value) in values.iter().enumerate() {
            match (self.0.get_mut(at % width), *value) {
                (Some(Column::Numbers(column)), Value::Number(number)) => column.push(signed(number)),
                (Some(Column::Bytes(column)), Value::Bytes(bytes)) => column.push(bytes.to_vec()),
                (_, Value::Number(number)) => self.0.push(Column::Numbers(vec![signed(number)])),
                (_, Value::Bytes(bytes)) => self.0.push(Column::Bytes(vec![bytes.to_vec()])),
            }
        }
    }

    fn insert(self, table: &str, parameters: &mut Vec<Parameter>) -> String {
        format!("INSERT INTO {table} {} {}", self.rows(parameters), on_conflict(table))
    }

    /// Adds the arrays to `parameters`, and gives the query that turns them back into rows. In `FROM`, `unnest` would
    /// copy them all once more.
    fn rows(self, parameters: &mut Vec<Parameter>) -> String {
        let arrays = self.0.into_iter().map(|column| {
            let (array, kind): (Parameter, _) = match column {
                Column::Numbers(numbers) => (Box::new(numbers), "bigint"),
                Column::Bytes(bytes) => (Box::new(bytes), "bytea"),
            };
            parameters.push(array);
            format!("unnest(${}::{kind}[])", parameters.len())
        });
        format!("SELECT {}", Vec::from_iter(arrays).join(", "))
    }
}
