//! Seeded random loops over arrays, which overlap, run off their ends, and change what they read.

use std::fmt::Write;
use std::fs;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use fastrand::Rng;

use super::generated::source_path;

const TYPES: [&str; 7] = ["byte", "char", "short", "int", "long", "float", "double"];

struct Loop {
    rng: Rng,
    /// The type of the elements.
    element: &'static str,
}

impl Loop {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn is_whole(&self) -> bool {
        !matches!(self.element, "float" | "double")
    }

    fn place(&mut self) -> String {
        let array = self.pick(&["a", "a", "b", "b", "box.array", "rows[k & 1]"]);
        let index = self.pick(&["i", "i", "i", "i", "i + 1", "i - 1", "i + k", "i - k", "k"]);
        format!("{array}[{index}]")
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.rng.u32(..4) {
                0 => self.pick(&["3", "-7", "k", "box.number", "ints[i]", "77L"]).to_owned(),
                _ => self.place(),
            };
        }
        let left = self.expression(depth - 1);
        let right = self.expression(depth / 2);
        let operators: &[_] =
            if self.is_whole() { &["+", "-", "*", "&", "|", "^"] } else { &["+", "-", "*", "/"] };
        match self.rng.u32(..8) {
            0 if self.is_whole() => {
                format!("({left} {} {})", self.pick(&["<<", ">>", ">>>"]), self.pick(&["k", "35"]))
            }
            1 => format!("Math.{}({left}, {right})", self.pick(&["min", "max"])),
            2 => format!("{}({left})", self.pick(&["- ", "Math.abs"])),
            _ => format!("({left} {} {right})", self.pick(operators)),
        }
    }

    fn statement(&mut self) -> String {
        let depth = self.rng.u32(..3);
        let value = self.expression(depth);
        let element = self.element;
        match self.rng.u32(..12) {
            0 => format!("sum += {value};"),
            1 => format!("small {}= (int) {value};", self.pick(&["+", "^", "|", "&"])),
            2 => format!("small = Math.{}(small, (int) {value});", self.pick(&["min", "max"])),
            3 => format!("last = ({element}) {value};"),
            4 => self
                .pick(&[
                    "other.number++;",
                    "other.array = b;",
                    "rows[1] = a;",
                    "k++;",
                    "sum += last;",
                    "if (i == 40) other.bump();",
                    "if (i == 50) continue;",
                    "System.arraycopy(b, 3, a, 2, 1);",
                ])
                .to_owned(),
            _ => format!("{} = ({element}) {value};", self.place()),
        }
    }

    fn method(&mut self, seed: u64) -> String {
        let body: String = (0..self.rng.u32(1..=3)).map(|_| self.statement()).collect();
        let test = self.pick(&["i < end", "i <= end", "end > i", "i < a.length", "i != end"]);
        // A longer step could pass over `end`.
        let steps: &[_] = if test == "i != end" {
            &["i++"]
        } else {
            &["i++", "i++", "i++", "i += 3", "i += (k & 3) + 1"]
        };
        let step = self.pick(steps);
        let element = self.element;
        format!(
            "static long m{seed}({element}[] a, {element}[] b, int[] ints, Box_{element} box,
                    Box_{element} other, int i, int end, int k) {{
                long sum = 5; int small = -9; {element} last = 0; {element}[][] rows = {{a, b}};
                try {{ for (; {test}; {step}) {{ {body} }} }} catch (RuntimeException e) {{ sum++; }}
                return sum * 31 + small * 7 + (long) last + i + box.number;
            }}\n"
        )
    }
}

/// Runs the methods of one type on arrays of many lengths, some of which are one and the same.
fn driver(element: &str) -> String {
    format!(
        "static class Box_{element} {{ {element}[] array; int number = 2; void bump() {{ number += 3; }} }}
        interface Loop_{element} {{
            long run({element}[] a, {element}[] b, int[] ints, Box_{element} box, Box_{element} other,
                    int i, int end, int k);
        }}
        static {element}[] fill_{element}(Random random) {{
            {element}[] array = new {element}[100 + random.nextInt(30)];
            for (int i = 0; i < array.length; i++) array[i] = ({element}) (random.nextLong() >> i % 3 * 20);
            return array;
        }}
        static long drive_{element}(Loop_{element} loop) {{
            Random random = new Random(1);
            long digest = 0;
            for (int round = 0; round < 40; round++) {{
                {element}[] a = fill_{element}(random), b = round % 3 == 0 ? a : fill_{element}(random);
                Box_{element} box = new Box_{element}(), other = round % 2 == 0 ? box : new Box_{element}();
                box.array = round == 39 ? null : round % 5 < 2 ? a : fill_{element}(random);
                int[] ints = fill_int(random);
                digest = digest * 31 + loop.run(a, b, ints, box, other, random.nextInt(40),
                        60 + random.nextInt(70), random.nextInt(round + 2) - round / 4);
                digest += Arrays.hashCode(a) + 3 * Arrays.hashCode(b) + 5 * Arrays.hashCode(box.array);
            }}
            return digest;
        }}\n"
    )
}

/// Writes `Loops.java`, with a method for each seed, and gives its path.
pub fn program(seeds: RangeInclusive<u64>) -> PathBuf {
    let path = source_path("Loops", &seeds);
    let mut members = TYPES.map(driver).concat();
    let mut calls = String::new();
    for seed in seeds {
        let element = TYPES[seed as usize % TYPES.len()];
        members += &Loop { rng: Rng::with_seed(seed), element }.method(seed);
        writeln!(calls, "System.out.println(\"{seed}: \" + drive_{element}(Loops::m{seed}));")
            .unwrap();
    }
    let main = format!("public static void main(String[] arguments) {{ {calls} }}");
    fs::write(&path, format!("import java.util.*; public class Loops {{ {members}{main} }}"))
        .unwrap();
    path
}
