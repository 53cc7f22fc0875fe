/* What JVMTI has gained since 17: virtual threads, and ClearAllFramePops. It needs the header of JDK 21 or later. */
#include <jvmti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static jvmtiEnv *ti;
static atomic_int starts, ends, pops;

#define JNI(function, ...) (*env)->function(env, ##__VA_ARGS__)
#define TRY(function, ...) (*ti)->function(ti, ##__VA_ARGS__)
#define SAY(format, ...) (printf(format "\n", ##__VA_ARGS__), fflush(stdout))
#define SHOW(function, ...) SAY("%s(%s): %d", #function, #__VA_ARGS__, TRY(function, __VA_ARGS__))
#define NATIVE(type, name, ...) JNIEXPORT type Java_Strands_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)

static void on_start(jvmtiEnv *_, JNIEnv *env, jthread thread) { starts += JNI(IsVirtualThread, thread); }
static void on_end(jvmtiEnv *_, JNIEnv *env, jthread thread) { ends += JNI(IsVirtualThread, thread); }
static void on_pop(jvmtiEnv *_, JNIEnv *env, jthread thread, jmethodID method, jboolean threw) { pops++; }
static void idle(jvmtiEnv *_, JNIEnv *env, void *argument) {}

NATIVE(void, listen) {
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VIRTUAL_THREAD_START, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VIRTUAL_THREAD_END, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_FRAME_POP, NULL);
}

NATIVE(jint, counts) { return 100 * starts + 10 * ends + pops; }

NATIVE(jint, state, jthread thread) {
    jint state = -1;
    TRY(GetThreadState, thread, &state);
    return state;
}

static int has_frame(jthread thread, const char *wanted) {
    jvmtiFrameInfo frames[32];
    jint count = 0, found = 0;
    char *name;
    TRY(GetStackTrace, thread, 0, 32, frames, &count);
    while (count-- > 0 && !TRY(GetMethodName, frames[count].method, &name, NULL, NULL)) found |= !strcmp(name, wanted);
    return found;
}

NATIVE(void, describe, jthread thread, jobject lock, jthread unstarted) {
    jvmtiThreadInfo info;
    jvmtiThreadGroupInfo group;
    jvmtiMonitorUsage usage;
    jthread *all;
    jobject *owned;
    jint count, is_listed = 0;
    jlong nanos;
    void *data;
    SHOW(GetThreadInfo, thread, &info);
    SHOW(GetThreadGroupInfo, info.thread_group, &group);
    SAY("%s %d %d in %s, resting %d", info.name, info.priority, info.is_daemon, group.name, has_frame(thread, "rest"));
    SHOW(GetAllThreads, &count, &all);
    while (count-- > 0) is_listed |= JNI(IsSameObject, all[count], thread);
    SHOW(GetOwnedMonitorInfo, thread, &count, &owned);
    SHOW(GetObjectMonitorUsage, lock, &usage);
    SAY("listed %d, owns %d, named as the owner %d", is_listed, count, usage.owner != NULL);
    SHOW(SetThreadLocalStorage, thread, "kept");
    SHOW(GetThreadLocalStorage, thread, &data);
    SAY("%s", (char *) data);
    SHOW(GetThreadCpuTime, thread, &nanos);
    SHOW(RunAgentThread, unstarted, idle, NULL, JVMTI_THREAD_NORM_PRIORITY);
    jclass error = JNI(FindClass, "java/lang/Error");
    SHOW(StopThread, thread, JNI(AllocObject, error));
    SHOW(SuspendThread, thread);
    SHOW(SuspendThread, thread);
    SHOW(ResumeThread, thread);
    SHOW(ResumeThread, thread);
    SHOW(InterruptThread, thread);
}

NATIVE(void, describeWait, jthread waiter, jobject lock) {
    jvmtiMonitorUsage usage;
    jobject contended;
    SHOW(GetCurrentContendedMonitor, waiter, &contended);
    SHOW(GetObjectMonitorUsage, lock, &usage);
    SAY("contends %d, %d to enter, %d to be notified", contended != NULL, usage.waiter_count, usage.notify_waiter_count);
}

NATIVE(void, fromInside) {
    jlong nanos;
    char *name;
    SHOW(GetCurrentThreadCpuTime, &nanos);
    SHOW(GetErrorName, JVMTI_ERROR_UNSUPPORTED_OPERATION, &name);
    SHOW(NotifyFramePop, NULL, 1);
    SHOW(NotifyFramePop, NULL, 2);
#ifdef JNI_VERSION_24
    SHOW(ClearAllFramePops, NULL);
#endif
    SHOW(NotifyFramePop, NULL, 1);
    SHOW(NotifyFramePop, NULL, 1);
}

NATIVE(void, prepare, jthread queued) {
    void *data = NULL;
    SHOW(SetThreadLocalStorage, queued, "kept");
    SHOW(GetThreadLocalStorage, queued, &data);
    SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VIRTUAL_THREAD_END, queued);
    SHOW(SuspendThread, queued);
    SHOW(SuspendThread, queued);
}

NATIVE(void, showStorage) {
    void *data = NULL;
    TRY(GetThreadLocalStorage, NULL, &data);
    SAY("%s", data ? (char *) data : "nothing");
}

NATIVE(jint, resume, jthread thread) { return TRY(ResumeThread, thread); }
NATIVE(jint, suspendAll, jthread spared) { return TRY(SuspendAllVirtualThreads, 1, &spared); }
NATIVE(jint, resumeAll) { return TRY(ResumeAllVirtualThreads, 0, NULL); }

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities all;
    jvmtiEventCallbacks callbacks = {.VirtualThreadStart = on_start, .VirtualThreadEnd = on_end, .FramePop = on_pop};
    return (*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION) || TRY(GetPotentialCapabilities, &all) ||
           TRY(AddCapabilities, &all) || TRY(SetEventCallbacks, &callbacks, sizeof callbacks);
}
