//! The Merkle tree of RFC 6962, section 2.1.

use aws_lc_rs::digest::{Context, SHA256};

use crate::ProofError;

pub type Hash = [u8; 32];

/// The complete subtree over the `1 << level` leaves from `index << level`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub level: u32,
    pub index: u64,
}

/// Reads the hash of a complete subtree from wherever the tree is kept.
pub type Nodes<'a, E> = dyn FnMut(Node) -> Result<Hash, E> + 'a;

/// The right edge of a tree: all that appending to it and computing its root need.
#[derive(Clone, Debug, Default)]
pub struct Frontier {
    size: u64,
    /// One for each set bit of `size`, largest first.
    peaks: Vec<Hash>,
}

impl Frontier {
    pub fn load<E>(size: u64, nodes: &mut Nodes<'_, E>) -> Result<Self, E> {
        Ok(Self { size, peaks: peaks(0, size, nodes)? })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Appends a leaf's hash, and reports each subtree above it that this completes, lowest first.
    pub fn push(&mut self, mut hash: Hash, mut completed: impl FnMut(Node, Hash)) {
        let keep = self.peaks.len() - self.size.trailing_ones() as usize;
        for (level, left) in (1..).zip(self.peaks.drain(keep..).rev()) {
            hash = node_hash(&left, &hash);
            completed(Node { level, index: self.size >> level }, hash);
        }
        self.peaks.push(hash);
        self.size += 1;
    }

    pub fn root(&self) -> Hash {
        join(&self.peaks)
    }
}

pub fn leaf_hash(leaf: &[u8]) -> Hash {
    sha256(&[&[0], leaf])
}

/// The audit path of the leaf at `place`, which must be below `size`.
pub fn inclusion_proof<E>(place: u64, size: u64, nodes: &mut Nodes<'_, E>) -> Result<Vec<Hash>, E> {
    let path = descend(place, size, None).0;
    path.iter().rev().map(|sibling| sibling.hash(nodes)).collect()
}

/// Shows that the tree of `size` leaves extends that of `old_size`, which must be from 1 to `size`.
pub fn consistency_proof<E>(old_size: u64, size: u64, nodes: &mut Nodes<'_, E>) -> Result<Vec<Hash>, E> {
    let (mut path, start) = descend_to_edge(old_size, size);
    if start > 0 {
        path.push(Sibling { start, end: old_size, is_left: true });
    }
    path.iter().rev().map(|sibling| sibling.hash(nodes)).collect()
}

pub fn verify_inclusion(leaf: &Hash, place: u64, size: u64, proof: &[Hash], root: &Hash) -> Result<(), ProofError> {
    let path = descend(place, size, None).0;
    let computed = path.iter().rev().zip(proof).fold(*leaf, |hash, (sibling, other)| sibling.parent(&hash, other));
    (place < size && path.len() == proof.len() && computed == *root).then_some(()).ok_or(ProofError::NotIncluded)
}

/// Each tree is given as its size and root. An empty old tree is refused, since it proves nothing.
pub fn verify_consistency(old: (u64, &Hash), new: (u64, &Hash), proof: &[Hash]) -> Result<(), ProofError> {
    if old.0 == 0 || old.0 > new.0 {
        return Err(ProofError::Inconsistent);
    }
    let (path, start) = descend_to_edge(old.0, new.0);
    let (edge, proof) = if start > 0 { proof.split_first().ok_or(ProofError::Inconsistent)? } else { (old.1, proof) };
    let (mut old_root, mut new_root) = (*edge, *edge);
    for (sibling, other) in path.iter().rev().zip(proof) {
        new_root = sibling.parent(&new_root, other);
        if sibling.is_left {
            old_root = node_hash(other, &old_root);
        }
    }
    let sound = path.len() == proof.len() && old_root == *old.1 && new_root == *new.1;
    sound.then_some(()).ok_or(ProofError::Inconsistent)
}

/// SHA-256 of the parts, one after another.
pub fn sha256(parts: &[&[u8]]) -> Hash {
    let mut context = Context::new(&SHA256);
    parts.iter().for_each(|part| context.update(part));
    let mut hash = [0; 32];
    hash.copy_from_slice(context.finish().as_ref());
    hash
}

/// The leaves `start..end`, beside a path from the root.
struct Sibling {
    start: u64,
    end: u64,
    is_left: bool,
}

impl Sibling {
    fn hash<E>(&self, nodes: &mut Nodes<'_, E>) -> Result<Hash, E> {
        Ok(join(&peaks(self.start, self.end, nodes)?))
    }

