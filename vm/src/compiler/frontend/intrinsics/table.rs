//! Every intrinsic, by the boot class, the name and the whole descriptor of its method.
//!
//! To add one, add a row. `javap -s -p` prints the descriptor.
//!
//! - `unary` and `binary` are pure IR: a closure from the arguments to the result.
//! - `custom` is IR that needs the graph builder. It may decline, and then the method's next row is tried.
//! - `stubN` calls a Rust function in `compiler::stubs`, for a method with N arguments, the receiver
//!   included. The table does not compile unless the function's types fit the descriptor.
//!
//! `.reading` lists the fields that a stub uses, and `.reaching` the classes whose code it replaces as well.
//! `.only_if` puts a condition on a row. One whose result can differ from the method's needs `.unless_ticking()`.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};

use super::row::{
    Row, access, binary, custom, strict_math, stub0, stub1, stub2, stub3, stub4, stub5, stub6,
    stub7, stub8, unary,
};
use super::unsafe_access::Operation;
use super::{array_copy, objects, unsafe_access};
use crate::compiler::ir::target::can_round;
use crate::compiler::lower::heap::identity_hash;
use crate::compiler::stubs::{
    arrays, base64, checksums, ciphers, clock, digests, numbers, reflection, text, threads,
};
use crate::model::Method;
use crate::model::known::{KnownClass, known_classes};

/// The descriptor of an access through `Unsafe`, from what follows its object and its offset.
macro_rules! at_offset {
    ($($rest:literal),*) => { concat!("(Ljava/lang/Object;J", $($rest),*) };
}

/// The rows for the loads and stores of one type, given its name in methods and its descriptor.
#[rustfmt::skip]
macro_rules! accesses {
    ($name:literal, $type:literal) => { &[
        access(concat!("get", $name), at_offset!(")", $type), Operation::Get),
        access(concat!("get", $name, "Volatile"), at_offset!(")", $type), Operation::GetVolatile),
        access(concat!("put", $name), at_offset!($type, ")V"), Operation::Put),
        access(concat!("put", $name, "Opaque"), at_offset!($type, ")V"), Operation::PutRelease),
        access(concat!("put", $name, "Release"), at_offset!($type, ")V"), Operation::PutRelease),
        access(concat!("put", $name, "Volatile"), at_offset!($type, ")V"), Operation::PutVolatile),
    ] };
}

#[rustfmt::skip]
macro_rules! unaligned_accesses {
    ($name:literal, $type:literal) => { &[
        access(concat!("get", $name, "Unaligned"), at_offset!(")", $type), Operation::Get),
        access(concat!("put", $name, "Unaligned"), at_offset!($type, ")V"), Operation::Put),
    ] };
}

#[rustfmt::skip]
macro_rules! atomic_accesses {
    ($name:literal, $type:literal) => { &[
        access(concat!("compareAndSet", $name), at_offset!($type, $type, ")Z"), Operation::CompareAndSet),
        access(concat!("compareAndExchange", $name), at_offset!($type, $type, ")", $type), Operation::CompareAndExchange),
        access(concat!("getAndSet", $name), at_offset!($type, ")", $type), Operation::GetAndSet),
    ] };
}

pub const UNSAFE: &str = "jdk/internal/misc/Unsafe";

known_classes! {
    INT_VIEW = "java/lang/invoke/VarHandleByteArrayAsInts$ArrayHandle" {}
    LONG_VIEW = "java/lang/invoke/VarHandleByteArrayAsLongs$ArrayHandle" {}
}

/// The handles through which Java code reads an array of bytes by the word.
const VIEWS: &[&KnownClass] = &[&INT_VIEW, &LONG_VIEW];
const AES: &[&KnownClass] = &[&ciphers::AES, &INT_VIEW, &LONG_VIEW];

