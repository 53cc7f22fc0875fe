/* Calls every function of JVMTI 17, well and badly, and prints only what the specification settles. */
#include <jvmti.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static JavaVM *java_vm;
static jvmtiEnv *ti;
static jrawMonitorID gate;
static jclass survey;
static atomic_long seen[JVMTI_MAX_EVENT_TYPE_VAL + 1];

#define JNI(function, ...) (*env)->function(env, ##__VA_ARGS__)
#define TRY(function, ...) (*ti)->function(ti, ##__VA_ARGS__)
#define TI(function, ...) require(TRY(function, ##__VA_ARGS__), #function)
#define SAY(format, ...) (printf(format "\n", ##__VA_ARGS__), fflush(stdout))
#define BAD(function, ...) SAY("%s(%s): %d", #function, #__VA_ARGS__, TRY(function, __VA_ARGS__))
#define ON(event, thread) TI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_##event, thread)
#define SAW(event) seen[JVMTI_EVENT_##event]++
#define NATIVE(name, ...) JNIEXPORT void Java_Survey_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)

static void require(jvmtiError error, const char *function) {
    if (error == JVMTI_ERROR_NONE) return;
    SAY("%s failed with %d", function, error);
    _exit(3);
}

static char *name_of(jmethodID method) {
    char *name;
    TI(GetMethodName, method, &name, NULL, NULL);
    return name;
}

static char *signature_of(jclass class) {
    char *signature;
    TI(GetClassSignature, class, &signature, NULL);
    return signature;
}

static int contains(JNIEnv *env, jobject *objects, jint count, jobject wanted) {
    int found = 0;
    for (int i = 0; i < count; i++) {
        found |= JNI(IsSameObject, objects[i], wanted);
        JNI(DeleteLocalRef, objects[i]);
    }
    TI(Deallocate, (void *) objects);
    return found;
}

static jint (*plain_version)(JNIEnv *);
static jint next_version(JNIEnv *env) { return plain_version(env) + 1; }

