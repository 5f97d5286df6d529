//! Erlang's `phash2`, for a list of binaries. It is the same on every machine, so a key goes where RabbitMQ sends it.

const GOLDEN_RATIO: u32 = 0x9e37_79b9;
/// Each kind of term is stirred in with a constant of its own.
const BINARY: u32 = GOLDEN_RATIO.wrapping_mul(13);
const END_OF_LIST: u32 = GOLDEN_RATIO.wrapping_mul(2);
const EMPTY_LIST_TAG: u32 = 2;

/// The hash of the binaries that have been added so far.
#[derive(Debug, Default)]
pub struct ListHash(u32);

impl ListHash {
    pub fn add(&mut self, binary: &[u8]) {
        let seed = self.0.wrapping_add(BINARY);
        self.0 = if binary.is_empty() { seed } else { lookup2(binary, seed) };
    }

    /// Of 27 bits, as by default.
    pub fn finish(self) -> u32 {
        mix([END_OF_LIST.wrapping_add(EMPTY_LIST_TAG), END_OF_LIST, self.0])[2] % (1 << 27)
    }
}

/// Bob Jenkins's hash of 1996, which takes three words at a time.
fn lookup2(bytes: &[u8], seed: u32) -> u32 {
    let words = |block: &[u8; 12]| [0, 1, 2].map(|index| u32::from_le_bytes(block.as_chunks().0[index]));
    let absorb = |state: [u32; 3], words: [u32; 3]| mix([0, 1, 2].map(|index| state[index].wrapping_add(words[index])));

    let (blocks, rest) = bytes.as_chunks();
    let state = blocks.iter().map(words).fold([GOLDEN_RATIO, GOLDEN_RATIO, seed], absorb);
    let mut last = [0; 12];
    last[..rest.len()].copy_from_slice(rest);
    let [a, b, c] = words(&last);
    absorb(state, [a, b, (c << 8).wrapping_add(bytes.len() as u32)])[2]
}

fn mix([mut a, mut b, mut c]: [u32; 3]) -> [u32; 3] {
    for (first, second, third) in [(13, 8, 13), (12, 16, 5), (3, 10, 15)] {
        a = a.wrapping_sub(b).wrapping_sub(c) ^ (c >> first);
        b = b.wrapping_sub(c).wrapping_sub(a) ^ (a << second);
        c = c.wrapping_sub(a).wrapping_sub(b) ^ (b >> third);
    }
    [a, b, c]
}

#[cfg(test)]
mod tests {
    use super::ListHash;

    /// The values are from Erlang/OTP 26.
    #[test]
    fn agrees_with_erlang() {
        let known: [(&[&str], u32); 6] = [
            (&[""], 38_220_213),
            (&["a"], 53_691_870),
            (&["eleven.byte"], 87_442_502),
            (&["twelve.bytes"], 127_474_659),
            (&["a.key.of.more.than.twenty-four.bytes"], 126_033_508),
            (&["a", "b"], 3_094_894),
        ];
        for (keys, expected) in known {
            let mut hash = ListHash::default();
            keys.iter().for_each(|key| hash.add(key.as_bytes()));
            assert_eq!(hash.finish(), expected, "{keys:?}");
        }
    }
}
