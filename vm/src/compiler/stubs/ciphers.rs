//! Stubs for AES in the modes ECB, CBC and CTR, which GCM builds on, and for ChaCha20.

use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, KeyInit, KeyIvInit, StreamCipher, StreamCipherSeek,
};
use aes::{Aes128Dec, Aes128Enc, Aes192Dec, Aes192Enc, Aes256Dec, Aes256Enc, Block};
use chacha20::ChaCha20;

use super::{Answer, Nullable, first, part, short_part};
use crate::compiled::transitions::Caller;
use crate::heap::{Obj, SharedSlice};
use crate::model::known::{KnownField, known_classes};

known_classes! {
    AES = "com/sun/crypto/provider/AESCrypt" {
        KEY = "lastKey",
    }
    MODE = "com/sun/crypto/provider/FeedbackCipher" {
        CIPHER = "embeddedCipher",
    }
    CBC = "com/sun/crypto/provider/CipherBlockChaining" {
        CHAINED_BLOCK = "r",
    }
    CTR = "com/sun/crypto/provider/CounterMode" {
        COUNTER = "counter",
        KEY_STREAM = "encryptedCounter",
        USED = "used",
    }
}

pub const ECB_FIELDS: &[&KnownField] = &[&KEY, &CIPHER];
pub const CBC_FIELDS: &[&KnownField] = &[&KEY, &CIPHER, &CHAINED_BLOCK];
pub const CTR_FIELDS: &[&KnownField] = &[&KEY, &CIPHER, &COUNTER, &KEY_STREAM, &USED];

const BLOCK: usize = 16;
/// How many blocks are copied out of the heap at a time.
const PIECE: usize = 64;

/// Encrypts or decrypts each block in place.
type Aes<'k> = &'k dyn Fn(&mut [Block]);

/// Defines a function that expands the key of a mode's cipher for `work`, if that cipher is AES.
macro_rules! with_aes {
    ($name:ident, $apply:ident, $($cipher:ty),*) => {
        fn $name(mode: Obj, work: &mut dyn FnMut(Aes)) -> Option<()> {
            let cipher = mode.get_ref(&CIPHER).filter(|cipher| AES.is(cipher.class()))?;
            let shared = cipher.get_ref(&KEY)?.elements();
            let mut key = [0; 32];
            let key = key.get_mut(..shared.len())?;
            shared.read(0, key);
            $(if let Ok(cipher) = <$cipher>::new_from_slice(key) {
                work(&|blocks| cipher.$apply(blocks));
                return Some(());
            })*
            None
        }
    };
}

with_aes!(encrypting, encrypt_blocks, Aes128Enc, Aes192Enc, Aes256Enc);
with_aes!(decrypting, decrypt_blocks, Aes128Dec, Aes192Dec, Aes256Dec);

/// The input and the output of one call, which are equally long.
#[derive(Clone, Copy)]
struct Texts<'t> {
    input: SharedSlice<'t, u8>,
    output: SharedSlice<'t, u8>,
}

impl<'t> Texts<'t> {
    fn new(
        input: Nullable<'t>,
        from: i32,
        count: i32,
        output: Nullable<'t>,
        to: i32,
    ) -> Option<Self> {
        let texts =
            Self { input: short_part(input, from, count)?, output: part(output, to, count)? };
        // Output that overtakes its input would depend on how much is read at a time.
        let overtakes =
            input?.address() == output?.address() && (from + 1..from + count).contains(&to);
        (!overtakes).then_some(texts)
    }

    fn whole_blocks(self) -> Option<Self> {
        self.input.len().is_multiple_of(BLOCK).then_some(self)
    }

    /// Passes the text from `start` on through `change`. What a last block has beyond the text is not written.
    fn transform(self, start: usize, mut change: impl FnMut(&mut [Block])) {
        let mut buffer = [0; PIECE * BLOCK];
        for offset in (start..self.input.len()).step_by(buffer.len()) {
            let length = buffer.len().min(self.input.len() - offset);
            self.input.read(offset, &mut buffer[..length]);
            change(&mut Block::slice_as_chunks_mut(&mut buffer).0[..length.div_ceil(BLOCK)]);
            self.output.write(offset, &buffer[..length]);
        }
    }
}

fn xor(block: &mut Block, other: &Block) {
    block.iter_mut().zip(other).for_each(|(byte, other)| *byte ^= other);
}

/// Defines the stub for a method that takes input, offset, count, output and offset, and returns the count.
macro_rules! mode_stub {
    ($($name:ident = $function:expr;)*) => {$(
        pub extern "C" fn $name(
            _: Caller,
            mode: Obj,
            input: Nullable,
            from: i32,
            count: i32,
            output: Nullable,
            to: i32,
        ) -> Answer<i32> {
            Answer::of(|| $function(mode, Texts::new(input, from, count, output, to)?).map(|()| count))
        }
    )*};
}