NATIVE(general) {
    jint number, count;
    jlong time, later, cpu;
    char *text, **names;
    void *data;
    jvmtiTimerInfo timer;
    jvmtiJlocationFormat format;
    TI(GetVersionNumber, &number);
    TI(GetErrorName, JVMTI_ERROR_OPAQUE_FRAME, &text);
    TI(GetJLocationFormat, &format);
    TI(GetAvailableProcessors, &count);
    SAY("version %#x, %s, format %d, processors %d", number >> 16, text, format, count > 0);
    TI(GetSystemProperties, &count, &names);
    while (count > 0 && strcmp(names[count - 1], "java.home")) count--;
    TI(GetSystemProperty, "survey", &text);
    TI(GetEnvironmentLocalStorage, &data);
    SAY("java.home listed %d, property %s, storage %s", count > 0, text, (char *) data);
    TI(GetTimerInfo, &timer);
    SAY("timer %d", timer.kind);
    TI(GetThreadCpuTimerInfo, &timer);
    TI(GetCurrentThreadCpuTimerInfo, &timer);
    TI(GetTime, &time);
    TI(GetTime, &later);
    SAY("cpu timer %d, time goes on %d", timer.kind, later >= time);
    TI(GetCurrentThreadCpuTime, &cpu);
    TI(GetThreadCpuTime, NULL, &later);
    SAY("cpu time %d", cpu > 0 && later >= cpu);
    TI(GetExtensionFunctions, &count, &(jvmtiExtensionFunctionInfo *) {0});
    TI(GetExtensionEvents, &count, &(jvmtiExtensionEventInfo *) {0});
    TI(GenerateEvents, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    TI(SetVerboseFlag, JVMTI_VERBOSE_GC, JNI_FALSE);

    jniNativeInterface *table;
    TI(GetJNIFunctionTable, &table);
    plain_version = table->GetVersion;
    table->GetVersion = next_version;
    TI(SetJNIFunctionTable, table);
    SAY("intercepted %d", JNI(GetVersion) - plain_version(env));

    BAD(SetExtensionEventCallback, 12345, NULL);
    BAD(SetHeapSamplingInterval, 1);
    BAD(GenerateEvents, JVMTI_EVENT_BREAKPOINT);
    BAD(SetVerboseFlag, 99, JNI_TRUE);
    BAD(GetErrorName, 9999, &text);
    BAD(GetSystemProperty, "no.such", &text);
    BAD(SetSystemProperty, "survey", "late");
    BAD(GetVersionNumber, NULL);
    BAD(Allocate, -1, (unsigned char **) &text);
    BAD(SetEventNotificationMode, JVMTI_ENABLE, 7, NULL);
    BAD(AddToBootstrapClassLoaderSearch, "/no/such.jar");
    BAD(AddToSystemClassLoaderSearch, "/no/such.jar");
    BAD(RawMonitorExit, gate);
    BAD(RawMonitorEnter, NULL);

    jvmtiEnv *first = ti;
    jvmtiCapabilities has, tags = {.can_tag_objects = 1};
    TI(SetTag, self, 5);
    (*java_vm)->GetEnv(java_vm, (void **) &ti, JVMTI_VERSION_11);
    BAD(GetTag, self, &time);
    TI(AddCapabilities, &tags);
    TI(GetTag, self, &time);
    TI(RelinquishCapabilities, &tags);
    TI(GetCapabilities, &has);
    SAY("another environment has tag %ld, and then capability %d", time, has.can_tag_objects);
    TI(DisposeEnvironment);
    ti = first;
    TI(SetTag, self, 0);
}

NATIVE(classes, jclass node, jclass array) {
    jint count, a, b;
    jboolean is, also;
    char *name, *type, *generic;
    unsigned char *bytes;
    jclass *classes, owner;
    jobject loader;
    TI(GetClassSignature, node, &name, &generic);
    TI(GetSourceFileName, node, &type);
    TI(GetClassStatus, node, &a);
    TI(GetClassModifiers, node, &b);
    SAY("%s %s %s status %d modifiers %#x", name, generic, type, a, b);
    TI(GetClassVersionNumbers, node, &a, &b);
    TI(IsInterface, node, &is);
    TI(IsArrayClass, array, &also);
    TI(GetImplementedInterfaces, node, &count, &classes);
    SAY("version %d.%d interface %d array %d implements %d %s", b, a, is, also, count, signature_of(classes[0]));
    TI(GetConstantPool, node, &a, &b, &bytes);
    TI(IsModifiableClass, node, &is);
    TI(IsModifiableClass, array, &also);
    SAY("pool of %d in %d bytes, modifiable %d %d", a, b, is, also);
    TI(GetClassLoader, node, &loader);
    TI(GetClassLoaderClasses, loader, &count, &classes);
    a = contains(env, classes, count, node);
    TI(GetLoadedClasses, &count, &classes);
    SAY("of its loader %d, loaded %d", a, contains(env, classes, count, array));

    jfieldID *fields;
    TI(GetClassFields, node, &count, &fields);
    for (int i = 0; i < count; i++) {
        TI(GetFieldName, node, fields[i], &name, &type, &generic);
        TI(GetFieldModifiers, node, fields[i], &a);
        TI(IsFieldSynthetic, node, fields[i], &is);
        TI(GetFieldDeclaringClass, node, fields[i], &owner);
        SAY("%s%s %s %s %#x %d", signature_of(owner), name, type, generic ? generic : "-", a & 0xff, is);
    }
    jmethodID *methods, native = JNI(GetStaticMethodID, self, "general", "()V");
    TI(GetClassMethods, node, &count, &methods);
    for (int i = 0; i < count; i++) {
        jlocation start, end;
        jvmtiLineNumberEntry *lines;
        jvmtiLocalVariableEntry *variables;
        TI(GetMethodDeclaringClass, methods[i], &owner);
        TI(GetMethodModifiers, methods[i], &a);
        TI(IsMethodSynthetic, methods[i], &is);
        TI(IsMethodObsolete, methods[i], &also);
        SAY("%s%s %#x %d %d", signature_of(owner), name_of(methods[i]), a, is, also);
        TI(GetMaxLocals, methods[i], &a);
        TI(GetArgumentsSize, methods[i], &b);
        TI(GetMethodLocation, methods[i], &start, &end);
        TI(IsMethodNative, methods[i], &is);
        SAY("  %d locals, %d arguments, %ld..%ld, native %d", a, b, start, end, is);
        TI(GetLineNumberTable, methods[i], &a, &lines);
        TI(GetLocalVariableTable, methods[i], &b, &variables);
        SAY("  %d lines from %d, %d variables, first %s", a, lines->line_number, b, variables->name);
        TI(GetBytecodes, methods[i], &a, &bytes);
        SAY("  %d bytes, last %#x", a, bytes[a - 1]);
    }
    BAD(GetSourceDebugExtension, node, &name);
    BAD(GetSourceFileName, array, &name);
    BAD(GetClassStatus, loader, &a);
    BAD(GetClassStatus, NULL, &a);
    BAD(GetMaxLocals, native, &a);
    BAD(GetMaxLocals, NULL, &a);
    BAD(GetFieldModifiers, node, NULL, &a);
    BAD(RetransformClasses, 1, &array);
    BAD(RedefineClasses, 1, &(jvmtiClassDefinition) {node, 4, (const unsigned char *) "junk"});
    TI(RetransformClasses, 1, &node);
}

NATIVE(madeUp) {
    static long junk[8] = {1, 2, 3};
    jint number;
    jobject stale = JNI(NewLocalRef, self);
    JNI(DeleteLocalRef, stale);
    BAD(GetClassStatus, stale, &number);
    BAD(GetObjectHashCode, (jobject) junk, &number);
    BAD(GetFrameCount, (jthread) 8, &number);
    BAD(ResumeThread, NULL);
    BAD(InterruptThread, NULL);
    BAD(GetMaxLocals, (jmethodID) junk, &number);
    BAD(GetFieldModifiers, self, (jfieldID) junk, &number);
    BAD(RawMonitorEnter, (jrawMonitorID) junk);
    for (int slot = 0; slot < sizeof **ti / sizeof(void *); slot++)
        if (!((void **) *ti)[slot]) SAY("empty slot (%d): 0", slot);
    SAY("a reserved slot (105): %d", ((jvmtiError (*)(jvmtiEnv *)) (*ti)->reserved105)(ti));
    TI(DisposeEnvironment);
    BAD(GetVersionNumber, &number);
}

NATIVE(modules, jclass service, jclass provider) {
    jobject base, *all, own = JNI(GetModule, self);
    jint count;
    jboolean is;
    TI(GetNamedModule, NULL, "java/lang", &base);
    TI(GetAllModules, &count, &all);
    TI(IsModifiableModule, base, &is);
    SAY("java.base listed %d, modifiable %d", contains(env, all, count, base), is);
    TI(AddModuleReads, base, own);
    TI(AddModuleExports, base, "sun.nio.ch", own);
    TI(AddModuleOpens, base, "java.util", own);
    TI(AddModuleUses, base, service);
    TI(AddModuleProvides, base, service, provider);
    BAD(AddModuleExports, base, "no.such", own);
    BAD(AddModuleReads, self, own);
    BAD(AddModuleReads, NULL, own);
}

static int is_open;

static void open_gate(jvmtiEnv *_, JNIEnv *env, void *argument) {
    TI(RawMonitorEnter, gate);
    is_open = *(int *) argument;
    TI(RawMonitorNotify, gate);
    TI(RawMonitorNotifyAll, gate);
    TI(RawMonitorExit, gate);
}

NATIVE(threads, jthread waiter, jobject held, jthread unstarted) {
    jthread own, *threads;
    jthreadGroup *groups;
    jobject *monitors, monitor;
    jint count, other, state;
    jvmtiThreadInfo info;
    jvmtiThreadGroupInfo group;
    TI(GetCurrentThread, &own);
    TI(GetThreadInfo, waiter, &info);
    TI(GetThreadGroupInfo, info.thread_group, &group);
    SAY("%s %d %d in %s %d", info.name, info.priority, info.is_daemon, group.name, group.max_priority);
    TI(GetTopThreadGroups, &count, &groups);
    SAY("top groups %d, the parent %d", count, contains(env, groups, count, group.parent));
    TI(GetThreadGroupChildren, info.thread_group, &count, &threads, &other, &groups);
    SAY("in its group %d, subgroups %d", contains(env, threads, count, waiter), other);
    TI(GetAllThreads, &count, &threads);
    SAY("listed %d", contains(env, threads, count, own));

    jvmtiMonitorStackDepthInfo *depths;
    jvmtiMonitorUsage usage;
    TI(GetOwnedMonitorInfo, waiter, &count, &monitors);
    TI(GetOwnedMonitorStackDepthInfo, waiter, &other, &depths);
    TI(GetCurrentContendedMonitor, own, &monitor);
    TI(GetObjectMonitorUsage, held, &usage);
    SAY("owns %d, at depth %d, owner %d, entries %d, contended %d", contains(env, monitors, count, held),
        depths->stack_depth, JNI(IsSameObject, usage.owner, waiter), usage.entry_count, monitor != NULL);

    jvmtiFrameInfo frames[2];
    jvmtiStackInfo *stacks;
    TI(GetFrameCount, waiter, &count);
    TI(GetStackTrace, waiter, -2, 2, frames, &other);
    SAY("%d frames, the last %d from %s", count, other, name_of(frames[1].method));
    TI(GetThreadListStackTraces, 2, ((jthread[]) {own, waiter}), 1, &stacks);
    SAY("%s %ld, %s %#x", name_of(stacks[0].frame_buffer->method), stacks[0].frame_buffer->location,
        name_of(stacks[1].frame_buffer->method), stacks[1].state);
    TI(GetAllStackTraces, 99, &stacks, &count);
    for (int i = 0; i < count; i++)
        if (JNI(IsSameObject, stacks[i].thread, own)) SAY("own stack of %d", stacks[i].frame_count);

    jvmtiError results[2];
    BAD(PopFrame, waiter);
    TI(SuspendThread, waiter);
    TI(GetThreadState, waiter, &state);
    BAD(SuspendThread, waiter);
    BAD(PopFrame, waiter);
    TI(ResumeThread, waiter);
    BAD(ResumeThread, waiter);
    TI(SuspendThreadList, 2, ((jthread[]) {waiter, unstarted}), results);
    SAY("state %#x, results %d %d", state, results[0], results[1]);
    TI(ResumeThreadList, 1, &waiter, results);
    BAD(GetFrameCount, unstarted, &count);
    BAD(GetFrameCount, held, &count);
    BAD(GetStackTrace, waiter, 99, 2, frames, &count);
    BAD(NotifyFramePop, NULL, 0);
    BAD(PopFrame, NULL);
    BAD(StopThread, NULL, held);
    BAD(RunAgentThread, unstarted, open_gate, NULL, 99);

    static int seven = 7;
    void *data;
    TI(SetThreadLocalStorage, waiter, &seven);
    TI(GetThreadLocalStorage, waiter, &data);
    TI(RawMonitorEnter, gate);
    TI(RawMonitorWait, gate, 1);
    TI(InterruptThread, own);
    BAD(RawMonitorWait, gate, 0);
    TI(RunAgentThread, unstarted, open_gate, data, JVMTI_THREAD_NORM_PRIORITY);
    while (!is_open) TI(RawMonitorWait, gate, 0);
    TI(RawMonitorExit, gate);
    SAY("the agent's thread was given %d", is_open);
    jrawMonitorID spare;
    TI(CreateRawMonitor, "spare", &spare);
    TI(DestroyRawMonitor, spare);
}

NATIVE(stop, jthread thread, jobject exception) { TI(StopThread, thread, exception); }

static jvmtiIterationControl add_tag(jlong class_tag, jlong size, jlong *tag, void *sum) {
    *(jlong *) sum += *tag;
    return JVMTI_ITERATION_CONTINUE;
}

static jvmtiIterationControl add_field(jvmtiObjectReferenceKind kind, jlong class_tag, jlong size, jlong *tag,
                                       jlong referrer, jint index, void *sum) {
    if (kind == JVMTI_REFERENCE_FIELD && referrer) *(jlong *) sum += *tag;
    return JVMTI_ITERATION_CONTINUE;
}

static jint add_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                            jlong referrer_class, jlong size, jlong *tag, jlong *referrer, jint length, void *data) {
    if (kind != JVMTI_HEAP_REFERENCE_FIELD) return 0;
    *(jlong *) data += *referrer * *tag * info->field.index;
    return JVMTI_VISIT_OBJECTS;
}

