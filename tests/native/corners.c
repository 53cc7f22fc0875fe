/* Corners of JVMTI: ids of the wrong kind or of an unloaded class, and what callbacks enable. */
#include <jvmti.h>
#include <stdio.h>

static jvmtiEnv *ti;
static jmethodID watched, kept_method;
static jfieldID kept_field;

#define JNI(function, ...) (*env)->function(env, ##__VA_ARGS__)
#define TRY(function, ...) (*ti)->function(ti, ##__VA_ARGS__)
#define SAY(format, ...) (printf(format "\n", ##__VA_ARGS__), fflush(stdout))
#define NATIVE(type, name, ...) JNIEXPORT type Java_Corners_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)

/* Prints a call only if it does not give the error. */
#define EXPECT(error, function, ...) do { \
        jvmtiError got = TRY(function, __VA_ARGS__); \
        if (got != JVMTI_ERROR_##error) SAY("%s(%s) gives %d, not %s", #function, #__VA_ARGS__, got, #error); \
    } while (0)

/* Room for any result. */
static jlong room[64];
#define OUT ((void *)room)

static void idle(jvmtiEnv *_, JNIEnv *env, void *argument) {}

static jvmtiIterationControl old_visit(jlong class_tag, jlong size, jlong *tag, void *data) {
    return JVMTI_ITERATION_CONTINUE;
}

static void as_thread(jobject other, jobject throwable) {
    jvmtiError result = JVMTI_ERROR_NONE;
    EXPECT(INVALID_THREAD, GetThreadState, other, OUT);
    EXPECT(INVALID_THREAD, SuspendThread, other);
    EXPECT(INVALID_THREAD, ResumeThread, other);
    EXPECT(INVALID_THREAD, StopThread, other, throwable);
    EXPECT(INVALID_THREAD, InterruptThread, other);
    EXPECT(INVALID_THREAD, GetThreadInfo, other, OUT);
    EXPECT(INVALID_THREAD, GetOwnedMonitorInfo, other, OUT, OUT);
    EXPECT(INVALID_THREAD, GetOwnedMonitorStackDepthInfo, other, OUT, OUT);
    EXPECT(INVALID_THREAD, GetCurrentContendedMonitor, other, OUT);
    EXPECT(INVALID_THREAD, RunAgentThread, other, idle, NULL, JVMTI_THREAD_NORM_PRIORITY);
    EXPECT(INVALID_THREAD, SetThreadLocalStorage, other, NULL);
    EXPECT(INVALID_THREAD, GetThreadLocalStorage, other, OUT);
    EXPECT(INVALID_THREAD, GetStackTrace, other, 0, 1, OUT, OUT);
    EXPECT(INVALID_THREAD, GetThreadListStackTraces, 1, &other, 1, OUT);
    EXPECT(INVALID_THREAD, GetFrameCount, other, OUT);
    EXPECT(INVALID_THREAD, PopFrame, other);
    EXPECT(INVALID_THREAD, GetFrameLocation, other, 0, OUT, OUT);
    EXPECT(INVALID_THREAD, NotifyFramePop, other, 0);
    EXPECT(INVALID_THREAD, ForceEarlyReturnObject, other, NULL);
    EXPECT(INVALID_THREAD, ForceEarlyReturnInt, other, 0);
    EXPECT(INVALID_THREAD, ForceEarlyReturnVoid, other);
    EXPECT(INVALID_THREAD, GetLocalObject, other, 0, 0, OUT);
    EXPECT(INVALID_THREAD, GetLocalInstance, other, 0, OUT);
    EXPECT(INVALID_THREAD, GetLocalLong, other, 0, 0, OUT);
    EXPECT(INVALID_THREAD, SetLocalObject, other, 0, 0, NULL);
    EXPECT(INVALID_THREAD, SetLocalFloat, other, 0, 0, 0);
    EXPECT(INVALID_THREAD, SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, other);
    EXPECT(INVALID_THREAD, GetThreadCpuTime, other, OUT);
    EXPECT(NONE, SuspendThreadList, 1, &other, &result);
    if (result != JVMTI_ERROR_INVALID_THREAD) SAY("SuspendThreadList gives %d", result);
    EXPECT(NONE, ResumeThreadList, 1, &other, &result);
    if (result != JVMTI_ERROR_INVALID_THREAD) SAY("ResumeThreadList gives %d", result);
}

