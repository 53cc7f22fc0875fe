/* The native half of modern/Carried.java. */

#include <jni.h>
#include <pthread.h>

JNIEXPORT jobject Java_Carried_currentThroughKeptEnv(JNIEnv *given, jclass class) {
    static __thread JNIEnv *env;
    if (env == NULL) env = given;
    jclass threads = (*env)->FindClass(env, "java/lang/Thread");
    jmethodID current = (*env)->GetStaticMethodID(env, threads, "currentThread", "()Ljava/lang/Thread;");
    return env == given ? (*env)->CallStaticObjectMethod(env, threads, current) : NULL;
}

static void (*callback)(void);

static void *call_twice(void *unused) {
    callback();
    callback();
    return NULL;
}

void call_twice_from_a_thread(void (*function)(void)) {
    pthread_t thread;
    callback = function;
    pthread_create(&thread, NULL, call_twice, NULL);
    pthread_join(thread, NULL);
}