static jint print_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong *tag,
                        jvalue value, jvmtiPrimitiveType type, void *data) {
    if (*tag == 1) SAY("field %d is %c %d", info->field.index, type, value.i);
    return 0;
}

static jint print_string(jlong class_tag, jlong size, jlong *tag, const jchar *text, jint length, void *data) {
    SAY("string %ld of %d from %c", *tag, length, text[0]);
    return 0;
}

static jint print_array(jlong class_tag, jlong size, jlong *tag, jint count, jvmtiPrimitiveType type,
                        const void *elements, void *data) {
    SAY("array %ld of %d %c to %d", (*tag)++, count, type, ((const jint *) elements)[count - 1]);
    return 0;
}

NATIVE(heap, jobject first, jobject second, jobject text, jobject array, jint hash) {
    jlong sum = 0, tag, size;
    jint count;
    jobject *objects;
    TI(SetTag, first, 1);
    TI(SetTag, second, 2);
    TI(SetTag, text, 4);
    jobject garbage = JNI(AllocObject, self);
    TI(SetTag, garbage, 100);
    JNI(DeleteLocalRef, garbage);
    TI(ForceGarbageCollection);
    TI(GetObjectsWithTags, 1, &(jlong) {2}, &count, &objects, NULL);
    SAY("found by its tag %d", contains(env, objects, count, second));
    TI(IterateOverHeap, JVMTI_HEAP_OBJECT_TAGGED, add_tag, &sum);
    SAY("tags %ld", sum);
    TI(IterateOverInstancesOfClass, JNI(GetObjectClass, first), JVMTI_HEAP_OBJECT_EITHER, add_tag, &sum);
    SAY("and of the class %ld", sum);
    TI(IterateOverObjectsReachableFromObject, first, add_field, &sum);
    SAY("and of fields %ld", sum);
    TI(IterateOverReachableObjects, NULL, NULL, add_field, &sum);
    SAY("and again %ld", sum);
    TI(FollowReferences, 0, NULL, first, &(jvmtiHeapCallbacks) {.heap_reference_callback = add_reference}, &sum);
    SAY("and by their indices %ld", sum);
    TI(SetTag, array, 8);
    int tagged = JVMTI_HEAP_FILTER_UNTAGGED;
    TI(IterateThroughHeap, tagged, NULL, &(jvmtiHeapCallbacks) {.primitive_field_callback = print_field}, NULL);
    TI(IterateThroughHeap, tagged, NULL, &(jvmtiHeapCallbacks) {.string_primitive_value_callback = print_string}, NULL);
    TI(IterateThroughHeap, tagged, NULL, &(jvmtiHeapCallbacks) {.array_primitive_value_callback = print_array}, NULL);
    TI(GetTag, array, &tag);
    TI(GetObjectSize, array, &size);
    TI(GetObjectHashCode, first, &count);
    SAY("tag %ld, size %d, hash %d", tag, size >= 12, count == hash);
}