mode_stub! {
    ecb_encrypt = encrypt_separately;
    ecb_decrypt = decrypt_separately;
    cbc_encrypt = encrypt_chained;
    cbc_decrypt = decrypt_chained;
    ctr = apply_counter;
}

fn encrypt_separately(mode: Obj, texts: Texts) -> Option<()> {
    let texts = texts.whole_blocks()?;
    encrypting(mode, &mut |aes| texts.transform(0, aes))
}

fn decrypt_separately(mode: Obj, texts: Texts) -> Option<()> {
    let texts = texts.whole_blocks()?;
    decrypting(mode, &mut |aes| texts.transform(0, aes))
}

fn encrypt_chained(mode: Obj, texts: Texts) -> Option<()> {
    let texts = texts.whole_blocks()?;
    let stored = mode.get_ref(&CHAINED_BLOCK)?.elements();
    let mut previous = Block::from(first::<u8, BLOCK>(stored)?);
    encrypting(mode, &mut |aes| {
        texts.transform(0, |blocks| {
            for block in blocks {
                xor(block, &previous);
                aes(std::slice::from_mut(block));
                previous = *block;
            }
        });
        stored.write(0, &previous);
    })
}

fn decrypt_chained(mode: Obj, texts: Texts) -> Option<()> {
    let texts = texts.whole_blocks()?;
    let stored = mode.get_ref(&CHAINED_BLOCK)?.elements();
    let mut previous = Block::from(first::<u8, BLOCK>(stored)?);
    decrypting(mode, &mut |aes| {
        let mut encrypted = [Block::default(); PIECE];
        texts.transform(0, |blocks| {
            encrypted[..blocks.len()].copy_from_slice(blocks);
            aes(blocks);
            for (block, &original) in blocks.iter_mut().zip(&encrypted) {
                xor(block, &std::mem::replace(&mut previous, original));
            }
        });
        stored.write(0, &previous);
    })
}

/// The mode keeps the key stream's last block, and how much of that has been used.
fn apply_counter(mode: Obj, texts: Texts) -> Option<()> {
    let stored_counter = mode.get_ref(&COUNTER)?.elements();
    let stored_stream = mode.get_ref(&KEY_STREAM)?.elements();
    let mut counter = u128::from_be_bytes(first(stored_counter)?);
    let mut last = Block::from(first::<u8, BLOCK>(stored_stream)?);
    let used = usize::try_from(mode.get::<i32>(&USED)).ok()?;
    let length = texts.input.len();
    // The first bytes take what is left of that block.
    let head = BLOCK.checked_sub(used)?.min(length);
    encrypting(mode, &mut |aes| {
        for (index, byte) in texts.input.iter().take(head).enumerate() {
            texts.output.set(index, byte ^ last[used + index]);
        }
        let mut stream = [Block::default(); PIECE];
        texts.transform(head, |blocks| {
            let stream = &mut stream[..blocks.len()];
            for block in stream.iter_mut() {
                *block = counter.to_be_bytes().into();
                counter = counter.wrapping_add(1);
            }
            aes(stream);
            blocks.iter_mut().zip(&*stream).for_each(|(block, key)| xor(block, key));
            last = stream[stream.len() - 1];
        });
        stored_counter.write(0, &counter.to_be_bytes());
        stored_stream.write(0, &last);
        // A block that is used up counts as 16, and not as 0.
        let used = if head == length { used + head } else { (length - head - 1) % BLOCK + 1 };
        mode.set(&USED, used as i32);
    })
}

/// Writes key stream from a state of RFC 8439, and returns its size. Java takes any number of whole blocks, and eight
/// fill the vector registers. It declines if the counter would wrap around.
pub extern "C" fn chacha20(_: Caller, state: Nullable, stream: Nullable) -> Answer<i32> {
    const STATE: usize = 64;
    const SIZE: usize = 8 * STATE;
    Answer::of(|| {
        let stream = part::<u8>(stream, 0, SIZE as i32)?;
        let state = first::<u8, STATE>(state?.element_bytes()?)?;
        let (key, rest) = state[16..].split_first_chunk::<32>()?;
        let (counter, nonce) = rest.split_first_chunk()?;
        let mut cipher = ChaCha20::new_from_slices(key, nonce).ok()?;
        cipher.try_seek(u64::from(u32::from_le_bytes(*counter)) * STATE as u64).ok()?;
        let mut bytes = [0; SIZE];
        cipher.try_write_keystream(&mut bytes).ok()?;
        stream.write(0, &bytes);
        Some(SIZE as i32)
    })
}
