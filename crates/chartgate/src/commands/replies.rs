//! `chartgate replies`: the replies that are remembered for laboratories.

use std::io::Write;

use anyhow::Result;
use chartgate_core::describe_reply;
use chartgate_gateway::RememberedReply;

use super::questions::ReplyArguments;
use super::revisited::print_revisited;
use crate::output::{self, Table};
use crate::store::Globals;

#[derive(clap::Subcommand)]
pub enum Replies {
    /// List them, with how many documents follow each
    List,
    /// Change one. The results of every document that follows it change too
    Change {
        id: u64,
        #[command(flatten)]
        reply: ReplyArguments,
    },
    /// Forget one. Documents that nobody answered for ask again, and their results wait
    Forget { id: u64 },
}

impl Replies {
    pub fn run(&self, globals: &Globals, out: &mut impl Write) -> Result<bool> {
        let (gateway, caller) = (globals.open()?, globals.operator());
        let revisited = match self {
            Self::Change { id, reply } => {
                gateway.documents().change_remembered_reply(&caller, *id, Some(&reply.reply()?))?
            }
            Self::Forget { id } => gateway.documents().change_remembered_reply(&caller, *id, None)?,
            Self::List => {
                let all = gateway.documents().remembered_replies(&caller)?;
                output::list(globals.json, out, &all, "No reply is remembered.", table)?;
                out.flush()?;
                let unfinished: Vec<_> = all.iter().filter(|one| one.outdated > 0).collect();
                for RememberedReply { id, outdated, .. } in &unfinished {
                    let documents = output::count(*outdated as usize, "document");
                    eprintln!(
                        "Reply {id} was changed, but not yet in {documents}. Finish with:  chartgate recheck --apply"
                    );
                }
                return Ok(unfinished.is_empty());
            }
        };
        print_revisited(&revisited, globals.json, out)
    }
}

fn table(all: &[RememberedReply]) -> Table {
    let mut table = Table::new(&["Id", "Laboratory", "About", "Words", "Reply", "By", "When", "Documents"]);
    for one in all {
        let laboratory = one.laboratory.as_deref().unwrap_or("(no document left)");
        let cells: [&str; _] = [
            &one.id.to_string(),
            &one.namespace.as_ref().map_or(laboratory.to_owned(), |namespace| format!("{namespace}: {laboratory}")),
            &output::word(&one.about),
            one.words.as_deref().unwrap_or_default(),
            &one.reply.as_ref().map_or("forgotten".into(), describe_reply),
            &one.by,
            &output::moment(one.at),
            &one.documents.to_string(),
        ];
        table.push(&cells, &[]);
    }
    table
}