static void change_locals(JNIEnv *env) {
    jvalue i, j, f, d, l, this;
    TI(GetLocalInstance, NULL, 0, &this.l);
    TI(GetLocalInt, NULL, 0, 1, &i.i);
    TI(GetLocalLong, NULL, 0, 2, &j.j);
    TI(GetLocalFloat, NULL, 0, 4, &f.f);
    TI(GetLocalDouble, NULL, 0, 5, &d.d);
    TI(GetLocalObject, NULL, 0, 7, &l.l);
    SAY("locals %d %ld %g %g %s", i.i, j.j, f.f, d.d, signature_of(JNI(GetObjectClass, l.l)));
    TI(SetLocalInt, NULL, 0, 1, -i.i);
    TI(SetLocalLong, NULL, 0, 2, -j.j);
    TI(SetLocalFloat, NULL, 0, 4, -f.f);
    TI(SetLocalDouble, NULL, 0, 5, -d.d);
    TI(SetLocalObject, NULL, 0, 7, this.l);
    BAD(GetLocalLong, NULL, 0, 1, &j.j);
    BAD(GetLocalInt, NULL, 0, 99, &i.i);
    BAD(GetLocalInt, NULL, 99, 0, &i.i);
    BAD(GetLocalInt, NULL, -1, 0, &i.i);
    BAD(ForceEarlyReturnInt, NULL, 1);
}

