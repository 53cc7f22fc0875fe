//! The elementary functions of `java.lang.Math`, which every tier takes from the C library.
//!
//! The JDK's code hands them to `StrictMath`. The C library is faster, within the same specification,
//! and far more often agrees with HotSpot in the last digit. But its results depend on its version and on the
//! processor, so a VM that counts ticks takes them from the `libm` crate, which gives the same everywhere.

use crate::config::config;
use crate::model::Method;

/// A math function. A unary one is passed its argument twice.
pub type Function = extern "C" fn(f64, f64) -> f64;

/// What a call from `caller` runs in place of `callee`.
pub fn replacement(caller: &Method, callee: &Method) -> Option<&'static Function> {
    let applies = caller.class().is_boot_class("java/lang/Math")
        && callee.class().is_boot_class("java/lang/StrictMath");
    let [fast, portable]: &[Function; 2] = match callee.name() {
        _ if !applies => return None,
        "sin" => &[sin, portable_sin],
        "cos" => &[cos, portable_cos],
        "tan" => &[tan, portable_tan],
        "exp" => &[exp, portable_exp],
        "log" => &[log, portable_log],
        "pow" => &[pow, portable_pow],
        _ => return None,
    };
    Some(if config().counts_ticks { portable } else { fast })
}

macro_rules! portable {
    ($($name:ident = $function:path;)*) => {$(
        extern "C" fn $name(x: f64, _: f64) -> f64 {
            $function(x)
        }
    )*};
}

portable! {
    portable_sin = libm::sin;
    portable_cos = libm::cos;
    portable_tan = libm::tan;
    portable_exp = libm::exp;
    portable_log = libm::log;
}

extern "C" fn portable_pow(base: f64, exponent: f64) -> f64 {
    java_pow(base, exponent, libm::pow)
}

/// glibc reduces an angle to within about 2^-93, which is many ulps of a result that is close to
/// zero. Such rare results come from `libm`, which reduces exactly.
const NEAR_ZERO: f64 = 1.0 / (1 << 20) as f64;

extern "C" fn sin(x: f64, _: f64) -> f64 {
    let result = x.sin();
    if result.abs() < NEAR_ZERO && x.abs() > 1.0 { libm::sin(x) } else { result }
}

extern "C" fn cos(x: f64, _: f64) -> f64 {
    let result = x.cos();
    if result.abs() < NEAR_ZERO { libm::cos(x) } else { result }
}

extern "C" fn tan(x: f64, _: f64) -> f64 {
    let result = x.tan();
    let is_extreme = !(NEAR_ZERO..1.0 / NEAR_ZERO).contains(&result.abs());
    if is_extreme && x.abs() > 1.0 { libm::tan(x) } else { result }
}

extern "C" fn exp(x: f64, _: f64) -> f64 {
    x.exp()
}

extern "C" fn log(x: f64, _: f64) -> f64 {
    x.ln()
}

extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    java_pow(base, exponent, f64::powf)
}

#[inline(always)]
fn java_pow(base: f64, exponent: f64, c_pow: impl Fn(f64, f64) -> f64) -> f64 {
    match exponent {
        2.0 => base * base,
        // Java specifies NaN here, where C's `pow` returns 1.
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => c_pow(base, exponent),
    }
}
