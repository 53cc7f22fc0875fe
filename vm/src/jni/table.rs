//! The table of functions that a `JNIEnv` leads to, in the order of the JNI specification.

use std::ffi::c_void;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::{
    arrays, binding, calls, classes, copies, critical, exceptions, fields, invocation, objects,
    references, strings,
};
use crate::config::config;

const RESERVED: usize = 4;
const LENGTH: usize = 236;
/// Object and the eight primitive types.
const FIELD_TYPES: usize = 9;
/// Those, and void.
const RESULT_TYPES: usize = 10;

pub(super) static TABLE: LazyLock<[usize; LENGTH]> = LazyLock::new(build);

/// The table that an agent has put in place of ours.
static REPLACEMENT: Mutex<Option<&'static [usize]>> = Mutex::new(None);

pub fn replace_function_table(table: &'static [usize]) {
    *REPLACEMENT.lock() = Some(table);
}

pub fn function_table() -> *const c_void {
    if let Some(table) = *REPLACEMENT.lock() {
        return table.as_ptr().cast();
    }
    if config().check_jni { crate::jni::check::function_table() } else { TABLE.as_ptr().cast() }
}

macro_rules! addresses {
    ($($function:expr),* $(,)?) => { [$($function as *const () as usize),*] };
}

macro_rules! for_primitives {
    ($module:ident::$function:ident) => {
        for_primitives!($module::$function: u8, i8, u16, i16, i32, i64, f32, f64)
    };
    ($module:ident::$function:ident: $($type:ty),*) => { addresses![$($module::$function::<$type>),*] };
}

fn build() -> [usize; LENGTH] {
    let field_accessors = [
        &addresses![fields::get].repeat(FIELD_TYPES)[..],
        &addresses![fields::set_object],
        &for_primitives!(fields::set),
    ]
    .concat();
    let parts: &[&[usize]] = &[
        &[0; RESERVED],
        &addresses![
            invocation::get_version,
            classes::define_class,
            classes::find_class,
            classes::from_reflected_method,
            classes::from_reflected_field,
            classes::to_reflected_method,
            classes::get_superclass,
            classes::is_assignable_from,
            classes::to_reflected_field,
            exceptions::throw,
            exceptions::throw_new,
            exceptions::occurred,
            exceptions::describe,
            exceptions::clear,
            exceptions::fatal_error,
            references::push_local_frame,
            references::pop_local_frame,
            references::new_global_ref,
            references::delete_root,
            references::delete_local_ref,
            references::is_same_object,
            references::new_local_ref,
            references::ensure_local_capacity,
            objects::alloc_object,
            calls::new_object,
            calls::new_object_v,
            calls::new_object_a,
            objects::get_object_class,
            objects::is_instance_of,
            classes::get_method_id,
        ],
        &addresses![calls::call, calls::call_v, calls::call_a].repeat(RESULT_TYPES),
        &addresses![calls::call_nonvirtual, calls::call_nonvirtual_v, calls::call_nonvirtual_a]
            .repeat(RESULT_TYPES),
        &addresses![classes::get_field_id],
        &field_accessors,
        &addresses![classes::get_static_method_id],
        &addresses![calls::call_static, calls::call_static_v, calls::call_static_a]
            .repeat(RESULT_TYPES),
        &addresses![classes::get_static_field_id],
        &field_accessors,
        &addresses![
            strings::new,
            strings::get_length,
            strings::get_chars,
            copies::release_string,
            strings::new_utf,
            strings::get_utf_length,
            strings::get_utf_chars,
            copies::release_string,
            arrays::get_length,
            arrays::new_of_objects,
            arrays::get_object,
            arrays::set_object,
        ],
        &for_primitives!(arrays::new),
        &for_primitives!(copies::get_elements),
        &for_primitives!(copies::release_elements),
        &for_primitives!(copies::get_region),
        &for_primitives!(copies::set_region),
        &addresses![
            binding::register_natives,
            binding::unregister_natives,
            objects::monitor_enter,
            objects::monitor_exit,
            invocation::get_java_vm,
            copies::get_string_region,
            copies::get_string_utf_region,
            critical::get,
            critical::release,
            strings::get_chars,
            copies::release_string,
            references::new_weak_global_ref,
            references::delete_root,
            exceptions::check,
            objects::new_direct_byte_buffer,
            objects::get_direct_buffer_address,
            objects::get_direct_buffer_capacity,
            references::get_object_ref_type,
            classes::get_module,
            objects::is_virtual_thread,
            strings::get_utf_length_as_long,
        ],
    ];
    parts.concat().try_into().expect("the table has the length that JNI gives it")
}
