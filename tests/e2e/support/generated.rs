//! Seeded random Java programs that end, and print a digest of all that they computed.

use std::fmt::{Display, Write};
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

const PRELUDE: &str = "
interface Shape { long weigh(int by); }
static class Plain implements Shape { long held; byte small; Plain next; public long weigh(int by) { return held += by; } }
static class Heavy extends Plain { public synchronized long weigh(int by) { return held / by; } }
static final class Odd extends Plain { public long weigh(int by) { next = new Plain(); return held ^ by; } }
static Plain make(int kind) { return switch (kind & 7) { case 0 -> null; case 1, 2 -> new Heavy(); case 3 -> new Odd(); default -> new Plain(); }; }
static volatile long shared;
static final Object LOCK = new Object();
static long m0(int a, long b, double c, Plain p) { return a ^ b; }
";

struct Generator {
    state: u64,
    /// The method being written, which may call those before it.
    method: u32,
    loops: u32,
}

impl Generator {
    fn below(&mut self, limit: u32) -> u32 {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as u32 % limit
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            let constants = [
                "0",
                "1",
                "-1",
                "7",
                "33",
                "Integer.MIN_VALUE",
                "Long.MIN_VALUE",
                "0.5f",
                "(0.0 / 0)",
                "1e19",
            ];
            let variables = [
                "a",
                "b",
                "c",
                "x",
                "y",
                "f",
                "shared",
                "ints[a & 7]",
                "ints.length",
                "bytes[x & 3]",
                "q.held",
                "q.small",
            ];
            return if self.below(3) == 0 { self.pick(&constants) } else { self.pick(&variables) }
                .to_owned();
        }
        let left = self.expression(depth - 1);
        let right = self.expression(depth / 2);
        match self.below(9) {
            0..=2 => format!("({left} {} {right})", self.pick(&["+", "-", "*", "/", "%"])),
            3 => format!(
                "(({}) {left} {} (int) {right})",
                self.pick(&["int", "long"]),
                self.pick(&["<<", ">>", ">>>", "&", "|", "^"])
            ),
            4 => format!(
                "(({}) {left})",
                self.pick(&["byte", "char", "short", "int", "long", "float", "double"])
            ),
            5 => format!("({} ? {left} : {right})", self.condition(depth - 1)),
            6 => format!("Math.{}({left}, {right})", self.pick(&["min", "max"])),
            7 => format!("((Shape) p).weigh((int) {left})"),
            _ => format!("(- Math.abs({left}))"),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        match self.below(5) {
            0 => self
                .pick(&[
                    "p == null",
                    "p instanceof Heavy",
                    "p != null && p.next == p",
                    "q.next == q",
                    "p == q",
                ])
                .to_owned(),
            _ => format!(
                "{} {} {}",
                self.expression(depth),
                self.pick(&["<", "<=", "==", "!=", ">", ">="]),
                self.expression(0)
            ),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..=self.below(3)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let value = self.expression(2);
        match self.below(if depth == 0 { 5 } else { 11 }) {
            0..=2 => format!(
                "{} += {value};\n",
                self.pick(&[
                    "a",
                    "b",
                    "c",
                    "x",
                    "y",
                    "f",
                    "shared",
                    "ints[x % 9]",
                    "bytes[a & 3]",
                    "q.held",
                    "q.small",
                    "(q = new Odd()).held"
                ])
            ),
            3 => self
                .pick(&[
                    "p = make(a + x);\n",
                    "if (p != null) p = p.next;\n",
                    "y += ((Odd) p).held;\n",
                    "ints = new int[8 + x % 9];\n",
                    "q = new Plain(); q.next = q;\n",
                    "(q.next = new Odd()).next = q;\n",
                    "y += q.weigh(a); q = q.next == null ? new Heavy() : q.next;\n",
                    "p = q;\n",
                ])
                .to_owned(),
            4 if self.loops == 0 => {
                format!("y += m{}(x, b, {value}, p);\n", self.below(self.method.min(4)))
            }
            4 => format!("if ({}) {};\n", self.condition(1), self.pick(&["break", "continue"])),
            5 | 6 => format!(
                "if ({}) {{ {} }} else {{ {} }}\n",
                self.condition(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            7 => {
                self.loops += 1;
                let counter = self.loops;
                let body = self.block(depth - 1);
                self.loops -= 1;
                format!(
                    "for (int i{counter} = 0; i{counter} < 4; i{counter}++) {{ x += i{counter}; {body} }}\n"
                )
            }
            8 => format!(
                "try {{ {} }} catch (RuntimeException e) {{ y += e.getClass().getName().length(); }} finally {{ b++; }}\n",
                self.block(depth - 1)
            ),
            9 => format!("synchronized (LOCK) {{ {} }}\n", self.block(depth - 1)),
            _ => format!(
                "switch ((int) {value} % 6) {{ case -2: case 0: a++; case 1: y--; break; case 2: case 500: x ^= a; default: b *= 3; }}\n"
            ),
        }
    }
}

/// Writes `Generated.java`, with a method for each seed, and gives its path.
pub fn program(seeds: RangeInclusive<u32>) -> PathBuf {
    let path = source_path("Generated", &seeds);
    let mut methods = String::new();
    let mut calls = String::new();
    for (seed, method) in seeds.zip(1..) {
        let mut generator = Generator { state: seed.into(), method, loops: 0 };
        let body: String = (0..4).map(|_| generator.block(3)).collect();
        writeln!(
            methods,
            "static long m{method}(int a, long b, double c, Plain p) {{ int x = a * 31; long y = b; float f = (float) c;
             int[] ints = new int[8]; byte[] bytes = new byte[4]; Plain q = new Plain();\n{body}
             return a + b * 3 + x * 5 + y * 7 + Double.doubleToLongBits(c) + Float.floatToIntBits(f) + ints[0] + bytes[1] + q.held + q.small; }}"
        )
        .unwrap();
        writeln!(
            calls,
            "digest = 0; for (int i = 0; i < 600; i++) {{ try {{ digest = digest * 31 + m{method}(i - 9, digest >> 40, i / 3.0, make(i)); }}
             catch (RuntimeException e) {{ digest += e.getClass().getName().hashCode(); }} }} System.out.println(\"{seed}: \" + digest);"
        )
        .unwrap();
    }
    let main = format!("public static void main(String[] arguments) {{ long digest;\n{calls} }}");
    fs::write(&path, format!("public class Generated {{{PRELUDE}{methods}{main}}}")).unwrap();
    path
}

/// Each range of seeds has a folder of its own, since tests run in parallel.
pub(super) fn source_path(class: &str, seeds: &RangeInclusive<impl Display>) -> PathBuf {
    let name = format!("seeds-{}-{}", seeds.start(), seeds.end());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder.join(format!("{class}.java"))
}