static void as_class(jobject other, jfieldID field) {
    jvmtiClassDefinition definition = {other, 4, OUT};
    EXPECT(INVALID_CLASS, GetClassSignature, other, OUT, OUT);
    EXPECT(INVALID_CLASS, GetClassStatus, other, OUT);
    EXPECT(INVALID_CLASS, GetSourceFileName, other, OUT);
    EXPECT(INVALID_CLASS, GetClassModifiers, other, OUT);
    EXPECT(INVALID_CLASS, GetClassMethods, other, OUT, OUT);
    EXPECT(INVALID_CLASS, GetClassFields, other, OUT, OUT);
    EXPECT(INVALID_CLASS, GetImplementedInterfaces, other, OUT, OUT);
    EXPECT(INVALID_CLASS, GetClassVersionNumbers, other, OUT, OUT);
    EXPECT(INVALID_CLASS, GetConstantPool, other, OUT, OUT, OUT);
    EXPECT(INVALID_CLASS, IsInterface, other, OUT);
    EXPECT(INVALID_CLASS, IsArrayClass, other, OUT);
    EXPECT(INVALID_CLASS, IsModifiableClass, other, OUT);
    EXPECT(INVALID_CLASS, GetClassLoader, other, OUT);
    EXPECT(INVALID_CLASS, GetSourceDebugExtension, other, OUT);
    EXPECT(INVALID_CLASS, RetransformClasses, 1, &other);
    EXPECT(INVALID_CLASS, RedefineClasses, 1, &definition);
    EXPECT(INVALID_CLASS, GetFieldName, other, field, OUT, OUT, OUT);
    EXPECT(INVALID_CLASS, SetFieldAccessWatch, other, field);
    EXPECT(INVALID_CLASS, IterateOverInstancesOfClass, other, JVMTI_HEAP_OBJECT_EITHER, old_visit, NULL);
}

static void as_field(jclass class, jfieldID other) {
    EXPECT(INVALID_FIELDID, GetFieldName, class, other, OUT, OUT, OUT);
    EXPECT(INVALID_FIELDID, GetFieldDeclaringClass, class, other, OUT);
    EXPECT(INVALID_FIELDID, GetFieldModifiers, class, other, OUT);
    EXPECT(INVALID_FIELDID, IsFieldSynthetic, class, other, OUT);
    EXPECT(INVALID_FIELDID, SetFieldAccessWatch, class, other);
    EXPECT(INVALID_FIELDID, ClearFieldAccessWatch, class, other);
    EXPECT(INVALID_FIELDID, SetFieldModificationWatch, class, other);
    EXPECT(INVALID_FIELDID, ClearFieldModificationWatch, class, other);
}

static void as_method(jmethodID other) {
    EXPECT(INVALID_METHODID, GetMethodName, other, OUT, OUT, OUT);
    EXPECT(INVALID_METHODID, GetMethodDeclaringClass, other, OUT);
    EXPECT(INVALID_METHODID, GetMethodModifiers, other, OUT);
    EXPECT(INVALID_METHODID, GetMaxLocals, other, OUT);
    EXPECT(INVALID_METHODID, GetArgumentsSize, other, OUT);
    EXPECT(INVALID_METHODID, GetLineNumberTable, other, OUT, OUT);
    EXPECT(INVALID_METHODID, GetMethodLocation, other, OUT, OUT);
    EXPECT(INVALID_METHODID, GetLocalVariableTable, other, OUT, OUT);
    EXPECT(INVALID_METHODID, GetBytecodes, other, OUT, OUT);
    EXPECT(INVALID_METHODID, IsMethodNative, other, OUT);
    EXPECT(INVALID_METHODID, IsMethodSynthetic, other, OUT);
    EXPECT(INVALID_METHODID, IsMethodObsolete, other, OUT);
    EXPECT(INVALID_METHODID, SetBreakpoint, other, 0);
    EXPECT(INVALID_METHODID, ClearBreakpoint, other, 0);
}

static void as_object(jobject other) {
    EXPECT(INVALID_OBJECT, GetObjectSize, other, OUT);
    EXPECT(INVALID_OBJECT, GetObjectHashCode, other, OUT);
    EXPECT(INVALID_OBJECT, GetObjectMonitorUsage, other, OUT);
    EXPECT(INVALID_OBJECT, GetTag, other, OUT);
    EXPECT(INVALID_OBJECT, SetTag, other, 1);
}

NATIVE(void, misuse, jobject text, jobject throwable, jobject module) {
    jfieldID field = JNI(GetStaticFieldID, self, "calls", "I");
    jmethodID method = JNI(GetStaticMethodID, self, "target", "()V");
    jvmtiHeapCallbacks callbacks = {0};
    jthread own;
    TRY(GetCurrentThread, &own);
    jobject others[] = {text, module, (jobject)method, (jobject)field};
    for (int i = 0; i < 4; i++) {
        as_thread(others[i], throwable);
        as_class(others[i], field);
        EXPECT(INVALID_CLASS, FollowReferences, 0, others[i], NULL, &callbacks, NULL);
        EXPECT(INVALID_CLASS, IterateThroughHeap, 0, others[i], &callbacks, NULL);
        EXPECT(INVALID_CLASS, AddModuleUses, module, others[i]);
        EXPECT(INVALID_CLASS, AddModuleProvides, module, self, others[i]);
        EXPECT(INVALID_THREAD_GROUP, GetThreadGroupInfo, others[i], OUT);
        EXPECT(INVALID_THREAD_GROUP, GetThreadGroupChildren, others[i], OUT, OUT, OUT, OUT);
        EXPECT(INVALID_OBJECT, StopThread, own, others[i]);
        EXPECT(ILLEGAL_ARGUMENT, GetNamedModule, others[i], "java/lang", OUT);
        EXPECT(INVALID_MONITOR, RawMonitorEnter, (jrawMonitorID)others[i]);
    }
    EXPECT(INVALID_MODULE, AddModuleReads, text, module);
    EXPECT(INVALID_MODULE, AddModuleReads, module, text);
    EXPECT(INVALID_MODULE, AddModuleExports, text, "java.lang", module);
    EXPECT(INVALID_MODULE, AddModuleOpens, module, "java.lang", text);
    EXPECT(INVALID_MODULE, AddModuleUses, text, self);
    EXPECT(INVALID_MODULE, IsModifiableModule, text, OUT);
    as_class(NULL, field);
    as_object(NULL);
    as_object((jobject)method);
    as_method(NULL);
    as_method((jmethodID)field);
    as_method((jmethodID)text);
    as_field(self, NULL);
    as_field(self, (jfieldID)method);
    as_field(JNI(GetObjectClass, text), field);
}

