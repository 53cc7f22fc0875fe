/* The native half of jni/Lodgers.java. */

#include <jni.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xmmintrin.h>

enum { FLUSH_TO_ZERO = 0x8040 };

static JavaVM *vm;
static jclass lodgers;

JNIEXPORT void Java_Lodgers_flushSubnormals(JNIEnv *env, jclass class) {
    _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);
}

__attribute__((constructor)) static void on_open(void) { Java_Lodgers_flushSubnormals(NULL, NULL); }

JNIEXPORT jint JNI_OnLoad(JavaVM *loader, void *reserved) {
    JNIEnv *env;
    vm = loader;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    lodgers = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "Lodgers"));
    return JNI_VERSION_1_8;
}

static void call(JNIEnv *env, const char *name) {
    (*env)->CallStaticVoidMethod(env, lodgers, (*env)->GetStaticMethodID(env, lodgers, name, "()V"));
}

JNIEXPORT jboolean Java_Lodgers_callInOwnMode(JNIEnv *env, jclass class) {
    Java_Lodgers_flushSubnormals(env, class);
    call(env, "calculate");
    return (_mm_getcsr() & FLUSH_TO_ZERO) == FLUSH_TO_ZERO;
}

static char verdict[100];

static jint visit(void) {
    JNIEnv *env;
    jint status = (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    if (status == JNI_OK) {
        call(env, "visit");
    }
    return status;
}

static void visit_and_detach(void *unused) {
    jint attached = visit();
    snprintf(verdict, sizeof verdict, "%d %d", attached, (*vm)->DetachCurrentThread(vm));
}

static void visit_in_destructor(void) {
    pthread_key_t key;
    pthread_key_create(&key, visit_and_detach);
    pthread_setspecific(key, &key);
}

/* Attaches with every signal blocked and with this signal stack, and says whether both came back. */
static void visit_with_signal_stack(stack_t stack) {
    sigset_t before, after;
    stack_t left;
    sigaltstack(&stack, NULL);
    sigfillset(&before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_sigmask(SIG_SETMASK, NULL, &before);
    visit_and_detach(NULL);
    sigaltstack(NULL, &left);
    pthread_sigmask(SIG_SETMASK, NULL, &after);
    int changed = 0;
    for (int signal = 1; signal <= SIGRTMAX; signal++) {
        changed += sigismember(&before, signal) != sigismember(&after, signal);
    }
    snprintf(verdict, sizeof verdict, "same stack: %d, signals changed: %d", left.ss_sp == stack.ss_sp, changed);
}

static void *play(void *scene) {
    static char small_stack[20 << 10];
    if (strcmp(scene, "attachedInDestructor") == 0) {
        visit();
        visit_in_destructor();
    } else if (strcmp(scene, "detachedInDestructor") == 0) {
        visit_and_detach(NULL);
        visit_in_destructor();
    } else if (strcmp(scene, "neverDetaches") == 0) {
        snprintf(verdict, sizeof verdict, "%d", visit());
    } else if (strcmp(scene, "ownSignalStack") == 0) {
        visit_with_signal_stack((stack_t){.ss_sp = small_stack, .ss_size = sizeof small_stack});
    } else {
        visit_with_signal_stack((stack_t){.ss_flags = SS_DISABLE});
    }
    return NULL;
}

JNIEXPORT jstring Java_Lodgers_onThread(JNIEnv *env, jclass class, jstring scene) {
    pthread_t thread;
    const char *name = (*env)->GetStringUTFChars(env, scene, NULL);
    pthread_create(&thread, NULL, play, (void *)name);
    pthread_join(thread, NULL);
    (*env)->ReleaseStringUTFChars(env, scene, name);
    return (*env)->NewStringUTF(env, verdict);
}

static atomic_int calls;
static pthread_t worker;
static sem_t attached, dismissed;
static JNIEnv *main_env;
static jobject kept;

JNIEXPORT void Java_Lodgers_use(JNIEnv *env, jclass class) { calls++; }

static void *work_until_exit(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, NULL);
    sem_post(&attached);
    while (sem_wait(&dismissed) != 0) {}
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

static void on_exit_of_process(void) {
    JNIEnv *env;
    int before = calls;
    sem_post(&dismissed);
    pthread_join(worker, NULL);
    (*main_env)->DeleteGlobalRef(main_env, kept);
    /* Time in which a daemon that still ran would show itself. One call may have been on its way. */
    usleep(50000);
    jint got = (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    printf("daemon stopped: %d, GetEnv: %d, attach: %d\n", calls - before <= 1, got, visit());
}

JNIEXPORT void Java_Lodgers_prepareExit(JNIEnv *env, jclass class, jobject object) {
    main_env = env;
    kept = (*env)->NewGlobalRef(env, object);
    sem_init(&attached, 0, 0);
    sem_init(&dismissed, 0, 0);
    pthread_create(&worker, NULL, work_until_exit, NULL);
    while (sem_wait(&attached) != 0) {}
    atexit(on_exit_of_process);
}
