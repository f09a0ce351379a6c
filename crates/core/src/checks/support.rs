//! Holds a write that nothing vouches for, and notes what limits an admitted one: no date, or an unconfirmed scan.

use super::CheckOutput;
use crate::candidate::TrustLevel;
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Kind, codes};

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    let repeats = matches!(placement, Placement::Repeats(_));
    let explained = case.candidate.findings.iter().any(|finding| finding.blocks()) && support.write.document.is_some();
    match case.candidate.trust {
        TrustLevel::OwnExport if repeats => {}
        TrustLevel::OwnExport => {
            found.findings.push(codes::UNSUPPORTED.says("it is this store's own export, which vouches for nothing"))
        }
        TrustLevel::Unproved if explained => {}
        TrustLevel::Unproved => {
            found.findings.push(codes::UNSUPPORTED.says("it is untrusted, and no document proves it"))
        }
        _ if repeats => {}
        _ => {
            if support.write.kind() == Kind::Lab && support.write.content.date().is_none() {
                found
                    .findings
                    .push(codes::UNDATED.says("it has no collection date, so it is in no trend").on("collected"));
            }
            if support.is_unconfirmed_scan() {
                found
                    .findings
                    .push(codes::SCANNED.says("it was read by OCR, so it is for display until a person confirms it"));
            }
        }
    }
}