NATIVE(void, remember, jclass guest) {
    kept_method = JNI(GetStaticMethodID, guest, "visit", "()V");
    kept_field = JNI(GetStaticFieldID, guest, "visits", "I");
    EXPECT(NONE, SetBreakpoint, kept_method, 0);
    EXPECT(NONE, SetFieldAccessWatch, guest, kept_field);
}

NATIVE(void, useRemembered) {
    as_method(kept_method);
    as_field(self, kept_field);
}

static void on_entry(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method) {
    if (method != watched) return;
    SAY("entry");
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_SINGLE_STEP, thread);
    TRY(SetBreakpoint, method, 0);
}

static void on_step(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jlocation at) {
    if (method != watched) return;
    SAY("step %d", (int)at);
    if (at != 3) return;
    TRY(SetBreakpoint, method, at);
    TRY(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_SINGLE_STEP, thread);
}

static void on_breakpoint(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jlocation at) {
    SAY("breakpoint %d", (int)at);
}

NATIVE(void, watchTarget) {
    watched = JNI(GetStaticMethodID, self, "target", "()V");
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_BREAKPOINT, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_METHOD_ENTRY, NULL);
}

static jint visit(jlong class_tag, jlong size, jlong *tag, jint length, void *count) {
    ++*(jint *)count;
    return 0;
}

/* Counts the tagged objects. */
NATIVE(jint, walk) {
    jvmtiHeapCallbacks callbacks = {.heap_iteration_callback = visit};
    jint count = 0;
    EXPECT(NONE, IterateThroughHeap, JVMTI_HEAP_FILTER_UNTAGGED, NULL, &callbacks, &count);
    return count;
}

static jint note_constant(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
        jlong referrer_class_tag, jlong size, jlong *tag, jlong *referrer_tag, jint length, void *index) {
    if (kind == JVMTI_HEAP_REFERENCE_CONSTANT_POOL && *tag) *(jint *)index = info->constant_pool.index;
    return 0;
}

/* Where a tagged object lies in this class's constant pool. */
NATIVE(jint, constantIndex) {
    jvmtiHeapCallbacks callbacks = {.heap_reference_callback = note_constant};
    jint index = 0;
    EXPECT(NONE, FollowReferences, 0, NULL, self, &callbacks, &index);
    return index;
}

NATIVE(void, tag, jobject object) { EXPECT(NONE, SetTag, object, 1); }

NATIVE(void, resumeTwice, jthread thread) {
    jint state;
    TRY(GetThreadState, thread, &state);
    SAY("suspended %d", (state & JVMTI_THREAD_STATE_SUSPENDED) != 0);
    EXPECT(THREAD_SUSPENDED, SuspendThread, thread);
    EXPECT(NONE, ResumeThread, thread);
    EXPECT(THREAD_NOT_SUSPENDED, ResumeThread, thread);
}

NATIVE(jint, redefine, jclass class, jbyteArray file) {
    jbyte *bytes = JNI(GetByteArrayElements, file, NULL);
    jvmtiClassDefinition definition = {class, JNI(GetArrayLength, file), (unsigned char *)bytes};
    jint error = TRY(RedefineClasses, 1, &definition);
    JNI(ReleaseByteArrayElements, file, bytes, JNI_ABORT);
    return error;
}

JNIEXPORT jint Java_Corners_00024Gauge_read(JNIEnv *env, jclass self) { return 1; }

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities all;
    jvmtiEventCallbacks callbacks = {.MethodEntry = on_entry, .SingleStep = on_step, .Breakpoint = on_breakpoint};
    (*vm)->GetEnv(vm, (void **)&ti, JVMTI_VERSION_1_2);
    TRY(GetPotentialCapabilities, &all);
    all.can_generate_early_class_hook_events = 0;
    return TRY(AddCapabilities, &all) || TRY(SetEventCallbacks, &callbacks, sizeof callbacks);
}