#[rustfmt::skip]
pub const INTRINSICS: &[(&str, &[Row])] = &[
    ("com/sun/crypto/provider/ChaCha20Cipher", &[
        stub2("implChaCha20Block", "([I[B)I", ciphers::chacha20).reaching(VIEWS),
    ]),
    ("com/sun/crypto/provider/CipherBlockChaining", &[
        stub6("implDecrypt", "([BII[BI)I", ciphers::cbc_decrypt).reaching(AES).reading(ciphers::CBC_FIELDS),
        stub6("implEncrypt", "([BII[BI)I", ciphers::cbc_encrypt).reaching(AES).reading(ciphers::CBC_FIELDS),
    ]),
    ("com/sun/crypto/provider/CounterMode", &[
        stub6("implCrypt", "([BII[BI)I", ciphers::ctr).reaching(AES).reading(ciphers::CTR_FIELDS),
    ]),
    ("com/sun/crypto/provider/ElectronicCodeBook", &[
        stub6("implECBDecrypt", "([BII[BI)I", ciphers::ecb_decrypt).reaching(AES).reading(ciphers::ECB_FIELDS),
        stub6("implECBEncrypt", "([BII[BI)I", ciphers::ecb_encrypt).reaching(AES).reading(ciphers::ECB_FIELDS),
    ]),
    ("com/sun/crypto/provider/GHASH", &[
        stub5("processBlocks", "([BII[J[J)V", digests::ghash).reaching(VIEWS),
    ]),
    ("java/lang/Class", &[
        custom("cast", "(Ljava/lang/Object;)Ljava/lang/Object;", objects::cast),
        stub1("getModifiers", "()I", reflection::modifiers).only_if(Method::is_native),
        stub1("getSuperclass", "()Ljava/lang/Class;", reflection::superclass),
        custom("isArray", "()Z", objects::is_array),
        stub1("isArray", "()Z", reflection::is_array),
        stub2("isAssignableFrom", "(Ljava/lang/Class;)Z", reflection::is_assignable_from),
        custom("isInstance", "(Ljava/lang/Object;)Z", objects::is_instance),
        stub2("isInstance", "(Ljava/lang/Object;)Z", reflection::is_instance),
        custom("isInterface", "()Z", objects::is_interface),
        stub1("isInterface", "()Z", reflection::is_interface),
        custom("isPrimitive", "()Z", objects::is_primitive),
        stub1("isPrimitive", "()Z", reflection::is_primitive),
    ]),
    ("java/lang/Double", &[
        unary("doubleToRawLongBits", "(D)J", |ir, x| ir.reinterpret(x, I64)),
        unary("longBitsToDouble", "(J)D", |ir, x| ir.reinterpret(x, F64)),
    ]),
    ("java/lang/Float", &[
        unary("floatToRawIntBits", "(F)I", |ir, x| ir.reinterpret(x, I32)),
        unary("intBitsToFloat", "(I)F", |ir, x| ir.reinterpret(x, F32)),
    ]),
    ("java/lang/Integer", &[
        unary("bitCount", "(I)I", |ir, x| ir.ins().popcnt(x)),
        unary("numberOfLeadingZeros", "(I)I", |ir, x| ir.ins().clz(x)),
        unary("numberOfTrailingZeros", "(I)I", |ir, x| ir.ins().ctz(x)),
        unary("reverseBytes", "(I)I", |ir, x| ir.ins().bswap(x)),
    ]),
    ("java/lang/Long", &[
        unary("bitCount", "(J)I", |ir, x| {
            let count = ir.ins().popcnt(x);
            ir.convert(count, I32)
        }),
        unary("numberOfLeadingZeros", "(J)I", |ir, x| {
            let count = ir.ins().clz(x);
            ir.convert(count, I32)
        }),
        unary("numberOfTrailingZeros", "(J)I", |ir, x| {
            let count = ir.ins().ctz(x);
            ir.convert(count, I32)
        }),
        unary("reverseBytes", "(J)J", |ir, x| ir.ins().bswap(x)),
    ]),
    // The instructions for `abs`, `max` and `min` may give another NaN than the bytecode does.
    ("java/lang/Math", &[
        unary("abs", "(I)I", |ir, x| ir.ins().iabs(x)),
        unary("abs", "(J)J", |ir, x| ir.ins().iabs(x)),
        unary("abs", "(F)F", |ir, x| ir.ins().fabs(x)).unless_ticking(),
        unary("abs", "(D)D", |ir, x| ir.ins().fabs(x)).unless_ticking(),
        unary("ceil", "(D)D", |ir, x| ir.ins().ceil(x)).only_if(|_| can_round()),
        unary("floor", "(D)D", |ir, x| ir.ins().floor(x)).only_if(|_| can_round()),
        stub3("fma", "(FFF)F", numbers::fused_float),
        stub3("fma", "(DDD)D", numbers::fused_double),
        binary("max", "(II)I", |ir, x, y| ir.ins().smax(x, y)),
        binary("max", "(JJ)J", |ir, x, y| ir.ins().smax(x, y)),
        binary("max", "(FF)F", |ir, x, y| ir.ins().fmax(x, y)).unless_ticking(),
        binary("max", "(DD)D", |ir, x, y| ir.ins().fmax(x, y)).unless_ticking(),
        binary("min", "(II)I", |ir, x, y| ir.ins().smin(x, y)),
        binary("min", "(JJ)J", |ir, x, y| ir.ins().smin(x, y)),
        binary("min", "(FF)F", |ir, x, y| ir.ins().fmin(x, y)).unless_ticking(),
        binary("min", "(DD)D", |ir, x, y| ir.ins().fmin(x, y)).unless_ticking(),
        binary("multiplyHigh", "(JJ)J", |ir, x, y| ir.ins().smulhi(x, y)),
        unary("rint", "(D)D", |ir, x| ir.ins().nearest(x)).only_if(|_| can_round()),
        unary("sqrt", "(D)D", |ir, x| ir.ins().sqrt(x)),
    ]),
    ("java/lang/Object", &[
        stub1("clone", "()Ljava/lang/Object;", reflection::clone),
        custom("getClass", "()Ljava/lang/Class;", objects::get_class),
        unary("hashCode", "()I", identity_hash),
    ]),
    ("java/lang/StrictMath", &[
        strict_math("IEEEremainder", "(DD)D"),
        strict_math("acos", "(D)D"),
        strict_math("asin", "(D)D"),
        strict_math("atan", "(D)D"),
        strict_math("atan2", "(DD)D"),
        strict_math("cos", "(D)D"),
        strict_math("cosh", "(D)D"),
        strict_math("expm1", "(D)D"),
        strict_math("log", "(D)D"),
        strict_math("log10", "(D)D"),
        strict_math("log1p", "(D)D"),
        strict_math("sin", "(D)D"),
        strict_math("sinh", "(D)D"),
        unary("sqrt", "(D)D", |ir, x| ir.ins().sqrt(x)),
        strict_math("tan", "(D)D"),
        strict_math("tanh", "(D)D"),
    ]),
    ("java/lang/StringCoding", &[
        stub3("countPositives", "([BII)I", text::count_positives),
        stub3("hasNegatives", "([BII)Z", text::has_negatives),
        stub5("implEncodeAsciiArray", "([CI[BII)I", text::narrow::<0x7F, true>),
    ]),
    ("java/lang/StringLatin1", &[
        custom("charAt", "([BI)C", objects::latin1_char_at),
        stub2("compareTo", "([B[B)I", text::compare),
        stub2("equals", "([B[B)Z", text::equals),
        stub1("hashCode", "([B)I", text::hash),
        stub5("indexOf", "([BI[BII)I", text::index_of),
        stub4("indexOfChar", "([BIII)I", text::index_of_char),
        stub5("inflate", "([BI[CII)V", text::inflate),
    ]),
    ("java/lang/StringUTF16", &[
        stub5("compress", "([CI[BII)I", text::narrow::<0xFF, false>),
        stub2("equals", "([B[B)Z", text::equals),
    ]),
    ("java/lang/System", &[
        custom("arraycopy", "(Ljava/lang/Object;ILjava/lang/Object;II)V", array_copy::emit),
        stub0("currentTimeMillis", "()J", clock::current_time_millis).unless_ticking(),
        unary("identityHashCode", "(Ljava/lang/Object;)I", identity_hash),
        stub0("nanoTime", "()J", clock::nano_time).unless_ticking(),
    ]),
    ("java/lang/Thread", &[
        stub0("currentCarrierThread", "()Ljava/lang/Thread;", threads::carrier),
        custom("currentThread", "()Ljava/lang/Thread;", objects::current_thread),
        custom("ensureMaterializedForStackWalk", "(Ljava/lang/Object;)V", objects::nothing),
        // A loop that spins must go on reading memory.
        custom("onSpinWait", "()V", unsafe_access::compiler_barrier),
        stub0("scopedValueCache", "()[Ljava/lang/Object;", threads::scoped_value_cache),
        stub2("setCurrentThread", "(Ljava/lang/Thread;)V", threads::set_current),
        stub1("setScopedValueCache", "([Ljava/lang/Object;)V", threads::set_scoped_value_cache),
    ]),
    ("java/lang/VirtualThread", &[
        custom("notifyJvmtiDisableSuspend", "(Z)V", objects::nothing),
        custom("notifyJvmtiHideFrames", "(Z)V", objects::nothing),
        custom("notifyJvmtiMount", "(Z)V", objects::nothing),
        custom("notifyJvmtiUnmount", "(Z)V", objects::nothing),
    ]),
    ("java/lang/invoke/MethodHandleImpl", &[
        // Its counts are for HotSpot's compiler. This one has a profile of its own.
        binary("profileBoolean", "(Z[I)Z", |_, result, _| result).unless_ticking(),
    ]),
    ("java/lang/ref/PhantomReference", &[
        custom("refersTo0", "(Ljava/lang/Object;)Z", objects::refers_to),
    ]),
    ("java/lang/ref/Reference", &[
        custom("refersTo0", "(Ljava/lang/Object;)Z", objects::refers_to),
    ]),
    ("java/lang/reflect/Array", &[
        stub1("getLength", "(Ljava/lang/Object;)I", reflection::array_length),
        stub2("newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;", reflection::new_array),
    ]),
    ("java/math/BigInteger", &[
        stub6("implMontgomeryMultiply", "([I[I[IIJ[I)[I", numbers::montgomery_multiply),
        stub5("implMontgomerySquare", "([I[IIJ[I)[I", numbers::montgomery_square),
        stub5("implMultiplyToLen", "([II[II[I)[I", numbers::multiply),
        stub4("implSquareToLen", "([II[II)[I", numbers::square),
    ]),
    ("java/util/Arrays", &[
        stub2("fill", "([ZZ)V", arrays::fill::<i8>),
        stub2("fill", "([BB)V", arrays::fill::<i8>),
        stub2("fill", "([CC)V", arrays::fill::<i16>),
        stub2("fill", "([SS)V", arrays::fill::<i16>),
        stub2("fill", "([II)V", arrays::fill::<i32>),
        stub2("fill", "([JJ)V", arrays::fill::<i64>),
    ]),
    ("java/util/Base64$Decoder", &[
        stub8("decodeBlock", "([BII[BIZZ)I", base64::decode),
    ]),
    ("java/util/Base64$Encoder", &[
        stub7("encodeBlock", "([BII[BIZ)V", base64::encode),
    ]),
    ("java/util/zip/Adler32", &[
        stub4("updateBytes", "(I[BII)I", checksums::adler32),
    ]),
    ("java/util/zip/CRC32", &[
        stub2("update", "(II)I", checksums::crc32_of_byte),
        stub4("updateBytes0", "(I[BII)I", checksums::crc32),
    ]),
    ("java/util/zip/CRC32C", &[
        stub4("updateBytes", "(I[BII)I", checksums::crc32c),
    ]),
    (UNSAFE, &[
        custom("allocateInstance", "(Ljava/lang/Class;)Ljava/lang/Object;", objects::allocate_instance),
        custom("copyMemory0", at_offset!("Ljava/lang/Object;JJ)V"), array_copy::copy_memory),
        custom("fullFence", "()V", unsafe_access::full_fence),
        access("getAndAddInt", "(Ljava/lang/Object;JI)I", Operation::GetAndAdd),
        access("getAndAddLong", "(Ljava/lang/Object;JJ)J", Operation::GetAndAdd),
        custom("loadFence", "()V", unsafe_access::compiler_barrier),
        custom("storeFence", "()V", unsafe_access::compiler_barrier),
        custom("storeStoreFence", "()V", unsafe_access::compiler_barrier),
    ]),
    (UNSAFE, accesses!("Byte", "B")),
    (UNSAFE, accesses!("Char", "C")),
    (UNSAFE, accesses!("Short", "S")),
    (UNSAFE, accesses!("Int", "I")),
    (UNSAFE, accesses!("Long", "J")),
    (UNSAFE, accesses!("Float", "F")),
    (UNSAFE, accesses!("Double", "D")),
    (UNSAFE, accesses!("Reference", "Ljava/lang/Object;")),
    (UNSAFE, unaligned_accesses!("Char", "C")),
    (UNSAFE, unaligned_accesses!("Short", "S")),
    (UNSAFE, unaligned_accesses!("Int", "I")),
    (UNSAFE, unaligned_accesses!("Long", "J")),
    (UNSAFE, atomic_accesses!("Int", "I")),
    (UNSAFE, atomic_accesses!("Long", "J")),
    (UNSAFE, atomic_accesses!("Reference", "Ljava/lang/Object;")),
    ("jdk/internal/reflect/Reflection", &[
        custom("getCallerClass", "()Ljava/lang/Class;", objects::caller_class),
    ]),
    ("jdk/internal/util/ArraysSupport", &[
        stub6("vectorizedMismatch", "(Ljava/lang/Object;JLjava/lang/Object;JII)I", arrays::mismatch),
    ]),
    ("jdk/internal/vm/Continuation", &[
        stub0("pin", "()V", threads::pin),
        stub0("unpin", "()V", threads::unpin),
    ]),
    ("sun/nio/cs/ISO_8859_1$Encoder", &[
        stub5("implEncodeISOArray", "([CI[BII)I", text::narrow::<0xFF, true>),
    ]),
    ("sun/security/provider/MD5", &[
        stub3("implCompress0", "([BI)V", digests::md5).reaching(VIEWS).reading(digests::MD5_FIELDS),
    ]),
    ("sun/security/provider/SHA", &[
        stub3("implCompress0", "([BI)V", digests::sha1).reaching(VIEWS).reading(digests::SHA1_FIELDS),
    ]),
    ("sun/security/provider/SHA2", &[
        stub3("implCompress0", "([BI)V", digests::sha256).reaching(VIEWS).reading(digests::SHA256_FIELDS),
    ]),
    ("sun/security/provider/SHA5", &[
        stub3("implCompress0", "([BI)V", digests::sha512).reaching(VIEWS).reading(digests::SHA512_FIELDS),
    ]),
];