    fn parent(&self, on_path: &Hash, own: &Hash) -> Hash {
        if self.is_left { node_hash(own, on_path) } else { node_hash(on_path, own) }
    }
}

/// Walks from the root toward a leaf. Returns the siblings passed, and where the subtree reached starts.
fn descend(place: u64, size: u64, stop_at_end: Option<u64>) -> (Vec<Sibling>, u64) {
    let (mut start, mut end, mut path) = (0, size, Vec::new());
    while end - start > 1 && Some(end) != stop_at_end {
        let middle = start + (1 << (end - start - 1).ilog2());
        if place < middle {
            path.push(Sibling { start: middle, end, is_left: false });
            end = middle;
        } else {
            path.push(Sibling { start, end: middle, is_left: true });
            start = middle;
        }
    }
    (path, start)
}

/// Walks to the largest subtree that ends where the old tree did.
fn descend_to_edge(old_size: u64, size: u64) -> (Vec<Sibling>, u64) {
    descend(old_size.saturating_sub(1), size, Some(old_size))
}

fn peaks<E>(mut start: u64, end: u64, nodes: &mut Nodes<'_, E>) -> Result<Vec<Hash>, E> {
    let mut peaks = Vec::new();
    while start < end {
        let level = (end - start).ilog2();
        peaks.push(nodes(Node { level, index: start >> level })?);
        start += 1 << level;
    }
    Ok(peaks)
}

fn join(peaks: &[Hash]) -> Hash {
    peaks.iter().rev().copied().reduce(|right, left| node_hash(&left, &right)).unwrap_or_else(|| sha256(&[]))
}

fn node_hash(left: &Hash, right: &Hash) -> Hash {
    sha256(&[&[1], left, right])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The RFC's recursive definition.
    fn root_of(leaves: &[Hash]) -> Hash {
        match leaves {
            [] => sha256(&[]),
            [leaf] => *leaf,
            _ => {
                let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
                node_hash(&root_of(left), &root_of(right))
            }
        }
    }

    fn spoiled(proof: &[Hash]) -> Vec<Vec<Hash>> {
        let mut all = vec![[proof, &[[0; 32]]].concat()];
        for at in 0..proof.len() {
            all.push([&proof[..at], &proof[at + 1..]].concat());
            all.push([&proof[..at], &[[7; 32]], &proof[at + 1..]].concat());
        }
        all
    }

    #[test]
    fn every_proof_of_small_trees_verifies_and_no_spoiled_one_does() {
        let leaves: Vec<_> = (0..21u8).map(|n| leaf_hash(&[n])).collect();
        let subtree = |node: Node| root_of(&leaves[(node.index << node.level) as usize..][..1 << node.level]);
        let nodes = &mut |node| Ok::<_, ()>(subtree(node));
        let mut frontier = Frontier::default();
        for size in 1..=leaves.len() as u64 {
            frontier.push(leaves[size as usize - 1], |node, hash| assert_eq!(hash, subtree(node)));
            let root = root_of(&leaves[..size as usize]);
            assert_eq!((frontier.root(), Frontier::load(size, nodes).unwrap().root()), (root, root));
            for (place, leaf) in (0..size).zip(&leaves) {
                let included = |place, proof: &[Hash]| verify_inclusion(leaf, place, size, proof, &root).is_ok();
                let proof = inclusion_proof(place, size, nodes).unwrap();
                assert!(included(place, &proof) && !included(place + 1, &proof));
                assert!(!spoiled(&proof).iter().any(|proof| included(place, proof)));

                let old_root = root_of(&leaves[..=place as usize]);
                let extends = |old, proof: &[Hash]| verify_consistency((place + 1, old), (size, &root), proof).is_ok();
                let proof = consistency_proof(place + 1, size, nodes).unwrap();
                assert!(extends(&old_root, &proof) && !extends(&[7; 32], &proof));
                assert!(!spoiled(&proof).iter().any(|proof| extends(&old_root, proof)));
            }
        }
    }
}
