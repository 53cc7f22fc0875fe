/* The native half of jni/Crossings.java. */

#include <jni.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#define VISITORS 4

static JavaVM *vm;
static int visits;
static atomic_int failures;

static void *visitor(void *number) {
    char name[16];
    snprintf(name, sizeof name, "visitor-%d", (int)(intptr_t)number);
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, name, NULL};
    for (int round = 0; round < 2; round++) {
        JNIEnv *env, *again;
        failures += (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_EDETACHED;
        failures += (round ? (*vm)->AttachCurrentThreadAsDaemon : (*vm)->AttachCurrentThread)(
            vm, (void **)&env, &arguments) != JNI_OK;
        failures += (*vm)->AttachCurrentThread(vm, (void **)&again, NULL) != JNI_OK || again != env;

        jclass class = (*env)->FindClass(env, "Crossings");
        jmethodID visit = (*env)->GetStaticMethodID(env, class, "visit", "(Ljava/lang/String;)V");
        jstring label = (*env)->NewStringUTF(env, round ? "second" : "first");
        for (int i = 0; i < visits; i++) {
            (*env)->CallStaticVoidMethod(env, class, visit, label);
            failures += (*env)->ExceptionCheck(env);
        }
        /* Detaching releases this, or the next thread would wait for ever. */
        failures += (*env)->MonitorEnter(env, class) != JNI_OK;
        failures += (*vm)->DetachCurrentThread(vm) != JNI_OK;
    }
    return NULL;
}

JNIEXPORT jint Java_Crossings_visitFromThreads(JNIEnv *env, jclass class, jint times) {
    (*env)->GetJavaVM(env, &vm);
    visits = times;
    /* A thread cannot detach while it has Java frames. */
    failures += (*vm)->DetachCurrentThread(vm) == JNI_OK;
    pthread_t threads[VISITORS];
    for (intptr_t i = 0; i < VISITORS; i++) {
        pthread_create(&threads[i], NULL, visitor, (void *)i);
    }
    for (int i = 0; i < VISITORS; i++) {
        pthread_join(threads[i], NULL);
    }
    return failures;
}

JNIEXPORT jint Java_Crossings_descendInC(JNIEnv *env, jclass class, jint left) {
    volatile char ballast[2048];
    ballast[0] = 0;
    jmethodID descend = (*env)->GetStaticMethodID(env, class, "descend", "(I)I");
    return descend ? (*env)->CallStaticIntMethod(env, class, descend, left) + ballast[0] : 0;
}

JNIEXPORT void Java_Crossings_giveUp(JNIEnv *env, jclass class) {
    (*env)->FatalError(env, "C gives up");
}
