/* Does what profilers and heap taggers do, and prints only what the specification settles. */
#include <jvmti.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static jvmtiEnv *ti;
static jrawMonitorID gate;
static atomic_long count, overlaps;

#define JNI(function, ...) (*env)->function(env, ##__VA_ARGS__)
#define TRY(function, ...) (*ti)->function(ti, ##__VA_ARGS__)
#define TI(function, ...) require(TRY(function, ##__VA_ARGS__), #function)
#define SAY(format, ...) (printf(format "\n", ##__VA_ARGS__), fflush(stdout))
#define NATIVE(type, name, ...) JNIEXPORT type Java_Profiled_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)

static void require(jvmtiError error, const char *function) {
    if (error == JVMTI_ERROR_NONE) return;
    SAY("%s failed with %d", function, error);
    _exit(3);
}

static int is_named(jmethodID method, const char *prefix) {
    char *name;
    if (TRY(GetMethodName, method, &name, NULL, NULL)) return 0;
    int has_prefix = !strncmp(name, prefix, strlen(prefix));
    TI(Deallocate, (void *) name);
    return has_prefix;
}

NATIVE(void, listen, jint event, jboolean on) { TI(SetEventNotificationMode, on, event, NULL); }
NATIVE(jlong, takeCount) { return atomic_exchange(&count, 0); }

static _Thread_local int loads_here;

static void on_compiled(jvmtiEnv *_, jmethodID method, jint size, const void *code, jint map_length,
                        const jvmtiAddrLocationMap *map, const void *info) {
    if (size <= 0 || !code || !is_named(method, "hotLoop")) return;
    loads_here++;
    count++;
}

NATIVE(jboolean, isReplayed) {
    loads_here = 0;
    TI(GenerateEvents, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    return loads_here > 0;
}

NATIVE(jint, setInterval, jint bytes) { return TRY(SetHeapSamplingInterval, bytes); }

/* Counts small arrays by ones, and large ones by millions. */
static void on_sample(jvmtiEnv *_, JNIEnv *env, jthread thread, jobject object, jclass class, jlong size) {
    jmethodID method;
    jlocation at;
    if (TRY(GetFrameLocation, thread, 0, &method, &at)) return;
    if (is_named(method, "makeThings")) count++;
    if (!is_named(method, "churn")) return;
    if (size == 16 + 8 * JNI(GetArrayLength, object)) count += size < 1000 ? 1 : 1000000;
    JNI(NewByteArray, 100);
}

static void on_direct(jvmtiEnv *_, JNIEnv *env, jthread thread, jobject object, jclass class, jlong size) {
    char *signature;
    TI(GetClassSignature, class, &signature, NULL);
    if (strstr(signature, "Thing")) count++;
    TI(Deallocate, (void *) signature);
}

NATIVE(void, tag, jobject object) { TI(SetTag, object, 1); }
NATIVE(void, hold, jboolean on) { on ? TI(RawMonitorEnter, gate) : TI(RawMonitorExit, gate); }

static void on_free(jvmtiEnv *_, jlong tag) {
    TI(RawMonitorEnter, gate);
    count += tag;
    TI(RawMonitorExit, gate);
}

NATIVE(jboolean, stateFitsStack, jthread thread) {
    jvmtiStackInfo *stacks;
    jint threads, fits = 0;
    TI(GetAllStackTraces, 1, &stacks, &threads);
    for (jvmtiStackInfo *each = stacks; each < stacks + threads; each++)
        if (JNI(IsSameObject, each->thread, thread))
            fits = !(each->state & JVMTI_THREAD_STATE_PARKED) || is_named(each->frame_buffer->method, "park");
    TI(Deallocate, (void *) stacks);
    return fits;
}

static _Thread_local int nesting;

static void on_bytes(jvmtiEnv *_, JNIEnv *env, jclass old, jobject loader, const char *name, jobject domain,
                     jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    static atomic_int inside;
    if (!old || nesting++) return;
    overlaps += inside++ > 0;
    TI(RetransformClasses, 1, &old);
    sched_yield();
    inside--;
    count += nesting;
    nesting = 0;
}

NATIVE(jlong, retransform, jclass class) {
    TI(RetransformClasses, 1, &class);
    return overlaps;
}

NATIVE(jint, notifyPop) { return TRY(NotifyFramePop, NULL, 1); }
static void on_pop(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jboolean threw) { count++; }

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities wanted = {
        .can_generate_compiled_method_load_events = 1, .can_generate_sampled_object_alloc_events = 1,
        .can_generate_vm_object_alloc_events = 1, .can_generate_object_free_events = 1, .can_tag_objects = 1,
        .can_retransform_classes = 1, .can_generate_frame_pop_events = 1};
    jvmtiEventCallbacks callbacks = {
        .CompiledMethodLoad = on_compiled, .SampledObjectAlloc = on_sample, .VMObjectAlloc = on_direct,
        .ObjectFree = on_free, .ClassFileLoadHook = on_bytes, .FramePop = on_pop};
    if ((*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION) != JNI_OK) return 1;
    TI(AddCapabilities, &wanted);
    TI(SetEventCallbacks, &callbacks, sizeof callbacks);
    TI(CreateRawMonitor, "gate", &gate);
    return 0;
}
