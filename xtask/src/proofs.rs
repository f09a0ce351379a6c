//! Checks the ledger against published vectors, and has another implementation verify a store's proofs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use chartgate_ledger::merkle::{Frontier, verify_consistency, verify_inclusion};
use chartgate_ledger::{Hash, VerifierKey, leaf_hash, sha256};
use chartgate_store::testing::Scratch;
use chartgate_store::{Append, Scope};
use serde_json::Value;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with roots.json, inclusion.json, consistency.json and signed-note.json
    vectors: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(folder) = args.vectors {
        vectors(&folder)?;
    }
    foreign_verifier()
}

fn vectors(folder: &Path) -> Result<()> {
    let read = |name: &str| -> Result<Value> {
        let path = folder.join(name);
        Ok(serde_json::from_slice(&std::fs::read(&path).with_context(|| path.display().to_string())?)?)
    };
    let roots = read("roots.json")?;
    let mut frontier = Frontier::default();
    let mut computed = vec![hex::encode(frontier.root())];
    for leaf in roots["leaves_hex"].as_array().context("roots.json has no leaves")? {
        frontier.push(leaf_hash(&hex::decode(text(leaf)?)?), |_, _| {});
        computed.push(hex::encode(frontier.root()));
    }
    ensure!(roots["root_hex_by_tree_size"] == Value::from(computed), "the roots differ");

    let inclusion = cases(&read("inclusion.json")?, |case, proof| {
        let (place, size) = (case["leafIdx"].as_u64()?, case["treeSize"].as_u64()?);
        verify_inclusion(&hash(&case["leafHash"])?, place, size, proof, &hash(&case["root"])?).ok()
    })?;
    let consistency = cases(&read("consistency.json")?, |case, proof| {
        let (old, new) = (case["size1"].as_u64()?, case["size2"].as_u64()?);
        // Some cases have short placeholders for roots. Hashing those keeps which of them are equal.
        let root = |name| hash(&case[name]).or_else(|| Some(sha256(&[case[name].as_str()?.as_bytes()])));
        verify_consistency((old, &root("root1")?), (new, &root("root2")?), proof).ok()
    })?;
    let note = read("signed-note.json")?;
    text(&note["verifier_key"])?.parse::<VerifierKey>()?.open(text(&note["note"])?)?;
    println!(
        "vectors: {} roots, {inclusion} inclusion, {consistency} consistency and 1 note pass",
        frontier.size() + 1
    );
    Ok(())
}

fn cases(cases: &Value, verify: impl Fn(&Value, &[Hash]) -> Option<()>) -> Result<usize> {
    let cases = cases.as_array().filter(|cases| !cases.is_empty()).context("no cases")?;
    for case in cases {
        let proof: Option<Vec<_>> = case["proof"].as_array().into_iter().flatten().map(hash).collect();
        let refused = proof.and_then(|proof| verify(case, &proof)).is_none();
        ensure!(case["wantErr"] == refused, "case {} has the wrong outcome", case["name"]);
    }
    Ok(cases.len())
}

/// A hash of another length cannot even be handed to the verifier, which counts as refusing it.
fn hash(value: &Value) -> Option<Hash> {
    BASE64.decode(value.as_str()?).ok()?.try_into().ok()
}

fn text(value: &Value) -> Result<&str> {
    value.as_str().context("a string is missing")
}

/// Cloudflare's `signed_note` and `tlog_tiles` check every checkpoint and proof of a growing store.
fn foreign_verifier() -> Result<()> {
    let scratch = Scratch::new()?;
    let store = scratch.open()?;
    let verifier = signed_note::StandardVerifier::new(&store.verifier_key())?;
    let verifiers = signed_note::VerifierList::new(vec![Box::new(verifier)]);
    let open = |note: &str| -> Result<(u64, tlog_tiles::Hash)> {
        let note = signed_note::Note::from_bytes(note.as_bytes())?;
        note.verify(&verifiers)?;
        let checkpoint = tlog_tiles::Checkpoint::from_bytes(note.text()).map_err(|error| anyhow!("{error}"))?;
        Ok((checkpoint.size(), *checkpoint.hash()))
    };
    let foreign = |proof: &[Hash]| proof.iter().copied().map(tlog_tiles::Hash).collect::<Vec<_>>();

    let (mut earlier, mut ids, mut receipts, mut extensions) = (Vec::new(), Vec::new(), 0, 0);
    for count in [1, 1, 5, 25, 1, 31, 100, 93] {
        let entry = Append { scope: Scope::SYSTEM, at_micros: 0, action: 1, body: b"entry", add: &[], remove: &[] };
        ids.extend(store.write(|txn| (0..count).map(|_| txn.append(entry)).collect::<Result<Vec<_>, _>>())?);
        earlier.push(open(&store.checkpoint()?)?);
        for id in &ids {
            let receipt = store.receipt(*id)?.context("an entry has no receipt")?;
            let ((size, root), proof) = (open(&receipt.checkpoint)?, foreign(&receipt.proof));
            let check =
                |leaf| tlog_tiles::check_record(&proof, size, root, receipt.place, tlog_tiles::record_hash(leaf));
            check(&receipt.leaf)?;
            ensure!(check(b"another leaf").is_err(), "the other verifier accepts anything");
            receipts += 1;
        }
        for (old_size, old_root) in &earlier {
            let consistency = store.consistency(*old_size)?;
            let (size, root) = open(&consistency.checkpoint)?;
            tlog_tiles::check_tree(&foreign(&consistency.proof), size, root, *old_size, *old_root)?;
            extensions += 1;
        }
    }
    println!("tlog_tiles and signed_note verify {receipts} receipts and {extensions} consistency proofs");
    Ok(())
}
