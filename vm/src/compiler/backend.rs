//! The back end: from Cranelift's IR to machine code in memory.

use std::fs::File;
use std::io::{self, Write};
use std::process;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::{CodegenError, CodegenResult, CompiledCode, Context};

use super::ir::late;
use super::ir::target::{self, Verification};
use crate::compiled::scope_map::ScopeMap;
use crate::config::{Execution, config};
use crate::platform::code_space::{CodeBlock, CodeSpace};

pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
    allocator: regalloc2::Ctx,
    space: &'static CodeSpace,
    /// The file from which `perf` learns the names of compiled methods.
    perf_map: Option<File>,
}

impl Backend {
    pub fn new() -> io::Result<Self> {
        let verification = match config().execution {
            Execution::Eager => Verification::On,
            _ => Verification::Off,
        };
        let isa = target::host(verification)?;
        let perf_map = config()
            .perf_map
            .then(|| File::create_new(format!("/tmp/perf-{}.map", process::id())))
            .transpose()?;
        let space = CodeSpace::reserve()?;
        Ok(Self {
            isa,
            context: Context::new(),
            allocator: regalloc2::Ctx::default(),
            space,
            perf_map,
        })
    }

    fn generate(&mut self, function: Function) -> CodegenResult<CompiledCode> {
        let Self { isa, context, allocator, .. } = self;
        let control = &mut ControlPlane::default();
        context.clear();
        context.func = function;
        context.optimize(&**isa, control)?;
        late::spread_cold(&mut context.func);
        late::rematerialise_constants(&mut context.func);
        context.verify_if(&**isa)?;
        let code =
            isa.compile_function(&context.func, &context.domtree, allocator, false, control)?;
        Ok(code.apply_params(&context.func.params))
    }

    /// `None` if the function is too large, or there is no room left for code.
    pub fn compile(
        &mut self,
        function: Function,
        name: &str,
        scopes: &mut ScopeMap,
    ) -> Option<CodeBlock> {
        let compiled = match self.generate(function) {
            Ok(compiled) => compiled,
            Err(CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge) => return None,
            Err(error) => panic!("cannot compile {name}: {error:?}"),
        };
        assert!(compiled.buffer.relocs().is_empty(), "{name} needs a library function");
        let located =
            compiled.buffer.get_srclocs_sorted().iter().filter(|run| !run.loc.is_default());
        scopes.changes = located.map(|run| (run.start, run.loc.bits())).collect();
        scopes.changes.dedup_by_key(|&mut (_, scope)| scope);
        let code = compiled.code_buffer();
        let block = self.space.add(code)?;
        if let Some(map) = &mut self.perf_map {
            let _ = writeln!(map, "{:x} {:x} {name}", block.addresses().start, code.len());
        }
        Some(block)
    }
}
