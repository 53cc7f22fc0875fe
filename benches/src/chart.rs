//! Draws the speed ratios and the debugging slowdowns as an SVG.
//!
//! Every figure is a factor, so the axes are logarithmic and the bars grow from 1. There is no
//! background, and the colours are middle tones that show on light and on dark pages.

use crate::Pair;
use crate::report::{Quantity, Table, times};

const WIDTH: f64 = 760.0;
const MARGIN: f64 = 16.0;
const LABELS_END: f64 = 160.0;
const AXIS_START: f64 = 215.0;
const AXIS_END: f64 = 700.0;
const BAR: f64 = 14.0;
const ROW_GAP: f64 = 8.0;
const INK: &str = "#747d88";
const COLOURS: Pair<&str> = Pair { fathom: "#2f81d6", other: "#d9822b" };

/// A row's name, and the colour and factor of each of its bars.
type Bars = (&'static str, Vec<(&'static str, f64)>);

/// Absent if no table has anything to draw.
pub fn svg(tables: &[Table], names: Pair<&str>) -> Option<String> {
    let mut canvas = Canvas::default();
    for table in tables.iter().filter(|table| table.measured().next().is_some()) {
        let rows = |bars: fn(Pair<f64>) -> _| -> Vec<Bars> {
            table.measured().map(|(name, figures)| (name, bars(figures))).collect()
        };
        match table.quantity {
            Quantity::Speed => {
                canvas.title(&format!("{}'s time over {}'s", names.fathom, names.other));
                canvas.plot(&rows(|figures| vec![(COLOURS.fathom, figures.ratio())]));
            }
            Quantity::Slowdown => {
                canvas.title("Slowdown under a debugger");
                canvas.legend(names);
                canvas.plot(&rows(|figures| {
                    vec![(COLOURS.fathom, figures.fathom), (COLOURS.other, figures.other)]
                }));
            }
            _ => {}
        }
    }
    (!canvas.elements.is_empty()).then(|| canvas.finish())
}

/// A logarithmic axis that spans whole powers of its base, and includes 1.
struct Axis {
    base: f64,
    lowest: i32,
    highest: i32,
}

impl Axis {
    fn spanning(factors: impl Iterator<Item = f64>) -> Self {
        let (min, max) = factors.fold((1f64, 2f64), |(min, max), f| (min.min(f), max.max(f)));
        let base = if max / min > 64.0 { 10.0 } else { 2.0 };
        // A bar that is only just below 1 fits in the gap beside the labels.
        let lowest = (min.log(base) + 0.05).floor() as i32;
        Self { base, lowest, highest: max.log(base).ceil() as i32 }
    }

    fn x(&self, factor: f64) -> f64 {
        let powers = factor.log(self.base) - f64::from(self.lowest);
        AXIS_START + (AXIS_END - AXIS_START) * powers / f64::from(self.highest - self.lowest)
    }
}

/// Is filled from the top down.
#[derive(Default)]
struct Canvas {
    elements: Vec<String>,
    y: f64,
}

impl Canvas {
    fn title(&mut self, title: &str) {
        self.y += 28.0;
        self.text(MARGIN, self.y, r#"font-size="16" font-weight="bold""#, title);
        self.y += 18.0;
        self.text(MARGIN, self.y, "", "Less is better. The scale is logarithmic.");
    }

    fn legend(&mut self, names: Pair<&str>) {
        let entries = [(500.0, COLOURS.fathom, names.fathom), (600.0, COLOURS.other, names.other)];
        for (x, colour, name) in entries {
            self.bar(x, self.y - 11.0, BAR, colour);
            self.text(x + BAR + 6.0, self.y, "", name);
        }
    }

    fn plot(&mut self, rows: &[Bars]) {
        let factors = || rows.iter().flat_map(|(_, bars)| bars).map(|&(_, factor)| factor);
        let axis = Axis::spanning(factors());
        self.y += 12.0;
        let height = factors().count() as f64 * BAR + (rows.len() + 1) as f64 * ROW_GAP;
        self.grid(&axis, self.y + height);
        for (name, bars) in rows {
            self.y += ROW_GAP;
            let middle = self.y + bars.len() as f64 * BAR / 2.0;
            self.text(LABELS_END, middle + 4.0, r#"text-anchor="end""#, name);
            for &(colour, factor) in bars {
                let left = axis.x(factor.min(1.0));
                let right = axis.x(factor.max(1.0));
                let width = (right - left).max(2.0);
                self.bar(left, self.y, width, colour);
                self.text(left + width + 5.0, self.y + 11.0, r#"font-size="12""#, &times(factor));
                self.y += BAR;
            }
        }
        self.y += ROW_GAP + 28.0;
    }

    fn grid(&mut self, axis: &Axis, bottom: f64) {
        for power in axis.lowest..=axis.highest {
            let factor = axis.base.powi(power);
            let x = axis.x(factor);
            let top = self.y;
            let opacity = if power == 0 { 1.0 } else { 0.25 };
            self.elements.push(format!(
                r#"<path d="M{x:.1} {top}V{bottom}" stroke="{INK}" opacity="{opacity}"/>"#
            ));
            self.text(x, bottom + 16.0, r#"text-anchor="middle""#, &format!("{factor}×"));
        }
    }

    fn bar(&mut self, x: f64, y: f64, width: f64, colour: &str) {
        let height = BAR - 1.0;
        self.elements.push(format!(
            r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{height}" fill="{colour}"/>"#
        ));
    }

    fn text(&mut self, x: f64, y: f64, style: &str, text: &str) {
        self.elements.push(format!(r#"<text x="{x:.1}" y="{y}" {style}>{}</text>"#, escape(text)));
    }

    fn finish(self) -> String {
        let size = format!(r#"width="{WIDTH}" height="{0}" viewBox="0 0 {WIDTH} {0}""#, self.y);
        let style = format!(r#"font-family="sans-serif" font-size="13" fill="{INK}""#);
        let open = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>"#);
        format!("{open}\n{}\n</svg>\n", self.elements.join("\n"))
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Row;

    #[test]
    fn the_name_of_a_vm_stays_text() {
        let mut table = Table::new(Quantity::Slowdown);
        table.rows.push(Row { name: "row", figures: Ok(Pair { fathom: 1.0, other: 9.0 }) });
        let svg = svg(&[table], Pair { fathom: "Fathom", other: "<a>&lt;" }).unwrap();
        assert!(svg.contains(">&lt;a&gt;&amp;lt;</text>"), "{svg}");
    }

    #[test]
    fn an_axis_spans_its_factors_in_whole_powers() {
        let span = |factors: [f64; 2]| {
            let axis = Axis::spanning(factors.into_iter());
            (axis.base, axis.lowest, axis.highest)
        };
        assert_eq!(span([0.3, 5.0]), (2.0, -2, 3));
        assert_eq!(span([0.98, 1700.0]), (10.0, 0, 4));
        assert_eq!(span([1.0, 1.0]), (2.0, 0, 1));
    }
}
