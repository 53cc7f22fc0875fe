/* The native half of hunt/Outsiders.java. */

#include <jni.h>
#include <pthread.h>
#include <unistd.h>

static JavaVM *vm;
static jobject task;

static void *run_task_later(void *unused) {
    JNIEnv *env;
    usleep(100000);
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, task), "run", "()V");
    (*env)->CallVoidMethod(env, task, run);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

JNIEXPORT void Java_Outsiders_later(JNIEnv *env, jclass class, jobject runnable) {
    pthread_t thread;
    (*env)->GetJavaVM(env, &vm);
    task = (*env)->NewGlobalRef(env, runnable);
    pthread_create(&thread, NULL, run_task_later, NULL);
    pthread_detach(thread);
}

JNIEXPORT void Java_Outsiders_nap(JNIEnv *env, jclass class, jint micros) { usleep(micros); }
