//! The order in which a function's blocks run.

use super::body::{Body, Exit};

impl Body {
    pub(super) fn successors(&self, block: usize) -> &[(usize, bool)] {
        match &self.blocks[block].exit {
            Exit::Branch { targets, .. } => targets,
            _ => &[],
        }
    }

    /// Lists the blocks in reverse postorder, and marks the target of each back edge.
    pub(super) fn order_blocks(&mut self) {
        let mut is_seen = vec![false; self.blocks.len()];
        let mut is_done = is_seen.clone();
        let mut path = Vec::new();
        if let Some(start) = is_seen.first_mut() {
            *start = true;
            path.push((0, 0));
        }
        while let Some((block, next)) = path.pop() {
            let Some(&(successor, _)) = self.successors(block).get(next) else {
                is_done[block] = true;
                self.order.push(block);
                continue;
            };
            path.push((block, next + 1));
            if std::mem::replace(&mut is_seen[successor], true) {
                self.blocks[successor].starts_loop |= !is_done[successor];
            } else {
                path.push((successor, 0));
            }
        }
        self.order.reverse();
    }
}
