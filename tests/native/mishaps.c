/* The native half of jni/Mishaps.java: C code that goes wrong on purpose. */

#include <jni.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define NATIVE(name) JNIEXPORT void JNICALL Java_Mishaps_##name(JNIEnv *env, jclass class, jobject object)
#define OWN_FRAME static __attribute__((noinline))

static int *volatile no_data;
static void (*volatile no_code)(void);

static jmethodID method(JNIEnv *env, jclass class, const char *name) {
    return (*env)->GetStaticMethodID(env, class, name, "(DLjava/lang/Object;)V");
}

OWN_FRAME void call_back(JNIEnv *env, jclass class, jobject object) {
    (*env)->CallStaticVoidMethod(env, class, method(env, class, "inner"), 0.5, object);
}

static jmp_buf way_out;
static jobject outer_argument;

NATIVE(outer) {
    outer_argument = object;
    if (setjmp(way_out) == 0) {
        call_back(env, class, object);
    }
}

OWN_FRAME void store_through_null(void) { *no_data = 1; }

NATIVE(crash) { store_through_null(); }
NATIVE(callNull) { no_code(); }
NATIVE(abort) { abort(); }
NATIVE(giveUp) { (*env)->FatalError(env, "no way on"); }
NATIVE(jump) { longjmp(way_out, 1); }

/* Clears the size of the block that follows, which free notices while it has the arena's lock. */
NATIVE(spoilHeap) {
    volatile size_t *volatile block = malloc(50000);
    block[malloc_usable_size((void *)block) / sizeof *block] = 0;
    free((void *)block);
}

OWN_FRAME int descend(long levels) {
    volatile char room[2000] = {1};
    return levels == 0 ? 0 : descend(levels - 1) + room[0];
}

NATIVE(overflow) { descend(1L << 40); }

NATIVE(useUpFiles) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100});
    while (dup(STDIN_FILENO) >= 0) {}
    abort();
}

/* Past the saved frame pointer and the return address lies the caller's stack. */
NATIVE(trample) { ((volatile long *)__builtin_frame_address(0))[2] = 0; }

/* The same overrun, but over the return address too, where the unwinder will follow it. */
NATIVE(smash) {
    ((volatile long *)__builtin_frame_address(0))[1] = 0x4141414141414141;
}

/* An argument's reference points into the Java stack. Has the caller's link skip the break frame. */
NATIVE(unlink) {
    void **link = (void **)object - 1;
    while (*link < (void *)outer_argument || *link >= (void *)link) {
        link--;
    }
    *link = *(void **)*link;
}

static jobject kept;

NATIVE(keep) { kept = (*env)->NewStringUTF(env, "short-lived"); }
NATIVE(useKept) { (*env)->GetStringLength(env, kept); }
NATIVE(passKept) { call_back(env, class, kept); }
NATIVE(deleteLocalAsGlobal) { (*env)->DeleteGlobalRef(env, object); }

NATIVE(useDeleted) {
    jobject global = (*env)->NewGlobalRef(env, object);
    (*env)->DeleteGlobalRef(env, global);
    (*env)->IsSameObject(env, object, global);
}

NATIVE(ignoreException) {
    (*env)->FindClass(env, "Absent");
    (*env)->GetObjectClass(env, object);
    (*env)->ExceptionClear(env);
}

NATIVE(callWhileCritical) {
    jarray array = (*env)->NewIntArray(env, 1);
    void *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    (*env)->GetArrayLength(env, array);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

static JavaVM *vm;
static JNIEnv *lent_env;

static JNIEnv *attach(void) {
    void *env;
    (*vm)->AttachCurrentThread(vm, &env, NULL);
    return env;
}

static void *borrow_env_unattached(void *object) { return (*lent_env)->GetObjectClass(lent_env, object); }

static void *borrow_env(void *object) {
    attach();
    return borrow_env_unattached(object);
}

static void *borrow_reference(void *object) {
    JNIEnv *env = attach();
    return (*env)->GetObjectClass(env, object);
}

static void on_another_thread(JNIEnv *env, void *(*work)(void *), jobject object) {
    pthread_t thread;
    lent_env = env;
    (*env)->GetJavaVM(env, &vm);
    pthread_create(&thread, NULL, work, object);
    pthread_join(thread, NULL);
}

NATIVE(lendEnv) { on_another_thread(env, borrow_env, object); }
NATIVE(lendEnvUnattached) { on_another_thread(env, borrow_env_unattached, object); }
NATIVE(lendReference) { on_another_thread(env, borrow_reference, object); }

enum { PAGE = 4096 };
static void *lazy_page;
static sem_t stalled;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *unused, void *reserved) {
    sem_init(&stalled, 0, 0);
    return JNI_VERSION_1_8;
}

/* Supplies the page, but not before standard input has ended. */
static void page_in(int signal) {
    char byte;
    sem_post(&stalled);
    while (read(STDIN_FILENO, &byte, 1) > 0) {}
    mprotect(lazy_page, PAGE, PROT_READ | PROT_WRITE);
}

/* Stalls inside the VM, which copies into a page that is slow to come. */
NATIVE(stall) {
    lazy_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, page_in);
    (*env)->GetByteArrayRegion(env, object, 0, 1, lazy_page);
}

NATIVE(awaitStall) { while (sem_wait(&stalled) != 0) {} }
