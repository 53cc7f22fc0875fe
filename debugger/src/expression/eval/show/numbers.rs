//! Formats the digits of a `BigInteger` and a `BigDecimal`.

/// The decimal digits of a magnitude whose most significant word comes first.
pub(super) fn decimal(mut words: Vec<u32>) -> String {
    let mut digits = Vec::new();
    while digits.is_empty() || words.iter().any(|&word| word != 0) {
        let mut remainder = 0;
        for word in &mut words {
            let dividend = remainder << 32 | u64::from(*word);
            *word = (dividend / 10) as u32;
            remainder = dividend % 10;
        }
        digits.push(char::from(b'0' + remainder as u8));
    }
    digits.into_iter().rev().collect()
}

/// By the rules of `BigDecimal.toString`.
pub(super) fn scaled(unscaled: &str, scale: i64) -> String {
    let digits = unscaled.trim_start_matches('-');
    let sign = &unscaled[..unscaled.len() - digits.len()];
    let exponent = digits.len() as i64 - 1 - scale;
    let pointed = |digits: &str, at| match digits.split_at(at) {
        (whole, "") => format!("{sign}{whole}"),
        (whole, fraction) => format!("{sign}{whole}.{fraction}"),
    };
    if scale < 0 || exponent < -6 {
        return format!("{}E{exponent:+}", pointed(digits, 1));
    }
    let padded = format!("{digits:0>width$}", width = scale as usize + 1);
    pointed(&padded, padded.len() - scale as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The examples in the documentation of `BigDecimal.toString`.
    #[test]
    fn a_scale_is_written_as_the_library_specifies() {
        for (unscaled, scale, expected) in [
            ("123", 0, "123"),
            ("-123", 0, "-123"),
            ("123", -1, "1.23E+3"),
            ("123", 1, "12.3"),
            ("123", 5, "0.00123"),
            ("123", 10, "1.23E-8"),
            ("-123", 12, "-1.23E-10"),
        ] {
            assert_eq!(scaled(unscaled, scale), expected);
        }
        assert_eq!(decimal(vec![1, 0, 0]), (1_u128 << 64).to_string());
        assert_eq!(decimal(Vec::new()), "0");
    }
}
