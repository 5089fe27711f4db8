//! Where two wordings of a text differ, so that styles can stay on the words that they were on.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::document::text::is_word_char;

/// Past this, what is left of a huge rewrite is matched coarsely. The text is exact either way.
const DIFF_PATIENCE: Duration = Duration::from_millis(500);

/// Each range of `old` that a range of `new` replaces. Whole words are matched, so that a new word
/// does not pick up letters, and their styles, from an unrelated one.
pub fn changes(old: &[char], new: &[char]) -> Vec<(Range<usize>, Range<usize>)> {
    let ((old_words, old_starts), (new_words, new_starts)) = (words(old), words(new));
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    let operations =
        capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, deadline);
    let mut changes = Vec::new();
    let (mut old_word, mut new_word) = (0, 0);
    for operation in operations {
        let (from, to) = (old_starts[old_word], new_starts[new_word]);
        old_word += operation.old_range().len();
        new_word += operation.new_range().len();
        if operation.tag() != DiffTag::Equal {
            changes.push((from..old_starts[old_word], to..new_starts[new_word]));
        }
    }
    changes
}

/// The words and the single characters between them, and where each starts and the last one ends.
fn words(text: &[char]) -> (Vec<&[char]>, Vec<usize>) {
    let words: Vec<_> = text.chunk_by(|&a, &b| is_word_char(a) && is_word_char(b)).collect();
    let mut starts = vec![0];
    for word in &words {
        starts.push(starts[starts.len() - 1] + word.len());
    }
    (words, starts)
}