static void on_breakpoint(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jlocation at) {
    const char *name = name_of(method);
    jlocation top;
    TI(GetFrameLocation, thread, 0, &method, &top);
    SAY("breakpoint in %s at %ld %ld", name, at, top);
    TI(ClearBreakpoint, method, at);
    if (!strcmp(name, "locals")) change_locals(env);
    if (!strcmp(name, "anInt")) TI(ForceEarlyReturnInt, thread, 1);
    if (!strcmp(name, "aLong")) TI(ForceEarlyReturnLong, thread, 2);
    if (!strcmp(name, "aFloat")) TI(ForceEarlyReturnFloat, thread, 3);
    if (!strcmp(name, "aDouble")) TI(ForceEarlyReturnDouble, thread, 4);
    if (!strcmp(name, "anObject")) TI(ForceEarlyReturnObject, thread, survey);
    if (!strcmp(name, "nothing")) TI(ForceEarlyReturnVoid, thread);
    if (!strcmp(name, "popped")) TI(PopFrame, thread);
    /* The call below hits a breakpoint of its own. */
    jmethodID inner = JNI(GetStaticMethodID, survey, "inner", "()I");
    if (!strcmp(name, "outer")) SAY("inner gave %d", JNI(CallStaticIntMethod, survey, inner));
}

