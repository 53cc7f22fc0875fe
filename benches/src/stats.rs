//! The two averages that the tables use. Neither exists for no values.

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_value_or_between_the_middle_two() {
        assert_eq!(median([]), None);
        assert_eq!(median([7.0]), Some(7.0));
        assert_eq!(median([900.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median([4.0, 900.0, 1.0, 2.0]), Some(3.0));
    }

    #[test]
    fn the_geometric_mean_lets_inverse_ratios_cancel() {
        assert_eq!(geometric_mean([]), None);
        assert!((geometric_mean([0.25, 4.0]).unwrap() - 1.0).abs() < 1e-12);
        assert!((geometric_mean([1.0, 3.0, 9.0]).unwrap() - 3.0).abs() < 1e-12);
    }
}
