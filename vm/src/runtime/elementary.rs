//! The elementary functions of `java.lang.Math`, which every tier takes from the C library.
//!
//! The JDK's code hands them to `StrictMath`. The C library is faster, within the same specification,
//! and far more often agrees with HotSpot in the last digit.

use crate::model::Method;

/// A math function. A unary one is passed its argument twice.
pub type Function = extern "C" fn(f64, f64) -> f64;

/// What a call from `caller` runs in place of `callee`.
pub fn replacement(caller: &Method, callee: &Method) -> Option<&'static Function> {
    let applies = caller.class().is_boot_class("java/lang/Math")
        && callee.class().is_boot_class("java/lang/StrictMath");
    match callee.name() {
        _ if !applies => None,
        "sin" => Some(&(sin as Function)),
        "cos" => Some(&(cos as Function)),
        "tan" => Some(&(tan as Function)),
        "exp" => Some(&(exp as Function)),
        "log" => Some(&(log as Function)),
        "pow" => Some(&(pow as Function)),
        _ => None,
    }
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
    match exponent {
        2.0 => base * base,
        // Java specifies NaN here, where C's `pow` returns 1.
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}