NATIVE(breakIn, jobject reflected) {
    jmethodID method = JNI(FromReflectedMethod, reflected);
    BAD(ClearBreakpoint, method, 0);
    TI(SetBreakpoint, method, 0);
    BAD(SetBreakpoint, method, 0);
}

static int is_traced(jmethodID method) { return !strncmp(name_of(method), "traced", 6); }

static void on_entry(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method) {
    if (!is_traced(method)) return;
    SAY("enter %s", name_of(method));
    TI(NotifyFramePop, thread, 0);
}

static void on_leave(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jboolean threw, jvalue value) {
    if (is_traced(method)) SAY("exit %s %d", name_of(method), threw ? -1 : value.i);
}

static void on_pop(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jboolean threw) {
    SAY("pop %s %d", name_of(method), threw);
}

static void on_step(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jlocation at) {
    if (is_traced(method)) SAY("step %s %ld", name_of(method), at);
}

static void on_throw(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jlocation at, jobject thrown,
                     jmethodID catcher, jlocation catch_at) {
    if (is_traced(method)) SAY("throw at %ld for %s %ld", at, name_of(catcher), catch_at);
}

static void on_catch(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jlocation at, jobject thrown) {
    if (is_traced(method)) SAY("catch at %ld", at);
}

static void on_read(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jlocation at, jclass class,
                    jobject object, jfieldID field) {
    SAY("read at %ld in %s", at, signature_of(class));
}

static void on_write(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jlocation at, jclass class,
                     jobject object, jfieldID field, char type, jvalue value) {
    SAY("write at %ld of %c %d", at, type, value.i);
}

NATIVE(trace, jthread thread, jboolean on) {
    jfieldID field = JNI(GetStaticFieldID, self, "watched", "I");
    on ? TI(SetFieldAccessWatch, self, field) : TI(ClearFieldAccessWatch, self, field);
    on ? TI(SetFieldModificationWatch, self, field) : TI(ClearFieldModificationWatch, self, field);
    /* HotSpot 21 and 25 send no method events here if they are enabled for the one thread. */
    int is_recent = (JVMTI_VERSION >> 16 & 0xfff) >= 21;
    for (jvmtiEvent event = JVMTI_EVENT_EXCEPTION; event <= JVMTI_EVENT_METHOD_EXIT; event++)
        TI(SetEventNotificationMode, on, event, is_recent && event >= JVMTI_EVENT_METHOD_ENTRY ? NULL : thread);
}

JNIEXPORT jint Java_Survey_wrapped(JNIEnv *env, jclass self) { return 1; }
static jint rebound(JNIEnv *env, jclass self) { return 2; }

static void on_bind(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, void *address, void **new_address) {
    if (env && address == Java_Survey_wrapped) *new_address = rebound;
}

static void on_bytes(jvmtiEnv *_, JNIEnv *env, jclass old, jobject loader, const char *name, jobject domain,
                     jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    if (name && !strcmp(name, "Survey$Node")) SAY("bytes of %s, %d, loaded before %d", name, length, old != NULL);
}

