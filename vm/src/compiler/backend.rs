//! From Cranelift's IR to machine code in memory.

use std::fs::File;
use std::io;
use std::io::Write;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::Configurable;
use cranelift_codegen::{CodegenError, Context, isa, settings};

use crate::config::{Execution, config};
use crate::platform::code_space::{CodeBlock, CodeSpace};
use crate::platform::machine_code;

pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
    space: &'static CodeSpace,
    /// The file from which `perf` learns the names of compiled methods.
    perf_map: Option<File>,
}

impl Backend {
    pub fn new() -> io::Result<Self> {
        let mut shared = settings::builder();
        let verifies = if config().execution == Execution::Eager { "true" } else { "false" };
        for (name, value) in [
            ("opt_level", "speed"),
            ("enable_pinned_reg", "true"),
            ("unwind_info", "false"),
            ("enable_verifier", verifies),
        ] {
            shared.set(name, value).map_err(io::Error::other)?;
        }
        let mut target = isa::lookup_by_name(machine_code::TARGET).map_err(io::Error::other)?;
        machine_code::processor_features()
            .try_for_each(|feature| target.enable(feature))
            .map_err(io::Error::other)?;
        let isa = target.finish(settings::Flags::new(shared)).map_err(io::Error::other)?;
        let perf_map = config()
            .perf_map
            .then(|| File::create_new(format!("/tmp/perf-{}.map", std::process::id())))
            .transpose()?;
        let space = Box::leak(Box::new(CodeSpace::reserve()?));
        Ok(Self { isa, context: Context::new(), space, perf_map })
    }

    /// `None` if the function is too large, or there is no room left for code.
    pub fn compile(&mut self, function: Function, name: &str) -> Option<CodeBlock> {
        self.context.clear();
        self.context.func = function;
        let compiled = match self
            .context
            .compile(&*self.isa, &mut ControlPlane::default())
            .map_err(|error| error.inner)
        {
            Ok(compiled) => compiled,
            Err(CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge) => return None,
            Err(error) => panic!("cannot compile {name}: {error:?}"),
        };
        assert!(compiled.buffer.relocs().is_empty(), "{name} needs a library function");
        let code = compiled.code_buffer();
        let block = self.space.add(code)?;
        if let Some(map) = &mut self.perf_map {
            let _ = writeln!(map, "{:x} {:x} {name}", block.addresses().start, code.len());
        }
        Some(block)
    }
}
