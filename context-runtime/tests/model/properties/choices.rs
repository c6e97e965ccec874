//! The random choices behind a program, and how to make a failing program smaller.
//!
//! Any list of choices gives a valid program, and zero is always the simplest choice. So shrinking
//! edits the list, and needs to know nothing of programs.

/// Far more than most programs use. After the last one, every choice is zero.
const LENGTH: usize = 1000;

pub fn from_seed(seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..LENGTH).map(|_| random.u8(..)).collect()
}

pub fn shrink(mut choices: Vec<u8>, fails: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    loop {
        let before = choices.clone();
        for width in [256, 64, 16, 8, 6, 5, 4, 3, 2, 1] {
            for start in (0..choices.len()).step_by(1 + width / 8).rev() {
                let span = start..choices.len().min(start + width);
                let (mut shorter, mut zeroed) = (choices.clone(), choices.clone());
                shorter.drain(span.clone());
                zeroed[span].fill(0);
                if let Some(smaller) =
                    [shorter, zeroed].into_iter().find(|it| *it != choices && fails(it))
                {
                    choices = smaller;
                }
            }
        }
        if choices == before {
            return choices;
        }
    }
}