static void on_class(jvmtiEnv *_, JNIEnv *env, jthread thread, jclass class) {
    if (!strcmp(signature_of(class), "LSurvey$Node;")) SAY("loaded or prepared");
}

static void say_phase(const char *event) {
    jvmtiPhase phase;
    TI(GetPhase, &phase);
    SAY("%s in phase %d", event, phase);
}

static void on_start(jvmtiEnv *_, JNIEnv *env) { say_phase("start"); }
static void on_init(jvmtiEnv *_, JNIEnv *env, jthread thread) { say_phase("init"); }
static void on_death(jvmtiEnv *_, JNIEnv *env) { say_phase("death"); }

#define COUNTER(event) static void count_##event(void) { SAW(event); }
COUNTER(THREAD_START) COUNTER(THREAD_END) COUNTER(DATA_DUMP_REQUEST) COUNTER(MONITOR_WAIT) COUNTER(MONITOR_WAITED)
COUNTER(MONITOR_CONTENDED_ENTER) COUNTER(MONITOR_CONTENDED_ENTERED) COUNTER(RESOURCE_EXHAUSTED)
COUNTER(GARBAGE_COLLECTION_START) COUNTER(GARBAGE_COLLECTION_FINISH) COUNTER(OBJECT_FREE)
#define COUNT(member, event) callbacks.member = (void *) count_##event, ON(event, NULL)

JNIEXPORT jlong Java_Survey_seen(JNIEnv *env, jclass self, jint event) { return seen[event]; }
NATIVE(askForDump) { kill(getpid(), SIGQUIT); }
NATIVE(remember) { survey = JNI(NewGlobalRef, self); }

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities all;
    java_vm = vm;
    if ((*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION) != JNI_OK) return 1;
    TI(GetPotentialCapabilities, &all);
    all.can_generate_sampled_object_alloc_events = 0;
    TI(AddCapabilities, &all);
    TI(CreateRawMonitor, "gate", &gate);
    TI(SetEnvironmentLocalStorage, "kept");
    TI(SetSystemProperty, "survey", options);
    TI(SetNativeMethodPrefix, "replaced_");
    TI(SetNativeMethodPrefixes, 2, ((char *[]) {"inner_", "outer_"}));
    say_phase("load");
    BAD(GetAllThreads, &(jint) {0}, &(jthread *) {0});
    jvmtiEventCallbacks callbacks = {
        .VMStart = on_start, .VMInit = on_init, .VMDeath = on_death, .ClassFileLoadHook = on_bytes,
        .ClassLoad = on_class, .ClassPrepare = on_class, .Breakpoint = on_breakpoint, .SingleStep = on_step,
        .MethodEntry = on_entry, .MethodExit = on_leave, .FramePop = on_pop, .Exception = on_throw,
        .ExceptionCatch = on_catch, .FieldAccess = on_read, .FieldModification = on_write, .NativeMethodBind = on_bind};
    COUNT(ThreadStart, THREAD_START);
    COUNT(ThreadEnd, THREAD_END);
    COUNT(DataDumpRequest, DATA_DUMP_REQUEST);
    COUNT(MonitorWait, MONITOR_WAIT);
    COUNT(MonitorWaited, MONITOR_WAITED);
    COUNT(MonitorContendedEnter, MONITOR_CONTENDED_ENTER);
    COUNT(MonitorContendedEntered, MONITOR_CONTENDED_ENTERED);
    COUNT(ResourceExhausted, RESOURCE_EXHAUSTED);
    COUNT(GarbageCollectionStart, GARBAGE_COLLECTION_START);
    COUNT(GarbageCollectionFinish, GARBAGE_COLLECTION_FINISH);
    COUNT(ObjectFree, OBJECT_FREE);
    TI(SetEventCallbacks, &callbacks, sizeof callbacks);
    ON(VM_START, NULL), ON(VM_INIT, NULL), ON(VM_DEATH, NULL), ON(CLASS_FILE_LOAD_HOOK, NULL);
    ON(CLASS_LOAD, NULL), ON(CLASS_PREPARE, NULL), ON(BREAKPOINT, NULL), ON(NATIVE_METHOD_BIND, NULL);
    return 0;
}

JNIEXPORT void Agent_OnUnload(JavaVM *vm) { SAY("unload"); }
